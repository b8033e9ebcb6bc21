"""Turning arguments into the arrays that the native module takes, and handling both kinds of array alike."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np

from . import _host, _native, _parts
from ._device_array import DeviceArray, already_there, uploaded
from ._devices import Selector, context, ensure_same
from ._parts import HostArray, Order
from ._strided import Shape

Array = HostArray | DeviceArray

_READY = frozenset(map(np.dtype, "fdFD"))


def gathered(device: Selector | _native.Context, *arguments: Any) -> tuple[_native.Context, list[Array]]:
    """The arguments as arrays of any type, and the context: that of the DeviceArrays among them, if there are any."""
    there = [already_there(argument) for argument in arguments]
    arrays = [
        _host.plain(given) if found is None else found for given, found in zip(arguments, there, strict=True)
    ]
    contexts = [found._cx for found in there if found is not None]
    if not contexts:
        return context(device), arrays
    # A device's name also stands for the queues that PyOpenCL has on it.
    is_queue = isinstance(device, _native.Context)
    if device is not None and (is_queue or context(device).device_index() != contexts[0].device_index()):
        contexts.append(context(device))
    for other in contexts:
        ensure_same(contexts[0], other)
    return contexts[0], arrays


def alike(cx: _native.Context, arrays: Sequence[Array], dtype: np.dtype[Any]) -> list[Array]:
    """The arrays in this type, and all on the device if one is. Those that are so already are not copied."""
    typed = [converted(array, dtype) for array in arrays]
    if not any(isinstance(array, DeviceArray) for array in arrays):
        return typed
    return [array if isinstance(array, DeviceArray) else uploaded(cx, array) for array in typed]


def converted(a: Array, dtype: np.dtype[Any]) -> Array:
    """The array itself, if it has the type."""
    return a.astype(dtype, copy=False) if isinstance(a, DeviceArray) else _parts.converted(a, dtype)


def operands(device: Selector | _native.Context, *arguments: Any) -> tuple[_native.Context, list[Array]]:
    """The context, and the arguments as arrays of one kind and of one floating-point type."""
    for argument in arguments:
        # A small solve takes less time than looking for every other case does.
        if (
            type(argument) is not np.ndarray
            or argument.dtype != arguments[0].dtype
            or argument.dtype not in _READY
        ):
            cx, arrays = gathered(device, *arguments)
            return cx, alike(cx, arrays, _host.common_type(*(array.dtype for array in arrays)))
    return context(device), list(arguments)


def is_contiguous(a: Array) -> bool:
    """Whether the native module can take it as it lies. On the device, there may be gaps between rows or columns."""
    if not isinstance(a, DeviceArray):
        return _host.is_contiguous(a)
    stack = a._reshaped((math.prod(a.shape[:-2]), *a.shape[-2:])) if a.ndim > 3 else a
    return stack is not None and (a.ndim == 0 or _native.is_regular(stack))


def contiguous(a: Array) -> Array:
    if isinstance(a, DeviceArray):
        return a if is_contiguous(a) else a.copy()
    return _host.contiguous(a)


def matrices(a: Array, square: bool = False) -> Array:
    """A matrix, or a stack of them along the leading axes."""
    if a.ndim < 2 and a.size != 1:
        raise ValueError(
            f"expected a matrix or a stack, which is at least two-dimensional, not the shape {a.shape}"
        )
    a = reshaped(a, (1, 1)) if a.ndim < 2 else a
    if square and a.shape[-2] != a.shape[-1]:
        raise ValueError(f"Last 2 dimensions of the array must be square, not {a.shape[-2]} x {a.shape[-1]}")
    return contiguous(a)


def order_of(a: Array) -> Order:
    """The order in which the members of a stack are counted, so that flattening it makes no copy."""
    return "F" if not isinstance(a, DeviceArray) and a.flags.fnc else "C"


def reshaped(a: Array, shape: Sequence[int], order: Order = "C") -> Array:
    """A view if there is one. Only NumPy's arrays take the order "F"."""
    return a._in_shape(tuple(shape)) if isinstance(a, DeviceArray) else _parts.reshaped(a, shape, order)


def permuted(a: Array, axes: Sequence[int]) -> Array:
    return a._permuted(axes) if isinstance(a, DeviceArray) else a.transpose(axes)


def transposed(a: Array) -> Array:
    return a.mT if isinstance(a, DeviceArray) else a.swapaxes(-2, -1)


def broadcast(a: Array, shape: Shape) -> Array:
    return a._broadcast(shape) if isinstance(a, DeviceArray) else np.broadcast_to(a, shape)


def copied(a: Array, order: Literal["C", "K"] = "K") -> Array:
    """By default in the same order, which a DeviceArray always keeps."""
    return a.copy() if isinstance(a, DeviceArray) else _parts.copied(a, order)


def assign(target: Array, source: Any) -> None:
    """`target[...] = source`, where the two do not overlap."""
    if isinstance(target, DeviceArray):
        target[...] = source
    else:
        _parts.assigned(target, source)


def add_to(target: Array, term: Array) -> None:
    if isinstance(target, DeviceArray):
        target += term
    else:
        _parts.applied(np.add, target, term, out=target)


def adjoint(a: Array) -> Array:
    if isinstance(a, DeviceArray) or a.dtype.kind != "c":
        return transposed(a.conj())
    return transposed(_parts.applied(np.conjugate, a, out=np.empty_like(a)))


def empty_like(a: Array) -> Array:
    return a._like() if isinstance(a, DeviceArray) else np.empty_like(a)


def empty(model: Array, shape: Shape, dtype: Any = None, order: Order = "C") -> Array:
    """An array of the model's kind, and by default of its type."""
    dtype = model.dtype if dtype is None else dtype
    if isinstance(model, DeviceArray):
        return DeviceArray._empty(model._cx, shape, dtype, order)
    return np.empty(shape, dtype, order)


def allocator(model: Array) -> Callable[[Shape], Array]:
    """What the native module calls for a result whose shape only it knows."""
    return lambda shape: empty(model, shape, order="F")


def identity(model: Array, shape: Shape, dtype: Any = None) -> Array:
    """Matrices with ones on their diagonals."""
    result = empty(model, shape, dtype)
    if isinstance(result, DeviceArray):
        _native.fill(result._cx, result._in_shape((math.prod(shape[:-2]), *shape[-2:])), None, 1)
    else:
        diagonal = np.arange(min(shape[-2:]))
        _parts.assigned(result, 0)[..., diagonal, diagonal] = 1
    return result


def beside(model: Array, result: Any) -> Any:
    """A result from host memory, as an array of the model's kind. A single number stays as it is."""
    return uploaded(model._cx, result) if isinstance(model, DeviceArray) and np.ndim(result) else result


def clear(a: Array, lower: bool, distance: int = 1) -> None:
    """Zeroes each matrix's diagonals from so far below the main one on, or above it. It must be contiguous."""
    part = a if lower else transposed(a)
    if not isinstance(part, DeviceArray):
        for index in _parts.parts(part):
            block, shift = part[index], index[-2].start - index[-1].start
            np.copyto(block, 0, where=np.tri(block.shape[-2], block.shape[-1], shift - distance, bool))
    else:
        stack = part._in_shape((math.prod(part.shape[:-2]), *part.shape[-2:]))
        _native.fill(part._cx, stack[:, distance:], True, 0)


def triangle(a: Array, lower: bool) -> Array:
    """A copy of that triangle of each matrix."""
    result = copied(a)
    clear(result, not lower)
    return result


def rows_taken(a: Array, sources: HostArray) -> Array:
    """`a[sources]`, for a matrix and a permutation."""
    if not isinstance(a, DeviceArray):
        taken = np.empty_like(a)
        for rows, cols in _parts.parts(taken):
            taken[rows, cols] = a[sources[rows], cols]
        return taken
    held, places, pivots = list(range(len(a))), list(range(len(a))), []
    for row, source in enumerate(sources.tolist()):
        pivots.append(pivot := places[source])
        held[pivot] = held[row]
        places[held[pivot]] = pivot
    result = a.copy()
    _native.swap_rows(a._cx, result, np.array(pivots, np.uint32), False)
    return result


def columns_scaled(a: Array, factors: HostArray) -> Array:
    """A copy of each matrix, with each column multiplied by its real factor."""
    if not isinstance(a, DeviceArray):
        real = factors[..., None, :].astype(np.finfo(a.dtype).dtype)
        return _parts.applied(np.multiply, a, real, out=np.empty_like(a))
    result = a.copy()
    for index in np.ndindex(a.shape[:-2]):
        _native.scale_columns(a._cx, result[index], factors[index].tolist())
    return result


def is_finite(cx: _native.Context, a: Array) -> bool:
    if isinstance(a, DeviceArray) and a.ndim != 2:
        lines = a.mT if a._order() == "F" else a
        a = lines._in_shape((math.prod(lines.shape[:-1]), *lines.shape[-1:]))
    return _native.is_finite(cx, contiguous(a))


def ensure_finite(cx: _native.Context, *arrays: Array) -> None:
    for array in arrays:
        if not is_finite(cx, array):
            raise ValueError("array must not contain infs or NaNs")


def overlap(a: Array, b: Array) -> bool:
    if isinstance(a, DeviceArray) or isinstance(b, DeviceArray):
        return isinstance(a, DeviceArray) and isinstance(b, DeviceArray) and a._overlaps(b)
    return bool(np.may_share_memory(a, b))


def may_overwrite(a: Array, permitted: bool, *others: Array) -> bool:
    if not permitted or (a._repeats_entries() if isinstance(a, DeviceArray) else not a.flags.writeable):
        return False
    return is_contiguous(a) and not any(overlap(a, other) for other in others)


def source_and_target(a: Array, overwrite: bool) -> tuple[Array | None, Array]:
    """Where a routine that works in place reads its input, unless that is in the target, and where it writes."""
    return (None, a) if may_overwrite(a, overwrite) else (a, empty_like(a))
