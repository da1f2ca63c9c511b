"""One row of the table of GEMM kernels. The kernel, its C description, its cost and its test all follow from it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

from ...dtypes import BF16, E4M3, DType
from ...kernel import Kernel
from ...signature import Place, Signature, arguments
from .arguments import GROUP, LAUNCH, PROBLEM, Activation, Element, Pattern, Relation, Role, Structure

STATIC_SHARED_BYTES = 48 * 1024
ENUMS = {enum.__name__: enum for enum in (Activation, Element, Pattern, Relation, Role, Structure)}


class Loop(IntEnum):
    TILES = 0  # blocks that stage tiles by cp.async
    SMALL = 1  # for tiny, tall and thin problems
    HOPPER = 2  # persistent blocks with wgmma, fed by the tensor copy engine


class Order(IntEnum):
    """The way in which an operand is contiguous."""

    ALONG_K = 0
    ACROSS_K = 1
    ANY_ORDER = 2

    @property
    def letter(self) -> str:
        return "kx"[self] if self is not Order.ANY_ORDER else ""


class Math(IntEnum):
    """The mode that allows a kernel, with the numbers of ptxelem_math."""

    DEFAULT = 0
    TENSOR_CORE = 1
    MAX_PERFORMANCE = 2


@dataclass(frozen=True)
class Variant:
    """Its template gets `variant`, `problem` and `context`, and imports gemm/work and gemm/finish with context."""

    label: str  # the kernel is gemm_<types>_<label>_<orders>
    loop: Loop
    template: str
    a_type: DType
    b_type: DType
    a_order: Order
    b_order: Order
    tile_m: int
    tile_n: int  # whole vectors of sums, if it splits
    tile_k: int  # splits start at multiples of it
    threads: int
    launch: str
    context: Mapping[str, object] = field(default_factory=dict)
    macros: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    math: Math = Math.DEFAULT
    teams: int = 1  # items that a block takes, side by side
    resident: int = 1  # blocks on a multiprocessor
    shared_bytes: int = 0  # dynamic; for the Hopper loop, apart from the stages
    stage_bytes: int = 0
    staged: Role = Role.DIRECT  # the ways of storing that it has are those up to this one
    turns: int = 1  # with 2, a block hides one item's epilogue behind the next one's steps
    most_trim: int = 0  # the columns that a launch can leave off every tile
    part_k: int = 0  # the terms in a part of a step, if the last step leaves out the parts that it has no terms for
    splits: bool = True  # its tiles can be split along k
    can_halve: bool = False  # the two blocks of a cluster can each sum half of k
    can_fetch_early: bool = False  # its blocks can share out a prefetch of a and b
    rereads_a: bool = False  # from shared memory, for each half of a tile's columns
    is_grouped: bool = False
    structured: str = ""  # which of a and b may be triangular or symmetric. With either, they may be partners
    is_gram: bool = False  # it takes only a times its own transpose, for the lower triangle of one tile

    @property
    def name(self) -> str:
        types = self.a_type.name if self.a_type == self.b_type else f"{self.a_type}_{self.b_type}"
        parts = ("gemm", types, self.label, self.a_order.letter + self.b_order.letter, "grouped" * self.is_grouped)
        return "_".join(filter(None, (*parts, "structured" * bool(self.structured))))

    @property
    def cost_name(self) -> str:
        """Its row of costs.tsv, which it shares with the kernels that differ only in a type of the same size."""
        dtype = {1: E4M3, 2: BF16}.get(self.a_type.size, self.a_type)
        orders = self.a_order.letter + self.b_order.letter if self.loop is Loop.SMALL else ""
        return "_".join(filter(None, (dtype.name, self.label, orders, "grouped" * self.is_grouped)))

    @property
    def usual_type(self) -> DType:
        """Of c, the bias and d, for which it has its fastest ways."""
        return BF16 if self.a_type.size == 1 else self.a_type

    @property
    def deals_triangles(self) -> bool:
        """It can leave out the tiles and the terms that lie outside a triangle."""
        is_real = not self.a_type.is_complex and self.a_type.size > 1
        return is_real and not self.is_grouped and self.teams == 1 and self.splits and not self.is_gram

    @property
    def capacity(self) -> int:
        """Problems in one launch."""
        return GROUP if self.is_grouped else 1

    @cached_property
    def kernel(self) -> Kernel:
        given, is_hopper = arguments(LAUNCH), self.loop is Loop.HOPPER
        parameters = {"items": given["items"], "gate": given["gate"]}
        parameters["problems"] = given["problems"].first(self.capacity)
        if self.deals_triangles:
            parameters["triangle"] = given["triangle"]
        if is_hopper:
            parameters |= {"ring": given["ring"], "maps": given["maps"].first(self.capacity)}
        if is_hopper and not self.is_grouped:
            parameters["edge_maps"] = given["edge_maps"]
        problem = Place("%problem" if self.is_grouped else "problems", PROBLEM)
        orders = [f"{name} is {order.name.lower()}" for name, order in (("a", self.a_order), ("b", self.b_order))]
        tile = f"a tile is {self.tile_m} x {self.tile_n}, in steps of {self.tile_k}"
        return Kernel(
            name=self.name,
            formula="d = epilogue(alpha*a*b + beta*c)",
            template=self.template,
            signature=Signature(parameters),
            threads=self.threads,
            launch=f"{self.launch}; {tile}; {self.shared_bytes} bytes of dynamic shared memory"
            + f", and {self.stage_bytes} for each stage" * is_hopper,
            requires=f"k is not 0; {', '.join(orders)}",
            context={"variant": self, "problem": problem, **ENUMS, **self.context},
            macros=self.macros,
            large_shared=self.loop is not Loop.SMALL or self.shared_bytes > STATIC_SHARED_BYTES,
            needs="has_wgmma" * is_hopper,
        )
