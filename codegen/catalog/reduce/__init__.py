"""Reductions."""

from ...kernel import Family
from .offsets import NUMBERING, PLACEMENT


def family() -> Family:
    return Family("reduce", [], [NUMBERING, PLACEMENT], {})
