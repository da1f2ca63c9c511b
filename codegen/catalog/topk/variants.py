"""The kernels of top-k. They go by element width: the element type and the direction are arguments."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ...kernel import Family, Kernel, Unit
from ...signature import Place, Signature, arguments
from . import forms
from .arguments import ARGUMENTS, BINS, DIGIT_BITS, HEADER, LEDGER
from .forms import ELEMENT_FORMS, ENTRY_FORMS, NETWORK, PACKED_FORMS, PACKED_TAIL_BITS, THREADS, TILE, Form

TEAM_THREADS = 128
WARP = 32

_READS = ("order", "rows", "x", "x_step")
_WRITES = ("values", "indices", "results")


@dataclass(frozen=True)
class Variant:
    name: str
    formula: str
    parameters: tuple[str, ...]
    launch: str
    requires: str
    threads: int = THREADS
    batch_threads: int = THREADS

    def kernel(self, form: Form) -> Kernel:
        form = replace(form, threads=self.batch_threads)
        struct = arguments(ARGUMENTS)
        return Kernel(
            name=f"topk_{form.name}_{self.name}",
            formula=self.formula,
            template=f"topk/{self.name}.ptx.j2",
            signature=Signature({name: struct[name] for name in self.parameters}),
            threads=self.threads,
            launch=self.launch.format(batch=form.batch),
            requires=self.requires,
            context={
                "form": form,
                "forms": forms,
                "word": form.word.bits,
                "bins": BINS,
                "digit_bits": DIGIT_BITS,
                "ledger": Place("%ledger", LEDGER),
                "header": Place("smem", HEADER),
            },
            large_shared=self is SELECT,
        )


_IN_BATCHES = "a block takes one part of a row, in batches of {batch} items"
_IN_TILES = f"a block takes a tile of {TILE} entries"

TEAM = Variant(
    "team",
    "the k best of each row, in registers",
    (*_READS, *_WRITES, "team"),
    f"a team of lanes takes a row, {NETWORK} elements a lane at a time",
    "length < 2^31",
    TEAM_THREADS,
)
SIEVE = Variant(
    "sieve",
    "the k best of each row, one in each lane",
    (*_READS, *_WRITES, "parts"),
    "a warp takes a row, in batches of {batch} items",
    f"k <= {WARP}; a row is one part",
    TEAM_THREADS,
    WARP,
)
SELECT = Variant(
    "select",
    "the k best of each part of a row, by a running threshold",
    (*_READS, *_WRITES, "parts", "source", "destination", "limits"),
    f"{_IN_BATCHES}, with dynamic shared memory for the buffer",
    "k <= trimmed < capacity; k <= kept <= capacity; k <= crowd, or no crowd is possible",
)
COUNT = Variant(
    "count",
    "the histogram of one digit of the entries that start like the threshold",
    (*_READS, "results", "parts", "pass"),
    _IN_BATCHES,
    "the ledgers were cleared; a part has under 2^32 items",
)
GATHER = Variant(
    "gather",
    "the entries that reach the threshold, in any order",
    (*COUNT.parameters, "destination"),
    _IN_BATCHES,
    "the ledgers were cleared; the destination has room",
)
TALLY = Variant(
    "tally",
    "how many entries of each part reach the threshold",
    (*COUNT.parameters, "tallies"),
    _IN_BATCHES,
    COUNT.requires,
)
PLACE = Variant(
    "place",
    "the entries that reach the threshold as results, in an order that depends only on where they are",
    (*TALLY.parameters, "values", "indices"),
    _IN_BATCHES,
    "exactly k entries of a row reach the threshold; the parts and the pass are those that were tallied",
)
SORT = Variant(
    "sort",
    "each tile of the gathered entries sorted in place, and filled up with zeros",
    ("parts", "source", "pass"),
    _IN_TILES,
    "rows are whole tiles",
)
MERGE = Variant(
    "merge",
    "each pair of sorted runs merged into one",
    (*_READS, *_WRITES, "parts", "source", "destination", "runs"),
    _IN_TILES,
    "rows are whole tiles",
)


def family() -> Family:
    kernels = [
        variant.kernel(form) for form in ELEMENT_FORMS for variant in (TEAM, SIEVE, SELECT, COUNT, GATHER, TALLY, PLACE)
    ]
    kernels += [variant.kernel(form) for form in ENTRY_FORMS.values() for variant in (SELECT, SORT, MERGE)]
    kernels += [replace(TEAM, requires=f"length < 2^{PACKED_TAIL_BITS}").kernel(form) for form in PACKED_FORMS]
    widths = [(form, ENTRY_FORMS[form.word]) for form in ELEMENT_FORMS]
    constants = {
        "PXE_TOPK_WIDTHS": len(widths),
        "PXE_TOPK_DIGIT_BITS": DIGIT_BITS,
        "PXE_TOPK_NETWORK": NETWORK,
        "PXE_TOPK_PACKED_TAIL_BITS": PACKED_TAIL_BITS,
        "PXE_TOPK_TILE": TILE,
    }
    unit = Unit("topk", kernels, "topk.c.j2", {"widths": widths, "packed": {form.size: form for form in PACKED_FORMS}})
    return Family("topk", [unit], [ARGUMENTS, HEADER, LEDGER], constants)
