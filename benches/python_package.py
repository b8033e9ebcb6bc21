"""Times `tephrite.solve` with its default checks, from and to NumPy's arrays."""

import sys
from functools import partial

import numpy as np

import system
import tephrite
from jobs import Job, Measurement
from peer import median_seconds, serve


def measure(device: str, job: Job) -> Measurement:
    a, b = system.in_order(job.trans, job.n), np.ones(job.n)
    seconds = median_seconds(lambda: tephrite.solve(a, b, device=device), least_runs=21)
    x, report = tephrite.solve(a, b, return_report=True, device=device)
    residual = system.residual(a, x, b)
    if not residual < max(30, job.n / 30):
        raise RuntimeError(f"the result is wrong, with a residual of {residual:.3g}")
    worker = tephrite.to_device([0.0], device).device if report.used_device else None
    return Measurement(seconds=seconds, residual=residual, device=worker.name if worker else "host")


if __name__ == "__main__":
    serve(partial(measure, sys.argv.pop(1)))
