"""How a system was solved."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _native
from ._arrays import Array
from ._stacks import Columns, for_members


@dataclass(frozen=True, kw_only=True)
class Report:
    """What `solve` did and found. For a stack, the fields are arrays.

    `method` is "lu", "cholesky", "ldl", "qr" or "substitution", and `used_device` says whether a device computed the
    factors. `rcond` estimates the reciprocal of the condition number. `mixed` says whether factors in single precision
    gave the result, and `steps` counts the corrections that were made.

    With the effort "refined", each right-hand side has a `forward_error`, which bounds its solution's largest error over
    its largest entry, and a `backward_error`: the least relative change in the system's entries that makes it exact.
    """

    method: Any
    used_device: Any
    rcond: Any
    mixed: Any
    steps: Any
    forward_error: Any
    backward_error: Any


_OF_A_FAILURE = {"method": "", "used_device": False, "rcond": np.nan, "mixed": False, "steps": 0}


def report_of(outcomes: _native.Outcomes, a: Array, columns: Columns, has_bounds: bool) -> Report:
    found = outcomes.reports()

    def of_matrices(name: str) -> Any:
        values = for_members(a, [(fields or _OF_A_FAILURE)[name] for fields in found])
        return values if values.ndim else values.item()

    def of_columns(name: str) -> Any:
        unknown = [np.nan] * columns.shape[-1]
        values = np.array([fields[name] if fields else unknown for fields in found], float)
        return columns.per_column(values)

    bounds = {name: of_columns(name) if has_bounds else None for name in ("forward_error", "backward_error")}
    return Report(**{name: of_matrices(name) for name in _OF_A_FAILURE}, **bounds)
