"""What a catalog row says about a loss of rows."""

from __future__ import annotations

from dataclasses import dataclass

from ..softmax.op import Op


@dataclass(frozen=True)
class Loss(Op):
    """templates/rowloss/steps.ptx.j2 lists the macros that `module` has for it."""

    is_scaled: bool = False
    may_skip_map: bool = True
    module: str = ""  # in templates/rowloss/ops
    variants: tuple[str, ...] = ("rows", "strided")
    steps: tuple[str, ...] = ("term", "prepare", "loss", "result")
    constants: tuple[str, ...] = ()  # of pxe_rowloss_constants. Each is in the register of its name.
    has_class: bool = False  # each row's target is a class index
    has_sign: bool = False  # each row's target is 1 or -1
    fetches: bool = False  # row.chosen is x[target] from the start, and row.picked carries it
    weighs_terms: bool = False  # every element needs its class's weight
    is_bulky: bool = False  # an element takes so much code that few are unrolled
