import numpy as np
import pytest
import scipy.linalg
from support import assert_close, layouts, positive, random

import tephrite


def indefinite(n, dtype, hermitian=True):
    """Well conditioned, and in need of pairs."""
    a = random((n, n), dtype)
    return a + (a.conj().T if hermitian else a.T) + (8 * n**0.5 * np.eye(n)[::-1]).astype(dtype)


@pytest.mark.parametrize("hermitian", [True, False])
@pytest.mark.parametrize("lower", [True, False])
@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_ldl_is_scipys(dtype, lower, hermitian, device):
    whole = indefinite(21, dtype, hermitian)
    a = np.tril(whole) if lower else np.triu(whole)
    for given in layouts(a):
        assert_close(
            tephrite.ldl(given, lower, hermitian, device=device), scipy.linalg.ldl(a, lower, hermitian)
        )


def test_ldl_takes_stacks_and_empty_matrices():
    stack = np.stack([indefinite(4, float), np.eye(4)])
    lu, d, perm = tephrite.ldl(stack)
    assert_close(lu @ d @ lu.swapaxes(1, 2), stack)
    assert perm.shape == (2, 4)
    assert [part.shape for part in tephrite.ldl(np.empty((0, 0)))] == [(0, 0), (0, 0), (0,)]


@pytest.mark.parametrize("lower", [True, False])
def test_the_object_gives_the_inertia_of_a_saddle_point(lower, device):
    constraints = random((7, 20))
    a = np.block([[positive((20, 20)) / 100, constraints.T], [constraints, np.zeros((7, 7))]])
    factors, b = tephrite.LDL(np.tril(a) if lower else np.triu(a), lower, device=device), random((27, 2))
    assert (factors.inertia, factors.zero_pivot) == ((20, 7, 0), None)
    assert_close(factors.solve(b), np.linalg.solve(a, b))
    assert_close(factors.inv(), np.linalg.inv(a))
    assert_close(tuple(factors.slogdet()), tuple(np.linalg.slogdet(a)))
    p, left = factors.permutation, factors.lower()
    assert_close(left @ factors.middle() @ left.T, a[p][:, p])


def test_what_has_no_inertia_or_no_inverse():
    assert tephrite.LDL(indefinite(3, complex, hermitian=False), hermitian=False).inertia is None
    singular = tephrite.LDL(np.diag(np.float32([2, 0, -1])))
    assert (singular.inertia, singular.zero_pivot, singular.det()) == ((1, 1, 1), 1, 0)
    for dtype in (np.float32, np.float64):
        with pytest.raises(tephrite.LinAlgError):
            singular.solve(np.ones(3, dtype))


def test_single_factors_keep_a_double_right_hand_side():
    b = np.array([1e300, 1 + 1e-12])
    assert_close(tephrite.LDL(np.float32([[0, 2], [2, 0]])).solve(b) * [1, 1e-300], b[::-1] * [0.5, 0.5e-300])


def test_a_matrix_that_is_singular_to_working_precision_gives_a_warning():
    with pytest.warns(tephrite.LinAlgWarning, match="singular to working precision"):
        tephrite.LDL([[-1, 1], [1, -1 + 2.0**-53]]).solve([1, 1])


@pytest.mark.parametrize("factor", [tephrite.LDL, tephrite.ldl])
def test_a_complex_symmetric_matrix_is_not_taken_for_hermitian_in_silence(factor):
    with pytest.warns(np.exceptions.ComplexWarning, match="hermitian=False"):
        factor([[1, 2j], [2j, 1 + 1j]])
