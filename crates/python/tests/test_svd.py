"""The SVD, and the ranks, norms and condition numbers that come of it. SciPy's own tests cover more."""

import numpy as np
import pytest
import scipy.linalg
from support import assert_close, back, layouts, random, regular

import tephrite


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


@pytest.mark.parametrize("shape", [(7, 4), (4, 7), (2, 3, 5, 3), (3, 2, 4), (0, 3), (2, 3, 0), (0, 3, 2)])
@pytest.mark.parametrize("is_full", [False, True])
def test_the_factors_multiply_to_the_matrix(device, there, shape, is_full):
    a, inner = random(shape), min(shape[-2:])
    results = [tephrite.svd(given, is_full, device=device) for given in layouts(a)[:3]]
    for u, s, vh in *results, back(tephrite.svd(there(a), is_full)):
        assert [part.shape for part in (u, s, vh)] == [part.shape for part in np.linalg.svd(a, is_full)]
        assert_close(s, np.linalg.svd(a, compute_uv=False))
        assert_close(u[..., :inner] * s[..., None, :] @ vh[..., :inner, :], a)
        for gram in adjoint(u) @ u, vh @ adjoint(vh):
            assert_close(gram, np.broadcast_to(np.eye(gram.shape[-1]), gram.shape))


def test_what_follows_from_the_rank(device, there):
    a = random((6, 2)) @ random((2, 5), seed=1)
    for give, take in (np.asarray, lambda result: result), (there, back):
        columns, kernel = (
            take(basis(give(a), device=device)) for basis in (tephrite.orth, tephrite.null_space)
        )
        assert_close(columns @ columns.T, a @ np.linalg.pinv(a))
        assert_close(kernel @ kernel.T, np.eye(5) - np.linalg.pinv(a) @ a)
        stack = np.array([a, 0 * a, random((6, 5))])
        inverses, ranks = take(tephrite.pinv(give(stack), return_rank=True, device=device))
        assert_close(inverses, np.linalg.pinv(stack))
        assert ranks.tolist() == tephrite.matrix_rank(give(stack), device=device).tolist() == [2, 0, 5]
        assert not take(tephrite.pinv(give(0 * a), device=device)).any()


def test_complex_matrices(dtype):
    a = random((2, 5, 3), dtype)
    assert_close(tephrite.pinv(a), np.linalg.pinv(a))
    assert_close(tephrite.pinvh(a @ adjoint(a)), scipy.linalg.pinvh(a @ adjoint(a)))
    assert np.abs(adjoint(a) @ tephrite.null_space(adjoint(a))).max() < 30 * np.finfo(dtype).eps


def test_ranks_are_numpys():
    a = np.array([np.diag([3, -1, 1e-3, 1e-20]), np.eye(4)])
    for how in {}, {"tol": 0.5}, {"tol": [2, 0]}, {"rtol": 0.5}, {"hermitian": True}:
        assert_close(tephrite.matrix_rank(a, **how), np.linalg.matrix_rank(a, **how))
    assert [tephrite.matrix_rank(given) for given in ([0, 0], [0, 1e-200], 3, a[0])] == [0, 1, 1, 3]
    for how in {"tol": 1, "rtol": 1}, {"tol": -1}:
        with pytest.raises(ValueError, match="tol"):
            tephrite.matrix_rank(a, **how)


@pytest.mark.parametrize("order", [None, 1, -1, 2, -2, np.inf, -np.inf, "fro", "nuc"])
def test_norms_and_condition_numbers_are_numpys(order, dtype):
    a = regular((2, 3, 4, 4), dtype)
    for given in a, a.copy("F"), a[0, 0]:
        assert_close(tephrite.cond(given, order), np.linalg.cond(given, order).real)
        assert_close(tephrite.norm(given, order, (-1, 0)), np.linalg.norm(given, order, (-1, 0)))
    assert tephrite.cond(np.zeros((2, 2, 2), dtype), order).tolist() == [np.inf] * 2


def test_norms_stay_in_range(device, there):
    for scale in 1e-200, 1e200:
        a = np.full((300, 400), scale)
        for given in a, a.T.copy().T, there(a):
            assert tephrite.norm(given, device=device) == pytest.approx(scale * 120000**0.5, rel=1e-14, abs=0)
            np.testing.assert_allclose(np.asarray(tephrite.norm(given, axis=1, device=device)), 20 * scale)
    assert np.isnan(tephrite.norm([[1, np.nan], [2, 3]], np.inf, axis=0, check_finite=False)).tolist() == [
        False,
        True,
    ]
    with pytest.raises(ValueError, match=r"use np\.asarray"):
        tephrite.norm(there([1, 2]), 3)


def test_a_member_that_is_not_finite_is_named(device):
    with pytest.raises(ValueError, match=r"matrix at \[1\] must not contain"):
        tephrite.svd([np.eye(2), [[1, np.inf], [0, 1]]], check_finite=False, device=device)
