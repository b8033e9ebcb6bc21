"""Memory, threads, signals and forks."""

import doctest
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import assert_close, positive, random, regular, run_script

import tephrite
from tephrite._devices import context


def peak_bytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@pytest.mark.parametrize("order", ["C", "F"])
def test_numpy_makes_no_copy_of_contiguous_input(device, order):
    for a in positive((400, 400)).copy(order), positive((40, 40, 10, 10)).copy(order):
        b = np.ones(a.shape[-1])
        assert peak_bytes(lambda: tephrite.solve(a, b, device=device)) < a.nbytes / 2  # noqa: B023
        assert peak_bytes(lambda: tephrite.lu_factor(a, device=device)) < a.nbytes * 1.5  # noqa: B023


@pytest.mark.parametrize("order", ["C", "F"])
def test_results_take_the_place_of_what_may_be_overwritten(device, order):
    original, right_sides = positive((20, 20)), random((20, 3))
    for routine in tephrite.inv, tephrite.cholesky, lambda a, **how: tephrite.lu_factor(a, **how)[0]:
        a, frozen = original.copy(order), original.copy(order)
        frozen.flags.writeable = False
        assert routine(a, overwrite_a=True, device=device) is a
        assert_close(a, routine(frozen, overwrite_a=True, device=device))
    for assume_a in "gen", "pos":
        a, b = original.copy(order), right_sides.copy(order)
        x = tephrite.solve(a, b, False, True, True, assume_a=assume_a, device=device)
        assert np.shares_memory(x, b)
        assert_close(x, np.linalg.solve(original, right_sides))
    a = original.copy(order)
    assert_close(tephrite.solve(a, a, overwrite_a=True, overwrite_b=True, device=device), np.eye(20))


def test_threads_share_arrays_and_factors(device):
    a = regular((300, 300))
    lu, right_sides = tephrite.LU(a, device=device), random((8, 300))

    def solve_twice(b):
        return tephrite.solve(a, b, device=device), lu.solve(b)

    with ThreadPoolExecutor(4) as pool:
        for both, b in zip(pool.map(solve_twice, right_sides), right_sides, strict=True):
            assert_close(both, (np.linalg.solve(a, b),) * 2)


@pytest.mark.parametrize(
    "work",
    ["solve(a, b, overwrite_a=True, overwrite_b=True, device='host')", "matmul(c, c, out=a, device='host')"],
)
def test_ctrl_c_stops_work_that_has_begun(work):
    """The watching thread can see the work begin only if that releases the GIL."""
    script = f"""
        import signal, threading, time
        c = np.random.default_rng(0).random((6000, 6000), np.float32)
        a, b = c.copy(), np.ones(6000, np.float32)
        def interrupt_once_begun():
            while a[1, 0] == c[1, 0]:
                time.sleep(0.001)
            signal.raise_signal(signal.SIGINT)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=interrupt_once_begun).start()
        try:
            tephrite.{work}
        except KeyboardInterrupt:
            print((b == 1).all(), a[-1, -1] < 1000, tephrite.solve([[2]], [4]))
    """
    assert run_script(script, RAYON_NUM_THREADS="1") == "True True [2.]"


def test_ctrl_c_stops_hours_of_scattering():
    script = """
        import signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(1, signal.raise_signal, [signal.SIGINT]).start()
        try:
            tephrite.dda(grid=32, refractive_index=9, orientation="avg", solver="fft", tolerance=1e-14)
        except KeyboardInterrupt:
            print("stopped")
    """
    assert run_script(script) == "stopped"


def test_matrices_larger_than_the_device(device):
    script = """
        a = np.random.default_rng(0).standard_normal((700, 700)) + 100 * np.eye(700)
        b = a[:, :2].copy()
        assert np.allclose(tephrite.matmul(a, a), a @ a)
        assert np.allclose(np.matmul(*tephrite.qr(a)), a)
        assert np.allclose(tephrite.lstsq(a, b)[0], np.eye(700, 2))
        for x in tephrite.lu_solve(tephrite.lu_factor(a), b), tephrite.solve(a, b), tephrite.solve(a, b, overwrite_a=True):
            print(np.allclose(x, np.eye(700, 2)))
    """
    assert run_script(script, TEPHRITE_DEVICE=device, TEPHRITE_DEVICE_MEMORY="3MiB").split() == ["True"] * 3


def test_a_device_has_one_context_whatever_it_is_called():
    first = tephrite.devices()[0]
    assert context(0) is context(first) is context(first.name) is not context("host")


def test_exit_while_threads_are_at_work(device):
    script = """
        import threading
        a, begun = np.eye(300), threading.Event()
        def work():
            while tephrite.LU(a):
                begun.set()
        threading.Thread(target=work, daemon=True).start()
        print(begun.wait(500))
    """
    assert run_script(script, TEPHRITE_DEVICE=device) == "True"


def test_a_forked_child_works_on_the_cpu(device):
    script = """
        import multiprocessing
        def work(_):
            lu = tephrite.LU(np.eye(300) * 2)
            return lu.device, lu.solve(np.ones(300))[0], round(tephrite.dda(grid=4).q_ext, 6)
        in_parent = work(0)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.map(work, [0]) == [(None, *in_parent[1:])])
    """
    assert run_script(script, TEPHRITE_DEVICE=device) == "True"


def test_the_example_in_the_help():
    assert doctest.testmod(tephrite) == (0, 2)
