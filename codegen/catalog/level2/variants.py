"""The kernels of each operation and type, and the constants that the loader needs of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...dtypes import COMPLEXES, F32, F64, FLOATS, DType
from ...kernel import Family, Kernel, Unit
from ...signature import Record, Signature, arguments
from ..map.op import VECTOR_BYTES
from .arguments import PRODUCT, SOLVE, UPDATE
from .cell import DEEP, DEPTH, LINE_SUMS, MERGE_DEPTH, RESIDENT, ROOMY_BYTES, SHALLOW, THREADS, Cell, Singles, Solver

BOARD_HEAD = 128  # bytes for the ticket counter, ahead of the solution

_GEMV = "y = alpha*a*x + beta*y"
_WIDE = "if the matrix is wide, its lines are contiguous and start at multiples of 16 bytes"
_TRIANGLE = "for a triangle, a team is a block"


def _signature(record: Record, without: Sequence[str] = ()) -> Signature:
    return Signature(
        {field.name: arguments(record)[field.name] for field in record.fields if field.name not in without}
    )


def _product_signature(dtype: DType, *unused: str) -> Signature:
    return _signature(PRODUCT, without=unused if dtype.is_complex else (*unused, "conjugate"))


def _product(name: str, template: str, dtype: DType, launch: str, requires: str) -> Kernel:
    return Kernel(
        name=name,
        formula=_GEMV,
        template=f"level2/{template}.ptx.j2",
        signature=_product_signature(dtype, "results", "start"),
        threads=THREADS,
        launch=f"{launch}; a thread's batch is {Cell(dtype).lanes} columns of {DEPTH} lines",
        requires=f"{_WIDE}; {requires}",
        context={"cell": Cell(dtype), "line_sums": LINE_SUMS},
    )


def _dots(dtype: DType) -> Kernel:
    launch = "a team sums along the lines of its tile"
    return _product(f"gemv_{dtype}_dots", "dots", dtype, launch, f"so is x; {_TRIANGLE}")


def _axpys(dtype: DType) -> Kernel:
    return _product(f"gemv_{dtype}_axpys", "axpys", dtype, "a team sums down the columns of its tile", _TRIANGLE)


def _symv(dtype: DType) -> Kernel:
    requires = f"a team is a block and whole warps wide; chunk times those warps is at most {LINE_SUMS}"
    return _product(f"symv_{dtype}_tiles", "symv", dtype, "a block sums its part of a triangle both ways", requires)


def _singles(op: str, size: Singles, dtype: DType) -> Kernel:
    symmetry = "; the triangle has the start of each line, and there is one split" if op == "symv" else ""
    return Kernel(
        name=f"{op}_{dtype}_{size.name}",
        formula=_GEMV,
        template="level2/singles.ptx.j2",
        signature=_product_signature(dtype, "results", "ahead"),
        threads=size.threads,
        launch=f"a team takes a result for each thread of its width; a thread's batch is {size.depth} terms",
        requires=f"lines are rows; a team is at most a warp wide{symmetry}",
        context={"cell": Cell(dtype, size.depth), "is_symmetric": op == "symv", "resident": size.resident(dtype)},
    )


def _merge(dtype: DType) -> Kernel:
    return Kernel(
        name=f"gemv_{dtype}_merge",
        formula="y = alpha*(sum of the partial sums) + beta*y",
        template="level2/merge.ptx.j2",
        signature=_product_signature(dtype, "matrix", "ahead", "start", "a", "x", "x_stride"),
        threads=THREADS,
        launch=f"a team takes a result for each thread of its width; a thread's batch is {MERGE_DEPTH} slots",
        requires="the deal has one split",
        context={"cell": Cell(dtype, MERGE_DEPTH)},
    )


def _update(op: str, formula: str, dtype: DType) -> Kernel:
    return Kernel(
        name=f"{op}_{dtype}_tiles",
        formula=formula,
        template="level2/update.ptx.j2",
        signature=_signature(UPDATE),
        threads=THREADS,
        launch=f"a thread updates {Cell(dtype).lanes} columns of {DEPTH} lines",
        requires=f"{_WIDE}; a team is a block, and chunk is one batch; x runs along the lines and y across them",
        context={"cell": Cell(dtype), "has_mirror_term": op == "syr2"},
    )


def _solve(dtype: DType) -> Kernel:
    solver = Solver(dtype)
    return Kernel(
        name=f"trsv_{dtype}_blocks",
        formula="x = inverse(a)*x",
        template="level2/solve.ptx.j2",
        signature=_signature(SOLVE, without=("board_vectors",)),
        threads=solver.threads,
        launch=f"a block solves {solver.rows} rows; dynamic shared memory is {solver.shared_bytes} bytes",
        requires=f"every bit of the board is set; its solution starts at byte {BOARD_HEAD}",
        context={"solver": solver, "board_head": BOARD_HEAD},
        large_shared=True,
    )


_CLEAR = Kernel(
    name="trsv_b128_clear",
    formula="board = all bits set",
    template="level2/clear.ptx.j2",
    signature=Signature({name: arguments(SOLVE)[name] for name in ("board", "board_vectors")}),
    threads=THREADS,
    launch="a thread stores one vector",
    requires="the board is aligned to 16 bytes",
)


def _unit(name: str, by_type: Mapping[DType, Kernel], *others: Kernel) -> Unit:
    return Unit(name, [*by_type.values(), *others], "level2.c.j2", {"by_type": by_type})


def family() -> Family:
    types = (*FLOATS, *COMPLEXES)
    units = [
        _unit("gemv_dots", {dtype: _dots(dtype) for dtype in types}),
        _unit("gemv_axpys", {dtype: _axpys(dtype) for dtype in types}),
        _unit("gemv_merge", {dtype: _merge(dtype) for dtype in types}),
        _unit("symv", {dtype: _symv(dtype) for dtype in FLOATS}),
        _unit("gemv_shallow", {dtype: _singles("gemv", SHALLOW, dtype) for dtype in types}),
        _unit("gemv_deep", {dtype: _singles("gemv", DEEP, dtype) for dtype in types}),
        _unit("symv_shallow", {dtype: _singles("symv", SHALLOW, dtype) for dtype in FLOATS}),
        _unit("symv_deep", {dtype: _singles("symv", DEEP, dtype) for dtype in FLOATS}),
        _unit("ger", {dtype: _update("ger", "a += alpha*x*y'", dtype) for dtype in FLOATS}),
        _unit("syr2", {dtype: _update("syr2", "a += alpha*(x*y' + y*x')", dtype) for dtype in FLOATS}),
        _unit("trsv", {dtype: _solve(dtype) for dtype in (F32, F64)}, _CLEAR),
    ]
    constants = {
        "THREADS": THREADS,
        "VECTOR_BYTES": VECTOR_BYTES,
        "RESIDENT": RESIDENT,
        "DEPTH": DEPTH,
        "MERGE_DEPTH": MERGE_DEPTH,
        "SHALLOW_THREADS": SHALLOW.threads,
        "SHALLOW_DEPTH": SHALLOW.depth,
        "DEEP_THREADS": DEEP.threads,
        "DEEP_DEPTH": DEEP.depth,
        "ROOMY_BYTES": ROOMY_BYTES,
        "LINE_SUMS": LINE_SUMS,
        "BOARD_HEAD": BOARD_HEAD,
        "SOLVE_ROWS": Solver(F32).rows,
        "SOLVE_SHARED_F32": Solver(F32).shared_bytes,
        "SOLVE_SHARED_F64": Solver(F64).shared_bytes,
    }
    named = {f"PXE_LEVEL2_{name}": value for name, value in constants.items()}
    return Family("level2", units, [PRODUCT, UPDATE, SOLVE], named)
