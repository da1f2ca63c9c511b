"""The elementwise operations, a row each."""

from ...dtypes import ALL, COMPLEXES, FLOATS, I32, I64
from . import casts
from .functions import FUNCTIONS
from .op import Op, by_width

NUMBERS = (*FLOATS, *COMPLEXES)

TERNARY = [
    Op("clamp", "y = min(max(x, lo), hi)", "ternary", "x lo hi"),
    Op("fma", "y = a*b + c, rounded once", "ternary", "a b c"),
    Op("addcmul", "y = a + scale*b*c", "ternary", "a b c", "scale=1"),
    Op("addcdiv", "y = a + scale*(b/c)", "ternary", "a b c", "scale=1"),
    Op("where", "y = cond ? a : b", "ternary", "cond:mask a b", types=ALL, kernel_types=by_width, selects=True),
]

TERNARY_GRADIENTS = [
    Op(
        "clamp_backward",
        "dy goes to whichever of x, lo and hi was chosen",
        "ternary_backward",
        "dy x lo hi",
        outputs="dx? dlo? dhi?",
        rounds_immediates=True,
    ),
    Op("fma_backward", "da = dy*b, db = dy*a, dc = dy", "ternary_backward", "dy a b", outputs="da? db? dc?"),
    Op(
        "addcmul_backward",
        "da = dy, db = scale*dy*c, dc = scale*dy*b",
        "ternary_backward",
        "dy b c",
        "scale=1",
        outputs="da? db? dc?",
    ),
    Op(
        "addcdiv_backward",
        "da = dy, db = scale*(dy/c), dc = -db*(b/c)",
        "ternary_backward",
        "dy b c",
        "scale=1",
        outputs="da? db? dc?",
    ),
    Op(
        "where_backward",
        "da = cond ? dy : 0, db = cond ? 0 : dy",
        "ternary_backward",
        "dy cond:mask",
        outputs="da? db?",
        kernel_types=by_width,
        selects=True,
    ),
]

TRANSFORMS = [
    Op("fill", "y = value", "transforms", "", "value", types=ALL, kernel_types=by_width),
    Op("copy", "y = x", "transforms", "x", types=ALL, kernel_types=by_width),
    Op("scale", "y = alpha*x", "transforms", "x", "alpha", types=NUMBERS),
    Op("add_scaled", "y += alpha*x", "transforms", "old x", "alpha", types=NUMBERS, updates=True, gate="alpha"),
    Op("axpby", "y = alpha*x + beta*y", "transforms", "old x", "alpha beta", types=NUMBERS, updates=True),
    Op("negate", "y = -x", "transforms", "x", types=NUMBERS),
    Op("square", "y = x*x", "transforms", "x", types=NUMBERS),
    Op("reciprocal", "y = 1/x", "transforms", "x", types=NUMBERS),
    Op("add", "y = a + b", "transforms", "a b", types=NUMBERS),
    Op("subtract", "y = a - b", "transforms", "a b", types=NUMBERS),
    Op("multiply", "y = a*b", "transforms", "a b", types=NUMBERS),
    Op("divide", "y = a/b", "transforms", "a b", types=NUMBERS),
    Op(
        "cast",
        "y = x in y's type; between floats, scale*x",
        "cast",
        "x:U",
        "scale=1",
        types=casts.PAIRS,
        kernel_types=casts.kernel_types,
        scalar_type=casts.scale_type,
        rounds_immediates=True,
    ),
]

BINARY = [
    Op("min", "y = min(a, b)", "binary", "a b"),
    Op("max", "y = max(a, b)", "binary", "a b"),
    Op("add_relu", "y = max(a + b, 0)", "binary", "a b"),
    Op("one_minus", "y = 1 - x", "binary", "x"),
    Op("fuzzy_or", "y = a + b - a*b", "binary", "a b"),
    Op("fuzzy_nand", "y = 1 - a*b", "binary", "a b"),
    Op("fuzzy_nor", "y = 1 - (a + b - a*b)", "binary", "a b"),
    Op("fuzzy_xor", "y = a + b - 2*a*b", "binary", "a b"),
]

_RELATIONS = {"equal": "==", "not_equal": "!=", "less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">="}
COMPARISONS = [
    Op(name, f"y = a {sign} b", "binary", "a b", outputs="y:mask", types=(*FLOATS, I32, I64), rounds_immediates=True)
    for name, sign in _RELATIONS.items()
]

OPS = [*TERNARY, *TERNARY_GRADIENTS, *TRANSFORMS, *BINARY, *COMPARISONS, *FUNCTIONS]
