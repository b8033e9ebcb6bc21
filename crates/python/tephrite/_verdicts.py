"""What is said of a matrix beside the result."""

import functools
import importlib
import sys
import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.linalg import LinAlgError

from . import _native
from ._arrays import Array, is_finite
from ._parts import HostArray

NOT_FINITE, OUT_OF_RANGE = -1, -2
_LEAVES_THE_RANGE = "the result leaves the range of this precision"


class SlogdetResult(NamedTuple):
    """A determinant, as `sign * exp(logabsdet)`."""

    sign: Any
    logabsdet: Any


@functools.cache
def warning_class() -> type[RuntimeWarning]:
    """`LinAlgWarning`, which is SciPy's if that is installed. It is looked for late, since SciPy is slow to import."""
    try:
        found: type[RuntimeWarning] = importlib.import_module("scipy.linalg").LinAlgWarning
    except ImportError:
        meaning = "A result cannot be trusted: its matrix is singular to working precision, say."
        found = type("LinAlgWarning", (RuntimeWarning,), {"__doc__": meaning, "__module__": "tephrite"})
    return found


def warn(*doubts: str, category: type[Warning] | None = None) -> None:
    """Gives the warnings at the line that called the package."""
    level = 1
    while sys._getframe(level - 1).f_globals.get("__package__") == __package__:
        level += 1
    for doubt in doubts:
        warnings.warn(doubt, category or warning_class(), stacklevel=level)


def has_overflowed(cx: _native.Context, result: Array, *inputs: Array) -> bool:
    return not is_finite(cx, result) and all(is_finite(cx, given) for given in inputs)


def ensure_in_range(cx: _native.Context, result: Array, *inputs: Array) -> None:
    if has_overflowed(cx, result, *inputs):
        raise LinAlgError(_LEAVES_THE_RANGE)


def ensure_no_overflow(status: HostArray) -> None:
    for index in np.argwhere(status == OUT_OF_RANGE)[:1].tolist():
        raise LinAlgError(at(tuple(index), _LEAVES_THE_RANGE))


def at(index: tuple[int, ...], words: str) -> str:
    """What the library says of "the matrix", said of a member of a stack."""
    if not index:
        return words
    subject = f"the matrix at {list(index)}"
    return words.replace("the matrix", subject, 1) if "the matrix" in words else f"for {subject}, {words}"


def first_failure(status: HostArray, is_cholesky: bool = False) -> str | None:
    """Words for the first of LAPACK's `info` values that is positive."""
    if not (status > 0).any():
        return None
    index = tuple(np.argwhere(status > 0)[0].tolist())
    fault, pivot = ("not positive definite", "not positive") if is_cholesky else ("singular", "zero")
    return at(index, f"the matrix is {fault}: the pivot of column {status[index]} is {pivot}")


def ensure_success(status: HostArray, is_cholesky: bool = False) -> None:
    if failure := first_failure(status, is_cholesky):
        raise LinAlgError(failure)
    ensure_no_overflow(status)


def determinant_of(value: Any, log_abs: Any, dtype: np.dtype[Any]) -> Any:
    """The value of a determinant, or those of a stack's, in double precision."""
    for fault, is_lost in ("overflows", np.isinf(value)), ("underflows", value == 0):
        if (is_lost & np.isfinite(log_abs)).any():
            warn(f"the determinant {fault}: use slogdet")
    value = np.asarray(value, np.complex128)
    return (value if dtype.kind == "c" else value.real.copy())[()]


def slogdet_of(sign: Any, log_abs: Any, dtype: np.dtype[Any]) -> SlogdetResult:
    sign = np.asarray(sign if dtype.kind == "c" else np.real(sign), dtype)
    return SlogdetResult(sign[()], np.asarray(log_abs, np.finfo(dtype).dtype)[()])
