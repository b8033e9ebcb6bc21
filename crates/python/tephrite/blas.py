"""Level 3 of the BLAS and row swaps, in place on DeviceArrays, for writing blocked algorithms.

Each routine overwrites its last array, which is usually a slice of a larger one, and only queues its work. The other
operands are converted to that array's type and device if they differ, and are copied first if they overlap it. A `trans`
of 1 or "T" takes an operand's transpose, and 2 or "C" its adjoint. A triangle is the upper one, unless `lower` is given.
An operand whose factor is zero is not read.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, alike, broadcast, contiguous, copied, gathered, is_contiguous, overlap
from ._device_array import DeviceArray, already_there
from ._stacks import flattened
from ._substitution import operation, row_numbers

__all__ = ["gemm", "hemm", "her2k", "herk", "swap_rows", "symm", "syr2k", "syrk", "trmm", "trsm"]


@contextlib.contextmanager
def _changing(
    given: DeviceArray, factors: tuple[complex, ...], *others: ArrayLike, takes_stacks: bool = False
) -> Iterator[tuple[_native.Context, DeviceArray, list[Array]]]:
    """Gives the context, the result and the other operands, as the native module takes them."""
    target = already_there(given)
    if target is None:
        raise TypeError(f"the array that is overwritten must be a DeviceArray, not a {type(given).__name__}")
    cx, arrays = gathered(None, target, *others)
    for array in arrays:
        if array.ndim < 2 or (array.ndim > 2 and not takes_stacks):
            raise ValueError(
                f"expected a matrix, not the shape {array.shape}: a vector becomes one by [:, None]"
            )
    target._ensure_holds(np.result_type(*(array.dtype for array in arrays), *factors))
    inputs = [copied(x) if overlap(x, target) else contiguous(x) for x in alike(cx, arrays, target.dtype)[1:]]
    result = target if is_contiguous(target) else target.copy()
    yield cx, result, inputs
    target[...] = result


def _is_left(side: str) -> bool:
    if side not in ("left", "right"):
        raise ValueError(f'side must be "left" or "right", not {side!r}')
    return side == "left"


def _real(factor: complex) -> float:
    if factor.imag:
        raise ValueError(f"the factor {factor} must be real, or the result would not be Hermitian")
    return factor.real


def gemm(
    alpha: complex,
    a: ArrayLike,
    b: ArrayLike,
    beta: complex,
    c: DeviceArray,
    *,
    trans_a: int | str = 0,
    trans_b: int | str = 0,
) -> None:
    """`c = alpha a @ b + beta c`. If `c` is a stack, `a` and `b` are broadcast to it."""
    with _changing(c, (alpha, beta), a, b, takes_stacks=True) as (cx, result, inputs):
        left, right = (flattened(broadcast(x, result.shape[:-2] + x.shape[-2:])) for x in inputs)
        _native.multiply(
            cx, alpha, (left, operation(trans_a)), (right, operation(trans_b)), beta, flattened(result)
        )


def symm(
    alpha: complex,
    a: ArrayLike,
    b: ArrayLike,
    beta: complex,
    c: DeviceArray,
    *,
    side: str = "left",
    lower: bool = False,
) -> None:
    """`c = alpha a @ b + beta c`, or on the right side with `b @ a`, from one triangle of a symmetric `a`."""
    with _changing(c, (alpha, beta), a, b) as (cx, result, (x, y)):
        _native.multiply_mirrored(cx, (False, _is_left(side), bool(lower)), alpha, x, y, beta, result)


def hemm(
    alpha: complex,
    a: ArrayLike,
    b: ArrayLike,
    beta: complex,
    c: DeviceArray,
    *,
    side: str = "left",
    lower: bool = False,
) -> None:
    """`symm` for a Hermitian `a`."""
    with _changing(c, (alpha, beta), a, b) as (cx, result, (x, y)):
        _native.multiply_mirrored(cx, (True, _is_left(side), bool(lower)), alpha, x, y, beta, result)


def syrk(
    alpha: complex, a: ArrayLike, beta: complex, c: DeviceArray, *, trans: int | str = 0, lower: bool = False
) -> None:
    """`c = alpha a @ a.T + beta c`, in one triangle of `c`."""
    with _changing(c, (alpha, beta), a) as (cx, result, (x,)):
        _native.update(cx, (False, bool(lower)), alpha, (x, operation(trans)), None, beta, result)


def herk(
    alpha: float, a: ArrayLike, beta: float, c: DeviceArray, *, trans: int | str = 0, lower: bool = False
) -> None:
    """`c = alpha a @ a.conj().T + beta c`, in one triangle of `c`."""
    with _changing(c, (), a) as (cx, result, (x,)):
        _native.update(
            cx, (True, bool(lower)), _real(alpha), (x, operation(trans)), None, _real(beta), result
        )


def syr2k(
    alpha: complex,
    a: ArrayLike,
    b: ArrayLike,
    beta: complex,
    c: DeviceArray,
    *,
    trans: int | str = 0,
    lower: bool = False,
) -> None:
    """`c = alpha a @ b.T + alpha b @ a.T + beta c`, in one triangle of `c`. `trans` applies to both `a` and `b`."""
    with _changing(c, (alpha, beta), a, b) as (cx, result, (x, y)):
        _native.update(cx, (False, bool(lower)), alpha, (x, operation(trans)), y, beta, result)


def her2k(
    alpha: complex,
    a: ArrayLike,
    b: ArrayLike,
    beta: float,
    c: DeviceArray,
    *,
    trans: int | str = 0,
    lower: bool = False,
) -> None:
    """`syr2k` with adjoints in place of the transposes, and with the conjugate of `alpha` in the second term."""
    with _changing(c, (alpha,), a, b) as (cx, result, (x, y)):
        _native.update(cx, (True, bool(lower)), alpha, (x, operation(trans)), y, _real(beta), result)


def trmm(
    alpha: complex,
    a: ArrayLike,
    b: DeviceArray,
    *,
    side: str = "left",
    lower: bool = False,
    trans_a: int | str = 0,
    unit_diagonal: bool = False,
) -> None:
    """`b = alpha a @ b`, or on the right side `b = alpha b @ a`, with one triangle of `a`."""
    with _changing(b, (alpha,), a) as (cx, result, (x,)):
        form = bool(lower), bool(unit_diagonal)
        _native.with_triangle(cx, False, _is_left(side), form, alpha, (x, operation(trans_a)), result)


def trsm(
    alpha: complex,
    a: ArrayLike,
    b: DeviceArray,
    *,
    side: str = "left",
    lower: bool = False,
    trans_a: int | str = 0,
    unit_diagonal: bool = False,
) -> None:
    """`trmm` with the inverse of the triangle. A zero on its diagonal is not looked for, and gives infinities or NaN."""
    with _changing(b, (alpha,), a) as (cx, result, (x,)):
        form = bool(lower), bool(unit_diagonal)
        _native.with_triangle(cx, True, _is_left(side), form, alpha, (x, operation(trans_a)), result)


def swap_rows(a: DeviceArray, pivots: ArrayLike, *, reverse: bool = False) -> None:
    """Swaps the rows `i` and `pivots[i]` for each `i` in turn, as `lu_factor` has. With `reverse`, it undoes that."""
    with _changing(a, ()) as (cx, result, _):
        rows = row_numbers(pivots, len(result))
        if rows.ndim != 1:
            raise ValueError(f"the pivots must be a vector, not of shape {rows.shape}")
        _native.swap_rows(cx, result, rows, bool(reverse))
