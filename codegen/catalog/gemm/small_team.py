"""How a team shares out one item of a small product, and where it keeps things in shared memory."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeVar

from ...dtypes import F16, DType
from ...signature import round_up
from .fragments import Fragments, Offset
from .variant import Order

WARP = 32
THREADS = 128  # of a block whose teams are warps, or parts of warps
REGISTERS = 64 * 1024  # of a multiprocessor
VECTOR = 16  # bytes
BANKS = 128  # bytes
CHUNK_BYTES = 64  # of sums that the epilogue takes at once
_VECTOR_BITS = BANKS - VECTOR  # the bits of an address that say which vector of the banks it is in

Either = TypeVar("Either")


@dataclass(frozen=True)
class Panel:
    """A matrix in a team's shared memory. Every extent is a power of two.

    Its lines are its rows, or its columns if it is transposed. So that neighbouring lines fall on different banks, each
    `grain` of bytes is moved by an exclusive or with the number of its line.
    """

    offset: int
    rows: int
    columns: int
    size: int  # of an element
    grain: int
    is_transposed: bool = False

    @property
    def bytes(self) -> int:
        return self.rows * self.columns * self.size

    @property
    def row_step(self) -> int:
        return self.size * (1 if self.is_transposed else self.columns)

    @property
    def column_step(self) -> int:
        return self.size * (self.rows if self.is_transposed else 1)

    @property
    def swizzle_shift(self) -> int:
        return (max(self.row_step, self.column_step, BANKS) // self.grain).bit_length() - 1

    @property
    def swizzle_mask(self) -> int:
        return BANKS - self.grain

    def address(self, places: str, row: int, column: int, team: tuple[int, int] = (0, 0)) -> str:
        """Of the element so far on from the one that `places` was located at. The two may have no bit in common.

        The swizzle is then linear, so one of the eight registers of `places` and a constant will do.
        """
        plain = row * self.row_step + column * self.column_step
        start, key = team
        offset = (self.offset + plain) ^ (plain >> self.swizzle_shift & self.swizzle_mask) ^ key
        return f"{places}{(offset & _VECTOR_BITS) // VECTOR}+{start + (offset & ~_VECTOR_BITS)}"


@dataclass(frozen=True)
class Spread:
    """How a team's threads cover part of an operand in units of `lanes` elements. It runs along its inner axis."""

    along_k: bool
    lanes: int
    inner_extent: int
    outer_extent: int
    across: int  # threads along the inner axis
    down: int

    def turn(self, row: Either, k: Either) -> tuple[Either, Either]:
        """From row and k to inner and outer, or back."""
        return (k, row) if self.along_k else (row, k)

    @property
    def lines(self) -> list[list[Offset]]:
        """The row and k of a thread's units, counted from its first, with those of a line together."""
        inners = range(0, self.inner_extent, self.across * self.lanes)
        return [[self.turn(inner, outer) for inner in inners] for outer in range(0, self.outer_extent, self.down)]

    @property
    def units(self) -> list[Offset]:
        return [unit for line in self.lines for unit in line]


@dataclass(frozen=True)
class Team:
    """The threads that take one m x n tile, k columns of a and b at a step: some lanes of a warp, or a whole block.

    Its workers are warps if it uses the tensor cores, and otherwise threads. They form a `grid` over the tile, and any
    more of them take further slices of k.
    """

    dtype: DType
    tile: tuple[int, int, int]
    threads: int
    grid: tuple[int, int]
    uses_tensor_cores: bool
    registers: int  # that a thread may have
    stages: int = 1  # steps that shared memory holds
    width: int = 1  # neighbouring elements of d that a thread stores
    orders: str = "--"  # that a and b are fastest in, by the letters of kernel names, or - for either
    is_grouped: bool = False
    structured: str = ""  # which of a and b may be triangular or symmetric
    is_gram: bool = False  # b is a, and d is the lower triangle of one tile

    def __post_init__(self) -> None:
        if self.threads < WARP and self.stages > 1:
            raise ValueError("the teams of a warp must take their steps together, so they can have only one stage")
        spreads = [self.spread(operand, way, VECTOR) for operand in "ab" for way in (True, False) if self.realigns]
        if any(s.across > WARP or s.down % self.lanes or not 0 < s.outer_extent // s.down <= s.across for s in spreads):
            raise ValueError("to be realigned, a line must lie in one warp, and a thread's lines must have one skew")
        if self.structured and (self.threads < max(self.tile) or (self.stages > 1 and self.structured != "a")):
            raise ValueError("structured loads need a thread for each row and term, and only a's can be mirrored")

    @property
    def operands(self) -> str:
        """Those that are copied."""
        return "a" if self.is_gram else "ab"

    @property
    def pairs_lanes(self) -> bool:
        return self.stages > 1 and self.grid[1] >= 4 and (self.is_gram or bool(self.structured))

    def multiplies(self, row: int, column: int) -> bool:
        """Without tensor cores, whether any thread wants the sum that is so far on from its first."""
        return not self.is_gram or column <= row + (self.grid[0] - 1) * self.run("a")

    @property
    def slices(self) -> int:
        workers = max(self.threads // WARP, 1) if self.uses_tensor_cores else self.threads
        return workers // (self.grid[0] * self.grid[1])

    @property
    def kept_slices(self) -> int:
        """Those that meet in shared memory. For a large tile, the slices of a warp are added up first."""
        return min(self.slices, self.threads // WARP) if self.is_gram else self.slices

    @property
    def share(self) -> tuple[int, int, int]:
        """The rows, columns and k of one worker."""
        m, n, k = self.tile
        return m // self.grid[0], n // self.grid[1], k // self.slices

    @property
    def staged_type(self) -> DType:
        """Of a and b in shared memory. f16 holds every FP8 value."""
        if not self.uses_tensor_cores:
            return self.dtype.compute
        return F16 if self.dtype.size == 1 else self.dtype

    @property
    def lanes(self) -> int:
        """The elements of a vector in shared memory."""
        return VECTOR // self.panel("a").size

    def run(self, operand: str) -> int:
        """Without tensor cores, how many of a thread's rows of a or b are neighbours."""
        return self.lanes if self.panel(operand).is_transposed else 1

    def own_rows(self, operand: str) -> list[int]:
        """Without tensor cores, a thread's rows of a or b, counted from its first."""
        run, side = self.run(operand), "ab".index(operand)
        return [n // run * run * self.grid[side] + n % run for n in range(self.share[side])]

    def order(self, operand: str) -> Order:
        return {"k": Order.ALONG_K, "x": Order.ACROSS_K, "-": Order.ANY_ORDER}[self.orders["ab".index(operand)]]

    def ways(self, operand: str) -> list[bool]:
        """The orders that a or b has its own code for: along k, or not. Each is right for any strides."""
        order = self.order(operand)
        return [True, False] if order is Order.ANY_ORDER or operand in self.structured else [order is Order.ALONG_K]

    def panel(self, operand: str, along_k: bool = True) -> Panel:
        """A step of a or b. Tensor cores read either layout, so there it follows the operand's."""
        m, n, k = self.tile
        size = self.staged_type.size
        offset, rows = (0, m) if operand == "a" or self.is_gram else (m * k * size, n)
        if self.uses_tensor_cores:
            return Panel(offset, rows, k, size, VECTOR if self.dtype.is_narrow else 2 * VECTOR, not along_k)
        return Panel(offset, rows, k, size, VECTOR, self.order(operand) is Order.ACROSS_K)

    def wide_units(self, panel: Panel, along_k: bool) -> list[int]:
        """The bytes that one copy can move of neighbouring elements, if they are neighbours in the panel too."""
        size = self.dtype.size
        if size == 1:
            return [self.lanes]
        is_alike = along_k != panel.is_transposed and size == panel.size
        return [unit for unit in (VECTOR, 4)[: 1 if self.realigns else 2] if unit > size and is_alike]

    def cache(self, unit: int) -> str:
        """Streams bypass L1. Single steps do not, since many teams may read the same operand, or the same line."""
        return "cg" if unit == VECTOR and self.stages > 1 else "ca"

    def spread(self, operand: str, along_k: bool, unit: int, steps: int = 1) -> Spread:
        """Over so many steps of a or b, in units of so many bytes."""
        panel, lanes = self.panel(operand, along_k), unit // self.dtype.size
        extents = (panel.rows, steps * panel.columns)
        inner, outer = extents[::-1] if along_k else extents
        across = min(self.threads, max(inner // lanes, 1))
        if along_k == panel.is_transposed and lanes == 1:
            across = min(across, max(BANKS // VECTOR, self.threads // outer))  # more lines than this share banks
        return Spread(along_k, lanes, inner, outer, across, self.threads // across)

    @property
    def sums(self) -> Panel:
        """Every slice's sums, one tile under another. They take the place of a and b once those are done with."""
        m, n, _ = self.tile
        size = self.dtype.compute.size
        written_together = size * (8 if self.uses_tensor_cores else self.grid[1] * self.run("b"))
        return Panel(0, self.kept_slices * m, n, size, min(max(written_together, VECTOR), BANKS))

    def _spill_bytes(self, operand: str) -> int:
        """A team that realigns has one more vector for each line of a panel, whichever way they run."""
        return VECTOR * max(self.panel(operand).rows, self.tile[2]) * self.realigns

    def spill_offset(self, operand: str) -> int:
        return sum(self.panel(each).bytes for each in self.operands) + self._spill_bytes("a") * (operand == "b")

    @property
    def stage_bytes(self) -> int:
        return round_up(self.spill_offset("b") + self._spill_bytes("b"), BANKS)

    @property
    def shared_bytes(self) -> int:
        return round_up(max(self.stages * self.stage_bytes, self.sums.bytes), BANKS)

    @property
    def in_warp(self) -> list[tuple[int, int]]:
        """For each team of a warp, where its shared memory starts and the key that keeps it off the others' banks."""
        firsts = range(0, WARP, self.threads)
        return [(team * self.shared_bytes, (lane ^ lane >> 3) % 8 * VECTOR) for team, lane in enumerate(firsts)]

    @property
    def store_grid(self) -> tuple[int, int]:
        """The threads down and across the tile when it is stored."""
        across = min(self.threads, self.tile[1] // self.width)
        return self.threads // across, across

    @property
    def runs(self) -> list[Offset]:
        """Where the runs that a thread stores start, counted from its first."""
        (m, n, _), (down, across) = self.tile, self.store_grid
        return [(row, column) for row in range(0, m, down) for column in range(0, n, across * self.width)]

    @property
    def prefetched_steps(self) -> int:
        return 2 if self.threads > WARP else 1

    @property
    def realigns(self) -> bool:
        """It loads lines of 16-bit elements by vectors, whatever their alignment."""
        return self.dtype.size == 2 and self.threads > WARP

    @property
    def has_plain_epilogue(self) -> bool:
        """A thread stores so few sums that it has the registers to prepare for that at the start."""
        few = max(VECTOR // self.sums.size, 2)
        return self.threads > WARP and self.width == 1 and len(self.runs) <= few and not self.is_gram

    @property
    def stores_columns(self) -> bool:
        """Otherwise, a thread has one column of sums, for which there is a plain epilogue too."""
        is_column = self.width == 1 and self.threads >= WARP
        return is_column and not (self.has_plain_epilogue or self.is_gram or self.structured)

    @property
    def fragments(self) -> Fragments:
        dtype = self.dtype.compute
        together = max(CHUNK_BYTES // (self.width * dtype.size), 1)
        return Fragments(dtype, self.width, tuple(self.runs[:together]), tuple(self.runs[::together]))
