"""Operations that reduce a row to a small state, then map the row with that state."""

from ...kernel import Family
from . import variants
from .op import Op

OPS = (
    Op("softmax", "y = exp(scale*x) / sum exp(scale*x)", ("y",), ("x",), takes_logits=True, maps_terms=True),
    Op("log_softmax", "y = scale*x - log(sum exp(scale*x))", outputs=("y",), inputs=("x",), takes_logits=True),
    Op("softmax_backward", "dx = scale*y*(dy - sum dy*y)", outputs=("dx",), inputs=("dy", "y")),
    Op("log_softmax_backward", "dx = scale*(dy - exp(y)*sum dy)", outputs=("dx",), inputs=("dy", "y")),
)


def family() -> Family:
    return variants.family(OPS)
