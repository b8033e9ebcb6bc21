#!/usr/bin/env python3
"""Times what a Python program does with Tephrite, beside a peer in the same run.

It needs the tephrite package and SciPy, and for "process" and "stack" PyTorch with CUDA. Each ratio is the peer's time
over ours. The exit status is 1 if one is below its floor.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg

import tephrite
from peer import fastest_seconds, median_seconds

sys.path.append(str(Path(__file__).resolve().parent.parent / "examples" / "python"))
from blocked_lu import blocked_lu
from gaussian_process import covariances, predict

GENERATOR = np.random.default_rng(0)


class Row(NamedTuple):
    work: str
    seconds: float
    peer: str
    peer_seconds: float
    floor: float


def large_matrix(n: int) -> tephrite.DeviceArray:
    """Uniform between -1 and 1."""
    a = np.empty((n, n))
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda part, own: own.random(out=part), np.array_split(a, 16), GENERATOR.spawn(16)))
    return tephrite.to_device(a) * 2 - 1


def ensure_close(ours: Any, theirs: Any) -> None:
    error = np.abs(np.asarray(ours) - np.asarray(theirs)).max() / np.abs(np.asarray(theirs)).max()
    if not error < 1e-6:
        raise RuntimeError(f"the result is wrong, by {error:.1e}")


def time_lu(scale: int) -> Iterator[Row]:
    n = 16384 // scale
    original = large_matrix(n)
    a, sums = original.copy(), original @ np.ones(n)

    def restore() -> None:
        a[...] = original
        a.finish()

    def blocked() -> Any:
        pivots = blocked_lu(a)
        a.finish()
        return pivots

    restore()
    ensure_close(tephrite.lu_solve((a, blocked()), sums), np.ones(n))
    theirs = median_seconds(lambda: tephrite.lu_factor(a, overwrite_a=True, check_finite=False), restore)
    yield Row(f"The blocked LU example, n = {n}", median_seconds(blocked, restore), "lu_factor", theirs, 0.4)


def time_columns(scale: int) -> Iterator[Row]:
    n = 16384 // scale
    a, x = large_matrix(n), GENERATOR.standard_normal((n, 4))
    lu, four = tephrite.LU(a), np.asarray(a @ x)
    one = four[:, 0].copy()
    ensure_close(lu.solve(four), x)
    ours, theirs = median_seconds(lambda: lu.solve(four)), median_seconds(lambda: lu.solve(one))
    yield Row(f"A solve with 4 right-hand sides, n = {n}", ours, "with one", theirs, 0.7)


def time_process(scale: int) -> Iterator[Row]:
    import torch

    n, m, noise = 20000 // scale, 5000 // scale, 0.01
    points, new_points = GENERATOR.uniform(0, 100, n), np.linspace(0, 100, m)
    observed = np.sin(points) + 0.1 * GENERATOR.standard_normal(n)
    among, between = np.empty((n, n)), np.empty((n, m))
    with ThreadPoolExecutor() as pool:

        def fill(start: int) -> None:
            rows = slice(start, start + 100)
            among[rows], between[rows] = (
                covariances(points[rows], others, 1) for others in (points, new_points)
            )

        list(pool.map(fill, range(0, n, 100)))

    def by_torch() -> tuple[Any, Any, float]:
        k, cross, y = (torch.from_numpy(array).cuda() for array in (among, between, observed))
        k.diagonal().add_(noise)
        factor = torch.linalg.cholesky(k)
        z, v = (torch.linalg.solve_triangular(factor, b, upper=False) for b in (y[:, None], cross))
        means, variances = (z.T @ v)[0], 1 - torch.linalg.vector_norm(v, dim=0) ** 2
        likelihood = -(z.T @ z) / 2 - factor.diagonal().log().sum() - n * np.log(2 * np.pi) / 2
        return means.cpu().numpy(), variances.cpu().numpy(), likelihood.item()

    for ours, theirs in zip(predict(among, between, observed, noise), by_torch(), strict=True):
        ensure_close(ours, theirs)
    seconds = median_seconds(lambda: predict(among, between, observed, noise))
    work, peer = f"A Gaussian process, {n} points and {m} variances", f"PyTorch {torch.__version__}"
    yield Row(work, seconds, peer, fastest_seconds(by_torch), 1.3)


def time_stack(scale: int) -> Iterator[Row]:
    import torch

    count = 10000 // scale
    a, b = GENERATOR.standard_normal((count, 32, 32)), GENERATOR.standard_normal((count, 32, 1))

    def by_torch() -> Any:
        return torch.linalg.solve(torch.from_numpy(a).cuda(), torch.from_numpy(b).cuda()).cpu().numpy()

    ensure_close(tephrite.solve(a, b), by_torch())
    seconds, peer = median_seconds(lambda: tephrite.solve(a, b)), f"PyTorch {torch.__version__}"
    yield Row(f"solve of {count} systems of order 32", seconds, peer, fastest_seconds(by_torch), 1.0)


def time_small(_: int) -> Iterator[Row]:
    def seconds(call: Callable[[], object], n: int) -> float:
        number = 2000 // n
        return min(timeit.repeat(call, number=number, repeat=40)) / number

    for n in 4, 32, 256:
        a, b = GENERATOR.standard_normal((n, n)), GENERATOR.standard_normal(n)
        for name, matrix in ("solve", a), ("lu_solve", scipy.linalg.lu_factor(a)):
            ours = partial(getattr(tephrite, name), matrix, b, device="host")
            theirs = partial(getattr(scipy.linalg, name), matrix, b)
            ensure_close(ours(), theirs())
            peer = f"SciPy {scipy.__version__}"
            yield Row(f"{name} with no GPU, n = {n}", seconds(ours, n), peer, seconds(theirs, n), 0.7)


def time_symmetric(scale: int) -> Iterator[Row]:
    n = 8192 // scale
    a = np.asarray(large_matrix(n))
    symmetric = a + a.T
    b = symmetric.sum(axis=1)
    ensure_close(tephrite.solve(symmetric, b, assume_a="sym"), np.ones(n))
    ours, theirs = (
        median_seconds(partial(tephrite.solve, matrix, b, assume_a=kind), least_runs=11)
        for matrix, kind in ((symmetric, "sym"), (a, None))
    )
    yield Row(f'solve(assume_a="sym"), n = {n}', ours, "a general solve", theirs, 0.8)


def time_first_use(scale: int) -> Iterator[Row]:
    """In a new process, with our cache and those of the drivers empty."""
    n = 4000 // scale
    for name, limit in ("solve(a, a[0])", 3), ("inv(a)", 4), ("qr(a)", 4):
        setup = f"import numpy, tephrite; a = numpy.random.random(({n}, {n}))"
        script = f"import timeit; print(timeit.timeit('tephrite.{name}', '{setup}', number=1))"
        with tempfile.TemporaryDirectory() as empty:
            caches = dict.fromkeys(("TEPHRITE_CACHE_DIR", "CUDA_CACHE_PATH", "POCL_CACHE_DIR"), empty)
            seconds = float(subprocess.check_output([sys.executable, "-c", script], env=os.environ | caches))
        yield Row(f"The first {name} on a machine, n = {n}", seconds, "a limit", limit, 1)


GROUPS = {
    "small": time_small,
    "lu": time_lu,
    "columns": time_columns,
    "stack": time_stack,
    "process": time_process,
    "symmetric": time_symmetric,
    "first": time_first_use,
}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS, help="time only these")
    parser.add_argument("--scale", type=int, default=1, help="divide the large sizes by this")
    options, has_missed = parser.parse_args(), False
    print(f"On {tephrite.to_device([0.0]).device or 'the CPU'}\n")
    print("| Work | Ours, ms | Peer | Its ms | Ratio | Floor |\n|---|---|---|---|---|---|")
    for name in options.only:
        for row in GROUPS[name](options.scale):
            ratio, ours, theirs = row.peer_seconds / row.seconds, 1e3 * row.seconds, 1e3 * row.peer_seconds
            print(
                f"| {row.work} | {ours:.4g} | {row.peer} | {theirs:.4g} | {ratio:.2f} | {row.floor} |",
                flush=True,
            )
            has_missed |= ratio < row.floor
    return int(has_missed)


if __name__ == "__main__":
    sys.exit(main())
