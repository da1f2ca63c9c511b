"""Times the fixed cases beside eager PyTorch and torch.compile, and records them in docs/results/<gpu>.tsv."""

from __future__ import annotations

import csv
import os
import statistics
import sys
from collections.abc import Sequence
from pathlib import Path

from .cases import CASES, Case, in_every_order
from .command import Row, figure, make_parser, require_gpu, time_columns, time_headings, warm_jit, write_table
from .library import Library
from .timing import Timing, compiled_runs, measure, profile
from .workers import CORES, JOB_SECONDS, Failure, run_each

COLUMNS = ("group", "case", "ours_us", "usual_us", "compile_us", "limit_us")
BUDGET_US = 100_000  # of replays for each case
COMPILE_SECONDS = 120


class Results:
    """The results file. Rows of cases that do not run stay as they are."""

    def __init__(self, path: Path) -> None:
        self.path = path
        lines = path.read_text().splitlines() if path.exists() else []
        self.rows: dict[str, Row] = {row["case"]: row for row in csv.DictReader(lines, delimiter="\t")}

    def update(self, case: Case, timing: Timing | Failure) -> None:
        earlier = self.rows.pop(case.name, {})
        if isinstance(timing, Timing):
            compiled = figure(timing.compiled) or earlier.get("compile_us", "")
            figures = (figure(timing.ours[0]), figure(timing.eager), compiled, figure(limit_us(case, timing)))
            self.rows[case.name] = dict(zip(COLUMNS, (case.group, case.name, *figures)))
        write_table(self.path, COLUMNS, (self.rows[case.name] for case in CASES if case.name in self.rows))


def limit_us(case: Case, timing: Timing) -> float:
    """The estimate, unless a peer has beaten it."""
    return min(us for us in (case.problem.limit_us, timing.eager, timing.compiled) if us)


def precompile(cases: Sequence[Case]) -> set[str]:
    """Fills Inductor's cache on every core, and names the cases that compiled."""

    def compile_case(case: Case) -> None:
        compiled_runs(case.problem, case.problem.tensors())[0]()

    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    # The compiled function makes its own outputs.
    cases = [case for case in cases if case.problem.op.compiles and not case.problem.in_place]
    print(f"compiling {len(cases)} peers")
    compiled = set()
    for case, result in run_each(compile_case, cases, processes=CORES, seconds=COMPILE_SECONDS):
        if isinstance(result, Failure):
            print(f"{case.name}: no torch.compile peer: {result.message}")
        else:
            compiled.add(case.name)
    return compiled


def time_cases(cases: Sequence[Case], libraries: Sequence[Library], peers: str, results: Results | None) -> int:
    compiled = precompile(cases) if "compile" in peers else set()
    warm_jit([case.problem for case in cases], libraries)

    def time_case(case: Case) -> Timing:
        return measure(
            case.problem, libraries, eager="eager" in peers, compiled=case.name in compiled, budget_us=BUDGET_US
        )

    width = max(len(case.name) for case in cases)
    headings = time_headings(libraries)
    print(f"{'us per call':{width}}{headings}{'eager':>9}{'compile':>9}{'limit':>9}  kernel")
    speedups, failures, ours = [], 0, {}
    for case, timing in run_each(time_case, cases, seconds=COMPILE_SECONDS if compiled else JOB_SECONDS):
        if results:
            results.update(case, timing)
        if isinstance(timing, Failure):
            print(f"{case.name:{width}}  FAILED: {timing.message}")
            failures += 1
            continue
        others = "".join(f"{figure(us):>9}" for us in (timing.eager, timing.compiled, limit_us(case, timing)))
        ours[case.name] = timing.ours[0]
        against = f"{ours[case.name] / ours[case.baseline]:.2f}x random  " if case.baseline in ours else ""
        print(f"{case.name:{width}}{time_columns(timing)}{others}  {against}{timing.kernels}")
        speedups += [timing.eager / timing.ours[0]] if timing.eager else []
    summary = f"{len(cases) - failures} timed, {failures} failed"
    summary += f"; {statistics.geometric_mean(speedups):.2f}x eager" if speedups else ""
    print(summary + (f"; results in {results.path}" if results else ""))
    return failures


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--case", default="", help="part of a name, or several parts with | between them")
    parser.add_argument("--peers", choices=("none", "eager", "eager+compile"), default="eager+compile")
    parser.add_argument("--orders", action="store_true", help="top-k cases only, also on sorted and on equal rows")
    args = parser.parse_args()

    parts = args.case.split("|")
    cases = [case for case in CASES if case.group in args.group and any(part in case.name for part in parts)]
    if args.orders:
        cases = [variant for case in cases if case.problem.op.name == "topk" for variant in in_every_order(case)]
    if not cases:
        parser.error(f"no case in {' or '.join(args.group)} has {args.case!r} in its name")
    libraries = [Library(path) for path in args.libs]
    if args.once:
        for case in cases:
            profile(case.problem, libraries, eager=args.peers == "eager")
        return 0
    gpu = require_gpu()
    path = args.results or (Path(f"docs/results/{gpu}.tsv") if len(libraries) == 1 else None)
    results = Results(path) if path and args.peers != "none" else None
    return 1 if time_cases(cases, libraries, args.peers, results) else 0


if __name__ == "__main__":
    sys.exit(main())
