"""Inputs on which a solver easily returns wrong numbers without a word."""

import numpy as np
import pytest
import scipy.linalg
from support import assert_close, positive, random, regular, run_script

import tephrite


def ends_of_range(dtype):
    """Powers of two that put entries near overflow, and among the subnormal numbers."""
    limits = np.finfo(dtype)
    return 2.0 ** (limits.maxexp - 2), 2.0 ** (limits.minexp - 8)


@pytest.mark.parametrize("assume_a", [None, "gen"])
def test_a_singular_gram_matrix_gives_scipys_warning(device, assume_a):
    x = np.random.default_rng(0).standard_normal((50, 100))
    with pytest.warns(scipy.linalg.LinAlgWarning, match="singular to working precision"):
        tephrite.solve(x.T @ x, np.ones(100), assume_a=assume_a, device=device)


def test_every_member_of_a_stack_is_judged(device, dtype):
    stack = regular((2, 3, 6, 6), dtype)
    stack[1, 2, 4] *= np.finfo(dtype).eps / 100
    for routine, others in (tephrite.inv, []), (tephrite.solve, [np.ones(6, dtype)]):
        with pytest.warns(
            tephrite.LinAlgWarning, match=r"matrix at \[1, 2\] is singular to working"
        ) as caught:
            routine(stack, *others, device=device)
        assert [warning.filename for warning in caught] == [__file__]


def wilkinson(order, dtype=np.float64):
    """It is well conditioned, and doubles its last column in each step of LU."""
    a = np.eye(order, dtype=dtype) - np.tri(order, k=-1, dtype=dtype)
    a[:, -1] = 1
    return a


def test_growing_factors_give_way_to_qr(device):
    # In the second they overflow.
    for a in wilkinson(70), wilkinson(140, np.float32):
        x = random((len(a),), a.dtype)
        b = (a.astype(float) @ x).astype(a.dtype)
        assert_close(tephrite.solve(a, b, device=device), x)
        assert_close(tephrite.solve([a, a], b, device=device), np.array([x, x]))
        a[:, -1] = np.linspace(0.5, 1, len(a))
        assert_close(tephrite.inv(a.copy("F"), device=device), np.linalg.pinv(a))
    with pytest.warns(tephrite.LinAlgWarning, match="inaccurate"):
        tephrite.solve(wilkinson(70), random((70,)), overwrite_a=True, device="host")


def test_factor_objects_warn_as_solve_does(device):
    x = np.random.default_rng(0).standard_normal((50, 100))
    cases = [
        (tephrite.LU(x.T @ x, device=device), "singular to working precision"),
        (tephrite.Cholesky([[1, 1], [1, 1 + 2.0**-52]], device=device), "singular to working precision"),
        (tephrite.LU(wilkinson(70), device=device), "factors grew"),
    ]
    for factors, words in cases:
        for call, given in (factors.solve, [np.ones(factors.shape[0]) * 1j]), (factors.inv, []):
            with pytest.warns(tephrite.LinAlgWarning, match=words) as caught:
                call(*given)
            assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize("side", ["lower", "upper"])
def test_a_triangle_is_solved_by_substitution(device, declared, side):
    a = np.eye(14) - 10 * np.eye(14, k=-1 if side == "lower" else 1)
    how = {"assume_a": f"{side} triangular" if declared else None, "device": device}
    for given in a, a.copy("F"), np.array([a, a]):
        assert (tephrite.solve(given, a @ np.ones(14), **how) == 1).all()
        assert (tephrite.solve(given, a.T @ np.ones(14), transposed=True, **how) == 1).all()


def test_an_inverse_has_the_structure_of_its_matrix(device, dtype):
    a = regular((9, 9), dtype)
    for shape in (9, 9), (2, 9, 9):
        triangle = np.broadcast_to(np.tril(a[::-1]), shape)
        for how in {}, {"assume_a": "lower triangular"}:
            x = tephrite.inv(triangle, **how, device=device)
            assert not np.triu(x, 1).any()
            assert_close(x, np.linalg.inv(triangle))
        definite = positive((9, 9), dtype)
        cases = [(definite, "pos"), (definite, None), (a + a.conj().T, None), (a + a.conj().T, "her")]
        for hermitian, assume_a in cases:
            hermitian = np.broadcast_to((hermitian + hermitian.conj().T) / 2, shape)
            x = tephrite.inv(hermitian, assume_a=assume_a, device=device)
            assert (x == x.conj().swapaxes(-1, -2)).all()
            assert_close(x, np.linalg.inv(hermitian))


def test_an_indefinite_matrix_survives_the_try_at_cholesky(device, dtype):
    a, b = positive((40, 40), dtype), random((40,), dtype)
    a = (a + a.conj().T) / 2
    a[30, 39] = a[39, 30] = 3 * abs(a).max()
    assert_close(tephrite.solve(a.copy(), b, overwrite_a=True, device=device), np.linalg.solve(a, b))


def test_systems_at_the_ends_of_the_range(device, dtype):
    tall = np.array([[3, 1], [3, -2], [3, 3], [-3, 2], [3, 3], [2, -3]], dtype)
    x = np.array([0.25, 0.125], dtype)
    for scale in ends_of_range(dtype):
        with pytest.warns(tephrite.LinAlgWarning, match="overflows") if scale > 1 else np.errstate():
            assert_close(tephrite.lstsq((tall * scale)[:3:2], (tall @ x * scale)[:3:2], device=device)[0], x)
            assert_close(
                tephrite.lstsq(
                    tall * scale, (tall @ x + [0, 0, 0.5, 0, -0.5, 0]).astype(dtype) * scale, device=device
                )[0],
                x,
            )
        for a in tall[:2], np.array([[3, 2], [2, 3]], dtype), np.array([[3, 0], [3, 2]], dtype):
            a, b = a * scale, a @ x * scale
            assert_close(tephrite.solve(a, b, device=device), x)
            assert_close(tephrite.solve(a.copy(), b, overwrite_a=True, device=device), x)
            assert_close(tephrite.solve([a, a], b, device=device), np.array([x, x]))
            assert tephrite.LU(a, device=device).rcond() > 0.1
            assert_close(tephrite.LU(a, device=device).solve(b), x)


def test_a_result_that_overflows_is_reported(device, dtype):
    huge, tiny = ends_of_range(dtype)
    a, b = np.array([[2, 1], [-1, 3]], dtype), np.ones(2, dtype)
    growing = np.array([[1, 3], [-1, 3]], dtype) * huge
    calls = [
        lambda: tephrite.inv(a * tiny, device=device),
        lambda: tephrite.inv([a, a * tiny], device=device),
        lambda: tephrite.solve(np.diag(b * tiny), b, device=device),
        lambda: tephrite.LU(a * tiny, device=device).solve(b),
        lambda: tephrite.lstsq(a * tiny, b, device=device),
        lambda: tephrite.lu_solve(tephrite.lu_factor(a * tiny), b, device=device),
        lambda: tephrite.lu_solve(tephrite.lu_factor([a * tiny]), b, device=device),
        lambda: tephrite.lu_factor(growing, device=device),
        lambda: tephrite.lu_factor([growing], device=device),
        lambda: tephrite.qr(growing[:, 1:], device=device),
    ]
    for call in calls:
        with pytest.raises(tephrite.LinAlgError, match="leaves the range"):
            call()
    with pytest.warns(tephrite.LinAlgWarning, match="overflow"):
        tephrite.matmul(growing, growing, device=device)


def test_a_result_that_underflows_is_reported(device, dtype):
    huge = float(np.finfo(dtype).max) ** 0.7
    general, definite = (np.array([[2, 1], [below, 3]], dtype) * huge for below in (-1, 1))
    b = np.array([[1, 1 / huge], [1, 1 / huge]], dtype)
    calls = [
        lambda: tephrite.solve(general, b, device=device),
        lambda: tephrite.solve(np.diag(np.diag(general)), b, device=device),
        lambda: tephrite.solve([general], b, device=device),
        lambda: tephrite.solve([definite], b, assume_a="pos", device=device),
        lambda: tephrite.LU(general, device=device).solve(b),
        lambda: tephrite.lstsq(general[:, 1:], b, device=device),
        lambda: tephrite.lstsq(general[1:], b[1:], device=device),
    ]
    for call in calls:
        with pytest.raises(tephrite.LinAlgError, match="leaves the range"):
            call()
    assert not tephrite.solve(general, 0 * b, device=device).any()
    assert tephrite.lstsq(np.array([[1], [0]], dtype), np.array([0, 1], dtype), device=device)[0] == 0
    with pytest.warns(tephrite.LinAlgWarning, match="determinant underflows"):
        tephrite.det(0.1 * np.eye(400, dtype=dtype), device=device)


def test_cond_is_a_fraction_of_the_largest_singular_value(device, dtype):
    left, right = (np.linalg.qr(random(shape, dtype))[0] for shape in [(30, 8), (8, 8)])
    a, b = (left * np.logspace(3, 0, 8).astype(dtype)) @ right, random((30,), dtype)
    assert_close(
        tephrite.lstsq(a, b, cond=0.8e-3, device=device)[2], scipy.linalg.lstsq(a, b, cond=0.8e-3)[2]
    )
    noise = np.array([[1, 1e-17], [2, 1e-17], [3, -2e-17], [4, 1e-17]], dtype)
    for given, cond in (a, 1.01e-3), (a.T, 1.01e-3), (noise, 1e-10):
        assert tephrite.lstsq(given, b[: len(given)], cond=cond, device=device)[2] == min(given.shape) - 1


def test_a_long_fit_in_single_precision_has_full_rank(device):
    noise = random((1_000_000,))
    a = np.stack([np.ones_like(noise), 300 + 0.1 * noise], 1).astype(np.float32)
    x = tephrite.lstsq(a, (a.astype(float) @ [-600, 2]).astype(np.float32), device=device)[0]
    np.testing.assert_allclose(x, [-600, 2], rtol=1e-2)
    a[:, 1] = 300.1
    assert tephrite.lstsq(a, a[:, 0], device=device)[2] == 1


def test_determinants_keep_the_digits_of_their_pivots(device):
    assert tephrite.det([2 * np.eye(3), 7 * np.eye(3)], device=device).tolist() == [8, 343]
    beyond_single = np.diag(np.full(8, 2.0**100, np.float32))
    assert (
        tephrite.det(beyond_single, device=device) == tephrite.det([beyond_single], device=device) == 2.0**800
    )
    assert tephrite.det([np.diag([2.0**-1030 * 1j, 2.0**1000])], device=device) == 2.0**-30 * 1j
    growing = np.array([[1, 3], [-1, 3]]) * 2.0**1022
    for a in growing, [growing]:
        assert_close(
            np.ravel(tephrite.slogdet(a, device=device)), np.array([1, np.log(6) + 2044 * np.log(2)])
        )
    assert tephrite.slogdet([[np.inf, 1], [1, 1]], device=device) == (1, np.inf)


def test_the_determinant_of_a_triangle_is_the_product_of_its_diagonal(device):
    lower = np.tril(random((100, 100)))
    for a in lower, lower.T, [lower, lower.T]:
        np.testing.assert_allclose(tephrite.det(a, device=device), np.diag(lower).prod(), rtol=1e-13)


def test_cholesky_factors_may_have_a_negative_diagonal(device):
    r = np.array([[-2.0, 1], [0, 3]])
    for factor in r, r[None]:
        assert (tephrite.cho_solve((factor, False), r.T @ r @ [1, 2], device=device) == [1, 2]).all()


def test_single_factors_do_not_round_a_double_right_hand_side(device):
    a, x = np.float32([[4, 2], [2, 5]]), np.array([1 + 2.0**-40, 1e-300])
    for factors in tephrite.LU(a, device=device), tephrite.Cholesky(a, device=device):
        assert_close(factors.solve(a @ x), x)
        assert_close(factors.solve(a @ x * 1e200j), x * 1e200j)


def test_notices_are_shown_once(tmp_path):
    script = """
        import warnings
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            for _ in range(2):
                tephrite.solve([[2, 1], [3, 4]], [1, 1])
        print(*(warning.message for warning in caught), sep="\\n")
    """
    tuning = tmp_path / "tuning.toml"
    tuning.write_text("not TOML")
    said = run_script(script, TEPHRITE_DEVICE="0", TEPHRITE_TEST_HIDE_FP64="1", TEPHRITE_TUNING=str(tuning))
    assert [("tuning file is not used" in said), said.count("has no FP64")] == [True, 1]


def test_a_full_device_leaves_the_work_to_the_cpu_unless_it_is_demanded():
    script = """
        import warnings
        a = np.random.default_rng(0).standard_normal((1500, 1500))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                print(np.allclose(a @ tephrite.solve(a, a[0]), a[0]), np.allclose(a @ tephrite.inv(a), np.eye(1500)))
            except MemoryError:
                print("refused")
        print(sum("too little free memory" in str(warning.message) for warning in caught))
    """
    full = {"TEPHRITE_DEVICE": "0", "TEPHRITE_TEST_FAIL": "allocation:1"}
    assert run_script(script, **full, TEPHRITE_PLACEMENT="auto").split() == ["True", "True", "1"]
    assert run_script(script, **full, TEPHRITE_PLACEMENT="device").split() == ["refused", "1"]


def test_work_is_done_where_threads_cannot_start(device):
    script = """
        import warnings
        a = np.random.default_rng(0).standard_normal((600, 600))
        warnings.simplefilter("ignore")
        x = tephrite.solve(a, a[0])
        print(np.allclose(a @ x, a[0]), np.allclose(tephrite.matmul(a, a), a @ a), tephrite.dda(grid=4).converged)
    """
    # No system has the memory for such a stack.
    assert run_script(script, TEPHRITE_DEVICE=device, RUST_MIN_STACK=str(1 << 60)) == "True True True"


@pytest.mark.parametrize(
    ("rows", "dtype", "expected"),
    [
        ([[0, 2.0**1023], [2.0**-1060, 0]], np.float64, -(2.0**-37)),
        ([[0, 2.0**127], [2.0**-140, 0]], np.float32, -(2.0**-13)),
        ([[2.0**126, 1], [1, 2.0**-125 + 2.0**-147]], np.float32, 1 + 2.0**-21),
        ([[2.0**700, 2.0**700], [2.0**-700, 2.0**-699]], np.float64, 1),
        ([[2.0**80, 2.0**80], [2.0**-80, 2.0**-79]], np.complex64, 1),
    ],
)
def test_a_determinant_keeps_entries_at_both_ends_of_the_range(device, rows, dtype, expected):
    a = np.array(rows, dtype)
    assert [tephrite.det(x, device=device) for x in (a, a.T)] == [expected] * 2
    assert tephrite.det(np.stack([a, a.T]), device=device).tolist() == [expected] * 2


def test_scaling_away_from_overflow_costs_no_small_entry_its_digits(device):
    assert tephrite.LDL(np.diag([1e308, -1e-320]), device=device).inertia == (1, 1, 0)
    b = np.float32([1e38, 1.2345678e-37])
    assert tephrite.solve(np.float32([[0, 1], [1, 0]]), b, device=device).tolist() == b[::-1].tolist()
