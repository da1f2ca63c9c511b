"""The kernels of the pointwise losses. To the loader and the templates, such a loss is a map with a sum on top."""

from __future__ import annotations

from dataclasses import replace

from ...dtypes import FLOATS
from ...kernel import Family, Kernel, Unit
from ...signature import DIVISOR, F64, U32, U64, Field, Place, Record, Signature, arguments
from ..map.arguments import FEW, SHARES, STRIDED
from ..map.op import Cell, Op, Types
from ..map.variants import FLAT_REQUIRES, THREADS, row_for, sources_of, strided_parameters, tiled_parameters, walks_of
from .pointwise_rows import GROUPS, Group
from .total import DESTINATION

# The inputs' type, and that of an unreduced loss and its incoming gradient.
TYPES = [(dtype, result) for dtype in FLOATS for result in dict.fromkeys((dtype, dtype.compute))]
SUM_BYTES = 8 * THREADS // 32  # of dynamic shared memory, in which the tiled kernel sums its warps

FORMULA = Record(
    "pxe_loss_formula",
    (
        Field("parameter", F64, "beta, delta, margin or eps"),
        Field("scale", F64, "of the gradients: 1, or one over a mean's count"),
        Field("number", U32, "which of the macros that are listed above"),
        Field("is_full", U32, "add the term that is constant in the input"),
    ),
)

FOLD = Record(
    "pxe_loss_fold",
    (
        Field("length", U32, "indices that add to one element of the last gradient; they are consecutive"),
        Field("shares", U32, "threads for an element, which take its indices in turn"),
        Field("threads", U32, "in all"),
        Field("inner", U32, "the number of shares or of elements, whichever neighbouring threads differ in"),
        Field("by_inner", DIVISOR),
        Field("shares_are_inner", U32),
        Field("adds", U32, "an earlier launch has left sums there"),
        Field("share_bytes", U64, "from one share's sum to the next"),
    ),
)

ARGUMENTS = Record(
    "pxe_loss_pointwise_arguments",
    (
        Field("map", STRIDED),
        Field("formula", FORMULA, "what to compute"),
        Field("total", DESTINATION, "for the sum of each block or cluster; the address is 0 if none is wanted"),
        Field("shares", SHARES, "how the elements are dealt out in slots"),
        Field("turns", U32, "slots that a thread takes"),
        Field("cluster_blocks", U32, "or 0"),
        Field("fold", FOLD, "how threads are dealt out"),
    ),
)
_STRUCT = arguments(ARGUMENTS)


def _as_map(group: Group, *, single_values: bool = False) -> Op:
    """With `single_values`, the weights and the incoming gradient are scalars."""
    outputs = " ".join([*(f"{name}?" for name in group.gradients.split()), "loss?:U"])
    optional = " ".join([*(f"{name}=1" for name in group.weights.split()), "incoming=1:U"])
    inputs, scalars = (group.inputs, optional) if single_values else (f"{group.inputs} {optional}", "")
    formula = "; ".join(kind.formula for kind in group.kinds)
    return Op(f"{group.name}_loss", formula, "", inputs, scalars, outputs, TYPES)


def _cell(op: Op, types: Types) -> Cell:
    return replace(op.cell_for(types), name=f"{op.name}_" + "_to_".join(dtype.name for dtype in dict.fromkeys(types)))


def _kernel(group: Group, cell: Cell, variant: str, parameters: dict[str, Place], launch: str, requires: str) -> Kernel:
    signature = Signature({name: _STRUCT[name] for name in ("formula", "total")} | parameters)
    walks = {x.name: signature[f"{x.name}_walk"] for x in cell.tensors if f"{x.name}_walk" in parameters}
    return Kernel(
        name=f"{cell.name}_{variant}",
        formula=_as_map(group).formula,
        template=f"loss/pointwise/{variant}.ptx.j2",
        signature=signature,
        threads=THREADS,
        launch=launch,
        requires=requires,
        large_shared=variant == "tiled",
        context={"cell": cell, "walks": walks, "few": FEW, "macro_names": group.macros},
        macros={name: ("loss/pointwise/formulas.ptx.j2", name) for name in group.macros},
    )


def _flat(group: Group, types: Types) -> Kernel:
    cell = _cell(_as_map(group, single_values=True), types)
    parameters = sources_of(cell, _STRUCT["map"])
    parameters |= {name: _STRUCT[name] for name in ("shares", "turns", "cluster_blocks")}
    launch = f"a block takes consecutive slots, one for each thread and turn: vectors of {cell.lanes}, or elements"
    requires = f"{FLAT_REQUIRES}; at most one cluster"
    return _kernel(group, cell, "flat", parameters, launch, requires)


def _strided(group: Group, types: Types) -> Kernel:
    cell = _cell(_as_map(group, single_values=True), types)
    launch = "a thread takes `singles` single elements"
    requires = "count and every operand's span <= 2^30 elements"
    return _kernel(group, cell, "strided", strided_parameters(cell, _STRUCT["map"]), launch, requires)


def _tiled(group: Group, types: Types) -> Kernel:
    cell = _cell(_as_map(group), types)
    launch = f"a block takes one tile, in vectors of {cell.lanes} elements, with shared memory for staged inputs"
    launch += "; or a thread takes `singles` single elements"
    parameters = {"singles": _STRUCT["map"]["singles"]} | tiled_parameters(cell, _STRUCT["map"])
    requires = "count and every operand's span <= 2^30 elements"
    return _kernel(group, cell, "tiled", parameters, launch, requires)


def _folded(group: Group, types: Types) -> Kernel:
    cell = _cell(_as_map(group), types).one_lane
    parameters = sources_of(cell, _STRUCT["map"]) | {"fold": _STRUCT["fold"]} | walks_of(cell, _STRUCT["map"])
    launch = "a thread sums its share of one element of the last gradient"
    return _kernel(group, cell, "folded", parameters, launch, "count and every operand's span <= 2^30 elements")


def _unit(group: Group) -> Unit:
    op = _as_map(group)
    gradients = group.gradients.split()
    kernels = [_flat(group, types) for types in TYPES if types[0] is types[1]]
    kernels += [_strided(group, types) for types in TYPES if types[0] is types[1] and group.has_strided]
    kernels += [_tiled(group, types) for types in TYPES]
    kernels += [_folded(group, types) for types in TYPES if len(gradients) > 1]
    rows = [replace(row_for(op, types), cell=_cell(op, types)) for types in op.choices]
    return Unit(op.name, kernels, "loss.c.j2", {"group": group, "op": op, "rows": rows, "gradients": gradients})


def family() -> Family:
    return Family("loss", [_unit(group) for group in GROUPS], [ARGUMENTS], {"PXE_LOSS_SUM_BYTES": SUM_BYTES})
