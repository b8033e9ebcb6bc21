"""What is measured, and what comes of it."""

from dataclasses import dataclass, replace
from typing import Literal

Peer = Literal["Python", "cuBLAS", "cuSOLVER", "MAGMA", "PyTorch", "OpenBLAS", "CLBlast"]
# "Before" is an older build of the program.
Runner = Literal["Tephrite", "Before", Peer]

# Multiply-adds in units of n cubed.
CUBES = {"gemm": 1.0, "symm": 1.0, "syrk": 1 / 2, "trmm": 1 / 2, "trsm": 1 / 2}
CUBES |= {"getrf": 1 / 3, "gesv": 1 / 3, "potrf": 1 / 6, "sytrf": 1 / 6}
CUBES |= {"geqrf": 2 / 3, "geqp3": 2 / 3, "getrf-batched": 1 / 3, "potrf-batched": 1 / 6}
# How often each entry is counted, as in `tephrite bench`.
PASSES = {"upload": 1, "download": 1, "transpose": 2, "gemv": 1}
VECTOR_PASSES = {"axpy": 3, "dot": 2, "nrm2": 1}
ENTRY_BYTES = {"h": 2, "s": 4, "d": 8, "c": 8, "z": 16}
# These jobs solve one fixed system for its residual, and are not timed.
RESIDUAL_METHODS = {"lu-residual": "lu", "cholesky-residual": "cholesky"}


@dataclass(frozen=True)
class Job:
    """One measurement. `name` is the precision's letter and the routine, as in dgetrf."""

    name: str
    n: int
    k: int = 0
    trans: str = ""
    # Those of `tephrite bench`, and variables as NAME=VALUE.
    flags: str = ""
    runner: Runner = "Tephrite"
    beta: int | None = None
    batch: int = 0

    @property
    def precision(self) -> str:
        return self.name[0]

    @property
    def routine(self) -> str:
        return self.name[1:]

    @property
    def effective_beta(self) -> int:
        """As in `tephrite bench`, a gemm with its own inner dimension adds to C unless told otherwise."""
        return int(self.routine == "gemm" and self.k > 0) if self.beta is None else self.beta

    def by(self, runner: Runner) -> "Job":
        """The same work done by a peer."""
        return replace(self, runner=runner, flags="")

    def rate(self, seconds: float) -> tuple[float, str] | None:
        """The rate and its unit, for the routines that are judged by one."""
        if moved := PASSES.get(self.routine, 0) * self.n**2 + VECTOR_PASSES.get(self.routine, 0) * self.n:
            return moved * ENTRY_BYTES[self.precision] / seconds / 1e9, "GB/s"
        if self.routine in CUBES:
            multiply_adds = CUBES[self.routine] * self.n**2 * (self.k or self.n) * (self.batch or 1)
            return multiply_adds * (8 if self.precision in "cz" else 2) / seconds / 1e12, "Tflop/s"
        return None

    def __str__(self) -> str:
        numbers = {"k": self.k or None, "beta": self.beta, "batch": self.batch or None}
        given = (f"{name}={value}" for name, value in numbers.items() if value is not None)
        parts = [self.name, str(self.n), *given, self.trans, self.flags]
        return " ".join(part for part in parts if part)


@dataclass(frozen=True)
class Measurement:
    seconds: float | None = None
    residual: float | None = None
    device: str | None = None
    kernels: str | None = None
    error: str | None = None
    # Whether the error is that the library does not offer this work on the device.
    unsupported: bool = False
    # Why a peer may not have been at its best.
    doubt: str | None = None


Measurements = dict[Job, Measurement]
