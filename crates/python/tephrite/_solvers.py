"""Solutions, inverses and determinants in one call."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native, _stacks
from ._arrays import (
    Array,
    assign,
    beside,
    clear,
    contiguous,
    copied,
    empty_like,
    ensure_finite,
    matrices,
    may_overwrite,
    operands,
    order_of,
    reshaped,
)
from ._arrays import transposed as flipped
from ._devices import Selector
from ._report import report_of
from ._verdicts import SlogdetResult, at, determinant_of, slogdet_of, warn

_OPPOSITES = {"lower triangular": "upper triangular", "upper triangular": "lower triangular"}


def _system(
    cx: _native.Context, a: Array, assume_a: str | None, checks_all: bool
) -> tuple[Array, str | None]:
    """The matrix, with a structure that the library knows."""
    if assume_a in (None, "gen", "general"):
        return a, assume_a
    if checks_all:
        # SciPy checks the entries that are not read, too.
        ensure_finite(cx, a)
    if assume_a == "tridiagonal":
        a = copied(a)
        for lower in True, False:
            clear(a, lower, 2)
    return a, None if assume_a in ("tridiagonal", "banded") else assume_a


def _judge(outcomes: _native.Outcomes, a: Array, x: Array, keeps_going: bool) -> None:
    """Raises the first failure, or else fills the `x` of each with NaN. Then it warns of the doubts."""
    if outcomes.are_clear():
        return
    if keeps_going:
        _stacks.fill_failures(x, np.reshape(outcomes.statuses(), x.shape[:-2]))
    elif failure := outcomes.failure():
        raise type(failure[1])(at(_stacks.index_of(a, failure[0]), str(failure[1])))
    doubts = outcomes.doubts()
    others = len({member for member, _ in doubts}) - 1
    for member, doubt in doubts if a.ndim == 2 else doubts[:1]:
        words = at(_stacks.index_of(a, member), doubt)
        warn(f"{words}; {others} more of the stack are in doubt too" if others else words)


def _statuses(outcomes: _native.Outcomes, a: Array) -> Any:
    return _stacks.for_members(a, outcomes.statuses(), int)[()]


def solve(
    a: ArrayLike,
    b: ArrayLike,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: str | None = None,
    transposed: bool = False,
    *,
    effort: str = "plain",
    return_status: bool = False,
    return_report: bool = False,
    device: Selector = None,
) -> Any:
    """The `x` of `a @ x = b`, or with `transposed` of `a.T @ x = b`.

    Without `assume_a`, it looks whether `a` is diagonal, triangular or Hermitian, and takes the method that suits.
    "pos", "sym" and "her" read the upper triangle, or with `lower` the lower one. A singular matrix raises LinAlgError,
    and one that is so to working precision gives a LinAlgWarning.

    The `effort` "mixed" factors in single precision, and refines to full precision. "refined" scales the matrix if it
    needs that, refines, and bounds the errors. The status of each matrix and then a `Report` follow `x` if asked for.
    """
    cx, (a, b) = operands(device, a, b)
    a, assume_a = _system(cx, matrices(a, square=True), assume_a, check_finite and not return_status)
    if transposed:
        a, assume_a, lower = contiguous(flipped(a)), _OPPOSITES.get(assume_a or "", assume_a), not lower
    # SciPy lets a single number divide any vector.
    is_division = a.shape == (1, 1) and b.ndim == 1 and b.size > 1
    columns = _stacks.right_sides(a, b[None] if is_division else b)
    assumptions = assume_a, bool(lower), bool(check_finite), effort
    if a.ndim > 2:
        x = columns.to_solve_in(overwrite_b, a)
        outcomes = _native.solve_stack(cx, _stacks.flattened(a), assumptions, x, False)
        _judge(outcomes, a, x, return_status)
    else:
        sides = columns.arranged()
        x = empty_like(sides)
        outcomes = _native.solve(cx, a, may_overwrite(a, overwrite_a, b), assumptions, sides, x)
        _judge(outcomes, a, x, return_status)
        if overwrite_b and may_overwrite(sides, True, a):
            assign(sides, x)
            x = sides
    x = columns.restored(x)[0] if is_division else columns.restored(x)
    if not (return_status or return_report):
        return x
    status = [_statuses(outcomes, a)] if return_status else []
    return x, *status, *([report_of(outcomes, a, columns, effort == "refined")] if return_report else [])


def inv(
    a: ArrayLike,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    assume_a: str | None = None,
    lower: bool = False,
    return_status: bool = False,
    device: Selector = None,
) -> Any:
    """The inverse, with the errors and warnings of `solve`, which is the better way to apply it to something."""
    cx, (given,) = operands(device, a)
    a, assume_a = _system(cx, matrices(given, square=True), assume_a, check_finite and not return_status)
    assumptions = assume_a, bool(lower), bool(check_finite), "plain"
    is_overwritten = given.ndim == 2 and may_overwrite(given, overwrite_a)
    x, outcomes = inverted(cx, a, assumptions, is_overwritten)
    _judge(outcomes, a, x, return_status)
    if is_overwritten:
        assign(given, x)
    inverse = given if is_overwritten else reshaped(x, a.shape, order_of(a))
    return (inverse, _statuses(outcomes, a)) if return_status else inverse


def inverted(
    cx: _native.Context, a: Array, assumptions: tuple[str | None, bool, bool, str], overwrite: bool
) -> tuple[Array, _native.Outcomes]:
    """The inverse, or those of the flattened stack, with no exception or warning yet."""
    stack = a if a.ndim == 2 else _stacks.flattened(a)
    x = empty_like(stack)
    if a.ndim == 2:
        return x, _native.solve(cx, a, overwrite, assumptions, None, x)
    return x, _native.solve_stack(cx, stack, assumptions, x, True)


def det(
    a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True, *, device: Selector = None
) -> Any:
    """The determinant, in double precision. That of a large matrix easily leaves the range: see `slogdet`."""
    cx, (a,) = operands(device, a)
    a = matrices(a, square=True)
    if check_finite:
        ensure_finite(cx, a)
    _, log_abs, value = _determinants(cx, a)
    return beside(a, determinant_of(value, log_abs, a.dtype))


def slogdet(a: ArrayLike, *, device: Selector = None) -> SlogdetResult:
    """The sign of the determinant, and the logarithm of its modulus: 0 and -inf for a singular matrix."""
    cx, (a,) = operands(device, a)
    sign, log_abs, _ = _determinants(cx, matrices(a, square=True))
    return SlogdetResult(*(beside(a, part) for part in slogdet_of(sign, log_abs, a.dtype)))


def _determinants(cx: _native.Context, a: Array) -> tuple[Any, Any, Any]:
    """The signs, the logarithms of the moduli and the values."""
    if a.ndim == 2:
        return _native.determinant(cx, a)
    found = np.array(_native.determinants(cx, _stacks.flattened(a)), complex).reshape(-1, 3)
    sign, log_abs, value = (_stacks.for_members(a, part) for part in found.T)
    return sign, log_abs.real, value
