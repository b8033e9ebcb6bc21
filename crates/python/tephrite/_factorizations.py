"""LU and Cholesky, with their factors in arrays."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native, _stacks
from ._arrays import (
    Array,
    add_to,
    assign,
    clear,
    empty,
    ensure_finite,
    identity,
    matrices,
    operands,
    source_and_target,
    triangle,
)
from ._devices import Selector
from ._parts import HostArray
from ._verdicts import NOT_FINITE, OUT_OF_RANGE, ensure_no_overflow, ensure_success, first_failure, warn


def lu_factor(
    a: ArrayLike,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    return_status: bool = False,
    device: Selector = None,
) -> tuple[Any, ...]:
    """Returns `(lu, piv)`: L below the diagonal and U from it on, and the row that each was swapped with.

    A singular matrix is factored to the end, with a LinAlgWarning. With `return_status`, its status follows instead.
    """
    cx, (a,) = operands(device, a)
    a = matrices(a)
    if return_status:
        spoilt = _stacks.spoilt(cx, a)
        factors, pivots, status = _factor(cx, a, overwrite_a, False)
        return factors, pivots, np.where(spoilt, NOT_FINITE, status)[()]
    factors, pivots, status = _factor(cx, a, overwrite_a, check_finite)
    ensure_no_overflow(status)
    if failure := first_failure(status):
        warn(failure)
    return factors, pivots


def _factor(
    cx: _native.Context, a: Array, overwrite: bool, check_finite: bool
) -> tuple[Array, HostArray, HostArray]:
    if check_finite:
        ensure_finite(cx, a)

    def alone(a: Array) -> tuple[Array, HostArray, int]:
        source, factors = source_and_target(a, overwrite)
        return factors, *_native.lu(cx, source, factors)

    if a.ndim > 2 and a.shape[-2] == a.shape[-1]:
        # The matrices must stay, to tell an overflow from input that is not finite.
        factors, pivots, status = _stacks.factor(cx, a, None, overwrite and check_finite)
        status = status.astype(np.int32)
        if not check_finite and status.any():
            status[(status == OUT_OF_RANGE) & _stacks.spoilt(cx, a)] = NOT_FINITE
    else:
        factors, pivots, status = _stacks.each(alone, a)
    return factors, pivots.astype(np.int32), np.asarray(status)


def lu(
    a: ArrayLike,
    permute_l: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    p_indices: bool = False,
    *,
    device: Selector = None,
) -> tuple[Any, ...]:
    """Returns `(p, l, u)` with `a = p @ l @ u`, or with `permute_l` `(p @ l, u)`.

    With `p_indices`, `p` holds the integers for which `a = l[p] @ u`.
    """
    cx, (a,) = operands(device, a)
    factors, pivots, status = _factor(cx, matrices(a), overwrite_a, check_finite)
    ensure_no_overflow(status)
    leading, rows, inner = factors.shape[:-2], factors.shape[-2], pivots.shape[-1]
    upper, lower = triangle(factors[..., :inner, :], lower=False), empty(factors, (*leading, rows, inner))
    assign(lower, factors[..., :inner])
    clear(lower, lower=False, distance=0)
    add_to(lower[..., :inner, :], identity(factors, (inner, inner)))

    def unswapped(stack: Array) -> Array:
        for index in np.ndindex(leading):
            _native.swap_rows(cx, stack[index], pivots[index].astype(np.uint32), True)
        return stack

    # SciPy gives an empty matrix an empty permutation.
    rows = rows if inner else 0
    if permute_l:
        return unswapped(lower), upper
    if p_indices:
        places = np.tile(np.arange(rows, dtype=float), (*leading, 1))
        return np.asarray(unswapped(places[..., None]), np.int32)[..., 0], lower, upper
    return unswapped(identity(factors, (*leading, rows, rows), np.finfo(a.dtype).dtype)), lower, upper


def cholesky(
    a: ArrayLike,
    lower: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    return_status: bool = False,
    device: Selector = None,
) -> Any:
    """The upper triangle `u` with `a = u.conj().T @ u`, or with `lower` its adjoint. It reads that triangle of `a`."""
    cx, (a,) = operands(device, a)
    a = matrices(a, square=True)
    spoilt = return_status and _stacks.spoilt(cx, a if check_finite else triangle(a, bool(lower)))
    if check_finite and not return_status:
        ensure_finite(cx, a)
    if a.ndim > 2:
        factor, _, status = _stacks.factor(cx, a, bool(lower), overwrite_a)
        clear(factor, not lower)
    else:
        source, factor = source_and_target(a, overwrite_a)
        status = np.asarray(_native.cholesky(cx, source, factor, bool(lower)))
    if not return_status:
        ensure_success(status, is_cholesky=True)
        return factor
    status = np.where(spoilt, NOT_FINITE, status)
    _stacks.fill_failures(factor, status)
    return factor, status[()]


def cho_factor(
    a: ArrayLike,
    lower: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    device: Selector = None,
) -> tuple[Any, Any]:
    """Returns `(c, lower)` for `cho_solve`, where `c` is the result of `cholesky`. A stack has `lower` for each matrix."""
    c = cholesky(a, lower, overwrite_a, check_finite, device=device)
    return c, np.full(c.shape[:-2], lower) if c.ndim > 2 else lower
