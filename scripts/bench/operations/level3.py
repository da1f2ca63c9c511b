"""symm, trmm, syrk and syr2k, and their fixed cases. Their peer is cuBLAS, which has neither batches nor 16 bits."""

from __future__ import annotations

import ctypes as c
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from .. import cublas
from ..draw import Draw, log_uniform
from ..library import MATH_MODES, tensor_view
from ..operands import DTYPES, FLOATS, IN_PLACE, Operand, View
from ..problem import Expected, Operation, Params, Problem, Values, widen
from .blas import FILLS, LETTERS, OPPOSITE, UNCUT, extent, matrix
from .gemm import sum_epsilons
from .gemm_draw import arithmetic_us
from .trsm import MOST_ELEMENTS, MOST_FLOPS, SIDES, Triangles, by_columns


class Symmetric(View):
    """Both triangles are stored."""

    def randomize(self, rows: torch.Tensor) -> None:
        rows.normal_()
        for a in map(self.over, rows):
            a.copy_(a.tril() + a.tril(-1).mT)


def stored_part(a: torch.Tensor, fill: str) -> torch.Tensor:
    return a if fill == "full" else a.tril() if fill == "lower" else a.triu()


def written_out(a: torch.Tensor, params: Params) -> torch.Tensor:
    part = stored_part(a, params["fill"])
    if "unit" not in params:
        return part if params["fill"] == "full" else part + part.mT - part.diagonal(0, -2, -1).diag_embed()
    if params["unit"]:
        part.diagonal(0, -2, -1).fill_(1)
    return part


def as_stored(x: torch.Tensor) -> list[object]:
    return [x, x.stride(-2 if cublas.is_by_rows(x) else -1)]


@dataclass(frozen=True)
class Level3(Operation):
    """The inputs are the output as it was, and then `ours` without it. An update's output always counts as read, since
    its other triangle must not change."""

    name: str
    ours: str  # the C function's arguments
    types: Sequence[str] = FLOATS
    group = "level3"
    specials = ()
    rivals_pytorch = False
    compiles = False
    jit_weight = 8

    @property
    def names(self) -> list[str]:
        return self.ours.replace("side ", "").split()

    @property
    def is_update(self) -> bool:
        return "side" not in self.ours

    @property
    def square(self) -> str:
        return "c" if self.is_update else "a"

    def dense(self, dtype: str, order: int, other: int, batch: Sequence[int], params: Params) -> dict[str, Operand]:
        shape = (other, order) if params.get("side") == "right" else (order, other)
        operands: dict[str, Operand] = {name: View(*by_columns(dtype, *batch, *shape)) for name in "abc"}
        kind = Symmetric if params["fill"] == "full" else Triangles
        return operands | {self.square: kind(*by_columns(dtype, *batch, order, order)), "alpha": 1.0, "beta": 0.0}

    def problem(self, operands: dict[str, Operand], params: Params) -> Problem:
        output, *inputs = (operands[name] for name in self.names)
        is_read = self.name != "symm" or operands["beta"] != 0
        return Problem(self, [output], [IN_PLACE if is_read else None, *inputs], {**params, **UNCUT})

    def settings(self, side: str = "left", fill: str = "lower", *, unit: bool = False) -> Params:
        return (
            {"fill": fill}
            | ({} if self.is_update else {"side": side})
            | ({"unit": unit} if self.name == "trmm" else {})
        )

    def fixed(self, dtype: str, order: int, other: int) -> Problem:
        return self.problem(self.dense(dtype, order, other, (), self.settings()), self.settings())

    def has_peer(self, dtype: str) -> bool:
        return dtype in self.types and dtype in LETTERS

    def draw(self, draw: Draw, dtype: str) -> Problem:
        if not self.has_peer(dtype) and not draw.every_form:
            dtype = draw.rng.choice(("f32", "f64"))
        elements = min(max(draw.bytes / DTYPES[dtype].itemsize, 4), MOST_ELEMENTS)
        batch = [extent(draw, log_uniform(draw.rng, 2, 2 + elements / 128))] * draw.rarely(0.3)
        elements /= math.prod(batch)
        width = log_uniform(draw.rng, 1 / 256, 256) ** draw.rng.random()  # of the other matrices, for each row
        order = math.sqrt(elements / (0.5 + 2 * width))
        order *= min(MOST_FLOPS / (math.prod(batch) * order**3 * width), 1) ** (1 / 3)
        fill = "full" if self.name != "trmm" and draw.rarely(0.2) else draw.rng.choice(FILLS[1:])
        params = self.settings(draw.rng.choice(SIDES), fill, unit=draw.chance(0.3))
        operands = self.dense(dtype, extent(draw, order), extent(draw, order * width), batch, params)
        for name in "abc":
            view = operands[name]
            assert isinstance(view, View)
            operands[name] = matrix(draw, view)
        if not draw.every_form and self.name in ("symm", "syr2k"):  # cuBLAS takes these two in one layout
            operands["b"] = operands["a" if self.is_update else "c"]
        summed_in = "f64" if dtype == "f64" else "f32"
        operands["alpha"] = draw.scalar(summed_in, 0.98, 1)
        operands["beta"] = draw.scalar(summed_in, 0.25, 0.5) if draw.chance(0.5) else 0.0
        modes = {"math": draw.rng.choice(MATH_MODES[1:])} if dtype == "f32" and draw.rarely(0.4) else {}
        return self.problem(operands, {**params, **modes})

    def arithmetic_us(self, problem: Problem) -> float:
        output, a = problem.outputs[0], problem.inputs[self.names.index("a")]
        assert isinstance(output, View) and isinstance(a, View)
        share = 0.5 if self.name in ("trmm", "syrk") else 1
        return arithmetic_us(
            a.dtype, problem.params.get("math", "default"), share * math.prod(output.shape) * a.shape[-1]
        )

    def bytes_unread(self, problem: Problem) -> int:
        return problem.bytes_written if self.is_update and problem.inputs[self.names.index("beta")] == 0 else 0

    def _named(self, outputs: Values, inputs: Values) -> dict[str, Any]:
        return dict(zip(self.names, [*outputs, *inputs[1:]]))

    def arguments(self, outputs: Values, inputs: Values, params: Params) -> Values:
        given = self._named(outputs, inputs)
        square = tensor_view(given[self.square])
        square.fill, square.unit_diagonal = FILLS.index(params["fill"]), params.get("unit", False)
        given |= {self.square: c.byref(square), "side": c.c_int(SIDES.index(params.get("side", "left")))}
        return [given[name] for name in self.ours.split()]

    def peer(self, problem: Problem, outputs: Values, inputs: Values) -> Values:
        x, params, [output] = self._named(outputs, inputs), problem.params, outputs
        turns_a, turns_output = cublas.is_by_rows(x["a"]), cublas.is_by_rows(output)
        fill = cublas.FILLS[OPPOSITE[params["fill"]] if cublas.is_by_rows(x[self.square]) else params["fill"]]
        if self.is_update:
            head = [fill, cublas.OPERATIONS["T" if turns_a else "N"], *x["a"].shape]
        else:
            kind = (
                [cublas.OPERATIONS["T" if turns_a != turns_output else "N"], int(params["unit"])]
                if "unit" in params
                else []
            )
            head = [
                SIDES.index(params["side"]) ^ turns_output,
                fill,
                *kind,
                *(output.mT if turns_output else output).shape,
            ]
        factors = [word for name in "ab" if name in x for word in as_stored(x[name])]
        alpha, *beta = (cublas.scalar(x[name], output.dtype) for name in ("alpha", "beta") if name in x)
        letter = next(letter for dtype, letter in LETTERS.items() if DTYPES[dtype] == output.dtype)
        cublas.call(f"{letter.upper()}{self.name}_v2", *head, alpha, *factors, *beta, *as_stored(output))
        return outputs

    def expect(self, problem: Problem, outputs: Values, inputs: Values) -> Sequence[Expected]:
        x = {
            name: widen(value) if isinstance(value, torch.Tensor) else value for name, value in zip(self.names, inputs)
        }
        params, a = problem.params, x["a"]
        if self.is_update:
            pairs = [(a, x["b"].mT), (x["b"], a.mT)] if "b" in x else [(a, a.mT)]
        else:
            a = written_out(a, params)
            pairs = [(a, x["b"]) if params["side"] == "left" else (x["b"], a)]
        value = x["alpha"] * sum(left @ right for left, right in pairs)
        size = abs(x["alpha"]) * sum(left.abs() @ right.abs() for left, right in pairs)
        if x.get("c") is not None:
            value, size = value + x["beta"] * x["c"], size + abs(x["beta"] * x["c"])
        if self.is_update:
            is_stored = stored_part(torch.ones_like(value, dtype=torch.bool), params["fill"])
            value, size = value.where(is_stored, x["c"]), size * is_stored
        k = pairs[0][0].size(-1)
        epsilons = sum_epsilons(k, outputs[0].dtype, params.get("math", "default"))
        if self.is_update and outputs[0].element_size() == 2:
            epsilons += k / 16  # on a diagonal no terms cancel, and a tensor core cuts off each sum of 16
        return [Expected(value, slack=size * epsilons)]


SYMM = Level3("symm", "c side alpha a b beta")
TRMM = Level3("trmm", "b side alpha a")
SYRK = Level3("syrk", "c alpha a beta")
LEVEL3 = (SYMM, TRMM, SYRK, Level3("syr2k", "c alpha a b beta"))


def _fixed_cases(dtype: str) -> Iterator[tuple[str, Problem]]:
    for m, n in ((4096, 4096), (1024, 1024), (4096, 16)):
        for op in (TRMM, SYMM):
            yield f"{LETTERS[dtype]}{op.name} L {m}x{n}", op.fixed(dtype, m, n)
    for n, k in ((4096, 4096), (64, 1 << 20)):
        yield f"{LETTERS[dtype]}syrk n={n} k={k}", SYRK.fixed(dtype, n, k)


LEVEL3_CASES = dict([*_fixed_cases("f32"), *_fixed_cases("f64")])
