"""Which pairs of types `cast` has, and which of them share a kernel."""

from __future__ import annotations

from itertools import product

from ...dtypes import C64, C128, COMPLEXES, F32, F64, FLOATS, FP8S, INTEGERS, MASK, DType
from .op import Types

_WHOLE = (*INTEGERS, MASK)

PAIRS: list[Types] = [  # (to, from)
    *product((*FLOATS, *FP8S), repeat=2),
    *product(FLOATS, _WHOLE),
    *product(_WHOLE, (*FLOATS, *_WHOLE)),
    *product(COMPLEXES, repeat=2),
    (C64, F32),
    (C128, F64),
]


def kernel_types(pair: Types) -> Types:
    """Between integers a sign matters only when it is extended."""
    to, source = pair
    if to not in _WHOLE or source not in _WHOLE:
        return pair
    keeps_kind = source is MASK or (to is not MASK and source.size < to.size)
    return (to if to is MASK else to.as_bits, source if keeps_kind else source.as_bits)


def scale_type(pair: Types) -> DType | None:
    if not all(dtype.is_float for dtype in pair):
        return None
    return F64 if F64 in pair else F32
