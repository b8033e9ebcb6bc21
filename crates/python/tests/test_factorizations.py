import numpy as np
import pytest
import scipy.linalg
from support import assert_close, layouts, positive, random, regular

import tephrite


@pytest.mark.parametrize("shape", [(50, 50), (30, 7), (7, 30), (3, 5, 5), (2, 6, 4)])
def test_lu_has_lapacks_factors(device, dtype, shape):
    a = random(shape, dtype)
    for given in layouts(a)[:3]:
        assert_close(tephrite.lu_factor(given, device=device), scipy.linalg.lu_factor(a))
        assert (given == a).all()


@pytest.mark.parametrize("shape", [(50, 50), (3, 5, 5)])
def test_scipys_factors_serve(device, dtype, shape):
    b = random((*shape[:-1], 2), dtype)
    lu = scipy.linalg.lu_factor(regular(shape, dtype))
    for trans in 0, 1, 2:
        assert_close(tephrite.lu_solve(lu, b, trans, device=device), scipy.linalg.lu_solve(lu, b, trans))
    a = positive(shape, dtype)
    for lower in False, True:
        c = scipy.linalg.cho_factor(a, lower)
        assert_close(tephrite.cho_solve(c, b, device=device), np.linalg.solve(a, b))


@pytest.mark.parametrize("shape", [(50, 50), (3, 5, 5)])
@pytest.mark.parametrize("lower", [False, True])
def test_cholesky_reads_one_triangle(device, dtype, shape, lower):
    a, b = positive(shape, dtype), random((*shape[:-1], 2), dtype)
    half = np.tril(a) + np.triu(random(shape, dtype), 1) if lower else np.triu(a)
    for given in layouts(half)[:3]:
        assert_close(tephrite.cholesky(given, lower, device=device), scipy.linalg.cholesky(a, lower))
        c = tephrite.cho_factor(given, lower, device=device)
        assert_close(tephrite.cho_solve(c, b, device=device), np.linalg.solve(a, b))


def test_failures(device):
    with pytest.warns(tephrite.LinAlgWarning, match="column 2 is zero"):
        lu = tephrite.lu_factor([[1, 2], [2, 4]], device=device)
    with pytest.raises(tephrite.LinAlgError, match="column 2 is zero"):
        tephrite.lu_solve(lu, [1, 1], device=device)
    with pytest.raises(tephrite.LinAlgError, match=r"at \[1\] is not positive definite"):
        tephrite.cholesky([np.eye(2), -np.eye(2)], device=device)
    for pivots in [0, 2], [-1, 1], [0.0, 1.0], [0]:
        with pytest.raises(ValueError, match="pivots"):
            tephrite.lu_solve((np.eye(2), pivots), [1, 1], device=device)
    with pytest.raises(ValueError, match="trans must be 0, 1 or 2"):
        tephrite.lu_solve((np.eye(2), [0, 1]), [1, 1], 3, device=device)


def test_an_lu_object(device, dtype):
    a, b = regular((30, 30), dtype), random((30,), dtype)
    lu = tephrite.LU(a, device=device)
    packed = scipy.linalg.lu_factor(a)
    assert_close((lu.upper(), lu.pivots), (np.triu(packed[0]), packed[1]))
    assert_close(lu.lower(), np.tril(packed[0], -1) + np.eye(30, dtype=dtype))
    assert_close(lu.solve(b, trans=2), scipy.linalg.lu_solve(packed, b, 2))
    assert_close(lu.inv(), np.linalg.inv(a))
    assert 0.999 < lu.rcond() * np.linalg.cond(a, 1).real < 3
    assert (lu.shape, lu.dtype, lu.zero_pivot) == ((30, 30), dtype, None)
    complex_b = random((2, 30, 3), np.result_type(dtype, np.complex64))
    assert_close(lu.solve(complex_b), np.linalg.solve(a, complex_b))
    assert_close(lu.solve(complex_b[0, :, 0]), np.linalg.solve(a, complex_b[0, :, 0]))


def test_a_cholesky_object(device, dtype):
    a, b = positive((30, 30), dtype), random((30, 2), dtype)
    for factor in (
        tephrite.Cholesky(np.triu(a), device=device),
        tephrite.Cholesky(np.tril(a), True, device=device),
    ):
        assert_close(factor.lower(), np.linalg.cholesky(a))
        assert_close(factor.solve(b), np.linalg.solve(a, b))
        assert_close(factor.slogdet(), np.linalg.slogdet(a))


def test_factors_stay_on_their_device(device):
    # Large enough for a GPU to gain.
    a = regular((1500, 1500))
    lu, expected = tephrite.LU(a, device=device), np.linalg.solve(a, np.ones(1500))
    a[...] = np.nan
    assert_close(lu.solve(np.ones(1500)), expected)
    assert lu.device is None if device == "host" else lu.device in tephrite.devices()
    assert tephrite.LU(np.eye(1500), device=lu.device or "host").device == lu.device
    assert tephrite.LU([[1, 2], [2, 4]], device=device).zero_pivot == 1
    with pytest.raises(ValueError, match="LU takes one matrix"):
        tephrite.LU(np.ones((2, 2, 2)))


@pytest.mark.parametrize("shape", [(20, 20), (30, 7), (7, 30)])
@pytest.mark.parametrize("mode", ["full", "economic", "r", "raw"])
def test_qr_has_lapacks_factors(device, dtype, shape, mode):
    a = random(shape, dtype)
    for given in layouts(a)[:2]:
        assert_close(tephrite.qr(given, mode=mode, device=device), scipy.linalg.qr(a, mode=mode))
        assert (given == a).all()


def test_qr_takes_stacks_and_numpys_modes():
    a = random((2, 5, 3))
    for mode in "reduced", "complete":
        assert_close(tephrite.qr(a, mode=mode), np.linalg.qr(a, mode))
    with pytest.raises(TypeError, match="write mode='r'"):
        tephrite.qr(a, "r")


@pytest.mark.parametrize("shape", [(40, 7), (7, 40), (7, 7)])
def test_least_squares(device, dtype, shape):
    a = regular(shape, dtype) if shape[0] == shape[1] else random(shape, dtype)
    for b in random(shape[:1], dtype), random((shape[0], 3), dtype):
        x, residues, rank, _ = tephrite.lstsq(a, b, device=device)
        expected = scipy.linalg.lstsq(a, b)
        assert_close(x, expected[0])
        assert rank == expected[2] and np.shape(residues) == np.shape(expected[1])
        np.testing.assert_allclose(residues, expected[1], rtol=1000 * np.finfo(dtype).eps)


def test_least_squares_of_stacks(device):
    a, b = random((2, 1, 9, 4)), random((3, 9, 2))
    x, residues, rank, values = tephrite.lstsq(a, b, device=device)
    assert_close(x, np.linalg.pinv(a) @ b)
    assert_close(values, np.linalg.svd(a, compute_uv=False).repeat(3, 1))
    assert_close(residues, ((a @ x - b) ** 2).sum(-2))
    assert rank.tolist() == [[4] * 3] * 2


@pytest.mark.parametrize("driver", [None, "gelss", "gelsy"])
def test_least_squares_drops_what_scipy_does(device, driver):
    a = random((9, 3))
    a[:, 2] = a[:, 0] + 1e-6 * a[:, 2]
    assert tephrite.lstsq(a, np.ones(9), lapack_driver=driver, device=device)[2] == 3
    ours = tephrite.lstsq(a, np.ones(9), cond=1e-4, lapack_driver=driver, device=device)
    theirs = scipy.linalg.lstsq(a, np.ones(9), cond=1e-4, lapack_driver=driver)
    assert_close(ours[0], theirs[0])
    assert (ours[1].size, ours[2]) == (0, theirs[2])
    assert ours[3] is None if driver == "gelsy" else np.allclose(ours[3], theirs[3])


def test_least_squares_judges_the_rank_whatever_the_units(device):
    groups, times = np.eye(3)[np.arange(12) % 3], 1e18 + 1e15 * np.arange(12)
    a, b = np.column_stack([np.ones(12), groups, times]), groups @ [1, 2, 3] + np.arange(12)
    x, residues, rank, _ = tephrite.lstsq(a, b, device=device)
    assert (rank, residues.shape) == (4, (0,))
    np.testing.assert_allclose(a @ x, b, atol=1e-9)
