"""The arguments of the level 2 kernels: what loader/level2 fills in and templates/level2 reads."""

from ...signature import DIVISOR, S32, S64, U32, U64, Field, Record
from ..reduce.offsets import NUMBERING, PLACEMENT
from ..softmax.arguments import SCALAR as SCALAR

MATRIX = Record(
    "pxe_level2_matrix",
    (
        Field("lines", S64, "the rows or the columns, whichever are closer to contiguous"),
        Field("columns", S64, "elements in a line"),
        Field("pitch", S64, "bytes from one line to the next"),
        Field("step", S64, "bytes from one element of a line to the next"),
        Field("side", S32, "1 for a triangle that has the start of each line, -1 for the end, 0 for a full matrix"),
        Field("below", S32, "an element is stored if below <= column - line < above"),
        Field("above", S32),
        Field("is_wide", U32, "lines are made of aligned vectors"),
    ),
)

DEAL = Record(
    "pxe_level2_deal",
    (
        Field("tasks", U32, "task = (entry*splits + split)*tiles + tile, and each goes to a team"),
        Field("tiles", U32, "runs of results"),
        Field("by_tiles", DIVISOR),
        Field("splits", U32, "runs of the terms of a sum"),
        Field("by_splits", DIVISOR),
        Field("chunk", U32, "terms in a split"),
        Field("team_bits", U32, "a team has 2^team_bits threads"),
        Field("width_bits", U32, "and 2^width_bits of them lie side by side along a line"),
    ),
)

PARTIALS = Record(
    "pxe_level2_partials",
    (
        Field("address", U64, "of sums as [entry][slot][result], or 0 if results go straight to y"),
        Field("pitch", U64, "sums from one slot to the next"),
        Field("slots", U32),
        Field("split_slot", U32, "the slot of split 0"),
        Field("tile_slot", U32, "the slot of the line sums of tile 0"),
        Field("first_shift", U32, "result i has the slots from i >> first_shift"),
        Field("last_shift", U32, "up to and including last + (i >> last_shift)"),
        Field("last", U32),
        Field("admits_late", U32, "1 if the merge lets the next kernel be set up only after its own wait"),
    ),
)

AHEAD = Record(
    "pxe_level2_ahead",
    (
        Field("bytes", S64, "from a tile to the one that it prefetches"),
        Field("tiles", U32, "only those below this do"),
    ),
)

START = Record(
    "pxe_level2_start",
    (
        Field("admits_late", U32, "1 if the next kernel is set up only after the wait"),
        Field("prefetches", U32, "1 if the first batch is sent for before it"),
    ),
)

CONJUGATE = Record("pxe_level2_conjugate", (Field("x", U32), Field("sum", U32), Field("y", U32)))

PRODUCT = Record(
    "pxe_level2_product",
    (
        Field("deal", DEAL, "how the work is dealt out"),
        Field("matrix", MATRIX, "the layout of a"),
        Field("partials", PARTIALS, "where the parts of split sums are kept"),
        Field("ahead", AHEAD, "what short dot products prefetch"),
        Field("start", START, "what a product by single elements does while it waits"),
        Field("alpha", SCALAR, "what multiplies the product"),
        Field("beta", SCALAR, "what multiplies y"),
        Field("conjugate", CONJUGATE, "what is conjugated, if complex"),
        Field("results", U64, "elements of one y"),
        Field("x_stride", S64, "in bytes"),
        Field("y_stride", S64, "in bytes"),
        Field("entries", NUMBERING, "the batch"),
        *(Field(name, PLACEMENT, "where each entry starts") for name in "yax"),
    ),
)

UPDATE = Record(
    "pxe_level2_update",
    (
        Field("deal", DEAL, "how the work is dealt out"),
        Field("matrix", MATRIX, "the layout of a"),
        Field("alpha", SCALAR, "what multiplies the update"),
        *(Field(name, U64, "its first element") for name in "axy"),
        Field("x_stride", S64, "in bytes"),
        Field("y_stride", S64, "in bytes"),
    ),
)

SOLVE = Record(
    "pxe_level2_solve",
    (
        Field("a", U64, "the first element of a lower triangle"),
        Field("row_stride", S64, "in bytes"),
        Field("column_stride", S64, "in bytes"),
        Field("x", U64, "its first element"),
        Field("x_stride", S64, "in bytes"),
        Field("n", U32, "rows"),
        Field("has_unit_diagonal", U32, "0 or 1"),
        Field("is_row_major", U32, "1 if rows are closer to contiguous than columns, or else 0"),
        Field("board", U64, "the ticket counter and then the solution so far, or 0 if there is one block"),
        Field("board_vectors", U32, "its size, in vectors of 16 bytes"),
    ),
)
