"""Where the entries of a DeviceArray lie, and the views that share them. Nothing here touches the entries."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from . import _native

if TYPE_CHECKING:
    from typing_extensions import Self

Shape = tuple[int, ...]
_Self = TypeVar("_Self", bound="Strided")

# The steps that NumPy may take to show that two arrays interleave without sharing an entry.
_OVERLAP_WORK: Any = 10_000


def packed_strides(shape: Shape) -> Shape:
    """Those of C's order."""
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


class Strided:
    """The native module reads these fields. The offset and the strides count elements."""

    __slots__ = ("__weakref__", "_cx", "_dtype", "_offset", "_shape", "_storage", "_strides")
    _cx: _native.Context
    _storage: _native.Storage
    _dtype: np.dtype[Any]
    _offset: int
    _shape: Shape
    _strides: Shape

    @classmethod
    def _over(
        cls,
        cx: _native.Context,
        storage: _native.Storage,
        dtype: np.dtype[Any],
        layout: tuple[int, Sequence[int], Sequence[int]],
    ) -> Self:
        made = object.__new__(cls)
        made._cx, made._storage, made._dtype = cx, storage, dtype
        made._offset, made._shape, made._strides = layout[0], tuple(layout[1]), tuple(layout[2])
        return made

    @classmethod
    def _empty(cls, cx: _native.Context, shape: Shape, dtype: Any, order: str = "C") -> Self:
        """Arbitrary entries. The order "F" is that of each matrix: the members of a stack follow each other."""
        if order == "F" and len(shape) > 1:
            return cls._empty(cx, (*shape[:-2], shape[-1], shape[-2]), dtype)._flipped()
        dtype = np.dtype(dtype)
        storage = _native.Storage(cx, dtype.char, math.prod(shape))
        return cls._over(cx, storage, dtype, (0, shape, packed_strides(shape)))

    def _view(self, shape: Sequence[int], strides: Sequence[int], shift: int = 0) -> Self:
        offset = 0 if 0 in shape else self._offset + shift
        return self._over(self._cx, self._storage, self._dtype, (offset, shape, strides))

    def _permuted(self, axes: Sequence[int]) -> Self:
        return self._view([self._shape[axis] for axis in axes], [self._strides[axis] for axis in axes])

    def _flipped(self) -> Self:
        return self._permuted([*range(len(self._shape) - 2), -1, -2])

    def _order(self) -> str:
        """The order of each matrix that a copy should have."""
        runs_down = len(self._shape) > 1 and 0 < abs(self._strides[-2]) < abs(self._strides[-1])
        return "F" if runs_down else "C"

    def _indexed(self, key: Any) -> Self:
        keys = list(key) if isinstance(key, tuple) else [key]
        spare = len(self._shape) - sum(each is not None and each is not ... for each in keys)
        ellipses = [place for place, each in enumerate(keys) if each is ...]
        if spare < 0 or len(ellipses) > 1:
            raise IndexError(f"too many indices for an array of shape {self._shape}")
        place = ellipses[0] if ellipses else len(keys)
        keys[place : place + 1] = [slice(None)] * spare
        axes, shape, strides, shift = zip(self._shape, self._strides, strict=True), [], [], 0
        for each in keys:
            length, stride = (1, 0) if each is None else next(axes)
            if each is None or isinstance(each, slice):
                taken = range(length)[each or slice(None)]
                shape.append(len(taken))
                strides.append(stride * taken.step if len(taken) > 1 else stride)
                shift += stride * taken.start
            elif not isinstance(each, int | np.integer) or isinstance(each, bool):
                raise IndexError("a DeviceArray takes only integers, slices, ... and None as indices")
            elif not -length <= operator.index(each) < length:
                raise IndexError(f"the index {each} is out of bounds for an axis of length {length}")
            else:
                shift += stride * (operator.index(each) % length)
        return self._view(shape, strides, shift)

    def _broadcast(self, shape: Shape) -> Self:
        """As in NumPy's assignments, leading axes of length 1 may go."""
        padding = len(shape) - len(self._shape)
        lengths, strides = (1,) * padding + self._shape, (0,) * padding + self._strides
        wanted = (1,) * -padding + shape
        if any(length not in (1, goal) for length, goal in zip(lengths, wanted, strict=True)):
            raise ValueError(f"an array of shape {self._shape} does not broadcast to {shape}")
        kept = [
            stride * (length == goal) for stride, length, goal in zip(strides, lengths, wanted, strict=True)
        ]
        return self._view(shape, kept[len(kept) - len(shape) :])

    def _reshaped(self, shape: Shape) -> Self | None:
        """The same entries in C's order, unless that needs a copy."""
        if 0 in shape:
            return self._view(shape, packed_strides(shape))
        runs, strides = [(length, steps[0]) for length, steps in _runs(range(len(self._shape)), self)], []
        left, stride = 1, 1
        for length in reversed(shape):
            if left == 1 and length > 1:
                left, stride = runs.pop()
            if left % length:
                return None
            strides.append(stride)
            left, stride = left // length, stride * length
        return self._view(shape, strides[::-1])

    def _repeats_entries(self) -> bool:
        pairs = zip(self._shape, self._strides, strict=True)
        return 0 not in self._shape and any(length > 1 and stride == 0 for length, stride in pairs)

    def _is(self, other: Strided) -> bool:
        """Whether it is the very same entries."""
        fields = operator.attrgetter("_storage", "_offset", "_shape", "_strides")
        return bool(fields(self) == fields(other))

    def _overlaps(self, other: Strided) -> bool:
        # Two arrays from PyOpenCL may have one buffer.
        handle = self._storage.handle()
        if self._storage is not other._storage and (handle is None or handle != other._storage.handle()):
            return False
        return bool(np.may_share_memory(self._addresses(), other._addresses(), max_work=_OVERLAP_WORK))

    def _addresses(self) -> Any:
        """What NumPy takes for an array at a made-up address. It must never be read."""
        size = self._dtype.itemsize
        fields = {"version": 3, "typestr": self._dtype.str, "data": (4096 + self._offset * size, True)}
        layout = {"shape": self._shape, "strides": tuple(stride * size for stride in self._strides)}
        return SimpleNamespace(__array_interface__=fields | layout)


def _runs(axes: Sequence[int], *arrays: Strided) -> list[tuple[int, list[int]]]:
    """The length and each array's stride along these axes, after joining those that run on into each other."""
    runs: list[tuple[int, list[int]]] = []
    for axis in axes:
        length, strides = arrays[0]._shape[axis], [array._strides[axis] for array in arrays]
        if length == 1:
            continue
        if runs and runs[-1][1] == [stride * length for stride in strides]:
            length *= runs.pop()[0]
        runs.append((length, strides))
    return runs


def in_three_dimensions(*arrays: _Self) -> Iterator[list[_Self]]:
    """Cuts arrays of one shape alike, into as few pieces of three dimensions as the first one's order allows."""
    first = arrays[0]
    if 0 in first._shape:
        return
    runs = _runs(sorted(range(len(first._shape)), key=lambda axis: -abs(first._strides[axis])), *arrays)
    runs = [(1, [0] * len(arrays))] * (3 - len(runs)) + runs
    outer, inner = runs[:-3], runs[-3:]
    for index in itertools.product(*(range(length) for length, _ in outer)):
        yield [
            array._view(
                [length for length, _ in inner],
                [strides[nth] for _, strides in inner],
                sum(place * strides[nth] for place, (_, strides) in zip(index, outer, strict=True)),
            )
            for nth, array in enumerate(arrays)
        ]
