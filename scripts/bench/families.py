"""A few operations of every family, at any size: each is posed so that its largest array has side x side elements."""

from __future__ import annotations

import argparse
from collections.abc import Callable

from .cases import affine, along, elementwise, permutation, topk
from .operations import OPERATIONS
from .operations.blas import Blas
from .operations.ctc import CTC
from .operations.gemm import GEMM, GROUPED
from .operations.gemm_draw import Sizes, linear_layer
from .operations.level3 import SYMM, SYRK, TRMM
from .operations.linear_loss import LINEAR_CROSS_ENTROPY
from .operations.pointwise_loss import MSE
from .operations.row_loss_rows import CROSS_ENTROPY
from .operations.trsm import TRSM
from .problem import Problem

NARROW = 32  # the other side of a product
GROUP_MEMBERS = 4
CTC_FRAMES, CTC_SAMPLES = 128, 32


def blas(name: str, dtype: str, length: int) -> Problem:
    op = OPERATIONS[name]
    assert isinstance(op, Blas)
    return op.problem(op.dense(dtype, length))


def ctc(side: int) -> Problem:
    frames, samples = min(side // 4, CTC_FRAMES), min(side // 4, CTC_SAMPLES)
    return CTC.fixed("bf16", frames, samples, side * side // (frames * samples), frames // 4)


def grouped(side: int) -> Problem:
    return GROUPED.of_members([linear_layer("bf16", Sizes(side // GROUP_MEMBERS, NARROW, side))] * GROUP_MEMBERS)


FAMILIES: dict[str, Callable[[int], Problem]] = {
    "addcmul": lambda side: elementwise("addcmul", "bf16", side * side),
    "addcmul, row broadcast": lambda side: affine((side, side), side),
    "transposing copy": lambda side: permutation("bf16", (side, side), 1, 0),
    "sum of all": lambda side: along("sum", "bf16", (side * side,)),
    "sum of columns": lambda side: along("sum", "bf16", (side, side), 0),
    "argmax of rows": lambda side: along("argmax", "bf16", (side, side)),
    "softmax of rows": lambda side: along("softmax", "bf16", (side, side)),
    "topk of rows": lambda side: topk("bf16", side, side, k=8),
    "topk of all": lambda side: topk("bf16", side * side, k=100),
    "mse": lambda side: MSE.fixed("bf16", side * side),
    "cross_entropy": lambda side: CROSS_ENTROPY.fixed("bf16", side, side),
    "ctc": ctc,
    "linear_cross_entropy": lambda side: LINEAR_CROSS_ENTROPY.fixed("bf16", side, NARROW, side),
    "dot": lambda side: blas("dot", "bf16", side * side),
    "gemv": lambda side: blas("gemv", "bf16", side),
    "symv": lambda side: blas("symv", "bf16", side),
    "trsv": lambda side: blas("trsv", "f32", side),
    "gemm, large d": lambda side: GEMM.problem(linear_layer("bf16", Sizes(side, side, NARROW))),
    "gemm, large a": lambda side: GEMM.problem(linear_layer("f32", Sizes(side, NARROW, side))),
    "gemm, grouped": grouped,
    "symm": lambda side: SYMM.fixed("f32", side, NARROW),
    "trmm": lambda side: TRMM.fixed("f32", side, NARROW),
    "syrk": lambda side: SYRK.fixed("f32", side, NARROW),
    "trsm": lambda side: TRSM.fixed("f32", side, NARROW),
}


def add_filter(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--case", default="", help="parts of names, with | between them")


def chosen(args: argparse.Namespace, sides: tuple[int, ...]) -> list[tuple[str, int, Problem]]:
    """Each operation that the options pick, at each side."""
    names = [name for name in FAMILIES if any(part in name for part in args.case.split("|"))]
    problems = [(name, side, FAMILIES[name](side)) for name in names for side in sides]
    if problems := [case for case in problems if case[2].op.group in args.group]:
        return problems
    raise SystemExit(f"no case matches; there are: {'; '.join(FAMILIES)}")
