"""Random matrix products. Without `every_form` they keep to what cuBLAS has."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from ..draw import Draw, Style, log_uniform
from ..library import MATH_MODES
from ..operands import COMPLEX, DTYPES, FP8, IN_PLACE, Operand, View, uniform
from .blas import PARTS, extent

ACTIVATIONS = ("none", "relu", "gelu", "gelu_tanh")  # in the order of ptxelem_activation
NARROW = ("f16", "bf16", "f32")
VECTOR_BYTES = 16
MOST_US = 1000  # of arithmetic at the best rate, which keeps a sweep short
MOST_EXTENT = 1 << 22

# What an H100 sustains.
FLOPS_PER_US = {"f16": 800e6, "bf16": 800e6, "e4m3": 1550e6, "e5m2": 1550e6, "f32": 60e6, "f64": 62e6}
F32_FLOPS_PER_US = {"default": FLOPS_PER_US["f32"], "split": 133e6, "tf32": 400e6}

Operands = dict[str, Operand]
Settings = dict[str, object]


class Sizes(NamedTuple):
    m: int
    n: int
    k: int
    batch: tuple[int, ...] = ()


def arithmetic_us(dtype: str, mode: str, products: float) -> float:
    rate = F32_FLOPS_PER_US[mode] if dtype == "f32" else FLOPS_PER_US[PARTS.get(dtype, dtype)]
    return products * (8 if dtype in COMPLEX else 2) / rate


def summed_in(dtype: str) -> str:
    return "f32" if dtype in NARROW + FP8 else dtype


def draw_mode(draw: Draw, dtype: str) -> str:
    return draw.rng.choice(MATH_MODES) if (dtype == "f32" or draw.every_form) and draw.chance(0.6) else "default"


def draw_sizes(draw: Draw, dtype: str, mode: str, count: int) -> Sizes:
    """Of each of `count` products. Three in five have no side over 8 times another."""
    elements = max(draw.bytes / DTYPES[dtype].itemsize / count, 3)
    m, n, k = (log_uniform(draw.rng, 1, reach) for reach in [8 if draw.chance(0.6) else 4096] * 3)
    scale = math.sqrt(elements / (m * n + m * k + n * k))
    scale *= min(MOST_US / arithmetic_us(dtype, mode, count * m * n * k * scale**3), 1) ** (1 / 3)
    return Sizes(*(extent(draw, min(side * scale, MOST_EXTENT)) for side in (m, n, k)))  # type: ignore[arg-type]


def draw_count(draw: Draw, dtype: str, most: int) -> int:
    return extent(draw, log_uniform(draw.rng, 2, min(2 + draw.bytes / DTYPES[dtype].itemsize / 48, most)))


def matrix(dtype: str, shape: tuple[int, ...], *, by_rows: bool, gap: int = 0) -> View:
    *batch, rows, columns = shape
    stored = View.dense(dtype, *batch, *((rows, columns + gap) if by_rows else (columns, rows + gap)))
    *batch_strides, ld, _ = stored.strides
    return View(dtype, shape, (*batch_strides, ld, 1) if by_rows else (*batch_strides, 1, ld))


def linear_layer(dtype: str, sizes: Sizes) -> Operands:
    """Row-major a times the transpose of a row-major matrix. FP8 gives bf16."""
    m, n, k, batch = sizes
    return {
        "d": View.dense("bf16" if dtype in FP8 else dtype, *batch, m, n),
        "a": View.dense(dtype, *batch, m, k),
        "b": matrix(dtype, (*batch, k, n), by_rows=False),
    }


def draw_matrix(draw: Draw, dtype: str, shape: tuple[int, ...], *, by_rows: bool) -> View:
    gap = draw.rng.choice((0, 8, draw.rng.randint(1, 64))) if draw.style is Style.STRIDED else 0
    offset = draw.rng.randint(1, 15) if draw.style is not Style.DENSE and draw.chance(0.2) else 0
    return replace(matrix(dtype, shape, by_rows=by_rows, gap=gap), offset=offset)


def draw_matrices(draw: Draw, dtype: str, sizes: Sizes, by_rows: Mapping[str, bool]) -> Operands:
    m, n, k, batch = sizes
    shared = draw.rng.choice("ab") if draw.style is Style.STRIDED and draw.chance(0.5) else ""
    operands: Operands = {}
    for name, shape in {"d": (m, n), "a": (m, k), "b": (k, n)}.items():
        own_type = "bf16" if name == "d" and dtype in FP8 else dtype
        view = draw_matrix(draw, own_type, (*(batch if name != shared else ()), *shape), by_rows=by_rows[name])
        can_conjugate = dtype in COMPLEX and (draw.every_form or by_rows[name] != by_rows["d"])
        operands[name] = replace(view, conjugate=can_conjugate and draw.chance(0.4))
    return operands


def draw_orders(draw: Draw) -> dict[str, bool]:
    return {name: draw.chance(0.5) for name in "dab"}


def draw_factors(draw: Draw, dtype: str) -> Operands:
    """beta is under 1, so that d stays finite over many calls."""
    factors: Operands = {}
    if draw.chance(0.3):
        factors["alpha"] = draw.scalar(summed_in(dtype), 0.5, 2)
    if draw.chance(0.25):
        factors |= {"beta": draw.scalar(summed_in(dtype), 0.25, 0.5), "c": IN_PLACE}
    return factors


def draw_fused(draw: Draw, dtype: str, sizes: Sizes) -> tuple[Operands, Settings]:
    """A linear layer as cuBLASLt wants it, with a bias unless it is of FP8."""
    m, n, k, _ = sizes
    operands = linear_layer(dtype, Sizes(m, math.ceil(n / 16) * 16, math.ceil(k / 16) * 16))
    if dtype in FP8:
        return operands, {}
    activation = draw.rng.choice(("none", "relu", "gelu_tanh"))
    return operands | {"bias": View.dense(dtype, math.ceil(n / 16) * 16)}, {"activation": activation}


def draw_extras(draw: Draw, dtype: str, operands: Operands) -> tuple[Operands, Settings]:
    """The rest of what the API takes."""
    d, b = operands["d"], operands["b"]
    assert isinstance(d, View) and isinstance(b, View)
    (m, n), extras = d.shape[-2:], dict(operands)
    addends = NARROW if summed_in(dtype) == "f32" else (dtype,)
    outputs = NARROW + FP8 if summed_in(dtype) == "f32" else (dtype,)
    if dtype in FP8:
        extras["b"] = replace(b, dtype=draw.rng.choice(FP8))
    if "c" in operands and draw.chance(0.5):
        extras["c"] = draw_matrix(draw, draw.rng.choice(addends), d.shape, by_rows=draw.chance(0.5))
    if draw.chance(0.5):
        extras["d"] = replace(d, dtype=draw.rng.choice(addends if extras.get("c") is IN_PLACE else outputs))
    if draw.chance(0.4):
        extras["bias"] = View.dense(draw.rng.choice(addends), *draw.rng.choice(((n,), (m, 1))))
    if draw.chance(0.2):
        extras["before"] = replace(d, dtype=draw.rng.choice(outputs))
    for name, shape in {"a_scale": (m, 1), "b_scale": (1, n), "d_scale": ()}.items():
        if draw.chance(0.25):
            vector = replace(View.dense(summed_in(dtype), *shape), domain=uniform(0.5, 2))
            extras[name] = (
                vector if draw.chance(0.5) and dtype not in COMPLEX else draw.scalar(summed_in(dtype), 0.5, 2)
            )
    activation = draw.rng.choice(ACTIVATIONS) if dtype not in COMPLEX and draw.chance(0.5) else "none"
    return extras, {"activation": activation, "portable": draw.chance(0.25)}


def is_aligned(view: View) -> bool:
    """Every row or column starts on a 16-byte boundary."""
    steps = [stride for stride, size in zip(view.strides, view.shape) if size > 1 and stride != 1]
    return all(step * view.itemsize % VECTOR_BYTES == 0 for step in (view.offset, *steps))
