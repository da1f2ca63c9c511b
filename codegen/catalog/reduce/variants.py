"""The kernels of a cell, and the table that leads the loader from an element type to them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...dtypes import DType
from ...kernel import Family, Kernel, Unit
from ...signature import Signature, arguments
from .arguments import ARGUMENTS, MAX_CLUSTER, SPARE_ITEMS, STAGE_BYTES, THREADS, VECTOR_BYTES, Mode
from .batch import Batch
from .op import Cell, Function, Reduction, accumulator, has_atomic_add, repeated, sign_bit

BATCH_BYTES = 64  # in flight per thread, so that four blocks keep 64 KiB in flight per multiprocessor
MAX_STATES = 8  # per thread
MACROS = ("prepare", "identity", "accumulate", "merge", "finish")
_LIMITS = {"stage_bytes": STAGE_BYTES, "spare_items": SPARE_ITEMS, "max_cluster": MAX_CLUSTER}

# name: the template, its own parameters, what a thread does, and what it requires
_VARIANTS = {
    "rows": ("rows", "runs span", "up to a cluster of threads share a result", "x is contiguous within each run"),
    "columns": ("columns", "columns", "a thread has a vector of results", "every line is whole, aligned vectors"),
    "skewed": ("columns", "columns span", "a thread has a vector of results", "x spans 3 vectors or more"),
    "gather": ("columns", "columns", "a thread has one result", "nothing of the strides"),
    "merge": ("columns", "columns", "a thread has one result", "x holds partial states"),
    "staged": ("staged", "stretch_bytes span", "a block has a tile of results", "a tile lies within its stretch"),
    "few": ("few", "", "a thread has whole results", "one reduced axis; chunk is a power of two"),
}


@dataclass(frozen=True)
class Variant:
    """A pxe_reduce_variant."""

    name: str
    batch: Batch

    @property
    def resident(self) -> int:
        """The blocks that a multiprocessor must hold at once. It bounds a thread's registers: 4 allows 64."""
        cell = self.batch.cell
        state_words = sum(value.dtype.size for value in cell.state()) // 4
        if self.name == "merge":
            return 4 if cell.partial_bytes <= 8 else 2
        if self.name == "few":
            return 5 if cell.dtype.size <= 4 and state_words <= 2 else 4
        held_words = state_words * (1 if self.name == "rows" else self.batch.lanes)
        held_words += 16 * (self.name == "skewed")  # the second vector of each pair
        is_cramped = self.name == "gather" or (self.name == "columns" and cell.op.name == "prod")
        held_words += 13 * (is_cramped and self.batch.depth == 8)  # more addresses, and what it takes to find them
        held_words += 16 * (cell.op.paired and self.name == "gather")
        return 4 if held_words <= 16 else 3 if held_words <= 32 else 2

    @property
    def held(self) -> int:
        """The batches that a thread may load at once."""
        return BATCH_BYTES // (self.batch.depth * max(self.batch.bytes, 4)) if self.name == "few" else 1

    @property
    def half_batch(self) -> Batch | None:
        """For the last few steps, where a whole batch of many loads would be mostly wasted."""
        return replace(self.batch, depth=4) if self.batch.depth == 8 and self.name != "merge" else None

    @property
    def kernel(self) -> Kernel:
        cell, struct = self.batch.cell, arguments(ARGUMENTS)
        template, own, launch, requires = _VARIANTS[self.name]
        names = ["shares"] * (self.name in ("rows", "columns", "skewed")) + [
            "deal",
            *own.split(),
            "delivery",
            "constants",
            "kept",
            "x",
        ]
        names += [] if self.name == "merge" else ["reduced", "x_reduced", *["partner"] * cell.op.paired]
        outputs = {f"y{n}": struct["y"][n] for n in range(len(cell.results))}
        return Kernel(
            name=f"{cell.name}_{self.name}",
            formula=cell.op.formula,
            template=f"reduce/{template}.ptx.j2",
            signature=Signature({name: struct[name] for name in names} | outputs),
            threads=THREADS,
            launch=f"{launch}; a thread loads {self.batch.depth} x {self.batch.lanes} elements at a time",
            requires=f"{requires}; at most 2^30 results, of at most 2^30 elements",
            context={"cell": cell, "batch": self.batch, "variant": self, "Mode": Mode, "limits": _LIMITS},
            macros={macro: (f"reduce/ops/{cell.op.macros}.ptx.j2", macro) for macro in MACROS},
        )


def _variants(cell: Cell) -> list[Variant]:
    size = cell.dtype.size
    lanes = VECTOR_BYTES // size
    columns = min(lanes, MAX_STATES)
    shapes = {
        "rows": (lanes, BATCH_BYTES // VECTOR_BYTES),
        "columns": (columns, BATCH_BYTES // (columns * size)),
        "skewed": (columns, BATCH_BYTES // (columns * size)),
        "gather": (1, min(8, BATCH_BYTES // size)),
        "merge": (1, 8 if cell.partial_bytes <= 16 else 4),
        "staged": (1, 4),
        "few": (1, 4),
    }
    if cell.op.vectors:
        shapes = {name: shapes[name] for name in ("rows", "gather", "merge")}
    elif lanes == 1:
        del shapes["skewed"]
    return [Variant(name, Batch(cell, *shape)) for name, shape in shapes.items()]


@dataclass(frozen=True)
class Row:
    """A pxe_reduce_row."""

    dtype: DType
    narrow: DType
    wide: DType
    accumulator: DType
    cell: Cell
    keep: int
    flip: int
    bias: int
    needs_elements: bool
    adds_narrow: bool


def _row(op: Reduction, function: Function, dtype: DType) -> Row:
    narrow, wide = op.result_types(dtype)
    keep, flip = (repeated(mask(dtype), dtype) % 2**64 for mask in (function.keep, function.flip))
    cell, bias = Cell(op, op.kernel_type(dtype)), sign_bit(dtype) * dtype.is_signed
    needs_elements = function.needs_elements(dtype)
    return Row(dtype, narrow, wide, accumulator(dtype), cell, keep, flip, bias, needs_elements, has_atomic_add(narrow))


def _unit(op: Reduction) -> Unit:
    rows = {function.name: [_row(op, function, dtype) for dtype in function.types] for function in op.functions}
    cells = {row.cell.name: row.cell for table in rows.values() for row in table}.values()
    variants = [(cell, _variants(cell)) for cell in cells]
    kernels = [variant.kernel for _, some in variants for variant in some]
    return Unit(op.name, kernels, "reduce.c.j2", {"op": op, "rows": rows, "cells": variants})


def family(ops: Sequence[Reduction]) -> Family:
    constants = {f"PXE_REDUCE_{mode.name}": mode.value for mode in Mode}
    constants |= {f"PXE_REDUCE_{name.upper()}": value for name, value in (_LIMITS | {"threads": THREADS}).items()}
    return Family("reduce", [_unit(op) for op in ops], [ARGUMENTS], constants)
