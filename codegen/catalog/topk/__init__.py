"""Top-k."""

from .variants import family

__all__ = ["family"]
