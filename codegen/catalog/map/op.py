"""What a catalog row says about an elementwise operation, and the typed cells that follow from it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property

from ...dtypes import F32, F64, FLOATS, MASK, DType, Value
from .arguments import AHEAD_BYTES, Mode

VECTOR_BYTES = 16  # the widest access that a thread can make


class Role(Enum):
    OUTPUT = "output"
    INPUT = "input"  # a tensor that broadcasts to the outputs' shape, or one value
    SCALAR = "scalar"  # always one value


@dataclass(frozen=True)
class Argument:
    """A name, then `?` for an output that may be NULL, or `=1` for a scalar with a default, and then `:U` or `:mask`
    if its type is not the operation's main one."""

    name: str
    role: Role
    optional: bool
    default: float
    type_key: str

    @staticmethod
    def parse(text: str, role: Role) -> Argument:
        text, _, type_key = text.partition(":")
        name, _, default = text.partition("=")
        optional = name.endswith("?") or bool(default)
        return Argument(name.rstrip("?"), role, optional, float(default or 0), type_key or "T")


@dataclass(frozen=True)
class Operand:
    """An argument as one kernel sees it."""

    name: str
    index: int  # among the operation's arguments
    role: Role
    optional: bool
    dtype: DType
    lanes: int  # elements per thread
    widened: bool  # an immediate arrives in f32 and not in the narrow element type

    @property
    def is_scalar(self) -> bool:
        return self.role is Role.SCALAR

    @property
    def other(self) -> DType | None:
        """A second type that a single value in device memory may have."""
        if self.widened or (self.is_scalar and self.dtype is F64):
            return F32
        return self.dtype.part if self.is_scalar and self.dtype.is_complex else None

    @property
    def bytes(self) -> int:
        """Of one thread's vector."""
        return self.lanes * self.dtype.size

    @cached_property
    def words(self) -> list[str]:
        """The 32-bit registers that hold the vector as it is in memory."""
        return [f"%{self.name}_word{n}" for n in range(max(1, self.bytes // 4))]

    @cached_property
    def next_row(self) -> list[str]:
        """Where a broadcast input's element for the next row waits: the vector's upper half, if it has one."""
        size = max(1, self.dtype.size // 4)
        return self.words[size : 2 * size] or [f"%{self.name}_next_row"]

    @cached_property
    def values(self) -> list[Value]:
        """The registers that hold the vector's elements for arithmetic."""
        if self.is_scalar:
            return [Value(f"%{self.name}", self.dtype)]
        return [Value(f"%{self.name}_{lane}", self.dtype, lane) for lane in range(self.lanes)]


@dataclass(frozen=True)
class Cell:
    """An operation at one choice of types. It has one kernel per variant."""

    name: str
    compute: DType
    operands: tuple[Operand, ...]
    gate: str  # as in Op
    selects: bool = False  # as in Op

    Mode = Mode  # for the templates
    AHEAD_BYTES = AHEAD_BYTES

    def _with_role(self, *roles: Role) -> list[Operand]:
        return [operand for operand in self.operands if operand.role in roles]

    @cached_property
    def outputs(self) -> list[Operand]:
        return self._with_role(Role.OUTPUT)

    @cached_property
    def inputs(self) -> list[Operand]:
        return self._with_role(Role.INPUT)

    @cached_property
    def scalars(self) -> list[Operand]:
        return self._with_role(Role.SCALAR)

    @cached_property
    def tensors(self) -> list[Operand]:
        return self._with_role(Role.OUTPUT, Role.INPUT)

    @cached_property
    def sources(self) -> list[Operand]:
        return self._with_role(Role.INPUT, Role.SCALAR)

    @property
    def lanes(self) -> int:
        return self.operands[0].lanes

    @cached_property
    def one_lane(self) -> Cell:
        """The same with one element for each thread. Its registers are the first of this cell's."""
        return replace(self, operands=tuple(replace(operand, lanes=1) for operand in self.operands))

    @property
    def selects_words(self) -> bool:
        return self.selects and self.lanes > 4

    def words_at(self, index: int, mask: Operand, chosen: str) -> list[str]:
        return [chosen if operand is mask else operand.words[index] for operand in self.operands]

    def values_at(self, lane: int) -> list[Value]:
        return [operand.values[0 if operand.is_scalar else lane] for operand in self.operands]


Types = tuple[DType, ...]  # (T,) or (T, U)


def same_types(types: Types) -> Types:
    return types


def by_width(types: Types) -> Types:
    return tuple(dtype.as_bits for dtype in types)


def main_scalar_type(types: Types) -> DType | None:
    return types[0]


@dataclass(frozen=True)
class Op:
    """A catalog row. The public function takes the outputs, the inputs and the scalars, in that order."""

    name: str
    formula: str
    macros: str  # templates/map/ops/<macros>.ptx.j2 has the macro: name(t, outputs..., inputs..., scalars...)
    inputs: str
    scalars: str = ""
    outputs: str = "y"
    types: Sequence[DType | Types] = FLOATS  # each choice of T, or of (T, U)
    kernel_types: Callable[[Types], Types] = same_types  # choices that map to the same share their kernels
    scalar_type: Callable[[Types], DType | None] = main_scalar_type  # None: these types take no scalars
    rounds_immediates: bool = False  # to the element type, as a comparison needs. Otherwise they stay in f32.
    updates: bool = False  # the first input is the output, and the public function takes it once
    gate: str = ""  # a scalar that, if it is 0, ends an update before any tensor is read
    selects: bool = False  # it only picks bits by a mask. For 8 and 16 bits, its macro gets words, with t of "words".
    vectors: bool = False  # it has kernels for rank 1 only, and a public function that is written by hand

    @cached_property
    def arguments(self) -> list[Argument]:
        groups = ((self.outputs, Role.OUTPUT), (self.inputs, Role.INPUT), (self.scalars, Role.SCALAR))
        return [Argument.parse(text, role) for texts, role in groups for text in texts.split()]

    @property
    def passed(self) -> list[str]:
        """For each argument, the parameter of the public function that it comes from."""
        names = [argument.name for argument in self.arguments]
        return [names[0], names[0], *names[2:]] if self.updates else names

    @cached_property
    def choices(self) -> list[Types]:
        return [(choice,) if isinstance(choice, DType) else choice for choice in self.types]

    def type_of(self, argument: Argument, types: Types) -> DType | None:
        if argument.role is Role.SCALAR:
            return self.scalar_type(types)
        return {"T": types[0], "U": types[-1], "mask": MASK}[argument.type_key]

    def _widens(self, role: Role) -> bool:
        return role is Role.SCALAR or (role is Role.INPUT and not self.rounds_immediates)

    def cell_for(self, choice: Types) -> Cell:
        types = self.kernel_types(choice)
        typed = [(index, argument, self.type_of(argument, types)) for index, argument in enumerate(self.arguments)]
        widest = max(dtype.size for _, argument, dtype in typed if dtype and argument.role is not Role.SCALAR)
        operands = tuple(
            Operand(
                argument.name,
                index,
                argument.role,
                argument.optional,
                dtype,
                lanes=1 if argument.role is Role.SCALAR else VECTOR_BYTES // widest,
                widened=dtype.is_narrow and self._widens(argument.role),
            )
            for index, argument, dtype in typed
            if dtype
        )
        name = "_".join([self.name, "_to_".join(dtype.name for dtype in reversed(types))])
        return Cell(name, types[0].compute, operands, self.gate, self.selects)
