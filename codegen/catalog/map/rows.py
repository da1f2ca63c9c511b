"""The elementwise operations, a row each."""

from ...dtypes import ALL
from .op import Op, by_width

TERNARY = [
    Op("clamp", "y = min(max(x, lo), hi)", "ternary", "x lo hi"),
    Op("fma", "y = a*b + c, rounded once", "ternary", "a b c"),
    Op("addcmul", "y = a + scale*b*c", "ternary", "a b c", "scale=1"),
    Op("addcdiv", "y = a + scale*(b/c)", "ternary", "a b c", "scale=1"),
    Op("where", "y = cond ? a : b", "ternary", "cond:mask a b", types=ALL, kernel_types=by_width),
]

OPS = [*TERNARY]
