"""What a catalog row says about a reduction, and the typed cells that follow from it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ...dtypes import F32, F64, I32, I64, INTEGERS, U32, U64, DType, Kind, Value


def accumulator(dtype: DType) -> DType:
    if dtype.is_float or dtype.is_complex:
        return dtype.compute
    return U64 if dtype.kind in (Kind.UNSIGNED, Kind.BITS) else I64


def unsigned(dtype: DType) -> DType:
    return next(integer for integer in INTEGERS if integer.size == dtype.size and not integer.is_signed)


def key_type(dtype: DType) -> DType:
    """Of the register that holds an element's bits."""
    return U64 if dtype.size == 8 else U32


def sign_bit(dtype: DType) -> int:
    return 1 << (dtype.bits - 1)


def all_bits(dtype: DType) -> int:
    return (1 << dtype.bits) - 1


def repeated(bits: int, dtype: DType) -> int:
    """An element's bits in every lane of 64."""
    return sum(bits << shift for shift in range(0, 64, dtype.bits))


def has_atomic_add(dtype: DType) -> bool:
    """On every target."""
    return dtype.size >= 4 or dtype.name == "f16"


def no_bits(_: DType) -> int:
    return 0


def itself(dtype: DType) -> DType:
    return dtype


@dataclass(frozen=True)
class Function:
    """A public function. Those of one reduction share its kernels, and differ in the constants that they pass."""

    name: str
    types: Sequence[DType]
    keep: Callable[[DType], int] = all_bits
    flip: Callable[[DType], int] = no_bits
    divides: bool = False  # by the number of elements, less any correction
    needs_elements: Callable[[DType], bool] = lambda _: False  # an empty axis has no result
    form: str = "plain"  # its parameter list, in reduce.c.j2; "table" leaves the function to the loader


@dataclass(frozen=True)
class Reduction:
    """A catalog row. templates/reduce/ops/<macros>.ptx.j2 has its macros, which reduce/batch.ptx.j2 describes."""

    name: str
    formula: str
    macros: str
    state: Callable[[DType], dict[str, DType]]  # its registers
    functions: Sequence[Function]
    results: int = 1
    indexed: bool = False  # the state ends with a position, which is the second result
    kernel_type: Callable[[DType], DType] = itself  # types that map to the same share their kernels
    read_as: Callable[[DType], DType] = itself  # what `prepare` turns an element into
    neutral: Callable[[DType], int] = no_bits  # the bits of a prepared element that changes no state
    result_types: Callable[[DType], tuple[DType, DType]] = lambda dtype: (dtype, accumulator(dtype))  # narrow, wide
    unpacks: Callable[[DType], bool] = lambda _: True  # otherwise `accumulate` takes the elements from the words
    paired: bool = False  # x has a partner: a second input, of its type and shape
    vectors: bool = False  # it has only the kernels that one result over one axis needs; a paired one must say so
    merges_in_f64: Callable[[DType], bool] = lambda _: False  # the merge kernel widens a state of f32 registers


@dataclass(frozen=True)
class Result:
    value: Value  # in the wide type
    narrow: DType

    @property
    def adds_narrow(self) -> bool:
        return has_atomic_add(self.narrow)


@dataclass(frozen=True)
class Cell:
    """A reduction at one element type. It has one kernel per variant."""

    op: Reduction
    dtype: DType

    @property
    def name(self) -> str:
        return f"{self.op.name}_{self.dtype}"

    def state(self, suffix: str = "", position: DType = U32) -> list[Value]:
        """A kernel counts positions in 32 bits. Only partial states have the whole of one."""
        types = self.op.state(self.dtype) | ({"position": position} if self.op.indexed else {})
        return [Value(f"%{name}{suffix}", dtype) for name, dtype in types.items()]

    def partial_state(self, suffix: str = "") -> list[Value]:
        return self.state(suffix, U64)

    def merged_state(self, suffix: str = "") -> list[Value]:
        """As the merge kernel holds it."""
        wider = {F32: F64} if self.op.merges_in_f64(self.dtype) else {}
        return [Value(str(value), wider.get(value.dtype, value.dtype)) for value in self.partial_state(suffix)]

    @property
    def partial_slot(self) -> int:
        """The bytes that each register takes in a partial state."""
        return max(value.dtype.size for value in self.partial_state())

    @property
    def partial_bytes(self) -> int:
        return self.partial_slot * len(self.state())

    @cached_property
    def results(self) -> list[Result]:
        narrow, wide = self.op.result_types(self.dtype)
        results = [Result(Value(f"%result{n}", wide), narrow) for n in range(self.op.results)]
        return results + [Result(Value("%index", I64), I32)] * self.op.indexed

    @property
    def zero_key(self) -> int | None:
        """The key that an indexed reduction gives to both zeros of a float type, as ops/argmax.ptx.j2 lays it out."""
        if not (self.op.indexed and self.dtype.is_float):
            return None
        key = key_type(self.dtype)
        return sign_bit(key) | all_bits(key) >> self.dtype.bits

    @property
    def adds(self) -> bool:
        return any(function.form == "shared" for function in self.op.functions)

    @cached_property
    def neutral_words(self) -> list[str]:
        high, low = divmod(repeated(self.op.neutral(self.dtype), self.dtype), 1 << 32)
        return [hex(low), hex(high)] * 2
