"""Times CLBlast with its built-in parameters, on the OpenCL device that the first argument names."""

import functools
import sys
from ctypes import byref, c_double, c_int, c_size_t, c_uint16, c_void_p
from dataclasses import dataclass, field

import numpy as np

import opencl
from jobs import Job, Measurement
from peer import median_seconds, serve

# From clblast_c.h.
COLUMN_MAJOR, LOWER, NON_UNIT, LEFT = c_int(102), c_int(122), c_int(131), c_int(141)
OPERATIONS = {"N": c_int(111), "T": c_int(112), "C": c_int(113)}
REFUSALS = {-2044: "the device lacks cl_khr_fp64", -2045: "the device lacks cl_khr_fp16"}

ENTRY_TYPES = {"d": np.float64, "h": np.float16}
# Repeating one block of random numbers is much quicker than drawing gigabytes.
BLOCK_LENGTH = 1_000_003

# A buffer, its offset, and its increment or leading dimension.
Operand = tuple[c_void_p, int, int]


@dataclass
class Call:
    """A routine's name after the precision, and its arguments before the queue. An int is a size_t."""

    routine: str
    arguments: tuple[object, ...]
    # A source, a target and a size in bytes for each operand that is put back before a run.
    restoring: list[tuple[c_void_p, c_void_p, int]] = field(default_factory=list)


class Operands:
    def __init__(self, queue: opencl.Queue, job: Job) -> None:
        self.queue, self.members = queue, job.batch or 1
        self.block = np.random.default_rng(0).uniform(-1, 1, BLOCK_LENGTH).astype(ENTRY_TYPES[job.precision])

    def scalar(self, value: float) -> c_double | c_uint16:
        if self.block.dtype == np.float16:
            return c_uint16(int(np.float16(value).view(np.uint16)))
        return c_double(value)

    def matrix(self, rows: int, cols: int, trans: str = "N") -> Operand:
        count = rows * cols * self.members
        buffer = self.queue.allocate(count * self.block.itemsize)
        for first in range(0, count, BLOCK_LENGTH):
            self.queue.write(buffer, first, self.block[: count - first])
        return buffer, 0, rows if trans == "N" else cols

    def vector(self, length: int) -> Operand:
        return self.matrix(1, length)

    def dominant_matrix(self, n: int) -> Operand:
        a, large = self.matrix(n, n), np.full(1, 4 * n, self.block.dtype)
        for diagonal in range(0, n * n, n + 1):
            self.queue.write(a[0], diagonal, large)
        return a


def describe(job: Job, make: Operands) -> Call:
    """The call that does what `tephrite bench` does: from the left, and on lower triangles."""
    n, k, one, beta = job.n, job.k or job.n, make.scalar(1), make.scalar(job.effective_beta)
    trans_a, trans_b = job.trans[0], job.trans[1:] or "N"
    op_a, op_b = OPERATIONS[trans_a], OPERATIONS[trans_b]
    match job.routine:
        case "axpy":
            return Call("axpy", (n, one, *make.vector(n), *make.vector(n)))
        case "dot":
            return Call("dot", (n, *make.vector(1)[:2], *make.vector(n), *make.vector(n)))
        case "nrm2":
            return Call("nrm2", (n, *make.vector(1)[:2], *make.vector(n)))
        case "gemv":
            a, x, y = make.matrix(n, n), make.vector(n), make.vector(n)
            return Call("gemv", (COLUMN_MAJOR, op_a, n, n, one, *a, *x, one, *y))
        case "transpose":
            a, b = make.matrix(n, n), make.matrix(n, n)
            return Call("omatcopy", (COLUMN_MAJOR, OPERATIONS["T"], n, n, one, *a, *b))
        case "gemm":
            a, b, c = make.matrix(n, k, trans_a), make.matrix(k, n, trans_b), make.matrix(n, n)
            start = (COLUMN_MAJOR, op_a, op_b, n, n, k, one)
            if job.batch:
                return Call("gemmStridedBatched", (*start, *a, n * k, *b, n * k, beta, *c, n * n, job.batch))
            return Call("gemm", (*start, *a, *b, beta, *c))
        case "syrk":
            a, c = make.matrix(n, k, trans_a), make.matrix(n, n)
            return Call("syrk", (COLUMN_MAJOR, LOWER, op_a, n, k, one, *a, beta, *c))
        case "symm":
            a, b, c = make.matrix(n, n), make.matrix(n, k), make.matrix(n, k)
            return Call("symm", (COLUMN_MAJOR, LEFT, LOWER, n, k, one, *a, *b, beta, *c))
        case "trmm" | "trsm":
            a, b, spare = make.dominant_matrix(n), make.matrix(n, k), make.matrix(n, k)
            restoring = [(spare[0], b[0], n * k * make.block.itemsize)]
            return Call(
                job.routine, (COLUMN_MAJOR, LEFT, LOWER, op_a, NON_UNIT, n, k, one, *a, *b), restoring
            )
    raise RuntimeError(f"{job.name} is an unknown routine")


def time_call(queue: opencl.Queue, precision: str, call: Call) -> Measurement:
    name = f"CLBlast{precision.upper()}{call.routine}"
    routine = getattr(opencl.load("clblast"), name)
    arguments = [c_size_t(value) if isinstance(value, int) else value for value in call.arguments]
    arguments += [byref(queue.handle), None]

    def restore() -> None:
        for copy in call.restoring:
            queue.copy(*copy)
        queue.finish()

    def work() -> None:
        status = routine(*arguments)
        if status in REFUSALS:
            raise NotImplementedError(REFUSALS[status])
        opencl.check(status, name)
        queue.finish()

    return Measurement(seconds=median_seconds(work, restore), device=queue.device_name)


open_queue = functools.cache(opencl.Queue)


def measure(device_name: str, job: Job) -> Measurement:
    queue = open_queue(device_name)
    try:
        return time_call(queue, job.precision, describe(job, Operands(queue, job)))
    finally:
        queue.release_buffers()


if __name__ == "__main__":
    serve(functools.partial(measure, sys.argv.pop(1)))
