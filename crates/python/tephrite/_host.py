"""Turning arguments into NumPy's arrays."""

from typing import Any

import numpy as np

from ._parts import HostArray, array_of, copied


def plain(argument: Any) -> HostArray:
    """An array of numbers that lose nothing in double precision, but for large integers."""
    if np.ma.is_masked(argument):
        raise ValueError("masked arrays are not supported: fill the masked entries first")
    if type(argument).__module__.startswith("scipy.sparse"):
        raise ValueError("sparse matrices are not supported: convert with toarray() first")
    array = array_of(argument)
    if array.dtype.char not in "?bBhHiIlLqQefdFD":
        raise TypeError(
            "expected a dense array of integers, or of real or complex numbers in at most double precision, "
            f"not a {type(argument).__name__} that converts to dtype {array.dtype}"
        )
    return array


def common_type(*dtypes: np.dtype[Any]) -> np.dtype[Any]:
    """The precision that arrays of these types are solved in."""
    return np.result_type(np.float32, *(dtype if dtype.kind in "fc" else np.float64 for dtype in dtypes))


def is_contiguous(a: HostArray) -> bool:
    flags = a.flags
    return flags.forc and flags.aligned


def contiguous(a: HostArray) -> HostArray:
    if is_contiguous(a):
        return a
    return copied(a, "F" if a.ndim == 2 and abs(a.strides[0]) < abs(a.strides[1]) else "C")
