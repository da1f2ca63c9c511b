"""The arguments of the CTC kernels: what loader/ctc fills in and templates/ctc reads. Steps are in bytes."""

from ...signature import DIVISOR, F64, S64, U32, U64, Field, Record
from ..loss.total import DESTINATION

LIST = Record(
    "pxe_ctc_list",
    (Field("address", U64), Field("step", S64), Field("size", U32, "bytes in an element")),
)

SCORES = Record(
    "pxe_ctc_scores",
    (Field("address", U64), Field("frame_step", S64), Field("sample_step", S64), Field("class_step", S64)),
)

EXTENTS = Record(
    "pxe_ctc_extents",
    (
        Field("frames", U32),
        Field("samples", U32),
        Field("classes", U32),
        Field("blank", U32),
        Field("labels", U32, "in a row of padded targets, or in all of concatenated ones"),
    ),
)

TARGETS = Record(
    "pxe_ctc_targets",
    (
        Field("labels", LIST),
        Field("sample_step", S64, "0 if they are concatenated"),
        Field("starts", U64, "if they are, the address of each sample's first index, a u32; or else 0"),
    ),
)

LOSSES = Record(
    "pxe_ctc_losses",
    (
        Field("to", DESTINATION, "at address 0 if they are not wanted"),
        Field("start", U32, "sample n goes to element start + n*stride, modulo 2^32"),
        Field("stride", U32),
        Field("per_label", U32, "whether the target's length divides the loss and its gradient"),
        Field("zero_infinity", U32),
    ),
)

INCOMING = Record(
    "pxe_ctc_incoming",
    (Field("values", LIST, "of size 0 if there are none"), Field("scale", F64, "multiplies them")),
)

SCRATCH = Record(
    "pxe_ctc_scratch",
    (
        Field("summaries", U64, "one for each sample, or 0 if no gradient is wanted"),
        Field("tables", U64, "for each sample, alpha and then beta, by frame and label, and then its notes"),
        Field("columns", U64, "for each block, the last label of a strip at every frame"),
    ),
)

TILING = Record(
    "pxe_ctc_tiling",
    (
        Field("teams", U32, "numbered by inner axis, then tile, then outer axis"),
        Field("log_members", U32, "a team is up to 32 neighbouring threads"),
        Field("tile", U32, "classes for a team"),
        Field("tiles", U32),
        Field("by_tiles", DIVISOR),
        Field("inner", U32, "the extent of the inner axis"),
        Field("by_inner", DIVISOR),
        Field("frames_are_inner", U32, "or else samples are"),
    ),
)

ARGUMENTS = Record(
    "pxe_ctc_arguments",
    (
        Field("grad", SCORES, "the output"),
        Field("log_probs", SCORES, "the input"),
        Field("extents", EXTENTS, "of the problem"),
        Field("targets", TARGETS, "the labels of all samples"),
        Field("input_lengths", LIST, "each sample's frames"),
        Field("target_lengths", LIST, "each sample's labels"),
        Field("losses", LOSSES, "where each sample's goes"),
        Field("incoming", INCOMING, "the gradient with respect to each sample's loss"),
        Field("scratch", SCRATCH, "addresses"),
        Field("tiling", TILING, "how threads are dealt out"),
    ),
)

# What the recursion tells the gradient about a sample. A number of f32 takes the first half of its field.
SUMMARY = Record(
    "pxe_ctc_summary",
    (
        Field("table", U64, "the address of its alpha"),
        Field("target", U64, "the address of its first label"),
        Field("inverse", U64, "1/m, where the target's probability is m 2^e"),
        Field("exponent", U64, "e"),
        Field("factor", U64, "multiplies the gradient"),
        Field("frames", U32, "the gradient is 0 from this frame on"),
        Field("labels", U32, "or 0 if its table is not to be read"),
    ),
)
