"""What is said of a matrix beside the result."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.linalg import LinAlgError

from ._arrays import Array


class LinAlgWarning(RuntimeWarning):
    """A matrix is singular, or so to working precision."""


class SlogdetResult(NamedTuple):
    """A determinant, as `sign * exp(logabsdet)`."""

    sign: Any
    logabsdet: Any


def is_ill_conditioned(rcond: float, dtype: np.dtype[Any]) -> bool:
    return not rcond >= np.finfo(dtype).eps / 2


def warn_if_ill_conditioned(rcond: float, dtype: np.dtype[Any]) -> None:
    if is_ill_conditioned(rcond, dtype):
        message = (
            f"the matrix is singular to working precision (rcond = {rcond:.3g}): the result may be wrong"
        )
        warnings.warn(message, LinAlgWarning, stacklevel=3)


def first_failure(status: Array, is_cholesky: bool = False) -> str | None:
    """Words for the first of LAPACK's `info` values that is not zero."""
    if not status.any():
        return None
    index = tuple(np.argwhere(status)[0].tolist())
    subject = f"the matrix at {list(index)}" if index else "the matrix"
    fault, pivot = ("not positive definite", "not positive") if is_cholesky else ("singular", "zero")
    return f"{subject} is {fault}: the pivot of column {status[index]} is {pivot}"


def ensure_success(status: Array, is_cholesky: bool = False) -> None:
    if failure := first_failure(status, is_cholesky):
        raise LinAlgError(failure)
