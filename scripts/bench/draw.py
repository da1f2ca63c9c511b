"""Random shapes and layouts, for the sweep and the parity tests."""

from __future__ import annotations

import ctypes
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

from .operands import COMPLEX, FLOATS, FP8, Operand, Shape, View, uniform


class Style(Enum):
    DENSE = "dense"  # and aligned
    ODD = "odd"  # odd extents or offsets
    STRIDED = "strided"  # broadcast, sliced or transposed


def log_uniform(rng: random.Random, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


@dataclass(frozen=True)
class Draw:
    rng: random.Random
    bytes: float  # about how many the problem should touch
    style: Style
    every_form: bool = False  # also the calls that PyTorch has no like of: lists, device scalars, absent outputs

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def rarely(self, probability: float) -> bool:
        """Whether to take one of the forms that only `every_form` allows."""
        return self.every_form and self.chance(probability)

    def shape(self, element_bytes: float) -> Shape:
        least_rank = 2 if self.style is Style.STRIDED else 1
        rank = self.rng.randint(5, 8) if self.chance(0.1) else self.rng.randint(least_rank, 4)
        odd = self.style is not Style.DENSE and self.chance(0.7 if self.style is Style.ODD else 0.3)
        weights = [self.rng.uniform(0.1, 1) for _ in range(rank)]
        weights.sort()  # the longest axis comes last, and makes up for the rounding of the others
        left, extents = self.bytes / element_bytes, []
        for axis, weight in enumerate(weights):
            extent = max(left, 1) ** (weight / sum(weights[axis:]))
            unit = 2 ** max(round(math.log2(extent)) - (2 if extent >= 32 else 0), 0)
            extents.append(round(extent) | 1 if odd else round(extent / unit) * unit)
            left /= extents[-1]
        self.rng.shuffle(extents)
        return tuple(extents)

    def number(self, dtype: str) -> complex:
        """An immediate that the type holds exactly."""
        if dtype in COMPLEX:
            return complex(self.number("f32").real, self.number("f32").real)
        if dtype in FLOATS + FP8:
            return self.rng.randrange(-15, 16, 2) / 8
        return self.rng.randrange(2 if dtype == "mask" else 100)

    def scalar(self, dtype: str, low: float, high: float) -> Operand:
        """An immediate that f32 holds exactly, or one element in device memory."""
        if self.rarely(0.4):
            return replace(View.dense(dtype), domain=uniform(low, high))
        real, imaginary = (ctypes.c_float(self.rng.uniform(low, high)).value for _ in range(2))
        return complex(real, imaginary) if dtype in COMPLEX and self.chance(0.5) else real

    def sliced(self, view: View) -> View:
        axis = self.rng.randrange(1, len(view.shape)) if len(view.shape) > 1 else 0
        extent = view.shape[axis]
        step = self.rng.randint(2, 3) if self.chance(0.3) else 1
        gap = self.rng.choice((extent, self.rng.randint(1, min(extent, 64)))) if step == 1 else 0
        whole = View.dense(view.dtype, *view.shape[:axis], extent * step + gap, *view.shape[axis + 1 :])
        strides = tuple(stride * step if a == axis else stride for a, stride in enumerate(whole.strides))
        return replace(view, strides=strides, offset=view.offset + self.rng.choice((0, gap)) * whole.strides[axis])

    def transposed(self, view: View) -> View:
        axes = list(range(len(view.shape)))
        order = list(axes)
        while order == axes and len(axes) > 1:
            self.rng.shuffle(order)
        stored = View.dense(view.dtype, *(view.shape[axis] for axis in order))
        return replace(view, strides=stored.permuted(*map(order.index, axes)).strides)

    def broadcast(self, view: View) -> View:
        lost = self.rng.sample(range(len(view.shape)), self.rng.randint(1, max(len(view.shape) - 1, 1)))
        shape = [1 if axis in lost else extent for axis, extent in enumerate(view.shape)]
        while shape and shape[0] == 1:
            del shape[0]
        return replace(View.dense(view.dtype, *shape), domain=view.domain)

    def lay_out(
        self, outputs: Sequence[View], inputs: Sequence[View], *, broadcasts: bool
    ) -> tuple[list[View], list[View]]:
        """Gives dense views the layouts of the style. One of them always differs; outputs do less often."""
        views = [*outputs, *inputs]
        chosen = self.rng.randrange(len(outputs) if inputs else 0, len(views))
        offsets = self.style is Style.ODD and (self.chance(0.6) or math.prod(views[chosen].shape) % 2 == 0)
        for k, view in enumerate(views):
            is_input = k >= len(outputs)
            if k != chosen and not self.chance(0.5 if is_input else 0.2):
                continue
            if offsets or self.rarely(0.1):
                view = replace(view, offset=self.rng.randint(1, 15))
            if self.style is Style.STRIDED:
                changes = [self.sliced, self.transposed] + [self.broadcast] * (is_input and broadcasts)
                view = self.rng.choice(changes)(view)
            views[k] = view
        return views[: len(outputs)], views[len(outputs) :]
