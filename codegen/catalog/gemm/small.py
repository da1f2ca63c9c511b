"""Kernels for what big tiles serve badly: batches of tiny products, and tall, thin or small ones."""

from __future__ import annotations

from dataclasses import replace

from ...dtypes import BF16, C64, C128, E4M3, F16, F32, F64
from .small_team import REGISTERS, THREADS, WARP, Team
from .variant import Loop, Variant

SHARED_BYTES = 228 * 1024  # of an H100's multiprocessor, of which the driver takes 1 KiB for each block
FMA, MMA = False, True

# Teams of one stage are for short k: in batches, in tall products, and in single ones, where only latency counts.
# Those of several are for long k, and for a few rows against a large matrix, which is a.
_NARROW = (
    Team(F16, (4, 4, 4), 2, (2, 1), FMA, 72, width=2),
    Team(F16, (8, 8, 8), 8, (1, 1), MMA, 64, width=2),
    Team(F16, (16, 16, 16), 16, (1, 1), MMA, 72, width=4),
    Team(F16, (32, 32, 32), 64, (2, 1), MMA, 72),
    Team(F16, (32, 32, 64), 64, (2, 1), MMA, 96),
    Team(F16, (64, 64, 64), 128, (2, 2), MMA, 128),
    Team(F16, (64, 64, 128), 256, (4, 2), MMA, 128),
    Team(F16, (16, 16, 128), 128, (1, 1), MMA, 80),
    Team(F16, (16, 16, 256), 256, (1, 1), MMA, 80, stages=3),
    Team(F16, (64, 16, 128), 256, (2, 1), MMA, 128, stages=3),
    Team(F16, (32, 32, 128), 256, (2, 1), MMA, 128, stages=3),
    Team(F16, (32, 32, 128), 256, (2, 1), MMA, 128, stages=3, is_grouped=True),
)

TEAMS = (
    *_NARROW,
    *(replace(team, dtype=BF16) for team in _NARROW),
    Team(E4M3, (32, 32, 32), 64, (2, 1), MMA, 80),
    Team(E4M3, (64, 64, 32), 128, (2, 2), MMA, 128),
    Team(F32, (4, 4, 4), 2, (2, 1), FMA, 64, width=4),
    Team(F32, (8, 8, 8), 8, (4, 2), FMA, 72),
    Team(F32, (16, 16, 16), 32, (8, 4), FMA, 80),
    Team(F32, (32, 32, 32), 64, (8, 8), FMA, 80, width=4),
    Team(F32, (64, 16, 16), 64, (16, 4), FMA, 80),
    Team(F32, (8, 8, 64), 64, (8, 4), FMA, 64),
    Team(F32, (4, 4, 512), 128, (2, 1), FMA, 80, stages=3),
    Team(F32, (16, 16, 128), 128, (4, 4), FMA, 128, stages=3),
    Team(F32, (16, 16, 128), 128, (4, 4), FMA, 128, stages=3, orders="xx"),
    Team(F32, (16, 16, 256), 256, (4, 4), FMA, 128, stages=3),
    Team(F32, (32, 4, 128), 128, (8, 1), FMA, 128, stages=3, orders="k-"),
    Team(F32, (32, 4, 128), 128, (8, 1), FMA, 128, stages=3, orders="x-"),
    Team(F32, (32, 16, 256), 256, (4, 4), FMA, 168, stages=4, orders="x-"),
    Team(F32, (32, 32, 64), 256, (8, 8), FMA, 128, stages=4),
    Team(F32, (32, 32, 64), 256, (8, 8), FMA, 128, stages=4, is_grouped=True),
    Team(F64, (4, 4, 4), 4, (2, 2), FMA, 64),
    Team(F64, (8, 8, 8), 16, (1, 1), MMA, 64, width=2),
    Team(F64, (16, 16, 16), 32, (1, 1), MMA, 80),
    Team(F64, (32, 32, 32), 128, (2, 2), MMA, 96),
    Team(F64, (32, 32, 64), 256, (2, 2), MMA, 80),
    Team(F64, (8, 8, 128), 128, (1, 1), MMA, 64, stages=3),
    Team(F64, (16, 16, 128), 256, (1, 1), MMA, 128, stages=3),
    Team(F64, (32, 16, 64), 256, (2, 1), MMA, 128, stages=4),
    Team(F64, (32, 32, 32), 256, (2, 2), MMA, 128, stages=4, is_grouped=True),
    Team(C64, (4, 4, 4), 4, (2, 2), FMA, 64),
    Team(C64, (8, 8, 8), 16, (4, 4), FMA, 64),
    Team(C64, (16, 16, 16), 32, (8, 4), FMA, 80),
    Team(C64, (32, 32, 8), 64, (8, 8), FMA, 96),
    Team(C64, (16, 16, 32), 128, (8, 8), FMA, 80),
    Team(C64, (8, 8, 128), 128, (4, 4), FMA, 80, stages=2),
    Team(C64, (16, 16, 64), 256, (4, 4), FMA, 128, stages=3),
    Team(C64, (32, 16, 64), 256, (8, 4), FMA, 128, stages=4),
    Team(C128, (8, 8, 8), 32, (1, 1), MMA, 80),
    Team(C128, (32, 16, 16), 64, (2, 1), MMA, 128),
    Team(C128, (32, 8, 64), 256, (2, 1), MMA, 128, stages=3),
    Team(C128, (32, 16, 32), 256, (2, 1), MMA, 128, stages=4),
)


_NARROW_FOR_TRIANGLES = (
    Team(F16, (8, 8, 8), 8, (1, 1), MMA, 80, width=2, structured="ab"),
    Team(F16, (16, 16, 16), 16, (1, 1), MMA, 80, width=4, structured="ab"),
    Team(F16, (32, 32, 32), 64, (2, 1), MMA, 80, width=2, structured="ab"),
    Team(F16, (64, 16, 128), 256, (2, 1), MMA, 128, stages=3, structured="a"),
)

TEAMS_FOR_TRIANGLES = (
    *_NARROW_FOR_TRIANGLES,
    *(replace(team, dtype=BF16) for team in _NARROW_FOR_TRIANGLES),
    Team(F32, (4, 4, 4), 4, (2, 2), FMA, 72, structured="ab"),
    Team(F32, (8, 8, 8), 8, (4, 2), FMA, 80, structured="ab"),
    Team(F32, (16, 16, 16), 32, (8, 4), FMA, 80, structured="ab"),
    Team(F32, (32, 32, 32), 64, (8, 8), FMA, 96, width=4, structured="ab"),
    Team(F32, (32, 16, 32), 256, (16, 8), FMA, 80, structured="a"),
    Team(F32, (32, 16, 128), 256, (8, 4), FMA, 128, stages=4, structured="a"),
    Team(F32, (64, 16, 64), 128, (8, 4), FMA, 168, stages=3, orders="x-", structured="a"),
    Team(F32, (64, 16, 64), 128, (8, 4), FMA, 168, stages=3, structured="a"),
    Team(F32, (64, 64, 128), 256, (4, 4), FMA, 255, stages=4, orders="kk", is_gram=True),
    Team(F32, (64, 64, 128), 256, (4, 4), FMA, 255, stages=4, orders="xx", is_gram=True),
    Team(F64, (4, 4, 4), 4, (2, 2), FMA, 72, structured="ab"),
    Team(F64, (8, 8, 8), 16, (1, 1), MMA, 72, width=2, structured="ab"),
    Team(F64, (16, 16, 16), 32, (1, 1), MMA, 96, structured="ab"),
    Team(F64, (16, 16, 64), 128, (1, 1), MMA, 128, stages=4, structured="a"),
    Team(F64, (64, 16, 32), 128, (2, 1), MMA, 128, stages=3, structured="a"),
    Team(F64, (64, 64, 32), 128, (1, 1), MMA, 255, stages=8, is_gram=True),
)


def _variant(team: Team) -> Variant:
    m, n, k = team.tile
    threads = team.threads if team.threads > WARP else THREADS
    teams = threads // team.threads
    shared_bytes = teams * team.shared_bytes
    return Variant(
        label=f"small_{m}x{n}x{k}" + f"x{team.stages}" * (team.stages > 1) + "_gram" * team.is_gram,
        loop=Loop.SMALL,
        template="gemm/small/product.ptx.j2",
        a_type=team.dtype,
        b_type=team.dtype,
        a_order=team.order("a"),
        b_order=team.order("b"),
        tile_m=m,
        tile_n=n,
        tile_k=k,
        threads=threads,
        launch=f"{team.threads} threads take an item",
        context={"team": team},
        teams=teams,
        resident=min(REGISTERS // (team.registers * threads), SHARED_BYTES // (shared_bytes + 1024)),
        shared_bytes=shared_bytes,
        is_grouped=team.is_grouped,
        structured=team.structured,
        is_gram=team.is_gram,
    )


def variants() -> list[Variant]:
    return [_variant(team) for team in (*TEAMS, *TEAMS_FOR_TRIANGLES)]
