"""Times random problems of every operation beside eager PyTorch, and prints the worst first."""

from __future__ import annotations

import random
import re
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from . import every_type
from .command import Row, figure, make_parser, require_gpu, time_columns, time_headings, warm_jit, write_table
from .draw import Draw, Style, log_uniform
from .library import Library
from .operands import FP8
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
    has_peer: bool = True
    has_reference: bool = True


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
        ratio = figure(self.speedup if self.case.has_peer else None)
        return (
            f"{self.case.number:4}{time_columns(timing)}{figure(timing.eager):>10}{ratio:>7}"
            f"{self.share_of_limit:6.0%}{problem.bytes / 2**20:8.2f}  {problem}  {timing.kernels}"
            f"{'' if self.case.has_reference else ', not checked'}"
        )


def draw_within(pose: Callable[[Draw], Problem], rng: random.Random, style: Style, least: int, most: int) -> Problem:
    for _ in range(REDRAWS):
        problem = pose(Draw(rng, log_uniform(rng, least, most), style))
        if least <= problem.bytes <= most:
            break
    return problem


def draw_case(seed: int, number: int, ops: Sequence[Operation], least: int, most: int) -> Case:
    """Depends on no other case, so that it can be run alone."""
    rng = random.Random(f"{seed} {number}")
    group = rng.choice(sorted({op.group for op in ops}))
    op = rng.choice([op for op in ops if op.group == group])
    style, dtype = rng.choice(list(Style)), rng.choice(op.types)
    return Case(number, style, draw_within(lambda draw: op.draw(draw, dtype), rng, style, least, most))


def case_in_type(seed: int, number: int, pair: tuple[Operation, str], least: int, most: int) -> Case:
    rng, (op, dtype) = random.Random(f"{seed} {number} in every type"), pair
    has_peer = op.has_peer(dtype)
    style = Style.DENSE if op.group == "gemm" and dtype in FP8 else rng.choice(list(Style))  # as cuBLASLt needs
    pose = op.draw if has_peer else partial(every_type.draw_without_peer, op)
    problem = draw_within(lambda draw: pose(draw, dtype), rng, style, least, most)
    return Case(number, style, problem, has_peer, has_reference=dtype in op.types)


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
        return measure(
            case.problem, libraries, eager=case.has_peer, compiled=False, budget_us=BUDGET_US, check=case.has_reference
        )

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
    compared = [result for result in results if result.case.has_peer]
    print_worst(f"Worst against eager PyTorch\n{headings}", compared, lambda result: result.speedup, worst)
    large = [result for result in results if result.is_large]
    print_worst("Above 32 MB, furthest from the limit", large, lambda result: result.share_of_limit, worst)
    print_means(compared)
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
    parser.add_argument("--every-type", action="store_true", help="a problem for each operation in each of its types")
    parser.add_argument("--op", nargs="+", choices=OPERATIONS, default=OPERATIONS, metavar="NAME")
    parser.add_argument("--case", nargs="+", type=int, help="only these numbers of the same draw")
    parser.add_argument("--min-bytes", type=size, default="1K")
    parser.add_argument("--max-bytes", type=size, default="2G")
    parser.add_argument("--worst", type=int, default=15, help="the length of the closing lists")
    args = parser.parse_args()

    ops = [op for op in OPERATIONS.values() if op.group in args.group and op.name in args.op]
    if not ops:
        parser.error(f"none of those operations is in {' or '.join(args.group)}")
    sizes = args.min_bytes, args.max_bytes
    if args.every_type:
        pairs = list(every_type.pairs(ops))
        cases = [case_in_type(args.seed, number, pairs[number], *sizes) for number in args.case or range(len(pairs))]
    else:
        cases = [draw_case(args.seed, number, ops, *sizes) for number in args.case or range(args.count)]
    libraries = [Library(path) for path in args.libs]
    if args.once:
        for case in cases:
            profile(case.problem, libraries, eager=False)
        return 0
    require_gpu()
    return 1 if sweep(cases, libraries, args.results or Path(f"build/sweep-{args.seed}.tsv"), args.worst) else 0


if __name__ == "__main__":
    sys.exit(main())
