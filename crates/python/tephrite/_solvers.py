"""Solutions, inverses and determinants in one call."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import ArrayLike

from . import _native, _stacks
from ._arrays import (
    Array,
    contiguous,
    ensure_finite,
    matrices,
    may_overwrite,
    numbers,
    source_and_target,
)
from ._arrays import transposed as flipped
from ._devices import Selector, context
from ._factor_objects import LU
from ._verdicts import SlogdetResult, ensure_success, is_ill_conditioned, warn_if_ill_conditioned

_POSITIVE = ("pos", "positive definite")
_HERMITIAN = ("her", "hermitian", *_POSITIVE)
_SYMMETRIC = ("sym", "symmetric")
# The first and the last diagonal that count.
_BANDS = {
    "diagonal": (0, 0),
    "tridiagonal": (-1, 1),
    "upper triangular": (0, None),
    "lower triangular": (None, 0),
}
_GENERAL = (None, "gen", "general", "banded")


def _as_general(a: Array, assume_a: str | None, lower: bool) -> Array:
    """The matrix with the entries that `assume_a` implies."""
    if assume_a in _GENERAL:
        return a
    if assume_a in _BANDS:
        first, last = _BANDS[assume_a]
        a = a if first is None else np.triu(a, first)
        return contiguous(a if last is None else np.tril(a, last))
    if assume_a not in _HERMITIAN + _SYMMETRIC:
        known = [*_GENERAL, *_POSITIVE, *_HERMITIAN[:2], *_SYMMETRIC, *_BANDS]
        raise ValueError(f"assume_a must be one of {known}, not {assume_a!r}")
    given = np.tri(a.shape[-1], dtype=bool)
    whole = np.where(given if lower else given.T, a, flipped(a if assume_a in _SYMMETRIC else a.conj()))
    if assume_a in _HERMITIAN and a.dtype.kind == "c":
        np.einsum("...ii->...i", whole).imag = 0
    return contiguous(whole)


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

    With `assume_a="pos"` it uses Cholesky on the upper triangle, or with `lower` on the lower one, and otherwise LU.
    A singular matrix raises LinAlgError, and one that is so to working precision gives a LinAlgWarning.
    """
    x, rcond = _solve(a, b, lower, overwrite_a, overwrite_b, check_finite, assume_a, transposed, device)
    warn_if_ill_conditioned(rcond, x.dtype)
    return x


def _solve(
    a: ArrayLike,
    b: ArrayLike,
    lower: bool,
    overwrite_a: bool,
    overwrite_b: bool,
    check_finite: bool,
    assume_a: str | None,
    transposed: bool,
    device: Selector,
) -> tuple[Array, float]:
    """The solution and the reciprocal condition number: only a bound if that is large enough, and 1 for a stack."""
    cx, (a, b) = context(device), numbers(a, b)
    a, is_cholesky = matrices(a, square=True), assume_a in _POSITIVE
    a = a if is_cholesky else _as_general(a, assume_a, lower)
    if transposed:
        a, lower = contiguous(flipped(a)), not lower
    columns, triangle = _stacks.right_sides(a, b), bool(lower) if is_cholesky else None
    is_in_place = a.ndim == 2 and may_overwrite(a, overwrite_a, b) and not cx.has_room_for(a)
    if check_finite:
        ensure_finite(b, *([a] if a.ndim > 2 or is_in_place else []))
    x = columns.to_solve_in(overwrite_b, a)
    if a.ndim > 2:
        _, _, status = _stacks.factor(cx, a, triangle, x=x)
        ensure_success(status, is_cholesky)
        rcond = 1.0
    elif is_in_place:
        rcond = _native.solve_in_place(cx, a, triangle, x)
    else:
        factors, rcond = _factor_and_check(cx, a, triangle, check_finite)
        factors.solve(x, 0)
    return columns.restored(x), rcond


def _factor_and_check(
    cx: _native.Context, a: Array, lower: bool | None, check_finite: bool
) -> tuple[_native.Factors, float]:
    """An entry that is not finite spoils the norm of `a`, so a sound condition number spares a pass over it."""
    try:
        factors = _native.Factors(cx, a, lower)
        rcond = _least_rcond(factors, a)
    except LinAlgError:
        if check_finite:
            ensure_finite(a)
        raise
    if is_ill_conditioned(rcond, a.dtype):
        rcond = factors.rcond()
    if check_finite and is_ill_conditioned(rcond, a.dtype):
        ensure_finite(a)
    return factors, rcond


def _least_rcond(factors: _native.Factors, a: Array) -> float:
    """A lower bound from one solve, which clears most matrices of the five that an estimate takes.

    A Gaussian vector's component along any one direction is below 1e-5 in fewer than one of 100,000 cases. In all
    others, the inverse stretches it to that fraction of its 2-norm. Single precision has no digits for such a margin.
    """
    if np.finfo(a.dtype).bits == 32:
        return 0.0
    probe = np.random.default_rng(0).standard_normal((len(a), 1)).astype(a.dtype)
    factors.solve(probe, 0)
    with np.errstate(all="ignore"):
        norm_of_inverse = 1e5 * len(a) ** 0.5 * np.hypot.reduce(np.abs(probe[:, 0]))
        return float(1 / (factors.norm() * norm_of_inverse))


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
    a = matrices(numbers(a)[0], square=True)
    if a.ndim > 2 or assume_a not in _GENERAL:
        identity = np.eye(a.shape[-1], dtype=a.dtype)
        inverse, rcond = _solve(a, identity, lower, overwrite_a, True, check_finite, assume_a, False, device)
    else:
        if check_finite:
            ensure_finite(a)
        source, inverse = source_and_target(a, overwrite_a)
        rcond = _native.invert(context(device), source, inverse)
    warn_if_ill_conditioned(rcond, a.dtype)
    return inverse


def det(
    a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True, *, device: Selector = None
) -> Any:
    """The determinant, in double precision. That of a large matrix easily overflows: see `slogdet`."""
    a = matrices(numbers(a)[0], square=True)
    if a.ndim == 2:
        return LU(a, check_finite=check_finite, device=device).det()
    if check_finite:
        ensure_finite(a)
    sign, log_abs = _slogdet_of_stack(a, device)
    with np.errstate(over="ignore", invalid="ignore"):
        return sign * np.exp(log_abs)


def slogdet(a: ArrayLike, *, device: Selector = None) -> SlogdetResult:
    """The sign of the determinant, and the logarithm of its modulus: 0 and -inf for a singular matrix."""
    a = matrices(numbers(a)[0], square=True)
    if a.ndim == 2:
        return LU(a, check_finite=False, device=device).slogdet()
    sign, log_abs = _slogdet_of_stack(a, device)
    return SlogdetResult(sign.astype(a.dtype), log_abs.astype(np.finfo(a.dtype).dtype))


def _slogdet_of_stack(a: Array, device: Selector) -> tuple[Array, Array]:
    lu, pivots, _ = _stacks.factor(context(device), a, None)
    diagonal = lu.diagonal(0, -2, -1).astype(np.result_type(lu, np.float64))
    diagonal[pivots != np.arange(a.shape[-1])] *= -1
    moduli = np.abs(diagonal)
    with np.errstate(divide="ignore", invalid="ignore"):
        return (diagonal / np.where(moduli == 0, 1, moduli)).prod(-1), np.log(moduli).sum(-1)
