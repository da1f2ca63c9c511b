"""Errors against an f64 reference, beside PyTorch's own."""

import random
from dataclasses import replace

import torch

from scripts.bench.check import MismatchError, ulp
from scripts.bench.draw import Draw, Style
from scripts.bench.operands import View, normal, uniform
from scripts.bench.problem import Problem

TYPES = ("f16", "bf16", "f32")  # f64 would need a wider reference
SAMPLES = 1 << 20
SAMPLING_NOISE = 1.05  # between the worst errors of two equally good methods
SUM_ELEMENTS = 1 << 30
SUM_TRIALS = 256


def errors(problem, library, tensors, exact):
    """Ours and PyTorch's."""
    problem.call(library, tensors)()
    [ours], [theirs] = tensors.outputs, problem.op.peer(problem, [None], tensors.inputs)
    return [(y.double() - exact).abs() for y in (ours, theirs)]


def check_function(op, dtype, library):
    torch.manual_seed(0)
    outputs, inputs = op.dense(dtype, SAMPLES)
    problem = Problem(op, outputs, inputs + op.draw_scalars(Draw(random.Random(0), 0, Style.DENSE), dtype))
    [tensors] = problem.tensors()
    [expected] = op.expect(problem, tensors.outputs, tensors.inputs)
    spacing = ulp(expected.value, tensors.outputs[0].dtype)
    ours, theirs = (error / spacing for error in errors(problem, library, tensors, expected.value))
    worst, peer_worst = ours.max().item(), theirs.max().item()
    if not worst <= peer_worst * SAMPLING_NOISE:
        at = [x[ours.argmax()].item() if isinstance(x, torch.Tensor) else x for x in tensors.inputs]
        raise MismatchError(f"{worst:.3g} ulps off at {at}, but PyTorch's worst is {peer_worst:.3g}")
    return f"{dtype} {worst:.3g}/{peer_worst:.3g}".ljust(20)


def check_long_sum(op, library):
    """One sum's error is luck, so this compares root mean squares, in ulps of the typical result."""
    torch.manual_seed(0)
    figures = []
    for name, domain in {"positive": uniform(0, 1), "zero-mean": normal()}.items():
        x = replace(View.dense("f32", SUM_ELEMENTS), domain=domain)
        problem = replace(op.dense("f32", x.shape, (0,)), inputs=[x])
        trials = []
        for _ in range(SUM_TRIALS):
            [tensors] = problem.tensors()
            exact = sum(part.sum(dtype=torch.float64) for part in tensors.inputs[0].chunk(16))
            trials.append([value.item() for value in (*errors(problem, library, tensors, exact), exact)])
        ours, theirs, typical = torch.tensor(trials, dtype=torch.float64).square().mean(0).sqrt()
        ours, theirs = (float(error / ulp(typical, torch.float32)) for error in (ours, theirs))
        if not ours <= theirs:
            raise MismatchError(f"{name} values: {ours:.2f} ulps off, but PyTorch is {theirs:.2f} off")
        figures.append(f"2^30 {name} (rms) {ours:.2f}/{theirs:.2f}")
    return "  ".join(figures)
