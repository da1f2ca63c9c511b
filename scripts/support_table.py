"""Prints docs/support.md: every operation of the public headers, with the element types that the catalog gives it."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from pathlib import Path

from codegen import catalog, dtypes
from codegen.catalog import level1
from codegen.catalog.loss.pointwise_rows import GROUPS
from codegen.catalog.map.rows import OPS
from codegen.catalog.reduce.rows import REDUCTIONS
from codegen.dtypes import DType

TITLES = {
    "map": "Elementwise operations",
    "functions": "Elementary functions and activations",
    "reduce": "Reductions",
    "softmax": "Softmax",
    "topk": "Top-k",
    "loss": "Losses",
    "level1": "BLAS level 1",
    "level2": "BLAS level 2",
    "gemm": "Matrix products",
    "level3": "BLAS level 3",
}
CHOSEN_AT_RUN_TIME = {"custom", "reduce"}

# Operations that take the types of other kernels than those with their name.
RUNS_ON = {"trmv": "gemv", "syr": "ger", "gemm_grouped": "gemm", "gemm_indirect": "gemm"}
RUNS_ON |= {"linear_cross_entropy": "cross_entropy"}
RUNS_ON |= {f"{kind.name}_loss": f"{group.name}_loss" for group in GROUPS for kind in group.kinds}

# Operations whose kernels serve other types too.
CHECKED_BY_THE_LOADER: dict[str, Iterable[DType]] = {
    "topk": (*dtypes.FLOATS, *dtypes.INTEGERS),
    **dict.fromkeys(("symm", "syrk", "syr2k", "trmm"), dtypes.FLOATS),
}

COLUMNS = (*dtypes.FLOATS, *dtypes.FP8S, *dtypes.COMPLEXES, dtypes.MASK)
INTRODUCTION = """\
# Operations and their types

Each name stands for `ptxelem_<name>`. The types are those of the main operands: a family's own page has the rules for
mixed types, indices and scalars. To ask about one call, make a [plan](api.md#plans). `make docs` writes this page from
the catalog."""


def operations_in(header: Path) -> list[str]:
    names = re.findall(r"\bptxelem_(\w+)\([^;()]*const ptxelem_options \*options\);", header.read_text())
    return [name for name in names if name not in CHOSEN_AT_RUN_TIME]


def types_of(name: str, header: str) -> Iterable[DType]:
    if header == "level1":
        return level1.TYPES
    if name in CHECKED_BY_THE_LOADER:
        return CHECKED_BY_THE_LOADER[name]
    listed = {op.name: [dtype for choice in op.choices for dtype in choice] for op in OPS}
    listed |= {function.name: list(function.types) for row in REDUCTIONS for function in row.functions}
    if name in listed:
        return listed[name]
    stem = RUNS_ON.get(name, name.removesuffix("_loss"))
    cells = {kernel.name for family in catalog.families() for unit in family.units for kernel in unit.kernels}
    floats = (*dtypes.FLOATS, *dtypes.FP8S, *dtypes.COMPLEXES)  # a kernel named after an integer is one for indices
    found = [dtype for dtype in floats if any(cell.startswith(f"{stem}_{dtype}_") for cell in cells)]
    if not found:
        sys.exit(f"error: no kernel is named {stem}_<type>_*; say in RUNS_ON of {__file__} what ptxelem_{name} runs on")
    return found


def operations() -> dict[str, dict[str, frozenset[DType]]]:
    """The types of each operation of each header."""
    headers = {path.stem: operations_in(path) for path in sorted(Path("include/ptxelem").glob("*.h"))}
    ordered = dict.fromkeys([*(name for name in TITLES if name in headers), *headers])
    return {
        header: {name: frozenset(types_of(name, header)) for name in headers[header]}
        for header in ordered
        if headers[header]
    }


def row(names: list[str], types: frozenset[DType]) -> str:
    integers = [dtype.name for dtype in dtypes.INTEGERS if dtype in types]
    cells = [", ".join(f"`{name}`" for name in names), *("yes" * (dtype in types) for dtype in COLUMNS)]
    return f"| {' | '.join([*cells, 'all' if len(integers) == len(dtypes.INTEGERS) else ', '.join(integers)])} |"


def main() -> None:
    lines = [INTRODUCTION]
    for header, table in operations().items():
        by_types: dict[frozenset[DType], list[str]] = {}
        for name, types in table.items():
            by_types.setdefault(types, []).append(name)
        lines += ["", f"## {TITLES.get(header, header)}", ""]
        lines.append(f"| [{header}.h](../include/ptxelem/{header}.h) | {' | '.join(map(str, COLUMNS))} | integers |")
        lines.append("|---" * (len(COLUMNS) + 2) + "|")
        lines += [row(names, types) for types, names in by_types.items()]
    print("\n".join(lines))


if __name__ == "__main__":
    main()
