"""The sizes and register names that a level 2 kernel has for one element type."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from ...dtypes import DType, Value
from ..map.op import VECTOR_BYTES

THREADS = 256
RESIDENT = 4  # blocks of gemv on a multiprocessor, in f32 and f64; the other types have one fewer
DEPTH = 4  # lines in a thread's batch
MERGE_DEPTH = 8  # partial sums that a thread has in flight
ROOMY_BYTES = 64  # of a in a batch of single elements, beyond which a thread takes twice the registers
LINE_SUMS = 512  # room in a block of symv, for those of each of its warps along a line


@dataclass(frozen=True)
class Cell:
    """A thread's batch is `lanes` columns of `depth` lines."""

    dtype: DType
    depth: int = DEPTH

    @property
    def lanes(self) -> int:
        return VECTOR_BYTES // self.dtype.size

    @property
    def resident(self) -> int:
        """Blocks that must fit on a multiprocessor, which limits the registers."""
        return RESIDENT - (self.dtype.is_narrow or self.dtype.is_complex)

    def stored(self, name: str, count: int) -> list[Value]:
        """Registers for elements of an operand."""
        return [Value(f"%{name}{n}", self.dtype) for n in range(count)]

    def computed(self, name: str, count: int) -> list[Value]:
        return [Value(f"%{name}{n}", self.dtype.compute) for n in range(count)]

    @cached_property
    def batch(self) -> list[list[Value]]:
        return [self.stored(f"a{line}_", self.lanes) for line in range(self.depth)]


@dataclass(frozen=True)
class Singles:
    """A size of the product by single elements: the threads of a block, and the terms that each has in flight."""

    name: str
    threads: int
    depth: int

    def resident(self, dtype: DType) -> int:
        """Blocks that must fit on a multiprocessor. A thread has 64 registers, unless its batch would fill them."""
        return (512 if self.depth * dtype.size > ROOMY_BYTES else 1024) // self.threads


SHALLOW, DEEP = Singles("shallow", 256, 4), Singles("deep", 512, 8)


@dataclass(frozen=True)
class Solver:
    """A block of trsv solves a square on the diagonal, in panels of a warp's 32 rows. Offsets are in shared memory."""

    dtype: DType
    panels: int = 4
    column_groups: int = 16  # a thread has every 32nd row and every 16th column of a square
    group: int = 4  # unknowns that every lane solves for itself, between shuffles

    def values(self, name: str, count: int) -> list[Value]:
        return Cell(self.dtype).stored(name, count)

    @property
    def rows(self) -> int:
        return 32 * self.panels

    @property
    def threads(self) -> int:
        return 32 * self.column_groups

    @property
    def pitch(self) -> int:
        """Bytes between the rows of a 32 x 32 piece. The padding spreads them over the banks."""
        return 32 * self.dtype.size + VECTOR_BYTES

    @property
    def piece_bytes(self) -> int:
        return 32 * self.pitch

    @property
    def sums_pitch(self) -> int:
        return (self.rows + 2) * self.dtype.size

    @property
    def sums_at(self) -> int:
        """After the pieces on and below the diagonal, row by row."""
        return self.panels * (self.panels + 1) // 2 * self.piece_bytes

    @property
    def known_at(self) -> int:
        """Two buffers, each for the unknowns of one block."""
        return self.sums_at + self.column_groups // 2 * self.sums_pitch

    @property
    def ticket_at(self) -> int:
        return self.known_at + 2 * self.rows * self.dtype.size

    @property
    def shared_bytes(self) -> int:
        return self.ticket_at + 4

    @property
    def safe_divisor(self) -> float:
        """Between this and its inverse, a number's reciprocal is a normal number."""
        return 2.0 ** (126 if self.dtype.size == 4 else 1022)
