"""The arguments of the top-k kernels: what loader/topk fills in and templates/topk reads."""

from ...signature import DIVISOR, S64, U32, U64, Array, Field, Record
from ..reduce.offsets import NUMBERING, PLACEMENT

DIGIT_BITS = 8
BINS = 1 << DIGIT_BITS

ORDER = Record(
    "pxe_topk_order",
    (
        Field("length", U64, "of the axis; an entry's tail is length - index"),
        Field("negative_below", U64, "a word below this, as signed, is a negative float and has its magnitude negated"),
        Field("nan", U64, "any other word above this, as unsigned, is lowered to it"),
        Field("direction", U64, "1 or -1: key = direction*that + bias"),
        Field("bias", U64),
        Field("size", U32, "bytes in an element, which fills the top of a word"),
        Field("lowest_key_digit", U32, "as a bit position in an entry; the bits from there down to the next are 0"),
        Field("highest_tail_digit", U32),
    ),
)

RESULTS = Record(
    "pxe_topk_results",
    (
        Field("k", U64),
        Field("values_step", S64, "bytes between ranks"),
        Field("indices_step", S64),
        Field("value_size", U32, "bytes, or 0 if the output was left out"),
        Field("index_size", U32),
    ),
)

TEAM = Record(
    "pxe_topk_team",
    (
        Field("log_lanes", U32, "2^this lanes share a row"),
        Field("run_lanes", U32, "this power of two of them holds one sorted run, of k entries or more"),
    ),
)

PARTS = Record(
    "pxe_topk_parts",
    (
        Field("count", U32, "blocks for a row"),
        Field("by_count", DIVISOR),
        Field("batches", U32, "for a block"),
        Field("hop", U32, "from one of them to the next, modulo their number and coprime with it"),
    ),
)

ENTRIES = Record("pxe_topk_entries", (Field("address", U64), Field("length", U64, "entries in a row")))

LIMITS = Record(
    "pxe_topk_limits",
    (
        Field("capacity", U32, "entries that fill the buffer, which has room for one thread's items more"),
        Field("trimmed", U32, "a raised threshold lets k to this many entries pass"),
        Field("crowd", U32, "if more threads than this have an item that passes, their best raise the threshold"),
        Field("kept", U32, "entries at the end: a multiple of 16, and a power of two if they are to be sorted"),
    ),
)

LEDGER = Record(
    "pxe_topk_ledger",
    (
        Field("key", U64, "the threshold's digits so far"),
        Field("tail", U64),
        Field("above", U64, "entries with greater digits"),
        Field("settled", U64, "1 if the threshold needs no more digits"),
        Field("bins", Array(U64, BINS), "this pass's counts; the gathering pass counts in the first"),
    ),
)

HEADER = Record(
    "pxe_topk_header",
    (
        Field("histogram", Array(U32, BINS), "a block's shared memory is this struct, then a buffer of entries"),
        Field("above", U64, "entries in higher bins than the k-th"),
        Field("reached", U64, "those and the ones in its bin"),
        Field("bin", U32, "of the k-th entry"),
        Field("filled", U32, "entries in the buffer"),
        Field("claimed", U64, "where in the destination the buffer goes"),
        Field("cuts", Array(U64, 2), "where a merged tile starts and ends in the first of its two runs"),
    ),
)

PASS = Record(
    "pxe_topk_pass",
    (
        Field("ledgers", U64, "the address of this pass's pxe_topk_ledger for row 0; the last pass's lies before it"),
        Field("limit", U64, "the threshold is settled once no more entries than this reach it"),
        Field("row_bytes", U32, "between the ledgers of two rows"),
        Field("is_first", U32),
        Field("digit", U32, "the bit position of the digit to count"),
        Field("last_digit", U32, "and of the one that the last pass counted"),
    ),
)

RUNS = Record(
    "pxe_topk_runs",
    (
        Field("spacing", U32, "tiles between the starts of two sorted runs: a power of two"),
        Field("longest", U32, "a run is cut off after this many tiles"),
    ),
)

ARGUMENTS = Record(
    "pxe_topk_arguments",
    (
        Field("order", ORDER, "how elements become entries"),
        Field("rows", NUMBERING, "the other axes"),
        Field("x", PLACEMENT, "where each row starts"),
        Field("x_step", S64, "bytes between the elements of a row"),
        Field("values", PLACEMENT, "where each row starts"),
        Field("indices", PLACEMENT, "where each row starts"),
        Field("results", RESULTS, "what to write"),
        Field("team", TEAM, "how lanes are dealt out"),
        Field("parts", PARTS, "how blocks are dealt out"),
        Field("source", ENTRIES, "the entries to read"),
        Field("destination", ENTRIES, "where to write entries; at address 0, the results are written instead"),
        Field("limits", LIMITS, "counts of entries"),
        Field("pass", PASS, "of the radix selection"),
        Field("tallies", U64, "the address of a 64-bit count for each block"),
        Field("runs", RUNS, "to merge in pairs"),
    ),
)
