"""The block-tiled main loop, fed by cp.async: its tilings, and the kernels that have them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

from ...dtypes import BF16, C64, C128, F16, F32, F64
from ...targets import Target
from ..map.op import VECTOR_BYTES
from .tiles_cores import Core, FmaCore, MmaCore
from .tiles_panel import WARP, Panel
from .variant import Loop, Math, Order, Variant


@dataclass(frozen=True)
class Tiling:
    core: Core
    warps_m: int
    warps_n: int
    k: int
    stages: int
    resident: int  # blocks on one multiprocessor of an H100
    is_also_grouped: bool = False
    by_singles: bool = False  # its copies are of single elements: slower than vectors, but at any alignment
    is_also_by_singles: bool = False
    a_along_k: bool = True
    b_along_k: bool = True
    is_structured: bool = False

    @property
    def m(self) -> int:
        return self.warps_m * self.core.warp_m

    @property
    def n(self) -> int:
        return self.warps_n * self.core.warp_n

    @property
    def threads(self) -> int:
        return 32 * self.warps_m * self.warps_n * self.core.sharers

    @property
    def slices(self) -> int:
        """That one warp has in a step."""
        depth = self.core.depth * self.core.sharers
        assert self.k % (2 * depth) == 0, "a step must end on the set of fragments that it began with"
        return self.k // depth

    def _panel(self, name: str, rows: int, is_along_k: bool) -> Panel:
        dtype, is_kept_along_k = self.core.dtype, self.core.keeps_along_k(is_along_k)
        swizzle = self.core.swizzle(is_kept_along_k, (self.k if is_kept_along_k else rows) * dtype.size)
        layout = (is_along_k, is_kept_along_k, swizzle, self.is_structured, self.by_singles)
        return Panel(name, dtype, rows, self.k, self.threads, *layout)

    @cached_property
    def panels(self) -> tuple[Panel, Panel]:
        return self._panel("a", self.m, self.a_along_k), self._panel("b", self.n, self.b_along_k)

    @property
    def stage_bytes(self) -> int:
        return sum(panel.bytes for panel in self.panels)

    @property
    def shared_bytes(self) -> int:
        return self.stages * self.stage_bytes

    @property
    def output_pitch(self) -> int:
        """Of the rows of a misaligned d in the stages. It is 0 if there is no need or no room."""
        assert self.n % WARP == 0, "a warp stores whole runs of a row"
        size = self.core.dtype.size
        pitch = self.n * size + VECTOR_BYTES
        return pitch if size < VECTOR_BYTES and self.m * pitch <= self.shared_bytes else 0

    def on(self, target: Target) -> Tiling:
        """A deep slice of f64 takes more registers, so it needs a deep instruction and the room."""
        has_room = not (self.is_structured and self.core.is_large)
        is_shallow = self.core.dtype == F64 and not (target.has_wide_f64_mma and has_room)
        return replace(self, core=replace(self.core, depth=4)) if is_shallow else self

    def variant(self, is_grouped: bool) -> Variant:
        is_tf32 = isinstance(self.core, MmaCore) and self.core.dtype == F32
        a_order, b_order = (Order.ALONG_K if panel.is_along_k else Order.ACROSS_K for panel in self.panels)
        traits = "_sliced" * (self.core.sharers > 1) + "_singles" * self.by_singles
        return Variant(
            label="tf32_" * is_tf32 + f"tiles{self.m}x{self.n}{traits}",
            loop=Loop.TILES,
            template="gemm/tiles/loop.ptx.j2",
            a_type=self.core.dtype,
            b_type=self.core.dtype,
            a_order=a_order,
            b_order=b_order,
            tile_m=self.m,
            tile_n=self.n,
            tile_k=self.k,
            part_k=2 * self.k // self.slices * self.core.cuts_last_step,
            threads=self.threads,
            launch="a block takes an item",
            context={"tiling": self},
            macros=self.core.macros,
            math=Math.MAX_PERFORMANCE if is_tf32 else Math.DEFAULT,
            resident=self.resident,
            shared_bytes=self.shared_bytes,
            is_grouped=is_grouped,
            structured="ab" * self.is_structured,
        )


# core (type, a warp's m and n, a slice's k), warps along m and n, k, stages, resident blocks
TILINGS = (
    *(
        tiling
        for half in (F16, BF16)
        for tiling in (
            Tiling(MmaCore(half, 64, 64, 16), 2, 4, 32, 4, 1),
            Tiling(MmaCore(half, 64, 64, 16), 2, 2, 64, 3, 2, is_also_grouped=True),
            Tiling(MmaCore(half, 32, 32, 16), 2, 2, 64, 4, 3),
        )
    ),
    Tiling(MmaCore(F32, 64, 64, 8), 2, 2, 32, 3, 2, is_also_grouped=True),
    Tiling(MmaCore(F32, 32, 32, 8), 2, 2, 32, 4, 3, is_also_grouped=True),
    Tiling(FmaCore(F32, 64, 64, 1), 2, 4, 16, 4, 1),
    Tiling(FmaCore(F32, 32, 64, 1), 4, 1, 16, 4, 3, is_also_grouped=True, is_also_by_singles=True),
    Tiling(FmaCore(F32, 16, 32, 1), 4, 1, 32, 3, 4),
    Tiling(FmaCore(F32, 32, 32, 1), 2, 2, 16, 4, 4, by_singles=True),
    Tiling(FmaCore(F32, 32, 64, 1, sharers=2), 2, 1, 32, 3, 3, is_also_grouped=True),
    Tiling(FmaCore(F32, 32, 64, 1, sharers=4), 1, 1, 32, 4, 3, is_also_by_singles=True),
    Tiling(FmaCore(F32, 32, 32, 1), 1, 2, 16, 3, 8, by_singles=True),
    Tiling(FmaCore(F32, 32, 32, 1), 1, 1, 8, 4, 16, by_singles=True),
    Tiling(FmaCore(C64, 16, 32, 1), 4, 1, 16, 4, 3, by_singles=True),
    Tiling(FmaCore(C64, 16, 16, 1), 2, 2, 16, 4, 5, by_singles=True),
    Tiling(FmaCore(C64, 16, 32, 1), 1, 1, 8, 3, 12, by_singles=True),
    Tiling(MmaCore(F64, 32, 64, 8), 4, 2, 16, 5, 1),
    Tiling(MmaCore(F64, 64, 32, 8), 2, 2, 16, 4, 2),
    Tiling(MmaCore(F64, 32, 32, 8), 2, 2, 16, 4, 3, is_also_grouped=True, is_also_by_singles=True),
    Tiling(MmaCore(F64, 16, 32, 8), 2, 2, 32, 3, 3),
    Tiling(MmaCore(F64, 16, 16, 8), 2, 2, 32, 4, 3, is_also_by_singles=True),
    Tiling(MmaCore(C128, 16, 32, 4), 4, 1, 8, 4, 3),
    Tiling(MmaCore(C128, 16, 16, 4), 2, 2, 8, 6, 4),
    Tiling(MmaCore(C128, 8, 16, 4), 2, 2, 32, 3, 3),
)

# For triangular and symmetric operands. Tiles that differ in length are balanced only if most of them have to queue.
STRUCTURED = (
    Tiling(FmaCore(F32, 32, 64, 1), 4, 1, 16, 4, 3),
    Tiling(FmaCore(F32, 16, 32, 1), 4, 1, 32, 3, 4),
    Tiling(MmaCore(F64, 64, 32, 8), 2, 2, 16, 4, 2),
    Tiling(MmaCore(F64, 32, 16, 8), 2, 2, 32, 4, 2),
    Tiling(MmaCore(F64, 16, 16, 8), 2, 2, 32, 3, 4),
)


def _in_every_order(tilings: tuple[Tiling, ...]) -> list[Tiling]:
    orders = product(tilings, (True, False), (True, False))
    return [replace(tiling, a_along_k=a_along_k, b_along_k=b_along_k) for tiling, a_along_k, b_along_k in orders]


def _variants_of(tiling: Tiling) -> Iterator[Variant]:
    yield tiling.variant(False)
    if tiling.is_also_grouped:
        yield tiling.variant(True)
    if tiling.is_also_by_singles and not all(panel.is_turned for panel in tiling.panels):
        yield replace(tiling, by_singles=True).variant(False)


def variants() -> list[Variant]:
    structured = [replace(tiling, is_structured=True) for tiling in _in_every_order(STRUCTURED)]
    return [variant for tiling in _in_every_order(TILINGS) + structured for variant in _variants_of(tiling)]
