"""The GEMM family: the main loops, the kernels that run before and after them, and the table that the loader reads."""

from __future__ import annotations

from ...dtypes import BF16, COMPLEXES, F16, F32, F64, FP8S, DType
from ...kernel import Family, Kernel, Unit
from ...signature import Place, Signature, arguments
from ..map.op import VECTOR_BYTES
from . import costs, hopper, small, small_direct, tiles
from .arguments import CONVERSION, EXPANSION, GROUP, LAUNCH, PROBLEM, Pattern, Relation, Role, Structure
from .fragments import Fragments
from .variant import ENUMS, Loop, Order, Variant

THREADS = 256
MERGE_DEPTH = 8  # partial sums that a thread has in flight
CONVERSION_LANES = 8  # elements that a thread converts
SQUARE = 64  # the side of what a block expands
PIECE_RUN = 64  # elements of one piece that lie together


def variants() -> list[Variant]:
    """Of the grouped kernels, the first that suits a problem is taken."""
    return [*hopper.variants(), *tiles.variants(), *small.variants(), *small_direct.variants()]


def _merge(dtype: DType) -> Kernel:
    given = arguments(LAUNCH)
    return Kernel(
        name=f"gemm_{dtype}_merge",
        formula="d = epilogue(alpha*(sum of the partial sums) + beta*c)",
        template="gemm/merge.ptx.j2",
        signature=Signature(
            {name: given[name] for name in ("gate", "merge", "triangle")} | {"problems": given["problems"].first(1)}
        ),
        threads=THREADS,
        launch=f"2^lane_bits lanes of a warp take a run of {VECTOR_BYTES} bytes",
        requires="with no splits, the sums are 0",
        context={
            "variant": None,
            "problem": Place("problems", PROBLEM),
            "fragments": Fragments(dtype, VECTOR_BYTES // dtype.size, ((0, 0),)),
            "depth": MERGE_DEPTH,
            **ENUMS,
        },
    )


def _conversion(dtype: DType, macro: str, formula: str) -> Kernel:
    given = arguments(CONVERSION)
    return Kernel(
        name=f"gemm_{dtype}_{macro}",
        formula=formula,
        template="gemm/convert.ptx.j2",
        signature=Signature({field.name: given[field.name] for field in CONVERSION.fields}),
        threads=THREADS,
        launch=f"a thread takes {CONVERSION_LANES} elements of a row",
        requires=f"padded_length is a multiple of {PIECE_RUN}",
        context={"dtype": dtype, "lanes": CONVERSION_LANES, "piece_run": PIECE_RUN},
        macros={"convert": ("gemm/conversions.ptx.j2", macro)},
        needs="has_wgmma" * (dtype is F32),
    )


def _expansion(dtype: DType) -> Kernel:
    given = arguments(EXPANSION)
    return Kernel(
        name=f"gemm_{dtype}_expand",
        formula="to = from, with the part that is not stored filled in",
        template="gemm/expand.ptx.j2",
        signature=Signature({field.name: given[field.name] for field in EXPANSION.fields}),
        threads=2 * THREADS,
        launch=f"a block takes {SQUARE} x {SQUARE} elements",
        requires=f"pitch is a multiple of {VECTOR_BYTES}",
        context={"dtype": dtype, "side": SQUARE, **ENUMS},
    )


def family() -> Family:
    rows = variants()
    by_unit: dict[str, list[Kernel]] = {}
    for row in rows:
        by_unit.setdefault(f"gemm_{row.loop.name.lower()}_{row.a_type}", []).append(row.kernel)
    merges = {dtype: _merge(dtype) for dtype in (F32, F64, *COMPLEXES)}
    conversions = {dtype: _conversion(dtype, "widen", "to = from, as f16") for dtype in FP8S}
    gathers = {dtype: _conversion(dtype.as_bits, "gather", "to = from") for dtype in (F16, BF16, F32)}
    conversions[F32] = _conversion(F32, "cut", f"to = {hopper.PIECES} pieces of bf16 that add up to from")
    expansions = {dtype: _expansion(dtype) for dtype in (F16, BF16, F32, F64)}
    tables: dict[str, object] = {"variants": rows, "merges": merges, "conversions": conversions, "gathers": gathers}
    tables |= {"expansions": expansions, **ENUMS}
    cost_rows = {row.cost_name: costs.cost_of(row) for row in rows}
    tables |= {"rates": costs.rates(), "cost_rows": cost_rows}
    units = [Unit(name, kernels, "unit.c.j2", {}) for name, kernels in by_unit.items()]
    helpers = [*merges.values(), *conversions.values(), *expansions.values(), gathers[F16], gathers[F32]]
    units.append(Unit("gemm", helpers, "gemm.c.j2", tables))

    constants = {"THREADS": THREADS, "VECTOR_BYTES": VECTOR_BYTES, "GROUP": GROUP, "MERGE_DEPTH": MERGE_DEPTH}
    constants |= {"CONVERSION_LANES": CONVERSION_LANES, "PIECE_RUN": PIECE_RUN, "SQUARE": SQUARE, **hopper.CONSTANTS}
    constants |= {"VARIANTS": len(rows), "COST_ROWS": len(cost_rows)}
    enums = (Loop, Order, Pattern, Relation, Role, Structure)
    constants |= {member.name: member.value for enum in enums for member in enum}
    return Family(
        "gemm",
        units,
        [costs.RATES, costs.COST, LAUNCH, CONVERSION, EXPANSION],
        {f"PXE_GEMM_{name}": n for name, n in constants.items()},
    )
