"""Blocked LU with partial pivoting, on an array that never leaves the GPU."""

import numpy as np
from numpy.typing import NDArray

import tephrite
from tephrite import blas


def blocked_lu(a: tephrite.DeviceArray, width: int = 2048) -> NDArray[np.int32]:
    """Overwrites a square matrix with its factors and returns the pivots, as `lu_factor` gives them."""
    pivots = np.empty(len(a), np.int32)
    for start in range(0, len(a), width):
        end = min(start + width, len(a))
        left, panel, right = a[start:, :start], a[start:, start:end], a[start:, end:]
        panel[...], swaps = tephrite.lu_factor(panel, overwrite_a=True, check_finite=False)
        pivots[start:end] = start + swaps
        blas.swap_rows(left, swaps)
        blas.swap_rows(right, swaps)
        blas.trsm(1, a[start:end, start:end], a[start:end, end:], lower=True, unit_diagonal=True)
        blas.gemm(-1, a[end:, start:end], a[start:end, end:], 1, a[end:, end:])
    return pivots


if __name__ == "__main__":
    matrix = np.random.default_rng(0).standard_normal((300, 300))
    factors = tephrite.to_device(matrix)
    pivots = blocked_lu(factors, width=128)
    # With the rows' sums on the right, the solution is all ones.
    error = tephrite.norm(tephrite.lu_solve((factors, pivots), matrix.sum(axis=1)) - 1)
    print(f"{factors}: the solution is off by {error:.1e}")
    assert error < 1e-9
