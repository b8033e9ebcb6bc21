"""Every function takes DeviceArrays, and gives what it gives for NumPy's."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
import scipy.stats
from support import assert_close, back, positive, random, regular

import tephrite

EXAMPLES = Path(__file__).parents[3] / "examples" / "python"
GENERAL = [
    lambda a, b, **how: tephrite.solve(a, b, **how),
    lambda a, b, **how: tephrite.solve(a, b, transposed=True, **how),
    lambda a, b, **how: tephrite.solve(a, b, assume_a="tridiagonal", **how),
    lambda a, b, **how: tephrite.solve(a, b, assume_a="diagonal", **how),
    lambda a, b, **how: tephrite.inv(a, **how),
    lambda a, b, **how: tephrite.det(a, **how),
    lambda a, b, **how: tuple(tephrite.slogdet(a, **how)),
    lambda a, b, **how: tephrite.lu(a, **how),
    lambda a, b, **how: tephrite.lu(a[..., :4], p_indices=True, **how),
    lambda a, b, **how: tephrite.lu(a[..., :4, :], permute_l=True, **how),
    lambda a, b, **how: tephrite.lu_solve(tephrite.lu_factor(a, **how), b, 1, **how),
    lambda a, b, **how: tephrite.solve_triangular(a, b, **how),
    lambda a, b, **how: tephrite.solve_triangular(a * 0.1, b, "T", True, True, **how),
    lambda a, b, **how: tephrite.qr(a[..., :4], **how),
    lambda a, b, **how: tephrite.qr(a, mode="raw", **how),
    lambda a, b, **how: tephrite.qr_multiply(a, b, "left", **how),
    lambda a, b, **how: tephrite.lstsq(a[..., :4], b, **how),
    lambda a, b, **how: tephrite.qr(a, pivoting=True, **how),
    lambda a, b, **how: tephrite.svdvals(a[..., :4, :], **how),
    lambda a, b, **how: tephrite.pinv(a[..., :4], return_rank=True, **how),
    lambda a, b, **how: tephrite.polar(a[..., :4], **how),
    lambda a, b, **how: tephrite.matrix_rank(a, **how),
    lambda a, b, **how: tephrite.cond(a, **how),
    lambda a, b, **how: tephrite.cond(a, 1, **how),
    lambda a, b, **how: tephrite.norm(a, **how),
    lambda a, b, **how: tephrite.norm(a, 1, axis=0, **how),
    lambda a, b, **how: tephrite.norm(a, -np.inf, axis=(-1, -2), keepdims=True, **how),
]
HERMITIAN = [
    lambda a, b, **how: tephrite.solve(a, b, **how),
    lambda a, b, **how: tephrite.solve(a, b, assume_a="pos", **how),
    lambda a, b, **how: tephrite.inv(a, **how),
    lambda a, b, **how: tephrite.cholesky(a, **how),
    lambda a, b, **how: tephrite.cho_solve(tephrite.cho_factor(a, True, **how), b, **how),
    lambda a, b, **how: tephrite.pinvh(a, **how),
    lambda a, b, **how: tephrite.ldl(a, **how),
    lambda a, b, **how: tephrite.ldl(a, lower=False, **how),
    lambda a, b, **how: tephrite.eigvalsh(a, subset_by_index=[1, 3], **how),
    lambda a, b, **how: tephrite.eigvalsh(a, a + np.eye(6), **how),
]


@pytest.mark.parametrize(("of_a", "of_b"), [((6, 6), (6,)), ((6, 6), (2, 6, 3)), ((2, 1, 6, 6), (3, 6, 2))])
def test_results_stay_on_the_device(there, of_a, of_b):
    b = random(of_b)
    for a, calls in (regular(of_a) + 9 * np.eye(6), GENERAL), (positive(of_a), HERMITIAN):
        # The second has gaps between all of its entries, and the third between its columns.
        padded = np.pad(a, [(0, 0)] * (a.ndim - 2) + [(1, 2)] * 2).swapaxes(-1, -2).copy()
        kept = [there(a), there(np.repeat(a, 2, -1))[..., ::2], there(padded).mT[..., 1:7, 1:7]]
        for call in calls:
            expected = call(a, b, device="host")
            for given_a, given_b in zip(kept, [there(b), b, there(b)], strict=True):
                assert_close(back(call(given_a, given_b)), expected)
        assert_close(back(kept), [a] * 3)


def test_eigenvectors_stay_on_the_device(there):
    for a in positive((6, 6)), positive((3, 6, 6)):
        w, v = back(tephrite.eigh(there(a)))
        assert_close(a @ v, v * w[..., None, :])


def test_a_view_that_may_be_overwritten_takes_the_result(there):
    a, b = positive((8, 8)), random((5, 2))
    for routine in tephrite.cholesky, tephrite.inv, lambda a, **how: tephrite.lu_factor(a, **how)[0]:
        kept, expected = there(a), a.copy()
        view, expected[2:7, 2:7] = kept[2:7, 2:7], routine(a[2:7, 2:7])
        assert routine(view, overwrite_a=True) is view
        assert_close(back(kept), expected)
    kept = there(a)
    x = tephrite.solve(kept[:5, :5], kept[:5, 3:6], overwrite_a=True, overwrite_b=True)
    assert_close(back(x), np.linalg.solve(a[:5, :5], a[:5, 3:6]))
    sides = there(b)
    tephrite.solve_triangular(there(a[:5, :5]), sides, overwrite_b=True)
    assert_close(back(sides), np.linalg.solve(np.triu(a[:5, :5]), b))


@pytest.mark.parametrize("kind", [tephrite.LU, tephrite.Cholesky, tephrite.LDL])
def test_factor_objects(device, there, kind):
    a, b = positive((9, 9)), random((2, 9, 3))
    ours, theirs = kind(there(a)), kind(a, device=device)
    for name in {"inv", "lower", "upper", "middle", "det"} & {*dir(kind)}:
        assert_close(back(getattr(ours, name)()), getattr(theirs, name)())
    for factors, given in (ours, b), (ours, there(b)), (theirs, there(b)):
        assert_close(back(factors.solve(given)), np.linalg.solve(a, b))
    assert_close(back(ours.solve(there(1j * b[0, :, 0]))), np.linalg.solve(a, 1j * b[0, :, 0]))


def test_the_members_of_a_stack_are_judged_as_they_would_be_alone(there):
    growing = np.eye(30) - np.tri(30, k=-1)
    growing[:, -1] = np.linspace(0.5, 1, 30)
    a, x = regular((30, 30)), random((30, 1))
    stack = np.array([a, np.triu(a[::-1]), np.tril(a[::-1]), a * 1e-300, growing, positive((30, 30))])
    found, report = tephrite.solve(there(stack), there(stack @ x), return_report=True)
    assert_close(back(found), np.array([x] * 6))
    assert report.method[:5].tolist() == ["lu", "substitution", "substitution", "lu", "qr"]
    np.testing.assert_allclose(report.rcond[:4], [tephrite.LU(each).rcond() for each in stack[:4]], rtol=0.5)
    assert_close(back(tuple(tephrite.slogdet(there(stack)))), np.linalg.slogdet(stack))
    stack[0, 3] *= 1e-20
    with pytest.warns(tephrite.LinAlgWarning, match=r"matrix at \[0\] is singular to working"):
        tephrite.inv(there(stack))


def test_an_inverse_has_the_symmetry_of_its_matrix(device, there):
    a = regular((5, 5), complex)
    stack = np.array([a + a.T, a + a.conj().T, a])
    for x in back(tephrite.inv(there(stack))), tephrite.inv(stack, device=device):
        assert_close(x, np.linalg.inv(stack))
        assert (x[0] == x[0].T).all() and (x[1] == x[1].conj().T).all()


def test_the_blocked_lu_example(there):
    a = random((70, 70))
    kept = there(a)
    pivots = runpy.run_path(EXAMPLES / "blocked_lu.py")["blocked_lu"](kept, width=32)
    assert_close((back(kept), pivots), scipy.linalg.lu_factor(a))


def test_the_gaussian_process_example(device, monkeypatch):
    example, points = runpy.run_path(EXAMPLES / "gaussian_process.py"), random((40,))
    monkeypatch.setattr(tephrite, "to_device", lambda a, move=tephrite.to_device: move(a, device))
    among, between = (example["covariances"](points, others, 1) for others in (points, np.arange(3.0)))
    means, variances, likelihood = example["predict"](among, between, np.sin(points), 0.1)
    noisy = among + 0.1 * np.eye(40)
    assert_close(means, between.T @ np.linalg.solve(noisy, np.sin(points)))
    np.testing.assert_allclose(variances, 1 - np.diag(between.T @ np.linalg.solve(noisy, between)))
    assert likelihood == pytest.approx(scipy.stats.multivariate_normal(cov=noisy).logpdf(np.sin(points)))


@pytest.mark.parametrize("name", ["blocked_lu.py", "gaussian_process.py"])
def test_the_examples_run(name, capsys):
    runpy.run_path(EXAMPLES / name, run_name="__main__")
    assert capsys.readouterr().out
