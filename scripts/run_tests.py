"""Runs test suites side by side, marks each line with its suite, and adds up their results. `make test` runs this."""

from __future__ import annotations

import argparse
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from . import device

_CLOSING_LINE = re.compile(r"(\d+) passed, (\d+) failed, (\d+) skipped")
_ALWAYS_SIMULATED = {"fuzz", "loader", "sim"}
_NEVER_SIMULATED = {"differential"}  # it opens the driver and the simulator itself
_IN_PYTHON = {"codegen", "usage"}
_ALONE_ON_A_GPU = {"stress"}  # it measures the free memory, and fills it
_LONGEST = ("gemm", "netlib", "usage", "codegen", "map", "differential", "reduce")  # on a GPU; they start first
_GPU_BYTES_PER_SUITE = 6 << 30


class Counts(NamedTuple):
    passed: int = 0
    failed: int = 0
    skipped: int = 0

    def __str__(self) -> str:
        return f"{self.passed} passed, {self.failed} failed, {self.skipped} skipped"


Result = tuple[Counts, float]  # with its seconds


class Suite(NamedTuple):
    name: str
    place: str
    command: list[str]
    environment: dict[str, str]


def describe_suite(name: str, options: argparse.Namespace, *, simulated: bool) -> Suite:
    simulated = simulated or name in _ALWAYS_SIMULATED
    environment = device.environment(options.simulator, simulated=simulated and name not in _NEVER_SIMULATED)
    place = "simulator" if simulated else "GPU and simulator" if name in _NEVER_SIMULATED else "GPU"
    if name in _IN_PYTHON:
        return Suite(name, place, [sys.executable, "-m", "tests.support.python_suite", f"tests/{name}"], environment)
    runner = [] if simulated and "compute-sanitizer" in options.runner else shlex.split(options.runner)
    return Suite(name, place, [*runner, str(options.programs / name)], environment)


def run(suite: Suite) -> Result:
    """A suite that crashes, or fails without saying so in its closing line, counts as one more failure."""

    def say(line: str) -> None:
        sys.stdout.write(f"{suite.name:<12}| {line}\n")
        sys.stdout.flush()

    counts, start = None, time.monotonic()
    try:
        with subprocess.Popen(
            suite.command, env=suite.environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
        ) as process:
            for line in process.stdout or ():
                if closing := _CLOSING_LINE.search(line):
                    counts = Counts(*map(int, closing.groups()))
                else:
                    say(line.rstrip())
    except OSError as error:
        say(f"did not start: {error}")
        return Counts(failed=1), 0

    code = process.returncode
    if counts is None or (code and not counts.failed):
        ending = f"was killed: {signal.strsignal(-code)}" if code < 0 else f"exited with status {code}"
        say(ending if counts else f"{ending}, before its closing line")
        counts = (counts or Counts())._replace(failed=1)
    return counts, time.monotonic() - start


def run_side_by_side(suites: list[Suite], places: int) -> dict[str, Result]:
    suites = sorted(suites, key=lambda suite: (*_LONGEST, suite.name).index(suite.name))
    with ThreadPoolExecutor(places) as workers:
        return dict(zip((suite.name for suite in suites), workers.map(run, suites)))


def run_all(suites: list[Suite]) -> dict[str, Result]:
    """The suites on the simulator need no turn on the GPU, and use the cores that a lone suite leaves idle."""
    cores = len(os.sched_getaffinity(0))
    simulated = [suite for suite in suites if suite.place == "simulator"]
    alone = [suite for suite in suites if suite.name in _ALONE_ON_A_GPU and suite not in simulated]
    together = [suite for suite in suites if suite not in simulated + alone]
    with ThreadPoolExecutor(1) as background:
        without_gpu = background.submit(run_side_by_side, simulated, cores)
        results = run_side_by_side(alone, 1)
        if together:  # each keeps a core busy while it waits, and some have threads
            places = min(cores * 2 // 3, device.gpu_bytes() // _GPU_BYTES_PER_SUITE)
            results |= run_side_by_side(together, max(places, 1))
        return results | without_gpu.result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    device.add_options(parser)
    parser.add_argument("--programs", type=Path, required=True, help="the folder of the suites' binaries")
    parser.add_argument("--runner", default="", help="a command to put before each binary")
    parser.add_argument("suites", nargs="+")
    options = parser.parse_args()

    simulated = device.uses_simulator(options.device)
    suites = [describe_suite(name, options, simulated=simulated) for name in options.suites]
    results = run_all(suites)

    print()
    for suite in suites:
        counts, seconds = results[suite.name]
        verdict = "FAILED" if counts.failed else "ok" if counts.passed else "none ran"
        tally = "{:6} pass {:4} fail {:4} skip".format(*counts)
        print(f"{suite.name:<13} {verdict:<8} {tally} {seconds:6.1f} s  {suite.place}")
    total = Counts(*map(sum, zip(*(counts for counts, _ in results.values()))))
    print(total, flush=True)
    if not any(total):
        sys.exit("error: no test ran; is CK_RUN_SUITE or CK_RUN_CASE misspelt?")
    sys.exit(total.failed > 0)


if __name__ == "__main__":
    main()
