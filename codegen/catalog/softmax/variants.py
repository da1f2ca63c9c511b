"""The four kernels for each choice of types, and the table that leads the loader to them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...dtypes import DType
from ...kernel import Family, Kernel, Unit
from ...signature import Signature, arguments
from ..map.op import VECTOR_BYTES
from .arguments import ARGUMENTS, MAX_TENSORS
from .op import Cell, Op

THREADS = 256
MAX_COLUMNS = 4  # each has a state of its own, so more would take too many registers
LADDER_BYTES = 384  # three areas of 8 states, ahead of the staged rows in shared memory
TILE_SLACK = VECTOR_BYTES  # a tile in shared memory is as misaligned as its tensor

_TEAMWORK = ("scale", "team", "states_in", "states_out", "rows")


def _signature(cell: Cell, shared: Sequence[str], **per_tensor: str) -> Signature:
    struct = arguments(ARGUMENTS)
    parameters = {name: struct[name] for name in shared}
    for index, tensor in enumerate(cell.tensors):
        parameters |= {f"{tensor.name}_{name}": struct[array][index] for name, array in per_tensor.items()}
    return Signature(parameters)


def _macros(op: Op) -> Mapping[str, tuple[str, str]]:
    return {step: ("softmax/ops.ptx.j2", f"{op.name}_{step}") for step in ("term", "prepare", "result")}


def _rows(cell: Cell) -> Kernel:
    return Kernel(
        name=f"{cell.name}_rows",
        formula=cell.op.formula,
        template="softmax/rows.ptx.j2",
        signature=_signature(cell, (*_TEAMWORK, "length"), rows="row_places", step="steps"),
        threads=THREADS,
        launch=f"a team takes a row in vectors of {cell.lanes}; dynamic shared memory is {LADDER_BYTES} bytes, and "
        f"{cell.input_bytes * THREADS} more for each vector of a thread",
        requires=f"the output's rows are contiguous; a team has at least {cell.lanes - 1} members, or rows are whole "
        "aligned vectors",
        context={"cell": cell, "ladder_bytes": LADDER_BYTES},
        macros=_macros(cell.op),
        large_shared=True,
    )


def _slots(cell: Cell) -> int:
    """Enough to spread a strip's fixed cost, within 32 registers."""
    return {2: 16, 4: 16, 8: 8, 16: 8, 32: 4}[cell.input_bytes]


def _strips(cell: Cell, variant: str, requires: str) -> Kernel:
    shared = (*_TEAMWORK, "strips", "slots")
    return Kernel(
        name=f"{cell.name}_{variant}",
        formula=cell.op.formula,
        template="softmax/strips.ptx.j2",
        signature=_signature(cell, shared, rows="row_places", strips="strip_places", step="steps"),
        threads=THREADS,
        launch=f"a team takes rows {cell.lanes} at a time, in strips of {_slots(cell)} slots",
        requires=requires,
        context={"cell": cell, "slots": _slots(cell)},
        macros=_macros(cell.op),
    )


def _tiles(cell: Cell) -> Kernel:
    return Kernel(
        name=f"{cell.name}_tiles",
        formula=cell.op.formula,
        template="softmax/tiles.ptx.j2",
        signature=_signature(cell, ("scale", "length", "count", "tile"), address="addresses"),
        threads=THREADS,
        launch=f"a block takes a tile; dynamic shared memory is a tile and {TILE_SLACK} bytes for each tensor",
        requires="every tensor is dense, row after row; count <= 2^30",
        context={"cell": cell, "slack": TILE_SLACK},
        macros=_macros(cell.op),
    )


@dataclass(frozen=True)
class Variant:
    """A pxe_softmax_variant."""

    kernel: Kernel
    cell: Cell
    slots: int = 1


def _variants(op: Op, input_type: DType, output_type: DType) -> dict[str, Variant]:
    lanes = VECTOR_BYTES // max(input_type.size, output_type.size)
    along, across, single = (Cell(op, input_type, output_type, n) for n in (lanes, min(lanes, MAX_COLUMNS), 1))
    aligned = "neighbouring rows are neighbours in memory, and form aligned vectors"
    return {
        "rows": Variant(_rows(along), along),
        "tiles": Variant(_tiles(single), single),
        "columns": Variant(_strips(across, "columns", aligned), across, _slots(across)),
        "strided": Variant(_strips(single, "strided", "at most 2^30 rows and strips"), single, _slots(single)),
    }


def _unit(op: Op) -> Unit:
    cells = [_variants(op, *types) for types in op.types]
    kernels = [variant.kernel for variants in cells for variant in variants.values()]
    return Unit(op.name, kernels, "softmax.c.j2", {"op": op, "cells": cells})


def family(ops: Sequence[Op]) -> Family:
    constants = {"THREADS": THREADS, "MAX_TENSORS": MAX_TENSORS, "LADDER_BYTES": LADDER_BYTES, "TILE_SLACK": TILE_SLACK}
    named = {f"PXE_SOFTMAX_{name}": value for name, value in constants.items()}
    return Family("softmax", [_unit(op) for op in ops], [ARGUMENTS], named)
