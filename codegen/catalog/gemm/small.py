"""Kernels for what big tiles serve badly: batches of tiny products, and tall, thin or small ones."""

from __future__ import annotations

from dataclasses import replace

from ...dtypes import BF16, C64, C128, F16, F32, F64
from .small_team import WARP, Team
from .variant import Cost, Loop, Order, Variant

THREADS = 128  # of a block whose teams are warps, or parts of warps
SHARED_BYTES = 228 * 1024  # of an H100's multiprocessor, of which the driver takes 1 KiB for each block
REGISTERS = 64 * 1024
FMA, MMA = False, True


def _teams() -> list[tuple[Team, int]]:
    """Each with the registers that a thread may have."""
    along, across = Order.ALONG_K, Order.ACROSS_K
    narrow = [
        (Team(F16, (8, 8, 8), 4, (1, 1), MMA, width=8), 96),
        (Team(F16, (16, 16, 16), 16, (1, 1), MMA, width=8), 64),
        (Team(F16, (32, 32, 32), 64, (2, 1), MMA, width=8), 64),
        (Team(F16, (128, 16, 16), 128, (4, 1), MMA, width=8, cached="b"), 64),
        (Team(F16, (16, 16, 128), 256, (1, 1), MMA, stages=4), 64),
        (Team(F16, (32, 32, 128), 256, (2, 1), MMA, stages=3), 80),
        (Team(F16, (64, 16, 128), 256, (2, 1), MMA, stages=3), 80),
    ]
    return [
        *narrow,
        *((replace(team, dtype=BF16), registers) for team, registers in narrow),
        (Team(F32, (4, 4, 4), 2, (2, 1), FMA, width=4), 56),
        (Team(F32, (8, 8, 8), 8, (4, 2), FMA, width=4), 72),
        (Team(F32, (16, 16, 16), 32, (8, 4), FMA), 72),
        (Team(F32, (32, 32, 32), 64, (8, 8), FMA, width=4), 80),
        (Team(F32, (128, 16, 16), 128, (32, 4), FMA, width=4, cached="b"), 80),
        (Team(F32, (16, 16, 128), 256, (4, 4), FMA, stages=3), 80),
        (Team(F32, (32, 32, 64), 256, (8, 8), FMA, stages=4), 80),
        (Team(F32, (64, 16, 64), 256, (8, 4), FMA, stages=4, a_order=along), 128),
        (Team(F32, (64, 16, 64), 256, (8, 4), FMA, stages=4, a_order=across), 128),
        (Team(F32, (32, 4, 128), 128, (8, 1), FMA, stages=3, a_order=along), 128),
        (Team(F32, (32, 4, 128), 128, (8, 1), FMA, stages=3, a_order=across), 128),
        (Team(F64, (4, 4, 4), 4, (2, 2), FMA), 64),
        (Team(F64, (8, 8, 8), 16, (1, 1), MMA, width=2), 64),
        (Team(F64, (16, 16, 16), 32, (1, 1), MMA), 80),
        (Team(F64, (32, 32, 32), 256, (4, 2), MMA, width=2), 64),
        (Team(F64, (64, 16, 16), 128, (4, 1), MMA, width=2, cached="b"), 80),
        (Team(F64, (16, 16, 64), 256, (1, 1), MMA, stages=4), 80),
        (Team(F64, (32, 32, 32), 256, (2, 2), MMA, stages=4), 80),
        (Team(F64, (64, 16, 32), 256, (4, 1), MMA, stages=4), 128),
        (Team(F64, (32, 8, 64), 256, (2, 1), MMA, stages=3), 80),
        (Team(C64, (4, 4, 4), 4, (2, 2), FMA), 64),
        (Team(C64, (8, 8, 8), 16, (4, 4), FMA), 64),
        (Team(C64, (16, 16, 16), 32, (8, 4), FMA), 80),
        (Team(C64, (32, 32, 32), 128, (16, 8), FMA), 80),
        (Team(C64, (16, 16, 64), 256, (4, 4), FMA, stages=3), 128),
        (Team(C64, (64, 16, 32), 256, (16, 4), FMA, stages=4), 128),
        (Team(C64, (32, 4, 64), 128, (8, 1), FMA, stages=3), 128),
        (Team(C128, (4, 4, 4), 8, (4, 2), FMA), 80),
        (Team(C128, (8, 8, 8), 32, (1, 1), MMA), 80),
        (Team(C128, (16, 16, 16), 128, (2, 2), MMA), 80),
        (Team(C128, (16, 16, 32), 256, (1, 1), MMA, stages=4), 80),
        (Team(C128, (32, 16, 32), 256, (2, 1), MMA, stages=4), 128),
        (Team(C128, (32, 8, 32), 256, (2, 1), MMA, stages=3), 80),
    ]


def _cost(team: Team, teams: int) -> Cost:
    m, n, k = team.tile
    warps, dtype = teams * team.threads // WARP, team.dtype
    products = teams * m * n * k * (4 if dtype.is_complex else 1)
    rate = 1024 if dtype.is_narrow else 100 if dtype.part == F32 else 64
    overhead = 80 if team.stages == 1 else 25
    step = products // rate + warps * overhead
    if team.stages == 1:
        return Cost(step, 900 + step, 1000, 1.5 if dtype.is_narrow else 1.1)
    return Cost(step, 150 + step, 1800, 1.7 if dtype.is_narrow else 1.1)


def _variant(team: Team, registers: int) -> Variant:
    m, n, k = team.tile
    threads = team.threads if team.threads > WARP else THREADS
    teams = threads // team.threads
    shared_bytes = teams * team.shared_bytes
    return Variant(
        label=f"small_{m}x{n}x{k}" + f"x{team.stages}" * (team.stages > 1),
        loop=Loop.SMALL,
        template="gemm/small/product.ptx.j2",
        a_type=team.dtype,
        b_type=team.dtype,
        a_order=team.a_order,
        b_order=Order.ANY_ORDER,
        tile_m=m,
        tile_n=n,
        tile_k=k,
        threads=threads,
        launch=f"{team.threads} threads take an item",
        cost=_cost(team, teams),
        context={"team": team},
        teams=teams,
        resident=min(REGISTERS // (registers * threads), SHARED_BYTES // (shared_bytes + 1024)),
        shared_bytes=shared_bytes,
    )


def variants() -> list[Variant]:
    return [_variant(team, registers) for team, registers in _teams()]
