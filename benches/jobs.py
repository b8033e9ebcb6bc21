"""What is measured, and what comes of it."""

from dataclasses import dataclass, replace
from typing import Literal

Runner = Literal["Tephrite", "cuBLAS", "cuSOLVER", "MAGMA", "PyTorch", "OpenBLAS"]

# Multiply-adds in units of n cubed.
CUBES = {"gemm": 1.0, "trsm": 1 / 2, "getrf": 1 / 3, "gesv": 1 / 3, "potrf": 1 / 6}
# How often each entry is counted, as in `tephrite bench`.
PASSES = {"upload": 1, "download": 1, "transpose": 2}
ENTRY_BYTES = {"s": 4, "d": 8, "c": 8, "z": 16}
# These jobs solve one fixed system for its residual, and are not timed.
RESIDUAL_METHODS = {"lu-residual": "lu", "cholesky-residual": "cholesky"}


@dataclass(frozen=True)
class Job:
    """One measurement. `name` is the precision's letter and the routine, as in dgetrf."""

    name: str
    n: int
    k: int = 0
    trans: str = ""
    flags: str = ""
    runner: Runner = "Tephrite"

    @property
    def precision(self) -> str:
        return self.name[0]

    @property
    def routine(self) -> str:
        return self.name[1:]

    def by(self, runner: Runner) -> "Job":
        """The same work done by a peer."""
        return replace(self, runner=runner, flags="")

    def rate(self, seconds: float) -> tuple[float, str] | None:
        """The rate and its unit, for the routines that are judged by one."""
        if self.routine in PASSES:
            moved = PASSES[self.routine] * self.n**2 * ENTRY_BYTES[self.precision]
            return moved / seconds / 1e9, "GB/s"
        if self.routine in CUBES:
            multiply_adds = CUBES[self.routine] * self.n**2 * (self.k or self.n)
            return multiply_adds * (8 if self.precision in "cz" else 2) / seconds / 1e12, "Tflop/s"
        return None

    def __str__(self) -> str:
        parts = [self.name, str(self.n), f"k={self.k}" if self.k else "", self.trans, self.flags]
        return " ".join(part for part in parts if part)


@dataclass(frozen=True)
class Measurement:
    seconds: float | None = None
    residual: float | None = None
    device: str | None = None
    kernels: str | None = None
    error: str | None = None


Measurements = dict[Job, Measurement]
