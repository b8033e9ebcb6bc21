import numpy as np
import pytest
from support import assert_close, layouts, positive, random, regular

import tephrite


@pytest.mark.parametrize(
    ("of_a", "of_b"),
    [((4,), (4,)), ((), (3,)), ((3,), ()), ((2, 1), (3,)), ((1, 3), (2, 1)), ((2, 3), (2, 3)), ((1,), (1,))],
)
def test_stacks_broadcast(device, of_a, of_b):
    a, b = positive((*of_a, 5, 5)), random((*of_b, 5, 2))
    for given_a, given_b in zip(layouts(a), layouts(b), strict=True):
        for assume_a in "gen", "pos":
            assert_close(
                tephrite.solve(given_a, given_b, assume_a=assume_a, device=device), np.linalg.solve(a, b)
            )
        assert_close(tephrite.matmul(given_a, given_b, device=device), a @ b)
        assert (given_a == a).all() and (given_b == b).all()
    assert_close(tephrite.solve(a, np.arange(5), device=device), np.linalg.solve(a, np.arange(5)))


def test_the_members_of_a_fortran_stack_keep_their_places(device):
    a, b = random((2, 1, 3, 4, 4)), random((2, 5, 3, 4, 2))
    given, x = a.copy("F"), np.linalg.solve(a, b)
    lu, pivots = tephrite.lu_factor(given, device=device)
    assert_close((lu, pivots), tephrite.lu_factor(a, device=device))
    assert lu.flags.fnc
    assert_close(tephrite.lu_solve((lu, pivots), b, device=device), x)
    assert_close(tephrite.lstsq(given, b, device=device)[0], x)
    assert_close(tephrite.matmul(given[:, 0], b[:, 0], device=device), a[:, 0] @ b[:, 0])
    given[0, 0, 1] = lu[0, 0, 1] = 0
    for routine, matrix in (tephrite.solve, given), (tephrite.lu_solve, (lu, pivots)):
        with pytest.raises(tephrite.LinAlgError, match=r"at \[0, 0, 1\] is singular"):
            routine(matrix, b, device=device)


def test_a_stack_of_several_shares(device, dtype):
    a, b = regular((40000, 8, 8), dtype), random((40000, 8, 1), dtype)
    assert_close(tephrite.solve(a, b, device=device), np.linalg.solve(a, b))
    assert_close(tephrite.matmul(a, b, device=device), a @ b)


@pytest.mark.parametrize(
    ("of_a", "of_b"),
    [
        ((30, 20), (20, 10)),
        ((4,), (4,)),
        ((4,), (4, 3)),
        ((3, 4), (4,)),
        ((4,), (2, 4, 3)),
        ((2, 3, 4), (4,)),
        ((3, 0), (0, 2)),
        ((0, 3), (3, 2)),
        ((2, 3, 0), (2, 0, 2)),
    ],
)
def test_matmul(device, dtype, of_a, of_b):
    a, b = random(of_a, dtype), random(of_b, dtype, seed=1)
    for given_a in a, a.copy("F"):
        for given_b in b, b.copy("F"):
            assert_close(tephrite.matmul(given_a, given_b, device=device), a @ b)


def test_a_product_that_is_worth_a_gpu(device):
    a, b = random((700, 800)), random((800, 900))
    assert_close(tephrite.matmul(a, b.copy("F"), device=device), a @ b)


def test_matmul_keeps_numpys_types():
    large = np.array([[2**60 + 1]])
    assert_close(tephrite.matmul(large, [[1]]), large)
    for left, right in (np.float16, np.float16), (np.float32, np.int8), (np.float32, complex):
        a, b = np.ones((2, 3), left), np.ones((3, 2), right)
        assert_close(tephrite.matmul(a, b), a @ b)
    with pytest.raises(ValueError, match="cannot be multiplied"):
        tephrite.matmul(np.ones((2, 3)), np.ones((2, 3)))


def test_matmul_into_an_array(device):
    a, b = random((6, 6)), random((6, 6), seed=1)
    for out in layouts(np.full((6, 6), np.nan)):
        assert tephrite.matmul(a, b, out, device=device) is out
        assert_close(out.astype(float), a @ b)
    expected = a @ b
    assert_close(tephrite.matmul(a, b, out=a, device=device), expected)
    with pytest.raises(ValueError, match="out has"):
        tephrite.matmul(a, b, out=np.empty((2, 6, 5)))
    with pytest.raises(TypeError, match="out must be an array"):
        tephrite.matmul(a, b, out=[])


@pytest.mark.parametrize("kind", [int, float])
def test_matmul_takes_subclasses_as_plain_arrays(kind):
    a = np.eye(2, dtype=kind)
    assert type(tephrite.matmul(a.view(np.matrix), a)) is np.ndarray
    with pytest.raises(ValueError, match="masked"):
        tephrite.matmul(np.ma.masked_equal(a, 0), a)
