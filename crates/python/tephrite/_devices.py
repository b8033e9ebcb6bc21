"""Listing and opening devices."""

from __future__ import annotations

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


# A forked child cannot use its parent's device, so the keys have the process.
_by_choice: dict[tuple[int, str | None, bool], _native.Context] = {}
_by_index: dict[tuple[int, int | None], _native.Context] = {}


def context(device: Selector, require_opencl: bool = False) -> _native.Context:
    """However a device is named, it has one context, and so one set of kernels and one budget of memory."""
    selector = None if device is None else str(device.index if isinstance(device, Device) else device)
    choice = os.getpid(), selector, require_opencl
    if choice not in _by_choice:
        opened = _native.Context(selector, require_opencl)
        _by_choice[choice] = _by_index.setdefault((os.getpid(), opened.device_index()), opened)
    return _by_choice[choice]
