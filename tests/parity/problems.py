"""Random problems in every form that the API takes, checked element by element and for stray writes."""

import random

import torch

from scripts.bench.check import MismatchError, run_and_check
from scripts.bench.draw import Draw, Style, log_uniform
from scripts.bench.operands import FLOATS, views_of
from scripts.bench.problem import memory_of

LEAST_BYTES, MOST_BYTES = 16, 16 << 20


def draw(op, seed, number):
    rng = random.Random(f"{seed} {op.name} {number}")
    size = log_uniform(rng, LEAST_BYTES, MOST_BYTES)
    return op.draw(Draw(rng, size, rng.choice(list(Style)), every_form=True), op.types[number % len(op.types)])


def tensors_in(values):
    for value in values:
        if isinstance(value, list):
            yield from value
        elif isinstance(value, torch.Tensor):
            yield value


def plant(specials, tensor, rng):
    """Special values go at the start, where those of different operands meet, and at a few other places."""
    for count in range(6):
        index = tuple(rng.randrange(extent if count % 2 else min(extent, 2)) for extent in tensor.shape)
        tensor[index].fill_(rng.choice(specials))


def bytes_of(tensor, memory):
    """The bytes of the tensor's elements within a copy of its allocation."""
    size = tensor.element_size()
    strides = [stride * size for stride in tensor.stride()]
    return memory.as_strided((*tensor.shape, size), (*strides, 1), tensor.storage_offset() * size)


def check(problem, library, seed):
    rng = random.Random(seed)
    torch.manual_seed(rng.getrandbits(32))
    [tensors] = problem.tensors()
    types = {view.dtype for operand in (*problem.outputs, *problem.inputs) for view in views_of(operand)}
    if problem.op.specials and types & set(FLOATS) and rng.random() < 0.5:
        for x in tensors_in(tensors.inputs):
            if x.is_floating_point() and x.dim():
                plant(problem.op.specials, x, rng)

    outputs = list(tensors_in(tensors.outputs))
    inputs = list(tensors_in(x for x in tensors.inputs if not any(x is y for y in tensors.outputs)))
    before = [memory_of(x).clone() for x in outputs + inputs]
    run_and_check(problem, tensors, problem.call(library, tensors))

    for y, memory in zip(outputs, before):
        bytes_of(y, memory).copy_(bytes_of(y, memory_of(y)))
    if not torch.equal(torch.cat(before), torch.cat([memory_of(x) for x in outputs + inputs])):
        raise MismatchError("it wrote to an input, or between or beside the elements of an output")
