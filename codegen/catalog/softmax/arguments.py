"""The arguments of the softmax kernels: what loader/softmax fills in and templates/softmax reads."""

from ...signature import DIVISOR, S64, U32, U64, Array, Field, Record
from ..reduce.offsets import NUMBERING, PLACEMENT

MAX_TENSORS = 6
MAX_OPERANDS = MAX_TENSORS + 3  # some have one element for each row

SCALAR = Record(
    "pxe_level2_scalar",
    (
        Field("value", Array(U64, 2), "an address, or the bits of an immediate in the type of the arithmetic"),
        Field("size", U32, "bytes at that address, or 0 for an immediate"),
        Field("conjugate", U32),
    ),
)

TEAM = Record(
    "pxe_softmax_team",
    (
        Field("members", U32, "threads of a block that share a row: a power of two"),
        Field("member_shift", U32, "a thread is member (thread >> member_shift) % members"),
        Field("row_shift", U32, "and has row (thread >> row_shift) % block_rows of its block"),
        Field("block_rows", U32),
        Field("parts", U32, "neighbouring blocks that share a row"),
        Field("by_parts", DIVISOR),
        Field("part_length", U32, "vectors or strips in a part"),
        Field("batch", U32, "vectors that a thread stages at a time: all, unless nothing is mapped"),
        Field("head_bits", U32, "vectors start at a multiple of 2^head_bits elements: at least a vector's lanes"),
        Field("cluster", U32, "the same as parts if those blocks are a cluster, or else 1"),
    ),
)

STATES = Record(
    "pxe_softmax_states",
    (
        Field("address", U64, "of the first row's first state"),
        Field("count", U32, "states from one row to the next, or 0 if there are none"),
    ),
)

SLOTS = Record(
    "pxe_softmax_slots",
    (
        Field("filled", U32, "slots that every strip fills"),
        Field("longer", U32, "a strip that starts below this index fills one more"),
        Field("pitch", U32, "indices from one slot to the next"),
        Field("starts", PLACEMENT, "the index at which each strip starts"),
    ),
)

SPAN = Record(
    "pxe_softmax_span",
    (Field("low", U64, "the address of a tensor's lowest byte"), Field("high", U64, "and that after its highest")),
)

ARGUMENTS = Record(
    "pxe_softmax_arguments",
    (
        Field("scale", SCALAR, "what multiplies the logits"),
        Field("team", TEAM, "how threads are dealt out"),
        Field("states_in", STATES, "if any, these are merged in place of reducing the elements"),
        Field("states_out", STATES, "if any, each part's state goes here and nothing is mapped"),
        Field("rows", NUMBERING, "the rows"),
        Field("row_places", Array(PLACEMENT, MAX_OPERANDS), "where its rows start"),
        Field("length", U32, "elements in a row"),
        Field("steps", Array(S64, MAX_TENSORS), "bytes from one of its elements or slots to the next"),
        Field("spans", Array(SPAN, MAX_TENSORS), "the bytes that it may be read in, if its rows are contiguous"),
        Field("strips", NUMBERING, "the strips of a row"),
        Field("strip_places", Array(PLACEMENT, MAX_TENSORS), "where its strips start within a row"),
        Field("slots", SLOTS, "how long each strip is"),
        Field("tile_rows", U32, "for a block: the same number for each thread, or fewer than the threads"),
    ),
)
