"""Reductions, top-k and softmax, a row each."""

from __future__ import annotations

import ctypes
import math
from functools import partial

import torch
from torch import Tensor

from ..operands import COMPLEX, FLOATS, INTEGERS, NORMAL, Domain, Shape, normal, uniform
from ..problem import NAN_AND_ZEROS, Function, Operation, Values
from .reduction import Axes, Reduce, SharedSum, Softmax, Topk, length

ORDERED = FLOATS + INTEGERS


def along(function: Function) -> Function:
    return lambda x, axes, out: function(x, dim=axes, keepdim=True, out=out)


def values_along(function: Function) -> Function:
    return lambda x, axes, out: function(x, dim=axes, keepdim=True, out=out[0])


def indexed_along(function: Function) -> Function:
    return lambda x, axes, out: function(x, axes[0], keepdim=True, out=None if out[0] is None else out)


def along_one_or_all(function: Function) -> Function:
    return lambda x, axes, out: function(x, axes[0] if len(axes) == 1 else None, keepdim=True, out=out)


def norm(order: float) -> Function:
    return along(partial(torch.linalg.vector_norm, ord=order))


def total(x: Tensor, axes: Shape, out: Tensor | None) -> Tensor:
    return torch.sum(x, axes, keepdim=True, dtype=x.dtype, out=out)


def product(x: Tensor, axes: Shape, out: Tensor | None) -> Tensor:
    if len(axes) > 1:
        return torch.prod(x, dtype=x.dtype).reshape([1] * len(axes))
    return torch.prod(x, axes[0], keepdim=True, dtype=x.dtype, out=out)


def truth(function: Function) -> Function:
    """PyTorch gives u8 for u8, unless the output is given."""
    return lambda x, axes, out: function(x, dim=axes, keepdim=True, out=out).bool()


def near_one(n: int) -> Domain:
    """Factors of either sign whose product stays in range."""
    return lambda x: x.normal_(0, 1 / math.sqrt(n)).exp_().copysign_(torch.randn_like(x))


def mostly(value: int, n: int) -> Domain:
    """0 or 1, with the other in about half of all rows."""
    return lambda x: x.bernoulli_(0.7 / n).ne_(value)


def itself(x: Tensor, axes: Shape, y: Tensor) -> Tensor:
    return y


def moments(x: Tensor, axes: Shape, var: Tensor, mean: Tensor) -> Values:
    size = x.abs().mean(axes, keepdim=True)
    return var + size * var.sqrt(), size


REDUCE = [
    Reduce("sum", total, types=ORDERED + COMPLEX, magnitude=lambda x, axes, y: x.abs().sum(axes, keepdim=True)),
    Reduce(
        "prod",
        product,
        axes=Axes.ONE_OR_ALL,
        domain=near_one,
        magnitude=lambda x, axes, y: y.abs() * math.sqrt(length(x.shape, axes)),
        specials=NAN_AND_ZEROS,
    ),
    Reduce(
        "mean",
        along(torch.mean),
        types=FLOATS + COMPLEX,
        magnitude=lambda x, axes, y: x.abs().mean(axes, keepdim=True),
    ),
    SharedSum(
        "shared_sum",
        lambda x, before, out: torch.add(before, x.sum(dtype=x.dtype), out=out),
        types=("f32", "f64", "i32", "i64"),
        axes=Axes.ALL,
    ),
    Reduce("reduce_max", values_along(torch.amax), "values -", ORDERED),
    Reduce("reduce_min", values_along(torch.amin), "values -", ORDERED),
    Reduce("reduce_max+index", indexed_along(torch.max), "values indices:index", ORDERED, Axes.ONE),
    Reduce("reduce_min+index", indexed_along(torch.min), "values indices:index", ORDERED, Axes.ONE),
    Reduce("argmax", along_one_or_all(torch.argmax), "indices:index", ORDERED, Axes.ONE_OR_ALL),
    Reduce("argmin", along_one_or_all(torch.argmin), "indices:index", ORDERED, Axes.ONE_OR_ALL),
    Reduce("max_abs", norm(math.inf)),
    Reduce("any", truth(torch.any), "y:mask", (*ORDERED, "mask"), domain=partial(mostly, 0)),
    Reduce("all", truth(torch.all), "y:mask", (*ORDERED, "mask"), domain=partial(mostly, 1)),
    Reduce(
        "var_mean",
        lambda x, axes, out: torch.var_mean(x, axes, correction=0, keepdim=True),
        "var mean",
        domain=lambda n: normal(1, 3),
        magnitude=moments,
        extras=[ctypes.c_double(0)],
        specials=NAN_AND_ZEROS,
    ),
    Reduce("norm_l1", norm(1), magnitude=itself),
    Reduce("norm_l2", norm(2), magnitude=itself),
    Reduce("logsumexp", along(torch.logsumexp), domain=lambda n: normal(3), magnitude=lambda x, axes, y: 1 + y.abs()),
]


def log_softmax(x: Tensor, scale: float, axes: Shape) -> Values:
    logits = scale * x
    normalizer = logits.logsumexp(axes, keepdim=True)
    return logits - normalizer, 1 + (logits.abs() + normalizer.abs()) / 2


def softmax(x: Tensor, scale: float, axes: Shape) -> Values:
    logarithm, magnitude = log_softmax(x, scale, axes)
    y = logarithm.exp()
    return y, y * magnitude


def softmax_backward(dy: Tensor, y: Tensor, scale: float, axes: Shape) -> Values:
    terms = dy * y
    dx = scale * (terms - y * terms.sum(axes, keepdim=True))
    return dx, scale * (terms.abs() + y * terms.abs().sum(axes, keepdim=True))


def log_softmax_backward(dy: Tensor, y: Tensor, scale: float, axes: Shape) -> Values:
    p = y.exp()
    return scale * (dy - p * dy.sum(axes, keepdim=True)), scale * (dy.abs() + p * dy.abs().sum(axes, keepdim=True))


SOFTMAX = [
    Softmax("softmax", torch.softmax, softmax, lambda n: [normal(3)], specials=(-math.inf, *NAN_AND_ZEROS)),
    Softmax("log_softmax", torch.log_softmax, log_softmax, lambda n: [normal(3)], specials=(-math.inf, *NAN_AND_ZEROS)),
    Softmax(
        "softmax_backward",
        lambda dy, y, axis: torch._softmax_backward_data(dy, y, axis, y.dtype),
        softmax_backward,
        lambda n: [NORMAL, uniform(0, 2 / n)],
    ),
    Softmax(
        "log_softmax_backward",
        lambda dy, y, axis: torch._log_softmax_backward_data(dy, y, axis, y.dtype),
        log_softmax_backward,
        lambda n: [NORMAL, uniform(-math.log(n) - 2, -math.log(n))],
    ),
]

REDUCTIONS: list[Operation] = [*REDUCE, Topk(), *SOFTMAX]
