"""Element types: how each is stored, and what it is computed in."""

from __future__ import annotations

import struct
from dataclasses import dataclass
from enum import Enum


class Kind(Enum):
    FLOAT = "float"
    COMPLEX = "complex"
    SIGNED = "signed"
    UNSIGNED = "unsigned"
    MASK = "mask"
    BITS = "bits"  # any type of that width, for operations that only move elements


@dataclass(frozen=True)
class DType:
    name: str
    size: int
    kind: Kind

    def __str__(self) -> str:
        return self.name

    @property
    def bits(self) -> int:
        return 8 * self.size

    @property
    def c_name(self) -> str:
        return f"PTXELEM_{self.name.upper()}"

    @property
    def is_float(self) -> bool:
        return self.kind is Kind.FLOAT

    @property
    def is_complex(self) -> bool:
        return self.kind is Kind.COMPLEX

    @property
    def is_signed(self) -> bool:
        return self.kind is Kind.SIGNED

    @property
    def is_mask(self) -> bool:
        return self.kind is Kind.MASK

    @property
    def is_narrow(self) -> bool:
        """A float that is computed in f32."""
        return self.is_float and self.size < F32.size

    @property
    def register(self) -> str:
        """The PTX type of the register that holds one element, or one part of a complex element."""
        if self.is_complex:
            return f"f{self.bits // 2}"
        prefix = {Kind.FLOAT: "f", Kind.SIGNED: "s", Kind.BITS: "b"}.get(self.kind, "u")
        return f"{prefix}{max(self.bits, 32)}"

    @property
    def compute(self) -> DType:
        return F32 if self.is_narrow else self

    @property
    def part(self) -> DType:
        """The real type of a complex one."""
        return {C64: F32, C128: F64}.get(self, self)

    @property
    def as_bits(self) -> DType:
        """The type to move elements as. Complex types stay themselves, because a view may be conjugated."""
        return self if self.is_complex else DType(f"b{self.bits}", self.size, Kind.BITS)


F16 = DType("f16", 2, Kind.FLOAT)
BF16 = DType("bf16", 2, Kind.FLOAT)
F32 = DType("f32", 4, Kind.FLOAT)
F64 = DType("f64", 8, Kind.FLOAT)
E4M3 = DType("e4m3", 1, Kind.FLOAT)
E5M2 = DType("e5m2", 1, Kind.FLOAT)
C64 = DType("c64", 8, Kind.COMPLEX)
C128 = DType("c128", 16, Kind.COMPLEX)
I8, I16, I32, I64 = (DType(f"i{8 * size}", size, Kind.SIGNED) for size in (1, 2, 4, 8))
U8, U16, U32, U64 = (DType(f"u{8 * size}", size, Kind.UNSIGNED) for size in (1, 2, 4, 8))
MASK = DType("mask", 1, Kind.MASK)

FLOATS = (F16, BF16, F32, F64)
FP8S = (E4M3, E5M2)
COMPLEXES = (C64, C128)
INTEGERS = (I8, I16, I32, I64, U8, U16, U32, U64)
ALL = (*FLOATS, *FP8S, *COMPLEXES, *INTEGERS, MASK)


def literal(value: float | str, register: str) -> str:
    """A number as an exact PTX literal for an f32 or f64 register. "inf" and "nan" may be given as text."""
    if register == "f32":
        return "0f" + struct.pack(">f", float(value)).hex().upper()
    return "0d" + struct.pack(">d", float(value)).hex().upper()


class Value(str):
    """The name of the register that holds one element. A complex element is two: `.re` and `.im`."""

    dtype: DType  # as stored in memory, which says how much precision a result needs
    lane: int  # which of a thread's elements it is

    def __new__(cls, name: str, dtype: DType, lane: int = 0) -> Value:
        value = super().__new__(cls, name)
        value.dtype, value.lane = dtype, lane
        return value

    @property
    def re(self) -> Value:
        return Value(f"{self}_re", self.dtype.part)

    @property
    def im(self) -> Value:
        return Value(f"{self}_im", self.dtype.part)

    @property
    def parts(self) -> tuple[Value, ...]:
        return (self.re, self.im) if self.dtype.is_complex else (self,)
