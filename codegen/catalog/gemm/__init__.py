"""Matrix products: a table of main loops that share one way of dealing out work and one epilogue."""

from .units import family

__all__ = ["family"]
