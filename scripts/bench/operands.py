"""Operands as descriptions, which need no GPU, and the random tensors made from them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Union

import torch

# In the order of ptxelem_dtype.
DTYPES = {
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
    "e4m3": torch.float8_e4m3fn,
    "e5m2": torch.float8_e5m2,
    "c64": torch.complex64,
    "c128": torch.complex128,
    "i8": torch.int8,
    "i16": torch.int16,
    "i32": torch.int32,
    "i64": torch.int64,
    "u8": torch.uint8,
    "u16": torch.uint16,
    "u32": torch.uint32,
    "u64": torch.uint64,
    "mask": torch.bool,
}
FLOATS = ("f16", "bf16", "f32", "f64")
FP8 = ("e4m3", "e5m2")
COMPLEX = ("c64", "c128")
INTEGERS = ("i8", "i16", "i32", "i64", "u8")  # PyTorch has few operations on the wider unsigned types

DEVICE = "cuda"
SECTOR_BYTES = 32
ALLOCATION_BYTES = 512  # the alignment of PyTorch's allocations

Shape = tuple[int, ...]
Domain = Callable[[torch.Tensor], object]  # fills a floating tensor, a row for each copy of the operand


def normal(deviation: float = 1, mean: float = 0) -> Domain:
    return lambda x: x.normal_(mean, deviation)


def uniform(low: float, high: float) -> Domain:
    return lambda x: x.uniform_(low, high)


def coarse(x: torch.Tensor) -> None:
    """Few distinct values, so that ties are common."""
    x.normal_(0, 2).round_()


def nonzero(x: torch.Tensor) -> None:
    x.normal_()
    x.add_(x.sgn(), alpha=0.25).masked_fill_(x == 0, 1)


NORMAL = normal()  # the default, which for integers and masks means every value


@dataclass(frozen=True)
class View:
    dtype: str
    shape: Shape
    strides: Shape
    offset: int = 0  # elements from an aligned address
    conjugate: bool = False
    domain: Domain = NORMAL

    @staticmethod
    def dense(dtype: str, *shape: int) -> View:
        return View(dtype, shape, tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape))))

    def permuted(self, *axes: int) -> View:
        return replace(self, shape=tuple(self.shape[a] for a in axes), strides=tuple(self.strides[a] for a in axes))

    @property
    def itemsize(self) -> int:
        return int(DTYPES[self.dtype].itemsize)

    @property
    def bytes_touched(self) -> int:
        """Of the 32-byte sectors that hold its elements."""
        steps = sorted((stride * self.itemsize, n) for stride, n in zip(self.strides, self.shape) if stride and n > 1)
        run, runs, alignment = self.itemsize, 1, SECTOR_BYTES
        for step, extent in steps:
            if runs == 1 and step - run < SECTOR_BYTES:  # no sector fits in the gap
                run += step * (extent - 1)
            else:
                runs, alignment = runs * extent, math.gcd(alignment, step)
        starts = range(self.offset * self.itemsize % alignment, SECTOR_BYTES, alignment)
        return sum(math.ceil((start + run) / SECTOR_BYTES) for start in starts) * SECTOR_BYTES * runs // len(starts)

    def __str__(self) -> str:
        text = f"{self.dtype}[{','.join(map(str, self.shape))}]"
        if self.strides != View.dense(self.dtype, *self.shape).strides:
            text += f":({','.join(map(str, self.strides))})"
        return text + (f"+{self.offset}" if self.offset else "") + ("*" if self.conjugate else "")

    def allocate(self, copies: int, device: str) -> torch.Tensor:
        """An aligned row for each copy, with room after the last element."""
        span = self.offset + 1 + sum((extent - 1) * stride for extent, stride in zip(self.shape, self.strides))
        unit = ALLOCATION_BYTES // self.itemsize
        return torch.empty((copies, (span // unit + 1) * unit), dtype=DTYPES[self.dtype], device=device)

    def randomize(self, rows: torch.Tensor) -> None:
        if self.dtype in FLOATS + COMPLEX:
            self.domain(rows)
        elif self.dtype in FP8 or self.domain is not NORMAL:
            values = torch.empty_like(rows, dtype=torch.bfloat16)
            self.domain(values)
            rows.copy_(values)
        elif self.dtype == "mask":
            rows.random_(0, 2)
        elif self.dtype not in INTEGERS:
            rows.view(torch.uint8).random_()
        else:
            rows.random_(torch.iinfo(rows.dtype).min, None)

    def over(self, row: torch.Tensor) -> torch.Tensor:
        tensor = row.as_strided(self.shape, self.strides, row.storage_offset() + self.offset)
        return tensor.conj() if self.conjugate else tensor


@dataclass(frozen=True)
class InPlace:
    """An input that is one of the leading outputs."""

    output: int = 0

    def __str__(self) -> str:
        return "in-place"


IN_PLACE = InPlace()

Operand = Union[View, Sequence[View], InPlace, complex, None]  # a number is an immediate


def views_of(operand: Operand) -> Sequence[View]:
    if isinstance(operand, View):
        return [operand]
    return operand if isinstance(operand, Sequence) else []


def describe(operand: Operand) -> str:
    if isinstance(operand, Sequence):
        return f"list({len(operand)}: {' '.join(map(str, operand[:4]))}{' ...' * (len(operand) > 4)})"
    return "NULL" if operand is None else str(operand)
