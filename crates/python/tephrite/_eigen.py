"""Eigenvalues and vectors of real symmetric and complex Hermitian matrices."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import ArrayLike

from . import _native, _stacks
from ._arrays import (
    Array,
    allocator,
    beside,
    copied,
    empty,
    ensure_finite,
    matrices,
    may_overwrite,
    operands,
    order_of,
    reshaped,
)
from ._devices import Selector

_DRIVERS = ["ev", "evd", "evr", "evx", "gv", "gvd", "gvx"]


def eigh(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    lower: bool = True,
    eigvals_only: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    type: int = 1,
    check_finite: bool = True,
    subset_by_index: Iterable[int] | None = None,
    subset_by_value: Iterable[float] | None = None,
    driver: str | None = None,
    device: Selector = None,
) -> Any:
    """Returns `(w, v)`: the eigenvalues in rising order, and a column for each. With `eigvals_only`, it returns `w`.

    It reads the lower triangle, or without `lower` the upper one. With a positive definite `b`, the `type` 1, 2 or 3
    solves `a @ v = w * b @ v`, `a @ b @ v = w * v` or `b @ a @ v = w * v`.

    `subset_by_index` is the first and the last that are wanted, counted from 0. `subset_by_value` wants those above its
    first number, and up to its second. `driver` is checked as SciPy checks it, but all drivers have one method.
    """
    _check_choices(driver, b is not None, [subset_by_index, subset_by_value])
    cx, given = operands(device, a) if b is None else operands(device, a, b)
    given = [matrices(each, square=True) for each in given]
    order = given[0].shape[-1]
    if given[-1].shape[-1] != order:
        raise ValueError(
            f"a and b must be of one order, but have shapes {given[0].shape} and {given[1].shape}"
        )
    if check_finite:
        ensure_finite(cx, *given)
    indices = None if subset_by_index is None or order == 0 else _indices(subset_by_index, order)
    bounds = None if subset_by_value is None else _bounds(subset_by_value)
    lower, wants_vectors = bool(lower), not eigvals_only
    allocate = allocator(given[0]) if wants_vectors else None

    def solve(a: Array, b: Array | None = None) -> tuple[Array, ...]:
        try:
            w, v = _native.eigen(cx, a, None if b is None else (b, type), lower, allocate, indices, bounds)
        except LinAlgError as error:
            raise LinAlgError(str(error).replace("the matrix is not", "b is not")) from None
        return (beside(a, w),) if v is None else (beside(a, w), v)

    if given[0].ndim > 2 and b is None and bounds is None:
        results = _batched(cx, given[0], lower, wants_vectors, overwrite_a)
        results = tuple(copied(each[..., slice(*indices)], "C") if indices else each for each in results)
    else:
        results = _stacks.each(solve, *given)
    return results if wants_vectors else results[0]


def eigvalsh(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    lower: bool = True,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    type: int = 1,
    check_finite: bool = True,
    subset_by_index: Iterable[int] | None = None,
    subset_by_value: Iterable[float] | None = None,
    driver: str | None = None,
    device: Selector = None,
) -> Any:
    """The eigenvalues alone, in rising order, which costs far less than with their vectors. See `eigh`."""
    return eigh(
        a,
        b,
        lower=lower,
        eigvals_only=True,
        overwrite_a=overwrite_a,
        overwrite_b=overwrite_b,
        type=type,
        check_finite=check_finite,
        subset_by_index=subset_by_index,
        subset_by_value=subset_by_value,
        driver=driver,
        device=device,
    )


def _check_choices(driver: str | None, has_b: bool, subsets: list[object]) -> None:
    count = sum(subset is not None for subset in subsets)
    if count > 1:
        raise ValueError("give subset_by_index or subset_by_value, not both")
    if driver is None:
        return
    if driver not in _DRIVERS:
        raise ValueError(f"driver must be None or one of {', '.join(_DRIVERS)}, not {driver!r}")
    if driver.startswith("g") != has_b:
        raise ValueError(f"the driver {driver!r} {'takes no' if has_b else 'needs a'} matrix b")
    if count and not driver.endswith(("r", "x")):
        raise ValueError(f"the driver {driver!r} finds no subsets")


def _indices(subset: Iterable[int], order: int) -> tuple[int, int]:
    """The start and the end of the range, which SciPy gives by its last member."""
    first, last = map(int, subset)
    if not 0 <= first <= last < order:
        raise ValueError(f"subset_by_index must rise within 0 to {order - 1}, but is [{first}, {last}]")
    return first, last + 1


def _bounds(subset: Iterable[float]) -> tuple[float, float]:
    low, high = map(float, subset)
    return low, high


def _batched(
    cx: _native.Context, a: Array, lower: bool, wants_vectors: bool, overwrite: bool
) -> tuple[Array, ...]:
    work = a if may_overwrite(a, overwrite) and order_of(a) == "C" else copied(a, "C")
    stack = _stacks.flattened(work)
    values, status = empty(a, stack.shape[:2], np.finfo(a.dtype).dtype), np.zeros(len(stack), np.uint32)
    _native.eigen_stack(cx, stack, lower, wants_vectors, values, status)
    _stacks.ensure_spectra(work, status, "eigenvalues")
    return (reshaped(values, a.shape[:-1]), work)[: 1 + wants_vectors]
