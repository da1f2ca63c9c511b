"""Times a small and a mid-sized call of every family as plain launches from C, beside a graph of the same calls."""

from __future__ import annotations

import ctypes as c
import statistics
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from . import families
from .command import make_parser, require_gpu, warm_jit
from .library import Call, Library
from .problem import Problem
from .timing import alternate, checked_calls, host_and_stream_us, operand_sets
from .workers import Failure, run_each

SIDES = (64, 2048)
LAUNCHES = 200  # between waits: far fewer than the driver's queue holds
ROUNDS = 11
BUDGET_US = 10_000


class Arguments(c.Structure):
    """As in repeat.c."""

    _fields_ = (("words", c.c_uint64 * 12), ("real", c.c_double))


def arguments_of(call: Call) -> Arguments:
    words, reals = [], []
    for argument in (*call.arguments, c.byref(call.options)):
        if isinstance(argument, c.c_double):
            reals.append(argument.value)
        elif isinstance(argument, (c.c_int, c.c_int64)):
            words.append(argument.value)
        else:
            words.append(c.cast(argument, c.c_void_p).value or 0)  # type: ignore[arg-type]
    return Arguments(tuple(words), *reals)


def from_c(loop: c.CDLL, calls: Sequence[Call], count: int) -> Callable[[], object]:
    sets = (Arguments * len(calls))(*map(arguments_of, calls))
    return lambda: calls[0].library.require(loop.repeat(calls[0].function, sets, len(sets), count))


def main() -> int:
    parser = make_parser(__doc__)
    families.add_filter(parser)
    parser.add_argument("--loop", type=Path, required=True, help="repeat.c, as a shared library")
    args = parser.parse_args()
    cases, library, loop = families.chosen(args, SIDES), Library(args.libs[0]), c.CDLL(str(args.loop.resolve()))

    def time_case(case: tuple[str, int, Problem]) -> str:
        problem = case[2]
        sets = operand_sets(problem)
        calls = checked_calls(problem, library, sets)
        [graph_us] = alternate([calls], problem.limit_us, BUDGET_US)
        launches = calls[0].plan().launch_count
        count = max(LAUNCHES // launches, 1)
        run = from_c(loop, calls, count)
        host_us, stream_us = map(statistics.median, zip(*(host_and_stream_us(run, count) for _ in range(ROUNDS))))
        return f"{launches:9}{host_us:9.2f}{host_us / launches:10.2f}{stream_us:9.2f}{graph_us:9.2f}"

    require_gpu()
    warm_jit([problem for _, _, problem in cases], [library])
    print(f"{'us per call':24}{'side':>5}{'launches':>9}{'host':>9}{'a launch':>10}{'stream':>9}{'graph':>9}")
    failed = False
    for (name, side, _), result in run_each(time_case, cases):
        failed |= isinstance(result, Failure)
        print(f"{name:24}{side:5}{f'  FAILED: {result.message}' if isinstance(result, Failure) else result}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
