"""Least squares."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native, _stacks
from ._arrays import Array, beside, matrices, operands
from ._devices import Selector
from ._parts import HostArray
from ._verdicts import has_overflowed, warn


def lstsq(
    a: ArrayLike,
    b: ArrayLike,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: str | None = None,
    *,
    device: Selector = None,
) -> tuple[Any, Any, Any, Any]:
    """Returns `(x, residues, rank, s)`. Of the `x` with the least residual, it is the one with the least norm.

    Singular values up to `cond` times the largest count as zero. Without `cond`, the rank is judged on columns of unit
    length, so their units do not matter. `residues` are the sums of the squared residuals. They are empty unless `a` is
    tall, and of full rank or a stack.

    `s` holds the singular values. The driver "gelsy" saves their time, and gives None and no residues. With `cond`, it
    finds the rank by pivoted QR.
    """
    if lapack_driver not in (None, "gelsd", "gelss", "gelsy"):
        raise ValueError(f'lapack_driver must be "gelsd", "gelss" or "gelsy", not {lapack_driver!r}')
    cx, (a, b) = operands(device, a, b)
    a, real, pivots = matrices(a), np.finfo(a.dtype).dtype, lapack_driver == "gelsy"
    columns, (rows, cols) = _stacks.right_sides(a, b), a.shape[-2:]

    def solve(a: Array, b: Array) -> tuple[Array, int, HostArray, HostArray]:
        x, rank, norms, values = _native.least_squares(cx, a, b, cond, lapack_driver or "gelsd", check_finite)
        with np.errstate(over="ignore"):
            return beside(a, x), rank, np.square(np.array(norms, real)), np.array(values, real)

    x, rank, squares, values = _stacks.each(
        solve, a if a.ndim == 2 else _stacks.flattened(a), columns.arranged()
    )
    if np.isinf(values).any():
        warn("the largest singular value overflows")
    residues = np.empty((*columns.leading, 0), real)
    if rows > cols and not pivots and (a.ndim > 2 or rank == cols):
        residues = columns.per_column(squares)
        if has_overflowed(cx, squares, a, b):
            warn("the sum of the squared residuals overflows")

    def spread(found: Any) -> HostArray:
        """What each matrix has, for each system that it is in."""
        placed = _stacks.for_members(a, found if a.ndim > 2 else [found])
        return np.broadcast_to(placed, columns.leading + placed.shape[a.ndim - 2 :]).copy()

    rank = spread(rank) if columns.leading else rank
    return columns.restored(x), beside(a, residues), rank, None if pivots else beside(a, spread(values))
