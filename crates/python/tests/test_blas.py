"""tephrite.blas, and sharing arrays with PyOpenCL."""

import gc

import numpy as np
import pytest
from support import assert_close, back, random, regular

import tephrite
from tephrite import blas

OPERATIONS = {0: lambda a: a, "T": lambda a: a.T, 2: lambda a: a.conj().T}


def mirrored(a, lower, across):
    half = np.tril(a, -1) if lower else np.triu(a, 1)
    return half + across(half) + (np.diag(a.diagonal()) + across(np.diag(a.diagonal()))) / 2


def test_products_change_only_their_slice(there):
    a, b = (random((5, 5), complex, seed) for seed in range(2))
    for trans, under in OPERATIONS.items():
        for key in np.s_[1:6, 2:7], np.s_[::2, ::-2]:
            whole = random((9, 9), complex)
            kept = there(whole)
            blas.gemm(2j, there(a), b, -1, kept[key], trans_a=trans, trans_b=trans)
            whole[key] = 2j * under(a) @ under(b) - whole[key]
            assert_close(back(kept), whole)
    stack = there(np.full((2, 3, 5, 5), np.nan))
    blas.gemm(1, a.real, random((3, 5, 5)), 0, stack)
    assert_close(back(stack), np.array([a.real @ random((3, 5, 5))] * 2))


@pytest.mark.parametrize("lower", [False, True])
def test_symmetric_and_hermitian_forms(there, lower):
    a, b, c = (random((5, 5), complex, seed) for seed in range(3))
    inside = np.tri(5, dtype=bool) if lower else np.tri(5, dtype=bool).T
    forms = [(blas.symm, blas.syrk, blas.syr2k, "T"), (blas.hemm, blas.herk, blas.her2k, 2)]
    for multiply, update, update_twice, trans in forms:
        across, results = OPERATIONS[trans], [there(c) for _ in range(4)]
        full, old = mirrored(a, lower, across), mirrored(c, lower, across)
        multiply(2, a, b, 3, results[0], lower=lower)
        multiply(2, a, b, 3, results[1], lower=lower, side="right")
        update(2, a, 3, results[2], lower=lower, trans=trans)
        update_twice(2j, a, b, 3, results[3], lower=lower)
        updates = [2 * across(a) @ a, 2j * a @ across(b) + across(2j * a @ across(b))]
        expected = [
            2 * full @ b + 3 * c,
            2 * b @ full + 3 * c,
            *(np.where(inside, u + 3 * old, c) for u in updates),
        ]
        assert_close(back(results), expected)


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("trans", OPERATIONS)
def test_triangles(there, side, trans):
    a, b = regular((5, 5), complex)[::-1] / 9, random((5, 5), complex)
    for lower, unit in (False, False), (True, True):
        triangle = OPERATIONS[trans](np.tril(a, -1) + np.eye(5) if unit else np.triu(a))
        for routine, factor in (blas.trmm, triangle), (blas.trsm, np.linalg.inv(triangle)):
            kept = there(b)
            routine(2, a, kept, side=side, lower=lower, trans_a=trans, unit_diagonal=unit)
            assert_close(back(kept), 2 * (factor @ b if side == "left" else b @ factor))


def test_an_operand_may_overlap_the_result(there):
    a = random((40, 40))
    kept = there(a)
    blas.gemm(1, kept, kept.T, 1, kept)
    blas.trmm(1, kept[:30, :30], kept[5:35, 10:])
    a += a @ a.T
    a[5:35, 10:] = np.triu(a[:30, :30]) @ a[5:35, 10:]
    assert_close(back(kept), a)


def test_row_swaps(there):
    a = random((4, 3))
    kept = there(a)
    blas.swap_rows(kept, [2, 2])
    assert_close(back(kept), a[[2, 0, 1, 3]])
    blas.swap_rows(kept, [2, 2], reverse=True)
    assert_close(back(kept), a)


def test_bad_operands_change_nothing(there):
    a = there(np.eye(2))
    attempts = [
        (TypeError, "must be a DeviceArray", lambda: blas.gemm(1, a, a, 0, np.eye(2))),
        (TypeError, "cannot hold complex", lambda: blas.gemm(1j, a, a, 0, a)),
        (TypeError, "cannot hold complex", lambda: blas.trsm(1, a * 1j, a)),
        (ValueError, "2 x 3", lambda: blas.gemm(1, a, np.ones((2, 3)), 0, a)),
        (ValueError, "expected a matrix", lambda: blas.trsm(1, a, a[0])),
        (ValueError, "side must be", lambda: blas.trsm(1, a, a, side="up")),
        (ValueError, "trans must be", lambda: blas.syrk(1, a, 0, a, trans=3)),
        (ValueError, "must be real", lambda: blas.herk(1j, a, 0, a)),
        (ValueError, "pivot", lambda: blas.swap_rows(a, [1, 2])),
        (ValueError, "pivot", lambda: blas.swap_rows(a, np.int32([1, -1]))),
    ]
    for error, words, attempt in attempts:
        with pytest.raises(error, match=words):
            attempt()
    assert_close(back(a), np.eye(2))


@pytest.fixture(scope="module")
def queue():
    cl = pytest.importorskip("pyopencl")
    pytest.importorskip("pyopencl.array")
    return cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))


def test_pyopencl_arrays_pass_in_without_a_copy(queue):
    import pyopencl.array

    a = regular((6, 6))
    theirs = pyopencl.array.to_device(queue, a)
    assert_close(back(tephrite.inv(theirs)), np.linalg.inv(a))
    ours = tephrite.to_device(theirs[1:, 2:])
    ours += tephrite.to_device(theirs)[:-1, :-2]
    a[1:, 2:] += a[:-1, :-2]
    assert_close(theirs.get(), a)
    assert ours.to_pyopencl().base_data == theirs.base_data and ours.to_pyopencl().queue == queue
    with pytest.raises(ValueError, match="different OpenCL queues"):
        ours + theirs[1:, 2:].with_queue(pyopencl.CommandQueue(queue.context))
    with pytest.raises(TypeError, match="not int32"):
        tephrite.to_device(pyopencl.array.to_device(queue, np.int32([1])))


def test_pyopencl_keeps_the_memory_that_it_is_lent(queue):
    a = random((6, 6))
    ours = tephrite.to_device(a, 0)
    theirs = ours[2:].to_pyopencl()
    theirs.set(a[:4])
    assert_close(back(ours[2:] + theirs), 2 * a[:4])
    del ours
    gc.collect()
    others = [tephrite.to_device(np.zeros((6, 6)), 0) for _ in range(300)]
    assert_close((theirs.get(), back(others[0])), (a[:4], np.zeros((6, 6))))
    with pytest.raises(ValueError, match="in host memory"):
        tephrite.to_device(a, "host").to_pyopencl()
