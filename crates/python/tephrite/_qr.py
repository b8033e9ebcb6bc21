"""QR, and products with its Q."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native, _stacks
from ._arrays import (
    Array,
    assign,
    beside,
    contiguous,
    copied,
    empty,
    ensure_finite,
    matrices,
    may_overwrite,
    operands,
    source_and_target,
    triangle,
)
from ._devices import Selector
from ._parts import HostArray

# NumPy's names for SciPy's modes.
_MODES = {"complete": "full", "reduced": "economic"}


def _factor(
    cx: _native.Context, a: Array, overwrite: bool, pivoting: bool
) -> tuple[Array, HostArray, list[HostArray]]:
    """The factors and `tau` as LAPACK stores them, and the permutation if there is one."""
    source, factors = source_and_target(a, overwrite)
    tau, permutation = _native.qr(cx, source, factors, bool(pivoting))
    return factors, tau, [permutation.astype(np.int32)] if pivoting else []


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

    The mode "r" gives `(r,)`, and "raw" gives `((qr, tau), r)` as LAPACK stores them. With `pivoting`, the diagonal of
    `r` falls, and `p` follows, for which `a[:, p] = q @ r`. `lwork` has no effect.
    """
    if isinstance(overwrite_a, str):
        raise TypeError(f"the second argument is overwrite_a, unlike NumPy's: write mode={overwrite_a!r}")
    mode = _MODES.get(mode, mode)
    if mode not in ("full", "economic", "r", "raw"):
        raise ValueError(f'mode must be "full", "economic", "r" or "raw", not {mode!r}')
    cx, (a,) = operands(device, a)
    a = matrices(a)
    if check_finite:
        ensure_finite(cx, a)
    rows = a.shape[-2]
    inner = rows if mode in ("full", "r") else min(a.shape[-2:])

    def factor(a: Array) -> tuple[Array, ...]:
        q, tau, permutation = _factor(cx, a, overwrite_a, pivoting)
        r = triangle(q[:inner], lower=False)
        if mode in ("r", "raw"):
            return (r, *permutation) if mode == "r" else (q, beside(a, tau), r, *permutation)
        if q.shape[1] != inner:
            q, reflectors = empty(a, (rows, inner), order="F"), q
            assign(q[:, : len(tau)], reflectors[:, : len(tau)])
            assign(q[:, len(tau) :], 0)
        _native.form_q(cx, q, tau)
        return q, r, *permutation

    results = _stacks.each(factor, a)
    return (results[:2], *results[2:]) if mode == "raw" else results


def qr_multiply(
    a: ArrayLike,
    c: ArrayLike,
    mode: str = "right",
    pivoting: bool = False,
    conjugate: bool = False,
    overwrite_a: bool = False,
    overwrite_c: bool = False,
    *,
    device: Selector = None,
) -> tuple[Any, ...]:
    """Returns `(c @ q, r)`, or in the mode "left" `(q @ c, r)`, for the economic `qr` of `a`, without forming `q`.

    `conjugate` takes the conjugate of `q`. With `overwrite_c` in the mode "left", `c` has the rows of the result, and
    those that `q` has no columns for should be zero.
    """
    if mode not in ("left", "right"):
        raise ValueError(f'mode must be "left" or "right", not {mode!r}')
    cx, (a, c) = operands(device, a, c)
    a, is_left, is_vector = matrices(a), mode == "left", c.ndim == 1
    ensure_finite(cx, a)
    rows, inner = a.shape[-2], min(a.shape[-2:])
    c = (c[:, None] if is_left else c[None]) if is_vector else matrices(c)
    if c.shape[-2 if is_left else -1] not in (
        (inner, rows if overwrite_c else inner) if is_left else (rows,)
    ):
        raise ValueError(
            f"a q of shape {(rows, inner)} on the {mode} does not fit an array of shape {c.shape}"
        )
    is_single = a.ndim == c.ndim == 2
    overwrite_a, overwrite_c = (
        is_single and may_overwrite(a, overwrite_a, c),
        is_single and may_overwrite(c, overwrite_c, a),
    )

    def multiply(a: Array, c: Array) -> tuple[Array, ...]:
        factors, tau, permutation = _factor(cx, a, overwrite_a, pivoting)
        if is_left and len(c) < rows:
            x = empty(c, (rows, c.shape[1]), order="F")
            assign(x[:inner], c)
            assign(x[inner:], 0)
        else:
            x = c if overwrite_c else copied(c)
        # The conjugate of Q on one side is its adjoint on the other side of the transpose.
        _native.apply_q(
            cx, factors, tau, is_left != bool(conjugate), 2 if conjugate else 0, x.T if conjugate else x
        )
        # SciPy does not narrow an empty result.
        x = x if is_left or 0 in x.shape else x[:, :inner]
        x = (x[:, 0] if is_left else x[0]) if is_vector else x
        return contiguous(x), triangle(factors[:inner], lower=False), *permutation

    return _stacks.each(multiply, a, c)
