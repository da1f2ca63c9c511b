"""The Hopper main loop: its tiles, its layout of shared memory, and its wgmma descriptors."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

from ...dtypes import BF16, F16, F32, FP8S, DType, Value
from .arguments import Role
from .fragments import Fragments
from .variant import Loop, Math, Order, Variant

LINE = 128  # bytes in a line of a tile, which is the span of the swizzle
GROUP_ROWS = 64  # of one warpgroup's wgmma
WARP_ROWS = 16
ATOM = 64 * LINE  # an operand that lies across k is stored in squares of 64 x 64
BARRIER_BYTES = 1024
BOX_BYTES = WARP_ROWS * LINE  # of d, for one store by the tensor copy engine
BUFFERS = 2  # boxes that a warp can have on their way out
PIECES = 3  # of bf16 that hold an f32
TENSOR_BYTES = 32  # of k that one wgmma takes
NEAR_BITS = 33  # of a distance in memory, that one coordinate covers. A second, with 31 bits, has the rest.
WIDTH_STEP = 16  # columns of 16 bits that fill a sector
RUN_BYTES = 1024  # of a line, in one prefetch. Both shorter and longer runs are slower
LOADS_BY_HAND = 16  # that a lane has in flight when the copy engine cannot be used
CONSTANTS = {
    "LINE": LINE,
    "GROUP_ROWS": GROUP_ROWS,
    "WARP_ROWS": WARP_ROWS,
    "PIECES": PIECES,
    "NEAR_BITS": NEAR_BITS,
    "WIDTH_STEP": WIDTH_STEP,
    "RUN_BYTES": RUN_BYTES,
}


@dataclass(frozen=True)
class Operand:
    """a or b in a stage: `rows` of m or n, by one line's worth of k."""

    name: str
    rows: int
    order: Order
    offset: int

    @property
    def is_across(self) -> bool:
        return self.order is Order.ACROSS_K

    @property
    def used_rows(self) -> str:
        return "%width" if self.name == "b" else str(self.rows)

    @property
    def boxes(self) -> int:
        return self.rows * LINE // ATOM if self.is_across else 1

    @property
    def box_lines(self) -> int:
        return self.rows // self.boxes

    @property
    def descriptor(self) -> int:
        """Without the address: the bytes between atoms, those between groups of 8 lines, and the 128-byte swizzle."""
        return (ATOM if self.is_across else 16) // 16 << 16 | 8 * LINE // 16 << 32 | 1 << 62

    @property
    def slice_step(self) -> int:
        """What a descriptor gains from one wgmma to the next."""
        return (16 * LINE if self.is_across else TENSOR_BYTES) // 16


@dataclass(frozen=True)
class Hopper:
    a_type: DType
    b_type: DType
    tile_m: int
    tile_n: int
    math: Math = Math.DEFAULT
    a_order: Order = Order.ALONG_K
    b_order: Order = Order.ALONG_K
    is_grouped: bool = False
    turns: int = 1  # with 2, each warpgroup has whole tiles of its own, and multiplies during the other's epilogue

    @property
    def pieces(self) -> int:
        return PIECES if self.math is Math.TENSOR_CORE else 1

    @property
    def step_k(self) -> int:
        return LINE // (BF16 if self.pieces > 1 else self.a_type).size

    @property
    def promotes(self) -> bool:
        """The tensor cores' own sums are too short, so each step's are added up outside them."""
        return self.pieces > 1 or (self.a_type in FP8S and self.math is Math.DEFAULT)

    @property
    def part_n(self) -> int:
        """Columns of one wgmma."""
        return self.tile_n // 2 if self.promotes and self.tile_n > 3 * GROUP_ROWS else self.tile_n

    @property
    def widths(self) -> range:
        """That a tile can have, so that there are as many as fill the device. Only its last box is ever cut.

        If b lies across k, the boxes of a narrower tile would straddle lines of the cache, at half the speed.
        """
        is_fixed = self.is_grouped or self.pieces > 1 or self.b_order is Order.ACROSS_K
        return range(self.tile_n, self.tile_n - 1 if is_fixed else max(self.tile_n - LINE // 2, 0), -WIDTH_STEP)

    @property
    def spare_sums(self) -> list[Value]:
        """That the narrowest tile leaves alone."""
        return [self.fragments.at(row, column) for row, column in self.fragments.places if column >= self.widths[-1]]

    def instruction(self, columns: int) -> str:
        types = [t.name if t is not F32 else "bf16" if self.pieces > 1 else "tf32" for t in (self.a_type, self.b_type)]
        shape = f"m{GROUP_ROWS}n{columns}k{self.step_k * TENSOR_BYTES // LINE}"
        return f"wgmma.mma_async.sync.aligned.{shape}.f32.{'.'.join(types)}"

    @property
    def signs_and_orders(self) -> str:
        can_transpose = self.step_k == LINE // 2
        return "1, 1" + f", {self.a_order.value}, {self.b_order.value}" * can_transpose

    @cached_property
    def operands(self) -> tuple[Operand, Operand]:
        return Operand("a", self.tile_m, self.a_order, 0), Operand("b", self.tile_n, self.b_order, self.tile_m * LINE)

    @cached_property
    def fragments(self) -> Fragments:
        runs = tuple((row, column) for column in range(0, 32, 8) for row in (0, 8))
        return Fragments(F32, 2, runs, tuple(product(self.tops, range(0, self.tile_n, 32))))

    @property
    def tops(self) -> range:
        """The first row of each of a warpgroup's wgmmas."""
        return range(0, self.tile_m if self.turns > 1 else GROUP_ROWS, GROUP_ROWS)

    @property
    def tile_warps(self) -> int:
        return self.tile_m // WARP_ROWS // len(self.tops)

    @cached_property
    def step_sums(self) -> list[Value]:
        return [Value(f"%step_sum{n}", F32) for n in range(self.part_n // 2 * self.promotes)]

    @property
    def warps(self) -> int:
        """That multiply. The two after them load, and one more may prefetch."""
        return self.tile_warps * self.turns

    @property
    def moves_registers(self) -> bool:
        """The sums need more than an even share of the registers, so the loading warpgroup gives up its own."""
        return len(self.fragments.sums) + len(self.step_sums) > 64

    @property
    def has_spare_registers(self) -> bool:
        """For the addresses of d, all through the steps."""
        return len(self.fragments.sums) + len(self.step_sums) <= 128

    @property
    def registers(self) -> tuple[int, int]:
        """Of a thread that loads and of one that multiplies, once they have moved."""
        return 40, 232 if self.resident == 1 else 216

    @property
    def resident(self) -> int:
        return 2 if self.tile_m == GROUP_ROWS else 1

    @property
    def staged(self) -> Role:
        return Role.DIRECT if self.a_type is F32 or self.tile_n < GROUP_ROWS else Role.BY_TURNED_BOXES

    @property
    def warp_staging(self) -> int:
        return min(BUFFERS, self.tile_n * 2 // LINE) * BOX_BYTES if self.staged else 0

    @property
    def boxes(self) -> list[tuple[int, int]]:
        """Where each of a warp's boxes of 16-bit elements starts."""
        return list(product(self.tops, range(0, self.tile_n, LINE // 2)))

    @property
    def box_pairs(self) -> list[tuple[int, int]]:
        """The 8 x 8 pieces of a box, in the order of ldmatrix and stmatrix."""
        return [(row, column) for column in range(0, LINE // 2, 8) for row in (0, 8)]

    @property
    def stages_at(self) -> int:
        return BARRIER_BYTES + self.warps * self.warp_staging

    @property
    def stage_bytes(self) -> int:
        return (self.tile_m + self.tile_n) * LINE

    @property
    def fetches_early(self) -> bool:
        """It has a warp for that."""
        return not self.is_grouped and self.pieces == 1

    @property
    def looks_ahead(self) -> bool:
        """Nothing else would keep the tensor cores busy between items, and its last step is long enough to hide
        finding the next item and asking for an addend."""
        return self.resident == 1 and self.turns == 1 and self.tile_n > GROUP_ROWS and not self.promotes

    @property
    def staggers(self) -> bool:
        """Two warpgroups share a tile, and either can keep the tensor cores busy alone."""
        return self.tile_m > GROUP_ROWS and self.turns == 1 and not self.promotes

    @property
    def can_halve(self) -> bool:
        """Two blocks can share the terms of a tile. It pays only for FP8, and a wider tile has no room for the sums."""
        is_plain = self.a_type in FP8S and not self.is_grouped
        return is_plain and self.tile_m == 2 * GROUP_ROWS and self.tile_n <= 3 * GROUP_ROWS

    @property
    def follows_pointers(self) -> bool:
        """Groups have no arrays of pointers, and pieces come from scratch."""
        return not self.is_grouped and self.pieces == 1

    @cached_property
    def places_by_hand(self) -> list[tuple[int, int, int]]:
        """What a lane loads at once: the line and the element from its first, and the swizzled bits that they flip."""
        size = self.a_type.size
        places = list(product(range(8), range(0, LINE // size, 32)))[:LOADS_BY_HAND]
        return [(line, along, 16 * line ^ along * size) for line, along in places]

    @property
    def variant(self) -> Variant:
        mode = {Math.DEFAULT: "", Math.TENSOR_CORE: "pieces_", Math.MAX_PERFORMANCE: "fast_"}[self.math]
        return Variant(
            label=f"{mode}hopper{self.tile_m}x{self.tile_n}" + "_turns" * (self.turns > 1),
            loop=Loop.HOPPER,
            template="gemm/hopper/loop.ptx.j2",
            a_type=self.a_type,
            b_type=self.b_type,
            a_order=self.a_order,
            b_order=self.b_order,
            tile_m=self.tile_m,
            tile_n=self.tile_n,
            tile_k=self.step_k,
            threads=32 * (self.warps + (4 if self.moves_registers else 2 + self.fetches_early)),
            launch="a cluster takes every item in turn that the grid's other clusters do not",
            context={"hopper": self, **CONSTANTS, "ATOM": ATOM, "BOX_BYTES": BOX_BYTES, "STAGING_AT": BARRIER_BYTES},
            math=self.math,
            resident=self.resident,
            shared_bytes=self.stages_at,
            stage_bytes=self.stage_bytes,
            staged=self.staged,
            turns=self.turns,
            can_halve=self.can_halve,
            most_trim=self.tile_n - self.widths[-1],
            can_fetch_early=self.fetches_early,
            rereads_a=self.part_n < self.tile_n,
            is_grouped=self.is_grouped,
        )


def variants() -> list[Variant]:
    large, middle, thin = (128, 256), (128, 128), (64, 32)
    orders = (Order.ALONG_K, Order.ACROSS_K)
    loops = []
    for dtype, a_order, b_order in product((F16, BF16), orders, orders):
        first = Hopper(dtype, dtype, *large, a_order=a_order, b_order=b_order)
        tiles = [(128, 192), middle, (64, 128), (64, 64)] + [thin] * (b_order is Order.ALONG_K)
        loops += [first, replace(first, is_grouped=True), *(replace(first, tile_m=m, tile_n=n) for m, n in tiles)]
        loops += [replace(first, tile_n=128, turns=2), replace(first, tile_m=64, tile_n=64, is_grouped=True)]
    for a_type, b_type in product(FP8S, repeat=2):
        loops += [Hopper(a_type, b_type, *tile) for tile in (large, (128, 192), middle, (64, 128), (64, 64), thin)]
        loops += [
            Hopper(a_type, b_type, *large, Math.MAX_PERFORMANCE),
            Hopper(a_type, b_type, 128, 192, is_grouped=True),
        ]
    loops += [Hopper(F32, F32, *tile, Math.MAX_PERFORMANCE) for tile in (large, middle, thin)]
    loops += [Hopper(F32, F32, *tile, Math.TENSOR_CORE) for tile in (middle, (128, 64))]
    return [loop.variant for loop in loops]
