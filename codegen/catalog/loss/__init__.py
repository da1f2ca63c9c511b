"""Losses."""

from ...kernel import Family
from . import pointwise, total


def family() -> Family:
    parts = [total.family(), pointwise.family()]
    return Family(
        "loss",
        [unit for part in parts for unit in part.units],
        [record for part in parts for record in part.arguments],
        {name: value for part in parts for name, value in part.constants.items()},
    )
