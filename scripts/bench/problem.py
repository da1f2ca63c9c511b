"""An operation, a problem posed to it, and the tensors of one call."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch

from . import operands
from .draw import Draw
from .library import MATH_MODES, Call, Library
from .operands import InPlace, Operand, View, describe, views_of

BYTES_PER_US = 3.1e6  # what an H100's memory sustains
LAUNCH_US = 2.0
CACHED_BYTES = 4 << 20  # a smaller problem stays in the cache, and takes CACHED_US at best
CACHED_US = 0.85
ZEROS = (0.0, -0.0)
NAN_AND_ZEROS = (math.nan, *ZEROS)
SPECIAL_VALUES = (math.inf, -math.inf, *NAN_AND_ZEROS)

Values = Sequence[Any]  # tensors, lists of tensors, numbers and None
Params = Mapping[str, Any]
Function = Callable[..., Any]


@dataclass(frozen=True)
class Expected:
    """An output is right within `ulps` of its own type plus `slack` epsilons of the type that it is computed in."""

    value: torch.Tensor
    ulps: float = 0.5
    slack: torch.Tensor | None = None


@dataclass(frozen=True)
class Peer:
    """One way for the peer to solve a problem, ready to run on one set of operands."""

    run: Callable[[], object]
    captures: bool = True


class Operation(ABC):
    """A row of the table. Each family has a subclass."""

    name: str
    group: str
    types: Sequence[str]
    specials: Sequence[float]  # the special values on which it agrees with PyTorch
    rivals_pytorch: bool  # it promises to be as accurate as PyTorch
    compiles = True  # its peer is made of PyTorch calls, which torch.compile can trace
    captures = True  # its peer never waits for the GPU, so it can be timed in a graph
    joins_lists = True  # the items of its lists broadcast to the output's, so the reference may take them as one
    jit_weight = 1  # how long its kernels take to compile, beside most
    operand_names: Sequence[str] = ()  # if it has so many that a problem reads better with those present named

    @property
    def symbol(self) -> str:
        """Rows named `max` and `max+index` both call ptxelem_max."""
        return self.name.partition("+")[0]

    @abstractmethod
    def draw(self, draw: Draw, dtype: str) -> Problem: ...

    @abstractmethod
    def arguments(self, outputs: Values, inputs: Values, params: Params) -> Values:
        """Of the C function, up to the options."""

    @abstractmethod
    def peer(self, problem: Problem, outputs: Values, inputs: Values) -> Values:
        """Runs PyTorch, into the outputs that are not None where it can, and gives its results."""

    @abstractmethod
    def expect(self, problem: Problem, outputs: Values, inputs: Values) -> Sequence[Expected]:
        """The right outputs for a part of the problem, cut along an axis that is not in params["axes"]."""

    def has_peer(self, dtype: str) -> bool:
        return dtype in self.types

    def canonical(self, problem: Problem, outputs: Values) -> Values:
        """Where several results are right, the one to compare."""
        return outputs

    def peers(self, problem: Problem, tensors: Tensors) -> Sequence[Peer]:
        """The fastest of these counts."""
        return [Peer(partial(self.peer, problem, tensors.outputs, tensors.inputs), self.captures)]

    def arithmetic_us(self, problem: Problem) -> float:
        """At the best rate of the units that do it, where that may take longer than the memory."""
        return 0

    def bytes_unread(self, problem: Problem) -> int:
        """Of an output that is posed as an input only so that the check sees what it held."""
        return 0

    def labels(self, problem: Problem) -> Sequence[str]:
        """The sweep gives a mean for each label."""
        return ()


@dataclass(frozen=True)
class Tensors:
    outputs: Values
    inputs: Values


@dataclass(frozen=True)
class Problem:
    op: Operation
    outputs: Sequence[Operand]
    inputs: Sequence[Operand]
    params: Params = field(default_factory=dict)

    def __str__(self) -> str:
        params = (f"{name}={value}".replace(" ", "") for name, value in self.params.items())
        if names := self.op.operand_names:
            given = (f"{name}={describe(x)}" for name, x in zip(names, (*self.outputs, *self.inputs)) if x is not None)
            return " ".join([self.op.name, *given, *(param for param in params if not param.startswith("axes="))])
        return " ".join([self.op.name, *map(describe, self.outputs), "<-", *map(describe, self.inputs), *params])

    @property
    def in_place(self) -> int:
        """How many of the outputs are inputs too."""
        return sum(isinstance(x, InPlace) for x in self.inputs)

    @property
    def bytes_written(self) -> int:
        return sum(view.bytes_touched for output in self.outputs for view in views_of(output))

    @property
    def bytes_read(self) -> int:
        inputs = (self.outputs[x.output] if isinstance(x, InPlace) else x for x in self.inputs)
        return sum(view.bytes_touched for x in inputs for view in views_of(x))

    @property
    def bytes(self) -> int:
        return self.bytes_read + self.bytes_written

    @property
    def limit_us(self) -> float:
        arithmetic_us = self.op.arithmetic_us(self)
        if self.bytes < CACHED_BYTES:
            return max(CACHED_US, arithmetic_us)
        return max((self.bytes - self.op.bytes_unread(self)) / BYTES_PER_US, arithmetic_us) + LAUNCH_US

    def tensors(self, copies: int = 1, *, empty: bool = False) -> list[Tensors]:
        """Sets of operands: random inputs, and outputs with every bit set. Empty ones have no memory."""

        def make(operand: Operand, *, read: bool) -> Values:
            if isinstance(operand, Sequence):
                return [list(items) for items in zip(*(make(view, read=read) for view in operand))]
            if not isinstance(operand, View):
                return [operand] * copies
            rows = operand.allocate(copies, "meta" if empty else operands.DEVICE)
            if not empty and read:
                operand.randomize(rows)
            elif not empty:
                poison(rows)
            return [operand.over(row) for row in rows.unbind()]

        outputs = [make(y, read=k < self.in_place) for k, y in enumerate(self.outputs)]
        inputs = [outputs[x.output] if isinstance(x, InPlace) else make(x, read=True) for x in self.inputs]
        return [Tensors([y[n] for y in outputs], [x[n] for x in inputs]) for n in range(copies)]

    def call(self, library: Library, tensors: Tensors) -> Call:
        arguments = self.op.arguments(tensors.outputs, tensors.inputs, self.params)
        mode = MATH_MODES.index(self.params.get("math", "default"))
        return Call(library, self.op.symbol, arguments, math=mode, portable=self.params.get("portable", False))


def memory_of(tensor: torch.Tensor) -> torch.Tensor:
    """The bytes of the whole allocation behind a view."""
    return torch.empty(0, dtype=torch.uint8, device=tensor.device).set_(tensor.untyped_storage())


def poison(tensor: torch.Tensor) -> None:
    memory_of(tensor).fill_(0xFF)


def widen(x: torch.Tensor) -> torch.Tensor:
    if x.is_complex():
        return x.to(torch.complex128)
    return x.double() if x.is_floating_point() else x


def as_sequence(results: object) -> Values:
    return results if isinstance(results, tuple) else (results,)
