"""Factors that stay on the device."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from . import _host, _native
from ._arrays import (
    Array,
    add_to,
    assign,
    clear,
    converted,
    empty,
    ensure_finite,
    gathered,
    matrices,
    operands,
)
from ._device_array import DeviceArray, uploaded
from ._devices import Device, Selector
from ._parts import HostArray
from ._stacks import right_sides
from ._substitution import Stored, substitute
from ._verdicts import SlogdetResult, determinant_of, slogdet_of, warn


class _Factors:
    def __init__(
        self,
        a: ArrayLike,
        lower: bool | None,
        check_finite: bool,
        device: Selector | _native.Context,
        hermitian: bool | None = None,
    ) -> None:
        self._cx, (a,) = operands(device, a)
        a = matrices(a, square=True)
        if a.ndim > 2:
            raise ValueError(f"{type(self).__name__} takes one matrix, not a stack of shape {a.shape}")
        if check_finite:
            ensure_finite(self._cx, a)
        self._factors, self._is_lu = _native.Factors(self._cx, a, lower, hermitian), lower is None
        # One entry stands for all, so that this has the matrix's shape and type without its memory.
        self._form = np.broadcast_to(a.dtype.type(0), a.shape)
        # Results are of the matrix's kind.
        self._model = empty(a, (0,))
        self._widened: dict[np.dtype[Any], Any] = {}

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

    def inv(self) -> Any:
        """The inverse. To apply it to something, `solve` is faster and more accurate."""
        inverse = empty(self._model, self.shape, order="F")
        self._factors.invert(inverse)
        return self._judged(inverse)

    def lower(self) -> Any:
        """A copy of L."""
        return self._factor(is_second=False)

    def _factor(self, is_second: bool) -> Array:
        factor = empty(self._model, self.shape, order="F")
        self._factors.copy_factor(is_second, factor)
        return factor

    @cached_property
    def _doubts(self) -> list[str]:
        return self._factors.doubts()

    def _judged(self, result: Array) -> Array:
        warn(*self._doubts)
        return result

    def _solve(self, given: ArrayLike, trans: int, overwrite_b: bool, check_finite: bool) -> Array:
        _, (b,) = gathered(self._cx, given)
        b = converted(b, _host.common_type(self.dtype, b.dtype))
        if not isinstance(b, DeviceArray):
            if isinstance(self._model, DeviceArray):
                b, overwrite_b = uploaded(self._cx, b), True
            elif b.dtype.kind == "c" and self.dtype.kind != "c":
                return self._solve_complex(b, trans, check_finite)
        if check_finite:
            ensure_finite(self._cx, b)
        if b.dtype != self.dtype:
            return self._solve_widened(b, trans, overwrite_b)
        return self._solve_with(self._factors, b, trans, overwrite_b)

    def _solve_complex(self, b: HostArray, trans: int, check_finite: bool) -> HostArray:
        """Real factors solve for a stack of the real and the imaginary parts."""
        x = np.empty(b.shape, b.dtype)
        given, found = (each.reshape(b.size, 1) if b.ndim < 2 else each for each in (b, x))
        stack = np.empty((2, *given.shape), b.real.dtype)
        assign(stack[0], given.real)
        assign(stack[1], given.imag)
        real, imaginary = self._solve(stack, trans, True, check_finite)
        assign(found.real, real)
        assign(found.imag, imaginary)
        return x

    def _solve_widened(self, b: Array, trans: int, overwrite_b: bool) -> Array:
        """For right-hand sides that the factors' own type cannot hold."""
        if b.dtype not in self._widened:
            packed = self.lower()
            if self._is_lu:
                clear(packed, lower=False, distance=0)
                add_to(packed, self._factor(is_second=True))
            self._widened[b.dtype] = converted(packed, b.dtype)
        stored: Stored = np.array(self._factors.pivots()[0], np.uint32) if self._is_lu else True
        x: Array = substitute(self._cx, self._widened[b.dtype], stored, trans, b, overwrite_b)
        return x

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


class LU(_Factors):
    """The LU factors of a square matrix, kept on the device for any number of solves.

    A singular matrix is factored to the end. Solving with it raises LinAlgError.
    """

    def __init__(self, a: ArrayLike, *, check_finite: bool = True, device: Selector = None) -> None:
        super().__init__(a, None, check_finite, device)

    def solve(
        self, b: ArrayLike, trans: int = 0, overwrite_b: bool = False, check_finite: bool = True
    ) -> Any:
        """As `lu_solve`, with the warnings of `solve`."""
        return self._judged(self._solve(b, trans, overwrite_b, check_finite))

    def upper(self) -> Any:
        """A copy of U."""
        return self._factor(is_second=True)

    @property
    def pivots(self) -> HostArray:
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

    def solve(self, b: ArrayLike, overwrite_b: bool = False, check_finite: bool = True) -> Any:
        """As `cho_solve`, with the warnings of `solve`."""
        return self._judged(self._solve(b, 0, overwrite_b, check_finite))
