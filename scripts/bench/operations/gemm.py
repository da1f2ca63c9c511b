"""Matrix products: single or batched, through arrays of pointers, and in groups. Their peer is cuBLAS."""

from __future__ import annotations

import ctypes as c
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch.nn import functional

from .. import cublas_gemm
from ..cublas import CublasError
from ..draw import Draw, Style
from ..library import Records, TensorView
from ..operands import COMPLEX, FLOATS, FP8, Operand, View, views_of
from ..problem import Expected, Operation, Params, Peer, Problem, Tensors, Values, widen
from . import gemm_draw as draws
from .blas import UNCUT, extent

OUTPUTS = ("d", "before")
INPUTS = ("c", "alpha", "a", "b", "beta", "bias", "a_scale", "b_scale", "d_scale")
DEFAULTS = {"math": "default", "activation": "none", "portable": False}
ACTIVATE = {
    "none": lambda x: x,
    "relu": functional.relu,
    "gelu": functional.gelu,
    "gelu_tanh": lambda x: functional.gelu(x, approximate="tanh"),
}
GELU_SLOPE = 1.13
F32_EPSILON = 2.0**-23

Named = Mapping[str, Any]


class Epilogue(c.Structure):
    VIEWS = ("a_scale", "b_scale", "bias", "before", "d_scale")
    _fields_ = (
        *((name, c.POINTER(TensorView)) for name in VIEWS),
        ("activation", c.c_int32),
        ("reserved", c.c_uint32 * 5),
    )


class GemmProblem(c.Structure):
    VIEWS = ("d", "alpha", "a", "b", "beta", "c")
    _fields_ = (*((name, c.POINTER(TensorView)) for name in VIEWS), ("epilogue", c.POINTER(Epilogue)))


class GemmArrays(c.Structure):
    _fields_ = tuple((name, c.c_void_p) for name in "dabc")


def named(outputs: Values, inputs: Values) -> Named:
    return dict(zip(OUTPUTS + INPUTS, [*outputs, *inputs]))


def fields(x: Named, params: Params) -> Values:
    """Of a ptxelem_gemm_problem."""
    parts, activation = [x[name] for name in Epilogue.VIEWS], draws.ACTIVATIONS.index(params.get("activation", "none"))
    has_epilogue = activation or any(part is not None for part in parts)
    epilogue = Records(Epilogue, [[*parts, c.c_int32(activation)]]) if has_epilogue else None
    return [*(None if name == "c" and x["c"] is x["d"] else x[name] for name in GemmProblem.VIEWS), epilogue]


def sum_epsilons(k: int, dtype: torch.dtype, mode: str) -> float:
    """What a sum of random terms may lose, in epsilons of the sum of their magnitudes."""
    epsilons = 8 + math.sqrt(k)
    if dtype.itemsize == 1:  # the tensor core keeps 13 bits, of 128 terms at a time or of all
        return epsilons + 2**-8 / F32_EPSILON * (1 if mode == "tf32" else min(math.sqrt(128 / k), 1))
    is_rounded = mode == "tf32" and dtype in (torch.float32, torch.complex64)  # each factor by up to 2^-11
    return epsilons + is_rounded * 2**-10 / F32_EPSILON


def reference(given: Named, params: Params) -> list[Expected]:
    x = {name: widen(v) if isinstance(v, torch.Tensor) else v for name, v in given.items() if name not in OUTPUTS}
    factor = math.prod(x[name] for name in ("alpha", "a_scale", "b_scale") if x[name] is not None)
    value = (x["a"] @ x["b"]).mul_(factor)
    epsilons = sum_epsilons(given["a"].size(-1), given["a"].dtype, params.get("math", "default"))
    slack = (x["a"].abs() @ x["b"].abs()).mul_(abs(factor) * epsilons)
    for addend in (None if x["beta"] is None else x["beta"] * x["c"], x["bias"]):
        if addend is not None:
            value, slack = value + addend, slack + 4 * addend.abs()
    activation, scale = params.get("activation", "none"), x["d_scale"]
    before = Expected(value, slack=slack)
    d = Expected(ACTIVATE[activation](value), 1, GELU_SLOPE * slack) if activation != "none" else before
    if scale is not None:
        d = Expected(d.value * scale, d.ulps, d.slack * abs(scale))

    def saturated(expected: Expected, y: torch.Tensor | None) -> Expected:
        if y is None or y.element_size() > 1:
            return expected
        return replace(expected, value=expected.value.clamp(torch.finfo(y.dtype).min, torch.finfo(y.dtype).max))

    return [saturated(d, given["d"]), saturated(before, given["before"])]


def for_cublas(x: Named, params: Params) -> cublas_gemm.Product:
    tf32 = params.get("math") == "tf32"
    return cublas_gemm.Product(x["d"], x["alpha"] or 1, x["a"], x["b"], x["beta"] or 0, tf32=tf32)


class Gemm(Operation):
    """Operands go by the names in OUTPUTS and INPUTS. params may have those of DEFAULTS."""

    name = "gemm"
    group = "gemm"
    types: Sequence[str] = (*FLOATS, *COMPLEX, "e4m3")
    specials = ()
    rivals_pytorch = False
    compiles = False
    joins_lists = False
    jit_weight = 10
    operand_names = OUTPUTS + INPUTS

    def problem(self, operands: Mapping[str, Operand], **params: object) -> Problem:
        params = {name: value for name, value in params.items() if value != DEFAULTS[name]}
        return Problem(self, [*map(operands.get, OUTPUTS)], [*map(operands.get, INPUTS)], params | UNCUT)

    def _finish(self, draw: Draw, dtype: str, operands: draws.Operands, mode: str) -> Problem:
        operands |= draws.draw_factors(draw, dtype)
        operands, settings = draws.draw_extras(draw, dtype, operands) if draw.every_form else (operands, {})
        return self.problem(operands, math=mode, **settings)

    def draw(self, draw: Draw, dtype: str) -> Problem:
        is_plain_layer = draw.style is Style.DENSE and not draw.every_form
        if dtype in FP8 and not is_plain_layer and not draw.every_form:  # cuBLASLt has FP8 in one layout
            dtype = draw.rng.choice(("f16", "bf16"))
        if dtype in FP8 and draw.rarely(0.3):
            dtype = "e5m2"
        mode = draws.draw_mode(draw, dtype)
        if is_plain_layer and (dtype in FP8 or (dtype in draws.NARROW and draw.chance(0.25))):
            operands, settings = draws.draw_fused(draw, dtype, draws.draw_sizes(draw, dtype, mode, 1))
            return self.problem(operands, math=mode, **settings)
        batch = (draws.draw_count(draw, dtype, 1 << 20),) if draw.chance(0.25) else ()
        sizes = draws.draw_sizes(draw, dtype, mode, math.prod(batch))._replace(batch=batch)
        return self._finish(draw, dtype, draws.draw_matrices(draw, dtype, sizes, draws.draw_orders(draw)), mode)

    def arguments(self, outputs: Values, inputs: Values, params: Params) -> Values:
        return fields(named(outputs, inputs), params)

    def peers(self, problem: Problem, tensors: Tensors) -> Sequence[Peer]:
        x = named(tensors.outputs, tensors.inputs)
        product = for_cublas(x, problem.params)
        if x["bias"] is None and x["a"].element_size() > 1:
            return [Peer(cublas_gemm.strided(product))]
        return [Peer(cublas_gemm.fused(product, x["bias"], problem.params.get("activation", "none")))]

    def peer(self, problem: Problem, outputs: Values, inputs: Values) -> Values:
        self.peers(problem, Tensors(outputs, inputs))[0].run()
        return outputs

    def expect(self, problem: Problem, outputs: Values, inputs: Values) -> Sequence[Expected]:
        return reference(named(outputs, inputs), problem.params)

    def arithmetic_us(self, problem: Problem) -> float:
        x, mode = named(problem.outputs, problem.inputs), problem.params.get("math", "default")
        pairs = zip(views_of(x["d"]), views_of(x["a"]))
        return sum(draws.arithmetic_us(a.dtype, mode, math.prod(d.shape) * a.shape[-1]) for d, a in pairs)

    def labels(self, problem: Problem) -> Sequence[str]:
        x = named(problem.outputs, problem.inputs)
        is_aligned = all(draws.is_aligned(view) for name in "dab" for view in views_of(x[name]))
        return ["gemm, aligned" if is_aligned else "gemm, unaligned"]


class Indirect(Gemm):
    """Each matrix with a leading axis is given by an array of its addresses."""

    name = "gemm_indirect"
    types = (*FLOATS, *COMPLEX)

    def draw(self, draw: Draw, dtype: str) -> Problem:
        def aligned(view: Operand) -> Operand:
            """cuBLAS takes it on trust that the addresses are."""
            assert isinstance(view, View)
            if len(view.shape) < 3:
                return replace(view, offset=0)
            return replace(view, offset=0, strides=(math.ceil(view.strides[0] / 8) * 8, *view.strides[1:]))

        mode, count = draws.draw_mode(draw, dtype), draws.draw_count(draw, dtype, 1 << 16)
        sizes = draws.draw_sizes(draw, dtype, mode, count)._replace(batch=(count,))
        operands = draws.draw_matrices(draw, dtype, sizes, draws.draw_orders(draw))
        if not draw.every_form:
            operands = {name: aligned(view) for name, view in operands.items()}
        return self._finish(draw, dtype, operands, mode)

    def arguments(self, outputs: Values, inputs: Values, params: Params) -> Values:
        x = dict(named(outputs, inputs))
        count, arrays = len(x["d"]), {}
        if x["c"] is x["d"]:
            x["c"] = None
        for name in "dabc":
            if x[name] is not None and x[name].dim() == 3 and not x[name].is_meta:
                arrays[name], x[name] = cublas_gemm.batch_addresses(x[name]), x[name][0]
        pointers = [c.c_void_p(arrays[name].data_ptr()) if name in arrays else None for name in "dabc"]
        number = c.c_int64(count)
        number.arrays = arrays  # type: ignore[attr-defined]  # keeps them alive
        return [number, Records(GemmProblem, [fields(x, params)]), Records(GemmArrays, [pointers])]

    def peers(self, problem: Problem, tensors: Tensors) -> Sequence[Peer]:
        return [Peer(cublas_gemm.indirect(for_cublas(named(tensors.outputs, tensors.inputs), problem.params)))]


def members(outputs: Values, inputs: Values) -> list[Named]:
    x = named(outputs, inputs)
    return [{name: v[i] if isinstance(v, list) else v for name, v in x.items()} for i in range(len(x["a"]))]


class Grouped(Gemm):
    """d, a and b are lists."""

    name = "gemm_grouped"
    types = FLOATS

    def of_members(self, group: Sequence[draws.Operands], **params: object) -> Problem:
        return self.problem({name: [view for x in group for view in views_of(x[name])] for name in "dab"}, **params)

    def draw(self, draw: Draw, dtype: str) -> Problem:
        """Most differ only in m, as the experts of a mixture do."""
        mode, count = draws.draw_mode(draw, dtype), draws.draw_count(draw, dtype, 64)
        typical, orders = draws.draw_sizes(draw, dtype, mode, count), draws.draw_orders(draw)
        varied = "m" if draw.chance(0.7) else "mnk"

        def draw_member() -> draws.Operands:
            sides = {side: extent(draw, getattr(typical, side) * draw.rng.uniform(0, 2)) for side in varied}
            return draws.draw_matrices(draw, dtype, typical._replace(**sides), orders)  # type: ignore[arg-type]

        return self.of_members([draw_member() for _ in range(count)], math=mode)

    def arguments(self, outputs: Values, inputs: Values, params: Params) -> Values:
        rows = [fields(x, params) for x in members(outputs, inputs)]
        return [c.c_int64(len(rows)), Records(GemmProblem, rows)]

    def peers(self, problem: Problem, tensors: Tensors) -> Sequence[Peer]:
        """The grouped call reads arrays on the host, so it is not captured."""
        products = [for_cublas(x, problem.params) for x in members(tensors.outputs, tensors.inputs)]
        peers = [Peer(cublas_gemm.in_a_loop(products))]
        if "gemm, aligned" in self.labels(problem):
            peers.append(Peer(cublas_gemm.grouped(products), captures=False))
            try:
                peers[-1].run()
            except CublasError as refusal:
                print(f"{refusal}, so only a loop is timed")
                peers.pop()
        return peers

    def expect(self, problem: Problem, outputs: Values, inputs: Values) -> Sequence[Expected]:
        parts = [reference(x, problem.params)[0] for x in members(outputs, inputs)]
        slack = torch.cat([part.slack.flatten() for part in parts if part.slack is not None])
        return [Expected(torch.cat([part.value.flatten() for part in parts]), slack=slack)]


GEMM, GROUPED = Gemm(), Grouped()
GEMMS = (GEMM, Indirect(), GROUPED)
