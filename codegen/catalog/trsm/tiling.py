"""How a block's tile of right-hand sides lies in its registers and in shared memory."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from ...dtypes import DType, Value
from ..map.op import VECTOR_BYTES


@dataclass(frozen=True)
class Cost:
    """Estimates in clocks of an H100, for loader/level3/trsm_choose.c."""

    lone: int  # what one block adds to an empty launch
    busy: int  # the share of a full multiprocessor's time that a block takes
    link: int = 0  # from one tile of a chain being solved to the next; 0 for a kernel that makes no chains
    square: int = 0  # the share of a full multiprocessor's time that a square below the diagonal takes


@dataclass(frozen=True)
class Lanes:
    """A tile is one team's, with a lane for each row, and stays in registers."""

    dtype: DType
    rows: int
    columns: int
    cost: Cost
    threads: int = 128

    @property
    def teams(self) -> int:
        return self.threads // self.rows


@dataclass(frozen=True)
class Tiling:
    """A warp has every row of its columns, as panels in which each of `row_lanes` lanes has a run of one vector.

    Shared memory holds the triangle, the tile and, in a chain, a square. Each lies column by column.
    """

    dtype: DType
    rows: int
    row_lanes: int
    own_columns: int  # of a thread
    warps: int  # that solve. The others only copy
    threads: int
    resident: int
    cost: Cost

    def __post_init__(self) -> None:
        assert self.threads % self.rows == 0 and self.threads % self.columns == 0, "a copy takes whole lines at once"
        assert self.warp_columns <= 32, "division gives each column a lane"

    @property
    def chains(self) -> bool:
        return self.cost.link > 0

    @property
    def run(self) -> int:
        return VECTOR_BYTES // self.dtype.size

    @property
    def panel_rows(self) -> int:
        return self.row_lanes * self.run

    @property
    def column_lanes(self) -> int:
        return 32 // self.row_lanes

    @property
    def warp_columns(self) -> int:
        return self.column_lanes * self.own_columns

    @property
    def columns(self) -> int:
        return self.warps * self.warp_columns

    def runs(self, name: str, count: int) -> list[list[Value]]:
        return [[Value(f"%{name}{n}_{i}", self.dtype) for i in range(self.run)] for n in range(count)]

    def tile(self, name: str) -> list[list[list[Value]]]:
        """A thread's registers, by panel, column and row."""
        return [self.runs(f"{name}{panel}_", self.own_columns) for panel in range(self.rows // self.panel_rows)]

    @cached_property
    def residuals(self) -> list[list[list[Value]]]:
        return self.tile("b")

    @property
    def pitch(self) -> int:
        """Bytes between columns. The padding spreads them over the banks, and holds the triangle's diagonal."""
        return self.rows * self.dtype.size + VECTOR_BYTES

    @property
    def tile_at(self) -> int:
        """The triangle has spare columns, which the last step reads ahead into."""
        return (self.rows + self.run) * self.pitch

    @property
    def ticket_at(self) -> int:
        return self.tile_at - 4

    @property
    def square_at(self) -> int:
        return self.tile_at + self.columns * self.pitch

    @property
    def chain_bytes(self) -> int:
        return self.square_at + self.rows * self.pitch
