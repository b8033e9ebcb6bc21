"""The CPU's BLAS: which OpenBLAS is the fastest here, and whether it reaches the processor's usual rate."""

import ctypes
import importlib.util
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from peer import fastest_seconds

PROBE_ORDER = 2048
# Flops in a cycle of each thread, supposing two threads to a core, by the widest instructions.
FLOPS_PER_CYCLE = {"avx512f": 16, "fma": 8, "": 2}
# A sound dgemm reaches this share of that peak, and a sound LU of a large matrix this share of the dgemm.
USUAL_SHARE, LU_SHARE = 0.6, 0.4


def usual_rate() -> float | None:
    """The flop/s below which a dgemm on all cores is not at its best. None if Linux does not tell the clock."""
    facts = Path("/proc/cpuinfo").read_text(encoding="utf-8")
    if not (clocks := re.findall(r"cpu MHz\s*: ([\d.]+)", facts)):
        return None
    flops = next(flops for flag, flops in FLOPS_PER_CYCLE.items() if f" {flag}" in facts)
    return (
        USUAL_SHARE * len(os.sched_getaffinity(0)) * float(np.median(list(map(float, clocks)))) * 1e6 * flops
    )


def doubt(routine: str, n: int, seconds: float) -> str | None:
    """Why a time of dgemm, or else of LU, on the CPU may flatter us. Small matrices have no usual rate."""
    flops, share, least = (2, 1, PROBE_ORDER) if routine == "dgemm" else (2 / 3, LU_SHARE, 2 * PROBE_ORDER)
    rate, usual = flops * n**3 / seconds, usual_rate()
    if n < least or (usual and rate >= share * usual):
        return None
    expected = f"usually reaches {share * usual / 1e9:.0f}" if usual else "has no known rate"
    return f"its {routine} ran at {rate / 1e9:.0f} Gflop/s on a CPU that {expected}"


def doubt_about(multiply: Callable[[], object]) -> str | None:
    """The same for a library, from its product of two matrices of PROBE_ORDER."""
    return doubt("dgemm", PROBE_ORDER, fastest_seconds(multiply))


@dataclass(frozen=True)
class OpenBlas:
    file: str
    # What its symbols start with.
    prefix: str

    def call(self, routine: str, *arguments: object) -> None:
        """Passes integers, floats, letters and arrays as Fortran wants them."""
        boxed = [np.asarray(value, np.int32 if isinstance(value, int) else None) for value in arguments]
        ctypes.CDLL(self.file)[f"{self.prefix}{routine}_"](*(array.ctypes for array in boxed))

    def version(self) -> str:
        describe = ctypes.CDLL(self.file)[f"{self.prefix}openblas_get_config"]
        describe.restype = ctypes.c_char_p
        owner = "SciPy" if self.prefix else "the system"
        return f"{owner}'s OpenBLAS {describe().decode().split()[1]}"

    def lu_seconds(self, n: int) -> float:
        a = np.random.default_rng(0).uniform(-1, 1, (n, n))
        factors, pivots = a.copy(), np.empty(n, np.int32)
        return fastest_seconds(
            lambda: self.call("dgetrf", n, n, factors, n, pivots, 0), restore=lambda: np.copyto(factors, a)
        )

    def doubt(self) -> str | None:
        n = PROBE_ORDER
        a, c = np.random.default_rng(0).uniform(-1, 1, (2, n, n))
        return doubt_about(lambda: self.call("dgemm", b"N", b"N", n, n, n, 1.0, a, n, a, n, 0.0, c, n))


SYSTEM_OPENBLAS = OpenBlas("libopenblas.so.0", "")


def installed_openblas() -> Iterator[OpenBlas]:
    """The one in SciPy's wheel, and the system's."""
    if (scipy := importlib.util.find_spec("scipy")) and scipy.origin:
        wheels = Path(scipy.origin).parent.parent.glob("scipy.libs/libscipy_openblas-*.so")
        yield from (OpenBlas(str(file), "scipy_") for file in wheels)
    try:
        ctypes.CDLL(SYSTEM_OPENBLAS.file)
    except OSError:
        return
    yield SYSTEM_OPENBLAS


def fastest_openblas(n: int = 2 * PROBE_ORDER) -> tuple[OpenBlas, float]:
    """The one that factors a matrix of this order soonest, and its time."""
    if not (seconds := {library: library.lu_seconds(n) for library in installed_openblas()}):
        raise RuntimeError("there is no OpenBLAS; install the system's, or pip's SciPy")
    return min(seconds.items(), key=lambda item: item[1])
