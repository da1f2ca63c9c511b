"""Elementwise operations."""

from ...kernel import Family
from . import variants
from .rows import OPS


def family() -> Family:
    return variants.family(OPS)
