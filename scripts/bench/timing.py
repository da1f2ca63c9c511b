"""Times one problem: our calls and the peers', as CUDA graphs replayed in turn."""

from __future__ import annotations

import gc
import math
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import torch

from . import operands
from .check import run_and_check
from .library import Call, Library
from .problem import CACHED_BYTES, Problem, Tensors, Values, poison

ROTATION_BYTES = 256 << 20
RELEASED_BYTES_PER_S = 300e9  # an H100 recovers from freeing 57 GB in 0.12 s
SLOW_US = 2000  # a slower call is captured twice only
GLACIAL_US = 50_000  # a slower call is timed without a graph
HOST_US = 50  # at most this much of a plain call is host time
LEAST_CALLS, MOST_CALLS = 20, 400
GRAPH_US = 1000  # long enough that starting a graph costs a call next to nothing
LEAST_ROUNDS, MOST_ROUNDS = 3, 15

Runs = Sequence[Callable[[], object]]  # the same call on each set of operands


@dataclass(frozen=True)
class Timing:
    """Microseconds per call."""

    ours: Sequence[float]  # for each library
    eager: float | None
    compiled: float | None
    kernels: str
    workspace: int  # the bytes that the plan prefers


@cache
def start_gpu() -> None:
    torch.cuda.set_stream(torch.cuda.Stream())  # the default stream cannot be captured
    gc.freeze()


def record() -> torch.cuda.Event:
    event = torch.cuda.Event(enable_timing=True)
    event.record()
    return event


def spans_us(runs: Runs) -> list[float]:
    """The time of each run. All are queued before any is waited for, so that the GPU need not wait for the host."""
    events = [record()]
    for run in runs:
        run()
        events.append(record())
    events[-1].synchronize()
    return [start.elapsed_time(end) * 1e3 for start, end in zip(events, events[1:])]


def host_and_stream_us(run: Callable[[], object], calls: int) -> tuple[float, float]:
    """For a run that makes so many plain calls: the time per call until the host is free, and until the GPU is."""
    torch.cuda.synchronize()
    start = time.perf_counter()
    run()
    queued = time.perf_counter()
    torch.cuda.synchronize()
    return (queued - start) * 1e6 / calls, (time.perf_counter() - start) * 1e6 / calls


def capture(runs: Runs, calls: int) -> torch.cuda.CUDAGraph:
    graph = torch.cuda.CUDAGraph()
    results: list[object] = [None] * len(runs)  # held, so that the outputs that PyTorch allocates rotate too
    graph.capture_begin()
    try:
        for n in range(calls):
            results[n % len(runs)] = None
            results[n % len(runs)] = runs[n % len(runs)]()
    finally:
        graph.capture_end()
    return graph


def calls_per_graph(call_us: float, limit_us: float, sets: int) -> int:
    if call_us > SLOW_US:
        return 2
    calls = min(max(GRAPH_US / max(limit_us, call_us - HOST_US), LEAST_CALLS), MOST_CALLS)
    return math.ceil(calls / sets) * sets


def plain_us(runs: Runs, budget_us: float) -> float:
    """The median time per call of a side that cannot be captured, host time included."""
    call_us = min(spans_us([runs[0]] * 3))
    calls = min(max(int(budget_us / call_us), LEAST_ROUNDS), MOST_CALLS)
    return statistics.median(spans_us([runs[n % len(runs)] for n in range(calls)]))


def alternate(sides: Sequence[Runs], limit_us: float, budget_us: float) -> list[float]:
    """The median time per call of each side."""
    times = [min(spans_us([runs[0]] * 3)) for runs in sides]  # plain calls, which also warm up
    calls = {k: calls_per_graph(us, limit_us, len(sides[k])) for k, us in enumerate(times) if us < GLACIAL_US}
    if not calls:
        return times
    replays = [capture(sides[k], count).replay for k, count in calls.items()]
    round_us = sum(times[k] * count for k, count in calls.items())
    rounds = min(max(int(budget_us / round_us), LEAST_ROUNDS), MOST_ROUNDS)
    spans = spans_us(replays * (1 + rounds))[len(replays) :]
    for turn, (k, count) in enumerate(calls.items()):
        times[k] = statistics.median(spans[turn :: len(replays)]) / count
    return times


def release_memory() -> None:
    """For a while after memory is freed the GPU has a sixth less bandwidth, so this waits that out."""
    reserved = torch.cuda.memory_reserved()
    torch.cuda.empty_cache()
    time.sleep((reserved - torch.cuda.memory_reserved()) / RELEASED_BYTES_PER_S)


def operand_sets(problem: Problem) -> list[Tensors]:
    start_gpu()
    if torch.cuda.memory_reserved() > torch.cuda.get_device_properties().total_memory / 4:
        release_memory()  # PyTorch cannot do this itself once it is capturing
    torch.manual_seed(0)
    rotates = problem.bytes >= CACHED_BYTES
    return problem.tensors(math.ceil(ROTATION_BYTES / max(problem.bytes_read, problem.bytes_written)) if rotates else 1)


def ready_calls(problem: Problem, library: Library, sets: Sequence[Tensors]) -> list[Call]:
    calls = [problem.call(library, tensors) for tensors in sets]
    if workspace_bytes := calls[0].plan().preferred_workspace:
        workspace = torch.empty(workspace_bytes, dtype=torch.uint8, device=operands.DEVICE)
        for call in calls:
            call.use_workspace(workspace)
    return calls


def checked_calls(problem: Problem, library: Library, sets: Sequence[Tensors]) -> list[Call]:
    calls = ready_calls(problem, library, sets)
    for output in sets[0].outputs[problem.in_place :]:  # another library may have left the right values there
        if isinstance(output, torch.Tensor):
            poison(output)
    run_and_check(problem, sets[0], calls[0])
    return calls


def eager_sides(problem: Problem, sets: Sequence[Tensors]) -> tuple[list[Runs], list[Runs]]:
    """The peer's ways that can be captured, and the others."""
    captured: list[Runs] = []
    plain: list[Runs] = []
    for way in zip(*(problem.op.peers(problem, tensors) for tensors in sets)):
        (captured if way[0].captures else plain).append([peer.run for peer in way])
    return captured, plain


def compiled_runs(problem: Problem, sets: Sequence[Tensors]) -> Runs:
    def function(*inputs: object) -> Values:
        return problem.op.peer(problem, [None] * len(problem.outputs), inputs)

    torch.compiler.reset()
    # Block sizes are chosen afresh: those chosen while other processes used the GPU may be poor.
    compiled = torch.compile(function, fullgraph=True, dynamic=False, options={"autotune_local_cache": False})
    return [partial(compiled, *tensors.inputs) for tensors in sets]


def measure(
    problem: Problem, libraries: Sequence[Library], *, eager: bool, compiled: bool, budget_us: float, check: bool = True
) -> Timing:
    sets = operand_sets(problem)
    ours = [(checked_calls if check else ready_calls)(problem, library, sets) for library in libraries]
    captured, plain = eager_sides(problem, sets) if eager else ([], [])
    sides: list[Runs] = [*ours, *captured]
    if compiled:
        sides.append(compiled_runs(problem, sets))
    times = alternate(sides, problem.limit_us, budget_us)
    compiled_us = times.pop() if compiled else None
    eager_us = min(times[len(ours) :] + [plain_us(runs, budget_us) for runs in plain], default=None)
    plan = ours[0][0].plan()
    return Timing(times[: len(ours)], eager_us, compiled_us, plan.kernels, plan.preferred_workspace)


def profile(problem: Problem, libraries: Sequence[Library], *, eager: bool) -> None:
    """Shows a profiler one call of each side, and nothing else."""
    start_gpu()
    sets = problem.tensors()
    runs: list[Callable[[], object]] = [checked_calls(problem, library, sets)[0] for library in libraries]
    if eager:
        runs += [peer.run for peer in problem.op.peers(problem, sets[0])]
    torch.cuda.synchronize()
    with torch.cuda.profiler.profile():
        for run in runs:
            run()
        torch.cuda.synchronize()
