"""Listing and opening devices."""

import functools
import os
from dataclasses import dataclass

from . import _native


@dataclass(frozen=True, kw_only=True)
class Device:
    """An OpenCL device of this machine. Its `kind` is "gpu" or "cpu"."""

    index: int
    name: str
    kind: str
    driver: str
    memory_bytes: int
    fp64: bool


Selector = Device | int | str | None


def devices() -> list[Device]:
    """Every OpenCL device. The list is empty where there is no driver, and the work is then done on the CPU."""
    return [Device(**fields) for fields in _native.devices()]


def context(device: Selector, require_opencl: bool = False) -> _native.Context:
    selector = device.index if isinstance(device, Device) else device
    return _open(None if selector is None else str(selector), require_opencl, os.getpid())


# A forked child cannot use its parent's device, so each process opens its own.
@functools.cache
def _open(selector: str | None, require_opencl: bool, process: int) -> _native.Context:
    return _native.Context(selector, require_opencl)
