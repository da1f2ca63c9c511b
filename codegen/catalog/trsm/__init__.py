"""The triangular solve of many columns: the kernels that substitute, between which loader/level3/trsm.c puts GEMMs."""

from __future__ import annotations

from collections.abc import Sequence

from ...dtypes import F32, F64
from ...kernel import Family, Kernel, Unit
from ...signature import DIVISOR, U32, U64, Field, Record, Signature, arguments
from ..gemm.arguments import MATRIX
from ..level2.arguments import SCALAR
from ..level2.cell import Solver
from ..level2.variants import BOARD_HEAD
from .tiling import Cost, Lanes, Tiling

SOLVE = Record(
    "pxe_trsm_solve",
    (
        Field("a", MATRIX, "a lower triangle"),
        Field("b", MATRIX, "the right-hand sides, and then the solution"),
        Field("alpha", SCALAR, "if it is 0, so is the solution"),
        Field("scales", U32, "1 if b is yet to be multiplied by alpha, or else 0"),
        Field("has_unit_diagonal", U32, "0 or 1"),
        Field("m", U32, "rows of b"),
        Field("n", U32, "columns of b"),
        Field("strips", U32, "runs of a tile's columns, in one entry of the batch"),
        Field("by_strips", DIVISOR, "divides by it"),
        Field("inner", U32, "entries along the inner batch axis"),
        Field("by_inner", DIVISOR, "divides by it"),
        Field("chains", U32, "strips in all entries"),
        Field("by_chains", DIVISOR, "divides by it"),
        Field("board", U64, "the ticket counter and then the solved tiles, or 0 if a strip is one tile"),
    ),
)

# type, rows, columns, cost
LANES = (
    Lanes(F32, 8, 4, Cost(230, 350)),
    Lanes(F32, 16, 4, Cost(530, 550)),
    Lanes(F64, 8, 4, Cost(400, 580)),
    Lanes(F64, 16, 4, Cost(970, 890)),
)

# type, rows, lanes along the rows, columns of a thread, warps that solve, threads, resident blocks, cost
TILINGS = (
    Tiling(F32, 16, 4, 2, 1, 32, 32, Cost(1380, 250)),
    Tiling(F32, 32, 8, 1, 2, 64, 16, Cost(1610, 440)),
    Tiling(F32, 32, 4, 4, 1, 32, 16, Cost(4100, 770)),
    Tiling(F32, 64, 16, 1, 4, 256, 4, Cost(2770, 1720, 3020, 1000)),
    Tiling(F32, 64, 8, 2, 4, 256, 3, Cost(4250, 3510, 5610, 1530)),
    Tiling(F32, 128, 16, 1, 4, 512, 1, Cost(5390, 6650)),
    Tiling(F32, 128, 8, 2, 4, 256, 2, Cost(9540, 8860)),
    Tiling(F64, 16, 4, 2, 1, 32, 24, Cost(1730, 320)),
    Tiling(F64, 32, 8, 1, 2, 64, 16, Cost(2190, 580)),
    Tiling(F64, 32, 4, 2, 2, 64, 10, Cost(3400, 1180)),
    Tiling(F64, 64, 16, 1, 4, 256, 3, Cost(4370, 2690, 5250, 1670)),
    Tiling(F64, 64, 8, 2, 4, 256, 2, Cost(6290, 5710, 10530, 1470)),
    Tiling(F64, 128, 16, 1, 4, 512, 1, Cost(8240, 9630)),
    Tiling(F64, 128, 8, 2, 4, 256, 1, Cost(14720, 17770)),
)


def _kernel(tiling: Lanes | Tiling, template: str, launch: str, requires: str, unused: Sequence[str]) -> Kernel:
    return Kernel(
        name=f"trsm_{tiling.dtype}_{tiling.rows}x{tiling.columns}",
        formula="b = alpha*inverse(a)*b",
        template=f"trsm/{template}.ptx.j2",
        signature=Signature({f.name: arguments(SOLVE)[f.name] for f in SOLVE.fields if f.name not in unused}),
        threads=tiling.threads,
        launch=f"{launch} {tiling.rows} rows of {tiling.columns} columns",
        requires=f"{requires}m is at most {tiling.rows}",
        context={"tiling": tiling, "board_head": BOARD_HEAD, "safe_divisor": Solver(tiling.dtype).safe_divisor},
        large_shared=isinstance(tiling, Tiling),
    )


def _of_lanes(lanes: Lanes) -> Kernel:
    return _kernel(lanes, "lanes", f"each of {lanes.teams} teams solves", "", ("by_chains", "board"))


def _of_blocks(tiling: Tiling) -> Kernel:
    launch = f"with {tiling.square_at} bytes of dynamic shared memory"
    if not tiling.chains:
        return _kernel(tiling, "solve", f"{launch}, a block solves", "", ("chains", "by_chains", "board"))
    requires = f"every bit of the board is set, and its tiles start at byte {BOARD_HEAD}; without one, "
    return _kernel(tiling, "solve", f"{launch}, or {tiling.chain_bytes} with a board, a block solves", requires, ())


def family() -> Family:
    kernels = [*map(_of_lanes, LANES), *map(_of_blocks, TILINGS)]
    return Family("trsm", [Unit("trsm", kernels, "trsm.c.j2", {})], [SOLVE], {})
