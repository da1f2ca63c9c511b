"""Connectionist temporal classification."""

from .variants import family

__all__ = ["family"]
