"""Times SciPy's lu_factor or NumPy's solve, as any script would call them: dropin_wheels.py ORDER WORK..."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import scipy.linalg

import system
from system import Array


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


def main() -> None:
    n = int(sys.argv[1])
    a, b = np.empty((n, n), order="F"), np.random.default_rng(64).standard_normal((n, 1))
    for work in sys.argv[2:]:
        # The first call, on a smaller matrix, starts the threads or the device.
        timed_solve(work, np.empty((n // 4, n // 4), order="F"), b[: n // 4])
        runs = [timed_solve(work, a, b)]
        # A run that is short may still have compiled a kernel.
        while len(runs) < 3 and sum(seconds for seconds, _ in runs) < 3:
            runs.append(timed_solve(work, a, b))
        seconds, x = min(runs, key=lambda run: run[0])
        fill(a)
        print(json.dumps({"n": n, "seconds": seconds, "residual": system.residual(a, x, b)}), flush=True)


if __name__ == "__main__":
    main()
