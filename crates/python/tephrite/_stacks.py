"""Stacks of matrices, and how right-hand sides are broadcast against them."""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np

from . import _native
from ._arrays import Array, contiguous, may_overwrite


def order_of(a: Array) -> Literal["C", "F"]:
    """The order in which the members of a stack are counted, so that flattening it makes no copy."""
    return "F" if a.flags.fnc else "C"


def index_of(a: Array, member: int) -> tuple[int, ...]:
    """Where a member of the flattened stack stands in `a`."""
    return tuple(map(int, np.unravel_index(member, a.shape[:-2], order_of(a))))


def flattened(a: Array) -> Array:
    """A stack with one leading axis."""
    return contiguous(a.reshape(math.prod(a.shape[:-2]), *a.shape[-2:], order=order_of(a)))


class Columns:
    """The right-hand sides `b`, arranged for the matrices of `a`.

    Where several meet one matrix they become its columns, so that no matrix is copied or factored twice.
    """

    def __init__(self, a: Array, b: Array) -> None:
        self.is_vector = b.ndim < 2
        b = b.reshape(b.size, 1) if self.is_vector else b
        try:
            self.leading = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
        except ValueError:
            raise ValueError(f"stacks of shapes {a.shape} and {b.shape} do not broadcast") from None
        rank, self.width = len(self.leading), b.shape[-1]
        of_a = (1,) * (rank + 2 - a.ndim) + a.shape[:-2]
        self.own = [axis for axis in range(rank) if of_a[axis] != 1]
        if order_of(a) == "F":
            self.own.reverse()
        self.shared = [axis for axis in range(rank) if of_a[axis] == 1]
        self.axes = [*self.own, rank, *self.shared, rank + 1]
        if b.shape[:-2] != self.leading:
            b = np.broadcast_to(b, self.leading + b.shape[-2:])
        self._source = b.transpose(self.axes)
        cols = math.prod(self.leading[axis] for axis in self.shared) * self.width
        self.shape = (*([math.prod(of_a)] if a.ndim > 2 else []), b.shape[-2], cols)

    def arranged(self) -> Array:
        """A matrix, or a stack with one leading axis, which may share its memory with `b`."""
        return contiguous(self._source.reshape(self.shape))

    def to_solve_in(self, overwrite: bool, *others: Array) -> Array:
        x = self.arranged()
        is_ours = not np.may_share_memory(x, self._source) and x.flags.writeable
        return x if is_ours or may_overwrite(x, overwrite, *others) else x.copy("K")

    def restored(self, x: Array) -> Array:
        """A result in the shape that the caller expects. It may have any number of rows."""
        lengths = (*self.leading, x.shape[-2], self.width)
        x = x.reshape([lengths[axis] for axis in self.axes]).transpose(np.argsort(self.axes))
        return contiguous(x[..., 0] if self.is_vector else x)


def right_sides(a: Array, b: Array) -> Columns:
    columns = Columns(a, b)
    if columns.shape[-2] != a.shape[-2]:
        raise ValueError(
            f"the matrix has {a.shape[-2]} rows, but the right-hand side of shape {b.shape} has {columns.shape[-2]}"
        )
    return columns


def factor(cx: _native.Context, a: Array, lower: bool | None) -> tuple[Array, Array, Array]:
    """The factors, pivots and statuses of LU, or with `lower` of Cholesky."""
    stack, order = flattened(a).copy("K"), order_of(a)
    pivots, status = np.zeros(stack.shape[:2], np.uint32), np.zeros((len(stack), 1), np.uint32)
    _native.factor_stack(cx, stack, lower, pivots, status)
    factors = stack.reshape(a.shape, order=order)
    return factors, pivots.reshape(a.shape[:-1], order=order), status.reshape(a.shape[:-2], order=order)


def each(routine: Callable[..., tuple[Array, ...]], *stacks: Array) -> list[Array]:
    """Stacks the results of a routine that has no batched form."""
    leading = stacks[0].shape[:-2]
    results = [routine(*(contiguous(stack[index]) for stack in stacks)) for index in np.ndindex(leading)]
    if not results:
        samples = routine(*(np.eye(*stack.shape[-2:], dtype=stack.dtype) for stack in stacks))
        return [np.empty(leading + sample.shape, sample.dtype) for sample in samples]
    if len({result[0].shape for result in results}) > 1:
        raise ValueError("the results for the members of the stack differ in shape: take them one by one")
    return [np.stack(parts).reshape(leading + parts[0].shape) for parts in zip(*results, strict=True)]
