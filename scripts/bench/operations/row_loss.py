"""What a row says about a loss of rows. The gradients are the first outputs, so that one may be in place."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import torch
from torch import Tensor

from ..draw import Draw
from ..loss_params import loss_params
from ..operands import DTYPES, FLOATS, IN_PLACE, NORMAL, Domain, Operand, Shape, View, uniform
from ..problem import ZEROS, Expected, Function, Operation, Params, Problem, Values, widen

MOST_ELEMENTS = 1 << 27  # the reference is in f64 and in one piece
FORMULA_EPSILONS = 16
NARROW_MATH_EPSILONS = 128
MOST_LABELS = 8
NOT_OPTIONS = ("axes", "reduction")
FACTORS = uniform(0.25, 2)


@dataclass(frozen=True)
class Classes(View):
    """The first is class 0, so that some row counts. About a tenth of the others are `ignored`."""

    classes: int = 1
    ignored: int | None = None

    def randomize(self, rows: Tensor) -> None:
        rows.random_(0, self.classes)
        if self.ignored is not None:
            rows.masked_fill_(torch.randint_like(rows, 10) == 0, self.ignored)
        rows[:, self.offset] = 0


@dataclass(frozen=True)
class LabelLists(View):
    """Each list ends with class 0, or PyTorch's gradient on the GPU is a race: its first thread adds the last label's
    gradient, and with no barrier between, the thread of that class scales it by the incoming one."""

    def randomize(self, rows: Tensor) -> None:
        samples, classes = self.shape
        for lists in map(self.over, rows.random_(0, classes)):
            lengths = torch.randint(min(MOST_LABELS, classes) + 1, (samples, 1), device=rows.device)
            places = torch.arange(classes, device=rows.device)
            lists.masked_fill_(places == lengths - 1, 0).masked_fill_(places >= lengths, -1)


@dataclass(frozen=True)
class Reference:
    """A problem in f64. `gain` is the size of the gradient with respect to each row's loss."""

    tensors: Sequence[Tensor]
    options: Params
    gain: Tensor


@dataclass(frozen=True)
class RowLoss(Operation):
    """The inputs are the function's tensors, the class weights and the incoming gradient."""

    name: str
    eager: Function
    sizes: Callable[[Reference], Values]  # of terms that may cancel, in a row's loss and in its gradients
    domains: Sequence[Domain] = (NORMAL,)  # of the tensors that have gradients
    targets: Callable[[View, Shape, str, Params], View] | None = None  # from the input, the rows and the index type
    choices: Mapping[str, Sequence[float]] = field(default_factory=dict)  # of each option, beside its default
    takes_weight: bool = False
    has_class_axis: bool = False  # it is the second, of any number. Otherwise the input is a matrix.
    serial_share: float = 0  # of a row, that one thread of PyTorch adds in turn. In f64 that limits the reference.
    specials: Sequence[float] = ZEROS
    types: Sequence[str] = FLOATS
    group: str = "loss"
    rivals_pytorch: bool = False

    def dense(self, dtype: str, shape: Shape, params: Params, indices: str = "i64") -> list[View]:
        tensors = [replace(View.dense(dtype, *shape), domain=domain) for domain in self.domains]
        rows = (shape[0], *shape[2:])
        return [*tensors, self.targets(tensors[0], rows, indices, params)] if self.targets else tensors

    def fixed(self, dtype: str, *shape: int, with_grad: bool = True) -> Problem:
        params = {"reduction": "mean", "axes": tuple(range(len(shape)))}
        inputs = self.dense(dtype, shape, params)
        gradients = [x if with_grad else None for x in inputs[: len(self.domains)]]
        return Problem(self, [*gradients, View.dense(dtype)], [*inputs, None, None], params)

    def _shape(self, draw: Draw, dtype: str) -> Shape:
        shape = draw.shape(max(2 * len(self.domains) * DTYPES[dtype].itemsize, draw.bytes / MOST_ELEMENTS))
        if len(shape) == 1:
            rows = 2 ** draw.rng.randrange(shape[0].bit_length())
            return rows, shape[0] // rows
        return shape if self.has_class_axis else (shape[0] * math.prod(shape[2:]), shape[1])

    def draw(self, draw: Draw, dtype: str) -> Problem:
        shape = self._shape(draw, dtype)
        reduction = draw.rng.choice(("mean", "mean", "sum", "none"))
        options = {name: draw.rng.choice(values) for name, values in self.choices.items() if draw.chance(0.4)}
        params = {"reduction": reduction, "axes": tuple(range(len(shape))), **options}
        tensors = self.dense(dtype, shape, params, "i32" if draw.rarely(0.5) else "i64")
        gradients, tensors = draw.lay_out(tensors[: len(self.domains)], tensors, broadcasts=False)

        def small(*extents: int) -> View:
            wide = "f32" if dtype != "f64" and draw.rarely(0.4) else dtype
            return replace(View.dense(wide, *extents), domain=FACTORS)

        rows = (shape[0], *shape[2:]) if reduction == "none" else ()
        outputs: list[Operand] = [*gradients, small(*rows)]
        if draw.chance(0.3):
            outputs[:-1] = [None] * len(gradients)
        elif draw.rarely(0.4):
            outputs[draw.rng.randrange(len(outputs))] = None
        # With both weights and smoothing PyTorch waits for the GPU, so that cannot be timed.
        may_weigh = self.takes_weight and (draw.every_form or "label_smoothing" not in options)
        weight = small(shape[1]) if may_weigh and draw.chance(0.4) else None
        incoming = draw.scalar(dtype, 0.25, 2) if draw.rarely(0.3) else small(*rows) if draw.chance(0.5) else None
        first = IN_PLACE if outputs[0] and draw.rarely(0.3) else tensors[0]
        return Problem(self, outputs, [first, *tensors[1:], weight, incoming if any(outputs[:-1]) else None], params)

    def arguments(self, outputs: Values, inputs: Values, params: Params) -> Values:
        *tensors, weight, incoming = inputs
        given = loss_params(params["reduction"], weight=weight, incoming=incoming, **options_in(params))
        return [outputs[-1], *outputs[:-1], *tensors, given]

    def _loss(self, inputs: Values, reduction: str, options: Params) -> Tensor:
        *tensors, weight, _ = inputs
        tensors = [x if x.is_floating_point() else x.long() for x in tensors]
        weights = {} if weight is None else {"weight": weight.to(tensors[0].dtype)}
        loss: Tensor = self.eager(*tensors, reduction=reduction, **weights, **options)
        return loss

    def peer(self, problem: Problem, outputs: Values, inputs: Values) -> Values:
        count, incoming = len(self.domains), inputs[-1]

        def loss_of(*leaves: Tensor) -> Tensor:
            return self._loss([*leaves, *inputs[count:]], problem.params["reduction"], options_in(problem.params))

        def seed(loss: Tensor) -> Tensor:
            if isinstance(incoming, Tensor):
                return incoming.to(loss.dtype).expand_as(loss)
            return torch.full_like(loss, 1 if incoming is None else incoming)

        if all(y is None for y in problem.outputs[:-1]):
            return (loss_of(*inputs[:count]),)
        if torch.compiler.is_compiling():  # it cannot trace autograd.grad
            loss, pull_back = torch.func.vjp(loss_of, *inputs[:count])[:2]
            return *pull_back(seed(loss)), loss
        leaves = [x.detach().requires_grad_() for x in inputs[:count]]
        loss = loss_of(*leaves)
        return *torch.autograd.grad(loss, leaves, seed(loss)), loss.detach()

    def expect(self, problem: Problem, outputs: Values, inputs: Values) -> Sequence[Expected]:
        wide = [widen(x) if isinstance(x, Tensor) else x for x in inputs]
        options, reduction, incoming = options_in(problem.params), problem.params["reduction"], wide[-1]
        *gradients, loss = self.peer(problem, outputs, wide)
        terms = self._loss(wide, "none", options)
        share = (loss / terms.sum()).nan_to_num(1, 1, 1).abs() if reduction == "mean" else 1
        heaviest = 1 if wide[-2] is None else wide[-2].max()
        gain = torch.ones_like(terms) * share * heaviest * abs(1 if incoming is None else incoming)
        loss_size, gradient_size = self.sizes(Reference(wide[:-2], options, gain))

        epsilons = FORMULA_EPSILONS + 2 * math.log2(wide[0].shape[1])
        epsilons += self.serial_share * wide[0].shape[1] / 4 * (inputs[0].dtype == torch.float64)
        loss_size = (terms.abs() + loss_size * heaviest).sum_to_size(loss.shape) * share
        expected = Expected(loss, slack=(epsilons + math.log2(terms.numel() / loss.numel())) * loss_size)
        epsilons += NARROW_MATH_EPSILONS * (inputs[0].element_size() < torch.float32.itemsize)
        of_gradients = [Expected(y, slack=y.abs().add_(gradient_size).mul_(epsilons)) for y in gradients]
        return [*(of_gradients or [expected] * len(self.domains)), expected]


def options_in(params: Params) -> dict[str, float]:
    return {name: value for name, value in params.items() if name not in NOT_OPTIONS}
