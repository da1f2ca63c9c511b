"""The user's own elementwise operations: the rows of ops.py in the folder that `make OPS=folder` names."""

from __future__ import annotations

import re
import runpy
import traceback
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...dtypes import DType
from ...errors import BuildError
from ...kernel import Family, Unit
from ...render import TEMPLATES, USER_FOLDER
from ..map import variants
from ..map.arguments import MAX_OPERANDS
from ..map.op import Op, Role

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")


def _read_rows(path: Path) -> Sequence[Op]:
    if not path.is_file():
        raise BuildError(f"OPS is {path.parent}, which has no {path.name}")
    try:
        rows = runpy.run_path(str(path)).get("OPS")
    except Exception as error:
        lines = [
            f":{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        raise BuildError(f"{path}{''.join(lines[-1:])}: {type(error).__name__}: {error}") from error
    if not isinstance(rows, (list, tuple)) or not all(isinstance(row, Op) for row in rows):
        raise BuildError(f"{path} must set OPS to a list of Op rows")
    return rows


def _mistake_in(op: Op) -> str | None:
    try:
        names = [argument.name for argument in op.arguments]
    except (AttributeError, ValueError) as error:
        return f'expected operands such as "a b:U" and scalars such as "gain=1", but: {error}'
    if not all(isinstance(choice, tuple) and all(isinstance(x, DType) for x in choice) for choice in op.choices):
        return "types must come from codegen.dtypes"
    keys = {argument.type_key for argument in op.arguments}
    if bad := [name for name in (op.name, *names) if not _NAME.fullmatch(name)]:
        return f"{bad[0]!r} is not a name; expected letters, digits and _"
    if twice := [name for name in names if names.count(name) > 1]:
        return f"{twice[0]} names two operands; to work in place, name them apart and pass one tensor as both"
    if len(names) > MAX_OPERANDS:
        return f"it has {len(names)} operands; the limit is {MAX_OPERANDS}"
    if not op.outputs.split() or not op.choices:
        return "it needs an output and a type"
    if unknown := keys - {"T", "U", "mask"}:
        return f"an operand has the type {min(unknown)}; expected U or mask"
    if not any(x.type_key == "T" and x.role is not Role.SCALAR for x in op.arguments):
        return "no output or input has the main type"
    if any(len(choice) != 1 + ("U" in keys) for choice in op.choices):
        return "types must be pairs (T, U) if an operand is marked :U, and single types if none is"
    if op.updates or op.vectors:
        return "updates and vectors are for the library's own operations"
    return None


def _unit(op: Op, rows_file: Path) -> Unit:
    (unit,) = variants.family([op]).units
    kernels = [replace(kernel, macros={"formula": (f"{op.macros}.ptx.j2", op.name)}) for kernel in unit.kernels]
    sources = [rows_file, TEMPLATES / "c" / unit.template]
    return replace(unit, name=f"custom_{op.name}", kernels=kernels, template="custom.c.j2", sources=sources)


def family(built_in: Sequence[Family]) -> Family:
    units = []
    if USER_FOLDER:
        path = USER_FOLDER / "ops.py"
        taken = {
            name for other in built_in for unit in other.units for name in (unit.name, *(k.name for k in unit.kernels))
        }
        for op in _read_rows(path):
            if mistake := _mistake_in(op):
                raise BuildError(f"{path}: {op.name}: {mistake}")
            units.append(_unit(op, path))
            names = {op.name, *(kernel.name for kernel in units[-1].kernels)}
            if names & taken:
                raise BuildError(f"{path}: {op.name}: another operation has that name")
            taken |= names
    return Family("custom", units, [], {})
