"""What a row says about a BLAS routine of level 1 or 2. Its peer is cuBLAS."""

from __future__ import annotations

import ctypes as c
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch

from .. import cublas
from ..draw import Draw, Style, log_uniform
from ..library import tensor_view
from ..operands import COMPLEX, DTYPES, FLOATS, InPlace, Operand, View
from ..problem import Expected, Function, Operation, Params, Problem, Values, widen

LETTERS = {"f32": "s", "f64": "d", "c64": "c", "c128": "z"}
PARTS = {"c64": "f32", "c128": "f64"}
FILLS = ("full", "upper", "lower")  # in the order of ptxelem_triangle
OPPOSITE = {"upper": "lower", "lower": "upper"}
SCALARS = {"alpha": 0.75, "beta": 0.0, "c": 0.96875, "s": 0.25}  # of the fixed cases
VECTORS = ("x", "y")
UNCUT = {"axes": (0, 1, 2)}  # no axis is left along which a check may work in slabs


@dataclass(frozen=True)
class Square(View):
    """A triangular or symmetric matrix. It is well conditioned, and many solves in place keep a vector's size."""

    fill: str = "lower"

    @property
    def bytes_touched(self) -> int:
        return super().bytes_touched // (1 if self.fill == "full" else 2)

    def randomize(self, rows: torch.Tensor) -> None:
        rows.normal_(0, 0.5 / math.sqrt(self.shape[0]))
        for a in map(self.over, rows):
            a.diagonal().uniform_(0.95, 1.05)
            if self.fill == "full":
                a.copy_(a.tril() + a.tril(-1).mT)


def vector(draw: Draw, view: View) -> View:
    """The dense vectors in a layout of the draw's style."""
    if draw.style is Style.STRIDED and draw.chance(0.5):
        inc = draw.rng.choice((2, 3, draw.rng.randint(4, 9)))
        view = replace(view, strides=tuple(stride * inc for stride in view.strides))
    if (draw.style is Style.ODD and draw.chance(0.5)) or draw.rarely(0.1):
        view = replace(view, offset=draw.rng.randint(1, 15))
    return replace(view, conjugate=view.dtype in COMPLEX and draw.rarely(0.3))


def matrix(draw: Draw, view: View) -> View:
    """Likewise. Half are row-major, which to cuBLAS is a transposition."""
    *batch, m, k = view.shape
    by_rows = draw.chance(0.5)
    gap = draw.rng.choice((8, draw.rng.randint(1, 64))) if draw.style is Style.STRIDED else 0
    ld = (k if by_rows else m) + gap
    strides = (ld * m, ld, 1) if by_rows else (ld * k, 1, ld)
    offset = draw.rng.randint(1, 15) if draw.style is not Style.DENSE and draw.chance(0.3) else 0
    conjugate = view.dtype in COMPLEX and (by_rows or draw.every_form) and draw.chance(0.4)
    return replace(view, strides=strides[1 - len(batch) :], offset=offset, conjugate=conjugate)


def extent(draw: Draw, wanted: float) -> int:
    wanted = max(wanted, 1)
    if draw.style is not Style.DENSE and draw.chance(0.7):
        return round(wanted) | 1
    unit: int = 2 ** max(round(math.log2(wanted)) - (2 if wanted >= 32 else 0), 0)
    return round(wanted / unit) * unit


@dataclass(frozen=True)
class Blas(Operation):
    """Operands go by name: the matrix a, the vectors x and y, those of SCALARS, and `result`, `norm` or `index`.

    params has "reversed", the vectors with a negative increment, and "fill" and "unit" for a square matrix.
    """

    name: str
    ours: str  # the C function's arguments, outputs first
    theirs: str  # cuBLAS's routine and its arguments. {T} is the type's letter, and {R} that with its real type's.
    formula: Function  # of the operands in f64: each output's value, and the magnitude of what was summed
    types: Sequence[str] = (*FLOATS, *COMPLEX)
    output_count: int = 1
    square: str = ""  # "triangular" or "symmetric"
    along_rows: str = "y"  # the vector with an element for each row of a
    batched: bool = False
    specials: Sequence[float] = ()
    group: str = "level12"
    rivals_pytorch: bool = False
    compiles = False

    @property
    def names(self) -> list[str]:
        return self.ours.split()

    def dense(self, dtype: str, m: int, k: int = 0, *batch: int) -> dict[str, Operand]:
        """Column-major, and lower if it is square."""
        k = k or m
        a = (Square if self.square else View)(dtype, (*batch, m, k), (m * k, 1, m)[1 - len(batch) :])
        vectors = {x: View.dense(dtype, *batch, m if x == self.along_rows else k) for x in VECTORS}
        results = {"result": dtype, "norm": PARTS.get(dtype, dtype), "index": "i32"}
        return {"a": a, **vectors, **SCALARS, **{name: View.dense(y) for name, y in results.items()}}

    def problem(self, operands: Mapping[str, Operand], **params: object) -> Problem:
        """An output that is also read is among the inputs, and one that is not leaves None there."""
        outputs = [operands[name] for name in self.names[: self.output_count]]
        inputs = [operands[name] for name in self.names]
        is_new = self.names[0] not in ("a", *VECTORS) or self.symbol == "copy"
        is_new = is_new or ("beta" in self.names and operands["beta"] == 0)
        inputs[: self.output_count] = [None if is_new else InPlace(n) for n in range(self.output_count)]
        if self.square:
            assert isinstance(operands["a"], Square)
            params["fill"] = operands["a"].fill
        return Problem(self, outputs, inputs, params | UNCUT)

    def _extents(self, draw: Draw, dtype: str) -> list[int]:
        elements = max(draw.bytes / DTYPES[dtype].itemsize, 1)
        if "a" not in self.names:
            return [extent(draw, elements / sum(x in self.names for x in VECTORS))]
        if self.square:
            return [extent(draw, math.sqrt(2 * elements))]
        batch = [extent(draw, log_uniform(draw.rng, 2, 2 + math.sqrt(elements)))] * self.batched
        elements /= math.prod(batch)
        m = extent(draw, elements ** draw.rng.triangular(0, 1))
        return [m, extent(draw, elements / m), *batch]

    def has_peer(self, dtype: str) -> bool:
        return dtype in self.types and dtype in LETTERS  # cuBLAS has few of these routines in 16 bits

    def draw(self, draw: Draw, dtype: str) -> Problem:
        if not self.has_peer(dtype) and not draw.every_form:
            dtype = draw.rng.choice(("f32", "f64"))
        operands = self.dense(dtype, *self._extents(draw, dtype))
        params: dict[str, object] = {}
        for name in self.names:
            operand = operands[name]
            if name in SCALARS and (name != "beta" or draw.chance(0.5)):
                operands[name] = draw.scalar(PARTS.get(dtype, dtype) if name in ("c", "s") else dtype, 0.9, 1)
            elif name in VECTORS and isinstance(operand, View):
                operands[name] = vector(draw, operand)
            elif name == "a" and isinstance(operand, View):
                operands[name] = matrix(draw, operand)
        if isinstance(a := operands["a"], Square):
            fills = FILLS if self.square == "symmetric" and draw.every_form else FILLS[1:]
            operands["a"] = replace(a, fill=draw.rng.choice(fills))
        if self.square == "triangular" and draw.chance(0.3):
            params["unit"] = True
        # In cuBLAS, routines of one vector do nothing with a negative increment.
        if draw.style is Style.STRIDED and not self.batched and (draw.every_form or {"a", "y"} & set(self.names)):
            params["reversed"] = "".join(x for x in VECTORS if x in self.names and draw.chance(0.3))
        return self.problem(operands, **params)

    def _named(self, outputs: Values, inputs: Values) -> dict[str, Any]:
        return dict(zip(self.names, [*outputs, *inputs[self.output_count :]]))

    def arguments(self, outputs: Values, inputs: Values, params: Params) -> Values:
        def argument(name: str, value: object) -> object:
            if not isinstance(value, torch.Tensor):
                return value
            view = tensor_view(value)
            if name == "a":
                view.fill, view.unit_diagonal = FILLS.index(params.get("fill", "full")), params.get("unit", False)
            elif name in VECTORS and name in params.get("reversed", ""):
                if view.data:
                    view.data += (len(value) - 1) * value.stride(0) * value.element_size()
                view.strides[0] *= -1
            return c.byref(view)

        return [argument(name, value) for name, value in self._named(outputs, inputs).items()]

    def peer(self, problem: Problem, outputs: Values, inputs: Values) -> Values:
        operands, params = self._named(outputs, inputs), problem.params
        x, words = operands["x"], {}
        for name, value in operands.items():
            if name in SCALARS:
                words[name] = [cublas.scalar(value, x.dtype.to_real() if name in ("c", "s") else x.dtype)]
            elif name in VECTORS:
                words[name] = [value, value.stride(-1) * (-1 if name in params.get("reversed", "") else 1)]
            else:
                words[name] = [value]
        words |= {"n": [x.size(-1)], "batch": [len(x)]}
        if "a" in operands:
            words |= self._describe_matrix(operands["a"], params, words)
        for name in ("a", *VECTORS) * self.batched:
            words[name].append(c.c_longlong(operands[name].stride(0)))

        letter = next(letter for dtype, letter in LETTERS.items() if DTYPES[dtype] == x.dtype)
        with_real = {"c": "Sc", "z": "Dz"}.get(letter, letter.upper())
        routine, *wanted = self.theirs.split()
        routine = routine.format(T=letter.upper(), t=letter, R=with_real)
        routine = routine.replace("Crot", "Csrot").replace("Zrot", "Zdrot")  # whose sine is real, like ours
        cublas.call(routine, *(value for word in wanted for value in words[word]))
        return outputs

    @staticmethod
    def _describe_matrix(a: torch.Tensor, params: Params, words: Mapping[str, list[Any]]) -> dict[str, list[Any]]:
        """As it is stored. `u` and `v` are the vectors of an update, in the order that suits that."""
        by_rows = cublas.is_by_rows(a)
        stored, fill = a.mT if by_rows else a, params.get("fill", "lower")
        u, v = (words.get(name, []) for name in (("y", "x") if by_rows else ("x", "y")))
        return {
            "a": [a, stored.stride(-1)],
            "shape": list(stored.shape[-2:]),
            "trans": [cublas.OPERATIONS["C" if a.is_conj() else "T" if by_rows else "N"]],
            "uplo": [cublas.FILLS[OPPOSITE[fill] if by_rows else fill]],
            "diag": [int(params.get("unit", False))],
            "u": u,
            "v": v,
        }

    def expect(self, problem: Problem, outputs: Values, inputs: Values) -> Sequence[Expected]:
        def in_order(name: str, x: torch.Tensor) -> torch.Tensor:
            return x.flip(-1) if name in VECTORS and name in problem.params.get("reversed", "") else x

        operands = {
            name: in_order(name, widen(x).resolve_conj()) if isinstance(x, torch.Tensor) else x
            for name, x in zip(self.names, inputs)
        }
        operands |= {name: problem.params[name] for name in ("fill", "unit") if name in problem.params}
        sums = self.names[0] != "a" and ("a" in self.names or self.names[0] not in VECTORS)
        roundings = 4 + sums * math.log2(operands["x"].size(-1))  # twice what adding by pairs can lose
        return [
            Expected(in_order(name, value), slack=None if size is None else roundings * in_order(name, size))
            for name, (value, size) in zip(self.names, self.formula(**operands))
        ]
