"""NumPy and SciPy, as pip installs them, give the same answers with the library preloaded, and reach the device."""

import os
import re
import subprocess
import sys
import tempfile

import numpy as np
import scipy.linalg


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
            "pivots": factors[1],
        }
    raise AssertionError("a singular system was solved")


def compare(library, placement):
    settings = {"LD_PRELOAD": library, "TEPHRITE_PLACEMENT": placement, "TEPHRITE_STATS": "1"}
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        command = [sys.executable, __file__, "--save", file.name]
        run = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)
        assert run.returncode == 0, run.stderr
        found = np.load(file.name)
        for name, wanted in answers().items():
            # The wheels' own libraries, which get the small calls, repeat themselves to the last bit.
            np.testing.assert_allclose(found[name], wanted, rtol=0, atol=1e-9 if placement == "device" else 0)
    counts = r"device=[1-9]\d* host=0" if placement == "device" else r"device=0 host=[1-9]"
    for routine in ["dgemm", "zgemm", "dsyrk", "dtrmm", "dgesv", "zgetrf", "zgetrs", "zgetri", "dpotrf"]:
        assert re.search(f"^tephrite: {routine} {counts}", run.stderr, re.MULTILINE), (routine, run.stderr)


if sys.argv[1] == "--save":
    np.savez(sys.argv[2], **answers())
else:
    compare(os.path.abspath(sys.argv[1]), "auto")
    compare(os.path.abspath(sys.argv[1]), "device")
    print("NumPy and SciPy: passed")
