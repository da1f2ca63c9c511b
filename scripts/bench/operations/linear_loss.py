"""Linear cross entropy and its fixed case. The gradient of x is the first output, so that it may be in place."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from ..check import ulp
from ..draw import Draw, log_uniform
from ..loss_params import loss_params
from ..operands import DTYPES, FLOATS, IN_PLACE, Operand, View, normal
from ..problem import Expected, Operation, Params, Problem, Values, widen
from .blas import extent
from .gemm_draw import FLOPS_PER_US
from .row_loss import FACTORS, Classes

MOST_US = 2000  # of a drawn problem, at the limit
SLAB_LOGITS = 1 << 26  # that the reference holds at once
IGNORED = -100
DEVIATIONS = 5  # roundings that are independent add up as the root of their squares
DEFAULTS = {"reduction": "mean", "label_smoothing": 0.0, "axes": (0, 1)}


def entropy(logits: Tensor, targets: Tensor, weight: Tensor | None, params: Params, reduction: str) -> Tensor:
    weight = None if weight is None else weight.to(logits.dtype)
    smoothing = params["label_smoothing"]
    return functional.cross_entropy(logits, targets.long(), weight, reduction=reduction, label_smoothing=smoothing)


class LinearCrossEntropy(Operation):
    name = "linear_cross_entropy"
    group = "level3"
    types = FLOATS
    specials = ()
    rivals_pytorch = False
    jit_weight = 8
    operand_names = ("dx", "dw", "dbias", "loss", "x", "w", "bias", "targets", "weight", "incoming")

    def fixed(self, dtype: str, rows: int, features: int, classes: int, ignored: int | None = None) -> Problem:
        """With no bias. The loss and dw have the type of the arithmetic."""
        x, wide = View.dense(dtype, rows, features), "f64" if dtype == "f64" else "f32"
        w = replace(View.dense(dtype, classes, features), domain=normal(1 / math.sqrt(features)))
        targets = Classes("i64", (rows,), (1,), classes=classes, ignored=ignored)
        outputs = [x, replace(w, dtype=wide), None, View.dense(wide)]
        return Problem(self, outputs, [x, w, None, targets, None, None], DEFAULTS)

    def draw(self, draw: Draw, dtype: str) -> Problem:
        rng = draw.rng
        proportions = (log_uniform(rng, 1 / 4, 16), 1, log_uniform(rng, 1, 64))
        side = math.sqrt(draw.bytes / DTYPES[dtype].itemsize / (2 * (proportions[0] + proportions[2])))
        side = min(side, (MOST_US * FLOPS_PER_US[dtype] / 6 / math.prod(proportions)) ** (1 / 3))
        rows, features, classes = (extent(draw, side * proportion) for proportion in proportions)
        x, w, _, targets, _, _ = self.fixed(dtype, rows, features, classes, IGNORED).inputs
        assert isinstance(x, View) and isinstance(w, View)

        def view(*shape: int) -> View:
            return replace(View.dense("f32" if dtype != "f64" and draw.rarely(0.4) else dtype, *shape), domain=FACTORS)

        (dx, dw), (x, w) = draw.lay_out([view(*x.shape), view(*w.shape)], [x, w], broadcasts=False)
        params = DEFAULTS | {"reduction": rng.choice(("mean", "sum", "none")), "label_smoothing": rng.choice((0, 0.1))}
        per_row = (rows,) * (params["reduction"] == "none")
        bias, weight = view(classes) if draw.chance(0.5) else None, view(classes) if draw.rarely(0.4) else None
        outputs: list[Operand] = [dx, dw, view(classes) if bias else None, view(*per_row)]
        if draw.rarely(0.4):
            outputs[rng.randrange(len(outputs))] = None
        first = IN_PLACE if outputs[0] and dx.dtype == dtype and draw.rarely(0.3) else x
        return Problem(
            self, outputs, [first, w, bias, targets, weight, view(*per_row) if draw.chance(0.5) else None], params
        )

    def arithmetic_us(self, problem: Problem) -> float:
        w, targets = problem.inputs[1], problem.inputs[3]
        assert isinstance(w, View) and isinstance(targets, View)
        products = 1 + sum(y is not None for y in problem.outputs[:2])
        return 2 * products * math.prod((*targets.shape, *w.shape)) / FLOPS_PER_US[w.dtype]

    def arguments(self, outputs: Values, inputs: Values, params: Params) -> Values:
        *tensors, weight, incoming = inputs
        given = loss_params(
            params["reduction"], weight=weight, incoming=incoming, label_smoothing=params["label_smoothing"]
        )
        return [outputs[-1], *outputs[:-1], *tensors, given]

    def peer(self, problem: Problem, outputs: Values, inputs: Values) -> Values:
        *layer, targets, weight, incoming = inputs
        layer = [x for x in layer if x is not None]

        def loss_of(*leaves: Tensor) -> Tensor:
            return entropy(functional.linear(*leaves), targets, weight, problem.params, problem.params["reduction"])

        def seed(loss: Tensor) -> Tensor:
            return torch.ones_like(loss) if incoming is None else incoming

        if torch.compiler.is_compiling():  # it cannot trace autograd.grad
            loss, pull_back = torch.func.vjp(loss_of, *layer)[:2]
            return *pull_back(seed(loss)), loss
        leaves = [x.detach().requires_grad_() for x in layer]
        loss = loss_of(*leaves)
        return *torch.autograd.grad(loss, leaves, seed(loss)), loss.detach()

    def expect(self, problem: Problem, outputs: Values, inputs: Values) -> Sequence[Expected]:
        """The logits and their gradient are each rounded to the type of x."""
        params, dtype = problem.params, inputs[0].dtype
        x, w, bias, targets, weight, incoming = (None if x is None else widen(x) for x in inputs)
        assert x is not None and w is not None and targets is not None
        epsilon = torch.finfo(torch.promote_types(dtype, torch.float32)).eps
        noise = epsilon * (32 + math.sqrt(sum(x.shape) + len(w)) + 128 * (dtype.itemsize < torch.float32.itemsize))
        counts = (targets != IGNORED) * (1 if weight is None else weight[targets.clamp_min(0)])
        share = 1 / counts.sum(dtype=x.dtype) if params["reduction"] == "mean" else 1
        gains = torch.ones_like(x[:, 0]) * share * (1 if incoming is None else incoming)
        heaviest = 1 if weight is None else weight.max()

        losses, drifts = torch.empty_like(gains), torch.empty_like(gains)
        dx, dx_variance, dw, dw_variance = (torch.zeros_like(y) for y in (x, x, w, w))
        dbias, dbias_error, w_squared = torch.zeros_like(w[:, 0]), torch.zeros_like(w[:, 0]), w.square()
        step = max(SLAB_LOGITS // len(w), 1)
        for rows in (slice(first, first + step) for first in range(0, len(x), step)):
            logits = functional.linear(x[rows], w, bias).requires_grad_()
            terms = entropy(logits, targets[rows], weight, params, "none")
            [g] = torch.autograd.grad(terms, logits, gains[rows])
            logits, losses[rows] = logits.detach(), terms.detach() * share
            largest = logits.abs().amax(1)
            drifts[rows] = (ulp(largest, dtype) + noise * (1 + largest)) * heaviest
            error = logits.softmax(1) * (drifts[rows] * gains[rows])[:, None] + ulp(g, dtype) + noise * g.abs()
            dbias, dbias_error, error = dbias + g.sum(0), dbias_error + error.sum(0), error.square()
            dx[rows], dx_variance[rows] = g @ w, error @ w_squared
            dw.addmm_(g.mT, x[rows])
            dw_variance.addmm_(error.mT, x[rows].square())

        loss_errors = drifts * share + noise * losses
        shape = losses.shape if params["reduction"] == "none" else ()
        return [
            Expected(dx, slack=dx_variance.sqrt_().mul_(DEVIATIONS / epsilon)),
            Expected(dw, slack=dw_variance.sqrt_().mul_(DEVIATIONS / epsilon)),
            Expected(dbias, slack=dbias_error / epsilon),
            Expected(losses.sum_to_size(shape), slack=loss_errors.sum_to_size(shape) / epsilon),
        ]


LINEAR_CROSS_ENTROPY = LinearCrossEntropy()

LINEAR_LOSS_CASES = {
    "linear_cross_entropy fwd+grad bf16 8192x2048x128256": LINEAR_CROSS_ENTROPY.fixed("bf16", 8192, 2048, 128256)
}
