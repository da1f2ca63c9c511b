#!/usr/bin/env python3
"""Fits the math library's polynomials and writes codegen/templates/common/math/coefficients.ptx.j2. Needs mpmath.

Each polynomial is the weighted minimax one of the lowest degree that stays within its tolerance.
"""

from __future__ import annotations

import itertools
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mpmath as mp  # type: ignore[import-untyped, import-not-found, unused-ignore]

mp.mp.prec = 200

OUTPUT = Path(__file__).resolve().parents[1] / "codegen/templates/common/math/coefficients.ptx.j2"
GRID_POINTS = 600

Real = Any  # an mpmath number
Function = Callable[[Real], Real]


@dataclass(frozen=True)
class Format:
    name: str
    bits: int  # of the significand
    log_range: int  # the largest |log x|
    normal_reach: int  # the normal distribution's tail has underflowed from here on

    @property
    def unit(self) -> Real:
        """The largest relative error of one rounding."""
        return mp.ldexp(1, -self.bits)

    def round(self, value: Real, spare_bits: int = 0) -> float:
        with mp.workprec(self.bits - spare_bits):
            return float(+mp.mpf(value))

    def split(self, value: Real, spare_bits: int = 0) -> list[float]:
        """A value and what rounding took from it."""
        high = self.round(value, spare_bits)
        return [high, self.round(value - high)]


F32 = Format("f32", 24, 104, 15)
F64 = Format("f64", 53, 745, 40)

# The normal distribution's fits are in q = a/(a + NORMAL_PIVOT) - NORMAL_CENTER, which brings the long tail close.
NORMAL_PIVOT = 5
NORMAL_CENTER = 0.375


@dataclass(frozen=True)
class Fit:
    name: str
    meaning: str
    function: Function
    low: Real
    high: Real
    tolerance: Function  # the absolute error allowed at each point


def alternating_peaks(errors: list[Real], count: int) -> list[int]:
    """The largest error of each run of one sign, less the smaller of the end ones while there are too many."""
    runs = itertools.groupby(range(len(errors)), key=lambda i: errors[i] > 0)
    peaks = [max(run, key=lambda i: abs(errors[i])) for _, run in runs]
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def remez(samples: list[tuple[Real, Real, Real]], terms: int) -> tuple[list[Real], Real]:
    """From (x, value, tolerance) samples: the coefficients, lowest first, and the worst error in tolerances."""
    peaks = [(2 * i + 1) * len(samples) // (2 * terms + 2) for i in range(terms + 1)]
    while True:
        nodes = [samples[i] for i in peaks]
        rows = [[x**j for j in range(terms)] + [(-1) ** i * allowed] for i, (x, _, allowed) in enumerate(nodes)]
        *coefficients, level = mp.lu_solve(rows, [value for _, value, _ in nodes])
        errors = [(mp.fdot(coefficients, powers(x, terms)) - value) / allowed for x, value, allowed in samples]
        worst = max(map(abs, errors))
        if worst <= 1.001 * abs(level):
            return coefficients, worst
        peaks = alternating_peaks(errors, terms + 1)


def powers(x: Real, count: int) -> list[Real]:
    return list(itertools.accumulate([x] * (count - 1), mp.fmul, initial=mp.mpf(1)))


def solve(fit: Fit) -> list[Real]:
    middle, radius = (mp.mpf(fit.high) + fit.low) / 2, (mp.mpf(fit.high) - fit.low) / 2
    grid = [middle - radius * mp.cospi(mp.mpf(2 * i + 1) / (2 * GRID_POINTS)) for i in range(GRID_POINTS)]
    samples = [(x, fit.function(x), fit.tolerance(x)) for x in grid]
    attempts = (remez(samples, terms) for terms in itertools.count(2))
    return next(coefficients for coefficients, worst in attempts if worst <= 1)


def log_excess(square: Real) -> Real:
    s = mp.sqrt(square)
    return (2 * mp.atanh(s / 2) - s) / s**3


def gelu_slope(x: Real) -> Real:
    return mp.ncdf(x) + x * mp.npdf(x)


GELU_ROOT = -mp.findroot(gelu_slope, -0.75)


def gelu_slope_without_root(a: Real) -> Real:
    return gelu_slope(-a) / (GELU_ROOT - a)


def fits(form: Format) -> list[Fit]:
    unit = form.unit
    log_reach = 0.118  # s^2 at either end of [sqrt(1/2), sqrt(2)]
    q_range = (-NORMAL_CENTER, mp.mpf(form.normal_reach) / (form.normal_reach + NORMAL_PIVOT) - NORMAL_CENTER)

    def of_q(function: Function) -> Function:
        return lambda q: function(NORMAL_PIVOT * (q + NORMAL_CENTER) / (1 - q - NORMAL_CENTER))

    return [
        Fit(
            "exp",
            "e^r = 1 + r + r^2 p(r)",
            lambda r: (mp.expm1(r) - r) / r**2,
            -0.347,
            0.347,
            lambda r: 0.3 * unit * abs(mp.expm1(r)) / r**2,
        ),
        Fit(
            "tanh",
            "tanh x = x + x^3 p(x^2), for |x| <= 0.625",
            lambda s: (mp.tanh(mp.sqrt(s)) / mp.sqrt(s) - 1) / s,
            0,
            0.625**2,
            lambda s: 0.25 * unit / s,
        ),
        Fit("log", "2 atanh(s/2) = s + s^3 p(s^2)", log_excess, 0, log_reach, lambda s: 0.15 * unit / s),
        Fit(
            "long_log",
            "2 atanh(s/2) = s + s^3/12 + s^5 p(s^2), with the further bits that pow needs",
            lambda s: (log_excess(s) - mp.mpf(1) / 12) / s,
            0,
            log_reach,
            lambda s: 0.3 * unit / form.log_range / s**2,
        ),
        Fit(
            "erf",
            "erf x = x + x p(x^2), for |x| <= 1",
            lambda s: mp.erf(mp.sqrt(s)) / mp.sqrt(s) - 1,
            0,
            1,
            lambda _: 0.2 * unit,
        ),
        Fit(
            "normal_tail",
            "erfc(a/sqrt 2) = e^(-a^2/2) (1 + v p(q))/(1 + a), where v = a/(a + pivot) and q = v - center",
            of_q(lambda a: (2 * mp.ncdf(-a) * mp.exp(a * a / 2) * (1 + a) - 1) * (a + NORMAL_PIVOT) / a),
            *q_range,
            lambda q: 0.3 * unit / (q + NORMAL_CENTER),
        ),
        Fit(
            "gelu_slope",
            "gelu'(-a) = e^(-a^2/2) (gelu_root - a) p(q)",
            of_q(lambda a: gelu_slope_without_root(a) * mp.exp(a * a / 2)),
            *q_range,
            lambda _: 0.2 * unit,
        ),
    ]


def narrow_fits() -> list[Fit]:
    def half_log2_tolerance(a: Real) -> Real:
        """Looser where the result is too small for f16, since bf16 has three bits fewer."""
        return min(2**-12, 2**-17 * (1 + (a / 4) ** 8)) / (2 * mp.ln2)

    return [
        Fit(
            "normal_tail",
            "erfc(a/sqrt 2)/2 = 4^p(a)",
            lambda a: mp.log(mp.ncdf(-a), 4),
            0,
            F32.normal_reach,
            half_log2_tolerance,
        ),
        Fit(
            "gelu_slope",
            "gelu'(-a) = (gelu_root - a) 4^p(a)",
            lambda a: mp.log(gelu_slope_without_root(a), 4),
            0,
            F32.normal_reach,
            half_log2_tolerance,
        ),
        Fit("log1p", "log(1 + x) = x p(x), for 0 <= x <= 1", lambda x: mp.log1p(x) / x, 0, 1, lambda _: 2**-17),
    ]


def constants(form: Format) -> dict[str, object]:
    gelu_tanh_linear = mp.sqrt(8 / mp.pi)
    return {
        "ln2": form.split(mp.ln2),
        "sqrt2": form.split(mp.sqrt(2)),
        "twelfth": form.split(mp.mpf(1) / 12),
        "gelu_root": form.split(GELU_ROOT),
        "gelu_tanh_linear": form.split(gelu_tanh_linear, spare_bits=6),  # so that taking a larger sum from it is exact
        "gelu_tanh_cubic": form.split(gelu_tanh_linear * mp.mpf("0.044715")),
        "normal_pivot": NORMAL_PIVOT,
        "normal_center": NORMAL_CENTER,
        "normal_reach": form.normal_reach,
    }


def table(name: str, form: Format, polynomials: list[Fit], values: dict[str, object]) -> str:
    entries = values | {fit.name: [form.round(c) for c in solve(fit)] for fit in polynomials}
    lines = [f"## {fit.name}: {fit.meaning}" for fit in polynomials] + [f"# set {name} = {{"]
    for key, value in entries.items():
        lines += textwrap.wrap(f'"{key}": {value},', 120, initial_indent=" " * 4, subsequent_indent=" " * 8)
    return "\n".join([*lines, "}", ""])


def main() -> None:
    heading = (
        "## Written by scripts/fit_coefficients.py. A polynomial p lists its lowest power first.\n"
        "## A pair is a constant and what rounding took from it.\n"
    )
    tables = [table(form.name, form, fits(form), constants(form)) for form in (F32, F64)]
    tables.append(table("NARROW", F32, narrow_fits(), {}))
    OUTPUT.write_text("\n".join([heading, *tables, '# set FITS = {"f32": f32, "f64": f64}\n']), encoding="ascii")


if __name__ == "__main__":
    main()
