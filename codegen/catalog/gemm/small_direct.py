"""Kernels that multiply straight from global memory: for tiny products, for vectors, and for very short k."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import ClassVar

from ...dtypes import BF16, C64, C128, F16, F32, F64, DType
from .fragments import Fragments
from .small_team import REGISTERS, THREADS, WARP
from .variant import Loop, Order, Variant

SQUARE = 8  # rows of a or b that the lanes of a warp hold for the tensor cores


@dataclass(frozen=True)
class Crew:
    """The threads that take one tile: some lanes of a warp, or the warps of a block.

    Neighbouring lanes take neighbouring terms, the next ones further rows of a, and further warps further terms.
    """

    dtype: DType
    down: int  # lanes with different rows of a
    along: int  # lanes with different terms
    share: tuple[int, int, int]  # the rows of a, rows of b and terms that a thread loads in a step
    warps: int = 1
    registers: int = 64  # that a thread may have
    uses_tensor_cores: bool = False  # then the lanes down have different rows of b too
    is_structured: bool = False  # a may be triangular or symmetric, or a and b partners
    is_gram: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.warps > 1 and self.down * self.along != WARP:
            raise ValueError("a crew of several warps has all their lanes")

    @property
    def threads(self) -> int:
        return self.down * self.along * self.warps

    @property
    def staged_type(self) -> DType:
        return self.dtype

    @property
    def slices(self) -> int:
        return self.along * self.warps

    def rows(self, operand: str) -> range:
        """A thread's rows of a or b, counted from its first."""
        step = self.down if operand == "a" or self.uses_tensor_cores else 1
        return range(0, step * self.share["ab".index(operand)], step)

    @property
    def tile(self) -> tuple[int, int, int]:
        return self.rows("a").stop, self.rows("b").stop, self.slices * self.share[2]

    @property
    def fragments(self) -> Fragments:
        runs = tuple((row, column) for row in self.rows("a") for column in self.rows("b"))
        return Fragments(self.dtype.compute, 2 if self.uses_tensor_cores else 1, runs)


def _on_tensor_cores(dtype: DType, share: tuple[int, int, int], warps: int, registers: int = 64) -> Crew:
    return Crew(dtype, SQUARE, WARP // SQUARE, share, warps, registers, uses_tensor_cores=True)


_NARROW = (
    Crew(F16, 1, 1, (1, 1, 4)),
    Crew(F16, 1, 32, (1, 1, 4)),
    Crew(F16, 4, 8, (1, 1, 8), 16),
    _on_tensor_cores(F16, (2, 1, 4), 1),
    _on_tensor_cores(F16, (2, 1, 4), 4),
)

_FOR_TRIANGLES = (
    Crew(F32, 1, 16, (1, 1, 4)),
    Crew(F32, 16, 2, (1, 1, 8), registers=80),
    Crew(F32, 32, 1, (1, 2, 4), 8, registers=80),
    Crew(F32, 32, 1, (2, 4, 8), 8, registers=168),
    Crew(F64, 1, 16, (1, 1, 4), registers=80),
    _on_tensor_cores(F64, (2, 1, 4), 1, 128),
    _on_tensor_cores(F64, (2, 2, 4), 1, 128),
    _on_tensor_cores(F64, (4, 1, 2), 4, 168),
)

CREWS = (
    *_NARROW,
    *(replace(crew, dtype=BF16) for crew in _NARROW),
    Crew(F32, 1, 1, (1, 1, 4)),
    Crew(F32, 1, 4, (1, 1, 4)),
    Crew(F32, 1, 32, (1, 1, 4)),
    Crew(F32, 8, 4, (1, 1, 4), 8),
    Crew(F32, 32, 1, (2, 4, 2), registers=96),
    Crew(F64, 1, 1, (1, 1, 4)),
    Crew(F64, 1, 32, (1, 1, 8), registers=96),
    Crew(F64, 1, 1, (1, 4, 4), registers=96),
    Crew(F64, 32, 1, (2, 4, 2), registers=128),
    _on_tensor_cores(F64, (1, 1, 4), 1, 96),
    _on_tensor_cores(F64, (1, 1, 4), 4, 96),
    Crew(C64, 1, 4, (1, 1, 4)),
    Crew(C64, 1, 8, (1, 1, 8), registers=96),
    Crew(C64, 1, 32, (1, 1, 8), registers=96),
    Crew(C64, 32, 1, (1, 1, 8), 4, registers=96),
    Crew(C64, 1, 1, (1, 4, 4), registers=96),
    Crew(C64, 32, 1, (2, 4, 1), registers=128),
    Crew(C128, 1, 1, (1, 1, 4), registers=80),
    Crew(C128, 1, 8, (1, 1, 8), registers=128),
    Crew(C128, 1, 32, (1, 1, 8), registers=128),
    Crew(C128, 16, 2, (1, 1, 4), 4, registers=96),
    _on_tensor_cores(C128, (1, 1, 4), 1, 128),
    _on_tensor_cores(C128, (1, 1, 4), 4, 128),
    *(replace(crew, is_structured=True) for crew in _FOR_TRIANGLES),
)


def _variant(crew: Crew) -> Variant:
    m, n, k = crew.tile
    threads = crew.threads if crew.warps > 1 else THREADS
    return Variant(
        label=f"direct_{m}x{n}x{k}",
        loop=Loop.SMALL,
        template="gemm/small/direct.ptx.j2",
        a_type=crew.dtype,
        b_type=crew.dtype,
        a_order=Order.ANY_ORDER,
        b_order=Order.ANY_ORDER,
        tile_m=m,
        tile_n=n,
        tile_k=k,
        threads=threads,
        launch=f"{crew.threads} threads take an item",
        context={"crew": crew},
        teams=threads // crew.threads,
        resident=REGISTERS // (crew.registers * threads),
        splits=False,
        structured="a" * crew.is_structured,
    )


def variants() -> list[Variant]:
    return [_variant(crew) for crew in CREWS]
