"""The kernels that reduce a row and then map it. Softmax and the losses of rows each fill in their own steps."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ...kernel import Kernel
from ...signature import Place, Signature
from ..map.op import VECTOR_BYTES
from .op import Cell, Op

THREADS = 256
AREA_BYTES = 8 * 6 * 8  # eight states of six values
LADDER_BYTES = 4 * AREA_BYTES  # ahead of the staged rows in shared memory. The last area is for the steps.
TILE_SLACK = VECTOR_BYTES  # a tile in shared memory is as misaligned as its tensor
SHORT_SLOTS = 4  # elements that a thread holds in registers

_TEAMWORK = ("team", "states_in", "states_out", "rows")


@dataclass(frozen=True)
class Variant:
    """A pxe_softmax_variant."""

    kernel: Kernel
    cell: Cell
    slots: int = 1


def usual_slots(cell: Cell) -> int:
    """Enough to spread a strip's fixed cost, within 32 registers."""
    return min(16 if cell.input_bytes < 8 else 8, 128 // cell.input_bytes)


@dataclass(frozen=True)
class Skeletons:
    folder: str  # of the templates
    walk: Place  # the pxe_softmax_arguments
    parameters: Callable[[Cell], Mapping[str, Place]]  # those of the steps
    macros: Callable[[Op], Mapping[str, tuple[str, str]]]

    def signature(self, cell: Cell, shared: Sequence[str], **per_tensor: str) -> Signature:
        parameters = {**self.parameters(cell), **{name: self.walk[name] for name in shared}}
        for index, tensor in enumerate(cell.tensors):
            parameters |= {f"{tensor.name}_{name}": self.walk[array][index] for name, array in per_tensor.items()}
        return Signature(parameters)

    def rows(self, cell: Cell) -> Variant:
        kernel = Kernel(
            name=f"{cell.name}_rows",
            formula=cell.op.formula,
            template=f"{self.folder}/rows.ptx.j2",
            signature=self.signature(cell, (*_TEAMWORK, "length"), rows="row_places", step="steps", span="spans"),
            threads=THREADS,
            launch=f"a team takes a row in vectors of {cell.lanes}; dynamic shared memory is {LADDER_BYTES} bytes, and "
            f"{cell.input_bytes * THREADS} more for each vector of a thread",
            requires="the outputs' rows are contiguous and aligned alike; a team has a member for each element "
            "of a head or a tail; several batches need inputs that lie like the outputs",
            context={"cell": cell, "ladder_bytes": LADDER_BYTES, "area_bytes": AREA_BYTES},
            macros=self.macros(cell.op),
            large_shared=True,
        )
        return Variant(kernel, cell)

    def _strips(self, cell: Cell, slots: int, variant: str, requires: str) -> Variant:
        shared = (*_TEAMWORK, "strips", "slots")
        kernel = Kernel(
            name=f"{cell.name}_{variant}",
            formula=cell.op.formula,
            template=f"{self.folder}/strips.ptx.j2",
            signature=self.signature(cell, shared, rows="row_places", strips="strip_places", step="steps"),
            threads=THREADS,
            launch=f"a team takes rows {cell.lanes} at a time, in strips of {slots} slots; in a cluster it has a "
            f"member for each block, and dynamic shared memory is {cell.lanes * cell.state_bytes * THREADS} bytes",
            requires=requires,
            context={"cell": cell, "slots": slots},
            macros=self.macros(cell.op),
        )
        return Variant(kernel, cell, slots)

    def columns(self, cell: Cell, slots: int) -> Variant:
        return self._strips(
            cell, slots, "columns", "neighbouring rows are neighbours in memory, and form aligned vectors"
        )

    def strided(self, cell: Cell, slots: int) -> Variant:
        return self._strips(cell, slots, "strided", "at most 2^30 rows and strips")

    def _in_registers(self, cell: Cell, slots: int, signature: Signature, requires: str, *, is_warp: bool) -> Variant:
        kernel = Kernel(
            name=f"{cell.name}_warp{slots}" if is_warp else f"{cell.name}_short",
            formula=cell.op.formula,
            template=f"{self.folder}/short.ptx.j2",
            signature=signature,
            threads=THREADS,
            launch=f"a {'warp' if is_warp else 'team'} takes a row",
            requires=requires,
            context={"cell": cell, "slots": slots, "area_bytes": AREA_BYTES, "is_warp": is_warp},
            macros=self.macros(cell.op),
        )
        return Variant(kernel, cell, slots)

    def short(self, cell: Cell) -> Variant:
        signature = self.signature(cell, ("team", "rows", "length"), rows="row_places", step="steps")
        requires = f"steps are under 2 GB; a member has at most {SHORT_SLOTS} elements"
        return self._in_registers(cell, SHORT_SLOTS, signature, requires, is_warp=False)

    def warp(self, cell: Cell, slots: int) -> Variant:
        signature = self.signature(cell, ("rows", "length"), rows="row_places")
        requires = f"rows are contiguous, with at most {32 * slots} elements"
        return self._in_registers(cell, slots, signature, requires, is_warp=True)

    def tiles(self, cell: Cell) -> Variant:
        kernel = Kernel(
            name=f"{cell.name}_tiles",
            formula=cell.op.formula,
            template=f"{self.folder}/tiles.ptx.j2",
            signature=self.signature(cell, ("rows", "length", "tile_rows"), rows="row_places"),
            threads=THREADS,
            launch=f"a block takes a tile; dynamic shared memory is a tile and {TILE_SLACK} bytes for each tensor",
            requires="every tensor is dense, row after row; at most 2^30 rows",
            context={"cell": cell, "slack": TILE_SLACK},
            macros=self.macros(cell.op),
        )
        return Variant(kernel, cell)
