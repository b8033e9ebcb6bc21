"""Matrix products."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, contiguous, may_overwrite, numbers, plain, transposed
from ._devices import Selector, context
from ._stacks import Columns, flattened
from ._verdicts import has_overflowed, warn


def matmul(x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None, *, device: Selector = None) -> Any:
    """`x1 @ x2`, with the rules of numpy.matmul for vectors, stacks and types."""
    if not isinstance(out, np.ndarray | None):
        raise TypeError(f"out must be an array, not a {type(out).__name__}")
    x1, x2 = plain(x1), plain(x2)
    dtype = np.result_type(x1, x2)
    if dtype.kind in "biu":
        # Floating-point arithmetic would round large integers.
        return np.matmul(x1, x2, out=out)
    a, b = numbers(x1.astype(dtype, copy=False), x2.astype(dtype, copy=False))
    if 0 in (a.ndim, b.ndim) or a.shape[-1] != b.shape[-min(b.ndim, 2)]:
        raise ValueError(f"arrays of shapes {a.shape} and {b.shape} cannot be multiplied")
    shape = (*np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), *a.shape[-2:-1], *b.shape[1:][-1:])
    if out is not None and out.shape != shape:
        raise ValueError(f"the product has the shape {shape}, but out has {out.shape}")
    cx, a, b = context(device), np.atleast_2d(a), b[:, None] if b.ndim == 1 else b
    if (
        out is not None
        and out.ndim == a.ndim == b.ndim == 2
        and out.dtype == a.dtype
        and may_overwrite(out, True, a, b)
    ):
        _multiply_into(cx, contiguous(a), contiguous(b), out)
        return out
    # The operand with fewer matrices goes on the left, where it is not repeated for each of the other's.
    if math.prod(a.shape[:-2]) > math.prod(b.shape[:-2]):
        product = transposed(_multiply(cx, transposed(b), transposed(a)))
    else:
        product = _multiply(cx, a, b)
    if out is None:
        return contiguous(product.reshape(shape)).astype(dtype, copy=False)[()]
    np.copyto(out, product.reshape(shape))
    return out


def _multiply(cx: _native.Context, a: Array, b: Array) -> Array:
    columns = Columns(a, b)
    product = np.empty((*columns.shape[:-2], a.shape[-2], columns.shape[-1]), a.dtype)
    _multiply_into(cx, contiguous(a) if a.ndim == 2 else flattened(a), columns.arranged(), product)
    return columns.restored(product)


def _multiply_into(cx: _native.Context, a: Array, b: Array, product: Array) -> None:
    _native.multiply(cx, a, b, product)
    if has_overflowed(product, a, b):
        warn("overflow encountered in matmul")
