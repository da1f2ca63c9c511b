"""Chooses the checks, runs them on several cores and reports."""

import re
from collections import Counter
from functools import partial
from pathlib import Path

import accuracy
import problems

from scripts.bench.library import Library
from scripts.bench.operations import OPERATIONS
from scripts.bench.workers import CORES, Failure, gpu_name, run_each

HEADERS = Path(__file__).parents[2] / "include" / "ptxelem"
DISPATCHERS = {"reduce", "custom"}  # these only call other operations, or a user's own
SHOWN_PER_OPERATION = 2


def operations_without_a_row(library):
    """An operation is a function whose last argument is the options."""
    text = "".join(header.read_text() for header in HEADERS.glob("*.h"))
    declared = re.findall(r"ptxelem_(\w+)\([^()]*\bptxelem_options \*options\);", text)
    assert declared, f"no operations are declared in {HEADERS}"
    covered = {op.symbol for op in OPERATIONS.values()} | DISPATCHERS
    return [name for name in declared if library.exports(name) and name not in covered]


def checks_of(op, library, args):
    """Pairs of a label and a function that raises if the check fails, and may return figures to show."""
    for number in args.case or range(max(args.count, len(op.types))):
        problem = problems.draw(op, args.seed, number)
        label = f"OP={op.name} CASE={number}  {problem}"
        yield label, partial(problems.check, problem, library, f"{args.seed} {number}")
    if args.case:
        return
    if op.rivals_pytorch:
        for dtype in accuracy.TYPES:
            yield f"{op.name} {dtype}", partial(accuracy.check_function, op, dtype, library)
    if op.name == "sum":
        yield "sum of 2^30 f32", partial(accuracy.check_long_sum, op, library)


def run(args):
    library = Library(args.lib)
    ops = [
        op for op in OPERATIONS.values() if op.group in (args.group or [op.group]) and op.name in (args.op or [op.name])
    ]
    if unknown := {*(args.group or []), *(args.op or [])} - {name for op in ops for name in (op.name, op.group)}:
        raise SystemExit(f"parity: no operation matches {', '.join(sorted(unknown))}")
    gaps = [f"ptxelem_{name} has no row in scripts/bench/operations" for name in operations_without_a_row(library)]
    if missing := [op.name for op in ops if not library.exports(op.symbol)]:
        gaps.append(f"the library lacks {' '.join(missing)}")
    for gap in gaps:
        print(f"FAILED {gap}")
    if not gpu_name():
        print("parity: SKIPPED, PyTorch finds no GPU")
        return 1 if gaps else 0

    jobs = [(op.name, *check) for op in ops if library.exports(op.symbol) for check in checks_of(op, library, args)]
    failures, figures = Counter(), {}
    for (name, label, _), result in run_each(lambda job: job[2](), jobs, processes=CORES):
        if isinstance(result, Failure):
            failures[name] += 1
            if failures[name] <= SHOWN_PER_OPERATION or args.op:
                print(f"FAILED {label}\n    {result.message}")
        elif result:
            figures.setdefault(name, []).append(result)
    if figures:
        print("Worst error in ulps, ours/PyTorch's")
        for name, parts in sorted(figures.items()):
            print(f"  {name:22}{'  '.join(sorted(parts))}")
    failed = sum(failures.values())
    which = "".join(f" {name}:{count}" for name, count in failures.items())
    print(f"parity, seed {args.seed}: {len(jobs) - failed} passed, {failed + len(gaps)} failed{which}")
    return 1 if failed or gaps else 0
