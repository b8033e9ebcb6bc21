"""Solutions, inverses and determinants in one call."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native, _stacks
from ._arrays import Array, contiguous, ensure_finite, matrices, may_overwrite, numbers
from ._arrays import transposed as flipped
from ._devices import Selector, context
from ._verdicts import SlogdetResult, at, determinant_of, slogdet_of, warn

# SciPy's `assume_a`, `lower` and `check_finite`.
Assumptions = tuple[str | None, bool, bool]

_OPPOSITES = {"lower triangular": "upper triangular", "upper triangular": "lower triangular"}


def _system(a: Array, assumptions: Assumptions, transposed: bool) -> tuple[Array, Assumptions]:
    """The matrix or its transpose, with a structure that the library knows."""
    assume_a, lower, check_finite = assumptions
    a = matrices(a, square=True)
    if check_finite and assume_a not in (None, "gen", "general"):
        # SciPy checks the entries that are not read, too.
        ensure_finite(a)
    if assume_a in ("tridiagonal", "banded"):
        a, assume_a = contiguous(np.tril(np.triu(a, -1), 1)) if assume_a == "tridiagonal" else a, None
    if transposed:
        a, assume_a, lower = contiguous(flipped(a)), _OPPOSITES.get(assume_a or "", assume_a), not lower
    return a, (assume_a, bool(lower), bool(check_finite))


def _solve_stack(device: Selector, a: Array, assumptions: Assumptions, x: Array, inverts: bool) -> None:
    verdicts = _native.solve_stack(context(device), _stacks.flattened(a), assumptions, x, inverts)
    for member, verdict in verdicts[:1]:
        words = at(_stacks.index_of(a, member), str(verdict))
        if isinstance(verdict, Exception):
            raise type(verdict)(words)
        others = len({member for member, _ in verdicts}) - 1
        warn(f"{words}; {others} more of the stack are in doubt too" if others else words)


def solve(
    a: ArrayLike,
    b: ArrayLike,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: str | None = None,
    transposed: bool = False,
    *,
    device: Selector = None,
) -> Array:
    """The `x` of `a @ x = b`, or with `transposed` of `a.T @ x = b`.

    Without `assume_a`, it looks whether `a` is diagonal, triangular or Hermitian, and takes the method that suits.
    "pos", "sym" and "her" read the upper triangle, or with `lower` the lower one. A singular matrix raises LinAlgError,
    and one that is so to working precision gives a LinAlgWarning.
    """
    a, b = numbers(a, b)
    a, assumptions = _system(a, (assume_a, lower, check_finite), transposed)
    columns = _stacks.right_sides(a, b)
    x = columns.to_solve_in(overwrite_b, a)
    if a.ndim > 2:
        _solve_stack(device, a, assumptions, x, inverts=False)
    else:
        warn(*_native.solve(context(device), a, may_overwrite(a, overwrite_a, b), assumptions, x)[1])
    return columns.restored(x)


def inv(
    a: ArrayLike,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    assume_a: str | None = None,
    lower: bool = False,
    device: Selector = None,
) -> Array:
    """The inverse, with the errors and warnings of `solve`, which is the better way to apply it to something."""
    (given,) = numbers(a)
    # The library's results are in Fortran's order, so that of the transpose is in C's.
    is_flipped = given.ndim == 2 and not given.flags.f_contiguous
    a, assumptions = _system(given, (assume_a, lower, check_finite), is_flipped)
    if a.ndim > 2:
        x = np.empty_like(_stacks.flattened(a))
        _solve_stack(device, a, assumptions, x, inverts=True)
        return x.reshape(a.shape, order=_stacks.order_of(a))
    is_overwritten = given.ndim == 2 and may_overwrite(given, overwrite_a)
    inverse, doubts = _native.solve(context(device), a, is_overwritten, assumptions, None)
    assert inverse is not None
    warn(*doubts)
    inverse = inverse.T if is_flipped else inverse
    if is_overwritten:
        given[...] = inverse
    return given if is_overwritten else inverse


def det(
    a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True, *, device: Selector = None
) -> Any:
    """The determinant, in double precision. That of a large matrix easily leaves the range: see `slogdet`."""
    a = matrices(numbers(a)[0], square=True)
    if check_finite:
        ensure_finite(a)
    _, log_abs, value = _determinants(a, device)
    return determinant_of(value, log_abs, a.dtype)


def slogdet(a: ArrayLike, *, device: Selector = None) -> SlogdetResult:
    """The sign of the determinant, and the logarithm of its modulus: 0 and -inf for a singular matrix."""
    a = matrices(numbers(a)[0], square=True)
    sign, log_abs, _ = _determinants(a, device)
    return slogdet_of(sign, log_abs, a.dtype)


def _determinants(a: Array, device: Selector) -> tuple[Any, Any, Any]:
    """The signs, the logarithms of the moduli and the values."""
    if a.ndim == 2:
        return _native.determinant(context(device), a)
    found = np.array(_native.determinants(context(device), _stacks.flattened(a)), complex).reshape(-1, 3)
    sign, log_abs, value = (part.reshape(a.shape[:-2], order=_stacks.order_of(a)) for part in found.T)
    return sign, log_abs.real, value
