"""What a row says about an elementwise operation, and how its problems are drawn, run and judged."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import torch

from ..draw import Draw
from ..operands import COMPLEX, DTYPES, FLOATS, FP8, IN_PLACE, NORMAL, Domain, Operand, View, uniform
from ..problem import SPECIAL_VALUES, Expected, Function, Operation, Params, Problem, Values, as_sequence, widen

SCALAR_RANGES = {"slope": (0.01, 0.5), "sharpness": (0.5, 2), "threshold": (17, 20)}  # others are within (-1, 1)


def type_of(argument: str, dtype: str) -> str:
    return argument.partition(":")[2] or dtype


@dataclass(frozen=True)
class Map(Operation):
    """Functions take the inputs and then the scalars. `out` is a tensor, or None, or a tuple for several outputs."""

    name: str
    inputs: str  # "cond:mask a b"
    eager: Function  # (..., out)
    scalars: str = ""
    outputs: str = "y"
    group: str = "map"
    types: Sequence[str] = FLOATS
    domain: Domain = NORMAL
    domains: Mapping[str, Domain] = field(default_factory=dict)  # of the inputs that differ
    numbers: str = ""  # inputs for which PyTorch takes Python numbers
    number_share: float = 0.2  # of the problems, that give those as numbers
    updates: bool = False  # the first input is the output, and is no argument of its own
    reference: Function | None = None  # in f64, where `eager` would not be accurate
    ulps: float = 0.5
    slack: float | Function = 0  # a multiple of the result, or a function of the arguments
    specials: Sequence[float] = SPECIAL_VALUES
    rivals_pytorch: bool = False
    foreach: Function | None = None  # PyTorch's in-place form for lists

    def dense(self, dtype: str, *shape: int) -> tuple[list[View], list[View]]:
        outputs = [View.dense(type_of(y, dtype), *shape) for y in self.outputs.split()]
        inputs = [
            replace(View.dense(type_of(x, dtype), *shape), domain=self.domains.get(x, self.domain))
            for x in self.inputs.split()
        ]
        return outputs, inputs

    def draw_scalars(self, draw: Draw, dtype: str) -> list[Operand]:
        return [draw.scalar(dtype, *SCALAR_RANGES.get(name, (-1, 1))) for name in self.scalars.split()]

    def draw_tensors(self, draw: Draw, dtype: str) -> tuple[list[View], list[View]]:
        outputs, inputs = self.dense(dtype)
        outputs, inputs = self.dense(dtype, *draw.shape(sum(view.itemsize for view in outputs + inputs)))
        outputs, laid_out = draw.lay_out(outputs, inputs[self.updates :], broadcasts=True)
        if dtype in COMPLEX:
            laid_out = [replace(x, conjugate=x.dtype in COMPLEX and draw.rarely(0.3)) for x in laid_out]
        return outputs, inputs[: self.updates] + laid_out

    def draw(self, draw: Draw, dtype: str) -> Problem:
        ys, xs = self.draw_tensors(draw, dtype)
        outputs: list[Operand] = [*ys]
        inputs: list[Operand] = [*xs]
        if draw.rarely(0.15):
            items = [self.draw_tensors(replace(draw, bytes=draw.bytes / n), dtype) for n in range(2, 7)]
            outputs = [*zip(*(item_outputs for item_outputs, _ in items))]
            inputs = [*zip(*(item_inputs for _, item_inputs in items))]
        names = self.inputs.split()
        as_numbers = self.numbers.split() if draw.chance(self.number_share) else []
        for k, (name, x) in enumerate(zip(names, xs)):
            if name in as_numbers:
                inputs[k] = draw.number(x.dtype)
            elif k and draw.rarely(0.2):
                inputs[k] = draw.number(x.dtype) if draw.chance(0.5) else replace(x, shape=(), strides=())
        if self.updates or (
            isinstance(inputs[0], (View, Sequence)) and xs[0].dtype == ys[0].dtype and draw.rarely(0.2)
        ):
            inputs[0] = IN_PLACE
        if len(outputs) > 1 and draw.rarely(0.5):
            outputs[draw.rng.randrange(inputs[0] is IN_PLACE, len(outputs))] = None
        return Problem(self, outputs, inputs + self.draw_scalars(draw, dtype))

    def arguments(self, outputs: Values, inputs: Values, params: Params) -> Values:
        return [*outputs, *inputs[self.updates :]]

    def apply(self, outputs: Values, inputs: Values) -> Values:
        return as_sequence(self.eager(*inputs, out=tuple(outputs) if len(outputs) > 1 else outputs[0]))

    def peer(self, problem: Problem, outputs: Values, inputs: Values) -> Values:
        y = problem.outputs[0]
        if not isinstance(y, View):
            assert self.foreach and problem.in_place
            return as_sequence(self.foreach(*inputs))
        # PyTorch would resize an output to the inputs' shape.
        spread = [x.expand(y.shape) if isinstance(x, torch.Tensor) and x.shape != y.shape else x for x in inputs]
        return self.apply(outputs, spread)

    def widened(self, inputs: Values, device: torch.device) -> Values:
        """Tensors of one shape in f64, then the scalars as numbers."""
        count = len(self.inputs.split())
        tensors = [
            widen(x) if isinstance(x, torch.Tensor) else self.constant(name, x, device)
            for name, x in zip(self.inputs.split(), inputs)
        ]
        scalars = [x.item() if isinstance(x, torch.Tensor) else x for x in inputs[count:]]
        return [*torch.broadcast_tensors(*tensors), *scalars]

    @staticmethod
    def constant(name: str, value: complex, device: torch.device) -> torch.Tensor:
        dtype = "c128" if isinstance(value, complex) else "f64" if isinstance(value, float) else "i64"
        return torch.full((), value, dtype=DTYPES[type_of(name, dtype)], device=device)

    def expect(self, problem: Problem, outputs: Values, inputs: Values) -> Sequence[Expected]:
        wide = self.widened(inputs, next(y for y in outputs if y is not None).device)
        values = as_sequence(self.reference(*wide)) if self.reference else self.apply([None] * len(outputs), wide)
        if callable(self.slack):
            return [Expected(value, self.ulps, self.slack(*wide)) for value in values]
        return [Expected(value, self.ulps, self.slack * value.abs() if self.slack else None) for value in values]


@dataclass(frozen=True)
class Cast(Map):
    """Its types are pairs, "f32>bf16". Only casts among floating types take a scale."""

    def dense(self, dtype: str, *shape: int) -> tuple[list[View], list[View]]:
        source, target = dtype.split(">")
        domain = NORMAL if {source, target} <= {*FLOATS, *FP8} else uniform(0 if "u8" in dtype else -100, 100)
        return [View.dense(target, *shape)], [replace(View.dense(source, *shape), domain=domain)]

    def draw_scalars(self, draw: Draw, dtype: str) -> list[Operand]:
        takes_scale = set(dtype.split(">")) <= {*FLOATS, *FP8}
        return [draw.scalar("f32", 0.5, 2) if takes_scale and draw.rarely(0.5) else None]

    def peer(self, problem: Problem, outputs: Values, inputs: Values) -> Values:
        return (outputs[0].copy_(inputs[0]),)

    def expect(self, problem: Problem, outputs: Values, inputs: Values) -> Sequence[Expected]:
        x, scale = self.widened(inputs, outputs[0].device)
        if not outputs[0].is_floating_point():
            return [Expected(x.to(outputs[0].dtype))]
        return [Expected(x.double()) if scale is None else Expected(x * scale, slack=2 * (x * scale).abs())]
