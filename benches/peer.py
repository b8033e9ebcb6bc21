"""What the peers written in Python share.

Every peer takes requests such as "cuBLAS dgemm 8192 512 NT 1 0" as its arguments: the library, the
routine, n, k, the transpositions, beta and the batch count. For each, it prints one line of JSON with
the fields of a Measurement.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import asdict

from jobs import Job, Measurement


def request(job: Job) -> str:
    return f"{job.runner} {job.name} {job.n} {job.k} {job.trans or 'NN'} {job.effective_beta} {job.batch}"


Step = Callable[[], object]


def timed_runs(work: Step, restore: Step, least_runs: int) -> list[float]:
    """Runs as `tephrite bench` does: a warm-up, then the least number of runs, and more of short work."""

    def run_once() -> float:
        restore()
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    run_once()
    runs: list[float] = []
    while len(runs) < least_runs or (len(runs) < 51 and sum(runs) < 0.2):
        runs.append(run_once())
    return runs


def median_seconds(work: Step, restore: Step = lambda: None, least_runs: int = 3) -> float:
    return statistics.median(timed_runs(work, restore, least_runs))


def fastest_seconds(work: Step, restore: Step = lambda: None) -> float:
    """For a peer that leans on the CPU, where other load only ever adds time."""
    return min(timed_runs(work, restore, least_runs=5))


def serve(measure: Callable[[Job], Measurement]) -> None:
    for text in sys.argv[1:]:
        _, name, n, k, trans, beta, batch = text.split()
        try:
            measurement = measure(Job(name, int(n), int(k), trans, beta=int(beta), batch=int(batch)))
        except RuntimeError as error:
            cause = str(error).partition("\n")[0]
            measurement = Measurement(error=cause, unsupported=isinstance(error, NotImplementedError))
        print("\n" + json.dumps(asdict(measurement)), flush=True)
