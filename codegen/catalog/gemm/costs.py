"""The figures of the cost model in loader/gemm/cost.c. `make gemm-costs` measures them and writes costs.tsv."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from ...signature import F64, Field, Record
from .variant import Variant

TABLE = Path(__file__).with_name("costs.tsv")

# Times are clocks. Rates are bytes in a clock, for each multiprocessor.
RATES = Record(
    "pxe_gemm_rates",
    (
        Field("memory", F64),
        Field("lone_memory", F64, "when few multiprocessors have work"),
        Field("memory_start", F64, "the time until DRAM flows"),
        Field("l2", F64),
        Field("overlap_loss", F64, "the share of the lesser of two equal limits that still shows"),
        Field("first_round", F64, "the share of its time that a block adds to those that it runs beside"),
        Field("hiding", F64, "how well blocks that run side by side fill each other's waits"),
        Field("unpaired", F64, "how much longer a step of the Hopper loop is without a cluster"),
        Field("pair_start", F64, "the time that a cluster adds"),
        Field("pack_launch", F64),
        Field("pack", F64),
        Field("transposing", F64, "how much longer a copy is that transposes"),
        Field("gate", F64, "the time for it and for the product that it holds back"),
        Field("merge_launch", F64),
        Field("merge_depth", F64, "the time for each doubling of the splits"),
        Field("partials", F64, "written and read"),
        Field("merge", F64, "the time for each element of d"),
        Field("merge_across", F64, "how much longer that is if d is contiguous down its columns"),
    ),
)

# A step is tile_k terms for all the teams of a block.
COST = Record(
    "pxe_gemm_cost",
    (
        Field("step", F64, "a block's share of the time of a full multiprocessor"),
        Field("lone_step", F64, "its time when it has one to itself"),
        Field("item", F64, "the same two, for all of an item that is not steps"),
        Field("lone_item", F64),
        Field("term", F64, "what an item gains from c"),
        Field("vector", F64, "or from a bias"),
        Field("gelu", F64),
        Field("d_unaligned", F64, "or from a d that has no aligned vectors"),
        Field("d_across", F64, "or from one that is contiguous down its columns"),
        Field("a_unaligned", F64, "how much longer a step is for each of these four"),
        Field("b_unaligned", F64),
        Field("a_across", F64),
        Field("b_across", F64),
        Field("memory", F64, "how much longer it takes than DRAM needs"),
    ),
)


@cache
def _table() -> dict[str, list[float]]:
    rows = (line.split() for line in TABLE.read_text(encoding="ascii").splitlines() if not line.startswith("#"))
    return {name: list(map(float, figures)) for name, *figures in filter(None, rows)}


def rates() -> list[float]:
    return _table()["rates"]


def cost_of(variant: Variant) -> list[float]:
    """For a kernel that has not been measured, a guess from its tile, which is enough to get it timed."""
    dtype, products = variant.a_type, variant.teams * variant.tile_m * variant.tile_n * variant.tile_k
    in_a_clock = 2048 if dtype.is_narrow or variant.math else 25 if dtype.is_complex else 100
    step = variant.threads * 0.8 + products / in_a_clock * (0.625 if variant.is_gram else 1)
    guess = [step, step + 200, 600, 2700, 500, 500, 500, 200, 500, 1.2, 1.2, 1, 1, 1]
    if not variant.splits:  # every element comes through L1
        step = variant.teams * (variant.tile_m + variant.tile_n) * variant.tile_k * max(dtype.size, 4) / 32 + 40
        guess[:5] = [step, step + 400, variant.threads * 2, 1100, 100]
    return _table().get(variant.cost_name, guess)
