"""Times random problems of every operation beside eager PyTorch, and prints the worst first."""

from __future__ import annotations

import random
import re
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .command import Row, figure, make_parser, require_gpu, time_columns, time_headings, warm_jit, write_table
from .draw import Draw, Style, log_uniform
from .library import Library
from .operations import OPERATIONS
from .problem import Operation, Problem
from .timing import Timing, measure, profile
from .workers import Failure, run_each

COLUMNS = ("case", "group", "style", "bytes", "ours_us", "usual_us", "limit_us", "kernel", "problem", "failure")
BUDGET_US = 20_000  # of replays for each case
LARGE_BYTES = 32 << 20
NEAR_LIMIT = 0.8
LEVEL = 0.97  # a ratio to the peer that is within the noise
REDRAWS = 100


@dataclass(frozen=True)
class Case:
    number: int
    style: Style
    problem: Problem


@dataclass(frozen=True)
class Result:
    case: Case
    timing: Timing

    @property
    def speedup(self) -> float:
        assert self.timing.eager is not None
        return self.timing.eager / self.timing.ours[0]

    @property
    def share_of_limit(self) -> float:
        return self.case.problem.limit_us / self.timing.ours[0]

    @property
    def is_large(self) -> bool:
        return self.case.problem.bytes > LARGE_BYTES

    def __str__(self) -> str:
        problem, timing = self.case.problem, self.timing
        return (
            f"{self.case.number:4}{time_columns(timing)}{figure(timing.eager):>10}{self.speedup:7.2f}"
            f"{self.share_of_limit:6.0%}{problem.bytes / 2**20:8.2f}  {problem}  {timing.kernels}"
        )


def draw_case(seed: int, number: int, ops: Sequence[Operation], least: int, most: int) -> Case:
    """Depends on no other case, so that it can be run alone."""
    rng = random.Random(f"{seed} {number}")
    group = rng.choice(sorted({op.group for op in ops}))
    op = rng.choice([op for op in ops if op.group == group])
    style, dtype = rng.choice(list(Style)), rng.choice(op.types)
    for _ in range(REDRAWS):
        problem = op.draw(Draw(rng, log_uniform(rng, least, most), style), dtype)
        if least <= problem.bytes <= most:
            break
    return Case(number, style, problem)


def row_of(case: Case, timing: Timing | Failure) -> Row:
    problem = case.problem
    row = {"case": case.number, "group": problem.op.group, "style": case.style.value, "problem": problem}
    row |= {"bytes": problem.bytes, "limit_us": figure(problem.limit_us)}
    if isinstance(timing, Failure):
        return {**row, "failure": timing.message}
    return {**row, "ours_us": figure(timing.ours[0]), "usual_us": figure(timing.eager), "kernel": timing.kernels}


def print_worst(title: str, results: Sequence[Result], key: Callable[[Result], float], count: int) -> None:
    print(f"\n{title}")
    for result in sorted(results, key=key)[:count]:
        print(result)


def print_means(results: Sequence[Result]) -> None:
    parts: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        parts[result.case.problem.op.group].append(result)
    for result in results:
        for label in result.case.problem.op.labels(result.case.problem):
            parts[label].append(result)
    for style in Style:
        parts[style.value] = [result for result in results if result.case.style is style]
    parts["all"] = list(results)
    print(f"\n{'':16} cases  x eager  lowest  behind eager  above 32 MB  of the limit  below {NEAR_LIMIT:.0%}")
    for name, part in parts.items():
        if not part:
            continue
        speedups = [result.speedup for result in part]
        behind = sum(speedup < LEVEL for speedup in speedups) / len(part)
        line = f"{name:16}{len(part):6}{statistics.geometric_mean(speedups):9.2f}{min(speedups):8.2f}{behind:14.0%}"
        if shares := [result.share_of_limit for result in part if result.is_large]:
            far = sum(share < NEAR_LIMIT for share in shares) / len(shares)
            line += f"{len(shares):13}{statistics.geometric_mean(shares):14.0%}{far:11.0%}"
        print(line)


def sweep(cases: Sequence[Case], libraries: Sequence[Library], path: Path, worst: int) -> int:
    def time_case(case: Case) -> Timing:
        return measure(case.problem, libraries, eager=True, compiled=False, budget_us=BUDGET_US)

    warm_jit([case.problem for case in cases], libraries)
    headings = f"case{time_headings(libraries)}{'eager':>10}{'ratio':>7}{'limit':>6}{'MB':>8}"
    headings += "  outputs <- inputs, as type[shape]:(strides)+offset, and kernels"
    print(headings)
    results, failures, rows = [], [], []
    for case, timing in run_each(time_case, cases):
        rows.append(row_of(case, timing))
        write_table(path, COLUMNS, rows)
        if isinstance(timing, Failure):
            failures.append(f"{case.number:4} FAILED {case.problem}: {timing.message}")
            print(failures[-1])
        else:
            results.append(Result(case, timing))
            print(results[-1])
    print_worst(f"Worst against eager PyTorch\n{headings}", results, lambda result: result.speedup, worst)
    large = [result for result in results if result.is_large]
    print_worst("Above 32 MB, furthest from the limit", large, lambda result: result.share_of_limit, worst)
    print_means(results)
    print(*failures[:worst], f"{len(results)} timed, {len(failures)} failed; all rows are in {path}", sep="\n")
    return len(failures)


def size(text: str) -> int:
    """A count of bytes, such as 4096, 1K, 32M or 2G."""
    match = re.fullmatch(r"([1-9]\d*)([KMG]?)", text)
    if not match:
        raise ValueError(text)
    return int(match[1]) << {"": 0, "K": 10, "M": 20, "G": 30}[match[2]]


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--op", nargs="+", choices=OPERATIONS, default=OPERATIONS, metavar="NAME")
    parser.add_argument("--case", nargs="+", type=int, help="only these numbers of the same draw")
    parser.add_argument("--min-bytes", type=size, default="1K")
    parser.add_argument("--max-bytes", type=size, default="2G")
    parser.add_argument("--worst", type=int, default=15, help="the length of the closing lists")
    args = parser.parse_args()

    ops = [op for op in OPERATIONS.values() if op.group in args.group and op.name in args.op]
    if not ops:
        parser.error(f"none of those operations is in {' or '.join(args.group)}")
    numbers = args.case or range(args.count)
    cases = [draw_case(args.seed, number, ops, args.min_bytes, args.max_bytes) for number in numbers]
    libraries = [Library(path) for path in args.libs]
    if args.once:
        for case in cases:
            profile(case.problem, libraries, eager=False)
        return 0
    require_gpu()
    return 1 if sweep(cases, libraries, args.results or Path(f"build/sweep-{args.seed}.tsv"), args.worst) else 0


if __name__ == "__main__":
    sys.exit(main())
