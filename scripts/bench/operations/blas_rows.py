"""BLAS levels 1 and 2, a row each, and their fixed cases."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Optional

import torch
from torch import Tensor

from ..operands import COMPLEX, FLOATS, View
from ..problem import Function, Problem
from .blas import LETTERS, Blas

Results = list[tuple[Tensor, Optional[Tensor]]]


def total(*terms: Tensor) -> tuple[Tensor, Tensor]:
    return sum(terms[1:], terms[0]), sum((term.abs() for term in terms[1:]), terms[0].abs())


def dot(x: Tensor, y: Tensor) -> Results:
    products = x * y
    return [(products.sum(), products.abs().sum())]


def magnitudes(x: Tensor) -> Tensor:
    return x.real.abs() + x.imag.abs() if x.is_complex() else x.abs()


def norm(value: Tensor) -> Results:
    return [(value, value)]


def times(a: Tensor, x: Tensor) -> Tensor:
    return (a @ x.unsqueeze(-1)).squeeze(-1)


def gemv(y: Tensor | None, alpha: complex, a: Tensor, x: Tensor, beta: complex) -> Results:
    value, size = alpha * times(a, x), abs(alpha) * times(a.abs(), x.abs())
    return [(value, size) if y is None else (value + beta * y, size + (beta * y).abs())]


def triangle(a: Tensor, fill: str, unit: bool = False) -> Tensor:
    part = a if fill == "full" else a.tril() if fill == "lower" else a.triu()
    return part.fill_diagonal_(1) if unit else part


def symmetric(a: Tensor, fill: str) -> Tensor:
    lower = a.mT.tril() if fill == "upper" else a.tril()
    return lower + lower.tril(-1).mT


def trsv(x: Tensor, a: Tensor, fill: str, unit: bool = False) -> Results:
    a = triangle(a, fill, unit)
    solution = torch.linalg.solve_triangular(a, x.unsqueeze(-1), upper=fill == "upper").squeeze(-1)
    return [(solution, times(a.abs(), solution.abs()).max().expand_as(x))]


def update(a: Tensor, fill: str, *terms: Tensor) -> Results:
    return [total(a, *(triangle(term, fill) for term in terms))]


def of_two(name: str, routine: str, formula: Function, types: tuple[str, ...]) -> Blas:
    return Blas(name, "result x y", f"{{T}}{routine}_v2 n x y result", lambda result, x, y: formula(x, y), types)


def extreme(name: str, pick: Function) -> Blas:
    return Blas(name, "index x", f"I{{t}}{name[1:]}_v2 n x index", lambda index, x: [(pick(magnitudes(x)), None)])


def triangular(name: str, formula: Function, types: tuple[str, ...]) -> Blas:
    return Blas(name, "x a", f"{{T}}{name}_v2 uplo trans diag n a x", formula, types, square="triangular")


GEMV = Blas("gemv", "y alpha a x beta", "{T}gemv_v2 trans shape alpha a x beta y", gemv)

BLAS = [
    Blas("axpy", "y alpha x", "{T}axpy_v2 n alpha x y", lambda y, alpha, x: [total(y, alpha * x)]),
    Blas("scal", "x alpha", "{T}scal_v2 n alpha x", lambda x, alpha: [total(alpha * x)]),
    Blas("copy+vector", "y x", "{T}copy_v2 n x y", lambda y, x: [(x, None)]),
    Blas("swap", "x y", "{T}swap_v2 n x y", lambda x, y: [(y, None), (x, None)], output_count=2),
    Blas(
        "rot",
        "x y c s",
        "{T}rot_v2 n x y c s",
        lambda x, y, c, s: [total(c * x, s * y), total(c * y, -s * x)],
        output_count=2,
    ),
    of_two("dot", "dot", dot, FLOATS),
    of_two("dotu", "dotu", dot, COMPLEX),
    of_two("dotc", "dotc", lambda x, y: dot(x.conj(), y), COMPLEX),
    Blas("nrm2", "norm x", "{R}nrm2_v2 n x norm", lambda **given: norm(given["x"].abs().square().sum().sqrt())),
    Blas("asum", "norm x", "{R}asum_v2 n x norm", lambda **given: norm(magnitudes(given["x"]).sum())),
    extreme("iamax", torch.argmax),
    extreme("iamin", torch.argmin),
    GEMV,
    replace(GEMV, name="gemv+batched", theirs="{T}gemvStridedBatched trans shape alpha a x beta y batch", batched=True),
    Blas(
        "symv",
        "y alpha a x beta",
        "{T}symv_v2 uplo n alpha a x beta y",
        lambda a, fill, **others: gemv(a=symmetric(a, fill), **others),
        FLOATS,
        square="symmetric",
    ),
    triangular("trmv", lambda x, **matrix: gemv(None, 1, triangle(**matrix), x, 0), FLOATS),
    triangular("trsv", trsv, ("f32", "f64")),
    Blas(
        "ger",
        "a alpha x y",
        "{T}ger_v2 shape alpha u v a",
        lambda a, alpha, x, y: update(a, "full", alpha * x.outer(y)),
        FLOATS,
        along_rows="x",
    ),
    Blas(
        "syr",
        "a alpha x",
        "{T}syr_v2 uplo n alpha x a",
        lambda a, alpha, x, fill: update(a, fill, alpha * x.outer(x)),
        FLOATS,
        square="symmetric",
    ),
    Blas(
        "syr2",
        "a alpha x y",
        "{T}syr2_v2 uplo n alpha x y a",
        lambda a, alpha, x, y, fill: update(a, fill, alpha * x.outer(y), alpha * y.outer(x)),
        FLOATS,
        square="symmetric",
    ),
]


def _fixed_cases(dtype: str, lengths: tuple[int, ...]) -> Iterator[tuple[str, Problem]]:
    rows, letter = {op.name: op for op in BLAS}, LETTERS[dtype]
    for n in lengths:
        for name in ("axpy", "dot", "nrm2", "asum", "iamax"):
            routine = f"i{letter}amax" if name == "iamax" else letter + name
            yield f"{routine} {n}", rows[name].problem(rows[name].dense(dtype, n))
    for m, n in ((8192, 8192), (2047, 2047), (1 << 20, 32), (32, 1 << 20)):
        yield f"{letter}gemv N {m}x{n}", GEMV.problem(GEMV.dense(dtype, m, n))
        yield f"{letter}gemv T {m}x{n}", GEMV.problem(GEMV.dense(dtype, n, m) | {"a": View.dense(dtype, n, m)})
    for name in ("symv", "trmv", "trsv", "ger", "syr"):
        yield f"{letter}{name} 8192", rows[name].problem(rows[name].dense(dtype, 8192))


LEVEL12 = dict([*_fixed_cases("f32", (1 << 26, 1 << 20, 4096)), *_fixed_cases("f64", (1 << 26,))])
