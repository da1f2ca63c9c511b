"""The pairs of an operation and a type that the library has, and problems in the types that the peers lack."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from .. import support_table
from .draw import Draw
from .operands import FP8, Operand, View
from .operations.elementwise import Cast
from .problem import Operation, Problem

# A problem in a type that has no peer is drawn in the first of these that has one, or else in f32, or in any.
STAND_INS = {
    "u16": ("i16",),
    "u32": ("i32",),
    "u64": ("i32",),  # not i64, the type of indices
    "mask": ("u8",),
    "e4m3": ("u8", "bf16"),
    "e5m2": ("e4m3", "u8", "bf16"),
    "c64": ("f64",),
    "c128": ("c64", "f64"),
}
CAST_PARTNERS = {"c64": "c128", "c128": "c64"}  # the others go with f32
# The outputs that cannot have the type of the input.
RESULTS = {
    "sum": {"mask": "i64"},
    "shared_sum": {"mask": "i64", "bf16": "f32", "i8": "i64", "i16": "i64", "u8": "u64", "u16": "u64"},
    **{name: dict.fromkeys(FP8, "bf16") for name in ("gemm_indirect", "gemm_grouped")},
}


def pairs(ops: Sequence[Operation]) -> Iterator[tuple[Operation, str]]:
    """A type that none of the rows of casts has comes as a source and as a target."""
    supported = {name: types for table in support_table.operations().values() for name, types in table.items()}
    for op in ops:
        listed = {part for dtype in op.types for part in dtype.split(">")}
        others = sorted({dtype.name for dtype in supported[op.symbol]} - listed)
        if isinstance(op, Cast):
            partners = {dtype: CAST_PARTNERS.get(dtype, "f32") for dtype in others}
            others = [pair for x, y in partners.items() for pair in (f"{x}>{y}", f"{y}>{x}")]
            others = list(dict.fromkeys(others))
        yield from ((op, dtype) for dtype in (*op.types, *others))


def retyped(operand: Operand, old: str, new: str) -> Operand:
    if isinstance(operand, View):
        return replace(operand, dtype=new) if operand.dtype == old else operand
    return [replace(view, dtype=new) for view in operand] if isinstance(operand, Sequence) else operand


def draw_without_peer(op: Operation, draw: Draw, dtype: str) -> Problem:
    if isinstance(op, Cast):
        return op.draw(draw, dtype)
    stand_in = next(other for other in (*STAND_INS.get(dtype, ()), "f32", *op.types) if op.has_peer(other))
    problem = op.draw(draw, stand_in)
    result = RESULTS.get(op.name, {}).get(dtype, dtype)
    return replace(
        problem,
        outputs=[retyped(y, stand_in, result) for y in problem.outputs],
        inputs=[retyped(x, stand_in, dtype) for x in problem.inputs],
    )
