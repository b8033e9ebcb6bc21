"""Times OpenBLAS's dgetrf on all cores, as SciPy's wheels ship it."""

import numpy as np
import scipy

from jobs import Job, Measurement
from peer import median_seconds, serve


def measure(job: Job) -> Measurement:
    lapack = scipy.show_config(mode="dicts")["Build Dependencies"]["lapack"]
    if "openblas" not in lapack["name"]:
        raise RuntimeError(f"this SciPy uses {lapack['name']}, not OpenBLAS")
    a = np.random.default_rng(0).uniform(-1, 1, (job.n, job.n)).T
    factors = a.copy(order="F")
    getrf = scipy.linalg.lapack.dgetrf
    seconds = median_seconds(lambda: getrf(factors, overwrite_a=True), restore=lambda: np.copyto(factors, a))
    return Measurement(seconds=seconds, device=f"host, OpenBLAS {lapack['version']}")


if __name__ == "__main__":
    serve(measure)
