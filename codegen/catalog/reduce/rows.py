"""The reductions, a row each."""

from __future__ import annotations

from ...dtypes import BF16, COMPLEXES, F16, F32, F64, FLOATS, FP8S, I64, INTEGERS, MASK, DType
from .op import Function, Reduction, accumulator, all_bits, key_type, sign_bit, unsigned

REALS = (*FLOATS, *INTEGERS)
_ONE = {F16: 0x3C00, BF16: 0x3F80, F32: 0x3F800000, F64: 0x3FF0 << 48}
_MINUS_INFINITY = {F16: 0xFC00, BF16: 0xFF80, F32: 0xFF800000, F64: 0xFFF0 << 48}


def total(dtype: DType) -> dict[str, DType]:
    return dict.fromkeys(("total_re", "total_im") if dtype.is_complex else ("total",), accumulator(dtype).part)


def _integers_by_width(dtype: DType) -> DType:
    return dtype if dtype.is_float else dtype.as_bits


def _magnitude(dtype: DType) -> int:
    return all_bits(dtype) - sign_bit(dtype) * dtype.is_float


def _for_max(dtype: DType) -> int:
    return sign_bit(dtype) * dtype.is_signed


def _for_min(dtype: DType) -> int:
    return sign_bit(dtype) if dtype.is_float else _for_max(dtype) ^ all_bits(dtype)


def _extremes(largest: str, smallest: str, form: str) -> list[Function]:
    pairs = ((largest, _for_max), (smallest, _for_min))
    return [Function(name, REALS, flip=flip, needs_elements=lambda _: True, form=form) for name, flip in pairs]


def _of_floats(name: str, formula: str, macros: str, registers: str, *, starts_low: bool = False) -> Reduction:
    return Reduction(
        name,
        formula,
        macros,
        lambda dtype: dict.fromkeys(registers.split(), dtype.compute),
        [Function(name, FLOATS)],
        neutral=lambda dtype: _MINUS_INFINITY[dtype] * starts_low,
    )


REDUCTIONS = [
    Reduction(
        "sum",
        "y = sum x / divisor",
        "sum",
        total,
        [
            Function("sum", (*REALS, *COMPLEXES, MASK)),
            Function("mean", (*REALS, *COMPLEXES), divides=True, needs_elements=lambda dtype: dtype in INTEGERS),
            Function("shared_sum", (*REALS, *COMPLEXES, MASK), form="shared"),
        ],
        result_types=lambda dtype: (I64 if dtype.is_mask else dtype, accumulator(dtype)),
        merges_in_f64=lambda dtype: dtype.part == F32,
    ),
    Reduction(
        "prod",
        "y = product of x",
        "prod",
        lambda dtype: total(F64 if dtype == F32 else dtype),
        [Function("prod", REALS)],
        kernel_type=lambda dtype: _integers_by_width(dtype) if dtype.size == 8 else dtype,
        neutral=lambda dtype: _ONE.get(dtype, 1),
    ),
    Reduction(
        "reduce_max",
        "y = max x, or min x by flipped bits",
        "max",
        lambda dtype: {"best": dtype.compute if dtype.is_float else key_type(dtype)},
        _extremes("reduce_max", "reduce_min", "extreme"),
        kernel_type=_integers_by_width,
        read_as=lambda dtype: dtype if dtype.is_float else unsigned(dtype),
        neutral=lambda dtype: _MINUS_INFINITY.get(dtype, 0),
    ),
    Reduction(
        "argmax",
        "y0 = max x, or min x by flipped bits, and y1 = its first index",
        "argmax",
        lambda dtype: {"best": key_type(dtype)},
        [
            *_extremes("argmax", "argmin", "indices"),
            Function("iamax", FLOATS, keep=_magnitude, flip=_for_max, form="table"),
            Function("iamin", FLOATS, keep=_magnitude, flip=_for_min, form="table"),
        ],
        indexed=True,
        kernel_type=_integers_by_width,
        read_as=unsigned,
        unpacks=lambda dtype: dtype.size >= 4,
    ),
    Reduction(
        "max_abs",
        "y = max |x|",
        "max_abs",
        lambda dtype: {"best": key_type(dtype)},
        [Function("max_abs", (*REALS, *FP8S), keep=_magnitude, flip=_for_max)],
        kernel_type=_integers_by_width,
        read_as=unsigned,
    ),
    Reduction(
        "any",
        "y = any x is not zero, or all x by flipped bits",
        "any",
        lambda dtype: {"best": key_type(dtype)},
        [
            Function("any", (*REALS, MASK), keep=_magnitude),
            Function("all", (*REALS, MASK), keep=_magnitude, flip=all_bits),
        ],
        kernel_type=lambda dtype: dtype.as_bits,
        read_as=unsigned,
        result_types=lambda _: (MASK, MASK),
    ),
    Reduction(
        "var_mean",
        "y0 = sum (x - y1)^2 / divisor, and y1 = mean x",
        "var_mean",
        lambda dtype: dict.fromkeys(("seen", "pivot", "deviations", "squares"), dtype.compute),
        [Function("var_mean", FLOATS, divides=True, form="moments")],
        results=2,
    ),
    _of_floats("norm_l1", "y = sum |x|", "norm_l1", "total"),
    _of_floats("norm_l2", "y = sqrt(sum x^2)", "norm_l2", "unit squares"),
    _of_floats("logsumexp", "y = log(sum exp(x))", "logsumexp", "peak total", starts_low=True),
]
