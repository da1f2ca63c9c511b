"""BLAS level 1: the rows that the map and reduce families do not already have, with the kernels that vectors need."""

from __future__ import annotations

from ...dtypes import COMPLEXES, FLOATS, DType
from ...kernel import Family
from ..map import variants as map_variants
from ..map.op import Op, by_width
from ..reduce import variants as reduce_variants
from ..reduce.op import Function, Reduction, key_type, no_bits
from ..reduce.rows import total

TYPES = (*FLOATS, *COMPLEXES)

MAPS = [
    Op("swap", "x, y = y, x", "level1", "old_x old_y", outputs="x y", types=TYPES, kernel_types=by_width, vectors=True),
    Op(
        "rot",
        "x, y = c*x + s*y, c*y - s*x",
        "level1",
        "old_x old_y",
        "c s",
        outputs="x y",
        types=TYPES,
        scalar_type=lambda types: types[0].part,
        vectors=True,
    ),
]


def _negates(_: DType) -> int:
    return 1 << 63  # where argmax looks for the sign of an f32 or an f64


REDUCTIONS = [
    Reduction(
        "dot",
        "y = sum x*partner",
        "dot",
        total,
        [Function("dot", TYPES, form="table")],
        paired=True,
        vectors=True,
    ),
    Reduction(
        "iamax",
        "y1 = the first index of max |re x| + |im x|, or of the min by a flipped sign",
        "complex_argmax",
        lambda dtype: {"best": key_type(dtype.part)},
        [
            Function(name, COMPLEXES, flip=flip, form="table")
            for name, flip in (("complex_iamax", no_bits), ("complex_iamin", _negates))
        ],
        indexed=True,
        result_types=lambda dtype: (dtype.part, dtype.part),
        vectors=True,
    ),
]


def family() -> Family:
    return Family("level1", [*map_variants.family(MAPS).units, *reduce_variants.family(REDUCTIONS).units], [], {})
