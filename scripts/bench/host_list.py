"""Times a call on a list of tensors in a plain stream, where the host's time counts, beside PyTorch's."""

from __future__ import annotations

import statistics
import sys
from collections.abc import Callable
from pathlib import Path

from .cases import LIST_STEP
from .library import Library
from .timing import Runs, checked_calls, eager_sides, host_and_stream_us, start_gpu

CALLS, ROUNDS = 20, 15


def time_batch(run: Callable[[], object]) -> tuple[float, float]:
    return host_and_stream_us(lambda: [run() for _ in range(CALLS)], CALLS)


def main(library: Library) -> None:
    start_gpu()
    sets = LIST_STEP.tensors()
    sides: dict[str, Runs] = {
        "ptxelem": checked_calls(LIST_STEP, library, sets),
        "PyTorch": eager_sides(LIST_STEP, sets)[0][0],
    }
    rounds = [[time_batch(runs[0]) for runs in sides.values()] for _ in range(ROUNDS)]
    print("addcdiv on a list of 400 x 20000 f32 from PyTorch's allocator, in a plain stream")
    for name, batches in zip(sides, zip(*rounds)):
        host, finished = map(statistics.median, zip(*batches))
        print(f"  {name}: {host:.1f} us of host time, {finished:.1f} us in all")


if __name__ == "__main__":
    main(Library(Path(sys.argv[1])))
