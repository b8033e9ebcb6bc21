import numpy as np
import pytest
import scipy.linalg
from support import assert_close, layouts, positive, random, regular

import tephrite


def test_solve_in_every_layout(device, dtype):
    a = regular((70, 70), dtype)
    for b in random((70,), dtype), random((70, 3), dtype):
        for given_a, given_b in zip(layouts(a), layouts(b), strict=True):
            assert_close(tephrite.solve(given_a, given_b, device=device), scipy.linalg.solve(a, b))
            assert (given_a == a).all() and (given_b == b).all()


@pytest.mark.parametrize(
    "assume_a",
    ["gen", "pos", "sym", "her", "diagonal", "tridiagonal", "upper triangular", "lower triangular"],
)
@pytest.mark.parametrize("lower", [False, True])
def test_only_the_assumed_entries_count(device, assume_a, lower):
    a, b = random((9, 9), complex) + 9 * np.eye(9), random((9, 2), complex)
    np.fill_diagonal(a, a.diagonal().real)
    how = {"assume_a": assume_a, "lower": lower}
    inverse = scipy.linalg.solve(a, np.eye(9), **how)
    assert_close(tephrite.inv(a, **how, device=device), inverse)
    assert_close(tephrite.solve(a, b, **how, device=device), inverse @ b)
    assert_close(tephrite.solve(a, b, **how, transposed=True, device=device), inverse.T @ b)


def test_lists_integers_and_mixed_types():
    a = [[2, 1], [4, 4]]
    assert_close(tephrite.solve(a, [4, 12]), np.array([1.0, 2.0]))
    assert_close(tephrite.solve(np.int8(a), [True, False]), np.array([1.0, -1.0]))
    assert_close(tephrite.solve(np.float16(a), np.float16([4, 12])), np.float32([1, 2]))
    assert_close(tephrite.solve(np.float32(a), [4j, 12j]), np.array([1j, 2j]))
    assert_close(tephrite.solve(2, 3), scipy.linalg.solve(2, 3))
    assert_close(tephrite.det(a), np.float64(4))


def test_inverses_and_determinants(device, dtype):
    for shape in (1, 1), (40, 40), (2, 3, 6, 6):
        a = regular(shape, dtype)
        for given in layouts(a)[:3]:
            assert_close(tephrite.inv(given, device=device), scipy.linalg.inv(a))
            assert_close(tephrite.slogdet(given, device=device), np.linalg.slogdet(a))
            ours, theirs = (
                tephrite.det(given, device=device),
                scipy.linalg.det(a.astype(np.result_type(a, float))),
            )
            assert ours.dtype == theirs.dtype
            np.testing.assert_allclose(ours, theirs, rtol=1000 * np.finfo(dtype).eps)
            assert (given == a).all()


def test_a_determinant_that_overflows_gives_a_warning():
    a = np.diag([1e200, -1e200])
    for given in a, [a]:
        with pytest.warns(tephrite.LinAlgWarning, match="use slogdet"):
            assert tephrite.det(given) == -np.inf


def test_singular_matrices(device):
    singular = np.array([[1.0, 2], [2, 4]])
    for call in tephrite.inv, lambda a, device: tephrite.solve(a, [1, 1], device=device):
        with pytest.raises(np.linalg.LinAlgError, match="singular: the pivot of column 2"):
            call(singular, device=device)
        with pytest.raises(tephrite.LinAlgError, match=r"matrix at \[1\] is singular: the pivot of column 2"):
            call([np.eye(2), singular], device=device)
    with pytest.raises(tephrite.LinAlgError, match="not positive definite"):
        tephrite.solve(-np.eye(2), [1, 1], assume_a="pos", device=device)
    for a in singular, np.array([singular, -np.eye(2)[::-1]]):
        assert_close(tephrite.slogdet(a, device=device), np.linalg.slogdet(a))
        assert_close(tephrite.det(a, device=device), np.linalg.det(a))


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("assume_a", ["gen", "pos"])
def test_an_ill_conditioned_matrix_gives_a_warning(device, overwrite, assume_a):
    for routine, others in (tephrite.solve, [[1, 1]]), (tephrite.inv, []):
        with pytest.warns(tephrite.LinAlgWarning, match="rcond = 1e-20") as caught:
            routine(np.diag([1, 1e-20]), *others, overwrite_a=overwrite, assume_a=assume_a, device=device)
        assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("assume_a", ["gen", "pos"])
def test_the_warning_begins_at_the_unit_roundoff_in_any_direction(device, dtype, assume_a):
    for place, scale in (0, 1), (77, np.finfo(dtype).tiny ** 0.6), (199, np.finfo(dtype).max ** 0.7):
        diagonal = np.full(200, scale, dtype)
        diagonal[place] *= np.finfo(dtype).eps
        tephrite.solve(np.diag(diagonal), diagonal, assume_a=assume_a, device=device)
        diagonal[place] /= 4
        with pytest.warns(tephrite.LinAlgWarning):
            tephrite.solve(np.diag(diagonal), diagonal, assume_a=assume_a, device=device)


@pytest.mark.parametrize("value", [np.nan, np.inf, complex(0, -np.inf)])
def test_entries_that_are_not_finite_are_refused(device, value):
    for place in (0, 0), (3, 250), (299, 299):
        a = positive((300, 300), np.result_type(value))
        a[place] = value if place[0] != place[1] else abs(value)
        for how in {}, {"assume_a": "pos"}, {"overwrite_a": True}:
            with pytest.raises(ValueError, match="infs or NaNs"):
                tephrite.solve(a, np.ones(300), **how, device=device)
    for routine in (
        tephrite.inv,
        tephrite.det,
        tephrite.lu_factor,
        tephrite.cholesky,
        tephrite.qr,
        tephrite.LU,
    ):
        with pytest.raises(ValueError, match="infs or NaNs"):
            routine(a, device=device)
    with pytest.raises(ValueError, match="infs or NaNs"):
        tephrite.solve(np.eye(2), [1, value], device=device)


def test_the_last_entry_of_a_large_matrix_is_checked():
    a = np.zeros((3000, 3000), np.float32)
    a[-1, -1] = np.nan
    with pytest.raises(ValueError, match="infs or NaNs"):
        tephrite.lu_factor(a)


def test_empty_matrices(device):
    for shape in (0, 0), (0, 3, 3), (2, 0, 0):
        a = np.zeros(shape)
        b = np.zeros((*shape[:-1], 2))
        assert_close(tephrite.solve(a, b, device=device), np.linalg.solve(a, b))
        assert_close(tephrite.inv(a, device=device), np.linalg.inv(a))
        assert_close(tephrite.det(a, device=device), np.linalg.det(a))
        assert_close(tephrite.cholesky(a, device=device), np.linalg.cholesky(a))
        assert_close(tephrite.qr(a, device=device), np.linalg.qr(a))
        assert_close(tephrite.lu_solve(tephrite.lu_factor(a, device=device), b, device=device), b)
    assert tephrite.solve(np.eye(3), np.zeros((3, 0)), device=device).shape == (3, 0)


@pytest.mark.parametrize(
    ("a", "b", "error", "words"),
    [
        (np.ones((2, 3)), np.ones(2), ValueError, "square, not 2 x 3"),
        (np.eye(2), np.ones(3), ValueError, "has 2 rows"),
        (np.ones(2), np.ones(2), ValueError, "expected a matrix"),
        (np.ones((2, 3, 3)), np.ones((4, 3, 1)), ValueError, "do not broadcast"),
        ([["1"]], [1], TypeError, "list that converts to dtype <U1"),
        (np.eye(2, dtype=np.longdouble), np.ones(2), TypeError, "at most double"),
        (np.ma.masked_equal(np.eye(2), 0), np.ones(2), ValueError, "masked"),
    ],
)
def test_bad_arguments(a, b, error, words):
    with pytest.raises(error, match=words):
        tephrite.solve(a, b)


def test_bad_choices():
    with pytest.raises(ValueError, match="assume_a must be one of"):
        tephrite.solve([[1]], [1], assume_a="nice")
    with pytest.raises(ValueError, match="no such card"):
        tephrite.solve([[1]], [1], device="no such card")
