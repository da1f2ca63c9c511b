"""Where a thread's sums lie in its tile, which is all that the epilogue needs to know of a main loop."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from ...dtypes import DType, Value
from ..map.op import VECTOR_BYTES

Offset = tuple[int, int]  # rows and columns from the thread's first element


@dataclass(frozen=True)
class Fragments:
    """Chunks of one shape, which the epilogue takes in a loop. A chunk is runs of `width` neighbours in a row."""

    dtype: DType  # of the sums
    width: int  # a power of two. Runs start at multiples of it.
    runs: tuple[Offset, ...]  # within a chunk
    chunks: tuple[Offset, ...] = ((0, 0),)

    def at(self, row: int, column: int) -> Value:
        """The register of the sum at that offset."""
        return Value(f"%sum{row}_{column}", self.dtype)

    def row_of(self, row: int, column: int, count: int) -> list[Value]:
        return [self.at(row, column + n) for n in range(count)]

    @cached_property
    def offsets(self) -> list[Offset]:
        """Of each value in a chunk."""
        return [(row, column + lane) for row, column in self.runs for lane in range(self.width)]

    @cached_property
    def places(self) -> list[Offset]:
        """Of every sum."""
        return [(top + row, left + column) for top, left in self.chunks for row, column in self.offsets]

    @property
    def reach(self) -> tuple[int, int]:
        """The lowest and the highest diagonal."""
        diagonals = [column - row for row, column in self.places]
        return min(diagonals), max(diagonals)

    def forms(self, usual: DType) -> list[tuple[DType, int]]:
        """The usual types of c and d, each with the lanes of an access. Long elements need no alignment to be fast."""
        forms = [(dtype, min(self.width, VECTOR_BYTES // dtype.size)) for dtype in (usual, self.dtype)]
        return list(dict.fromkeys(forms + [(self.dtype, 1)] * (usual == self.dtype)))

    @cached_property
    def by_chunk(self) -> list[list[Value]]:
        return [[self.at(top + row, left + column) for row, column in self.offsets] for top, left in self.chunks]

    @cached_property
    def sums(self) -> list[Value]:
        return [value for chunk in self.by_chunk for value in chunk]

    def named(self, prefix: str, dtype: DType | None = None) -> list[Value]:
        """Registers for one more chunk."""
        return [Value(f"{prefix}{n}", dtype or self.dtype) for n in range(len(self.offsets))]

    @property
    def diagonals(self) -> list[int]:
        return [column - row for row, column in self.offsets]
