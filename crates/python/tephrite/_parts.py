"""NumPy's passes over large arrays, made in parts. Python looks for Ctrl-C only between NumPy's calls."""

import math
import operator
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._native import ENTRIES_OF_A_RUN

HostArray = NDArray[Any]
Order = Literal["C", "F"]


def parts(a: HostArray, cost: int = 1) -> Iterator[tuple[slice, ...]]:
    """Blocks that cover the array, with a start and a stop on each axis. They follow its memory as far as they can.

    Each entry takes as long as copying `cost` of them.
    """
    sides, left = list(a.shape), ENTRIES_OF_A_RUN // cost
    for axis in sorted(range(a.ndim), key=lambda axis: abs(a.strides[axis])):
        sides[axis] = max(min(sides[axis], left), 1)
        left //= sides[axis]
    for corner in np.ndindex(
        *(math.ceil(length / side) for length, side in zip(a.shape, sides, strict=True))
    ):
        yield tuple(
            slice(nth * side, min((nth + 1) * side, length))
            for nth, side, length in zip(corner, sides, a.shape, strict=True)
        )


def assigned(target: HostArray, source: Any) -> HostArray:
    """`target[...] = source`, where the two do not overlap."""
    if target.size <= ENTRIES_OF_A_RUN:
        target[...] = source
    else:
        source = np.broadcast_to(source, target.shape)
        for part in parts(target):
            target[part] = source[part]
    return target


def array_of(argument: Any) -> HostArray:
    """`np.asarray`, which is slow for long lists."""
    if not isinstance(argument, list | tuple) or not argument:
        return np.asarray(argument)
    # Converting a Python number takes about as long as copying eight entries.
    step = max(ENTRIES_OF_A_RUN // (8 * max(array_of(argument[0]).size, 1)), 1)
    if step >= len(argument):
        return np.asarray(argument)
    starts = range(0, len(argument), step)
    pieces = [np.asarray(argument[start : start + step]) for start in starts]
    if any(piece.shape[1:] != pieces[0].shape[1:] or piece.dtype.kind not in "biufc" for piece in pieces):
        # What NumPy makes of these, or its error, depends on all of them.
        return np.asarray(argument)
    whole = np.empty(
        (len(argument), *pieces[0].shape[1:]), np.result_type(*{piece.dtype for piece in pieces})
    )
    for start, piece in zip(starts, pieces, strict=True):
        assigned(whole[start : start + step], piece)
    return whole


def copied(a: HostArray, order: Order | Literal["K"]) -> HostArray:
    return a.copy(order) if a.size <= ENTRIES_OF_A_RUN else assigned(np.empty_like(a, order=order), a)


def converted(a: HostArray, dtype: Any) -> HostArray:
    """The array itself, if it has the type."""
    return a if a.dtype == dtype else assigned(np.empty_like(a, dtype), a)


def applied(function: np.ufunc, *operands: Any, out: HostArray) -> HostArray:
    spread = [np.broadcast_to(operand, out.shape) for operand in operands]
    for part in parts(out):
        function(*(operand[part] for operand in spread), out=out[part])
    return out


def multiplied(a: HostArray, b: HostArray, out: HostArray) -> None:
    """For matrices, or for stacks of one length."""
    for *members, rows, cols in parts(out, max(a.shape[-1], 1)):
        np.matmul(a[(*members, rows)], b[(*members, slice(None), cols)], out=out[(*members, rows, cols)])


def row_norms(a: HostArray, order: float) -> HostArray:
    """The norm of a row is that of its parts' norms. For the order 0, which counts entries, it is their sum."""
    if a.size <= ENTRIES_OF_A_RUN:
        return np.asarray(np.linalg.norm(a, order, 1))
    norms = np.empty(len(a))
    for rows, cols in parts(a, 4):
        found = np.linalg.norm(a[rows, cols], order, 1)
        norms[rows] = np.linalg.norm([norms[rows], found], order or 1, 0) if cols.start else found
    return norms


def reshaped(a: HostArray, shape: Sequence[int], order: Order) -> HostArray:
    """A view if there is one."""
    if a.size > ENTRIES_OF_A_RUN and not (
        _has_view(a, shape) if order == "C" else _has_view(a.T, shape[::-1])
    ):
        a = copied(a, order)
    return a.reshape(shape, order=order)


def _has_view(a: HostArray, shape: Sequence[int]) -> bool:
    """It has one unless an axis of the new shape would span two that do not follow each other in memory."""
    axes = [(length, stride) for length, stride in zip(a.shape, a.strides, strict=True) if length > 1]
    counts = accumulate((length for length, _ in axes), operator.mul)
    seams = {
        count
        for count, (_, outer), (length, inner) in zip(counts, axes, axes[1:], strict=False)
        if outer != length * inner
    }
    return seams <= set(accumulate(shape, operator.mul))
