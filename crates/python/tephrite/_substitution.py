"""Solving with factors or triangles that are in arrays."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native, _stacks
from ._arrays import Array, ensure_finite, matrices, operands, order_of, reshaped, triangle
from ._devices import Selector
from ._parts import HostArray
from ._verdicts import NOT_FINITE, OUT_OF_RANGE, ensure_success

# The pivots of LU; whether Cholesky's factor is a lower triangle; or whether a triangle is, and has a unit diagonal.
Stored = HostArray | bool | tuple[bool, bool]

_TRANS: dict[object, int] = {0: 0, 1: 1, 2: 2, "N": 0, "T": 1, "C": 2}


def operation(trans: int | str) -> int:
    if trans not in _TRANS:
        raise ValueError(f"trans must be 0, 1 or 2, or 'N', 'T' or 'C', not {trans!r}")
    return _TRANS[trans]


def row_numbers(pivots: ArrayLike, rows: int) -> HostArray:
    """Pivots as the native module takes them."""
    given = np.asarray(pivots)
    if given.dtype == np.int32 and given.ndim == 1:
        # These lose nothing, so the library's own check is enough.
        return given.astype(np.uint32)
    if given.size and (given.dtype.kind not in "iu" or given.min() < 0 or given.max() >= rows):
        raise ValueError(f"the pivots must be integers from 0 to {rows - 1}")
    return given.astype(np.uint32, "C")


def lu_solve(
    lu_and_piv: tuple[ArrayLike, ArrayLike],
    b: ArrayLike,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    return_status: bool = False,
    device: Selector = None,
) -> Any:
    """Solves `a x = b` with the result of `lu_factor`: for `trans` 1 with a's transpose, and for 2 its adjoint."""
    cx, (lu, b) = operands(device, lu_and_piv[0], b)
    lu = matrices(lu, square=True)
    pivots = row_numbers(lu_and_piv[1], lu.shape[-1])
    if pivots.shape != lu.shape[:-1]:
        raise ValueError(
            f"factors of shape {lu.shape} have pivots of shape {lu.shape[:-1]}, not {pivots.shape}"
        )
    if check_finite and not return_status:
        ensure_finite(cx, b)
    return substitute(cx, lu, pivots, trans, b, overwrite_b, return_status)


def cho_solve(
    c_and_lower: tuple[ArrayLike, ArrayLike],
    b: ArrayLike,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    device: Selector = None,
) -> Any:
    """Solves `a x = b` with the result of `cho_factor`."""
    cx, (c, b) = operands(device, c_and_lower[0], b)
    c, lower = matrices(c, square=True), np.asarray(c_and_lower[1], bool)
    if lower.any() and not lower.all():
        raise ValueError("the factors of a stack must all be lower triangles, or all upper ones")
    if check_finite:
        ensure_finite(cx, c, b)
    return substitute(cx, c, bool(lower.any()), 0, b, overwrite_b)


def solve_triangular(
    a: ArrayLike,
    b: ArrayLike,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    return_status: bool = False,
    device: Selector = None,
) -> Any:
    """Solves `a x = b` with the upper triangle of `a`, or with `lower` the lower one.

    `trans` 1 or "T" takes its transpose, and 2 or "C" its adjoint. With `unit_diagonal`, the diagonal counts as ones.
    """
    cx, (a, b) = operands(device, a, b)
    a = matrices(a, square=True)
    if check_finite and not return_status:
        ensure_finite(cx, a, b)
    return substitute(
        cx, a, (bool(lower), bool(unit_diagonal)), operation(trans), b, overwrite_b, return_status
    )


def substitute(
    cx: _native.Context,
    factors: Array,
    stored: Stored,
    trans: int,
    b: Array,
    overwrite: bool,
    return_status: bool = False,
) -> Any:
    columns = _stacks.right_sides(factors, b)
    x = columns.to_solve_in(overwrite, factors)
    if factors.ndim == 2 and not return_status:
        if column := _native.substitute(cx, factors, stored, trans, x):
            ensure_success(np.asarray(column), is_cholesky=isinstance(stored, bool))
        return columns.restored(x)

    stack, status = _stacks.flattened(factors), np.zeros(math.prod(factors.shape[:-2]), np.uint32)
    sides = x if factors.ndim > 2 else reshaped(x, (1, len(x), columns.shape[-1]))
    spoilt = _stacks.spoilt(cx, sides)
    if isinstance(stored, np.ndarray):
        stored = np.ascontiguousarray(stored.reshape(stack.shape[:2], order=order_of(factors)))
    _native.substitute_stack(cx, stack, stored, trans, sides, status)
    found = status.astype(np.int32)
    if found.any():
        lower = stored[0] if isinstance(stored, tuple) else stored
        spoilt |= _stacks.spoilt(cx, triangle(stack, lower) if isinstance(lower, bool) else stack)
        found[spoilt & (found == OUT_OF_RANGE)] = NOT_FINITE
    if not return_status:
        ensure_success(_stacks.for_members(factors, found), is_cholesky=isinstance(stored, bool))
        return columns.restored(x)
    _stacks.fill_failures(sides, found)
    return columns.restored(x), _stacks.for_members(factors, found, int)[()]
