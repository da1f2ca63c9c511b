"""Runs jobs in forked processes, so that a crash, a hang or a dead CUDA context costs one job and not the run.

CUDA does not survive a fork: the parent must never touch the GPU.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import TypeVar

import torch

from .check import MismatchError
from .library import CallError

Job = TypeVar("Job")
Result = TypeVar("Result")

CORES = min(len(os.sched_getaffinity(0)), 16)  # more processes would only queue for the GPU
JOB_SECONDS = 30  # a job that takes longer is taken to hang
FORK = multiprocessing.get_context("fork")


@dataclass(frozen=True)
class Failure:
    message: str
    is_fatal: bool = False  # to the process that it happened in


def attempt(function: Callable[[Job], Result], job: Job) -> Result | Failure:
    try:
        return function(job)
    except (CallError, MismatchError) as error:
        return Failure(str(error), is_fatal="CUDA_ERROR" in str(error))
    except Exception as error:
        place = [frame for frame in traceback.extract_tb(error.__traceback__) if "/torch/" not in frame.filename][-1]
        summary = str(error).strip().partition("\n")[0]
        return Failure(f"{type(error).__name__}: {summary} ({place.name}:{place.lineno})", "CUDA" in str(error))


def serve(parent: Connection, function: Callable[[Job], object], jobs: Sequence[Job], seconds: int) -> None:
    while True:
        index = parent.recv()
        signal.alarm(seconds)  # its default action ends the process, even inside the driver
        result = attempt(function, jobs[index])
        signal.alarm(0)
        parent.send(result)


def run_each(
    function: Callable[[Job], Result], jobs: Sequence[Job], *, processes: int = 1, seconds: int = JOB_SECONDS
) -> Iterator[tuple[Job, Result | Failure]]:
    """Gives each job's result as it finishes.

    Processes start far apart and each works forward, since neighbouring jobs tend to load the same kernels.
    """
    waiting = list(range(len(jobs)))
    workers: dict[Connection, multiprocessing.process.BaseProcess] = {}
    running: dict[Connection, int] = {}

    def start() -> Connection:
        ours, theirs = FORK.Pipe()
        workers[ours] = FORK.Process(target=serve, args=(theirs, function, jobs, seconds))
        workers[ours].start()
        theirs.close()
        return ours

    def assign(pipe: Connection, wanted: int = -1) -> None:
        place = waiting.index(wanted) if wanted in waiting else len(waiting) * len(running) // processes
        running[pipe] = waiting.pop(place)
        pipe.send(running[pipe])

    def receive(pipe: Connection) -> Result | Failure:
        try:
            result: Result | Failure = pipe.recv()
        except (EOFError, ConnectionResetError):
            workers[pipe].join()
            code = workers[pipe].exitcode
            return Failure(f"no result in {seconds} s" if code == -signal.SIGALRM else f"exit code {code}", True)
        return result

    try:
        while waiting or running:
            while waiting and len(running) < processes:
                assign(start())
            ready = wait(list(running))
            for pipe in [pipe for pipe in running if pipe in ready]:
                index, result = running.pop(pipe), receive(pipe)
                if waiting and not (isinstance(result, Failure) and result.is_fatal):
                    assign(pipe, index + 1)
                else:
                    workers[pipe].kill()
                yield jobs[index], result
    finally:
        for worker in workers.values():
            worker.kill()
            worker.join()


def gpu_name() -> str | None:
    [(_, name)] = run_each(lambda device: torch.cuda.is_available() and torch.cuda.get_device_name(device), [0])
    if isinstance(name, Failure):
        raise SystemExit(f"CUDA did not start: {name.message}")
    return name or None
