"""How a kernel finds an index of any layout from its number: what loader/reduce/axes.c fills in."""

from ...signature import DIVISOR, S64, U32, U64, Array, Field, Record

MAX_INNER_AXES = 15

DIGIT = Record("pxe_digit", (Field("extent", U32), Field("by_extent", DIVISOR)))

NUMBERING = Record(
    "pxe_numbering",
    (
        Field("count", U32, "indices, numbered with the first axis fastest"),
        Field("inner_axes", U32, "all but the last"),
        Field("digits", Array(DIGIT, MAX_INNER_AXES)),
    ),
)

PLACEMENT = Record(
    "pxe_placement",
    (
        Field("address", U64, "of index 0"),
        Field("outer_stride", S64, "in bytes, of the last axis"),
        Field("strides", Array(S64, MAX_INNER_AXES), "in bytes, of the inner axes"),
    ),
)
