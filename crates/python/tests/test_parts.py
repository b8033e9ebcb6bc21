"""Large arrays pass through NumPy in parts, so that Ctrl-C gets its turn."""

import itertools

import numpy as np
import pytest
from support import random, regular, run_script

import tephrite
from tephrite import _parts

A, TALL, STACK = regular((9, 9)), random((11, 4)), regular((3, 2, 5, 5))
COMPLEX, WHOLE = random((7, 5)) + 1j * random((7, 5))[::-1], (10 * STACK).astype(np.int16)
CALLS = {
    "lu": lambda: tephrite.lu(TALL) + tephrite.lu(TALL.T) + tephrite.lu(STACK),
    "qr": lambda: tephrite.qr(TALL) + tephrite.qr(np.asfortranarray(STACK)),
    "ldl": lambda: tephrite.ldl(A + A.T, lower=False),
    "pinv": lambda: [tephrite.pinv(np.stack([COMPLEX, 2 * COMPLEX]))],
    "solve": lambda: [tephrite.solve(WHOLE[:, ::-1], STACK[:, :1]), tephrite.solve(A[:5, :5], STACK)],
    "tridiagonal": lambda: [tephrite.solve(A, A, assume_a="tridiagonal")],
    "complex sides": lambda: [tephrite.LU(A[:7, :7]).solve(COMPLEX)],
    "integers": lambda: [tephrite.matmul(WHOLE, WHOLE[0]), tephrite.matmul(WHOLE[0, 0], WHOLE[0, 0, 0])],
    "norms": lambda: [tephrite.norm(TALL, order, axis) for order in (0, 3, -1, -np.inf) for axis in (0, 1)],
}


@pytest.mark.parametrize("entries", [1, 7, 20])
@pytest.mark.parametrize("name", CALLS)
def test_results_do_not_depend_on_the_parts(monkeypatch, name, entries):
    whole = CALLS[name]()
    monkeypatch.setattr(_parts, "ENTRIES_OF_A_RUN", entries)
    for found, expected in zip(CALLS[name](), whole, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-13, atol=1e-15, strict=True)


def test_reshaping_copies_only_where_numpy_does(monkeypatch):
    monkeypatch.setattr(_parts, "ENTRIES_OF_A_RUN", 5)
    shapes = [(24,), (6, 4), (2, 12), (4, 6), (1, 2, 3, 1, 4), (3, 8)]
    for a in np.arange(24.0).reshape(2, 3, 4), np.arange(48.0).reshape(2, 6, 4)[:, 2:5]:
        for axes, shape, order in itertools.product(itertools.permutations(range(3)), shapes, "CF"):
            found, expected = (
                _parts.reshaped(a.transpose(axes), shape, order),
                a.transpose(axes).reshape(shape, order=order),
            )
            assert np.array_equal(found, expected)
            assert np.shares_memory(found, a) == np.shares_memory(expected, a)


@pytest.mark.parametrize("work", ["qr(a)", "null_space(a.T)", "polar(a, 'left')", "lstsq(a.T, a.T)"])
def test_ctrl_c_stops_the_making_of_a_huge_result_from_a_small_argument(work):
    """The result would take 3.2 GB. The signal comes once its first 100 MB are written."""
    script = f"""
        import os, resource, signal, threading, time
        os.environ["TEPHRITE_DEVICE"] = "host"
        a, peak = np.ones((20000, 1)), lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        def interrupt_once_begun(before):
            while peak() < before + 100:
                time.sleep(0.001)
            signal.raise_signal(signal.SIGINT)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=interrupt_once_begun, args=[peak()], daemon=True).start()
        try:
            tephrite.{work}
        except KeyboardInterrupt:
            print(peak() < 2500)
    """
    assert run_script(script, RAYON_NUM_THREADS="1") == "True"


@pytest.mark.parametrize("dtype", [int, float])
def test_a_product_is_broadcast_into_out(dtype):
    a = np.arange(4, dtype=dtype).reshape(2, 2)
    for x in a, a[0]:
        shape = (2, *x.shape)
        found = tephrite.matmul(x, a, out=np.empty(shape, dtype))
        assert np.array_equal(found, np.matmul(x, a, out=np.empty(shape, dtype)))
    with pytest.raises(ValueError, match="shape"):
        tephrite.matmul(a[:1], a, out=np.empty((2, 2), dtype))


def test_long_lists_are_converted_in_parts_as_numpy_converts_them(monkeypatch):
    monkeypatch.setattr(_parts, "ENTRIES_OF_A_RUN", 32)
    for given in (
        TALL.tolist(),
        list(WHOLE),
        [[1, 2]] * 5 + [(0.5, 1j)],
        [True] * 9 + [2],
        [1] * 9 + ["a"],
        [[]] * 9,
    ):
        np.testing.assert_array_equal(_parts.array_of(given), np.asarray(given), strict=True)
    with pytest.raises(ValueError, match="inhomogeneous"):
        _parts.array_of([[1, 2]] * 4 + [[3]] * 2)
    lengths, convert = [], np.asarray
    monkeypatch.setattr(
        np, "asarray", lambda given: lengths.append(np.size(convert(given))) or convert(given)
    )
    assert tephrite._host.plain(TALL.tolist()).shape == TALL.shape and max(lengths) == 4
