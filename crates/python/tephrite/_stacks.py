"""Stacks of matrices, and how right-hand sides are broadcast against them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _native
from ._arrays import (
    Array,
    assign,
    broadcast,
    contiguous,
    copied,
    empty,
    identity,
    is_finite,
    may_overwrite,
    order_of,
    overlap,
    permuted,
    reshaped,
)
from ._device_array import DeviceArray
from ._parts import HostArray
from ._strided import Shape
from ._verdicts import at


def index_of(a: Array, member: int) -> Shape:
    """Where a member of the flattened stack stands in `a`."""
    return tuple(map(int, np.unravel_index(member, a.shape[:-2], order_of(a))))


def flattened(a: Array) -> Array:
    """A stack with one leading axis."""
    return contiguous(reshaped(a, (math.prod(a.shape[:-2]), *a.shape[-2:]), order_of(a)))


def for_members(a: Array, values: Any, dtype: Any = None) -> HostArray:
    """Something of each member of the flattened stack, in the places that those have in `a`."""
    array = np.asarray(values, dtype)
    return array.reshape(a.shape[:-2] + array.shape[1:], order=order_of(a))


def common_stack(a: Array, b: Array) -> Shape:
    try:
        return np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    except ValueError:
        raise ValueError(f"stacks of shapes {a.shape} and {b.shape} do not broadcast") from None


class Columns:
    """The right-hand sides `b`, arranged for the matrices of `a`.

    Where several meet one matrix they become its columns, so that no matrix is copied or factored twice.
    """

    leading: Shape = ()
    _axes: list[int] | None = None

    def __init__(self, a: Array, b: Array) -> None:
        self.is_vector = b.ndim < 2
        if a.ndim == 2 and b.ndim in (1, 2):
            self._source, self.shape = b, (b.size, 1) if self.is_vector else b.shape
            return
        b = reshaped(b, (b.size, 1)) if self.is_vector else b
        self.leading = common_stack(a, b)
        rank, self._width = len(self.leading), b.shape[-1]
        of_a = (1,) * (rank + 2 - a.ndim) + a.shape[:-2]
        own = [axis for axis in range(rank) if of_a[axis] != 1]
        shared = [axis for axis in range(rank) if of_a[axis] == 1]
        self._axes = [*(own[::-1] if order_of(a) == "F" else own), rank, *shared, rank + 1]
        if b.shape[:-2] != self.leading:
            b = broadcast(b, self.leading + b.shape[-2:])
        self._source = permuted(b, self._axes)
        cols = math.prod(self.leading[axis] for axis in shared) * self._width
        self.shape = (*([math.prod(of_a)] if a.ndim > 2 else []), b.shape[-2], cols)

    def arranged(self) -> Array:
        """A vector, a matrix, or a stack with one leading axis, which may share its memory with `b`."""
        return contiguous(reshaped(self._source, self.shape) if self._axes else self._source)

    def to_solve_in(self, overwrite: bool, *others: Array) -> Array:
        if not overwrite and not self._axes:
            return copied(self._source)
        x = self.arranged()
        return x if may_overwrite(x, overwrite or not overlap(x, self._source), *others) else copied(x)

    def restored(self, x: Array) -> Array:
        """A result in the shape that the caller expects. It may have any number of rows."""
        if not self._axes:
            return x[:, 0] if x.ndim > self._source.ndim else x
        lengths = (*self.leading, x.shape[-2], self._width)
        x = permuted(reshaped(x, [lengths[axis] for axis in self._axes]), np.argsort(self._axes).tolist())
        return contiguous(x[..., 0] if self.is_vector else x)

    def per_column(self, values: HostArray) -> Any:
        """A number for each arranged column, in the shape of the result without its rows."""
        row = self.restored(values.reshape(*self.shape[:-2], 1, self.shape[-1]))
        return (row[..., 0] if self.is_vector else row[..., 0, :])[()]


def right_sides(a: Array, b: Array) -> Columns:
    columns = Columns(a, b)
    if columns.shape[-2] != a.shape[-2]:
        raise ValueError(
            f"the matrix has {a.shape[-2]} rows, but the right-hand side of shape {b.shape} has {columns.shape[-2]}"
        )
    return columns


def factor(
    cx: _native.Context, a: Array, lower: bool | None, overwrite: bool
) -> tuple[Array, HostArray, HostArray]:
    """The factors, pivots and statuses of LU, or with `lower` of Cholesky."""
    stack = flattened(a)
    stack = stack if may_overwrite(stack, overwrite) else copied(stack)
    pivots, status = np.zeros(stack.shape[:2], np.uint32), np.zeros(len(stack), np.uint32)
    _native.factor_stack(cx, stack, lower, pivots, status)
    return reshaped(stack, a.shape, order_of(a)), for_members(a, pivots), for_members(a, status, int)


def spoilt(cx: _native.Context, stack: Array) -> Any:
    """For each matrix, whether it has an infinity or a NaN."""
    leading = stack.shape[:-2]
    if is_finite(cx, stack):
        return np.zeros(leading, bool)
    return np.reshape([not is_finite(cx, stack[index]) for index in np.ndindex(leading)], leading)


def fill_failures(results: Array, status: HostArray, value: float = np.nan) -> None:
    """Fills the results of the members that have failed, so that none is taken for a solution."""
    for index in np.argwhere(status):
        assign(results[(*index.tolist(), ...)], value)


def ensure_spectra(a: Array, status: HostArray, values: str) -> None:
    """Raises the first failure among the eigenvalues or the singular values of the flattened stack."""
    for member in np.flatnonzero(status)[:1]:
        index = index_of(a, int(member))
        if status[member] == _native.NOT_FINITE:
            raise ValueError(at(index, "the matrix must not contain infs or NaNs"))
        fault = (
            "leave the range of this precision"
            if status[member] == _native.OUT_OF_RANGE
            else "did not converge"
        )
        raise np.linalg.LinAlgError(at(index, f"the {values} of the matrix {fault}"))


def each(routine: Callable[..., tuple[Any, ...]], *stacks: Array) -> tuple[Any, ...]:
    """Applies a routine that has no batched form to single matrices, or stacks its results for stacks that broadcast."""
    leading = common_stack(stacks[0], stacks[-1])
    if not leading:
        return routine(*stacks)
    stacks = tuple(broadcast(stack, leading + stack.shape[-2:]) for stack in stacks)
    results = []
    for index in np.ndindex(leading):
        try:
            results.append(routine(*(contiguous(stack[index]) for stack in stacks)))
        except np.linalg.LinAlgError as error:
            raise type(error)(at(index, str(error))) from None
    samples = results[0] if results else routine(*(identity(stack, stack.shape[-2:]) for stack in stacks))
    models = [part if isinstance(part, DeviceArray) else np.asarray(part) for part in samples]
    stacked = tuple(empty(model, leading + model.shape) for model in models)
    for index, parts in zip(np.ndindex(leading), results, strict=True):
        for whole, model, part in zip(stacked, models, parts, strict=True):
            if getattr(part, "shape", ()) != model.shape:
                raise ValueError(
                    "the results for the members of the stack differ in shape: take them one by one"
                )
            assign(whole[(*index, ...)], part)
    return stacked
