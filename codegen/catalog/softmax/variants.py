"""The kernels for each choice of types, and the table that leads the loader to them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...dtypes import DType
from ...kernel import Family, Unit
from ...signature import arguments
from ..map.op import VECTOR_BYTES
from .arguments import ARGUMENTS, MAX_TENSORS
from .op import Cell, Op
from .skeletons import LADDER_BYTES, THREADS, TILE_SLACK, Skeletons, Variant, usual_slots

MAX_COLUMNS = 4  # each has a state of its own, so more would take too many registers
WARP_SLOTS = (8, 16)
MAX_WARP_BYTES = 64  # that a lane holds. With more, too few warps are resident.


def _macros(op: Op) -> Mapping[str, tuple[str, str]]:
    steps = ["term", "prepare", "result"] + ["result_of_term"] * op.maps_terms
    return {step: ("softmax/ops.ptx.j2", f"{op.name}_{step}") for step in steps}


_WALK = arguments(ARGUMENTS)
_SKELETONS = Skeletons("softmax", _WALK, lambda _: {"scale": _WALK["scale"]}, _macros)


def _in_registers(cell: Cell) -> dict[str, Variant]:
    if cell.input_type is not cell.output_type:
        return {}
    warps = {f"warp{n}": _SKELETONS.warp(cell, n) for n in WARP_SLOTS if n * cell.input_bytes <= MAX_WARP_BYTES}
    return {"short_rows": _SKELETONS.short(cell)} | warps


def _variants(op: Op, input_type: DType, output_type: DType) -> dict[str, Variant]:
    lanes = VECTOR_BYTES // max(input_type.size, output_type.size)
    along, across, single = (Cell(op, input_type, output_type, n) for n in (lanes, min(lanes, MAX_COLUMNS), 1))
    return _in_registers(single) | {
        "rows": _SKELETONS.rows(along),
        "tiles": _SKELETONS.tiles(single),
        "columns": _SKELETONS.columns(across, usual_slots(across)),
        "strided": _SKELETONS.strided(single, usual_slots(single)),
    }


def _unit(op: Op) -> Unit:
    cells = [_variants(op, *types) for types in op.types]
    kernels = [variant.kernel for variants in cells for variant in variants.values()]
    return Unit(op.name, kernels, "softmax.c.j2", {"op": op, "cells": cells})


def family(ops: Sequence[Op]) -> Family:
    constants = {"THREADS": THREADS, "MAX_TENSORS": MAX_TENSORS, "LADDER_BYTES": LADDER_BYTES, "TILE_SLACK": TILE_SLACK}
    named = {f"PXE_SOFTMAX_{name}": value for name, value in constants.items()}
    return Family("softmax", [_unit(op) for op in ops], [ARGUMENTS], named)
