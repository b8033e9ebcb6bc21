"""Times SciPy's lu_factor or NumPy's solve, eigh, svd or qr, as any script would: dropin_wheels.py ORDER WORK..."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import scipy.linalg

import system
from system import Array

RUNS = 3


def fill(a: Array) -> None:
    """The same random entries each time, drawn on all cores."""

    def fill_part(seed: int, part: Array) -> None:
        np.random.default_rng(seed).random(out=part)
        part -= 0.5

    with ThreadPoolExecutor() as pool:
        list(pool.map(fill_part, range(64), np.array_split(a.T, 64)))


def timed_solve(work: str, a: Array, b: Array) -> tuple[float, Array]:
    fill(a)
    start = time.perf_counter()
    if work == "solve":
        x = np.linalg.solve(a, b).astype(np.float64, copy=False)
        return time.perf_counter() - start, x
    factors = scipy.linalg.lu_factor(a, overwrite_a=True, check_finite=False)
    return time.perf_counter() - start, scipy.linalg.lu_solve(factors, b, check_finite=False)


def library(work: str) -> str:
    package = scipy if work == "lu_factor" else np
    lapack = package.show_config(mode="dicts")["Build Dependencies"]["lapack"]
    return f"{package.__name__} {package.__version__} with {lapack['name']} {lapack['version']}"


def measure_solve(work: str, n: int) -> tuple[float, float]:
    a, b = np.empty((n, n), order="F"), np.random.default_rng(64).standard_normal((n, 1))
    # The first call, on a smaller matrix, starts the threads or the device.
    timed_solve(work, np.empty((n // 4, n // 4), order="F"), b[: n // 4])
    seconds, x = min((timed_solve(work, a, b) for _ in range(RUNS)), key=lambda run: run[0])
    fill(a)
    return seconds, system.residual(a, x, b)


def measure_decomposition(work: str, n: int) -> tuple[float, float]:
    """The residual is the worst of |A - the factors' product| / (n eps |A|) and |I - Q' Q| / (n eps), in 1-norms."""
    a, seconds = np.empty((n, n), order="F"), []
    fill(a)
    a = a + a.T if work == "eigh" else a
    # The first call also starts the threads or the device.
    for _ in range(RUNS):
        start = time.perf_counter()
        parts = getattr(np.linalg, work)(a)
        seconds.append(time.perf_counter() - start)
    if work == "qr":
        product, bases = parts[0] @ parts[1], [parts[0]]
    else:
        left, values, right = (parts[1], parts[0], parts[1].T) if work == "eigh" else parts
        product, bases = left * values @ right, [left, right]
    errors = [np.linalg.norm(np.eye(n) - basis.T @ basis, 1) for basis in bases]
    errors.append(np.linalg.norm(a - product, 1) / np.linalg.norm(a, 1))
    return min(seconds), float(np.max(errors) / (n * np.finfo(np.float64).eps / 2))


def main() -> None:
    n = int(sys.argv[1])
    for work in sys.argv[2:]:
        seconds, residual = (measure_solve if work in ("solve", "lu_factor") else measure_decomposition)(
            work, n
        )
        print(
            json.dumps({"n": n, "seconds": seconds, "residual": residual, "library": library(work)}),
            flush=True,
        )


if __name__ == "__main__":
    main()
