"""The four kernels of a cell, and the table that leads the loader from element types to them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...dtypes import DType
from ...kernel import Family, Kernel, Unit
from ...signature import MAX_PARAMETER_BYTES, U32, U64, Place, Signature, arguments, round_up
from .arguments import (
    AHEAD_BYTES,
    FEW,
    FLAT,
    ITEMS,
    LATER_TERMS,
    LIST,
    MAX_LIST_ITEMS,
    MAX_OPERANDS,
    SOURCE,
    STRIDED,
    Mode,
)
from .op import Cell, Op, Types

THREADS = 256
FLAT_REQUIRES = "dense tensors; vectors aligned in each output, and off the ends of a misaligned input; count <= 2^30"


def _kernel(op: Op, cell: Cell, variant: str, parameters: dict[str, Place], launch: str, requires: str) -> Kernel:
    signature = Signature(parameters)
    walks = {x.name: signature[f"{x.name}_walk"] for x in cell.tensors if f"{x.name}_walk" in parameters}
    return Kernel(
        name=f"{cell.name}_{variant}",
        formula=op.formula,
        template=f"map/{variant}.ptx.j2",
        signature=signature,
        threads=THREADS,
        launch=launch,
        requires=requires,
        large_shared=variant == "tiled",
        context={"cell": cell, "walks": walks, "most_items": MAX_LIST_ITEMS, "few": FEW},
        macros={"formula": (f"map/ops/{op.macros}.ptx.j2", op.name)},
    )


def sources_of(cell: Cell, struct: Place) -> dict[str, Place]:
    return {f"{x.name}_source": struct["sources"][x.index] for x in cell.operands}


def walks_of(cell: Cell, struct: Place) -> dict[str, Place]:
    walks = {f"{x.name}_walk": struct["walks"][x.index] for x in cell.tensors}
    return walks | {"later_terms": struct["later_terms"].first(len(walks) * LATER_TERMS)}


def _flat(op: Op, cell: Cell) -> Kernel:
    struct = arguments(FLAT)
    launch = f"a thread takes one slot: a vector of {cell.lanes} elements, or one element"
    return _kernel(op, cell, "flat", sources_of(cell, struct) | {"shares": struct["shares"]}, launch, FLAT_REQUIRES)


def strided_parameters(cell: Cell, struct: Place) -> dict[str, Place]:
    return (
        sources_of(cell, struct)
        | {name: struct[name] for name in ("count", "lines", "singles")}
        | walks_of(cell, struct)
    )


def _strided(op: Op, cell: Cell) -> Kernel:
    parameters = strided_parameters(cell, arguments(STRIDED))
    launch = f"a thread takes up to {cell.lanes} neighbouring elements of one line, or `singles` single elements"
    return _kernel(op, cell, "strided", parameters, launch, "count and every operand's span <= 2^30 elements")


def tiled_parameters(cell: Cell, struct: Place) -> dict[str, Place]:
    stages = {f"{x.name}_stage": struct["stages"][x.index] for x in cell.inputs}
    dealing = {name: struct[name] for name in ("count", "lines", "tiles")}
    return sources_of(cell, struct) | dealing | stages | walks_of(cell, struct)


def _tiled(op: Op, cell: Cell) -> Kernel:
    parameters = tiled_parameters(cell, arguments(STRIDED))
    launch = (
        f"a block takes one tile, in vectors of {cell.lanes} elements, with dynamic shared memory for staged inputs"
    )
    return _kernel(op, cell, "tiled", parameters, launch, "count and every operand's span <= 2^30 elements")


def _table_words(cell: Cell) -> int:
    """The table gets what the other parameters leave."""
    others = round_up(ITEMS.size + len(cell.operands) * (SOURCE.size + U32.size), U64.size)
    return (MAX_PARAMETER_BYTES - others) // U64.size


def _list(op: Op, cell: Cell) -> Kernel:
    struct = arguments(LIST)
    parameters = sources_of(cell, struct) | {f"{x.name}_column": struct["columns"][x.index] for x in cell.operands}
    parameters |= {"items": struct["items"], "table": struct["table"].first(_table_words(cell))}
    launch = f"a block works on one item; a thread takes up to {cell.lanes} elements"
    return _kernel(op, cell, "list", parameters, launch, "every tensor is dense; each count <= 2^30")


@dataclass(frozen=True)
class Row:
    """A pxe_map_row: for one choice of types, those of each argument, and the cell that serves them."""

    choice: Types
    cell: Cell
    table_words: int
    types: list[DType | None]
    immediate_types: list[DType | None]
    other_types: list[DType | None]


def row_for(op: Op, choice: Types) -> Row:
    types = [op.type_of(argument, choice) for argument in op.arguments]
    cell = op.cell_for(choice)
    immediates = list(types)
    others: list[DType | None] = [None] * len(types)
    for x in cell.operands:
        others[x.index] = x.other
        if x.widened:
            immediates[x.index] = x.dtype.compute
    return Row(choice, cell, _table_words(cell), types, immediates, others)


def _unit(op: Op) -> Unit:
    rows = [row_for(op, choice) for choice in op.choices]
    cells = {row.cell.name: row.cell for row in rows}.values()
    variants = [_flat, _strided] if op.vectors else [_flat, _strided, *([_tiled] if op.inputs else []), _list]
    return Unit(
        op.name, [variant(op, cell) for cell in cells for variant in variants], "map.c.j2", {"op": op, "rows": rows}
    )


def family(ops: Sequence[Op]) -> Family:
    constants = {f"PXE_MAP_{mode.name}": mode.value for mode in Mode}
    constants |= {"PXE_MAP_MAX_OPERANDS": MAX_OPERANDS, "PXE_MAP_MAX_LIST_ITEMS": MAX_LIST_ITEMS}
    constants |= {"PXE_MAP_AHEAD_BYTES": AHEAD_BYTES, "PXE_MAP_FEW": FEW}
    return Family("map", [_unit(op) for op in ops], [FLAT, STRIDED, LIST], constants)
