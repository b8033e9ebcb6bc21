"""DeviceArray by itself, against NumPy."""

import copy
import operator
import pickle

import numpy as np
import pytest
from support import assert_close, back, layouts, random, run_script

import tephrite

S = np.s_
KEYS = [
    S[1],
    S[-1, 2],
    S[1, 2, 3],
    S[..., 1:4],
    S[::2, ::-1],
    S[:, None, 3:0:-2, 1],
    S[2:2],
    S[..., ::3, :],
    S[9:],
]


def test_arrays_go_there_and_back(device, there):
    for shape in (), (5,), (4, 3), (2, 3, 4), (2, 1, 3, 2), (0, 3), (2, 0, 3):
        a = random(shape, np.complex128)
        for given in layouts(a) if a.ndim and a.size else [a]:
            kept = there(given)
            assert (kept.shape, kept.dtype, kept.ndim, kept.size) == (shape, a.dtype, a.ndim, a.size)
            assert (np.asarray(kept) == a).all()
    assert kept.device is None if device == "host" else kept.device in tephrite.devices()
    assert tephrite.to_device(kept) is there(kept) is kept
    assert [there(given).dtype for given in ([1], [True], np.float16([1]))] == [float, float, np.float32]


def test_slices_are_views_that_can_be_assigned_to(there):
    a = random((3, 4, 5))
    kept = there(a)
    for key in KEYS:
        view = kept[key]
        assert_close(back(view), a[key])
        for value in random(a[key].shape, seed=1), 7, random(a[key].shape[-1:], np.float32):
            a[key] = kept[key] = value
            assert_close((back(kept), back(view)), (a, a[key]))
    assert [float(row[0, 0]) for row in kept] == a[:, 0, 0].tolist()


def test_transposes_conjugates_and_diagonals(there):
    a = random((2, 3, 4, 5), np.complex128)
    kept = there(a)
    assert_close(back((kept.T, kept.mT, kept.conj().mT)), (a.T, a.swapaxes(2, 3), a.conj().swapaxes(2, 3)))
    for offset in 0, 2, -1, 7:
        assert_close(back(kept.diagonal(offset, -2, -1)), a.diagonal(offset, 2, 3))
        assert_close(back(kept.diagonal(offset)), a.diagonal(offset))
    kept.diagonal(0, -2, -1)[...] += 1j
    assert_close(back(kept), a + 1j * np.eye(4, 5))


def test_copies_are_apart_from_their_originals(there):
    a = random((4, 3))
    kept = there(a)
    copies = [kept.copy(), copy.copy(kept), copy.deepcopy(kept), kept.astype(float), kept.T.copy().T]
    narrow, wide = kept.astype(np.float32), kept.astype(complex)
    kept[...] = 0
    assert_close(back([*copies, narrow, wide]), [a] * 5 + [a.astype(np.float32), a.astype(complex)])


@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.matmul])
def test_operators_broadcast_and_promote_as_numpys_do(there, operation):
    shapes = [
        ((4, 4), (4, 4)),
        ((2, 4, 4), (4,)),
        ((4,), (3, 1, 4, 4)),
        ((3, 1, 4, 4), (2, 4, 4)),
        ((4,), (4,)),
    ]
    for of_a, of_b in shapes:
        for kind in np.float64, np.float32:
            a, b = random(of_a), random(of_b, kind, seed=1)
            for left, right in (there(a), there(b)), (a, there(b)), (there(a), b):
                assert_close(back(operation(left, right)), operation(a, b))


def test_numbers_scale_and_shift(there):
    a = random((3, 4), np.float32)
    kept = there(a)
    assert_close(
        back((2 * kept, kept * 0.5, -kept, 1 - kept, kept * 1j)), (2 * a, a * 0.5, -a, 1 - a, a * 1j)
    )
    assert_close(back(np.float64(3) * kept), 3 * a.astype(float))
    assert np.isnan(back(0 * there([np.inf, np.nan, 1.0]))).tolist() == [True, True, False]


@pytest.mark.parametrize("change", [operator.iadd, operator.isub, operator.imatmul, "assign"])
def test_overlapping_operands_give_numpys_result(there, change):
    pairs = [
        (S[:], S[:]),
        (S[1:, 1:], S[:-1, :-1]),
        (S[:-1, :-1], S[1:, 1:]),
        (S[:], S[::-1]),
        (S[:35, :35], S[35:, 35:]),
    ]
    for target, source in pairs:
        for transposes in False, True:
            a = random((70, 70))
            kept = there(a)
            for array in a, kept:
                view, other = array[target], array[source].T if transposes else array[source]
                if change == "assign":
                    view[...] = other
                else:
                    assert change(view, other) is view
            assert_close(back(kept), a)
    kept *= 2
    assert_close(back(kept), 2 * a)


def test_nothing_else_brings_an_array_to_the_host(there):
    kept = there(np.eye(2))
    for attempt in (
        np.sin,
        np.linalg.inv,
        np.sum,
        bool,
        float,
        pickle.dumps,
        lambda a: a == 1,
        lambda a: a * a,
    ):
        with pytest.raises(TypeError):
            attempt(kept)
    with pytest.raises(TypeError):
        operator.iadd(np.eye(2), kept)
    assert "shape (2, 2)" in repr(kept)


def test_bad_uses(there):
    kept = there(np.ones((2, 3)))
    for key in 2, (0, 0, 0), [0, 1], True, (..., ...), 0.5:
        with pytest.raises(IndexError):
            kept[key]
    for attempt in (
        lambda: kept + np.ones(2),
        lambda: operator.iadd(kept, np.ones((2, 2, 3))),
        lambda: operator.imatmul(kept, np.ones((3, 2))),
        lambda: operator.setitem(kept, 0, np.ones(2)),
        lambda: kept[0].mT,
    ):
        with pytest.raises(ValueError, match="shape"):
            attempt()
    for attempt in (
        lambda: kept.astype(int),
        lambda: operator.imul(kept, 1j),
        lambda: (kept * 1j).astype(float),
    ):
        with pytest.raises(TypeError):
            attempt()
    assert (back(kept) == 1).all()


def test_mixing_devices_is_an_error():
    here, elsewhere = tephrite.to_device(np.eye(2), "host"), tephrite.to_device(np.eye(2), 0)
    attempts = [
        lambda: here + elsewhere,
        lambda: here @ elsewhere,
        lambda: operator.setitem(here, ..., elsewhere),
        lambda: tephrite.solve(here, elsewhere),
        lambda: tephrite.inv(elsewhere, device="host"),
        lambda: tephrite.LU(here).solve(elsewhere),
        lambda: tephrite.blas.gemm(1, here, here, 0, elsewhere),
    ]
    for attempt in attempts:
        with pytest.raises(ValueError, match=r"different devices.*to_device"):
            attempt()
    assert_close(back(here + tephrite.to_device(elsewhere, "host")), 2 * np.eye(2))


def test_a_device_without_double_precision_leaves_those_arrays_on_the_host():
    script = """
        import warnings
        warnings.simplefilter("ignore")
        single = tephrite.to_device(np.eye(2, dtype=np.float32))
        double = single + tephrite.to_device(np.ones(2))
        print(single.device.index, double.device, np.asarray(tephrite.solve(double, single[0] * 3)).round(9))
    """
    assert run_script(script, TEPHRITE_DEVICE="0", TEPHRITE_TEST_HIDE_FP64="1") == "0 None [ 2. -1.]"
