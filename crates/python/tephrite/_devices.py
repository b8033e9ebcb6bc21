"""Listing and opening devices."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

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
_adopted: dict[tuple[int, int], _native.Context] = {}


def context(device: Selector | _native.Context, require_opencl: bool = False) -> _native.Context:
    """However a device is named, it has one context, and so one set of kernels and one budget of memory."""
    if isinstance(device, _native.Context):
        return device
    selector = None if device is None else str(device.index if isinstance(device, Device) else device)
    choice = os.getpid(), selector, require_opencl
    if choice not in _by_choice:
        opened = _native.Context(selector, require_opencl)
        _by_choice[choice] = _by_index.setdefault((os.getpid(), opened.device_index()), opened)
    return _by_choice[choice]


def context_in(queue: Any) -> _native.Context:
    """The one that works in a PyOpenCL queue, which may be our own."""
    handles, relative = (queue.context.int_ptr, queue.device.int_ptr, queue.int_ptr), None
    for (process, _), known in [*_by_index.items(), *_adopted.items()]:
        own = known.handles() if process == os.getpid() else None
        if own == handles:
            return known
        if own and own[:2] == handles[:2]:
            relative = known
    return _adopted.setdefault((os.getpid(), queue.int_ptr), _native.Context.adopting(queue, relative))


def ensure_same(one: _native.Context, other: _native.Context) -> None:
    if one is other:
        return
    if one.device_index() == other.device_index():
        raise ValueError(
            "the operands are in different OpenCL queues: give PyOpenCL's arrays one by with_queue, or copy through NumPy"
        )
    names = [(cx.device() or {"name": "the CPU"})["name"] for cx in (one, other)]
    raise ValueError(
        f"the operands are on different devices, {names[0]} and {names[1]}: move one with to_device(a, device)"
    )
