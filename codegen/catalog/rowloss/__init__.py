"""Losses with one value for each row. Most are steps for the kernels that reduce a row and then map it."""

from dataclasses import replace

from ...kernel import Family
from . import variants
from .op import Loss

_CLASS_STEPS = ("term", "term_at_target", "prepare", "loss", "result", "result_at_target")

CROSS_ENTROPY = Loss(
    "cross_entropy",
    "loss = -weight[t]*log_softmax(x)[t]",
    ("dx",),
    ("x",),
    takes_logits=True,
    carried=("picked",),
    derived=("factor", "offset", "hit"),
    module="cross_entropy",
    variants=("rows", "short_rows", "tiles", "columns", "strided"),
    steps=_CLASS_STEPS,
    has_class=True,
)

SMOOTHED = replace(
    CROSS_ENTROPY,
    name="smoothed_cross_entropy",
    formula="loss = -sum weight*(keep*(class == t) + spread)*log_softmax(x)",
    sums=("total", "mass", "pull"),
    variants=("rows", "strided"),
    steps=(*_CLASS_STEPS, "rebase"),
    constants=("keep", "spread"),
    weighs_terms=True,
)

SOFT = replace(
    SMOOTHED,
    name="soft_cross_entropy",
    formula="loss = -sum weight*(keep*q + spread)*log_softmax(x)",
    inputs=("x", "q"),
    carried=(),
    steps=("term", "prepare", "loss", "result", "rebase"),
    has_class=False,
)

NLL = Loss(
    "nll",
    "loss = -weight[t]*x[t]",
    ("dx",),
    ("x",),
    sums=(),
    carried=("picked",),
    derived=("factor", "chosen"),
    module="cross_entropy",
    variants=("picks", "count"),
    steps=("prepare", "loss"),
    has_class=True,
    fetches=True,
)

COSINE = Loss(
    "cosine_embedding",
    "loss = 1 - cos(x1, x2) if t is 1, max(0, cos(x1, x2) - margin) if t is -1",
    ("dx1", "dx2"),
    ("x1", "x2"),
    sums=("product", "first_square", "second_square"),
    derived=("value", "cross", "first_pull", "second_pull"),
    module="embedding",
    constants=("margin",),
    has_sign=True,
)

TRIPLET = Loss(
    "triplet_margin",
    "loss = max(0, |anchor - positive + eps| - |anchor - negative + eps| + margin), in the 2-norm",
    ("danchor", "dpositive", "dnegative"),
    ("anchor", "positive", "negative"),
    sums=("near", "far", "across"),
    derived=("value", "near_factor", "far_factor", "across_factor"),
    module="embedding",
    constants=("margin", "eps", "swap"),
)

P_TRIPLET = replace(
    TRIPLET,
    name="p_triplet_margin",
    formula=TRIPLET.formula.replace("2-norm", "p-norm"),
    constants=(*TRIPLET.constants, "p"),
    is_bulky=True,
)

MAX_TRIPLET = replace(
    TRIPLET,
    name="max_triplet_margin",
    formula=TRIPLET.formula.replace("2-norm", "maximum norm"),
    sums=(*TRIPLET.sums, "near_ties", "far_ties", "across_ties"),
    steps=(*TRIPLET.steps, "combine"),
    is_bulky=True,
)

MULTI_MARGIN = Loss(
    "multi_margin",
    "loss = weight[t]*sum over i != t of max(0, margin - x[t] + x[i])^p / classes",
    ("dx",),
    ("x",),
    sums=("total", "slope"),
    carried=("picked",),
    derived=("factor", "chosen"),
    module="margins",
    steps=_CLASS_STEPS,
    constants=("margin", "p", "per_class"),
    has_class=True,
    fetches=True,
)

MULTILABEL_MARGIN = Loss(
    "multilabel_margin",
    "loss = sum over targets t and other classes i of max(0, 1 - x[t] + x[i]) / classes",
    ("dx",),
    ("x",),
    derived=("factor",),
    module="margins",
    variants=("pairs",),
    steps=("prepare", "loss"),
    constants=("per_class",),
)

MULTILABEL_SOFT_MARGIN = Loss(
    "multilabel_soft_margin",
    "loss = -sum weight*(q*log(sigmoid(x)) + (1 - q)*log(sigmoid(-x))) / classes",
    ("dx",),
    ("x", "q"),
    derived=("factor",),
    module="margins",
    constants=("per_class",),
    weighs_terms=True,
)

LOSSES = (
    CROSS_ENTROPY,
    SMOOTHED,
    SOFT,
    NLL,
    COSINE,
    TRIPLET,
    P_TRIPLET,
    MAX_TRIPLET,
    MULTI_MARGIN,
    MULTILABEL_MARGIN,
    MULTILABEL_SOFT_MARGIN,
)


def family() -> Family:
    return variants.family(LOSSES)
