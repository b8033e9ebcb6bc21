"""The comparisons, with the floor that each must reach and the figure it aims for."""

from dataclasses import dataclass, replace
from enum import Enum

from jobs import Job, Runner

CHART_SIZES = (2048, 4096, 8192, 16384, 32768)
NATIVE = "--products native"
AS_AN_A100 = "TEPHRITE_TEST_CAPABILITY=8.0"


class Score(Enum):
    """How a row's figure is formed. More is better in all."""

    SPEEDUP = "the time of the fastest other job over ours"
    OVER_SUM = "the time of the other jobs together over ours"
    RATE = "our rate"
    RELATIVE_RATE = "our rate over the mean rate of the other jobs"
    RESIDUAL = "the peer's residual over ours"


@dataclass(frozen=True)
class Row:
    ours: Job
    score: Score
    others: tuple[Job, ...] = ()
    against: str = ""
    floor: float | None = None
    aim: float | None = None

    @property
    def jobs(self) -> tuple[Job, ...]:
        return (self.ours, *self.others)

    def __str__(self) -> str:
        return f"{self.ours} vs {self.against}" if self.against else str(self.ours)


def versus(peer: Runner, ours: Job, floor: float | None = None, aim: float | None = None) -> Row:
    return Row(ours, Score.SPEEDUP, (ours.by(peer),), peer, floor, aim)


def versus_neighbours(name: str) -> Row:
    neighbours = (Job(name, 9984), Job(name, 10240))
    return Row(Job(name, 10007), Score.RELATIVE_RATE, neighbours, "its neighbours 9984, 10240", 0.9)


def versus_forced_panels(ours: Job) -> Row:
    forced = tuple(replace(ours, flags=f"--panel {place}") for place in ("cpu", "gpu"))
    return Row(ours, Score.SPEEDUP, forced, "the better forced panel", 0.9)


def mixed_versus(runner: Runner, condition: str, floor: float, aim: float) -> Row:
    in_double = tuple(Job(name, 32768, runner=runner) for name in ("dgetrf", "dgetrs"))
    ours = Job("dgesv-mixed", 32768, flags=f"--condition {condition}")
    return Row(ours, Score.OVER_SUM, in_double, f"{runner}'s dgetrf and dgetrs", floor, aim)


def python_rows(order: str) -> tuple[Row, Row]:
    ours = Job("dgesv", 16384, trans=order, flags="from Python", runner="Python")
    # Single runs differ by as much as the floor allows.
    from_rust = Job("dgesv", 16384, flags="--repeats 21")
    return versus("PyTorch", ours, 3.0), Row(ours, Score.SPEEDUP, (from_rust,), "Rust", 0.91)


def residual_versus_peer(name: str) -> Row:
    ours = Job(name, 4096)
    return Row(ours, Score.RESIDUAL, (ours.by("PyTorch"),), "PyTorch", 0.1)


def blas_rows(length: int, moved_order: int, product_order: int) -> tuple[Row, ...]:
    """The rows against cuBLAS, for vectors, for matrices that are only moved or read, and for products."""
    gemv = (Job("dgemv", moved_order, trans=trans) for trans in "NT")
    streaming = (*(Job(name, length) for name in ("daxpy", "ddot", "dnrm2")), *gemv)
    small = (Job("dgemm", 256), Job("dgemm", 1024), Job("dgemm", 64, k=65536, beta=0))
    return (
        *(versus("cuBLAS", job, 0.85, 1.0) for job in streaming),
        versus("cuBLAS", Job("dtranspose", moved_order), 0.9, 1.05),
        *(
            versus("cuBLAS", Job(name, product_order), 0.85, 1.2)
            for name in ("dsyrk", "dtrsm", "dsymm", "dtrmm")
        ),
        *(versus("cuBLAS", job, 0.5, 1.0) for job in (*small, Job("dgemm", 32, batch=10000))),
        versus("cuBLAS", Job("hgemm", product_order), 0.4, 0.8),
    )


def versus_clblast(rows: tuple[Row, ...]) -> tuple[Row, ...]:
    return tuple(versus("CLBlast", row.ours, 0.9) for row in rows)


BLAS_ROWS = blas_rows(2**27, 16384, 8192)
CPU_ROWS = versus_clblast(blas_rows(2**24, 4096, 1024))
EIGEN_BATCHES = (Job("dheev-batched", 64, batch=2000), Job("dheev-batched", 128, batch=200))

GPU_ROWS = (
    versus("cuBLAS", Job("dgemm", 8192, trans="NN"), 1.2, 1.45),
    versus("cuBLAS", Job("dgemm", 16384), 1.35, 1.6),
    *(versus("cuBLAS", Job("dgemm", 8192, trans=trans), 0.8) for trans in ("NT", "TN", "TT")),
    *(versus("cuBLAS", Job("dgemm", 8191, trans=trans), 0.7) for trans in ("NN", "NT", "TN", "TT")),
    versus("cuBLAS", Job("dgemm", 8192, k=512, trans="NT"), 0.9),
    versus("cuBLAS", Job("zgemm", 8192), 2.0, 2.7),
    versus("cuBLAS", Job("zgemm", 8192, flags=f"--complex-product 3m {NATIVE}")),
    versus("cuBLAS", Job("sgemm", 8192), 1.8, 3),
    versus("cuBLAS", Job("cgemm", 8192), 2.5, 4),
    versus("cuBLAS", Job("dgemm", 8192, trans="NN", flags=NATIVE), 0.9, 1.05),
    *(versus("cuBLAS", Job(name, 8192, flags=NATIVE), 0.7) for name in ("zgemm", "sgemm", "cgemm")),
    Row(Job("dgemm", 8192, flags="--kernels portable"), Score.RATE, floor=24, aim=27),
    Row(Job("dgetrf", 16384, flags="--kernels portable"), Score.RATE, floor=14.7, aim=18.3),
    versus("cuSOLVER", Job("dgetrf", 16384, flags=f"{AS_AN_A100} {NATIVE}"), 0.85, 1.1),
    *BLAS_ROWS,
    *(
        Row(Job(name, 16384, flags=flags), Score.RATE, floor=floor)
        for name in ("dupload", "ddownload")
        for flags, floor in (("", 20), ("--pinned", 40))
    ),
    versus("cuSOLVER", Job("dgetrf", 2048), 0.6, 1.0),
    *(versus("cuSOLVER", Job("dgetrf", n), 1.0, 1.5) for n in (4096, 8192, 16384)),
    versus("cuSOLVER", Job("dgetrf", 32768), 1.45, 1.8),
    *(versus("cuSOLVER", Job(name, 32768, flags=NATIVE), 1.0) for name in ("dgetrf", "dpotrf")),
    versus("cuSOLVER", Job("zgetrf", 8192), 1.0, 1.3),
    versus("cuSOLVER", Job("zgetrf", 16384), 1.5, 2.0),
    versus("cuSOLVER", Job("zgetrf", 32768), 1.7, 2.4),
    *(versus("cuSOLVER", Job(*job)) for job in (("sgetrf", 4096), ("sgetrf", 16384), ("cgetrf", 4096))),
    *(versus("cuSOLVER", Job(*job), 1.8, 2.6) for job in (("sgetrf", 32768), ("cgetrf", 16384))),
    Row(Job("dgetrf", 65536, flags="--repeats 1"), Score.RATE, floor=60, aim=73),
    versus("cuSOLVER", Job("dpotrf", 2048), 0.6, 1.0),
    versus("cuSOLVER", Job("dpotrf", 4096)),
    versus("cuSOLVER", Job("dpotrf", 8192), 0.6, 1.0),
    versus("cuSOLVER", Job("dpotrf", 16384), 0.9, 1.1),
    versus("cuSOLVER", Job("dpotrf", 32768), 1.2, 1.5),
    versus("cuSOLVER", Job("zpotrf", 16384), 0.9, 1.1),
    versus("cuSOLVER", Job("zpotrf", 32768), 1.6, 2.2),
    *(versus("cuSOLVER", Job(name, 16384)) for name in ("spotrf", "cpotrf")),
    *(versus("cuSOLVER", Job("dsytrf", n), 3, 6) for n in (8192, 16384)),
    versus("cuSOLVER", Job("zsytrf", 16384), 3, 6),
    Row(Job("zsytrf", 32768), Score.RATE, floor=26, aim=43),
    versus("cuSOLVER", Job("dheev", 2048), 0.4, 1),
    versus("cuSOLVER", Job("dheev", 8192), 1.1, 1.8),
    versus("cuSOLVER", Job("dheev", 16384), 1.5, 2.5),
    versus("cuSOLVER", Job("zheev", 8192), 1.1, 2),
    versus("cuSOLVER", Job("dheev-values", 8192), 2, 3),
    versus("cuSOLVER", Job("dheev-values", 16384), 3, 6),
    *(versus("PyTorch", job, 10, 50) for job in EIGEN_BATCHES),
    *(versus("cuSOLVER", job) for job in EIGEN_BATCHES),
    versus("cuSOLVER", Job("dgesvd", 2048)),
    versus("cuSOLVER", Job("dgesvd", 8192), 1.1, 1.8),
    versus("cuSOLVER", Job("dgesvd", 16384), 1.3, 2.2),
    versus("cuSOLVER", Job("dgesvd-values", 8192), 2, 4),
    versus("cuSOLVER", Job("dgesvd-values", 16384), 2.5, 7),
    versus("cuSOLVER", Job("dgesvd", 200000, k=512), 1, 2),
    versus("PyTorch", Job("dgesvd-batched", 64, batch=200), 10, 50),
    Row(Job("dgeqp3", 8192), Score.RATE, floor=0.61, aim=1.05),
    versus("cuSOLVER", Job("dgetrs", 16384), 1.2, 3),
    *(versus("cuSOLVER", Job("dgeqrf", n)) for n in (2048, 8192)),
    versus("cuSOLVER", Job("dgeqrf", 16384), 0.5, 1.1),
    *(versus("cuBLAS", Job("dgetrf-batched", n, batch=10000), 0.7, 1.5) for n in (16, 32)),
    *(versus("cuBLAS", Job("dgetrf-batched", n, batch=10000), 1.5, 4) for n in (64, 128, 256)),
    versus("cuBLAS", Job("dgetrs-batched", 32, batch=10000)),
    *(versus("cuSOLVER", Job(name, 32, batch=10000)) for name in ("dpotrf-batched", "dpotrs-batched")),
    *(versus("PyTorch", Job("dgesv", n), 2.0, 3) for n in (16384, 32768)),
    *python_rows("C"),
    *python_rows("F"),
    mixed_versus("cuSOLVER", "1e3", 1.4, 3),
    mixed_versus("Tephrite", "1e12", 0.55, 0.7),
    Row(Job("dgesv", 16384, flags="--rcond"), Score.SPEEDUP, (Job("dgesv", 16384),), "no estimate", 0.8),
    Row(
        Job("dgesv", 32768, flags="--in-place --device-memory 2GiB"),
        Score.SPEEDUP,
        (Job("dgesv", 32768, flags="--in-place"),),
        "no cap",
        0.33,
        0.6,
    ),
    Row(Job("dgesv", 108000, flags="--in-place --repeats 1"), Score.RATE, floor=20, aim=40),
    *(versus("MAGMA", Job("dgetrf", n, flags="--panel cpu"), 2.0, 3) for n in (16384, 32768)),
    *(versus_neighbours(name) for name in ("dgetrf", "dpotrf")),
    *(versus_forced_panels(Job(name, n)) for name in ("dgetrf", "dpotrf") for n in (2048, 16384)),
    versus("OpenBLAS", Job("dgetrf", 4096, flags="--device host"), 0.6),
    *(residual_versus_peer(name) for name in ("dlu-residual", "dcholesky-residual")),
    *versus_clblast(BLAS_ROWS),
)

CHART_ROUTINES = {"dgetrf": "LU", "dpotrf": "Cholesky"}
CHART_RUNNERS: tuple[Runner, ...] = ("Tephrite", "cuSOLVER", "MAGMA")
# PyTorch, through which MAGMA is timed, hands Cholesky to cuSOLVER whatever is preferred.
CHART_JOBS = tuple(
    Job(name, n, runner=runner)
    for name in CHART_ROUTINES
    for runner in CHART_RUNNERS
    for n in CHART_SIZES
    if (name, runner) != ("dpotrf", "MAGMA")
)
