"""Norms of vectors and matrices."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native, _parts
from ._arrays import Array, beside, contiguous, ensure_finite, operands, order_of, permuted, reshaped
from ._device_array import DeviceArray
from ._devices import Selector
from ._parts import HostArray
from ._svd import svdvals


def norm(
    a: ArrayLike,
    ord: float | str | None = None,
    axis: int | tuple[int, int] | None = None,
    keepdims: bool = False,
    check_finite: bool = True,
    *,
    device: Selector = None,
) -> Any:
    """The norm of a vector or a matrix, or of each that lies along one axis or two. By default it is the Euclidean one.

    For matrices, `ord` is "fro", "nuc", 1, 2 or infinity, or the negative of such a number. For vectors it is any number,
    but on the device only 1, 2 or infinity. Those three overflow or underflow only if the result does.
    """
    cx, (a,) = operands(device, a)
    if check_finite:
        ensure_finite(cx, a)
    axes = tuple(range(a.ndim)) if axis is None else _axes(axis, a.ndim)
    if axis is None and ord is None:
        found = _of_all(cx, a)
    elif len(axes) == 1:
        found = _of_vectors(cx, a, axes[0], 2 if ord is None else ord)
    elif len(axes) == 2:
        stack = permuted(a, [*(other for other in range(a.ndim) if other not in axes), *axes])
        found = of_matrices(cx, stack, "fro" if ord is None else ord, device)
    else:
        raise ValueError(f"a norm is taken along one axis or two, not {len(axes)}")
    if keepdims:
        found = found.reshape([1 if nth in axes else length for nth, length in enumerate(a.shape)])
    return beside(a, _parts.converted(found, np.finfo(a.dtype).dtype)[()])


def _axes(axis: Any, ndim: int) -> tuple[int, ...]:
    given = [operator.index(each) for each in (axis if isinstance(axis, tuple) else [axis])]
    for each in given:
        if not -ndim <= each < ndim:
            raise np.exceptions.AxisError(each, ndim)
    if len({each % ndim for each in given}) < len(given):
        raise ValueError(f"the axes {axis} must differ")
    return tuple(each % ndim for each in given)


def _of_all(cx: _native.Context, a: Array) -> HostArray:
    if isinstance(a, DeviceArray) and a.ndim > 1:
        a = _of_vectors(cx, a, a.ndim - 1, 2)
    return _of_vectors(cx, reshaped(a, [a.size], order_of(a)), 0, 2)


def _of_vectors(cx: _native.Context, a: Array, axis: int, order: float | str) -> HostArray:
    """In double precision."""
    if isinstance(order, str):
        raise ValueError(f"vectors have no norm of the order {order!r}")  # noqa: TRY004, as in SciPy
    rows = permuted(a, [*range(axis), *range(axis + 1, a.ndim), axis])
    matrix = contiguous(reshaped(rows, (math.prod(rows.shape[:-1]), rows.shape[-1])))
    if order in (1, 2, math.inf):
        return _native.row_norms(cx, matrix, order).reshape(rows.shape[:-1])
    if isinstance(matrix, np.ndarray):
        return _parts.row_norms(matrix, order).reshape(rows.shape[:-1])
    raise ValueError(
        f"on the device, a vector's norm is of the order 1, 2 or inf, not {order}: use np.asarray"
    )


def of_matrices(cx: _native.Context, a: Array, order: float | str, device: Selector) -> HostArray:
    last = a.ndim - 1
    if order in ("fro", "f"):
        return _of_vectors(cx, _of_vectors(cx, a, last, 2), last - 1, 2)
    if order in (2, -2, "nuc"):
        sizes = np.asarray(svdvals(a, check_finite=False, device=device))
    elif order in (1, -1, math.inf, -math.inf):
        sizes = _of_vectors(cx, a, last - 1 if order in (1, -1) else last, 1)
    else:
        raise ValueError(f"matrices have no norm of the order {order!r}")
    if isinstance(order, str):
        return np.asarray(sizes.sum(-1))
    return np.asarray(sizes.max(-1, initial=0) if order > 0 else sizes.min(-1))
