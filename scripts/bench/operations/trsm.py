"""The triangular solve and its fixed cases. Its peer is cuBLAS."""

from __future__ import annotations

import ctypes as c
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import torch

from .. import cublas
from ..draw import Draw, log_uniform
from ..library import tensor_view
from ..operands import DTYPES, IN_PLACE, View
from ..problem import Expected, Operation, Params, Peer, Problem, Tensors, Values, widen
from .blas import FILLS, LETTERS, OPPOSITE, UNCUT, extent, matrix
from .gemm_draw import FLOPS_PER_US

SIDES = ("left", "right")  # in the order of ptxelem_side, and of cuBLAS's
MOST_FLOPS = 6e10
MOST_ELEMENTS = 1 << 26  # the reference is in f64 and in one piece


@dataclass(frozen=True)
class Triangles(View):
    """They are well conditioned, and many solves in place keep the size of b."""

    @property
    def bytes_touched(self) -> int:
        return super().bytes_touched // 2

    def randomize(self, rows: torch.Tensor) -> None:
        rows.normal_(0, 0.25 / math.sqrt(self.shape[-1]))
        for a in map(self.over, rows):
            a.diagonal(0, -2, -1).uniform_(0.98, 1.02)


def by_columns(dtype: str, *shape: int) -> tuple[str, tuple[int, ...], tuple[int, ...]]:
    *batch, m, n = shape
    return dtype, shape, (m * n, 1, m)[1 - len(batch) :]


class Trsm(Operation):
    name = "trsm"
    group = "level3"
    types = ("f32", "f64")
    specials = ()
    rivals_pytorch = False
    compiles = False
    jit_weight = 8

    def fixed(self, dtype: str, m: int, n: int, *batch: int) -> Problem:
        a, b = Triangles(*by_columns(dtype, *batch, m, m)), View(*by_columns(dtype, *batch, m, n))
        return Problem(self, [b], [IN_PLACE, 1.0, a], {"side": "left", "fill": "lower", "unit": False} | UNCUT)

    def draw(self, draw: Draw, dtype: str) -> Problem:
        elements = min(max(draw.bytes / DTYPES[dtype].itemsize, 4), MOST_ELEMENTS)
        batch = [extent(draw, log_uniform(draw.rng, 2, 2 + elements / 128))] * draw.chance(0.3)
        elements /= math.prod(batch)
        width = log_uniform(draw.rng, 1 / 256, 256) ** draw.rng.random()  # columns for each row
        rows = math.sqrt(elements / (0.5 + 2 * width))
        rows *= min(MOST_FLOPS / (math.prod(batch) * rows**3 * width), 1) ** (1 / 3)
        m, n, side = extent(draw, rows), extent(draw, rows * width), draw.rng.choice(SIDES)
        a = matrix(draw, Triangles(*by_columns(dtype, *(() if draw.rarely(0.3) else batch), m, m)))
        b = matrix(draw, View(*by_columns(dtype, *batch, *((m, n) if side == "left" else (n, m)))))
        params = {"side": side, "fill": draw.rng.choice(FILLS[1:]), "unit": draw.chance(0.3)}
        return Problem(self, [b], [IN_PLACE, draw.scalar(dtype, 0.98, 1), a], params | UNCUT)

    def arithmetic_us(self, problem: Problem) -> float:
        b, a = problem.outputs[0], problem.inputs[-1]
        assert isinstance(a, View) and isinstance(b, View)
        return math.prod(b.shape) * a.shape[-1] / FLOPS_PER_US[b.dtype]

    def arguments(self, outputs: Values, inputs: Values, params: Params) -> Values:
        a = tensor_view(inputs[2])
        a.fill, a.unit_diagonal = FILLS.index(params["fill"]), params["unit"]
        return [outputs[0], c.c_int(SIDES.index(params["side"])), inputs[1], c.byref(a)]

    def peers(self, problem: Problem, tensors: Tensors) -> Sequence[Peer]:
        """cuBLAS takes b by columns, and a batch as arrays of pointers."""
        params, (b, alpha, a) = problem.params, tensors.inputs
        turns_a, turns_b = cublas.is_by_rows(a), cublas.is_by_rows(b)
        a, b = a.mT if turns_a else a, b.mT if turns_b else b
        letter = next(letter for dtype, letter in LETTERS.items() if DTYPES[dtype] == b.dtype).upper()
        head = (
            SIDES.index(params["side"]) ^ turns_b,
            cublas.FILLS[OPPOSITE[params["fill"]] if turns_a else params["fill"]],
            cublas.OPERATIONS["T" if turns_a != turns_b else "N"],
            int(params["unit"]),
            *b.shape[-2:],
            cublas.scalar(alpha, b.dtype),
        )
        if b.dim() == 2:
            return [Peer(partial(cublas.call, f"{letter}trsm_v2", *head, a, a.stride(-1), b, b.stride(-1)))]
        steps = torch.arange(len(b), device=b.device) * b.element_size()
        tail = [word for x in (a, b) for word in (x.data_ptr() + steps * x.stride(0), x.stride(-1))]
        return [Peer(partial(cublas.call, f"{letter}trsmBatched", *head, *tail, len(b)))]

    def peer(self, problem: Problem, outputs: Values, inputs: Values) -> Values:
        self.peers(problem, Tensors(outputs, inputs))[0].run()
        return outputs

    def expect(self, problem: Problem, outputs: Values, inputs: Values) -> Sequence[Expected]:
        params, (b, alpha, a) = problem.params, inputs
        is_left, is_upper = params["side"] == "left", params["fill"] == "upper"
        a = widen(a).triu() if is_upper else widen(a).tril()
        if params["unit"]:
            a.diagonal(0, -2, -1).fill_(1)
        x = torch.linalg.solve_triangular(a, widen(b) * alpha, upper=is_upper, left=is_left)
        size = a.abs() @ x.abs() if is_left else x.abs() @ a.abs()
        return [Expected(x, slack=size * (8 + math.sqrt(a.size(-1))))]


TRSM = Trsm()

TRSM_CASES = {
    **{
        f"{LETTERS[dtype]}trsm L {m}x{n}": TRSM.fixed(dtype, m, n)
        for dtype in TRSM.types
        for m, n in ((4096, 4096), (1024, 1024), (4096, 16))
    },
    "trsm f32 32x32 batch 16384": TRSM.fixed("f32", 32, 32, 16384),
}
