"""The cores of the tiled main loop. A core multiplies one slice of a k step, from fragments held in registers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import product

from ...dtypes import DType, Value
from .fragments import Fragments
from .tiles_panel import BANK_BYTES, Cell, Swizzle

_TEMPLATES = "gemm/tiles/"
RUNS_IN_CHUNK = 4
HALF_OF_REGISTERS = 128


@dataclass(frozen=True)
class Core:
    dtype: DType
    warp_m: int
    warp_n: int
    depth: int  # of a slice
    sharers: int = 1  # warps that share the slices of each step, add up their sums, and then share the results

    @property
    def register(self) -> str:
        """The type of a sum."""
        return self.dtype.register

    @property
    def parts(self) -> int:
        return 2 if self.dtype.is_complex else 1

    @property
    def is_large(self) -> bool:
        """Whether the sums take up half of the registers that a thread can have."""
        return self.sum_count * self.dtype.compute.part.size // 4 >= HALF_OF_REGISTERS

    @property
    def sum_count(self) -> int:
        """Real sums that a thread holds."""
        return self.warp_m * self.warp_n * self.parts // 32

    def warp_rows(self, operand: str) -> int:
        return self.warp_m if operand == "a" else self.warp_n

    @property
    def macros(self) -> dict[str, tuple[str, str]]:
        """The macros that the main loop calls: declare, place_lane, fetch, multiply and settle."""
        raise NotImplementedError

    def keeps_along_k(self, is_along_k: bool) -> bool:
        """The order of a panel in shared memory, given that in global memory."""
        raise NotImplementedError

    def swizzle(self, is_along_k: bool, line_bytes: int) -> Swizzle | None:
        raise NotImplementedError

    @property
    def runs(self) -> tuple[int, list[int], list[int]]:
        """Where a thread's results lie: the width of a run, and the rows and columns at which runs start."""
        raise NotImplementedError

    @property
    def results(self) -> list[list[Value]]:
        """The registers of a thread's results, by row and column."""
        width, rows, columns = self.runs
        return [[value for first in columns for value in self.fragments.row_of(row, first, width)] for row in rows]

    @cached_property
    def fragments(self) -> Fragments:
        width, rows, columns = self.runs
        across = min(len(columns), RUNS_IN_CHUNK)
        down = min(len(rows), RUNS_IN_CHUNK // across)
        runs = tuple(product(rows[:down], columns[:across]))
        return Fragments(self.dtype.compute, width, runs, tuple(product(rows[::down], columns[::across])))

    @property
    def cuts_last_step(self) -> bool:
        """Whether it leaves out the slices that lie past the end of k."""
        return False

    @property
    def has_ballast(self) -> bool:
        """Whether it holds a third set of b's fragments, which is never used."""
        return False

    def copying_slices(self, slices: int) -> range:
        """Those among which a step's copies are spread. The last cannot be one: it follows the barrier."""
        return range(slices - 1)


@dataclass(frozen=True)
class FmaCore(Core):
    """Outer products on the FMA units. The lanes of a warp lie 4 down and 8 across, and each reads 16-byte vectors."""

    @property
    def macros(self) -> dict[str, tuple[str, str]]:
        names = ("declare", "place_lane", "fetch", "multiply", "settle")
        return {name: (_TEMPLATES + "fma.ptx.j2", name) for name in names}

    def keeps_along_k(self, is_along_k: bool) -> bool:
        """Never: a vector along k would tie the bank of each register to k, and half of the FMAs would conflict."""
        return False

    def swizzle(self, is_along_k: bool, line_bytes: int) -> Swizzle | None:
        return None

    @property
    def cuts_last_step(self) -> bool:
        return True

    @property
    def has_ballast(self) -> bool:
        """If ptxas finds 128 registers within reach, it lets their banks conflict in trying for that."""
        return 2 * self.sum_count == HALF_OF_REGISTERS

    def copying_slices(self, slices: int) -> range:
        """Every other one: a burst stalls the loads behind it, and each turn from loads to copies costs issue slots."""
        return range(0, slices - 1, 2)

    @property
    def sum_count(self) -> int:
        return self.warp_m * self.warp_n * self.parts**2 // 32

    @property
    def width(self) -> int:
        return 4 // self.parts

    def vectors(self, operand: str) -> list[int]:
        """The rows at which a thread's vectors start."""
        return list(range(0, self.warp_rows(operand), self.width * (4 if operand == "a" else 8)))

    @property
    def runs(self) -> tuple[int, list[int], list[int]]:
        rows = [first + row for first in self.vectors("a") for row in range(self.width // self.sharers)]
        return self.width, rows, self.vectors("b")


@dataclass(frozen=True)
class MmaCore(Core):
    """Tensor cores. A slice is a grid of blocks of 8 rows, of which each lane holds one register, or a complex pair."""

    @property
    def macros(self) -> dict[str, tuple[str, str]]:
        kind = "f32" if self.register == "f32" else self.dtype.name
        fragments = {name: (_TEMPLATES + "blocks.ptx.j2", name) for name in ("declare", "place_lane", "fetch")}
        return {**fragments, **{name: (_TEMPLATES + "mma.ptx.j2", f"{name}_{kind}") for name in ("multiply", "settle")}}

    def keeps_along_k(self, is_along_k: bool) -> bool:
        return is_along_k

    def has_ldmatrix(self, is_along_k: bool) -> bool:
        return self.dtype.size == 2 or (self.dtype.size == 4 and is_along_k)

    def swizzle(self, is_along_k: bool, line_bytes: int) -> Swizzle | None:
        if self.has_ldmatrix(is_along_k):  # which reads 16 bytes from each of 8 lines at once
            return Swizzle(0, 4, 3) if line_bytes >= BANK_BYTES else Swizzle(1, 4, 2)
        assert line_bytes >= BANK_BYTES
        if self.dtype.is_complex:  # 8 lanes read at once, from rows r and r + 4
            return Swizzle(2, 6, 1) if is_along_k else Swizzle(0, 4, 2)
        return Swizzle(0, 5, 2)  # 32 bytes from each of 4 lines

    @property
    def block_depth(self) -> int:
        return 8 if self.dtype.size == 2 else 4

    def blocks(self, operand: str) -> list[Cell]:
        """Where the blocks start, in the order in which mma takes their registers."""
        rows, ks = range(0, self.warp_rows(operand), 8), range(0, self.depth, self.block_depth)
        if operand == "a" and not self.dtype.is_complex:
            return [Cell(row + half, k) for row in rows[::2] for k in ks for half in (0, 8)]
        return [Cell(row, k) for row in rows for k in ks]

    @property
    def runs(self) -> tuple[int, list[int], list[int]]:
        width = 16 // max(self.dtype.size, 4)
        return width, list(range(0, self.warp_m, 8)), list(range(0, self.warp_n, 4 * width))
