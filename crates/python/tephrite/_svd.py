"""The singular value decomposition, and the bases and factors that come of it."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native, _stacks
from ._arrays import Array, allocator, beside, copied, empty, matrices, operands, order_of, reshaped
from ._devices import Selector


def _check_driver(name: str) -> None:
    if not isinstance(name, str):
        raise TypeError(f"lapack_driver must be a string, not a {type(name).__name__}")
    if name not in ("gesdd", "gesvd"):
        raise ValueError(f'lapack_driver must be "gesdd" or "gesvd", not {name!r}')


def svd(
    a: ArrayLike,
    full_matrices: bool = True,
    compute_uv: bool = True,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: str = "gesdd",
    *,
    device: Selector = None,
) -> Any:
    """Returns `(u, s, vh)`: the singular values in falling order, between the left vectors and the right ones' adjoint.

    `u` and `vh` are square. Without `full_matrices` they have one vector for each value, so that `a = (u * s) @ vh`.
    Without `compute_uv`, it returns `s`. Both drivers have one method, and an infinity or a NaN is always a ValueError.
    """
    _check_driver(lapack_driver)
    cx, (a,) = operands(device, a)
    a = matrices(a)
    (rows, cols), inner = a.shape[-2:], min(a.shape[-2:])
    of_u, of_vh = ((rows, rows), (cols, cols)) if full_matrices else ((rows, inner), (inner, cols))
    if a.ndim == 2:
        sides = (empty(a, of_u, order="F"), empty(a, of_vh)) if compute_uv else None
        values = beside(a, _native.svd(cx, a, sides))
        return (sides[0], values, sides[1]) if sides else values

    a = a if order_of(a) == "C" else copied(a, "C")
    stack, leading = _stacks.flattened(a), a.shape[:-2]
    values, status = empty(a, (len(stack), inner), np.finfo(a.dtype).dtype), np.zeros(len(stack), np.uint32)
    sides = (empty(a, (len(stack), *of_u)), empty(a, (len(stack), *of_vh))) if compute_uv else None
    _native.svd_stack(cx, stack, sides, values, status)
    _stacks.ensure_spectra(a, status, "singular values")
    values = reshaped(values, (*leading, inner))
    return (
        (reshaped(sides[0], leading + of_u), values, reshaped(sides[1], leading + of_vh)) if sides else values
    )


def svdvals(
    a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True, *, device: Selector = None
) -> Any:
    """The singular values alone, in falling order, which costs far less than with their vectors."""
    return svd(a, compute_uv=False, device=device)


def _basis(given: ArrayLike, of_null_space: bool, rcond: float | None, device: Selector) -> Any:
    cx, (a,) = operands(device, given)
    return _stacks.each(lambda a: (_native.basis(cx, a, of_null_space, rcond, allocator(a)),), matrices(a))[0]


def orth(A: ArrayLike, rcond: float | None = None, *, device: Selector = None) -> Any:
    """Orthonormal columns that span the range. Singular values up to `rcond` times the largest count as zero.

    The default is the size of rounding errors: the larger dimension times the machine's precision.
    """
    return _basis(A, False, rcond, device)


def null_space(
    A: ArrayLike,
    rcond: float | None = None,
    *,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: str = "gesdd",
    device: Selector = None,
) -> Any:
    """Orthonormal columns that span the null space, with the `rcond` of `orth`."""
    _check_driver(lapack_driver)
    return _basis(A, True, rcond, device)


def polar(a: ArrayLike, side: str = "right", *, device: Selector = None) -> tuple[Any, ...]:
    """Returns `(u, p)` with `a = u @ p`, or on the left side `a = p @ u`.

    `u` has orthonormal columns or rows, and `p` is Hermitian and positive semidefinite.
    """
    if side not in ("left", "right"):
        raise ValueError(f'side must be "left" or "right", not {side!r}')
    cx, (a,) = operands(device, a)

    def factor(a: Array) -> tuple[Array, Array]:
        return _native.polar(cx, a, side == "left", allocator(a))

    return _stacks.each(factor, matrices(a))
