"""Mixed precision, refinement, and a status for each matrix."""

import numpy as np
import pytest
import scipy.linalg
from support import assert_close, back, positive, random, regular

import tephrite


@pytest.fixture(params=["NumPy's", "ours"])
def kind(request, there):
    """Makes an array of this kind, and takes a result of that kind."""
    return (there, back) if request.param == "ours" else (np.asarray, lambda result: result)


def test_mixed_precision_reaches_double(device, kind):
    (give, take), a, b = kind, regular((40, 40)), random((40, 2))
    x, report = tephrite.solve(give(a), b, effort="mixed", return_report=True, device=device)
    assert_close(take(x), np.linalg.solve(a, b))
    assert (report.method, report.mixed, report.forward_error) == ("lu", True, None) and report.steps > 0
    # Single precision cannot tell these rows apart.
    _, report = tephrite.solve(
        give([[1, 1], [1 + 1e-10, 1 - 1e-10]]), [1, 2], effort="mixed", return_report=True
    )
    assert not report.mixed and report.rcond == pytest.approx(5e-11, rel=0.1)


def test_refinement_bounds_the_error_of_each_column(device, kind):
    (give, take), a = kind, np.array([scipy.linalg.pascal(9)[::-1], (np.eye(9) + np.eye(9, k=1))[::-1]])
    exact = np.arange(1.0, 55).reshape(3, 1, 9, 2)
    x, report = tephrite.solve(give(a), a @ exact, effort="refined", return_report=True, device=device)
    error = np.abs(take(x) - exact).max(-2) / exact.max(-2)
    assert report.forward_error.shape == report.backward_error.shape == (3, 2, 2)
    assert (error <= report.forward_error).all() and (report.backward_error < 1e-15).all()
    assert (report.forward_error[:, 1] < 1e-13).all() and (report.forward_error[:, 0] > 1e-12).all()
    with pytest.raises(ValueError, match="effort must be"):
        tephrite.solve(a, exact, effort="great")


def test_a_member_that_fails_gets_a_status_and_spoils_no_other(device, kind):
    (give, take), good = kind, positive((2, 2))
    stack = np.array([[good, [[1, 2], [2, 4]]], [[[1, np.nan], [0, 1]], good * 1e-320]])
    for routine, others, expected in (tephrite.solve, [[1, 1]], [1, 1]), (tephrite.inv, [], np.eye(2)):
        for given in stack, stack.copy("F"):
            x, status = take(routine(give(given), *others, return_status=True, device=device))
            assert status.tolist() == [[0, 2], [-1, -2]] and np.isnan(x[status != 0]).all()
            assert_close(x[0, 0], np.linalg.solve(good, expected))
        x, status = take(routine(give(stack[0, 1]), *others, return_status=True, device=device))
        assert status == 2 and np.isnan(x).all()


@pytest.mark.parametrize("members", [np.s_[:], 1])
def test_factorizations_and_substitutions_have_statuses(device, kind, members):
    (give, take), how = kind, {"return_status": True, "device": device}
    a, expected = np.array([[[4.0, 2], [2, 2]], [[1, 1], [1, 1]]])[members], np.array([0, 2])[members]
    lu, pivots, status = tephrite.lu_factor(give(a), **how)
    assert (status == expected).all() and np.isfinite(take(lu)).all()
    cases = [
        (tephrite.cholesky(give(a), **how), [[2, 1], [0, 1]]),
        (tephrite.lu_solve((lu, pivots), [6, 4], **how), [1, 1]),
        (tephrite.solve_triangular(lu, [6, 1], **how), [1, 1]),
    ]
    for result, first in cases:
        x, status = take(result)
        assert (
            (status == expected).all()
            and np.isnan(x[expected != 0]).all()
            and (x[expected == 0] == first).all()
        )


def test_a_member_that_is_not_finite_has_a_status_in_every_function(device):
    stack, b = np.stack([2 * np.eye(2), np.full((2, 2), np.nan)]), np.ones(2)
    options = {"return_status": True, "device": device}
    *factors, status = tephrite.lu_factor(stack, **options)
    found = [
        tephrite.cholesky(stack * 2, **options),
        tephrite.lu_solve(factors, b, **options),
        tephrite.solve_triangular(stack, b, **options),
    ]
    assert [list(status), *(list(status) for _, status in found)] == [[0, -1]] * 4
    assert [x[0].flat[0] for x, _ in found] == [2, 0.5, 0.5] and all(np.isnan(x[1]).all() for x, _ in found)
    for b, status in ([1e300, 1], -2), ([np.inf, 1], -1), ([2.0**-1000, 0], 0):
        x, found = tephrite.solve_triangular(2.0**-1000 * np.eye(2), b, **options)
        assert found == status and (np.isnan(x).all() if status else x.tolist() == [1, 0])
