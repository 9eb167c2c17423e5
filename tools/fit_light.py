#!/usr/bin/env python3
"""Prints std/light_fits.zeta: short rational functions that stand in for the curves of BT.2100.

Each has the least largest error that Lawson's reweighting finds, where an error counts by how far
it would move a sample of SDR. The last digits may differ between versions of NumPy.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.polynomial import polydiv
from numpy.typing import NDArray

Floats = NDArray[np.float64]
M1, M2, C1, C2, C3 = 2610 / 16384, 2523 / 32, 3424 / 4096, 2413 / 128, 2392 / 128
# These three are in std/light.zeta too: its least white, its FLOOR and its TOE_SLOPE.
WHITE, FLOOR, TOE_SLOPE = 100.0, 2.0, 32.0
LIFT = 7e-5  # Nits. No short function follows PQ all the way down to zero.
ROUNDS = 500
STEPS = np.linspace(0, 1, 1500)


def pq_to_nits(signal: Floats) -> Floats:
    root = signal ** (1 / M2)
    return np.asarray(1e4 * (np.maximum(root - C1, 0) / (C2 - C3 * root)) ** (1 / M1))


def nits_to_pq(nits: Floats) -> Floats:
    root = (nits / 1e4) ** M1
    return np.asarray(((C1 + C2 * root) / (1 + C3 * root)) ** M2)


def root_tolerance(root: Floats) -> Floats:
    """How far the root of some nits may be off, for an error of 1e-5 beside white."""
    brightest = np.maximum(root**2, FLOOR)
    nits = 1e-5 * brightest / np.minimum(brightest / WHITE, 1) ** (1 / 2.4)
    nits[0] /= 100  # Black is taken off all the others.
    return np.asarray((np.sqrt(root**2 + nits) - root) * 1e5)


@dataclass(frozen=True)
class Curve:
    name: str
    about: str
    x: Floats
    exact: Callable[[Floats], Floats]
    tolerance: Callable[[Floats], Floats]  # Of the exact value.
    degrees: tuple[int, int]  # Above and below the line.


CURVES = [
    Curve(
        "PQ_ROOT",
        "The square root of nits, which all have a little added, from a PQ signal.",
        STEPS**2,
        lambda e: np.sqrt(pq_to_nits(e) + LIFT),
        root_tolerance,
        (5, 2),
    ),
    Curve(
        "HLG_ROOT",
        "The square root of scene light, from an HLG signal of 0.5 to 1.",
        0.5 + STEPS / 2,
        lambda e: np.sqrt((np.exp((e - 0.55991073) / 0.17883277) + 0.28466892) / 12),
        lambda root: root / 2,
        (3, 1),
    ),
    Curve(
        "HLG_GAIN",
        "The fifth root of scene luminance, from its fourth root.",
        STEPS,
        lambda root: root**0.8,
        lambda gain: 0.4 / np.clip(gain, 0.01, 0.6) ** 1.5,
        (2, 1),
    ),
    Curve(
        "PQ_SIGNAL",
        "A PQ signal, from the fourth root of 2 to 10,000 nits.",
        np.asarray(np.geomspace(FLOOR, 1e4, STEPS.size) ** 0.25, dtype=np.float64),
        lambda root: nits_to_pq(root**4),
        lambda e: 0.25 / np.minimum(pq_to_nits(e) / WHITE, 1) ** (1 / 2.4),
        (3, 3),
    ),
    Curve(
        "PQ_TO_GAMMA",
        "Nits to the power of 1 / 2.4, from the PQ signal of 2 to 1,000 nits.",
        np.linspace(0.188, 0.753, STEPS.size),
        lambda e: pq_to_nits(e) ** (1 / 2.4),
        lambda level: np.maximum(level, WHITE ** (1 / 2.4)),
        (4, 1),
    ),
    Curve(
        "GAMMA",
        "A share of the brightest to the power of 1 / 2.4, from the square root of its toe.",
        np.linspace(TOE_SLOPE ** (-6 / 7), 1, STEPS.size),
        lambda root: root ** (2 / 2.4),
        lambda level: np.where(level < 1, 1, 1e-3),
        (2, 2),
    ),
]


def fit(curve: Curve) -> tuple[Floats, Floats, float]:
    """The terms above and below the line, from the constant up, and the largest error."""
    x, y = curve.x, curve.exact(curve.x)
    tolerance = curve.tolerance(y)
    above, below = (x[:, None] ** np.arange(degree + 1) for degree in curve.degrees)
    system = np.hstack([above, -y[:, None] * below[:, 1:]])
    weights, divisor = np.ones_like(x), np.ones_like(x)
    best = (x[:0], x[:0], np.inf)
    for _ in range(ROUNDS):
        scale = np.sqrt(weights) / (tolerance * np.abs(divisor))
        terms = np.linalg.lstsq(system * scale[:, None], y * scale, rcond=None)[0]
        top, bottom = terms[: above.shape[1]], np.r_[1, terms[above.shape[1] :]]
        divisor = below @ bottom
        errors = np.abs(above @ top / divisor - y) / tolerance
        if errors.max() < best[2] and divisor.min() * divisor.max() > 0:
            best = (top.astype(np.float64), bottom, float(errors.max()))
        weights = weights * np.sqrt(errors) + 1e-30
        weights /= weights.max()
    return best


def cheapest_form(top: Floats, bottom: Floats) -> tuple[float, Floats, Floats, Floats]:
    """As factor * (whole - rest / divisor), where as many leading terms as can be are 1."""
    whole, rest = (np.asarray(part, dtype=np.float64) for part in polydiv(top, bottom))
    rest, bottom = -rest / bottom[-1], bottom / bottom[-1]
    factor = whole[-1] if whole.size > 1 else rest[-1]
    scale = rest[-1] / factor if rest.size > 1 else 1
    return factor, whole / factor, rest / factor / scale, bottom / scale


def spell(number: float) -> str:
    return repr(float(f"{number:.9g}"))


def main() -> None:
    print("// Made by tools/fit_light.py. Each is a factor and three polynomials, and stands for")
    print("// factor * (a - b / c). Terms go from the constant up, mostly to a 1, which is free.")
    for curve in CURVES:
        top, bottom, error = fit(curve)
        if curve.name == "GAMMA":
            # Its argument is stretched, so that the toe has the same factor as the fit.
            stretch = (TOE_SLOPE / cheapest_form(top, bottom)[0]) ** (1 / 3)
            top, bottom = (terms / stretch ** np.arange(terms.size) for terms in (top, bottom))
        factor, *polynomials = cheapest_form(top, bottom)
        print(f"\n// {curve.about}\n// Its weighted error is {error:.1e}.\nconst {curve.name} = (")
        print(f"    {spell(factor)},")
        for terms in polynomials:
            print(f"    [{', '.join(map(spell, terms))}],")
        print(");")


if __name__ == "__main__":
    main()
