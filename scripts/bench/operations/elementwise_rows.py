"""Ternary operations and their gradients, transforms, binary operations and casts, a row each."""

from __future__ import annotations

import torch
from torch import Tensor

from ..operands import COMPLEX, FLOATS, FP8, INTEGERS, coarse, nonzero, uniform
from ..problem import NAN_AND_ZEROS, ZEROS, Function, Values
from .elementwise import Cast, Map

FIELDS = FLOATS + COMPLEX
STORED = (*FIELDS, *INTEGERS, "mask")
CASTS = [
    *(f"{source}>{target}" for source in FLOATS + FP8 for target in FLOATS + FP8 if source != target),
    *(pair for a in FLOATS for b in (*INTEGERS, "mask") for pair in (f"{a}>{b}", f"{b}>{a}")),
]


def copy(x: Tensor, out: Tensor | None) -> Tensor:
    return x.clone(memory_format=torch.contiguous_format) if out is None else out.copy_(x)


def masked(keep: Tensor, dy: Tensor, out: Tensor | None) -> Tensor:
    return torch.where(keep, dy, dy.new_zeros(()), out=out)


def clamp_backward(dy: Tensor, x: Tensor, lo: Tensor, hi: Tensor, out: Values) -> Values:
    """PyTorch's own formulas, as are the other gradients."""
    keeps = (x >= lo) & (x <= hi), (x < lo) & (lo < hi), (x > hi) | (hi < lo)
    return tuple(masked(keep, dy, gradient) for keep, gradient in zip(keeps, out))


def addcmul_backward(dy: Tensor, b: Tensor, c: Tensor, scale: float, out: Values) -> Values:
    return copy(dy, out[0]), torch.mul(dy, c * scale, out=out[1]), torch.mul(dy, b * scale, out=out[2])


def addcdiv_backward(dy: Tensor, b: Tensor, c: Tensor, scale: float, out: Values) -> Values:
    return copy(dy, out[0]), torch.mul(dy, scale / c, out=out[1]), torch.mul(-dy, scale * b / (c * c), out=out[2])


TERNARY = [
    Map("clamp", "x lo hi", torch.clamp, group="ternary", numbers="lo hi"),
    Map(
        "fma",
        "a b c",
        lambda a, b, c, out: torch.addcmul(c, a, b, out=out),
        group="ternary",
        slack=lambda a, b, c: (a * b).abs() + c.abs(),
    ),
    Map(
        "addcmul",
        "a b c",
        lambda a, b, c, scale, out: torch.addcmul(a, b, c, value=scale, out=out),
        "scale",
        group="ternary",
        slack=lambda a, b, c, scale: a.abs() + 2 * (scale * b * c).abs(),
    ),
    Map(
        "addcdiv",
        "a b c",
        lambda a, b, c, scale, out: torch.addcdiv(a, b, c, value=scale, out=out),
        "scale",
        group="ternary",
        domains={"c": nonzero},
        slack=lambda a, b, c, scale: a.abs() + 3 * (scale * b / c).abs(),
        foreach=lambda a, b, c, scale: torch._foreach_addcdiv_(a, b, c, value=scale),
    ),
    Map("where", "cond:mask a b", torch.where, group="ternary", types=STORED),
]

GRADIENTS = [
    Map("clamp_backward", "dy x lo hi", clamp_backward, outputs="dx dlo dhi", domain=coarse),
    Map(
        "fma_backward",
        "dy a b",
        lambda dy, a, b, out: (torch.mul(dy, b, out=out[0]), torch.mul(dy, a, out=out[1]), copy(dy, out[2])),
        outputs="da db dc",
        slack=1,
    ),
    Map("addcmul_backward", "dy b c", addcmul_backward, "scale", "da db dc", slack=2),
    Map("addcdiv_backward", "dy b c", addcdiv_backward, "scale", "da db dc", domains={"c": nonzero}, slack=6),
    Map(
        "where_backward",
        "dy cond:mask",
        lambda dy, cond, out: (masked(cond, dy, out[0]), torch.where(cond, dy.new_zeros(()), dy, out=out[1])),
        outputs="da db",
    ),
]

TRANSFORMS = [
    Map(
        "fill",
        "value",
        lambda value, out: out.fill_(value),
        types=STORED,
        numbers="value",
        number_share=1,
        reference=torch.clone,
    ),
    Map("copy", "x", copy, types=STORED + FP8, specials=NAN_AND_ZEROS),
    Cast("cast", "x", copy, "scale", types=CASTS, specials=ZEROS),
    Map("scale", "x", torch.mul, "alpha", types=FIELDS, slack=2),
    Map(
        "add_scaled",
        "y x",
        lambda y, x, alpha, out: torch.add(y, x, alpha=alpha, out=out),
        "alpha",
        types=FIELDS,
        updates=True,
        slack=lambda y, x, alpha: 2 * y.abs() + 3 * (alpha * x).abs(),
    ),
    Map(
        "axpby",
        "y x",
        lambda y, x, alpha, beta, out: torch.mul(y, beta, out=out).add_(x, alpha=alpha),
        "alpha beta",
        types=FIELDS,
        updates=True,
        slack=lambda y, x, alpha, beta: 3 * ((beta * y).abs() + (alpha * x).abs()),
    ),
    Map("negate", "x", torch.neg, types=FIELDS),
    Map("square", "x", torch.square, types=FIELDS, reference=lambda x: x * x, slack=2),
    Map("reciprocal", "x", torch.reciprocal, types=FIELDS, domain=nonzero, slack=4),
    Map("add", "a b", torch.add, types=FIELDS, numbers="b", slack=1),
    Map("subtract", "a b", torch.sub, types=FIELDS, numbers="b", slack=1),
    Map("multiply", "a b", torch.mul, types=FIELDS, numbers="b", slack=2),
    Map("divide", "a b", torch.div, types=FIELDS, domains={"b": nonzero}, numbers="b", slack=4),
]


def comparison(name: str, eager: Function) -> Map:
    return Map(name, "a b", eager, outputs="y:mask", types=(*FLOATS, "i32", "i64"), domain=coarse, numbers="b")


def fuzzy(name: str, eager: Function) -> Map:
    return Map(
        name, "a b", eager, domain=uniform(0, 1), slack=lambda a, b: 1 + a.abs() + b.abs(), specials=NAN_AND_ZEROS
    )


def one_minus(x: Tensor, out: Tensor | None) -> Tensor:
    return torch.sub(1, x, out=out)


BINARY = [
    Map("one_minus", "x", one_minus, slack=1),
    Map("min", "a b", torch.minimum),
    Map("max", "a b", torch.maximum),
    Map("add_relu", "a b", lambda a, b, out: torch.add(a, b, out=out).relu_(), numbers="b", slack=1),
    comparison("equal", torch.eq),
    comparison("not_equal", torch.ne),
    comparison("less", torch.lt),
    comparison("less_equal", torch.le),
    comparison("greater", torch.gt),
    comparison("greater_equal", torch.ge),
    fuzzy("fuzzy_or", lambda a, b, out: torch.addcmul(a + b, a, b, value=-1, out=out)),
    fuzzy("fuzzy_nand", lambda a, b, out: one_minus(a * b, out)),
    fuzzy("fuzzy_nor", lambda a, b, out: torch.mul(1 - a, 1 - b, out=out)),
    fuzzy("fuzzy_xor", lambda a, b, out: torch.addcmul(a + b, a, b, value=-2, out=out)),
]

ELEMENTWISE = [*TERNARY, *GRADIENTS, *TRANSFORMS, *BINARY]
