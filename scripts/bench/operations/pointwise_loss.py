"""The pointwise losses and their fixed cases. The gradients are the first outputs, so that one may be in place."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional

from ..draw import Draw, Style
from ..loss_params import loss_params
from ..operands import DTYPES, FLOATS, IN_PLACE, NORMAL, Domain, Operand, Shape, View, normal, uniform
from ..problem import NAN_AND_ZEROS, ZEROS, Expected, Function, Operation, Params, Problem, Values, widen

M = 1 << 20
MOST_ELEMENTS = 128 * M  # the reference is in f64 and in one piece
FORMULA_EPSILONS = 4
NARROW_MATH_EPSILONS = 128
CORNER = 1e-6  # this near a hinge's corner, f32 and f64 may fall on different sides
NOT_FOR_PYTORCH = ("axes", "reduction")
FRACTIONS = uniform(0, 1)
WEIGHTS = uniform(0.25, 2)


def signs(x: Tensor) -> None:
    x.bernoulli_(0.5).mul_(2).sub_(1)


def no_cancellation(*inputs: Tensor, **options: float) -> Values:
    return 0, 0


@dataclass(frozen=True)
class PointwiseLoss(Operation):
    """The inputs are the function's tensors, the weights and the incoming gradient."""

    name: str
    eager: Function
    domains: Sequence[Domain] = (NORMAL, NORMAL)  # of the function's tensors
    sizes: Function = no_cancellation  # of terms that may cancel, in the loss and in a gradient
    differentiated: Sequence[int] = (0,)
    weights: Sequence[str] = ()
    parameter: str = ""
    flags: Sequence[str] = ()
    reductions: Sequence[str] = ("mean", "mean", "sum", "none")
    specials: Sequence[float] = ZEROS
    captures: bool = True
    types: Sequence[str] = FLOATS
    group: str = "loss"
    rivals_pytorch: bool = False

    def dense(self, dtype: str, shape: Shape, params: Params) -> list[View]:
        """Where a flag makes an input a logarithm or a rate, its domain changes."""
        domains = list(self.domains)
        if params.get("log_target"):
            domains[1] = domains[0]
        if params.get("rate_input"):
            domains[0] = uniform(0.01, 5)
        return [replace(View.dense(dtype, *shape), domain=domain) for domain in domains]

    def fixed(self, dtype: str, *shape: int, with_grad: bool = True) -> Problem:
        params = {"reduction": "mean", "axes": tuple(range(len(shape)))}
        inputs = self.dense(dtype, shape, params)
        gradients = [inputs[k] if with_grad else None for k in self.differentiated]
        return Problem(self, [*gradients, View.dense(dtype)], [*inputs, *[None] * len(self.weights), None], params)

    def _factor(self, draw: Draw, view: View, chance: float) -> Operand:
        """A weight or an incoming gradient."""
        if draw.rarely(0.3):
            return draw.scalar(view.dtype, 0.25, 2)
        view = replace(view, domain=WEIGHTS)
        if not draw.chance(chance):
            return None
        return draw.broadcast(view) if draw.style is Style.STRIDED and view.shape and draw.chance(0.6) else view

    def draw(self, draw: Draw, dtype: str) -> Problem:
        element_bytes = DTYPES[dtype].itemsize * (len(self.domains) + len(self.differentiated))
        shape = draw.shape(max(element_bytes, draw.bytes / MOST_ELEMENTS))
        params: dict[str, object] = {"reduction": draw.rng.choice(self.reductions), "axes": tuple(range(len(shape)))}
        params |= {flag: True for flag in self.flags if draw.chance(0.5)}
        if self.parameter and draw.chance(0.5):
            params[self.parameter] = draw.rng.randint(1, 12) / 8

        x, *others = self.dense(dtype, shape, params)
        others = [draw.broadcast(view) if draw.style is Style.STRIDED and draw.chance(0.3) else view for view in others]
        others = [view if view.shape else replace(view, shape=(1,), strides=(1,)) for view in others]
        is_reduced = params["reduction"] != "none"
        loss = View.dense("f32" if dtype != "f64" and draw.rarely(0.4) else dtype, *(() if is_reduced else shape))
        gradients = [[x, *others][k] for k in self.differentiated]
        laid_out, tensors = draw.lay_out(gradients + [loss] * (not is_reduced), [x, *others], broadcasts=False)

        outputs: list[Operand] = [*laid_out, *[loss] * is_reduced]
        if draw.chance(0.3):
            outputs[:-1] = [None] * len(gradients)
        elif draw.rarely(0.4):
            outputs[draw.rng.randrange(len(outputs))] = None
        inputs: list[Operand] = [IN_PLACE if outputs[0] and draw.rarely(0.3) else tensors[0], *tensors[1:]]
        inputs += [self._factor(draw, x, 0.3) for _ in self.weights]
        has_gradients = any(outputs[:-1])
        return Problem(self, outputs, [*inputs, self._factor(draw, loss, 0.5) if has_gradients else None], params)

    def arguments(self, outputs: Values, inputs: Values, params: Params) -> Values:
        count = len(self.domains)
        given = dict(zip((*self.weights, "incoming"), inputs[count:])) | options_in(params)
        return [outputs[-1], *outputs[:-1], *inputs[:count], loss_params(params["reduction"], **given)]

    def _loss(self, params: Params, reduction: str, inputs: Values) -> Tensor:
        count, x = len(self.domains), inputs[0]
        options = options_in(params) | {name: as_tensor(w, x) for name, w in zip(self.weights, inputs[count:])}
        loss: Tensor = self.eager(*(t.expand_as(x) for t in inputs[:count]), reduction=reduction, **options)
        return loss

    def _with_gradients(self, params: Params, inputs: Values) -> Values:
        def loss_of(*leaves: Tensor) -> Tensor:
            given = dict(zip(self.differentiated, leaves))
            return self._loss(params, params["reduction"], [given.get(k, x) for k, x in enumerate(inputs)])

        def seed(loss: Tensor) -> Tensor:
            incoming = as_tensor(inputs[-1], loss)
            return torch.ones_like(loss) if incoming is None else incoming.expand_as(loss)

        if torch.compiler.is_compiling():  # it cannot trace autograd.grad
            loss, pull_back = torch.func.vjp(loss_of, *(inputs[k] for k in self.differentiated))
            return *pull_back(seed(loss)), loss
        leaves = [inputs[k].detach().requires_grad_() for k in self.differentiated]
        loss = loss_of(*leaves)
        return *torch.autograd.grad(loss, leaves, seed(loss)), loss.detach()

    def peer(self, problem: Problem, outputs: Values, inputs: Values) -> Values:
        if any(y is not None for y in problem.outputs[:-1]):
            return self._with_gradients(problem.params, inputs)
        return (self._loss(problem.params, problem.params["reduction"], inputs),)

    def expect(self, problem: Problem, outputs: Values, inputs: Values) -> Sequence[Expected]:
        params, count, reduction = problem.params, len(self.domains), problem.params["reduction"]
        wide = [widen(x) if isinstance(x, Tensor) else x for x in inputs]
        *gradients, loss = self._with_gradients(params, wide)
        terms = self._loss(params, "none", wide).abs()
        divisor = {"mean": terms.numel(), "batchmean": terms.shape[0]}.get(reduction, 1)
        weight = math.prod(1 + abs(w) for w in wide[count:-1] if w is not None) / divisor
        loss_size, gradient_size = self.sizes(*wide[:count], **options_in(params))
        epsilons = FORMULA_EPSILONS + NARROW_MATH_EPSILONS * (inputs[0].element_size() < torch.float32.itemsize)

        def expected(value: Tensor, size: Tensor) -> Expected:
            roundings = epsilons + math.log2(terms.numel() / value.numel())
            return Expected(value, slack=roundings * (value.abs() + size.expand_as(terms).sum_to_size(value.shape)))

        gradient_size = torch.zeros_like(terms) + gradient_size * weight * abs(1 if wide[-1] is None else wide[-1])
        return [*(expected(y, gradient_size) for y in gradients), expected(loss, terms / divisor + loss_size * weight)]


def options_in(params: Params) -> dict[str, Tensor | float | None]:
    return {name: value for name, value in params.items() if name not in NOT_FOR_PYTORCH}


def as_tensor(value: Tensor | float | None, like: Tensor) -> Tensor | None:
    if value is None:
        return None
    return value.to(like.dtype) if isinstance(value, Tensor) else like.new_full((), value)


def poisson_nll(x: Tensor, target: Tensor, *, rate_input: bool = False, **options: object) -> Tensor:
    return functional.poisson_nll_loss(x, target, not rate_input, **options)


def logit_sizes(x: Tensor, target: Tensor) -> Values:
    return 1 + x.abs(), 1


def divergence_sizes(x: Tensor, target: Tensor, *, log_target: bool = False) -> Values:
    p = target.exp() if log_target else target
    return p * x.abs() + p.xlogy(p).abs(), 0


def poisson_sizes(x: Tensor, target: Tensor, *, rate_input: bool = False, **options: float) -> Values:
    rate, log_rate = (x, (x + options.get("eps", 1e-8)).log()) if rate_input else (x.exp(), x)
    return rate + target * (2 + log_rate.abs() + target.log1p()), 1 if rate_input else rate + target


def gaussian_sizes(x: Tensor, target: Tensor, var: Tensor, **options: float) -> Values:
    var = var.clamp_min(options.get("eps", 1e-6))
    spread = 1 + (x - target).square() / var
    return var.log().abs() + spread, spread / var


def ranking_sizes(x1: Tensor, x2: Tensor, target: Tensor, margin: float = 0) -> Values:
    excess = (margin - target * (x1 - x2)).abs()
    return margin + (x1 - x2).abs(), 1 + ((excess > 0) & (excess < CORNER)) / torch.finfo(torch.float32).eps


MSE = PointwiseLoss("mse_loss", functional.mse_loss, specials=NAN_AND_ZEROS)
HUBER = PointwiseLoss("huber_loss", functional.huber_loss, parameter="delta", specials=NAN_AND_ZEROS)
BCE_WITH_LOGITS = PointwiseLoss(
    "bce_with_logits_loss",
    functional.binary_cross_entropy_with_logits,
    (normal(3), FRACTIONS),
    logit_sizes,
    weights=("weight", "pos_weight"),
    specials=NAN_AND_ZEROS,
)
KL_DIV = PointwiseLoss(
    "kl_div_loss",
    functional.kl_div,
    (uniform(-8, 0), FRACTIONS),
    divergence_sizes,
    flags=("log_target",),
    reductions=("mean", "batchmean", "sum", "none"),
)

POINTWISE_LOSSES = [
    MSE,
    PointwiseLoss("l1_loss", functional.l1_loss, specials=NAN_AND_ZEROS),
    PointwiseLoss("smooth_l1_loss", functional.smooth_l1_loss, parameter="beta", specials=NAN_AND_ZEROS),
    HUBER,
    PointwiseLoss("bce_loss", functional.binary_cross_entropy, (FRACTIONS, FRACTIONS), weights=("weight",)),
    BCE_WITH_LOGITS,
    KL_DIV,
    PointwiseLoss(
        "poisson_nll_loss",
        poisson_nll,
        (NORMAL, uniform(0, 6)),
        poisson_sizes,
        parameter="eps",
        flags=("rate_input", "full"),
    ),
    PointwiseLoss(
        "gaussian_nll_loss",
        functional.gaussian_nll_loss,
        (NORMAL, NORMAL, uniform(0.1, 3)),
        gaussian_sizes,
        differentiated=(0, 2),
        parameter="eps",
        flags=("full",),
        captures=False,  # PyTorch looks for a negative variance on the host
    ),
    PointwiseLoss(
        "margin_ranking_loss",
        functional.margin_ranking_loss,
        (NORMAL, NORMAL, signs),
        ranking_sizes,
        differentiated=(0, 1),
        parameter="margin",
    ),
    PointwiseLoss("hinge_embedding_loss", functional.hinge_embedding_loss, (NORMAL, signs), parameter="margin"),
]

POINTWISE_LOSS_CASES = {
    "mse fwd bf16 64M": MSE.fixed("bf16", 64 * M, with_grad=False),
    "mse fwd+grad bf16 64M": MSE.fixed("bf16", 64 * M),
    "huber fwd+grad f32 65536": HUBER.fixed("f32", 65536),
    "bce_with_logits fwd+grad bf16 64M": BCE_WITH_LOGITS.fixed("bf16", 64 * M),
    "kl_div fwd+grad bf16 2048x32000": KL_DIV.fixed("bf16", 2048, 32000),
}
