"""The fixed matrix products: row-major a times the transpose of a row-major matrix."""

from __future__ import annotations

from collections.abc import Iterator

from ..operands import View
from ..problem import Problem
from .gemm import GEMM, GROUPED
from .gemm_draw import Sizes, linear_layer

M = 1 << 20


def cube(side: int, *batch: int) -> Sizes:
    return Sizes(side, side, side, batch)


SKINNY = [Sizes(M, 16, 16), Sizes(16, 16, M)]
FEW_ROWS = [Sizes(1, 14336, 4096), Sizes(16, 4096, 4096), Sizes(128, 4096, 14336)]
ODD = [Sizes(4095, 4097, 4093), Sizes(8192, 50257, 768)]
PLAIN = [
    ("bf16", [*map(cube, (8192, 4096, 2048, 1024)), *ODD, *FEW_ROWS, Sizes(64, 64, M)]),
    ("f32", [cube(4096), cube(1024), *SKINNY]),
    ("f64", [cube(4096), cube(1024), *SKINNY]),
    ("bf16", [cube(8, 262144), cube(16, 65536), cube(32, 16384)]),
    ("f32", [cube(4, M), cube(32, 16384)]),
    ("f64", [cube(8, 262144), cube(32, 16384)]),
    ("c128", [cube(2048)]),
    ("e4m3", [cube(8192), cube(4096), Sizes(16, 4096, 4096)]),
]


def _cases() -> Iterator[tuple[str, Problem]]:
    for dtype, shapes in PLAIN:
        for sizes in shapes:
            name = f"gemm {dtype} {sizes.m}x{sizes.n}x{sizes.k}" + "".join(f" batch {n}" for n in sizes.batch)
            yield name, GEMM.problem(linear_layer(dtype, sizes))
    f32, bf16 = (linear_layer(dtype, cube(4096)) for dtype in ("f32", "bf16"))
    yield "gemm tf32 4096x4096x4096", GEMM.problem(f32, math="tf32")
    yield "gemm f32 4096x4096x4096 split", GEMM.problem(f32, math="split")
    biased = bf16 | {"bias": View.dense("bf16", 4096)}
    yield "gemm bf16 4096x4096x4096 bias+gelu", GEMM.problem(biased, activation="gelu_tanh")
    yield "gemm bf16 4096x4096x4096 portable", GEMM.problem(bf16, portable=True)
    experts = [linear_layer("bf16", Sizes(m, 2048, 2048)) for m in range(16, 513, 16)]
    yield "gemm bf16 grouped 32 x (16..512)x2048x2048", GROUPED.of_members(experts)


GEMM_CASES = dict(_cases())
