"""The arguments of the GEMM kernels: what loader/gemm fills in and templates/gemm reads."""

from enum import IntEnum

from ...signature import DIVISOR, S32, S64, U8, U16, U32, U64, Array, Field, Record, Scalar
from ..level2.arguments import SCALAR


class Element(IntEnum):
    """The numbers of ptxelem_dtype that an epilogue tells apart."""

    F16 = 1
    BF16 = 2
    F32 = 3
    E4M3 = 5
    E5M2 = 6


class Activation(IntEnum):
    RELU = 1
    GELU = 2
    GELU_TANH = 3


class Role(IntEnum):
    """What a term does to the sums, or how an output is stored."""

    DIRECT = 0  # from registers
    BY_ROWS = 1  # through shared memory, at any alignment
    BY_BOXES = 2  # through shared memory and the tensor copy engine
    BY_TURNED_BOXES = 3  # through shared memory, into columns of aligned vectors
    FACTOR = 4
    TIMES_BETA = 5
    ADDEND = 6


class Structure(IntEnum):
    """What stands for the part of a or b that is not stored."""

    GENERAL = 0
    TRIANGULAR = 1  # zeros
    UNIT_TRIANGULAR = 2  # zeros, and ones on the diagonal
    SYMMETRIC = 3  # the mirror image of the rest


class Relation(IntEnum):
    """What a and b are to each other."""

    UNRELATED = 0
    TWINS = 1  # one matrix
    PARTNERS = 2  # they change places after the last term, and the sums go on: a*b' + b*a'


class Pattern(IntEnum):
    """Which tiles a deal has, and which terms each of them sums."""

    RECTANGLE = 0
    FOLDED = 1  # only the tiles that meet a triangle of d
    LOWER_TERMS = 2  # only the terms that meet a lower a or b
    UPPER_TERMS = 3


MATRIX = Record(
    "pxe_gemm_matrix",
    (
        Field("address", U64, "of element 0; if it is indirect, of an array of such addresses"),
        Field("row_stride", S64, "in bytes"),
        Field("column_stride", S64),
        Field("batch_strides", Array(S64, 2), "inner and outer"),
        Field("dtype", U8, "a ptxelem_dtype, or 0 if there is no such operand"),
        Field("is_conjugate", U8),
        Field("is_indirect", U8),
        Field("role", U8, "; ".join(f"{role.value} {role.name.lower()}" for role in Role)),
        Field("fill", U8, "a ptxelem_triangle: the part of a or b that is stored or, if it is general, not 0"),
        Field("structure", U8, "; ".join(f"{kind.value} {kind.name.lower()}" for kind in Structure)),
        Field("is_output", U8, "a or b is d itself"),
        Field("relation", U8, "; ".join(f"{kind.value} {kind.name.lower()}" for kind in Relation)),
    ),
)

DEAL = Record(
    "pxe_gemm_deal",
    (
        Field("first_item", U32, "in a group, the items of the problems before this one"),
        Field("end_item", U32),
        Field("whole", U32, "tiles that are one item each. They come first"),
        Field("tail", U32, "the tiles after them, which are split along k"),
        Field("by_tail", DIVISOR),
        Field("chunk", U32, "terms in a split"),
        Field("tiles", U32, "of one batch entry"),
        Field("by_tiles", DIVISOR),
        Field("by_inner", DIVISOR),
        Field("across", U32, "tiles in a row of them"),
        Field("by_band", DIVISOR, "by the tiles of a band"),
        Field("last_band", U32),
        Field("last_height", U32),
        Field("by_last_height", DIVISOR),
        Field("tile_m", U16, "rows of a tile, which a cluster's blocks share"),
        Field("tile_n", U16),
        Field("band_bits", U8, "tiles are taken down the columns of bands, 2^band_bits tiles high"),
        Field("is_turned", U8, "bands run down d, and `across` counts the tiles in a column"),
        Field(
            "is_plain",
            U8,
            "whole tiles can end as gemm/plain.ptx.j2 does, in the type of a, or bf16 for FP8",
        ),
        Field("partials", U64, "the sums of the split tiles, as [split][tile][row][column]"),
    ),
)

TRIANGLE = Record(
    "pxe_gemm_triangle",
    (
        Field("pattern", U8, "; ".join(f"{pattern.value} {pattern.name.lower()}" for pattern in Pattern)),
        Field("lines", U32, "or if they are folded, pairs of them"),
        Field("first_count", U32, "of the tiles in a folded line"),
        Field("slope", S32, "what each line adds to that"),
        Field("step_mask", U32, "rounds k down to the start of a step"),
        Field("period", U32, "0, or the items in a round, of which every other one is dealt backwards"),
        Field("by_period", DIVISOR),
    ),
)

PROBLEM = Record(
    "pxe_gemm_problem",
    (
        Field("m", U32),
        Field("n", U32),
        Field("k", U32),
        Field("inner", U32, "entries along the inner batch axis"),
        Field("outer", U32),
        Field("below", S32, "an element of d is read and stored if below <= column - row < above"),
        Field("above", S32),
        Field("activation", U8, "a ptxelem_activation"),
        Field("factor_count", U8),
        Field("term_count", U8),
        Field("has_d_scale", U8),
        Field("deal", DEAL),
        Field("a", MATRIX, "m x k"),
        Field("b", MATRIX, "n x k: the transpose of the caller's"),
        Field("before", MATRIX),
        Field("d", MATRIX),
        Field("terms", Array(MATRIX, 4), "applied in order: scales of rows and columns, c and bias"),
        Field("factors", Array(SCALAR, 3), "alpha, and the scales that are scalars"),
        Field("beta", SCALAR),
        Field("d_scale", SCALAR),
    ),
)

TENSOR_MAP = Record("pxe_tensor_map", (Field("opaque", Array(Scalar("u64", "uint64_t", 8, extra_alignment=64), 16)),))
MAPS = Record("pxe_gemm_maps", tuple(Field(name, TENSOR_MAP) for name in "abd"))

RING = Record(
    "pxe_gemm_ring",
    (
        Field("stages", U32, "steps along k that shared memory holds"),
        Field("width", U32, "columns of d that a block has"),
        Field("stage_bytes", U32),
        Field("m_bits", U32, "a cluster has 2^m_bits blocks along m, which share b"),
        Field("n_bits", U32, "and 2^n_bits along n, which share a"),
        Field("k_bits", U32, "or 2^k_bits along k. Then it has one item, of two steps or more"),
        Field("first_sharers", Array(U32, 2), "a bit for each block that shares the first one's a, and its b"),
        Field("streams", Array(U32, 2), "whether a is read only once, and b"),
        Field("early_terms", Array(U32, 2), "of the first item's a and b, to prefetch before the wait"),
        Field("sharers", Array(U32, 2), "the blocks that read the same lines of a, and of b"),
    ),
)

MERGE = Record(
    "pxe_gemm_merge",
    (
        Field("splits", U32),
        Field("lane_bits", U32, "2^lane_bits lanes share the splits of a run"),
        Field("runs", U32, "of 16 bytes, in all tiles"),
        Field("tile_runs", U32),
        Field("by_tile_runs", DIVISOR),
        Field("row_runs", U32),
        Field("by_row_runs", DIVISOR),
    ),
)

GROUP = 32  # problems in one launch of a grouped kernel

LAUNCH = Record(
    "pxe_gemm_launch",
    (
        Field("items", U32, "an item is one tile of one batch entry, over one range of k"),
        Field("gate", U64, "0, or the address of a word plus what it must be, 0 or 1, for the kernel to run"),
        Field("ring", RING, "the stages in shared memory, and who fills them"),
        Field("triangle", TRIANGLE, "the tiles or the terms that are left out"),
        Field("merge", MERGE, "how the partial sums are dealt out"),
        Field("problems", Array(PROBLEM, GROUP), "the operands, the epilogue, and how tiles are numbered"),
        Field("maps", Array(MAPS, GROUP), "descriptors for the tensor copy engine"),
        Field("edge_maps", Array(TENSOR_MAP, 2), "for the last tiles of a and b, whose boxes have only the rows left"),
    ),
)

CONVERSION = Record(
    "pxe_gemm_conversion",
    (
        Field("from", MATRIX, "the operand, or its transpose"),
        Field("to", U64, "the result, whose entries follow each other"),
        Field("pitch", U64, "bytes in a row of the result"),
        Field("gate", U64, "the word to set if an element is out of range"),
        Field("rows", U32, "of one entry"),
        Field("length", U32, "elements in a row"),
        Field("padded_length", U32, "and in a row of the result, which ends in zeros"),
        Field("lane_bits", U32, "2^lane_bits threads lie side by side along a row"),
        Field("across", U32, "blocks along a row"),
        Field("by_across", DIVISOR, "divides by it"),
        Field("down", U32, "blocks down one entry"),
        Field("by_down", DIVISOR, "divides by it"),
        Field("inner", U32, "entries along the inner batch axis"),
        Field("by_inner", DIVISOR, "divides by it"),
    ),
)

EXPANSION = Record(
    "pxe_gemm_expansion",
    (
        Field("from", MATRIX, "the operand, which is square"),
        Field("to", U64, "the result, whose entries follow each other"),
        Field("pitch", U64, "bytes in a row of the result"),
        Field("extent", U32, "rows, and columns"),
        Field("reach", S32, "how far past the diagonal the result must be written"),
        Field("squares", U32, "blocks along either side"),
        Field("by_squares", DIVISOR, "divides by it"),
        Field("inner", U32, "entries along the inner batch axis"),
        Field("by_inner", DIVISOR, "divides by it"),
    ),
)
