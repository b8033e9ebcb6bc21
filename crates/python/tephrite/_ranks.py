"""Ranks, pseudo-inverses and condition numbers."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native, _stacks
from ._arrays import (
    Array,
    adjoint,
    allocator,
    beside,
    columns_scaled,
    ensure_finite,
    matrices,
    operands,
    order_of,
    reshaped,
)
from ._devices import Selector
from ._eigen import eigh
from ._norms import norm, of_matrices
from ._parts import HostArray
from ._product import matmul
from ._solvers import inverted
from ._svd import svd, svdvals
from ._verdicts import ensure_in_range


def _tolerances(a: Array, atol: Any, rtol: Any) -> tuple[Any, Any]:
    if rtol is None:
        rtol = _native.default_cutoff(a.dtype.char, (a.shape[-2], a.shape[-1]))
    atol = 0 if atol is None else atol
    if not np.all((np.asarray(atol) >= 0) & (np.asarray(rtol) >= 0)):
        raise ValueError(f"the tolerances must not be negative, but are {atol} and {rtol}")
    return atol, rtol


def _count_as_nonzero(values: HostArray, atol: Any, rtol: Any) -> HostArray:
    sizes = np.abs(values).astype(float)
    return np.asarray(sizes > np.asarray(atol + rtol * sizes.max(-1, initial=0))[..., None])


def _inverse_from(
    cx: _native.Context, parts: tuple[Array, Array, Array], tolerances: tuple[Any, Any], device: Selector
) -> tuple[Array, Any]:
    """The pseudo-inverse and the rank of `left * values @ right.conj().T`, where both have orthonormal columns."""
    left, values, right = parts[0], np.asarray(parts[1]), parts[2]
    are_kept = _count_as_nonzero(values, *tolerances)
    with np.errstate(over="ignore"):
        reciprocals = np.divide(1, values, out=np.zeros_like(values), where=are_kept)
    ensure_in_range(cx, reciprocals)
    return matmul(columns_scaled(right, reciprocals), adjoint(left), device=device), are_kept.sum(-1)


def pinv(
    a: ArrayLike,
    *,
    atol: float | None = None,
    rtol: float | None = None,
    return_rank: bool = False,
    check_finite: bool = True,
    device: Selector = None,
) -> Any:
    """The pseudo-inverse. Singular values up to `atol` plus `rtol` times the largest count as zero.

    By default `atol` is 0, and `rtol` is the larger dimension times the machine's precision.
    """
    cx, (a,) = operands(device, a)
    a = matrices(a)
    tolerances = _tolerances(a, atol, rtol)
    if a.ndim == 2:
        found = _native.pseudo_inverse(cx, a, *tolerances, allocator(a))
    else:
        u, s, vh = svd(a, full_matrices=False, device=device)
        found = _inverse_from(cx, (u, s, adjoint(vh)), tolerances, device)
    return found if return_rank else found[0]


def pinvh(
    a: ArrayLike,
    atol: float | None = None,
    rtol: float | None = None,
    lower: bool = True,
    return_rank: bool = False,
    check_finite: bool = True,
    *,
    device: Selector = None,
) -> Any:
    """`pinv` of a Hermitian matrix, by its eigenvalues. It reads the lower triangle, or without `lower` the upper one."""
    cx, (a,) = operands(device, a)
    tolerances = _tolerances(matrices(a, square=True), atol, rtol)
    w, v = eigh(a, lower=lower, check_finite=check_finite, device=device)
    found = _inverse_from(cx, (v, w, v), tolerances, device)
    return found if return_rank else found[0]


def matrix_rank(
    A: ArrayLike,
    tol: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = None,
    device: Selector = None,
) -> Any:
    """How many singular values are above `tol`, or else above `rtol` times the largest, whose default is that of `pinv`."""
    if tol is not None and rtol is not None:
        raise ValueError("give tol or rtol, not both")
    _, (a,) = operands(device, A)
    if a.ndim < 2:
        return int(norm(a, check_finite=False, device=device) != 0)
    atol, rtol = _tolerances(a, tol, rtol if tol is None else 0)
    values = eigh(a, eigvals_only=True, device=device) if hermitian else svdvals(a, device=device)
    return _count_as_nonzero(np.asarray(values), np.asarray(atol), np.asarray(rtol)).sum(-1)


def cond(x: ArrayLike, p: float | str | None = None, *, device: Selector = None) -> Any:
    """The condition number in the `norm` of this order, by default the 2-norm. That of a singular matrix is infinite.

    For an estimate that costs far less, see `LU.rcond`.
    """
    cx, (a,) = operands(device, x)
    a = matrices(a, square=p not in (None, 2, -2))
    if 0 in a.shape[-2:]:
        raise np.linalg.LinAlgError("an empty matrix has no condition number")
    ensure_finite(cx, a)
    with np.errstate(all="ignore"):
        if p is None or p in (2, -2):
            values = np.asarray(svdvals(a, device=device))
            found = values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
            found = np.where(np.isnan(found), np.inf, found)
        else:
            inverse, outcomes = inverted(cx, a, (None, False, True, "plain"), False)
            have_failed = _stacks.for_members(a, outcomes.statuses(), bool)
            inverse = reshaped(inverse, a.shape, order_of(a))
            _stacks.fill_failures(inverse, have_failed, 0)
            found = of_matrices(cx, a, p, device) * of_matrices(cx, inverse, p, device)
            found = np.where(have_failed, np.inf, found)
        return beside(a, found.astype(np.finfo(a.dtype).dtype)[()])
