"""The triangular solve of many columns: the kernels that substitute, between which loader/level3/trsm.c puts GEMMs."""

from __future__ import annotations

from ...dtypes import F32, F64
from ...kernel import Family, Kernel, Unit
from ...signature import DIVISOR, U32, U64, Field, Record, Signature, arguments
from ..gemm.arguments import MATRIX
from ..level2.arguments import SCALAR
from ..level2.variants import BOARD_HEAD
from .tiling import Cost, Tiling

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

# type, rows, lanes along the rows, columns of a thread, warps that solve, threads, resident blocks, cost
TILINGS = (
    Tiling(F32, 16, 4, 2, 1, 32, 32, Cost(2400, 300)),
    Tiling(F32, 32, 8, 1, 2, 64, 16, Cost(2900, 450)),
    Tiling(F32, 32, 4, 4, 1, 32, 16, Cost(4500, 800)),
    Tiling(F32, 64, 16, 1, 4, 256, 4, Cost(3800, 1400, 3600, 900)),
    Tiling(F32, 64, 8, 2, 4, 256, 3, Cost(4800, 2200, 5500, 1500)),
    Tiling(F32, 128, 16, 1, 4, 512, 1, Cost(6000, 4000)),
    Tiling(F32, 128, 8, 2, 4, 256, 2, Cost(8500, 6000)),
    Tiling(F64, 16, 4, 2, 1, 32, 24, Cost(3000, 500)),
    Tiling(F64, 32, 8, 1, 2, 64, 16, Cost(3700, 800)),
    Tiling(F64, 32, 4, 2, 2, 64, 10, Cost(5000, 1600)),
    Tiling(F64, 64, 16, 1, 4, 256, 3, Cost(5400, 2400, 5200, 1500)),
    Tiling(F64, 64, 8, 2, 4, 256, 2, Cost(7000, 3800, 8000, 2600)),
    Tiling(F64, 128, 16, 1, 4, 512, 1, Cost(9500, 9500)),
    Tiling(F64, 128, 8, 2, 4, 256, 1, Cost(14000, 14000)),
)


def _kernel(tiling: Tiling) -> Kernel:
    unused = () if tiling.chains else ("chains", "by_chains", "board")
    board = f"every bit of the board is set, and its tiles start at byte {BOARD_HEAD}; without one, "
    return Kernel(
        name=tiling.name,
        formula="b = alpha*inverse(a)*b",
        template="trsm/solve.ptx.j2",
        signature=Signature({f.name: arguments(SOLVE)[f.name] for f in SOLVE.fields if f.name not in unused}),
        threads=tiling.threads,
        launch=f"a block solves {tiling.rows} rows of {tiling.columns} columns; dynamic shared memory is "
        f"{tiling.square_at} bytes" + f", or {tiling.chain_bytes} with a board" * tiling.chains,
        requires=board * tiling.chains + f"m is at most {tiling.rows}",
        context={"tiling": tiling, "board_head": BOARD_HEAD},
        large_shared=True,
    )


def family() -> Family:
    unit = Unit("trsm", [_kernel(tiling) for tiling in TILINGS], "trsm.c.j2", {"tilings": TILINGS})
    return Family("trsm", [unit], [SOLVE], {})
