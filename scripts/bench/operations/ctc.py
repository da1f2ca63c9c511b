"""The CTC loss and its fixed cases. The gradient is the first output, so that it may be written in place."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch.nn import functional

from ..draw import Draw, Style, log_uniform
from ..loss_params import loss_params
from ..operands import DTYPES, FLOATS, IN_PLACE, Operand, View
from ..problem import Expected, Operation, Params, Problem, Values, widen

MOST_SCORES = 1 << 27  # the reference is in f64 and in one piece
MOST_STATES = 1 << 25  # frames times samples times labels
MOST_FRAMES = MOST_SAMPLES = 4096
NARROW_EXP_EPSILONS = 64
DEFAULTS = {"reduction": "mean", "blank": 0, "zero_infinity": False, "axes": (0, 1, 2)}


@dataclass(frozen=True)
class LogProbs(View):
    def randomize(self, rows: torch.Tensor) -> None:
        for x in map(self.over, rows.normal_()):
            x.copy_(x.log_softmax(-1))


@dataclass(frozen=True)
class Labels(View):
    classes: int = 2
    blank: int = 0

    def randomize(self, rows: torch.Tensor) -> None:
        rows.random_(1, self.classes).add_(self.blank).remainder_(self.classes)


@dataclass(frozen=True)
class Lengths(View):
    lengths: Sequence[int] = ()

    def randomize(self, rows: torch.Tensor) -> None:
        lengths = torch.tensor(self.lengths, device=rows.device).reshape(self.shape)
        for x in map(self.over, rows):
            x.copy_(lengths)


def dense(dtype: str, *shape: int) -> tuple[str, tuple[int, ...], tuple[int, ...]]:
    return dtype, shape, View.dense(dtype, *shape).strides


def pytorch(
    params: Params, inputs: Values, *, reduction: str, with_grad: bool
) -> tuple[torch.Tensor | None, torch.Tensor]:
    log_probs, targets, input_lengths, target_lengths, incoming = inputs
    leaf = log_probs.detach().requires_grad_(with_grad)
    x = (
        leaf.float() if leaf.element_size() < torch.float32.itemsize else leaf
    )  # as autocast does: it has no 16-bit form
    loss = functional.ctc_loss(
        x, targets, input_lengths, target_lengths, params["blank"], reduction, params["zero_infinity"]
    )
    if not with_grad:
        return None, loss
    scale = torch.ones_like(loss) if incoming is None else torch.ones_like(loss) * incoming
    return torch.autograd.grad(loss, leaf, scale)[0], loss.detach()


class Ctc(Operation):
    name = "ctc_loss"
    group = "loss"
    types = FLOATS
    specials = ()
    rivals_pytorch = False
    compiles = False
    captures = False  # PyTorch reads the lengths on the host

    def fixed(self, dtype: str, frames: int, samples: int, classes: int, labels: int) -> Problem:
        """Every sample has all the frames and all the labels."""
        scores = LogProbs(*dense(dtype, frames, samples, classes))
        lengths = [Lengths(*dense("i64", samples), lengths=[length] * samples) for length in (frames, labels)]
        inputs = [scores, Labels(*dense("i64", samples, labels), classes=classes), *lengths, None]
        return Problem(self, [scores, View.dense(dtype)], inputs, DEFAULTS)

    def _extents(self, draw: Draw, dtype: str) -> tuple[int, int, int, int]:
        scores = min(max(draw.bytes / (2 * DTYPES[dtype].itemsize), 4), MOST_SCORES)
        frames = round(log_uniform(draw.rng, max(scores**0.2, 2), min(scores**0.6, MOST_FRAMES)))
        samples = round(min((scores / frames) ** draw.rng.uniform(0, 0.7), MOST_SAMPLES))
        classes = max(round(scores / frames / samples), 2)
        classes = -(-classes // 8) * 8 if draw.style is Style.DENSE else classes
        labels = min(round(frames * draw.rng.uniform(0.05, 0.5)), frames // 2, MOST_STATES // (frames * samples))
        return frames, samples, classes, max(labels, 1)

    def draw(self, draw: Draw, dtype: str) -> Problem:
        rng = draw.rng
        frames, samples, classes, labels = self._extents(draw, dtype)
        blank, zero_infinity = rng.choice((0, rng.randrange(classes))), draw.chance(0.3)
        reduction = rng.choice(("mean", "mean", "sum", "none"))
        batch = () if samples == 1 and draw.chance(0.5) else (samples,)

        # Two frames for each label always allow an alignment. Without one, PyTorch leaves the gradient undefined.
        target_lengths = [labels] + [rng.randint(0, labels) for _ in range(samples - 1)]
        input_lengths = [rng.randint(1 if zero_infinity else max(2 * n, 1), frames) for n in target_lengths]
        input_lengths[0] = frames
        index = rng.choice(("i32", "i64"))
        shape = (sum(target_lengths),) if draw.chance(0.3) else (*batch, labels)
        targets = Labels(*dense(index, *shape), classes=classes, blank=blank)
        lengths = [Lengths(*dense(index, *batch), lengths=values) for values in (input_lengths, target_lengths)]

        scores = LogProbs(*dense(dtype, frames, *batch, classes))
        [grad], [log_probs] = draw.lay_out([scores], [scores], broadcasts=False)
        loss_type = "f32" if dtype != "f64" and draw.chance(0.5) else dtype
        loss = View.dense(loss_type, *(batch if reduction == "none" else ()))
        incoming: Operand = rng.choice((loss, draw.scalar(dtype, -2, 2))) if draw.rarely(0.6) else None
        outputs: list[Operand] = [grad, loss]
        if draw.chance(0.2):
            outputs[draw.rarely(0.5)] = None
        x = IN_PLACE if outputs[0] and draw.rarely(0.3) else log_probs
        params = DEFAULTS | {"reduction": reduction, "blank": blank, "zero_infinity": zero_infinity}
        return Problem(self, outputs, [x, targets, *lengths, incoming], params)

    def arguments(self, outputs: Values, inputs: Values, params: Params) -> Values:
        (grad, loss), (*tensors, incoming) = outputs, inputs
        given = {"incoming": incoming, "blank": params["blank"], "zero_infinity": params["zero_infinity"]}
        return [loss, grad, *tensors, loss_params(params["reduction"], **given)]

    def peer(self, problem: Problem, outputs: Values, inputs: Values) -> Values:
        return pytorch(problem.params, inputs, reduction=problem.params["reduction"], with_grad=outputs[0] is not None)

    def expect(self, problem: Problem, outputs: Values, inputs: Values) -> Sequence[Expected]:
        """The bounds are those of docs/ctc.md. PyTorch's own error grows with the loss, which counts in f64."""
        params, (log_probs, *indices, incoming) = problem.params, inputs
        wide = [widen(log_probs), *(x.long() for x in indices), incoming]
        grad, loss = pytorch(params, wide, reduction=params["reduction"], with_grad=True)
        _, losses = pytorch(params, wide, reduction="none", with_grad=False)
        assert grad is not None
        drift = 4 + 2 * math.sqrt(log_probs.shape[0])
        errors = drift * (1 + losses.abs() * (log_probs.dtype == torch.float64))
        if params["reduction"] == "mean":
            errors /= indices[-1].clamp_min(1).double() * losses.numel()
        loss_slack = (errors if params["reduction"] == "none" else errors.sum()) + 8 * loss.abs()
        if log_probs.element_size() < torch.float32.itemsize:
            errors *= 1 + NARROW_EXP_EPSILONS / drift
        grad_slack = errors * abs(1 if incoming is None else incoming)
        return [Expected(grad, slack=grad_slack.unsqueeze(-1)), Expected(loss, slack=loss_slack)]


CTC = Ctc()

CTC_CASES = {
    f"ctc fwd+grad f32 T={frames} N={samples} C={classes} S={labels}": CTC.fixed(
        "f32", frames, samples, classes, labels
    )
    for frames, samples, classes, labels in ((500, 64, 32, 100), (250, 32, 5000, 40))
}
