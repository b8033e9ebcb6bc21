"""The system that we and the peer both solve, so that the residuals can be compared."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def make(method: str, n: int) -> tuple[Array, Array]:
    generator = np.random.default_rng(0)
    a, b = generator.standard_normal((n, n)), generator.standard_normal((n, 1))
    if method == "cholesky":
        # The symmetric part has its eigenvalues within 2.83 sqrt(n).
        a = a + a.T + 3 * np.sqrt(n) * np.eye(n)
    return a, b


def in_order(order: str, n: int) -> Array:
    """A random matrix in Fortran's order for "F", and else in C's."""
    a = np.random.default_rng(0).random((n, n))
    a -= 0.5
    return a.T if order == "F" else a


def residual(a: Array, x: Array, b: Array) -> float:
    """The ratio |b - A x| / (eps |A| |x|) in 1-norms."""
    x = x.reshape(b.shape)
    unit_roundoff = np.finfo(np.float64).eps / 2
    return float(np.linalg.norm(b - a @ x, 1) / (unit_roundoff * np.linalg.norm(a, 1) * np.linalg.norm(x, 1)))
