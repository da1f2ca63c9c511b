"""Elementary functions, activations and the activations' gradients, a row each.

An activation's bound is one that PyTorch's kernels meet too; tests/parity also compares their accuracy directly.
References are written out where PyTorch's f64 kernel cancels, or has an f32 constant.
"""

from __future__ import annotations

import math
from functools import partial

import torch
from torch import Tensor

from ..operands import normal, uniform
from ..problem import NAN_AND_ZEROS, ZEROS, Function
from .elementwise import Map

POSITIVE = uniform(0.01, 100)
GELU_SCALE, GELU_CUBIC = math.sqrt(2 / math.pi), 0.044715


def aten(name: str, **keywords: object) -> Function:
    """One of PyTorch's operators, in its out= form if there is an output."""
    operator = getattr(torch.ops.aten, name)
    if name.endswith("_backward"):
        plain, into, key = operator.default, operator.grad_input, "grad_input"
    else:
        plain, into, key = operator.default, operator.out, "out"
    return lambda *inputs, out: plain(*inputs, **keywords) if out is None else into(*inputs, **keywords, **{key: out})


def normal_cdf(x: Tensor) -> Tensor:
    return torch.special.erfc(-x / math.sqrt(2)) / 2


def gelu_logit(x: Tensor) -> Tensor:
    """(1 + tanh(u))/2 is sigmoid(2u)."""
    return 2 * GELU_SCALE * (x + GELU_CUBIC * x * x * x)


def gelu_tanh_gradient(dy: Tensor, x: Tensor) -> Tensor:
    logit, slope = gelu_logit(x), 2 * GELU_SCALE * (1 + 3 * GELU_CUBIC * x * x)
    return dy * logit.sigmoid() * (1 + x * slope * (-logit).sigmoid())


def hard_sigmoid(x: Tensor) -> Tensor:
    return ((x + 3) / 6).clamp(0, 1)


def gradient_slack(dy: Tensor, x: Tensor, *scalars: float) -> Tensor:
    return 4 * dy.abs() * (1 + x.abs())


ELEMENTARY = [
    Map("abs", "x", torch.abs),
    Map("ceil", "x", torch.ceil, domain=normal(10)),
    Map("floor", "x", torch.floor, domain=normal(10)),
    Map("is_finite", "x", lambda x, out: torch.isfinite(x), outputs="y:mask", domain=lambda x: x.normal_(1).log_()),
    Map("sqrt", "x", torch.sqrt, domain=POSITIVE, ulps=2),
    Map("rsqrt", "x", torch.rsqrt, domain=POSITIVE, ulps=2),
    Map("exp", "x", torch.exp, domain=normal(3), ulps=2),
    Map("log", "x", torch.log, domain=POSITIVE, ulps=2),
    Map("pow", "a b", torch.pow, domains={"a": uniform(0.1, 4), "b": normal(2)}, numbers="b", ulps=4),
]

activation = partial(Map, domain=normal(4), ulps=2, slack=4, specials=NAN_AND_ZEROS, rivals_pytorch=True)
gradient = partial(activation, domains={"dy": normal()}, slack=gradient_slack, specials=ZEROS)

ACTIVATIONS = [
    Map("relu", "x", lambda x, out: torch.clamp_min(x, 0, out=out), rivals_pytorch=True),
    Map("leaky_relu", "x", aten("leaky_relu"), "slope", slack=1, rivals_pytorch=True),
    activation("hard_sigmoid", "x", aten("hardsigmoid"), reference=hard_sigmoid),
    activation("hard_swish", "x", aten("hardswish"), reference=lambda x: x * hard_sigmoid(x)),
    Map("tanh", "x", torch.tanh, domain=normal(2), ulps=2, rivals_pytorch=True),
    activation("sigmoid", "x", torch.sigmoid),
    activation("silu", "x", aten("silu")),
    activation("gelu", "x", aten("gelu"), reference=lambda x: x * normal_cdf(x), slack=lambda x: 2 * x.abs()),
    activation(
        "gelu_tanh",
        "x",
        aten("gelu", approximate="tanh"),
        reference=lambda x: x * gelu_logit(x).sigmoid(),
        slack=lambda x: 2 * x.abs(),
    ),
    activation("softplus", "x", aten("softplus"), "sharpness threshold", slack=32),
]

GRADIENTS = [
    Map("relu_backward", "dy x", aten("threshold_backward", threshold=0), rivals_pytorch=True),
    Map(
        "leaky_relu_backward",
        "dy x",
        aten("leaky_relu_backward", self_is_result=False),
        "slope",
        slack=1,
        rivals_pytorch=True,
    ),
    gradient(
        "hard_sigmoid_backward",
        "dy x",
        aten("hardsigmoid_backward"),
        reference=lambda dy, x: torch.where(x.abs() < 3, dy / 6, 0),
    ),
    gradient(
        "hard_swish_backward",
        "dy x",
        lambda dy, x, out: torch.ops.aten.hardswish_backward.default(dy, x),
        reference=lambda dy, x: dy * torch.where(x <= -3, 0, torch.where(x < 3, (2 * x + 3) / 6, 1)),
    ),
    gradient("tanh_backward", "dy y", aten("tanh_backward"), domains={"y": uniform(-1, 1)}),
    gradient("sigmoid_backward", "dy y", aten("sigmoid_backward"), domains={"y": uniform(0, 1)}),
    gradient("silu_backward", "dy x", aten("silu_backward")),
    gradient(
        "gelu_backward",
        "dy x",
        aten("gelu_backward"),
        reference=lambda dy, x: dy * (normal_cdf(x) + x * torch.exp(-x * x / 2) / math.sqrt(2 * math.pi)),
    ),
    gradient("gelu_tanh_backward", "dy x", aten("gelu_backward", approximate="tanh"), reference=gelu_tanh_gradient),
    gradient("softplus_backward", "dy x", aten("softplus_backward"), "sharpness threshold"),
]

FUNCTIONS = [*ELEMENTARY, *ACTIVATIONS, *GRADIENTS]
