"""What the benchmark commands share: options, warming the JIT cache, and printing."""

from __future__ import annotations

import argparse
import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from .library import Library
from .operations import OPERATIONS
from .problem import Problem
from .timing import Timing
from .workers import CORES, gpu_name, run_each

GROUPS = list(dict.fromkeys(op.group for op in OPERATIONS.values()))
PLANS_PER_PROCESS = 30  # compiling these takes about as long as starting CUDA in one more process

Row = Mapping[str, object]


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--libs", nargs="+", type=Path, default=[Path("build/libptxelem.so")], help="builds to time")
    parser.add_argument("--group", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--results", type=Path, help="the TSV file to write")
    parser.add_argument("--once", action="store_true", help="for a profiler: call once in this process, time nothing")
    return parser


def require_gpu() -> str:
    """Prints the GPU's name and gives its model: "h100"."""
    name = gpu_name()
    if not name:
        raise SystemExit("PyTorch finds no GPU")
    print(name)
    model = re.search(r"\w*\d\w*", name)
    return (model[0] if model else name.replace(" ", "-")).lower()


def warm_jit(problems: Sequence[Problem], libraries: Sequence[Library]) -> None:
    """Fills the driver's JIT cache on several cores. A plan that fails here is reported when its problem is timed."""

    def plan(problem: Problem) -> None:
        [tensors] = problem.tensors(empty=True)
        for library in libraries:
            problem.call(library, tensors).plan()

    processes = min(sum(problem.op.jit_weight for problem in problems) * len(libraries) // PLANS_PER_PROCESS, CORES)
    if processes > 1:
        list(run_each(plan, problems, processes=processes))


def figure(us: float | None) -> str:
    return "" if us is None else f"{us:.2f}"


def time_headings(libraries: Sequence[Library]) -> str:
    if len(libraries) == 1:
        return f"{'ours':>9}"
    for k, library in enumerate(libraries, start=1):
        print(f"ours {k}: {library.path}")
    return "".join(f"{f'ours {k}':>9}" for k in range(1, len(libraries) + 1))


def time_columns(timing: Timing) -> str:
    return "".join(f"{figure(us):>9}" for us in timing.ours)


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, columns, delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
