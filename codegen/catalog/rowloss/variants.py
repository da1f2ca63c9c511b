"""The kernels of each loss, and the table that leads the loader to them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from ...dtypes import FLOATS, DType
from ...kernel import Family, Kernel, Unit
from ...signature import Place, Signature, arguments
from ..map.op import VECTOR_BYTES
from ..softmax.op import Cell, Op
from ..softmax.skeletons import THREADS, Skeletons, Variant, usual_slots
from .arguments import ARGUMENTS, ROW_OPERANDS
from .op import Loss

COUNT_DEPTH = 8  # targets that a thread has in flight
COLUMN_SLOTS = 24  # one thread holds the classes of a usual segmentation, and shares no state
PAIRS_THREADS = 512
PAIRS_DEPTH = 4  # classes that a thread holds against each label
PAIRS_AREA_BYTES = PAIRS_THREADS // 32 * 16  # two values for each warp
PAIRS_LADDER_BYTES = 2 * PAIRS_AREA_BYTES
TABLE_BYTES = 20  # for each class: a label and its bar, a mark and a count

_STRUCT = arguments(ARGUMENTS)
_WALK = _STRUCT["walk"]


def _parameters(cell: Cell) -> Mapping[str, Place]:
    places = {f"{name}_rows": _WALK["row_places"][len(cell.tensors) + n] for n, name in enumerate(ROW_OPERANDS)}
    return {"task": _STRUCT["task"], "constants": _STRUCT["constants"], **places}


def _macros(op: Op) -> Mapping[str, tuple[str, str]]:
    assert isinstance(op, Loss)
    return {step: (f"rowloss/ops/{op.module}.ptx.j2", f"{op.name}_{step}") for step in op.steps}


_SKELETONS = Skeletons("rowloss", _WALK, _parameters, _macros)


def _rows(op: Loss, dtype: DType) -> Variant:
    return _SKELETONS.rows(Cell(op, dtype, dtype, 2 if op.is_bulky else VECTOR_BYTES // dtype.size))


def _short(op: Loss, dtype: DType) -> Variant:
    return _SKELETONS.short(Cell(op, dtype, dtype, 1))


def _tiles(op: Loss, dtype: DType) -> Variant:
    return _SKELETONS.tiles(Cell(op, dtype, dtype, 1))


def _columns(op: Loss, dtype: DType) -> Variant:
    cell = Cell(op, dtype, dtype, 2)
    return _SKELETONS.columns(cell, COLUMN_SLOTS if cell.input_bytes < VECTOR_BYTES else usual_slots(cell))


def _strided(op: Loss, dtype: DType) -> Variant:
    cell = Cell(op, dtype, dtype, 1)
    return _SKELETONS.strided(cell, 2 if op.is_bulky else min(usual_slots(cell), 8))


def _with_parameters(cell: Cell, *names: str) -> Signature:
    own = {name: _STRUCT[name] for name in names}
    return Signature({**own, **_SKELETONS.signature(cell, ("rows",), rows="row_places").parameters})


def _picks(op: Loss, dtype: DType) -> Variant:
    cell = Cell(op, dtype, dtype, 1)
    kernel = Kernel(
        name=f"{cell.name}_picks",
        formula=op.formula,
        template="rowloss/picks.ptx.j2",
        signature=_with_parameters(cell, "whole_rows", "weight_sums"),
        threads=THREADS,
        launch="a thread takes a row",
        requires="at most 2^30 rows; without whole_rows, the gradient has been cleared",
        context={"cell": cell},
        macros=_macros(op),
    )
    return Variant(kernel, cell)


def _count(op: Loss, dtype: DType) -> Variant:
    cell = Cell(op, dtype, dtype, 1)
    kernel = Kernel(
        name=f"{cell.name}_count",
        formula="total = sum of weight[t] over the targets t that are classes and not ignored",
        template="rowloss/count.ptx.j2",
        signature=Signature({"task": _STRUCT["task"], "rows": _WALK["rows"], "targets_rows": _WALK["row_places"][0]}),
        threads=THREADS,
        launch=f"a thread takes {COUNT_DEPTH} targets",
        requires="at most 2^30 rows",
        context={"cell": cell, "depth": COUNT_DEPTH},
    )
    return Variant(kernel, cell)


def _pairs(op: Loss, dtype: DType) -> Variant:
    cell = Cell(op, dtype, dtype, 1)
    kernel = Kernel(
        name=f"{cell.name}_pairs",
        formula=op.formula,
        template="rowloss/pairs.ptx.j2",
        signature=_with_parameters(cell, "tables"),
        threads=PAIRS_THREADS,
        launch=f"teams take rows in turn; dynamic shared memory is {PAIRS_LADDER_BYTES} bytes, and any tables",
        requires=f"at most 2^30 rows; a team's tables are aligned to 8 and have {TABLE_BYTES} bytes for each class",
        context={
            "cell": cell,
            "ladder_bytes": PAIRS_LADDER_BYTES,
            "area_bytes": PAIRS_AREA_BYTES,
            "depth": PAIRS_DEPTH,
        },
        macros=_macros(op),
        large_shared=True,
    )
    return Variant(kernel, cell)


_BUILDERS: Mapping[str, Callable[[Loss, DType], Variant]] = {
    "rows": _rows,
    "short_rows": _short,
    "tiles": _tiles,
    "columns": _columns,
    "strided": _strided,
    "picks": _picks,
    "count": _count,
    "pairs": _pairs,
}


def _unit(op: Loss) -> Unit:
    cells = [{name: _BUILDERS[name](op, dtype) for name in op.variants} for dtype in FLOATS]
    kernels = [variant.kernel for variants in cells for variant in variants.values()]
    return Unit(op.name, kernels, "rowloss.c.j2", {"op": op, "cells": cells})


def family(ops: Sequence[Loss]) -> Family:
    constants = {
        "PXE_ROWLOSS_COUNT_ROWS": THREADS * COUNT_DEPTH,
        "PXE_ROWLOSS_PAIRS_DEPTH": PAIRS_DEPTH,
        "PXE_ROWLOSS_TABLE_BYTES": TABLE_BYTES,
        "PXE_ROWLOSS_LADDER_BYTES": PAIRS_LADDER_BYTES,
    }
    return Family("rowloss", [_unit(op) for op in ops], [ARGUMENTS], constants)
