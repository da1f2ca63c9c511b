"""Kernel parameters, described once for both the PTX that reads them and the C that fills them in."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Union

PORTABLE_PARAMETER_BYTES = 4096
MAX_PARAMETER_BYTES = 32764  # from PTX 8.1 on


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


@dataclass(frozen=True)
class Scalar:
    ptx: str
    c_type: str
    size: int
    extra_alignment: int = 0

    @property
    def align(self) -> int:
        return self.extra_alignment or self.size


U8 = Scalar("u8", "uint8_t", 1)
U16 = Scalar("u16", "uint16_t", 2)
U32 = Scalar("u32", "uint32_t", 4)
S32 = Scalar("s32", "int32_t", 4)
U64 = Scalar("u64", "uint64_t", 8)
S64 = Scalar("s64", "int64_t", 8)
F32 = Scalar("f32", "float", 4)
F64 = Scalar("f64", "double", 8)


@dataclass(frozen=True)
class Array:
    item: Type
    count: int

    @property
    def size(self) -> int:
        return self.item.size * self.count

    @property
    def align(self) -> int:
        return self.item.align


@dataclass(frozen=True)
class Field:
    name: str
    type: Type
    doc: str = ""

    @property
    def c_declaration(self) -> str:
        element, extents = self.type, ""
        while isinstance(element, Array):
            extents += f"[{element.count}]"
            element = element.item
        aligned = f"_Alignas({element.align}) " if isinstance(element, Scalar) and element.extra_alignment else ""
        return f"{aligned}{element.c_type} {self.name}{extents}"


@dataclass(frozen=True)
class Record:
    """A C struct. The generated header asserts that the compiler lays it out as computed here."""

    c_type: str
    fields: tuple[Field, ...]

    @cached_property
    def offsets(self) -> dict[str, int]:
        offsets, end = {}, 0
        for field in self.fields:
            offsets[field.name] = round_up(end, field.type.align)
            end = offsets[field.name] + field.type.size
        return offsets

    @cached_property
    def align(self) -> int:
        return max(field.type.align for field in self.fields)

    @cached_property
    def size(self) -> int:
        last = self.fields[-1]
        return round_up(self.offsets[last.name] + last.type.size, self.align)


Type = Union[Scalar, Array, Record]


def records_in(*types: Type) -> list[Record]:
    """Every record that these types are made of, each after the ones that it contains."""
    found: list[Record] = []
    for type_ in types:
        if isinstance(type_, Array):
            found += records_in(type_.item)
        elif isinstance(type_, Record):
            found += [*records_in(*(field.type for field in type_.fields)), type_]
    return list(dict.fromkeys(found))


@dataclass(frozen=True)
class Place:
    """Part of a record, at an offset from a name. Index it to go further in; in a template, `[{{ place }}]`."""

    base: str
    type: Type
    offset: int = 0
    doc: str = ""

    def __str__(self) -> str:
        return f"{self.base}+{self.offset}" if self.offset else self.base

    def __getitem__(self, key: str | int) -> Place:
        if isinstance(self.type, Array) and isinstance(key, int) and key < self.type.count:
            return Place(self.base, self.type.item, self.offset + key * self.type.item.size, self.doc)
        if isinstance(self.type, Record):
            for field in self.type.fields:
                if field.name == key:
                    return Place(self.base, field.type, self.offset + self.type.offsets[field.name], field.doc)
        raise KeyError(key)

    def at(self, register: str) -> Place:
        """The same place, reached through a register that holds the address of its base."""
        return Place(register, self.type, self.offset, self.doc)

    def first(self, count: int) -> Place:
        """The start of an array."""
        assert isinstance(self.type, Array)
        return Place(self.base, Array(self.type.item, count), self.offset, self.doc)


@dataclass(frozen=True)
class Signature:
    """A kernel's named parameters. Each is a part of one argument struct, which many kernels may share."""

    parameters: dict[str, Place]

    def __post_init__(self) -> None:
        if self.size > MAX_PARAMETER_BYTES:
            raise ValueError(f"{self.size} bytes of parameters, but CUDA allows {MAX_PARAMETER_BYTES}")

    @cached_property
    def size(self) -> int:
        return Record("", tuple(Field(name, place.type) for name, place in self.parameters.items())).size

    def __getitem__(self, name: str) -> Place:
        """The parameter as the kernel addresses it."""
        return Place(name, self.parameters[name].type)

    def declarations(self) -> list[str]:
        """The PTX parameter list, a line each."""
        lines = []
        for position, (name, place) in enumerate(self.parameters.items(), 1):
            type_, comma = place.type, "," * (position < len(self.parameters))
            if isinstance(type_, Scalar):
                lines.append(f".param .{type_.ptx} {name}{comma}  // {place.doc}")
            else:
                what = f"{type_.c_type}: " if isinstance(type_, Record) else ""
                lines.append(f".param .align {type_.align} .b8 {name}[{type_.size}]{comma}  // {what}{place.doc}")
        return lines

    @property
    def records(self) -> list[Record]:
        return records_in(*(place.type for place in self.parameters.values()))


def arguments(record: Record) -> Place:
    """The argument struct that C fills in, from which a signature picks its parameters."""
    return Place(record.c_type, record)


DIVISOR = Record(
    "pxe_divisor",
    (Field("magic", U32, "n / divisor = (n * magic) >> shift, for n below 2^31"), Field("shift", U32)),
)
