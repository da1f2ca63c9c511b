"""The kernels of CTC: the recursion in three widths, its retracing, the gradient in two, and each target's start."""

from __future__ import annotations

from dataclasses import dataclass

from ...dtypes import F64, FLOATS, DType
from ...kernel import Family, Kernel, Unit
from ...signature import Place, Signature, arguments
from .arguments import ARGUMENTS, SUMMARY

RECURSION_THREADS = (32, 128, 512)
GRADIENT_THREADS = 128
RETRACE_THREADS = 128
STARTS_THREADS = 256
NOTE_BYTES = 96  # for each label: three pairs of f64, for even and for odd frames
VECTOR_BYTES = 16
_SUMMARY = Place("%summary", SUMMARY)


def _signature(names: str) -> Signature:
    return Signature({name: arguments(ARGUMENTS)[name] for name in names.split()})


@dataclass(frozen=True)
class Cell:
    dtype: DType

    @property
    def entry_bytes(self) -> int:
        """A mantissa and an exponent."""
        return 2 * self.dtype.compute.size

    @property
    def chunk(self) -> int:
        """Frames from one barrier to the next. Their emissions are all held in registers."""
        return 64 // self.dtype.compute.size

    @property
    def items(self) -> int:
        """Classes that a thread of the gradient has in flight."""
        return 128 // self.dtype.compute.size

    @property
    def lanes(self) -> int:
        """Elements in a vector. One f64 is wide enough."""
        return VECTOR_BYTES // self.dtype.size if self.dtype.size < VECTOR_BYTES // 2 else 1

    @property
    def coarse_from(self) -> int:
        """The recursion keeps only the exponent of a log-probability this large, and soon rounds sums of those."""
        return 1 << (49 if self.dtype is F64 else 20)

    def recursion(self, threads: int) -> Kernel:
        return Kernel(
            name=f"ctc_{self.dtype}_recursion{threads}",
            formula="loss = -log sum of the probabilities of all alignments; alpha and beta of each label",
            template="ctc/recursion.ptx.j2",
            signature=_signature("log_probs extents targets input_lengths target_lengths losses incoming scratch"),
            threads=threads,
            launch=f"a block takes one direction of a sample, {self.chunk} frames at a time",
            requires=f"columns, if a target may have {threads} labels or more",
            context={"cell": self, "dtype": self.dtype, "summary": _SUMMARY, "note_bytes": NOTE_BYTES},
        )

    @property
    def retrace(self) -> Kernel:
        return Kernel(
            name=f"ctc_{self.dtype}_retrace",
            formula="alpha = the occupancy of each label and beta = 1, for samples with a huge loss",
            template="ctc/retrace.ptx.j2",
            signature=_signature("log_probs extents targets scratch"),
            threads=RETRACE_THREADS,
            launch="a block takes a sample, a frame at a time",
            requires="the recursion's summaries",
            context={"cell": self, "dtype": self.dtype, "summary": _SUMMARY, "note_bytes": NOTE_BYTES},
        )

    def gradient(self, lanes: int) -> Kernel:
        return Kernel(
            name=f"ctc_{self.dtype}_gradient" + "_wide" * (lanes > 1),
            formula="grad = factor * (exp(log_probs) - occupancy)",
            template="ctc/gradient.ptx.j2",
            signature=_signature("grad log_probs extents targets scratch tiling"),
            threads=GRADIENT_THREADS,
            launch=f"a team takes a tile of one row, up to {self.items} classes a thread",
            requires=f"rows and tiles are whole aligned vectors of {lanes}" if lanes > 1 else "nothing",
            context={"cell": self, "dtype": self.dtype, "summary": _SUMMARY, "lanes": lanes},
        )

    @property
    def recursions(self) -> list[Kernel]:
        return [self.recursion(threads) for threads in RECURSION_THREADS]

    @property
    def gradients(self) -> list[Kernel]:
        return [self.gradient(lanes) for lanes in sorted({1, self.lanes})]


STARTS = Kernel(
    name="ctc_u32_starts",
    formula="starts[n] = the sum of the target lengths before n, or labels + 1 if that is out of range",
    template="ctc/starts.ptx.j2",
    signature=_signature("extents targets target_lengths"),
    threads=STARTS_THREADS,
    launch="one block, in which a thread takes a run of samples",
    requires="labels < 2^30",
)


def family() -> Family:
    cells = [Cell(dtype) for dtype in FLOATS]
    kernels = [STARTS, *(kernel for cell in cells for kernel in (*cell.recursions, cell.retrace, *cell.gradients))]
    constants = {
        "PXE_CTC_CELLS": len(cells),
        "PXE_CTC_WIDTHS": len(RECURSION_THREADS),
        "PXE_CTC_NOTE_BYTES": NOTE_BYTES,
    }
    unit = Unit("ctc", kernels, "ctc.c.j2", {"cells": cells, "starts": STARTS})
    return Family("ctc", [unit], [ARGUMENTS, SUMMARY], constants)
