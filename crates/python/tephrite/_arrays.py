"""Turning arguments into the arrays that the native module takes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native

Array = NDArray[Any]


def plain(argument: ArrayLike) -> Array:
    if np.ma.is_masked(argument):
        raise ValueError("masked arrays are not supported: fill the masked entries first")
    return np.asarray(argument)


def numbers(*arguments: ArrayLike) -> list[Array]:
    """The arguments as arrays of one floating-point type. Those that have it already are not copied."""
    arrays = [plain(argument) for argument in arguments]
    for argument, array in zip(arguments, arrays, strict=True):
        if array.dtype.char not in "?bBhHiIlLqQefdFD":
            raise TypeError(
                "expected a dense array of integers, or of real or complex numbers in at most double precision, "
                f"not a {type(argument).__name__} that converts to dtype {array.dtype}"
            )
    kinds = [array.dtype if array.dtype.kind in "fc" else np.float64 for array in arrays]
    return [array.astype(np.result_type(np.float32, *kinds), copy=False) for array in arrays]


def is_contiguous(a: Array) -> bool:
    return a.flags.forc and a.flags.aligned


def contiguous(a: Array) -> Array:
    return (
        a
        if is_contiguous(a)
        else a.copy("F" if a.ndim == 2 and abs(a.strides[0]) < abs(a.strides[1]) else "C")
    )


def matrices(a: Array, square: bool = False) -> Array:
    """A matrix, or a stack of them along the leading axes."""
    a = a.reshape(1, 1) if a.size == 1 and a.ndim < 2 else a
    if a.ndim < 2:
        raise ValueError(f"expected a matrix or a stack of them, not an array of shape {a.shape}")
    if square and a.shape[-2] != a.shape[-1]:
        raise ValueError(f"the matrix must be square, not {a.shape[-2]} x {a.shape[-1]}")
    return contiguous(a)


def transposed(a: Array) -> Array:
    return a.swapaxes(-2, -1)


def is_finite(a: Array) -> bool:
    return _native.is_finite(contiguous(a))


def ensure_finite(*arrays: Array) -> None:
    if not all(is_finite(array) for array in arrays):
        raise ValueError("array must not contain infs or NaNs")


def may_overwrite(a: Array, permitted: bool, *others: Array) -> bool:
    is_alone = not any(np.may_share_memory(a, other) for other in others)
    return bool(permitted) and a.flags.writeable and is_contiguous(a) and is_alone


def source_and_target(a: Array, overwrite: bool) -> tuple[Array | None, Array]:
    """Where a routine that works in place reads its input, unless that is in the target, and where it writes."""
    return (None, a) if may_overwrite(a, overwrite) else (a, np.empty_like(a))
