"""LDL of symmetric and Hermitian matrices that need not be definite."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native, _stacks
from ._arrays import Array, adjoint, contiguous, converted, matrices, operands, rows_taken
from ._devices import Selector
from ._factor_objects import _Factors
from ._parts import HostArray
from ._product import matmul
from ._verdicts import ensure_in_range, warn


class LDL(_Factors):
    """The factors of `a[p][:, p] = L @ D @ L.conj().T`, kept on the device for any number of solves.

    Only the lower triangle of `a` is read, or without `lower` the upper one. Without `hermitian`, a complex matrix is
    symmetric, and the last factor is `L.T`. A singular matrix is factored to the end. Solving with it raises LinAlgError.
    """

    def __init__(
        self,
        a: ArrayLike,
        lower: bool = True,
        hermitian: bool = True,
        *,
        check_finite: bool = True,
        device: Selector = None,
    ) -> None:
        self._hermitian = bool(hermitian)
        cx, (a,) = operands(device, a)
        super().__init__(a, bool(lower), check_finite, cx, self._hermitian)
        if hermitian and a.dtype.kind == "c" and np.asarray(matrices(a).diagonal(0, -2, -1)).imag.any():
            advice = "give hermitian=False for a complex symmetric matrix"
            warn(
                f"the imaginary parts of the diagonal are ignored: {advice}",
                category=np.exceptions.ComplexWarning,
            )

    def solve(self, b: ArrayLike, overwrite_b: bool = False, check_finite: bool = True) -> Any:
        """The `x` of `a @ x = b`, with the warnings of `solve`."""
        return self._judged(self._solve(b, 0, overwrite_b, check_finite))

    def middle(self) -> Any:
        """A copy of D, whose diagonal blocks have order 1 or 2."""
        return self._factor(is_second=True)

    @property
    def permutation(self) -> HostArray:
        """The `p` above."""
        return np.array(self._factors.pivots()[0], int)

    @property
    def inertia(self) -> tuple[int, int, int] | None:
        """How many eigenvalues are positive, negative and zero. It is None if `a` is complex symmetric, or not finite.

        Only a pivot that is exactly zero counts as zero: see `rcond` for whether rounding may have decided a sign.
        """
        return self._factors.inertia()

    @property
    def zero_pivot(self) -> int | None:
        """The column of the first pivot that is exactly zero, counted from 0."""
        return self._factors.pivots()[1]

    def _solve_widened(self, b: Array, trans: int, overwrite_b: bool) -> Array:
        # Solving for no columns finds a zero pivot, which the product may have lost.
        self._factors.solve(np.empty((self.shape[0], 0), self.dtype), trans)
        if b.dtype not in self._widened:
            left = converted(rows_taken(self.lower(), np.argsort(self.permutation)), b.dtype)
            right = adjoint(left) if self._hermitian else left.T
            product = matmul(matmul(left, self.middle(), device=self._cx), right, device=self._cx)
            self._widened[b.dtype] = _native.Factors(self._cx, contiguous(product), True, self._hermitian)
        return self._solve_with(self._widened[b.dtype], b, trans, overwrite_b)


def ldl(
    A: ArrayLike,
    lower: bool = True,
    hermitian: bool = True,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    device: Selector = None,
) -> tuple[Any, ...]:
    """Returns `(lu, d, perm)` with `A = lu @ d @ lu.conj().T`, or without `hermitian` with `lu.T` as the last factor.

    It reads the lower triangle, and `lu[perm]` is one too. Without `lower`, both are upper triangles.
    """
    cx, (a,) = operands(device, A)
    # The upper form is the lower one of the matrix whose rows and columns run backwards.
    order = slice(None, None, 1 if lower else -1)

    def factor(a: Array) -> tuple[Array, Array, HostArray]:
        factors = LDL(a[order, order], True, hermitian, check_finite=check_finite, device=device)
        perm, d = np.arange(len(a))[order][factors.permutation][order], factors.middle()[order, order]
        ensure_in_range(cx, d, a)
        return rows_taken(factors.lower()[order, order], np.argsort(perm)), contiguous(d), perm

    return _stacks.each(factor, matrices(a, square=True))
