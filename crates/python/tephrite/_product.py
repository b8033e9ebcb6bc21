"""Matrix products."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _host, _native, _parts
from ._arrays import (
    Array,
    alike,
    assign,
    contiguous,
    converted,
    empty,
    gathered,
    may_overwrite,
    reshaped,
    transposed,
)
from ._device_array import DeviceArray, already_there
from ._devices import Selector
from ._stacks import Columns, flattened
from ._strided import Shape
from ._verdicts import has_overflowed, warn


def matmul(
    x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None, *, device: Selector | _native.Context = None
) -> Any:
    """`x1 @ x2`, with the rules of numpy.matmul for vectors, stacks and types."""
    if not isinstance(out, np.ndarray | None) and already_there(out) is None:
        raise TypeError(f"out must be an array, not a {type(out).__name__}")
    cx, (x1, x2, *outs) = gathered(device, x1, x2, *([] if out is None else [out]))
    dtype, is_there = (
        np.result_type(x1.dtype, x2.dtype),
        any(isinstance(x, DeviceArray) for x in (x1, x2, *outs)),
    )
    if is_there and isinstance(out, np.ndarray):
        raise TypeError("the product of a DeviceArray needs an out that is one too")
    # Floating-point arithmetic would round large integers.
    working_type = dtype if dtype.kind in "biu" and not is_there else _host.common_type(dtype)
    a, b = alike(cx, [x1, x2, *([empty(outs[0], (0,))] if is_there and outs else [])], working_type)[:2]
    if 0 in (a.ndim, b.ndim) or a.shape[-1] != b.shape[-min(b.ndim, 2)]:
        raise ValueError(f"arrays of shapes {a.shape} and {b.shape} cannot be multiplied")
    leading, own = np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), (*a.shape[-2:-1], *b.shape[1:][-1:])
    shape = leading + own
    if outs and not _takes(outs[0].shape, leading, own):
        raise ValueError(f"the product has the shape {shape}, but out has {outs[0].shape}")
    a, b = a[None] if a.ndim == 1 else a, b[:, None] if b.ndim == 1 else b
    if (
        outs
        and outs[0].ndim == len(own) == a.ndim == b.ndim == 2
        and outs[0].dtype == a.dtype
        and may_overwrite(outs[0], True, a, b)
    ):
        _multiply_into(cx, contiguous(a), contiguous(b), outs[0])
        return out
    # The operand with fewer matrices goes on the left, where it is not repeated for each of the other's.
    if math.prod(a.shape[:-2]) > math.prod(b.shape[:-2]):
        product = reshaped(transposed(_multiply(cx, transposed(b), transposed(a))), shape)
    else:
        product = reshaped(_multiply(cx, a, b), shape)
    if not outs:
        return contiguous(product) if is_there else converted(contiguous(product), dtype)[()]
    if not is_there and not np.can_cast(product.dtype, outs[0].dtype, "same_kind"):
        raise TypeError(f"an out of {outs[0].dtype} cannot hold a product of {product.dtype}")
    assign(outs[0], product)
    return out


def _takes(out: Shape, leading: Shape, own: Shape) -> bool:
    """Whether an `out` of this shape takes a stack of products. As in NumPy, the stack may be broadcast."""
    count = len(out) - len(own)
    pairs = zip(leading[::-1], out[:count][::-1], strict=False)
    return count >= len(leading) and out[count:] == own and all(length in (1, room) for length, room in pairs)


def _multiply(cx: _native.Context, a: Array, b: Array) -> Array:
    columns = Columns(a, b)
    product = empty(a, (*columns.shape[:-2], a.shape[-2], columns.shape[-1]))
    _multiply_into(cx, contiguous(a) if a.ndim == 2 else flattened(a), columns.arranged(), product)
    return columns.restored(product)


def _multiply_into(cx: _native.Context, a: Array, b: Array, product: Array) -> None:
    if isinstance(product, np.ndarray) and product.dtype.kind in "biu":
        _parts.multiplied(np.asarray(a), np.asarray(b), product)
        return
    _native.multiply(cx, 1, (a, 0), (b, 0), 0, product)
    # On the device, looking would mean waiting for the product.
    if not isinstance(product, DeviceArray) and has_overflowed(cx, product, a, b):
        warn("overflow encountered in matmul")
