"""The registers of a batch: the loads that a thread has in flight at once."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

from ...dtypes import Value
from .op import Cell


@dataclass(frozen=True)
class Element:
    value: Value
    word: str  # the register that it was loaded into, or the first of them
    byte: int  # where in that word
    partner: Value  # the second input's, if there is one


@dataclass(frozen=True)
class Run:
    """Elements of one result at evenly spaced positions."""

    elements: list[Element]
    first: str  # the register with the first position
    valid: str  # the register with a bit for each element that exists, unless the batch is whole


@dataclass(frozen=True)
class Share:
    """What a batch holds for one result. Positions ascend."""

    runs: list[Run]
    step: str  # between the positions of a run
    is_packed: bool  # its words hold several elements each

    @cached_property
    def values(self) -> list[Value]:
        return [element.value for run in self.runs for element in run.elements]

    @property
    def words(self) -> list[str]:
        return list(dict.fromkeys(element.word for run in self.runs for element in run.elements))

    @property
    def bytes(self) -> list[int]:
        """Where its elements start, in each of those words."""
        return sorted({element.byte for run in self.runs for element in run.elements})

    @property
    def ones(self) -> int:
        """A word with 1 in each of its elements."""
        return sum(1 << 8 * byte for byte in self.bytes)

    @property
    def partners(self) -> list[Value]:
        return [element.partner for run in self.runs for element in run.elements]


@dataclass(frozen=True)
class Batch:
    cell: Cell
    lanes: int  # elements in a vector
    depth: int  # vectors
    prefix: str = ""  # of its registers

    @cached_property
    def sides(self) -> list[Batch]:
        """One for each input."""
        return [self, replace(self, prefix="partner_")] if self.cell.op.paired and not self.prefix else [self]

    @property
    def bytes(self) -> int:
        """Of a vector."""
        return self.lanes * self.cell.dtype.size

    @property
    def steps(self) -> list[str]:
        return [f"%own_step{n}" for n in range(self.depth)]

    @property
    def addresses(self) -> list[str]:
        return [f"%at{n}" for n in range(self.depth)]

    @cached_property
    def words(self) -> list[list[str]]:
        return [[f"%{self.prefix}word{n}_{word}" for word in range(max(1, self.bytes // 4))] for n in range(self.depth)]

    @cached_property
    def values(self) -> list[list[Value]]:
        dtype = self.cell.op.read_as(self.cell.dtype)
        return [[Value(f"%{self.prefix}x{n}_{lane}", dtype) for lane in range(self.lanes)] for n in range(self.depth)]

    def _element(self, vector: int, lane: int) -> Element:
        word, byte = divmod(lane * self.cell.dtype.size, 4)
        return Element(self.values[vector][lane], self.words[vector][word], byte, self.sides[-1].values[vector][lane])

    @property
    def _is_packed(self) -> bool:
        return self.lanes > 1 and self.cell.dtype.size < 4

    def along(self) -> Share:
        """When all of it belongs to one result."""
        vectors = [[self._element(n, lane) for lane in range(self.lanes)] for n in range(self.depth)]
        runs = [Run(elements, f"%first{n}", f"%valid{n}") for n, elements in enumerate(vectors)]
        return Share(runs, "1", self._is_packed)

    def across(self, lane: int) -> Share:
        """When each lane has its own."""
        run = Run([self._element(n, lane) for n in range(self.depth)], "%step", "%valid")
        return Share([run], "%parts", self._is_packed)
