"""NumPy and SciPy, as pip installs them, give the same answers with the library preloaded, and reach the device."""

import os
import re
import subprocess
import sys
import tempfile

import numpy as np
import scipy.linalg


def eigenpairs(a, z, definite):
    """Of the vectors only the moduli, which no phase changes."""
    real, hermitian = a + a.T, z + z.conj().T
    pairs = [
        np.linalg.eigh(real),
        np.linalg.eigh(hermitian, "U"),
        scipy.linalg.eigh(real),
        scipy.linalg.eigh(real, driver="ev"),
        scipy.linalg.eigh(hermitian, subset_by_index=[80, 89]),
        scipy.linalg.eigh(real, subset_by_value=[0, 9]),
        scipy.linalg.eigh(real, definite),
        scipy.linalg.eigh(hermitian, definite, type=3, lower=False),
    ]
    return np.concatenate([np.linalg.eigvalsh(real), *(np.append(w / 1000, abs(v)) for w, v in pairs)])


def eigensolvers_codes(a):
    """The info for a B that is not definite, the count of values, and the shape of the supports."""
    lapack = scipy.linalg.lapack
    _, _, count, supports, info = lapack.dsyevr(a + a.T)
    assert (supports >= 1).all() and (supports <= 90).all()
    return [lapack.dsygvd(np.eye(3), np.diag([1, -1, 1]))[-1], count, len(supports), info]


def decompositions(a, z):
    """Of Q, R and the singular vectors only the moduli."""
    tall, wide, dependent = a[:, :40], z[:30], np.hstack([a[:, :20], a[:, :5]])
    parts = [
        *np.linalg.svd(tall, full_matrices=False),
        np.linalg.svd(wide, compute_uv=False),
        *scipy.linalg.svd(wide, full_matrices=False, lapack_driver="gesvd"),
        *np.linalg.qr(tall),
        *scipy.linalg.qr(wide, pivoting=True),
        *scipy.linalg.qr_multiply(tall, a[:3]),
        *np.linalg.lstsq(tall, a[:, 50:53]),
        *np.linalg.lstsq(dependent, a[:, 60]),
        *scipy.linalg.lstsq(wide, z[:30, 0]),
        scipy.linalg.lapack.dgels(tall, a[:, 50])[1][:40],
        scipy.linalg.solve_triangular(a + 20 * np.eye(90), tall, trans="T"),
        np.triu(scipy.linalg.lapack.ztrtri(z + 20 * np.eye(90))[0]),
    ]
    return np.concatenate([np.abs(part).ravel() for part in parts])


def answers():
    generator = np.random.default_rng(0)
    a, b = generator.standard_normal((2, 90, 90))
    z, definite = a + 1j * b, a @ a.T + 90 * np.eye(90)
    factors = scipy.linalg.lu_factor(z)
    try:
        np.linalg.solve(np.ones((3, 3)), np.ones(3))
    except np.linalg.LinAlgError:
        return {
            "products": [a @ b, z @ z.conj().T, scipy.linalg.blas.dtrmm(1.0, a, b)],
            "solves": [np.linalg.solve(a, b), scipy.linalg.lu_solve(factors, z.T, trans=2)],
            "factors": [factors[0], np.linalg.cholesky(definite), scipy.linalg.lapack.zgetri(*factors)[0]],
            "strides": [np.linalg.inv(each) for each in (a[29::-1, :30], z[:30, 29::-1], b[::-3, ::-3])],
            "pivots": factors[1],
            "eigenpairs": eigenpairs(a, z, definite),
            "decompositions": decompositions(a, z),
            "codes": eigensolvers_codes(a),
        }
    raise AssertionError("a singular system was solved")


def compare(library, placement):
    settings = {"LD_PRELOAD": library, "TEPHRITE_PLACEMENT": placement, "TEPHRITE_STATS": "1"}
    if placement == "auto":
        # Beside few cores, a fast GPU would take even these small eigenproblems.
        settings["TEPHRITE_DEVICE"] = "host"
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        command = [sys.executable, __file__, "--save", file.name]
        run = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)
        assert run.returncode == 0, run.stderr
        found = np.load(file.name)
        for name, wanted in answers().items():
            # The wheels' own libraries, which get the small calls, repeat themselves to the last bit.
            np.testing.assert_allclose(found[name], wanted, rtol=0, atol=1e-9 if placement == "device" else 0)
    counts = r"device=[1-9]\d* host=0" if placement == "device" else r"device=0 host=[1-9]"
    for routine in ["dgemm", "zgemm", "dsyrk", "dtrmm", "dgesv", "zgetrf", "zgetrs", "dpotrf", "dtrtrs"]:
        assert re.search(f"^tephrite: {routine} {counts}", run.stderr, re.MULTILINE), (routine, run.stderr)
    # Their workspace queries go to the host.
    counts = "device=[1-9]" if placement == "device" else "device=0"
    eigensolvers = ["dsyev", "dsyevd", "zheevd", "dsyevr", "zheevr", "dsygvd", "zhegvd"]
    others = [
        "dgesdd",
        "zgesvd",
        "dgeqrf",
        "dorgqr",
        "dormqr",
        "zgeqp3",
        "dgelsd",
        "zgelsd",
        "dgels",
        "zgetri",
    ]
    for routine in eigensolvers + others:
        assert re.search(f"^tephrite: {routine} {counts}", run.stderr, re.MULTILINE), (routine, run.stderr)


if sys.argv[1] == "--save":
    np.savez(sys.argv[2], **answers())
else:
    compare(os.path.abspath(sys.argv[1]), "auto")
    compare(os.path.abspath(sys.argv[1]), "device")
    print("NumPy and SciPy: passed")
