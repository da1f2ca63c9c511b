"""Reductions."""

from ...kernel import Family
from . import variants
from .rows import REDUCTIONS


def family() -> Family:
    return variants.family(REDUCTIONS)
