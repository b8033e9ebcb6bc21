"""eigh and eigvalsh, beside SciPy's."""

import numpy as np
import pytest
import scipy.linalg
from support import assert_close, layouts, positive, random, run_script

import tephrite

SUBSETS = [{}, {"subset_by_index": [2, 6]}, {"subset_by_value": [-1.5, np.inf]}]


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def hermitian(shape, dtype=np.float64):
    a = random(shape, dtype, seed=1)
    return a + adjoint(a)


def half(a, lower):
    """One triangle, with rubbish in the other."""
    return np.where(np.tri(a.shape[-1], dtype=bool), a, 7) if lower else adjoint(half(a, True))


def assert_as_scipy(a, b=None, *, device, lower=True, **choices):
    """The vectors are SciPy's but for a phase each, so they are held to their equations."""
    given = [None if each is None else half(each, lower) for each in (a, b)]
    w, v = tephrite.eigh(*given, lower=lower, device=device, **choices)
    their_w, their_v = scipy.linalg.eigh(*given, lower=lower, **choices)
    assert_close(w, their_w)
    assert_close(tephrite.eigvalsh(*given, lower=lower, device=device, **choices), their_w)
    assert (v.shape, v.dtype) == (their_v.shape, their_v.dtype)
    b, form = np.eye(a.shape[-1], dtype=a.dtype) if b is None else b, choices.get("type", 1)
    scaled = v * w[..., None, :]
    assert_close(*[(a @ v, b @ scaled), (a @ b @ v, scaled), (b @ a @ v, scaled)][form - 1])
    gram = adjoint(v) @ (np.linalg.solve(b, v) if form == 3 else b @ v)
    assert_close(gram, np.broadcast_to(np.eye(v.shape[-1], dtype=v.dtype), gram.shape))


@pytest.mark.parametrize("lower", [True, False])
def test_values_and_vectors(device, dtype, lower):
    for subset in SUBSETS:
        assert_as_scipy(hermitian((37, 37), dtype), lower=lower, device=device, **subset)


@pytest.mark.parametrize("form", [1, 2, 3])
def test_generalized_problems(device, form):
    a, b = hermitian((20, 20), complex), positive((20, 20), complex) / 300
    for subset in SUBSETS:
        assert_as_scipy(a, b, type=form, lower=form != 2, device=device, **subset)


@pytest.mark.parametrize("lower", [True, False])
def test_stacks(device, dtype, lower):
    for subset in SUBSETS[:2]:
        assert_as_scipy(hermitian((2, 3, 9, 9), dtype), lower=lower, device=device, **subset)


def test_stacks_broadcast_and_take_intervals(device):
    a, b = hermitian((2, 1, 9, 9)), positive((3, 9, 9)) / 100
    assert_as_scipy(a, b, device=device)
    assert_as_scipy(a[0, 0], b, device=device, subset_by_index=[0, 0])
    assert_as_scipy(a, device=device, subset_by_value=[-100, 100])
    with pytest.raises(ValueError, match="differ in shape"):
        tephrite.eigh([np.eye(2), np.diag([1, 5])], subset_by_value=[0, 2], device=device)


@pytest.mark.parametrize("shape", [(6, 6), (2, 3, 6, 6)])
def test_any_layout_is_read_and_left_alone(device, shape):
    original = hermitian(shape, complex)
    for a in layouts(half(original, True)):
        w, v = tephrite.eigh(a, device=device)
        assert_close(original @ v, v * w[..., None, :])
        assert (a == half(original, True)).all()


def test_a_stack_that_may_be_overwritten_takes_its_vectors(device):
    a = hermitian((4, 5, 5))
    expected = tephrite.eigh(a, device=device)
    w, v = tephrite.eigh(a, overwrite_a=True, device=device)
    assert v is a
    assert_close((w, v), expected)


def test_small_and_empty_results(device):
    assert_close(tephrite.eigh([[3]], device=device), (np.array([3.0]), np.ones((1, 1))))
    for shape in (0, 0), (0, 3, 3), (2, 0, 0):
        empty = np.zeros(shape, np.complex64)
        for b in None, empty:
            assert_close(tephrite.eigh(empty, b, device=device), (np.zeros(shape[:-1], np.float32), empty))
    steps = np.diag([1.0, 2, 3])
    assert_close(tephrite.eigh(steps, subset_by_value=[5, 6], device=device), (np.zeros(0), np.zeros((3, 0))))
    assert tephrite.eigvalsh(steps, subset_by_value=np.array([1, 2]), device=device).tolist() == [2]


@pytest.mark.parametrize(
    "arguments",
    [
        {"a": np.ones((2, 3))},
        {"a": np.diag([1, np.nan, 1])},
        {"b": np.eye(2)},
        {"b": np.eye(3), "type": 4},
        {"b": np.eye(3), "driver": "evd"},
        {"subset_by_index": [0, 3]},
        {"subset_by_index": [-1, 1]},
        {"subset_by_index": [2, 1]},
        {"subset_by_value": [2, 1]},
        {"subset_by_value": [0, 1], "subset_by_index": [0, 1]},
        {"subset_by_value": [0, 1], "driver": "evd"},
        {"driver": "gvd"},
        {"driver": "fast"},
    ],
)
def test_what_scipy_refuses_is_refused(arguments):
    for eigh in scipy.linalg.eigh, tephrite.eigh:
        with pytest.raises(ValueError):
            eigh(**{"a": np.eye(3)} | arguments)


def test_failures_name_their_cause(device):
    with pytest.raises(tephrite.LinAlgError, match=r"b is not positive definite.*column 2"):
        tephrite.eigh(np.eye(2), np.diag([1, -1]), device=device)
    with pytest.raises(tephrite.LinAlgError, match=r"at \[1\], b is not positive definite"):
        tephrite.eigh(np.eye(2), [np.eye(2), -np.eye(2)], device=device)
    spoilt, huge = np.diag([1, np.nan]), np.full((2, 2), 1e308)
    for a, error, words in [
        (spoilt, ValueError, "NaNs"),
        ([np.eye(2), spoilt], ValueError, r"at \[1\].*NaNs"),
        (huge, tephrite.LinAlgError, "range"),
        ([np.eye(2), huge], tephrite.LinAlgError, r"at \[1\].*range"),
    ]:
        with pytest.raises(error, match=words):
            tephrite.eigh(a, check_finite=False, device=device)


def test_ctrl_c_stops_long_work():
    """If the work went on, the limit on CPU time would end the process."""
    script = """
        import resource, signal, threading
        a = np.random.default_rng(0).random((4000, 4000))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
        try:
            tephrite.eigh(a, check_finite=False, device="host")
        except KeyboardInterrupt:
            print(tephrite.eigvalsh([[2]], device="host"))
    """
    assert run_script(script, RAYON_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1") == "[2.]"
