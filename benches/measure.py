"""Runs the jobs, each library in processes of its own, so that one failure loses only its own job."""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

import before
import peer
import system
from jobs import RESIDUAL_METHODS, Job, Measurement

HERE = Path(__file__).resolve().parent
OUR_TIME_LIMIT = 150
PEER_TIME_LIMIT = 150

Outcomes = Iterator[tuple[Job, Measurement]]


@dataclass(frozen=True)
class Finished:
    replies: list[dict[str, Any]]
    error: str | None
    may_go_on: bool = True
    ran_out_of_time: bool = False


def execute(command: Sequence[str | Path], time_limit: float) -> Finished:
    """Runs a program, and collects the lines of JSON that it printed, even if it then failed."""
    try:
        process = subprocess.run(command, capture_output=True, timeout=time_limit, check=False)
    except subprocess.TimeoutExpired as expired:
        delay = f"no answer in {time_limit} s"
        return Finished(json_lines(expired.stdout or b""), delay, may_go_on=False, ran_out_of_time=True)
    except OSError as error:
        return Finished([], str(error), may_go_on=False)
    if process.returncode == 0:
        return Finished(json_lines(process.stdout), None)
    complaint = process.stderr.decode(errors="replace").strip()
    print(complaint, file=sys.stderr)
    last_line = complaint.rpartition("\n")[2]
    return Finished(json_lines(process.stdout), last_line or f"exit status {process.returncode}")


def json_lines(output: bytes) -> list[dict[str, Any]]:
    return [
        json.loads(line) for line in output.splitlines() if line.startswith(b'{"') and line.endswith(b"}")
    ]


@dataclass(frozen=True)
class Tephrite:
    program: Path
    device: str
    scratch: Path

    def measure(self, job: Job) -> Measurement:
        if job.routine in RESIDUAL_METHODS:
            return self.residual(RESIDUAL_METHODS[job.routine], job.n)
        arguments = ["bench", job.routine, "-p", job.precision, "-n", str(job.n), *job.flags.split()]
        arguments += ["-k", str(job.k)] if job.k else []
        arguments += ["--trans", job.trans] if job.trans else []
        arguments += [] if job.beta is None else ["--beta", str(job.beta)]
        arguments += ["--batch", str(job.batch)] if job.batch else []
        return self.call(arguments)

    def residual(self, method: str, n: int) -> Measurement:
        a, b = system.make(method, n)
        a_file, b_file, x_file = (str(self.scratch / f"{name}.npy") for name in "abx")
        np.save(a_file, a)
        np.save(b_file, b)
        solved = self.call(["solve", a_file, b_file, "-o", x_file, "--method", method])
        if solved.error:
            return solved
        return replace(solved, seconds=None, residual=system.residual(a, np.load(x_file), b))

    def call(self, arguments: list[str]) -> Measurement:
        device = [] if "--device" in arguments else ["--device", self.device]
        variables = [word for word in arguments if word.startswith("TEPHRITE_")]
        flags = [word for word in arguments if word not in variables]
        finished = execute(["env", *variables, self.program, *flags, *device, "--json"], OUR_TIME_LIMIT)
        if finished.error:
            return Measurement(error=finished.error)
        reply = finished.replies[0]
        if "mixed" in reply:
            print(reply["mixed"], file=sys.stderr)
        return Measurement(reply["seconds"], reply["residual"], reply["device"], reply.get("kernels"))


def ask_peer(command: list[str | Path], jobs: list[Job]) -> Outcomes:
    """Starts the peer again after the job at which it dies."""
    while jobs:
        finished = execute([*command, *map(peer.request, jobs)], PEER_TIME_LIMIT)
        yield from ((job, Measurement(**reply)) for job, reply in zip(jobs, finished.replies, strict=False))
        unanswered = jobs[len(finished.replies) :]
        # The time limit is for one job, and those before it have had a share.
        if finished.ran_out_of_time and finished.replies:
            jobs = unanswered
            continue
        lost, jobs = (unanswered[:1], unanswered[1:]) if finished.may_go_on else (unanswered, [])
        yield from ((job, Measurement(error=finished.error or "no answer")) for job in lost)


def ask_vendor(jobs: list[Job], scratch: Path) -> Outcomes:
    if not jobs:
        return
    program, libraries = scratch / "peer_vendor", ["-lcusolver", "-lcublas", "-lcurand"]
    sources = sorted((HERE / "peer_vendor").glob("*.c"))
    built = execute(["nvcc", "-O2", *sources, *libraries, "-o", program], PEER_TIME_LIMIT)
    if built.error:
        yield from ((job, Measurement(error=f"not built: {built.error}")) for job in jobs)
    else:
        yield from ask_peer([program], jobs)


def ask_clblast(jobs: list[Job], tephrite: Tephrite) -> Outcomes:
    if not jobs:
        return
    # Tephrite knows best which device its selector picks.
    probe = tephrite.measure(Job("saxpy", 1))
    if probe.device is None:
        yield from ((job, Measurement(error=f"no device: {probe.error}")) for job in jobs)
    else:
        yield from ask_peer([sys.executable, HERE / "peer_clblast.py", probe.device], jobs)


def measure_all(jobs: Sequence[Job], tephrite: Tephrite, older: Tephrite | None) -> Outcomes:
    def of(*runners: str) -> list[Job]:
        return [job for job in jobs if job.runner in runners]

    for job in of("Tephrite"):
        if older and job.routine not in RESIDUAL_METHODS:
            yield from before.in_turns(job, tephrite.measure, older.measure).items()
        else:
            yield job, tephrite.measure(job)
    yield from ask_peer([sys.executable, HERE / "python_package.py", tephrite.device], of("Python"))
    yield from ask_vendor(of("cuBLAS", "cuSOLVER"), tephrite.scratch)
    yield from ask_peer([sys.executable, HERE / "peer_torch.py"], of("PyTorch", "MAGMA"))
    yield from ask_peer([sys.executable, HERE / "peer_openblas.py"], of("OpenBLAS"))
    yield from ask_clblast(of("CLBlast"), tephrite)
