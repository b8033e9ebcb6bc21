"""LU and Cholesky, with their factors in NumPy's arrays."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from . import _native, _stacks
from ._arrays import Array, ensure_finite, is_finite, matrices, numbers, source_and_target
from ._devices import Selector, context
from ._verdicts import ensure_in_range, ensure_success, first_failure, warn


def lu_factor(
    a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True, *, device: Selector = None
) -> tuple[Array, Array]:
    """Returns `(lu, piv)`: L below the diagonal and U from it on, and the row that each was swapped with.

    A singular matrix is factored to the end, with a LinAlgWarning.
    """
    cx, a = context(device), matrices(numbers(a)[0])
    if check_finite:
        ensure_finite(a)

    def factor(a: Array) -> tuple[Array, Array, Array]:
        source, lu = source_and_target(a, overwrite_a)
        pivots, zero_pivot = _native.lu(cx, source, lu)
        return lu, np.array(pivots, np.int32), np.array(0 if zero_pivot is None else zero_pivot + 1)

    if a.ndim == 2:
        lu, pivots, status = factor(a)
    elif a.shape[-2] == a.shape[-1]:
        lu, pivots, status = _stacks.factor(cx, a, None)
        ensure_in_range(lu, a)
    else:
        lu, pivots, status = _stacks.each(factor, a)
    if failure := first_failure(status):
        warn(failure)
    return lu, pivots.astype(np.int32)


def lu_solve(
    lu_and_piv: tuple[ArrayLike, ArrayLike],
    b: ArrayLike,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    device: Selector = None,
) -> Array:
    """Solves `a x = b` with the result of `lu_factor`: for `trans` 1 with a's transpose, and for 2 its adjoint."""
    lu, b = numbers(lu_and_piv[0], b)
    lu, pivots = matrices(lu, square=True), np.asarray(lu_and_piv[1])
    if pivots.shape != lu.shape[:-1]:
        raise ValueError(
            f"factors of shape {lu.shape} have pivots of shape {lu.shape[:-1]}, not {pivots.shape}"
        )
    if pivots.size and (pivots.dtype.kind not in "iu" or pivots.min() < 0 or pivots.max() >= lu.shape[-1]):
        raise ValueError(f"the pivots must be integers from 0 to {lu.shape[-1] - 1}")
    if check_finite:
        ensure_finite(b)
    return substitute(context(device), lu, pivots.astype(np.uint32, "C"), None, trans, b, overwrite_b)


def cholesky(
    a: ArrayLike,
    lower: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    device: Selector = None,
) -> Array:
    """The upper triangle `u` with `a = u.conj().T @ u`, or with `lower` its adjoint. It reads that triangle of `a`."""
    cx, a = context(device), matrices(numbers(a)[0], square=True)
    if check_finite:
        ensure_finite(a)
    if a.ndim > 2:
        factors, _, status = _stacks.factor(cx, a, bool(lower))
        ensure_success(status, is_cholesky=True)
        below = np.tri(a.shape[-1], k=-1, dtype=bool)
        np.copyto(factors, 0, where=below.T if lower else below)
        return factors
    source, factor = source_and_target(a, overwrite_a)
    _native.cholesky(cx, source, factor, bool(lower))
    return factor


def cho_factor(
    a: ArrayLike,
    lower: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    device: Selector = None,
) -> tuple[Array, bool]:
    """Returns `(c, lower)` for `cho_solve`, where `c` is the result of `cholesky`."""
    return cholesky(a, lower, overwrite_a, check_finite, device=device), lower


def cho_solve(
    c_and_lower: tuple[ArrayLike, ArrayLike],
    b: ArrayLike,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    device: Selector = None,
) -> Array:
    """Solves `a x = b` with the result of `cho_factor`."""
    c, b = numbers(c_and_lower[0], b)
    # For a stack, SciPy's cho_factor repeats `lower` for each matrix.
    c, lower = matrices(c, square=True), np.asarray(c_and_lower[1], bool)
    if lower.any() and not lower.all():
        raise ValueError("the factors of a stack must all be lower triangles, or all upper ones")
    if check_finite:
        ensure_finite(c, b)
    no_pivots = np.zeros(c.shape[:-1], np.uint32)
    return substitute(context(device), c, no_pivots, bool(lower.any()), 0, b, overwrite_b)


def substitute(
    cx: _native.Context,
    factors: Array,
    pivots: Array,
    lower: bool | None,
    trans: int,
    b: Array,
    overwrite: bool,
) -> Array:
    columns = _stacks.right_sides(factors, b)
    x = columns.to_solve_in(overwrite, factors)
    if factors.ndim == 2:
        _native.substitute(cx, factors, pivots, lower, trans, x)
    else:
        stack, status = _stacks.flattened(factors), np.zeros((len(x), 1), np.uint32)
        order = _stacks.order_of(factors)
        pivots = np.ascontiguousarray(pivots.reshape(stack.shape[:2], order=order))
        was_finite = is_finite(x)
        _native.substitute_stack(cx, stack, lower, pivots, status, trans, x)
        ensure_success(status.reshape(factors.shape[:-2], order=order), lower is not None)
        if was_finite and not is_finite(x):
            ensure_in_range(x, factors if lower is None else np.tril(factors) if lower else np.triu(factors))
    return columns.restored(x)
