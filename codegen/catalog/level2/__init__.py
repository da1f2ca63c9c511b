"""BLAS level 2: products of a matrix and a vector, rank updates, and the triangular solve."""

from .variants import family

__all__ = ["family"]
