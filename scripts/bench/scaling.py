"""Times a few operations of every family at sizes a factor of ten apart, and either side of 2^31 elements.

Fails if the time or the preferred workspace grows faster than both the problem and its limit.
"""

from __future__ import annotations

import sys
from dataclasses import dataclass

from . import families
from .check import is_cut_into_slabs
from .command import make_parser, require_gpu, warm_jit
from .library import Library
from .problem import Problem
from .timing import measure
from .workers import Failure, run_each

SIDES = (48, 144, 464, 1472, 4608, 14592, 46080, 46592)
TOLERANCE = 1.15
SMALL_WORKSPACE = 4 << 20  # growth counts from here, since a workspace may start at nothing
MOST_CHECKED_WHOLE = 1 << 28  # elements; the reference holds several copies in f64


@dataclass(frozen=True)
class Point:
    elements: int
    us: float
    limit_us: float
    workspace: int


def cliffs(before: Point, after: Point) -> list[str]:
    allowed = TOLERANCE * max(after.elements / before.elements, after.limit_us / before.limit_us)
    growths = {"time": after.us / before.us, "workspace": after.workspace / max(before.workspace, SMALL_WORKSPACE)}
    return [what for what, growth in growths.items() if growth > allowed]


def is_checked(side: int, problem: Problem) -> bool:
    return side * side <= MOST_CHECKED_WHOLE or is_cut_into_slabs(problem)


def columns(point: Point, before: Point | None) -> str:
    growths = f"{point.us / before.us:8.2f}{point.limit_us / before.limit_us:9.2f}" if before else ""
    return f"{point.us:11.2f}{point.limit_us / point.us:7.0%}{growths:17}{point.workspace / 2**20:11.2f}"


def main() -> int:
    parser = make_parser(__doc__)
    families.add_filter(parser)
    args = parser.parse_args()
    cases, library = families.chosen(args, SIDES), Library(args.libs[0])

    def time_case(case: tuple[str, int, Problem]) -> tuple[Point, str]:
        _, side, problem = case
        timing = measure(problem, [library], eager=False, compiled=False, budget_us=0, check=is_checked(side, problem))
        return Point(side * side, timing.ours[0], problem.limit_us, timing.workspace), timing.kernels

    require_gpu()
    warm_jit([problem for _, _, problem in cases], [library])
    print(f"{'':24}{'elements':>14}{'us':>11}{'limit':>7}{'growth':>8}{'of limit':>9}{'scratch MB':>11}")
    last: dict[str, Point] = {}
    faults = []
    for (name, side, problem), result in run_each(time_case, cases):
        line = f"{name:24}{side * side:14,}"
        if isinstance(result, Failure):
            faults.append(f"{line}  FAILED: {result.message}")
            print(faults[-1])
            continue
        (point, kernels), before = result, last.get(name)
        line += f"{columns(point, before)}  {kernels}{'' if is_checked(side, problem) else ', not checked'}"
        if before and (grown := cliffs(before, point)):
            line += f"  CLIFF in {' and '.join(grown)}"
            faults.append(line)
        print(line)
        last[name] = point
    print("", *faults, f"{len(cases)} cases, {len(faults)} cliffs or failures", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
