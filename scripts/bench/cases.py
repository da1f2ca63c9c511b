"""The fixed cases. In a name, M is 2^20."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import torch

from .operands import IN_PLACE, Domain, Operand, Shape, View, nonzero, normal
from .operations import OPERATIONS
from .operations.blas_rows import LEVEL12
from .operations.ctc import CTC_CASES
from .operations.elementwise import Map
from .operations.gemm_cases import GEMM_CASES
from .operations.level3 import LEVEL3_CASES
from .operations.linear_loss import LINEAR_LOSS_CASES
from .operations.pointwise_loss import POINTWISE_LOSS_CASES
from .operations.reduction import Reduce, Softmax, Topk
from .operations.row_loss_rows import ROW_LOSS_CASES
from .operations.trsm import TRSM_CASES
from .problem import Problem

M = 1 << 20
SCALE = 0.5


@dataclass(frozen=True)
class Case:
    group: str
    name: str
    problem: Problem
    baseline: str | None = None  # the case that this is a variation of


def elementwise(name: str, dtype: str, *shape: int, offset: int = 0, **given: Operand) -> Problem:
    """Dense operands, but for the inputs that are given."""
    op = OPERATIONS[name]
    assert isinstance(op, Map)
    outputs, dense = op.dense(dtype, *shape)
    inputs = [given.get(x.partition(":")[0], replace(view, offset=offset)) for x, view in zip(op.inputs.split(), dense)]
    return Problem(op, outputs, inputs + [SCALE] * len(op.scalars.split()))


def affine(shape: Shape, *small: int) -> Problem:
    """bias + x*gain, where the bias and the gain broadcast."""
    return elementwise("addcmul", "bf16", *shape, a=View.dense("bf16", *small), c=View.dense("bf16", *small))


def permutation(dtype: str, shape: Shape, *axes: int) -> Problem:
    x = View.dense(dtype, *shape).permuted(*axes)
    return elementwise("copy", dtype, *x.shape, x=x)


def device_scalar(dtype: str, value: float) -> View:
    return replace(View.dense(dtype), domain=normal(0.01, value))


def optimizer_step(tensors: int, elements: int) -> Problem:
    item = View.dense("f32", elements)
    divisors = [replace(item, domain=nonzero)] * tensors
    return Problem(OPERATIONS["addcdiv"], [[item] * tensors], [IN_PLACE, [item] * tensors, divisors, SCALE])


def along(name: str, dtype: str, shape: Shape, *axes: int) -> Problem:
    """Along the last axis, unless others are given."""
    op = OPERATIONS[name]
    assert isinstance(op, (Reduce, Softmax))
    return op.dense(dtype, shape, axes or (len(shape) - 1,))


def topk(dtype: str, *shape: int, k: int) -> Problem:
    return Topk().dense(dtype, shape, len(shape) - 1, k)


LIST_STEP = optimizer_step(400, 20000)

TERNARY = {
    "addcmul f32 64M": elementwise("addcmul", "f32", 64 * M),
    "addcmul bf16 64M": elementwise("addcmul", "bf16", 64 * M),
    "addcdiv bf16 64M": elementwise("addcdiv", "bf16", 64 * M),
    "addcmul bf16 2M": elementwise("addcmul", "bf16", 2 * M),
    "addcmul f32 4096": elementwise("addcmul", "f32", 4096),
    "addcmul bf16 64M offset by 1": elementwise("addcmul", "bf16", 64 * M, offset=1),
    "clamp bf16 64M scalar-tensor bounds": elementwise(
        "clamp", "bf16", 64 * M, lo=device_scalar("bf16", -1), hi=device_scalar("bf16", 1)
    ),
    "addcmul bf16 8192x8192 row broadcast": affine((8192, 8192), 8192),
    "addcmul bf16 8192x8192 column broadcast": affine((8192, 8192), 8192, 1),
    "addcmul bf16 1024x1024x7x7 channel broadcast": affine((1024, 1024, 7, 7), 1024, 1, 1),
    "where bf16 8x32x512x512 mask broadcast": elementwise(
        "where", "bf16", 8, 32, 512, 512, cond=View.dense("mask", 8, 1, 512, 512), b=device_scalar("bf16", -100)
    ),
}

MAP = {
    "addcmul bf16 8192x8192 one input transposed": elementwise(
        "addcmul", "bf16", 8192, 8192, b=View.dense("bf16", 8192, 8192).permuted(1, 0)
    ),
    "copy bf16 8192x8192 transposed": permutation("bf16", (8192, 8192), 1, 0),
    "copy bf16 64x256x56x56 NCHW to NHWC": permutation("bf16", (64, 256, 56, 56), 0, 2, 3, 1),
    "copy f64 18^6 axes reversed": permutation("f64", (18,) * 6, 5, 4, 3, 2, 1, 0),
    "copy c128 512x4x4x2048 permute 3,1,2,0": permutation("c128", (512, 4, 4, 2048), 3, 1, 2, 0),
    "gelu bf16 64M": elementwise("gelu", "bf16", 64 * M, x=View.dense("bf16", 64 * M)),
    "tanh f64 32M": elementwise("tanh", "f64", 32 * M, x=View.dense("f64", 32 * M)),
    "addcdiv f32 list of 400 x 20000": LIST_STEP,
}

REDUCE = {
    "sum f32 256M": along("sum", "f32", (256 * M,)),
    "sum bf16 4M": along("sum", "bf16", (4 * M,)),
    "sum bf16 16384x4096 axis 1": along("sum", "bf16", (16384, 4096), 1),
    "sum bf16 16384x4096 axis 0": along("sum", "bf16", (16384, 4096), 0),
    "sum bf16 16383x4097 axis 0": along("sum", "bf16", (16383, 4097), 0),
    "sum f32 16Mx3 axis 0": along("sum", "f32", (16 * M, 3), 0),
    "sum f32 16Mx3 axis 1": along("sum", "f32", (16 * M, 3), 1),
    "sum bf16 1Mx64 axis 1": along("sum", "bf16", (M, 64), 1),
    "mean bf16 256x512x14x14 axes 0,2,3": along("mean", "bf16", (256, 512, 14, 14), 0, 2, 3),
    "var_mean bf16 16384x4096 axis 1": along("var_mean", "bf16", (16384, 4096), 1),
    "logsumexp bf16 4096x32000 axis 1": along("logsumexp", "bf16", (4096, 32000), 1),
    "argmax f32 64M": along("argmax", "f32", (64 * M,)),
    "argmax bf16 1x128256": along("argmax", "bf16", (1, 128256)),
    "argmax bf16 64x128256": along("argmax", "bf16", (64, 128256)),
    "max+index bf16 16384x4096 axis 0": along("reduce_max+index", "bf16", (16384, 4096), 0),
    "topk bf16 1x128256 k=50": topk("bf16", 1, 128256, k=50),
    "topk f32 64x128256 k=50": topk("f32", 64, 128256, k=50),
    "topk f32 65536x256 k=8": topk("f32", 65536, 256, k=8),
    "topk f32 512x131072 k=2048": topk("f32", 512, 131072, k=2048),
    "topk f32 64M k=100": topk("f32", 64 * M, k=100),
    "sum f32 64M": along("sum", "f32", (64 * M,)),
    "sum f32 2M": along("sum", "f32", (2 * M,)),
    "argmax f32 2M": along("argmax", "f32", (2 * M,)),
    "topk f32 1x128256 k=50": topk("f32", 1, 128256, k=50),
    "softmax bf16 4096x128256": along("softmax", "bf16", (4096, 128256)),
    "softmax bf16 65536x1024": along("softmax", "bf16", (65536, 1024)),
}

CASES = [
    Case(group, name, problem)
    for group, cases in {
        "ternary": TERNARY,
        "map": MAP,
        "reduce": REDUCE,
        "level12": LEVEL12,
        "loss": ROW_LOSS_CASES | POINTWISE_LOSS_CASES | CTC_CASES,
        "gemm": GEMM_CASES,
        "level3": LEVEL3_CASES | TRSM_CASES | LINEAR_LOSS_CASES,
    }.items()
    for name, problem in cases.items()
]


def sorted_rows(shape: Shape, *, descending: bool) -> Domain:
    def fill(copies: torch.Tensor) -> None:
        rows = copies.normal_()[:, : math.prod(shape)].unflatten(1, (-1, shape[-1]))
        rows.copy_(rows.sort(descending=descending).values)

    return fill


def in_every_order(case: Case) -> Iterator[Case]:
    """A top-k case, and then the same on the rows that are hardest for a running threshold."""
    [x] = case.problem.inputs
    assert isinstance(x, View)
    orders: dict[str, Domain] = {
        "ascending": sorted_rows(x.shape, descending=False),
        "descending": sorted_rows(x.shape, descending=True),
        "equal": lambda rows: rows.fill_(1),
    }
    yield case
    for order, domain in orders.items():
        problem = replace(case.problem, inputs=[replace(x, domain=domain)])
        yield Case(case.group, f"{case.name} {order}", problem, case.name)
