"""Times what a PyTorch user has: MAGMA's hybrid LU, and cuSOLVER from host memory."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
import torch

import cpu
import system
from jobs import RESIDUAL_METHODS, Job, Measurement
from peer import fastest_seconds, serve


def random_matrix(n: int) -> torch.Tensor:
    return torch.randn(n, n, dtype=torch.float64, device="cuda")


@cache
def doubt_about_the_cpu() -> str | None:
    a = torch.randn(cpu.PROBE_ORDER, cpu.PROBE_ORDER, dtype=torch.float64)
    return cpu.doubt_about(lambda: a @ a)


def time_on_gpu(work: Callable[[], object]) -> Measurement:
    """Both peers lean on the CPU: MAGMA for its panels, and PyTorch for its copies of pageable memory."""
    seconds = fastest_seconds(lambda: (work(), torch.cuda.synchronize()), restore=torch.cuda.synchronize)
    return Measurement(seconds=seconds, doubt=doubt_about_the_cpu())


def time_magma(n: int) -> Measurement:
    torch.backends.cuda.preferred_linalg_library("magma")
    a = random_matrix(n)
    return time_on_gpu(lambda: torch.linalg.lu_factor_ex(a.mT))


def solve_through_gpu(a: system.Array, b: system.Array, method: str = "lu") -> system.Array:
    on_gpu, right_side = torch.from_numpy(a).cuda(), torch.from_numpy(b).cuda()
    if method == "cholesky":
        x = torch.cholesky_solve(right_side, torch.linalg.cholesky(on_gpu))
    else:
        x = torch.linalg.solve(on_gpu, right_side)
    return np.asarray(x.cpu().numpy())


def measure(job: Job) -> Measurement:
    if job.routine == "getrf":
        return time_magma(job.n)
    torch.backends.cuda.preferred_linalg_library("cusolver")
    if decompose := {"heev-batched": torch.linalg.eigh, "gesvd-batched": torch.linalg.svd}.get(job.routine):
        stack = torch.randn(job.batch, job.n, job.n, dtype=torch.float64, device="cuda")
        return time_on_gpu(lambda: decompose(stack))
    if job.routine == "gesv":
        a, b = system.in_order(job.trans, job.n), np.ones(job.n)
        return time_on_gpu(lambda: solve_through_gpu(a, b))
    method = RESIDUAL_METHODS[job.routine]
    a, b = system.make(method, job.n)
    return Measurement(residual=system.residual(a, solve_through_gpu(a, b, method), b))


def measure_and_release(job: Job) -> Measurement:
    measurement = measure(job)
    torch.cuda.empty_cache()
    magma = "".join(f", {found}" for found in re.findall(r"Magma [\d.]+", torch.__config__.show()))
    return replace(measurement, device=f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}{magma}")


if __name__ == "__main__":
    serve(measure_and_release)
