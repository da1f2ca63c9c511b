"""A panel is one operand's part of one k step: where it lies in shared memory, and which thread copies what."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from ...dtypes import DType
from ..map.op import VECTOR_BYTES

SECTOR_BYTES = 32
BANK_BYTES = 128  # across all the banks of shared memory
CACHE_LINE_BYTES = 128
WARP = 32
TURNED_LANES = 8  # along a line of global memory that lies across those of shared memory; more would share banks
MAX_BATCH = 16  # elements that a thread copies in one turn of a loop
MAX_LOADS = 32  # the same, if they go through registers, so that each turn waits for memory


class Cell(NamedTuple):
    """A place in a panel. A row of b's panel is a column of the product."""

    row: int
    k: int


@dataclass(frozen=True)
class Swizzle:
    """`bits` bits of a line's number, from `line_bit` up, are xored into the bytes along it, from `byte_bit` up."""

    line_bit: int
    byte_bit: int
    bits: int

    def of(self, line: int) -> int:
        return ((line >> self.line_bit) % (1 << self.bits)) << self.byte_bit


@dataclass(frozen=True)
class Walk:
    """How a block covers a panel with copies of `width` elements.

    `lanes` threads lie along the axis that is contiguous in global memory, and the rest across it, on `lines` lines.
    Each thread repeats its copy `repeats` times along its line, and does so in each of `passes` passes.
    """

    is_along_k: bool
    width: int
    lanes: int
    lines: int
    repeats: int
    passes: int

    def cell(self, pass_: int, repeat: int) -> Cell:
        """Where a copy lies, from the thread's first."""
        line, along = pass_ * self.lines, repeat * self.lanes * self.width
        return Cell(line, along) if self.is_along_k else Cell(along, line)

    def share(self, part: int, parts: int) -> range:
        """The passes that fall to one of `parts` equal parts."""
        return range(-(-self.passes * part // parts), -(-self.passes * (part + 1) // parts))


@dataclass(frozen=True)
class Panel:
    name: str  # a or b
    dtype: DType
    rows: int
    depth: int
    threads: int
    is_along_k: bool  # in global memory
    is_kept_along_k: bool  # in shared memory
    swizzle: Swizzle | None
    is_structured: bool  # it may be copied from its mirror image too
    by_singles: bool  # it is copied an element at a time, so that its alignment does not matter

    @property
    def is_turned(self) -> bool:
        """Whether the copy transposes it, an element at a time."""
        return self.is_along_k != self.is_kept_along_k

    @property
    def pitch(self) -> int:
        """Bytes from one line of shared memory to the next. The padding spreads a turned sector over the banks."""
        line = (self.depth if self.is_kept_along_k else self.rows) * self.dtype.size
        is_padded = self.is_turned or (self.is_structured and self.swizzle is None)
        return line + is_padded * BANK_BYTES * self.dtype.size // SECTOR_BYTES

    @property
    def bytes(self) -> int:
        return self.pitch * (self.rows if self.is_kept_along_k else self.depth)

    def move(self, row: int, k: int) -> tuple[int, int]:
        """What to xor into an address, and then add to it, to go so far from a cell that has none of these bits."""
        line, along = (row, k) if self.is_kept_along_k else (k, row)
        offset = line * self.pitch + along * self.dtype.size
        if self.swizzle is None:
            return 0, offset
        swizzled = offset & (2**self.swizzle.bits - 1) << self.swizzle.byte_bit
        return swizzled ^ self.swizzle.of(line), offset - swizzled

    def _walk(self, width: int) -> Walk:
        length, lines = (self.depth, self.rows) if self.is_along_k else (self.rows, self.depth)
        # Copies along a line share an address, but each takes a predicate, and there is room for two.
        most_lanes = max(WARP, length // 2) if self.by_singles else self.threads
        lanes = SECTOR_BYTES // self.dtype.size if self.is_turned else min(length // width, most_lanes)
        across = self.threads // lanes
        assert lines % across == 0, f"{self} has too few lines for its threads"
        return Walk(self.is_along_k, width, lanes, across, length // (lanes * width), lines // across)

    @property
    def elements(self) -> Walk:
        return self._walk(1)

    @property
    def image(self) -> Walk:
        """The elements of the mirror image, which is contiguous the other way."""
        length, lines = (self.rows, self.depth) if self.is_along_k else (self.depth, self.rows)
        lanes = min(length, WARP) if self.is_turned else TURNED_LANES
        across = self.threads // lanes
        assert lines % across == 0, f"{self} has too few lines for its threads"
        return Walk(not self.is_along_k, 1, lanes, across, length // lanes, lines // across)

    @property
    def batch(self) -> int:
        """The passes over the elements in one turn of a loop."""
        most = MAX_LOADS if self.dtype.is_narrow else MAX_BATCH
        return min(self.elements.passes, max(most // self.elements.repeats, 1))

    @property
    def cache_lines(self) -> Walk:
        """One element of each. Threads may be left over."""
        length, lines = (self.depth, self.rows) if self.is_along_k else (self.rows, self.depth)
        width = min(CACHE_LINE_BYTES // self.dtype.size, length)
        across = self.threads * width // length
        return Walk(self.is_along_k, width, length // width, across, 1, max(lines // across, 1))

    @property
    def direct(self) -> Walk:
        """The widest copies, for an operand that is contiguous and aligned for them."""
        return self._walk(1 if self.is_turned or self.by_singles else VECTOR_BYTES // self.dtype.size)
