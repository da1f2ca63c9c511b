"""The arguments of the reduction kernels: what loader/reduce fills in and templates/reduce reads."""

from enum import IntEnum

from ...signature import DIVISOR, F64, S64, U32, U64, Array, Field, Record
from .offsets import NUMBERING, PLACEMENT

THREADS = 256
VECTOR_BYTES = 16  # the widest access that a thread can make
STAGE_BYTES = 16384  # of input that a block of the staged kernel holds
SPARE_ITEMS = 64  # of shared memory, with which the loader pads a block's states against bank conflicts
MAX_CLUSTER = 8  # the most blocks that every GPU with clusters allows in one


class Mode(IntEnum):
    """What a kernel does with a result."""

    UNWANTED = 0
    NARROW = 1  # stores it in the element type, or an index as i32
    WIDE = 2  # in the accumulator's type, or as i64
    ADD_NARROW = 3  # adds it atomically
    ADD_WIDE = 4
    PARTIAL = 5  # stores the unfinished state, for the merge kernel


DEAL = Record(
    "pxe_reduce_deal",
    (
        Field("items", U32, "results, or vectors of neighbouring results"),
        Field("steps", U32, "loads that an item takes"),
        Field("tile", U32, "items in a block"),
        Field("by_tile", DIVISOR),
        Field("parts", U32, "threads of a block that share an item, and take its steps in turn"),
        Field("by_parts", DIVISOR),
        Field("splits", U32, "blocks that share a tile"),
        Field("by_splits", DIVISOR),
        Field("tiles", U32),
        Field("by_tiles", DIVISOR),
        Field("chunk", U32, "steps in a split"),
        Field("ahead", U32, "a thread prefetches the first batch of the item this much later than its own, unless 0"),
        Field("asks_early", U32, "threads prefetch their first batch while they wait"),
    ),
)

RUNS = Record(
    "pxe_reduce_runs",
    (
        Field("length", U32, "contiguous elements in a run; `reduced` numbers the runs"),
        Field("steps", U32, "aligned vectors that cover a run"),
        Field("by_steps", DIVISOR),
        Field("whole_from", U32, "steps in this range are whole vectors of the first run"),
        Field("whole_to", U32),
        Field("prefetched", U32, "steps of the first run that a block asks for while it waits"),
        Field("cluster", U32, "1, or the splits if they form a cluster"),
    ),
)

COLUMNS = Record(
    "pxe_reduce_columns",
    (
        Field("width", U32, "results in a line, over which x is contiguous"),
        Field("line_items", U32),
        Field("by_line_items", DIVISOR),
        Field("parts_first", U32, "1 if neighbouring threads share an item, 0 if they have neighbouring items"),
        Field("pitch", U32, "items from one part's states to the next's, in shared memory"),
        Field("team_bits", U32, "2^this lanes merge one result's parts"),
        Field("is_plain", U32, "1 if a result has one part and one split, and each output's are evenly spaced"),
        Field("y_steps", Array(S64, 2), "if so, the bytes from one to the next"),
    ),
)

SHARES = Record(
    "pxe_reduce_shares",
    (
        Field("address", U64, "of the first byte; this and the next are multiples of 16"),
        Field("bytes", U64, "or 0 for none"),
        Field("each", U32, "block b takes this many, from b times this"),
    ),
)

SPAN = Record("pxe_reduce_span", (Field("low", U64, "the address of the lowest element"), Field("bytes", U64)))

PARTNER = Record(
    "pxe_reduce_partner",
    (Field("offset", S64, "in bytes, from the first element of x to its own"), Field("stride", S64, "in bytes")),
)

DELIVERY = Record(
    "pxe_reduce_delivery",
    (
        Field("modes", Array(U32, 2), ", ".join(f"{mode.value} {mode.name.lower()}" for mode in Mode)),
        Field("slot_bytes", U64, "from one split's partial states to the next's, as written or as read"),
        Field("position_step", U64, "a partial state's position is scaled by this, and y1's address is added"),
        Field("admits_late", U32, "1 if a merge lets the next kernel be set up only after its own wait"),
    ),
)

CONSTANTS = Record(
    "pxe_reduce_constants",
    (
        Field("keep", U64, "the bits of the elements that count, repeated"),
        Field("flip", U64, "the bits that are inverted so that the best element is the largest, repeated"),
        Field("bias", U64, "the sign bit of a signed integer type, or 0"),
        Field("divisor", F64),
        Field("conjugates", U32),
    ),
)

ARGUMENTS = Record(
    "pxe_reduce_arguments",
    (
        Field("shares", SHARES, "the bytes of x that the blocks bring into L2 as they start"),
        Field("deal", DEAL, "how the work is dealt out"),
        Field("runs", RUNS, "how the reduced elements lie"),
        Field("columns", COLUMNS, "how the results lie"),
        Field("stretch_bytes", U32, "of x, from one tile's first element to the next's"),
        Field("span", SPAN, "the bytes of x that may be read"),
        Field("partner", PARTNER, "where the second input lies"),
        Field("delivery", DELIVERY, "what becomes of the results"),
        Field("constants", CONSTANTS, "for the operation's macros"),
        Field("kept", NUMBERING, "of the results"),
        Field("reduced", NUMBERING, "of what goes into one result"),
        Field("x", PLACEMENT, "over the results"),
        Field("x_reduced", PLACEMENT, "x within one result"),
        Field("y", Array(PLACEMENT, 2), "an output, over the results"),
    ),
)
