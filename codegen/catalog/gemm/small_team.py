"""How a team shares out one item of a small product, and where it keeps things in shared memory."""

from __future__ import annotations

from dataclasses import dataclass

from ...dtypes import DType
from ...signature import round_up
from .fragments import Fragments, Offset
from .variant import Order

WARP = 32
VECTOR = 16  # bytes
BANKS = 128  # bytes
CHUNK_BYTES = 64  # of sums that the epilogue takes at once
_VECTOR_BITS = BANKS - VECTOR  # the bits of an address that say which vector of the banks it is in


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
    stages: int = 1  # steps that shared memory holds
    width: int = 1  # neighbouring elements of d that a thread stores
    a_order: Order = Order.ANY_ORDER
    cached: str = ""  # the operands whose vectors are kept in L1

    @property
    def slices(self) -> int:
        workers = max(self.threads // WARP, 1) if self.uses_tensor_cores else self.threads
        return workers // (self.grid[0] * self.grid[1])

    @property
    def share(self) -> tuple[int, int, int]:
        """The rows, columns and k of one worker."""
        m, n, k = self.tile
        return m // self.grid[0], n // self.grid[1], k // self.slices

    @property
    def lanes(self) -> int:
        """The elements of a vector."""
        return VECTOR // self.dtype.size

    @property
    def row_run(self) -> int:
        return self.lanes if self.panel("a").is_transposed else 1

    @property
    def own_rows(self) -> list[int]:
        """Without tensor cores, a thread's rows, counted from its first."""
        run = self.row_run
        return [n // run * run * self.grid[0] + n % run for n in range(self.share[0])]

    def ways(self, operand: str) -> list[bool]:
        """The orders that a or b has its own code for: along k, or not. Each is right for any strides."""
        if operand == "b" or self.a_order is Order.ANY_ORDER:
            return [True, False]
        return [self.a_order is Order.ALONG_K]

    def panel(self, operand: str, along_k: bool = True) -> Panel:
        """A step of a or b. Tensor cores read either layout, so there it follows the operand's."""
        m, n, k = self.tile
        size = self.dtype.size
        offset, rows = (0, m) if operand == "a" else (m * k * size, n)
        if self.uses_tensor_cores:
            return Panel(offset, rows, k, size, VECTOR if self.dtype.is_narrow else 2 * VECTOR, not along_k)
        return Panel(offset, rows, k, size, VECTOR, operand == "a" and self.a_order is Order.ACROSS_K)

    def copy_units(self, panel: Panel, along_k: bool) -> list[int]:
        """The bytes that a thread may copy at once, widest first, from an operand that runs along k or its rows."""
        size = self.dtype.size
        if along_k == panel.is_transposed:
            return [size]
        return sorted({VECTOR, max(size, 4), size}, reverse=True)

    @property
    def sums(self) -> Panel:
        """Every slice's sums, one tile under another. They take the place of a and b once those are done with."""
        m, n, _ = self.tile
        size = self.dtype.compute.size
        written_together = size * (8 if self.uses_tensor_cores else self.grid[1])
        return Panel(0, self.slices * m, n, size, min(max(written_together, VECTOR), BANKS))

    @property
    def stage_bytes(self) -> int:
        return round_up(self.panel("a").bytes + self.panel("b").bytes, BANKS)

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
    def fragments(self) -> Fragments:
        dtype = self.dtype.compute
        together = max(CHUNK_BYTES // (self.width * dtype.size), 1)
        return Fragments(dtype, self.width, tuple(self.runs[:together]), tuple(self.runs[::together]))
