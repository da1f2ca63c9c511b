"""What a catalog row says about an operation, and the registers that its kernels name."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from ...dtypes import BF16, F16, F32, F64, FLOATS, DType, Value


@dataclass(frozen=True)
class Op:
    """A catalog row. templates/softmax/ops.ptx.j2 has its macros: <name>_term, <name>_prepare and <name>_result."""

    name: str
    formula: str
    outputs: tuple[str, ...]
    inputs: tuple[str, ...]
    takes_logits: bool = False  # the state has a peak, and the wider of two types is the output's and not the inputs'
    sums: tuple[str, ...] = ("total",)  # every element adds a term to each. The first is measured from the peak.
    carried: tuple[str, ...] = ()  # merged like the sums, but 0 in all threads but one
    derived: tuple[str, ...] = ("factor", "offset")  # made once the state is known
    is_scaled: bool = True  # otherwise a logit is the input itself
    may_skip_map: bool = False  # a call may want nothing but what follows from the state
    maps_terms: bool = False  # a result follows from the element's term, through <name>_result_of_term

    @property
    def types(self) -> list[tuple[DType, DType]]:
        """Each choice of the inputs' type and the output's."""
        mixed = [(narrow, F32) if self.takes_logits else (F32, narrow) for narrow in (F16, BF16)]
        return [(dtype, dtype) for dtype in FLOATS] + mixed


@dataclass(frozen=True)
class Tensor:
    """An operand as one kernel sees it: in vectors of `lanes` elements."""

    name: str
    dtype: DType
    lanes: int

    def __str__(self) -> str:
        """The start of its registers' names."""
        return f"%{self.name}"

    @property
    def bytes(self) -> int:
        return self.lanes * self.dtype.size

    def words(self, slot: int | str = "") -> list[str]:
        """The 32-bit registers that hold a vector as it is in memory. A slot names one of several vectors."""
        return [f"{self}{slot}_word{n}" for n in range(max(1, self.bytes // 4))]

    @cached_property
    def values(self) -> list[Value]:
        return [Value(f"{self}_{lane}", self.dtype) for lane in range(self.lanes)]

    def in_lanes(self, lanes: int) -> Tensor:
        """The same operand in shorter vectors, which use the first of its registers."""
        return Tensor(self.name, self.dtype, lanes)

    @cached_property
    def single(self) -> Tensor:
        return self.in_lanes(1)


@dataclass(frozen=True)
class Row:
    """The registers that describe one row. In a template, `row.total` is the one of that name."""

    op: Op
    compute: DType
    lane: int | str

    def __getattr__(self, name: str) -> Value:
        return self.register(name)

    def register(self, name: str) -> Value:
        return Value(f"%{name}{self.lane}", self.compute)

    @property
    def totals(self) -> list[Value]:
        return [self.register(name) for name in self.op.sums + self.op.carried]

    @property
    def state(self) -> list[Value]:
        """The part that is merged. The peak is the highest logit so far."""
        return [self.register("peak"), *self.totals] if self.op.takes_logits else self.totals

    @property
    def registers(self) -> list[Value]:
        return self.state + [self.register(name) for name in self.op.derived]


@dataclass(frozen=True)
class Cell:
    """An operation at one choice of types and one vector length."""

    op: Op
    input_type: DType
    output_type: DType
    lanes: int

    @property
    def name(self) -> str:
        return f"{self.op.name}_" + "_to_".join(dict.fromkeys((self.input_type.name, self.output_type.name)))

    @property
    def compute(self) -> DType:
        return self.input_type.compute

    @cached_property
    def outputs(self) -> list[Tensor]:
        return [Tensor(name, self.output_type, self.lanes) for name in self.op.outputs]

    @cached_property
    def inputs(self) -> list[Tensor]:
        return [Tensor(name, self.input_type, self.lanes) for name in self.op.inputs]

    @cached_property
    def tensors(self) -> list[Tensor]:
        return self.outputs + self.inputs

    @property
    def input_bytes(self) -> int:
        """Of one vector of each input."""
        return sum(x.bytes for x in self.inputs)

    @property
    def has_dear_finish(self) -> bool:
        """It takes a logarithm in f64."""
        return self.op.takes_logits and not self.op.maps_terms and self.input_type is F64

    @property
    def shares_peak_first(self) -> bool:
        """That spares each thread the exponential that rebases its total, which is dear in f64."""
        return self.op.takes_logits and not self.op.may_skip_map and self.input_type is F64

    @property
    def keeps_terms(self) -> bool:
        """Only in f64 is a term dear, and as precise as a result."""
        return self.op.maps_terms and self.input_type is F64

    @property
    def state_bytes(self) -> int:
        return len(self.row().state) * self.compute.size

    def row(self, lane: int | str = "") -> Row:
        return Row(self.op, self.compute, lane)

    @cached_property
    def rows(self) -> list[Row]:
        """For vectors that lie across rows."""
        return [self.row(lane) for lane in range(self.lanes)]
