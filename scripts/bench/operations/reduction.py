"""What a row says about an operation along axes: a reduction, top-k or softmax."""

from __future__ import annotations

import ctypes as c
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum

import torch

from ..draw import Draw, log_uniform
from ..library import MAX_RANK
from ..operands import DTYPES, FLOATS, IN_PLACE, INTEGERS, NORMAL, Domain, Operand, Shape, View
from ..problem import SPECIAL_VALUES, Expected, Function, Operation, Params, Problem, Values, as_sequence, widen
from .elementwise import type_of

LARGEST_USUAL_K = 4096


class AxesArgument(c.Structure):
    _fields_ = (("count", c.c_int), ("axes", c.c_int * MAX_RANK))


class TopkParams(c.Structure):
    _fields_ = (("smallest", c.c_int32), ("unsorted", c.c_int32), ("reserved", c.c_uint64 * 3))


class Axes(Enum):
    """What PyTorch's function can work along."""

    ANY = 0
    ONE = 1
    ONE_OR_ALL = 2
    ALL = 3

    def draw(self, draw: Draw, rank: int) -> Shape:
        if self is Axes.ALL or (self is not Axes.ONE and draw.chance(0.15)):
            return tuple(range(rank))
        if self is Axes.ANY and rank > 2 and draw.chance(0.4):
            return tuple(sorted(draw.rng.sample(range(rank), draw.rng.randrange(2, rank))))
        return (rank - 1 if draw.chance(0.3) else draw.rng.randrange(rank),)


def axes_argument(params: Params) -> object:
    return c.byref(AxesArgument(len(params["axes"]), params["axes"]))


def length(shape: Sequence[int], axes: Shape) -> int:
    return math.prod(shape[axis] for axis in axes)


def roundings(x: torch.Tensor, axes: Shape) -> float:
    """The error of a sum along the axes, in epsilons of the sum of magnitudes: twice what adding by pairs can lose."""
    return 4 + math.log2(length(x.shape, axes))


def with_extent(shape: Shape, axes: Shape, extent: int) -> Shape:
    return tuple(extent if axis in axes else n for axis, n in enumerate(shape))


def laid_out(draw: Draw, problem: Problem) -> Problem:
    """The dense problem in the layouts of the draw's style."""
    ys, xs = ([x for x in side if isinstance(x, View) and x.shape] for side in (problem.outputs, problem.inputs))
    ys, xs = draw.lay_out(ys, xs, broadcasts=False)
    changed = iter(ys + xs)
    outputs, inputs = (
        [next(changed) if isinstance(x, View) and x.shape else x for x in side]
        for side in (problem.outputs, problem.inputs)
    )
    return replace(problem, outputs=outputs, inputs=inputs)


def index_type(draw: Draw) -> str:
    return "i32" if draw.rarely(0.5) else "i64"


def result_type(draw: Draw, dtype: str) -> str:
    return "f32" if dtype in ("f16", "bf16") and draw.rarely(0.3) else dtype


@dataclass(frozen=True)
class Reduce(Operation):
    """Functions take x and a tuple of axes, and keep the rank."""

    name: str
    eager: Function  # (x, axes, out)
    outputs: str = "y"  # "values indices:index"; "-" is NULL
    types: Sequence[str] = FLOATS
    axes: Axes = Axes.ANY
    domain: Callable[[int], Domain] = lambda length: NORMAL
    magnitude: Function | None = None  # (x, axes, results): of what is summed, for each result. None if exact.
    extras: Sequence[object] = ()  # the C function's arguments after the axes
    specials: Sequence[float] = SPECIAL_VALUES
    group: str = "reduce"
    rivals_pytorch: bool = False

    def dense(self, dtype: str, shape: Shape, axes: Shape, indices: str = "i64", y_dtype: str = "") -> Problem:
        types = [
            None if y == "-" else type_of(y, y_dtype or dtype).replace("index", indices) for y in self.outputs.split()
        ]
        outputs = [View.dense(y, *with_extent(shape, axes, 1)) if y else None for y in types]
        x = replace(View.dense(dtype, *shape), domain=self.domain(length(shape, axes)))
        return Problem(self, outputs, [x], {"axes": axes})

    def draw(self, draw: Draw, dtype: str) -> Problem:
        shape = draw.shape(DTYPES[dtype].itemsize)
        axes = self.axes.draw(draw, len(shape))
        problem = laid_out(draw, self.dense(dtype, shape, axes, index_type(draw), result_type(draw, dtype)))
        if self.outputs.startswith("values indices") and not draw.every_form:  # PyTorch needs them to lie alike
            values, indices = problem.outputs
            assert isinstance(values, View)
            assert isinstance(indices, View)
            problem = replace(problem, outputs=[values, replace(indices, strides=values.strides)])
        return replace(problem, params={**problem.params, "drop": True}) if draw.rarely(0.3) else problem

    def arguments(self, outputs: Values, inputs: Values, params: Params) -> Values:
        if params.get("drop"):
            outputs = [None if y is None else y.squeeze(params["axes"]) for y in outputs]
        return [*outputs, *inputs, axes_argument(params), *self.extras]

    def peer(self, problem: Problem, outputs: Values, inputs: Values) -> Values:
        out = tuple(outputs) if len(outputs) > 1 else outputs[0]
        return as_sequence(self.eager(inputs[0], problem.params["axes"], out))

    def expect(self, problem: Problem, outputs: Values, inputs: Values) -> Sequence[Expected]:
        x, axes = widen(inputs[0]), problem.params["axes"]
        values = self.peer(problem, [None] * len(outputs), [x])
        if not self.magnitude or not (x.is_floating_point() or x.is_complex()):
            return [Expected(value) for value in values]
        magnitudes = as_sequence(self.magnitude(x, axes, *values))
        return [Expected(value, slack=roundings(x, axes) * size) for value, size in zip(values, magnitudes)]


@dataclass(frozen=True)
class SharedSum(Reduce):
    """Adds to its output: `eager` takes x, the total and `out`."""

    def dense(self, dtype: str, shape: Shape, axes: Shape, indices: str = "i64", y_dtype: str = "") -> Problem:
        return Problem(self, [View.dense(dtype)], [View.dense(dtype, *shape), IN_PLACE], {"axes": axes})

    def arguments(self, outputs: Values, inputs: Values, params: Params) -> Values:
        return [outputs[0], inputs[0]]

    def peer(self, problem: Problem, outputs: Values, inputs: Values) -> Values:
        return (self.eager(*inputs, outputs[0]),)

    def expect(self, problem: Problem, outputs: Values, inputs: Values) -> Sequence[Expected]:
        x, total = map(widen, inputs)
        slack = roundings(x, problem.params["axes"]) * (x.abs().sum() + total.abs())
        return [Expected(self.eager(x, total, None), slack=slack)]


@dataclass(frozen=True)
class Topk(Operation):
    name: str = "topk"
    types: Sequence[str] = FLOATS + INTEGERS
    specials: Sequence[float] = SPECIAL_VALUES
    group: str = "reduce"
    rivals_pytorch: bool = False

    def dense(self, dtype: str, shape: Shape, axis: int, k: int, indices: str = "i64", **flags: bool) -> Problem:
        outputs = [View.dense(y, *with_extent(shape, (axis,), k)) for y in (dtype, indices)]
        return Problem(self, outputs, [View.dense(dtype, *shape)], {"axes": (axis,), "k": k, **flags})

    def draw(self, draw: Draw, dtype: str) -> Problem:
        shape = draw.shape(DTYPES[dtype].itemsize)
        [axis] = Axes.ONE.draw(draw, len(shape))
        k = round(log_uniform(draw.rng, 1, shape[axis] if draw.chance(0.2) else min(shape[axis], LARGEST_USUAL_K)))
        flags = {flag: True for flag in ("smallest", "unsorted") if draw.chance(0.25)}
        problem = laid_out(draw, self.dense(dtype, shape, axis, k, index_type(draw), **flags))
        if "unsorted" not in flags and draw.rarely(0.3):
            values, indices = problem.outputs
            return replace(problem, outputs=[values, None] if draw.chance(0.5) else [None, indices])
        return problem

    def arguments(self, outputs: Values, inputs: Values, params: Params) -> Values:
        flags = TopkParams("smallest" in params, "unsorted" in params)
        return [*outputs, *inputs, c.c_int(params["axes"][0]), c.c_int64(params["k"]), c.byref(flags)]

    def peer(self, problem: Problem, outputs: Values, inputs: Values) -> Values:
        params = problem.params
        arguments = (inputs[0], params["k"], params["axes"][0], "smallest" not in params, "unsorted" not in params)
        return as_sequence(torch.topk(*arguments, out=None if outputs[0] is None else tuple(outputs)))

    def expect(self, problem: Problem, outputs: Values, inputs: Values) -> Sequence[Expected]:
        """PyTorch's top-k breaks ties anyhow, but its stable sort breaks them as we do."""
        [x], [axis] = inputs, problem.params["axes"]
        keys = x + 0 if x.element_size() > 2 else x.float() + 0  # adding 0 makes -0 into +0
        order = keys.argsort(dim=axis, descending="smallest" not in problem.params, stable=True)
        indices = order.narrow(axis, 0, problem.params["k"])
        return [Expected(y) for y in self.canonical(problem, [widen(x.gather(axis, indices)), indices])]

    def canonical(self, problem: Problem, outputs: Values) -> Values:
        if "unsorted" not in problem.params:
            return outputs
        indices, order = outputs[1].sort(dim=problem.params["axes"][0])
        return [outputs[0].gather(problem.params["axes"][0], order), indices]


@dataclass(frozen=True)
class Softmax(Operation):
    """Softmax, its logarithm and their gradients. PyTorch has one axis and no scale."""

    name: str
    eager: Function  # (inputs..., axis)
    reference: Function  # (inputs..., scale, axes): the result, and the magnitude of what is summed for it
    domains: Callable[[int], Sequence[Domain]]  # of each input, for a length
    types: Sequence[str] = FLOATS
    specials: Sequence[float] = ()
    group: str = "reduce"
    rivals_pytorch: bool = False

    def dense(
        self, dtype: str, shape: Shape, axes: Shape, y_dtype: str | None = None, scale: Operand = None
    ) -> Problem:
        domains = self.domains(length(shape, axes))
        x, y = View.dense(dtype, *shape), View.dense(y_dtype or dtype, *shape)
        output, source = (x, y) if self.name.endswith("_backward") else (y, x)
        inputs: list[Operand] = [replace(source, domain=domain) for domain in domains]
        return Problem(self, [output], [*inputs, scale], {"axes": axes})

    def draw(self, draw: Draw, dtype: str) -> Problem:
        shape = draw.shape(DTYPES[dtype].itemsize * (1 + len(self.domains(1))))
        axes = (Axes.ANY if draw.every_form else Axes.ONE).draw(draw, len(shape))
        y_dtype = result_type(draw, dtype)
        problem = laid_out(draw, self.dense(dtype, shape, axes, y_dtype))
        first = IN_PLACE if y_dtype == dtype and draw.rarely(0.2) else problem.inputs[0]
        scale = draw.scalar(dtype, 0.1, 2) if draw.rarely(0.5) else None
        return replace(problem, inputs=[first, *problem.inputs[1:-1], scale])

    def arguments(self, outputs: Values, inputs: Values, params: Params) -> Values:
        return [*outputs, *inputs[:-1], axes_argument(params), inputs[-1]]

    def peer(self, problem: Problem, outputs: Values, inputs: Values) -> Values:
        return (self.eager(*inputs[:-1], problem.params["axes"][0]),)

    def expect(self, problem: Problem, outputs: Values, inputs: Values) -> Sequence[Expected]:
        scale, axes = 1.0 if inputs[-1] is None else float(inputs[-1]), problem.params["axes"]
        value, magnitude = self.reference(*map(widen, inputs[:-1]), scale, axes)
        return [Expected(value, ulps=1, slack=roundings(value, axes) * magnitude)]
