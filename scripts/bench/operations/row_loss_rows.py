"""The losses of rows, and their fixed cases."""

from __future__ import annotations

import math
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from ..operands import NORMAL, Shape, View, uniform
from ..problem import Params, Values
from .row_loss import Classes, LabelLists, Reference, RowLoss

M = 1 << 20
MATRIX_RANK = 2
MARGIN_THREADS = 128  # that share a row in PyTorch's margin losses
CORNER = 1e-5  # this near a hinge's corner, f32 and f64 may fall on different sides
ANYTHING = 1 / torch.finfo(torch.float32).eps


def on_a_grid(x: Tensor) -> None:
    """Differences are exact, so every type finds the same side of a hinge."""
    x.normal_(0, 32).round_().div_(32)


def either_sign(x: Tensor) -> None:
    x.bernoulli_(0.5).mul_(2).sub_(1)


def class_indices(x: View, rows: Shape, indices: str, params: Params) -> View:
    return Classes(
        indices, rows, View.dense(indices, *rows).strides, classes=x.shape[1], ignored=params.get("ignore_index")
    )


def probabilities(x: View, rows: Shape, indices: str, params: Params) -> View:
    return replace(x, domain=uniform(0, 2 / x.shape[1]))


def fractions(x: View, rows: Shape, indices: str, params: Params) -> View:
    return replace(x, domain=uniform(0, 1))


def signs(x: View, rows: Shape, indices: str, params: Params) -> View:
    return replace(View.dense(x.dtype if indices == "i64" else indices, *rows), domain=either_sign)


def label_lists(x: View, rows: Shape, indices: str, params: Params) -> View:
    return LabelLists(indices, x.shape, x.strides)


def nll_loss(
    x: Tensor, targets: Tensor, *, reduction: str, weight: Tensor | None = None, ignore_index: int = -100
) -> Tensor:
    """Beyond two axes PyTorch copies the input anyway, and has no gradient for one that is not contiguous."""
    x = x.contiguous() if x.dim() > MATRIX_RANK else x
    return functional.nll_loss(x, targets, weight, ignore_index=ignore_index, reduction=reduction)


def nothing_cancels(problem: Reference) -> Values:
    return 0, 0


def entropy_sizes(problem: Reference) -> Values:
    return 2, problem.tensors[0].softmax(1).mul_(4 * problem.gain.unsqueeze(1))


def sigmoid_sizes(problem: Reference) -> Values:
    return 0, problem.gain.unsqueeze(1) / problem.tensors[0].shape[1]


def cosine_sizes(problem: Reference) -> Values:
    x1, x2, _ = problem.tensors
    inverse_norms = sum(x.norm(dim=1).clamp_min(1e-6).reciprocal() for x in (x1, x2))
    nearest = (functional.cosine_similarity(x1, x2) - problem.options.get("margin", 0)).abs()
    return 1, (problem.gain * inverse_norms * (1 + ANYTHING * (nearest < CORNER))).unsqueeze(1)


def triplet_sizes(problem: Reference) -> Values:
    (anchor, positive, negative), options = problem.tensors, problem.options
    pairs = ((anchor, positive), (anchor, negative), (positive, negative))
    near, far, across = (
        functional.pairwise_distance(a, b, options.get("p", 2), options.get("eps", 1e-6)) for a, b in pairs
    )
    excess = near + options.get("margin", 1) - (far.minimum(across) if "swap" in options else far)
    nearest = excess.abs().minimum((far - across).abs()) if "swap" in options else excess.abs()
    return near + far, (problem.gain * (1 + ANYTHING * (nearest < CORNER * (1 + far)))).unsqueeze(1)


IGNORING = {"ignore_index": (-100, -1, 1)}
SMOOTHING = {"label_smoothing": (0.125, 0.5, 1.0)}

CROSS_ENTROPY = RowLoss(
    "cross_entropy",
    functional.cross_entropy,
    entropy_sizes,
    targets=class_indices,
    choices={**IGNORING, **SMOOTHING},
    takes_weight=True,
    has_class_axis=True,
)
COSINE = RowLoss(
    "cosine_embedding_loss",
    functional.cosine_embedding_loss,
    cosine_sizes,
    (NORMAL, NORMAL),
    signs,
    {"margin": (-0.25, 0.03125, 0.5)},
)
TRIPLET = RowLoss(
    "triplet_margin_loss",
    functional.triplet_margin_loss,
    triplet_sizes,
    (NORMAL, NORMAL, NORMAL),
    choices={"margin": (0.25, 3.0), "p": (1.0, 1.5, 3.0, math.inf), "eps": (0.0, 2**-10), "swap": (True,)},
)

ROW_LOSSES = [
    replace(CROSS_ENTROPY, name="nll_loss", eager=nll_loss, sizes=nothing_cancels, choices=IGNORING),
    CROSS_ENTROPY,
    replace(CROSS_ENTROPY, name="cross_entropy+soft", targets=probabilities, choices=SMOOTHING),
    COSINE,
    TRIPLET,
    RowLoss(
        "multi_margin_loss",
        functional.multi_margin_loss,
        nothing_cancels,
        (on_a_grid,),
        class_indices,
        {"margin": (0.25, 3.0), "p": (2,)},
        takes_weight=True,
        serial_share=1 / MARGIN_THREADS,
    ),
    RowLoss(
        "multilabel_margin_loss",
        functional.multilabel_margin_loss,
        nothing_cancels,
        (on_a_grid,),
        label_lists,
        serial_share=1 / MARGIN_THREADS,
    ),
    RowLoss(
        "multilabel_soft_margin_loss",
        functional.multilabel_soft_margin_loss,
        sigmoid_sizes,
        targets=fractions,
        takes_weight=True,
    ),
]

ROW_LOSS_CASES = {
    "cross_entropy fwd bf16 4096x128256": CROSS_ENTROPY.fixed("bf16", 4096, 128256, with_grad=False),
    "cross_entropy fwd+grad bf16 4096x128256": CROSS_ENTROPY.fixed("bf16", 4096, 128256),
    "cross_entropy fwd+grad bf16 8192x50257": CROSS_ENTROPY.fixed("bf16", 8192, 50257),
    "cross_entropy fwd+grad f32 256x1000": CROSS_ENTROPY.fixed("f32", 256, 1000),
    "cross_entropy fwd+grad f32 4Mx10": CROSS_ENTROPY.fixed("f32", 4 * M, 10),
    "cross_entropy fwd+grad bf16 8x19x512x1024": CROSS_ENTROPY.fixed("bf16", 8, 19, 512, 1024),
    "triplet fwd+grad f32 32768x512": TRIPLET.fixed("f32", 32768, 512),
    "cosine_embedding fwd+grad f32 32768x512": COSINE.fixed("f32", 32768, 512),
}
