"""Compares outputs with the reference element by element, on the GPU, a slab at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import torch

from .operands import InPlace, views_of
from .problem import Expected, Problem, Tensors, Values, widen

SLAB_ELEMENTS = 1 << 24
F64_EXPONENT_BITS = 0x7FF << 52


class MismatchError(Exception):
    """An output is outside its bound."""


def ulp(values: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """The spacing of `dtype` at each f64 or complex value."""
    info = torch.finfo(dtype)
    return (values.abs().clamp_min(info.tiny).view(torch.int64) & F64_EXPONENT_BITS).view(torch.float64) * info.eps


def bound(expected: Expected, dtype: torch.dtype, *, in_f64: bool) -> torch.Tensor:
    ulps, epsilon = expected.ulps, torch.finfo(torch.float64 if in_f64 else torch.float32).eps
    if torch.finfo(dtype).bits == 64:  # the reference is no better than the result, and may err the other way
        ulps, epsilon = 2 * ulps - 0.5, 2 * epsilon
    allowed = ulps * ulp(expected.value, dtype)
    return allowed if expected.slack is None else allowed + epsilon * expected.slack.nan_to_num(0, 0)


def is_right(got: torch.Tensor, expected: Expected, *, in_f64: bool) -> torch.Tensor:
    value = expected.value
    if not (got.is_floating_point() or got.is_complex()):
        return (got.view(torch.uint8) if got.dtype == torch.bool else got).long() == value.long()
    wide, allowed = widen(got), bound(expected, got.dtype, in_f64=in_f64)
    close = ((wide - value).abs() <= allowed) & value.isfinite()
    if got.is_complex() or close.all():
        return close
    overflows = wide.isinf() & (wide == (value + allowed.copysign(value)).to(got.dtype).double())
    return close | overflows | (wide.isnan() & value.isnan())


def joined(values: Values, leader: Values) -> Values:
    """Each list as one flat tensor, with its items broadcast to those of the leading output."""
    return [
        torch.cat([item.expand_as(y).flatten() for item, y in zip(x, leader)]) if isinstance(x, list) else x
        for x in values
    ]


def free_axes(problem: Problem, rank: int) -> list[int]:
    """Those on which results are independent, counted from the end."""
    return [axis - rank for axis in range(rank) if axis not in problem.params.get("axes", ())]


def is_cut_into_slabs(problem: Problem) -> bool:
    views = (view for operand in (*problem.outputs, *problem.inputs) for view in views_of(operand))
    return bool(free_axes(problem, max(len(view.shape) for view in views)))


def slabs(problem: Problem, outputs: Values, inputs: Values) -> Iterator[tuple[str, Values, Values]]:
    """Cuts the operands along the longest axis on which results are independent."""
    tensors = [x for x in (*outputs, *inputs) if isinstance(x, torch.Tensor)]
    shape = max((x.shape for x in tensors), key=lambda shape: (math.prod(shape), len(shape)))
    free = free_axes(problem, len(shape))
    if math.prod(shape) <= SLAB_ELEMENTS or not free:
        yield "", outputs, inputs
        return
    axis = max(free, key=lambda axis: int(shape[axis]))
    step = max(shape[axis] * SLAB_ELEMENTS // math.prod(shape), 1)

    def cut(values: Values, start: int) -> Values:
        length = min(step, shape[axis] - start)
        return [
            x.narrow(axis, start, length)
            if isinstance(x, torch.Tensor) and x.dim() >= -axis and x.size(axis) > 1
            else x
            for x in values
        ]

    for start in range(0, shape[axis], step):
        yield f" of the slab from {start} on axis {len(shape) + axis}", cut(outputs, start), cut(inputs, start)


def complaint(got: torch.Tensor, expected: Expected, right: torch.Tensor, inputs: Values, slab: str) -> str:
    index = tuple(int(i) for i in torch.unravel_index(right.flatten().byte().argmin().cpu(), right.shape))

    def at(x: object) -> object:
        if not isinstance(x, torch.Tensor):
            return "..." if isinstance(x, list) else x
        fits = all(extent in (1, whole) for extent, whole in zip(reversed(x.shape), reversed(right.shape)))
        return widen(x.expand(right.shape)[index]).item() if fits and x.dim() <= right.dim() else "..."

    return (
        f"{int((~right).sum())} of {right.numel()} elements wrong; at {list(index)}{slab} "
        f"got {at(got)}, expected {at(expected.value)}, from {[at(x) for x in inputs]}"
    )


def run_and_check(problem: Problem, tensors: Tensors, run: Callable[[], object]) -> None:
    leader = next(y for y in tensors.outputs if y is not None)
    inputs = joined(tensors.inputs, leader) if problem.op.joins_lists else tensors.inputs
    if problem.in_place:
        inputs = [x.clone() if isinstance(given, InPlace) else x for x, given in zip(inputs, problem.inputs)]
    run()
    outputs = joined(tensors.outputs, leader)
    in_f64 = any(y is not None and y.dtype in (torch.float64, torch.complex128) for y in outputs)
    for slab, results, sources in slabs(problem, outputs, inputs):
        pairs = zip(problem.op.canonical(problem, results), problem.op.expect(problem, results, sources))
        for k, (got, expected) in enumerate(pairs):
            if got is None:
                continue
            right = is_right(got, expected, in_f64=in_f64)
            if not right.all():
                raise MismatchError(f"output {k}: {complaint(got, expected, right, sources, slab)}")
