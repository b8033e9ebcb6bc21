"""Times what a PyTorch user has: MAGMA's hybrid factorizations, and cuSOLVER from host memory."""

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch

import system
from jobs import RESIDUAL_METHODS, Job, Measurement
from peer import median_seconds, serve


def random_matrix(n: int) -> torch.Tensor:
    return torch.randn(n, n, dtype=torch.float64, device="cuda")


def time_on_gpu(work: Callable[[], object]) -> Measurement:
    seconds = median_seconds(lambda: (work(), torch.cuda.synchronize()), restore=torch.cuda.synchronize)
    return Measurement(seconds=seconds)


def time_magma(job: Job) -> Measurement:
    torch.backends.cuda.preferred_linalg_library("magma")
    factor = torch.linalg.cholesky_ex if job.routine == "potrf" else torch.linalg.lu_factor_ex
    # Recent versions hand some routines to cuSOLVER whatever is preferred, and only warn of it.
    torch.set_warn_always(True)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        factor(torch.eye(1024, dtype=torch.float64, device="cuda"))
    torch.set_warn_always(False)
    if any("cusolver" in str(warning.message).lower() for warning in caught):
        raise RuntimeError(f"PyTorch {torch.__version__} no longer calls MAGMA for {job.name}")
    a = random_matrix(job.n)
    if job.routine == "potrf":
        a.fill_diagonal_(4.0 * job.n)
    return time_on_gpu(lambda: factor(a.mT))


def solve_through_gpu(a: system.Array, b: system.Array, method: str = "lu") -> system.Array:
    on_gpu, right_side = torch.from_numpy(a).cuda(), torch.from_numpy(b).cuda()
    if method == "cholesky":
        x = torch.cholesky_solve(right_side, torch.linalg.cholesky(on_gpu))
    else:
        x = torch.linalg.solve(on_gpu, right_side)
    return np.asarray(x.cpu().numpy())


def measure(job: Job) -> Measurement:
    if job.routine in ("getrf", "potrf"):
        return time_magma(job)
    torch.backends.cuda.preferred_linalg_library("cusolver")
    if job.routine == "gesv":
        a, b = random_matrix(job.n).cpu().numpy(), np.ones(job.n)
        return time_on_gpu(lambda: solve_through_gpu(a, b))
    method = RESIDUAL_METHODS[job.routine]
    a, b = system.make(method, job.n)
    return Measurement(residual=system.residual(a, solve_through_gpu(a, b, method), b))


def measure_and_release(job: Job) -> Measurement:
    measurement = measure(job)
    torch.cuda.empty_cache()
    return replace(measurement, device=f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")


if __name__ == "__main__":
    serve(measure_and_release)
