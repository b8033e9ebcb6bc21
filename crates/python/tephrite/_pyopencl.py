"""Sharing memory with PyOpenCL, which is imported only by those who use it."""

from __future__ import annotations

import importlib
import sys
from typing import Any, TypeVar

from . import _native
from ._devices import context_in
from ._strided import Strided

_Kind = TypeVar("_Kind", bound=Strided)


def is_its_array(argument: object) -> bool:
    module = sys.modules.get("pyopencl.array")
    return module is not None and isinstance(argument, module.Array)


def adopted(kind: type[_Kind], array: Any) -> _Kind:
    """The same entries, for work in the array's queue."""
    dtype, size = array.dtype, array.dtype.itemsize
    if dtype.char not in "fdFD" or not dtype.isnative:
        raise TypeError(
            f"a PyOpenCL array must be real or complex, in single or double precision, not {dtype}"
        )
    if array.queue is None:
        raise ValueError("the PyOpenCL array has no queue: give it one by with_queue")
    cx = context_in(array.queue)
    if array.size == 0:
        return kind._empty(cx, array.shape, dtype)
    if not isinstance(array.base_data, sys.modules["pyopencl"].MemoryObjectHolder):
        raise TypeError("the PyOpenCL array must be in a buffer, not in shared virtual memory")
    if any(bytes_ % size for bytes_ in (array.offset, *array.strides)):
        raise ValueError("the offset and the strides of the PyOpenCL array must be whole numbers of entries")
    # Its last commands may be in other queues.
    if array.events:
        sys.modules["pyopencl"].enqueue_barrier(array.queue, wait_for=array.events)
    storage = _native.Storage.adopting(cx, dtype.char, array.base_data)
    layout = array.offset // size, array.shape, [stride // size for stride in array.strides]
    return kind._over(cx, storage, dtype, layout)


def lent(a: Strided) -> Any:
    handles, handle = a._cx.handles(), a._storage.lend()
    if handles is None or handle is None:
        raise ValueError(
            "the array is in host memory, which PyOpenCL cannot share: put it on an OpenCL device"
        )
    cl, size = importlib.import_module("pyopencl"), a._dtype.itemsize
    return importlib.import_module("pyopencl.array").Array(
        cl.CommandQueue.from_int_ptr(handles[2]),
        a._shape,
        a._dtype,
        data=cl.Buffer.from_int_ptr(handle),
        offset=a._offset * size,
        strides=tuple(stride * size for stride in a._strides),
    )
