"""The arguments of the map kernels: what loader/map fills in and templates/map reads."""

from enum import IntEnum

from ...signature import DIVISOR, MAX_PARAMETER_BYTES, S32, U16, U32, U64, Array, Field, Record

MAX_OPERANDS = 16
LATER_TERMS = 14  # of a walk, at most: one for each axis after the second
AHEAD_BYTES = 1024  # how far ahead a broadcast input is prefetched
FEW = 4  # single elements that a thread may take, if a vector has as many
MAX_LIST_ITEMS = 256  # in one launch


class Mode(IntEnum):
    """Where an operand is. The last three are flags."""

    TENSOR = 0
    IMMEDIATE = 1  # for an output: it was left out
    ELEMENT = 2  # one element in memory
    OTHER = 3  # one value in memory, of the operand's other type
    CONJUGATE = 4
    STAGED = 8  # a tensor that the tiled kernel passes through shared memory
    PREFETCHED = 16  # an input that the tiled kernel, or a thread of single elements, sends for before it waits


SOURCE = Record(
    "pxe_map_source",
    (
        Field("value", U64, "an address, or the bits of an immediate"),
        Field("imaginary", U64, "the second half of a c128 immediate"),
        Field("mode", U32, ", ".join(f"{mode.value} {mode.name.lower()}" for mode in Mode)),
    ),
)

TERM = Record(
    "pxe_map_term",
    (
        Field("magic", U32, "with `shift`, a pxe_divisor for the period: the indices between the starts of two runs"),
        Field("jump", S32, "added at each start"),
        Field("shift", U16),
        Field("next", U16, "the byte of the launch's later terms at which the walk's next one ends, or 0"),
    ),
)

WALK = Record(
    "pxe_map_walk",
    (
        Field("origin", S32, "index i is at offset origin + i*step + the sum of (i / period)*jump, in elements"),
        Field("step", S32),
        Field("row", U32, "the first period, within which offsets are evenly spaced"),
        Field(
            "wide_limit", U32, "a vector that starts below this offset lies in aligned vectors of the operand's span"
        ),
        Field("dense_vectors", U32, "the aligned vectors of its span if it is dense, and otherwise 0"),
        Field("broadcasts", U32, "1: step is 0 and rows hold a vector. 2: so too, with the last such input's terms"),
        Field("ahead_limit", U32, "a broadcast element below this offset has more of the span AHEAD_BYTES further on"),
        Field("first_term", TERM, "all zeros if there is none"),
    ),
)

LINES = Record(
    "pxe_map_lines",
    (
        Field("length", U32, "indices in a line: one row of the first output, or all of it"),
        Field("slots", U32, "threads for a line, or for a tile's part of it; for single elements, warps"),
        Field("by_slots", DIVISOR),
        Field("head_mask", U32, "lanes - 1 if lines are contiguous, to align their vectors; otherwise 0"),
        Field("patch_bits", U32, "a warp takes 2^this neighbouring single elements from each line"),
    ),
)

TILES = Record(
    "pxe_map_tiles",
    (
        Field("extent_x", U32, "the output's order is (x, y, z), fastest first; a staged input's is (y, x, z)"),
        Field("by_extent_x", DIVISOR),
        Field("extent_y", U32),
        Field("tile_x", U32),
        Field("tile_y", U32),
        Field("by_tile_y", DIVISOR),
        Field("count_x", U32, "tiles along x"),
        Field("by_count_x", DIVISOR),
        Field("count_y", U32),
        Field("by_count_y", DIVISOR),
        Field("planes", U32, "values of z"),
        Field("depth", U32, "of those, how many neighbouring blocks take at one x and y"),
        Field("by_depth", DIVISOR),
        Field("prefetched_vectors", U32, "as staged_vectors if those are loaded through registers, and otherwise 0"),
        Field("halo", U32, "values of x staged before the tile, for lines that start early"),
        Field("pad", U32, "vectors of shared memory left free after every `lanes` values of x"),
        Field("staged_vectors", U32, "per tile and staged input"),
        Field("line_rows", U32, "values of y in a line: 1, or all of the tile's when it spans x"),
        Field("slots", U32, "per tile"),
    ),
)

_COUNT = Field("count", U32, "elements")
_SOURCES = Field("sources", Array(SOURCE, MAX_OPERANDS), "where it is")

SHARES = Record(
    "pxe_map_shares",
    (
        Field("count", U32, "elements"),
        Field("head", U32, "elements before the first vector"),
        Field("vectors", U32, "a slot each; from the next multiple of 32, a slot is one of the other elements"),
        Field("is_misaligned", U32, "the vectors of some input are"),
    ),
)

FLAT = Record("pxe_map_flat", (Field("shares", SHARES, "how they are dealt out in slots"), _SOURCES))

# A warp reads its parameters through a cache of about a dozen lines, and takes up to three times as long if they do not
# fit. So the walks are short, and the terms that they have beyond the first lie end to end, last of all.
STRIDED = Record(
    "pxe_map_strided",
    (
        _COUNT,
        _SOURCES,
        Field("walks", Array(WALK, MAX_OPERANDS), "its offsets"),
        Field("later_terms", Array(TERM, MAX_OPERANDS * LATER_TERMS), "of all the walks"),
        Field("lines", LINES, "how threads are dealt out"),
        Field("singles", U32, "single elements for each thread, or 0 for a vector"),
        Field("tiles", TILES, "how blocks are dealt out"),
        Field("stages", Array(U32, MAX_OPERANDS), "where in shared memory it is staged"),
    ),
)

ITEMS = Record(
    "pxe_map_items",
    (
        Field("count", U32, "in this launch; the table starts with a u32 for each, its first block"),
        Field("records", U32, "where their records start: u32 elements, u32 first block, then a u64 for each column"),
        Field("record_bytes", U32),
    ),
)

LIST = Record(
    "pxe_map_list",
    (
        _SOURCES,
        Field("columns", Array(U32, MAX_OPERANDS), "where an item's record has its own `value`, or 0"),
        Field("items", ITEMS, "how to read the table"),
        Field("table", Array(U64, MAX_PARAMETER_BYTES // U64.size), "the items"),
    ),
)
