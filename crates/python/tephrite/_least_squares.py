"""QR, and least squares."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native, _stacks
from ._arrays import Array, ensure_finite, matrices, numbers, source_and_target
from ._devices import Selector, context
from ._verdicts import has_overflowed, warn

# NumPy's names for SciPy's modes.
_MODES = {"complete": "full", "reduced": "economic"}


def qr(
    a: ArrayLike,
    overwrite_a: bool = False,
    lwork: int | None = None,
    mode: str = "full",
    pivoting: bool = False,
    check_finite: bool = True,
    *,
    device: Selector = None,
) -> tuple[Any, ...]:
    """Returns `(q, r)` with `a = q @ r`, and `q` square or, in the mode "economic", no wider than `a`.

    The mode "r" gives `(r,)`, and "raw" gives `((qr, tau), r)` as LAPACK stores them. `lwork` has no effect.
    """
    if isinstance(overwrite_a, str):
        raise TypeError(f"the second argument is overwrite_a, unlike NumPy's: write mode={overwrite_a!r}")
    mode = _MODES.get(mode, mode)
    if mode not in ("full", "economic", "r", "raw"):
        raise ValueError(f'mode must be "full", "economic", "r" or "raw", not {mode!r}')
    if pivoting:
        raise NotImplementedError("QR with column pivoting is not offered: use scipy.linalg.qr")
    cx, a = context(device), matrices(numbers(a)[0])
    if check_finite:
        ensure_finite(a)
    rows = a.shape[-2]
    inner = rows if mode in ("full", "r") else min(a.shape[-2:])

    def factor(a: Array) -> tuple[Array, ...]:
        source, factors = source_and_target(a, overwrite_a)
        tau = _native.qr(cx, source, factors)
        r = np.triu(factors[:inner])
        if mode in ("r", "raw"):
            return (r,) if mode == "r" else (factors, tau, r)
        q = factors
        if q.shape[1] != inner:
            q = np.zeros_like(factors, shape=(rows, inner))
            q[:, : len(tau)] = factors[:, : len(tau)]
        _native.form_q(cx, q, tau)
        return q, r

    results = factor(a) if a.ndim == 2 else tuple(_stacks.each(factor, a))
    return (results[:2], results[2]) if mode == "raw" else results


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
) -> tuple[Array, Any, Any, None]:
    """Returns `(x, residues, rank, None)`, with the `x` of least residual or, if `a` is wide, of least norm.

    It works by QR, and so has no singular values, and `lapack_driver` has no effect. `a` must have full rank. It raises
    LinAlgError if a singular value is at most `cond` times the largest, or without `cond` if a column depends on the
    others to working precision.
    """
    cx, (a, b) = context(device), numbers(a, b)
    a = matrices(a)
    # LAPACK takes a negative one for the machine's precision.
    cutoff = float(np.finfo(a.dtype).eps / 2) if cond is not None and cond < 0 else cond
    columns, (rows, cols) = _stacks.right_sides(a, b), a.shape[-2:]

    def solve(a: Array, b: Array) -> tuple[Array, Array]:
        x, norms = _native.least_squares(cx, a, b, cutoff, check_finite)
        with np.errstate(over="ignore"):
            return x, np.square(np.array([norms or [0] * b.shape[1]], np.finfo(a.dtype).dtype))

    if a.ndim == 2:
        x, squares = solve(a, columns.arranged())
    else:
        x, squares = _stacks.each(solve, _stacks.flattened(a), columns.arranged())
    if has_overflowed(squares, a, b):
        warn("the sum of the squared residuals overflows")
    squares = columns.restored(squares)
    residues = (squares[..., 0] if columns.is_vector else squares[..., 0, :])[()]
    rank = np.full(columns.leading, min(rows, cols)) if columns.leading else min(rows, cols)
    return (
        columns.restored(x),
        residues if rows > cols else np.empty((*columns.leading, 0), residues.dtype),
        rank,
        None,
    )
