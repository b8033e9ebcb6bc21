"""Factors that stay on the device."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, ensure_finite, matrices, numbers
from ._devices import Device, Selector, context
from ._factorizations import substitute
from ._stacks import right_sides
from ._verdicts import SlogdetResult, determinant_of, slogdet_of, warn


class _Factors:
    def __init__(
        self,
        a: ArrayLike,
        lower: bool | None,
        check_finite: bool,
        device: Selector,
        hermitian: bool | None = None,
    ) -> None:
        a = matrices(numbers(a)[0], square=True)
        if a.ndim > 2:
            raise ValueError(f"{type(self).__name__} takes one matrix, not a stack of shape {a.shape}")
        if check_finite:
            ensure_finite(a)
        self._cx, self._is_lu = context(device), lower is None
        self._factors = _native.Factors(self._cx, a, lower, hermitian)
        # One entry stands for all, so that this has the matrix's shape and type without its memory.
        self._form = np.broadcast_to(a.dtype.type(0), a.shape)

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the matrix."""
        return self._form.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """The precision of the factors. A solution has this or its right-hand side's, whichever is higher."""
        return self._form.dtype

    @property
    def device(self) -> Device | None:
        """Where the factors were computed, or None for the CPU."""
        fields = self._factors.device()
        return None if fields is None else Device(**fields)

    def rcond(self) -> float:
        """An estimate of the reciprocal of the condition number, in the 1-norm."""
        return self._factors.rcond()

    def det(self) -> Any:
        """The determinant, in double precision."""
        _, log_abs, value = self._factors.determinant()
        return determinant_of(value, log_abs, self.dtype)

    def slogdet(self) -> SlogdetResult:
        """The sign of the determinant, and the logarithm of its modulus."""
        sign, log_abs, _ = self._factors.determinant()
        return slogdet_of(sign, log_abs, self.dtype)

    def inv(self) -> Array:
        """The inverse. To apply it to something, `solve` is faster and more accurate."""
        return self._judged(self._factors.inverse())

    def lower(self) -> Array:
        """A copy of L."""
        return self._factors.factor(False)

    @cached_property
    def _doubts(self) -> list[str]:
        return self._factors.doubts()

    def _judged(self, result: Array) -> Array:
        warn(*self._doubts)
        return result

    @cached_property
    def _in_double(self) -> Array:
        """The factors as LAPACK stores them, for right-hand sides that single precision would round."""
        stored = np.tril(self.lower(), -1) + self._factors.factor(True) if self._is_lu else self.lower()
        return stored.astype(np.result_type(self.dtype, np.float64))

    def _solve(self, b: ArrayLike, trans: int, overwrite_b: bool, check_finite: bool) -> Array:
        (b,) = numbers(b)
        if b.dtype.kind == "c" and self.dtype.kind != "c":
            real, imaginary = self._solve(_parts(b), trans, True, check_finite).reshape(2, *b.shape)
            return np.asarray(real + 1j * imaginary)
        b = b.astype(np.result_type(self.dtype, b.dtype), copy=False)
        if check_finite:
            ensure_finite(b)
        if b.dtype != self.dtype:
            return self._solve_in_double(b, trans, overwrite_b)
        return self._solve_with(self._factors, b, trans, overwrite_b)

    def _solve_in_double(self, b: Array, trans: int, overwrite_b: bool) -> Array:
        pivots, lower = np.array(self._factors.pivots()[0], np.uint32), None if self._is_lu else True
        return substitute(self._cx, self._in_double, pivots, lower, trans, b, overwrite_b)

    def _solve_with(self, factors: _native.Factors, b: Array, trans: int, overwrite_b: bool) -> Array:
        columns = right_sides(self._form, b)
        x = columns.to_solve_in(overwrite_b)
        factors.solve(x, trans)
        return columns.restored(x)

    def __copy__(self) -> Any:
        """The factors never change, so they are their own copy."""
        return self

    def __deepcopy__(self, memo: object) -> Any:
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            f"{type(self).__name__} cannot be pickled: store the result of lu_factor, cho_factor or ldl instead"
        )

    def __repr__(self) -> str:
        place = self.device.name if self.device else "the CPU"
        return (
            f"<{type(self).__name__} of a {self.shape[0]} x {self.shape[1]} {self.dtype} matrix, on {place}>"
        )


def _parts(b: Array) -> Array:
    """A stack of the real and the imaginary parts of some right-hand sides."""
    columns = b.reshape(b.size, 1) if b.ndim < 2 else b
    return np.stack([columns.real, columns.imag])


class LU(_Factors):
    """The LU factors of a square matrix, kept on the device for any number of solves.

    A singular matrix is factored to the end. Solving with it raises LinAlgError.
    """

    def __init__(self, a: ArrayLike, *, check_finite: bool = True, device: Selector = None) -> None:
        super().__init__(a, None, check_finite, device)

    def solve(
        self, b: ArrayLike, trans: int = 0, overwrite_b: bool = False, check_finite: bool = True
    ) -> Array:
        """As `lu_solve`, with the warnings of `solve`."""
        return self._judged(self._solve(b, trans, overwrite_b, check_finite))

    def upper(self) -> Array:
        """A copy of U."""
        return self._factors.factor(True)

    @property
    def pivots(self) -> Array:
        """As those of `lu_factor`."""
        return np.array(self._factors.pivots()[0], np.int32)

    @property
    def zero_pivot(self) -> int | None:
        """The column of the first pivot that is exactly zero, counted from 0."""
        return self._factors.pivots()[1]


class Cholesky(_Factors):
    """The factor of a positive definite matrix, kept on the device for any number of solves.

    Only the upper triangle of `a` is read, or with `lower` the lower one.
    """

    def __init__(
        self, a: ArrayLike, lower: bool = False, *, check_finite: bool = True, device: Selector = None
    ) -> None:
        super().__init__(a, bool(lower), check_finite, device)

    def solve(self, b: ArrayLike, overwrite_b: bool = False, check_finite: bool = True) -> Array:
        """As `cho_solve`, with the warnings of `solve`."""
        return self._judged(self._solve(b, 0, overwrite_b, check_finite))
