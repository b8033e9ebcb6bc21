"""Times dgetrf on all cores, with the fastest OpenBLAS that is installed."""

import cpu
from jobs import Job, Measurement
from peer import serve


def measure(job: Job) -> Measurement:
    library, seconds = cpu.fastest_openblas(job.n)
    doubt = library.doubt() or cpu.doubt("dgetrf", job.n, seconds)
    return Measurement(seconds=seconds, device=f"host, {library.version()}", doubt=doubt)


if __name__ == "__main__":
    serve(measure)
