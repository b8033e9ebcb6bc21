import os
import subprocess
import sys
import textwrap

import numpy as np

import tephrite


def random(shape, dtype=np.float64, seed=0):
    generator = np.random.default_rng([seed, *shape])
    values = generator.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * generator.standard_normal(shape)
    return values.astype(dtype)


def regular(shape, dtype=np.float64):
    """Well conditioned, and in need of pivoting."""
    n = shape[-1]
    return random(shape, dtype) + (4 * n**0.5 * np.eye(n)[::-1]).astype(dtype)


def positive(shape, dtype=np.float64):
    a = regular(shape, dtype)
    return a @ a.conj().swapaxes(-1, -2)


def layouts(a):
    """The same values in C's order, in Fortran's, with gaps, backwards, misaligned and in the other byte order."""
    misaligned = np.zeros(a.nbytes + 1, np.uint8)[1:].view(a.dtype).reshape(a.shape)
    misaligned[...] = a
    strided, backwards = np.repeat(a, 2, -1)[..., ::2], np.flip(np.flip(a).copy())
    return [a.copy("C"), a.copy("F"), strided, backwards, misaligned, a.astype(a.dtype.newbyteorder())]


def assert_close(ours, theirs):
    """The same structure, shapes and types, and values within rounding of the largest."""
    if isinstance(theirs, tuple | list):
        for our_part, their_part in zip(ours, theirs, strict=True):
            assert_close(our_part, their_part)
        return
    assert np.isscalar(ours) == np.isscalar(theirs)
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    roundoff = np.finfo(theirs.dtype).eps if theirs.dtype.kind in "fc" else 0
    largest = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=300 * roundoff * largest, equal_nan=False)


def back(result):
    """A result that must have stayed on the device, as NumPy's. Integers and single numbers never stay."""
    if isinstance(result, tuple | list):
        return tuple(map(back, result))
    if isinstance(result, tephrite.DeviceArray):
        return np.asarray(result)[()]
    assert np.ndim(result) == 0 or result.dtype.kind not in "fc", "the result has come to the host"
    return result


def run_script(script, **variables):
    command = [sys.executable, "-c", "import numpy as np, tephrite\n" + textwrap.dedent(script)]
    ended = subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, timeout=600, check=False
    )
    assert ended.returncode == 0, ended.stderr
    return ended.stdout.strip()
