"""The figures of the cost model in loader/gemm/cost.c. `make gemm-costs` measures them and writes costs.tsv."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from ...errors import BuildError
from ...signature import F64, Field, Record
from .variant import Variant

TABLE = Path(__file__).with_name("costs.tsv")

# Times are clocks. Rates are bytes in a clock, for each multiprocessor.
RATES = Record(
    "pxe_gemm_rates",
    (
        Field("memory", F64),
        Field("lone_memory", F64, "when few multiprocessors have work"),
        Field("shallow", F64, "the share of that for a block that leaves room for another"),
        Field("early", F64, "the share of the time until DRAM flows that is left after an early prefetch"),
        Field("skew", F64, "how much longer reads take for each halving of the alignment of their lines"),
        Field("cut", F64, "the bytes of a run of stores at which cut sectors at its ends add half"),
        Field("l2", F64),
        Field("l2_start", F64),
        Field("l2_write", F64, "how much longer L2 takes over a write than a read"),
        Field("overlap_loss", F64, "the share of the lesser of two equal limits that still shows"),
        Field("first_round", F64, "the share of its time that a block adds to those that it runs beside"),
        Field("hiding", F64, "how well blocks that run side by side fill each other's waits"),
        Field("pack_launch", F64),
        Field("pack", F64),
        Field("transposing", F64, "how much longer a copy is that transposes"),
        Field("gate", F64, "the time for it and for the product that it holds back"),
        Field("merge_launch", F64),
        Field("merge_depth", F64, "the time for each doubling of the splits"),
        Field("merge_term", F64, "the time for a term of the epilogue"),
        Field("partials", F64, "written and read"),
        Field("merge", F64, "the time for each element of d"),
        Field("merge_across", F64, "how much longer that is if d is contiguous down its columns"),
        Field("trim", F64, "what a step loses with each row and column of sums that a narrower tile leaves out"),
        Field("lone_trim", F64, "the same for a block that has a multiprocessor to itself"),
        Field("trim_item", F64, "the time for storing the box that such a tile cuts"),
        Field("turned_item", F64, "the time for each element that is stored through shared memory into columns"),
        Field("turned_write", F64, "how much longer such writes take than those into rows"),
        Field("unstaged", F64, "how much longer a c or a bias takes if it cannot come through shared memory"),
        Field("busy", F64, "how much longer a lone step of the Hopper loop is when every multiprocessor loads"),
        Field("busy_pair", F64, "the same in clusters of 2"),
        Field("busy_square", F64, "of 2 x 2"),
        Field("busy_four", F64, "of 4 in a line"),
        Field("busy_eight", F64),
        Field("wide_start", F64, "the time that a cluster of 4 or 8 adds to that of a pair"),
        Field("busy_skew", F64, "and how much more for each halving of the alignment of the lines"),
        Field("cut_lines", F64, "how much longer its step is if all the lines run past the edge of a or b"),
        Field("exchange_start", F64, "the time that blocks which share the terms of a tile take to meet"),
        Field("exchange", F64, "and for each byte that one receives"),
        Field("half_epilogue", F64, "the share of an epilogue that each then has"),
        Field("unshared", F64, "how much longer a cluster's step is if what it does not share all comes from DRAM"),
        Field("hot", F64, "the time for each request for a cache line that holds several lines of a or b"),
        Field("stream", F64, "how much longer than DRAM needs the Hopper loop takes to read a thin product once"),
        Field("idle_stream", F64, "and how much more with the share of the multiprocessors that lack a block"),
        Field("stream_start", F64, "the time until it flows"),
        Field("lone_stream_start", F64, "the same if a block has its multiprocessor to itself, and prefetches a run"),
        Field("fetched_stream_start", F64, "and if it prefetches everything"),
        Field("deep_unpaired", F64, "how much longer a step with a deep ring is if every block loads for itself"),
        Field("deep_pair", F64, "the same if many pairs load the lines that each shares"),
        Field("last_split", F64, "the splits of a triangle that the busiest multiprocessor has over the mean"),
        Field("last_tile", F64, "the same, in the shortest whole tiles"),
        Field("split_item", F64, "the time for each item of a split triangle, even an empty one"),
        Field("uneven_end", F64, "the time that memory is idle while the last items of a triangle end"),
        Field("thinning", F64, "how much longer its traffic takes as short items leave, if they are not split"),
        Field("expansion_launch", F64, "how much longer the launch that writes one out is than that of a copy"),
        Field("expansion_copy", F64, "and its time for each element"),
        Field("diagonal_copy", F64, "the time for each element that a step copies with regard to the diagonal"),
        Field("mirrored_copy", F64, "for each that it copies against the grain of a panel of f32"),
        Field("wide_mirrored_copy", F64, "and of f64"),
        Field("longest_gap_read", F64, "the most bytes between two lines of a or b that memory delivers with them"),
        Field("gap_write", F64, "the bytes that one between two lines of d counts as"),
        Field("longest_gap_write", F64, "and the most that a gap does"),
    ),
)

# A step is tile_k terms for all the teams of a block.
COST = Record(
    "pxe_gemm_cost",
    (
        Field("step", F64, "a block's share of the time of a full multiprocessor"),
        Field("lone_step", F64, "its time when it has one to itself"),
        Field("cold", F64, "how much longer that is if it has to wait for DRAM"),
        Field("item", F64, "the same two, for all of an item that is neither steps nor epilogue"),
        Field("lone_item", F64),
        Field("spread", F64, "what the first round gains as it spreads over all multiprocessors"),
        Field("term", F64, "what an item gains from c"),
        Field("vector", F64, "or from a bias"),
        Field("gelu", F64),
        Field("d_aligned", F64, "or from storing a d that has aligned vectors"),
        Field("d_unaligned", F64),
        Field("d_across", F64, "or one that is contiguous down its columns"),
        Field("a_unaligned", F64, "how much longer a step is for each of these four"),
        Field("b_unaligned", F64),
        Field("a_across", F64),
        Field("b_across", F64),
        Field("skew", F64, "and for each halving of the alignment of the lines"),
        Field("loads", F64, "the part of a step that shrinks if a tile is not full, beside the rest"),
        Field("unpaired", F64, "how much longer a step of the Hopper loop is without a cluster"),
        Field("pair_start", F64, "the time that a cluster adds"),
        Field("deep", F64, "how much longer a lone step is with a ring twice as deep"),
        Field("deep_start", F64, "the time that such a ring adds, since it cannot be set up beside the kernel ahead"),
        Field("memory_start", F64, "the time until DRAM flows"),
        Field("memory", F64, "how much longer reads take than DRAM needs"),
        Field("deep_memory", F64, "the same with a ring twice as deep"),
        Field("write", F64, "and for writes"),
        Field("write_across", F64, "and how much longer again if d is contiguous down its columns"),
        Field("d_apart", F64, "what an item gains from d, and from c, if short lines lie far apart"),
        Field("lone_unaligned", F64, "how much longer again a lone step is if a or b is misaligned"),
    ),
)


@cache
def _table() -> dict[str, list[float]]:
    rows = (line.split() for line in TABLE.read_text(encoding="ascii").splitlines() if not line.startswith("#"))
    table = {name: list(map(float, figures)) for name, *figures in filter(None, rows)}
    for name, figures in table.items():
        if len(figures) != (count := len((RATES if name == "rates" else COST).fields)):
            raise BuildError(f"{TABLE}: {name} has {len(figures)} figures; expected {count}")
    return table


def rates() -> list[float]:
    return _table()["rates"]


def cost_of(variant: Variant) -> list[float]:
    """For a kernel that has not been measured, a guess from its tile, which is enough to get it timed."""
    dtype, products = variant.a_type, variant.teams * variant.tile_m * variant.tile_n * variant.tile_k
    in_a_clock = 2048 if dtype.is_narrow or variant.math else 25 if dtype.is_complex else 100
    step = variant.threads * 0.8 + products / in_a_clock * (0.625 if variant.is_gram else 1)
    if not variant.splits:  # every element comes through L1
        step = variant.teams * (variant.tile_m + variant.tile_n) * variant.tile_k * max(dtype.size, 4) / 32 + 40
    times = {"step": step, "lone_step": step + 300, "lone_item": 2400 if variant.splits else 800, "memory_start": 2300}
    times |= dict.fromkeys(
        ("item", "spread", "term", "vector", "gelu", "d_aligned", "d_unaligned", "d_across", "d_apart"), 300
    )
    guess = times | {"skew": 0.03, "loads": 0.2}
    return _table().get(variant.cost_name, [guess.get(field.name, 1) for field in COST.fields])
