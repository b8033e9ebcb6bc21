"""As much of OpenCL as it takes to give a library a queue and buffers."""

import ctypes
from collections.abc import Iterator
from ctypes import byref, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any

from numpy.typing import NDArray

DEVICE_TYPE_ALL = c_uint64(0xFFFFFFFF)
DEVICE_NAME = 0x102B
MEM_READ_WRITE = c_uint64(1)
BLOCKING = 1
NO_EVENTS = (0, None, None)


def load(name: str) -> ctypes.CDLL:
    """Finds a library as the dynamic linker does, so that LD_LIBRARY_PATH counts."""
    complaints = []
    for file in (f"lib{name}.so.1", f"lib{name}.so"):
        try:
            return ctypes.CDLL(file)
        except OSError as error:
            complaints.append(str(error))
    raise RuntimeError("; ".join(complaints))


def check(status: int, function: str) -> None:
    if status:
        raise RuntimeError(f"status {status} from {function}")


class Queue:
    """A queue on the first device of a given name."""

    def __init__(self, device_name: str) -> None:
        self.library, self.device_name = load("OpenCL"), device_name
        device = next((found for found in self.devices() if self.name_of(found) == device_name), None)
        if device is None:
            raise RuntimeError(f"no OpenCL device is named {device_name}")
        self.context = self.create("clCreateContext", None, 1, byref(device), None, None)
        self.handle = self.create("clCreateCommandQueue", self.context, device, c_uint64(0))
        self.buffers: list[c_void_p] = []

    def call(self, function: str, *arguments: object) -> None:
        check(getattr(self.library, function)(*arguments), function)

    def create(self, function: str, *arguments: object) -> c_void_p:
        creator, status = getattr(self.library, function), c_int32()
        creator.restype = c_void_p
        handle = c_void_p(creator(*arguments, byref(status)))
        check(status.value, function)
        return handle

    def listed(self, function: str, *arguments: object) -> list[c_void_p]:
        """OpenCL reports an empty list as an error."""
        handles, count = (c_void_p * 64)(), c_uint32()
        failed = getattr(self.library, function)(*arguments, len(handles), handles, byref(count))
        return [] if failed else [c_void_p(handle) for handle in handles[: count.value]]

    def devices(self) -> Iterator[c_void_p]:
        for platform in self.listed("clGetPlatformIDs"):
            yield from self.listed("clGetDeviceIDs", platform, DEVICE_TYPE_ALL)

    def name_of(self, device: c_void_p) -> str:
        name = ctypes.create_string_buffer(1024)
        self.call("clGetDeviceInfo", device, DEVICE_NAME, c_size_t(len(name)), name, None)
        return name.value.decode().strip()

    def allocate(self, size: int) -> c_void_p:
        self.buffers.append(self.create("clCreateBuffer", self.context, MEM_READ_WRITE, c_size_t(size), None))
        return self.buffers[-1]

    def release_buffers(self) -> None:
        while self.buffers:
            self.call("clReleaseMemObject", self.buffers.pop())

    def write(self, buffer: c_void_p, first: int, entries: NDArray[Any]) -> None:
        place = (c_size_t(first * entries.itemsize), c_size_t(entries.nbytes))
        self.call("clEnqueueWriteBuffer", self.handle, buffer, BLOCKING, *place, entries.ctypes, *NO_EVENTS)

    def copy(self, source: c_void_p, target: c_void_p, size: int) -> None:
        self.call(
            "clEnqueueCopyBuffer", self.handle, source, target, *map(c_size_t, (0, 0, size)), *NO_EVENTS
        )

    def finish(self) -> None:
        self.call("clFinish", self.handle)
