#!/usr/bin/env python3
"""Draws what `tephrite dda` gives for a sphere beside Mie's exact solution."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.special import spherical_jn, spherical_yn

ROOT = Path(__file__).resolve().parent.parent
SIZE_PARAMETER, INDEX, GRID = 8.0, 1.33 + 0.01j, 64
ORDERS = np.arange(1, 30)

Reals = NDArray[np.float64]
Complexes = NDArray[np.complex128]


def riccati_bessel(z: complex, outgoing: bool = False) -> tuple[Complexes, Complexes]:
    """z j(z) or z h(z) for each order, and the derivatives."""
    value, slope = (
        spherical_jn(ORDERS, z, derivative) + (1j * spherical_yn(ORDERS, z, derivative) if outgoing else 0)
        for derivative in (False, True)
    )
    return z * value, value + z * slope


def mie(degrees: Reals) -> tuple[Reals, Reals, float]:
    """S11 and S12 at each angle, and Qext."""
    (psi, d_psi), (xi, d_xi) = riccati_bessel(SIZE_PARAMETER), riccati_bessel(SIZE_PARAMETER, outgoing=True)
    inner, d_inner = riccati_bessel(INDEX * SIZE_PARAMETER)
    a, b = (
        (m * inner * d_psi - psi * d_inner) / (m * inner * d_xi - xi * d_inner) for m in (INDEX, 1 / INDEX)
    )
    cosine = np.cos(np.radians(degrees))
    previous, pi = np.zeros_like(cosine), np.ones_like(cosine)
    amplitudes = np.zeros((2, len(cosine)), complex)
    for n, a_n, b_n in zip(ORDERS, a, b, strict=True):
        tau = n * cosine * pi - (n + 1) * previous
        amplitudes += (2 * n + 1) / (n * (n + 1)) * np.array([a_n * pi + b_n * tau, a_n * tau + b_n * pi])
        previous, pi = pi, ((2 * n + 1) * cosine * pi - (n + 1) * previous) / n
    across, within = np.abs(amplitudes) ** 2
    q_ext = 2 / SIZE_PARAMETER**2 * np.sum((2 * ORDERS + 1) * (a + b).real)
    return (within + across) / 2, (within - across) / 2, float(q_ext)


def dda(program: Path) -> tuple[Reals, float]:
    """The rows of `mueller`, and Qext."""
    words = f"dda -grid {GRID} -eq_rad {SIZE_PARAMETER} -m {INDEX.real} {INDEX.imag} -ntheta 90 --json"
    with tempfile.TemporaryDirectory() as folder:
        summary = json.loads(subprocess.check_output([program, *words.split(), "-dir", folder]))
        return np.loadtxt(Path(folder, "mueller"), skiprows=1), summary["q_ext"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "target/release/tephrite")
    parser.add_argument("--output", type=Path, default=ROOT / "docs/mie.svg")
    arguments = parser.parse_args()
    rows, q_ext = dda(arguments.program)
    degrees = np.linspace(0.0, 180.0, 721)
    s11, s12, exact_q_ext = mie(degrees)
    print(f"Qext is {q_ext:.5f}, and by Mie's series {exact_q_ext:.5f}")

    figure = Figure(figsize=(9, 3.8), layout="constrained")
    panels = figure.subplots(1, 2, squeeze=False)[0]
    curves = [("S11", s11, rows[:, 1]), ("-S12 / S11", -s12 / s11, -rows[:, 2] / rows[:, 1])]
    for axes, (name, exact, found) in zip(panels, curves, strict=True):
        axes.plot(degrees, exact, color="#0072b2", label="Mie")
        axes.plot(rows[:, 0], found, ".", color="#d55e00", label=f"Tephrite, -grid {GRID}")
        axes.set(xlabel="Scattering angle, degrees", ylabel=name, xticks=range(0, 181, 30))
        axes.grid(alpha=0.3)
    panels[0].set_yscale("log")
    panels[0].legend(frameon=False)
    figure.suptitle(f"A sphere with x = {SIZE_PARAMETER:g} and m = {INDEX.real} + {INDEX.imag}i")
    with matplotlib.rc_context({"svg.hashsalt": "tephrite", "svg.fonttype": "none"}):
        figure.savefig(arguments.output, metadata={"Date": None})


if __name__ == "__main__":
    main()
