#!/usr/bin/env python3
"""Times unchanged programs with the drop-in library preloaded, beside NVBLAS and beside the host's library.

It needs a C compiler, pip's NumPy and SciPy, and for one row NVBLAS and the system's OpenBLAS.
Each time is the fastest of several runs. The host's library is the fastest OpenBLAS that is installed.
The exit status is 1 if a row failed or is below its floor.
"""

import argparse
import math
import os
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cpu
from measure import HERE, execute

TIME_LIMIT = 300
ORDERS = [8, 16, 32, 64, 128, 256, 384, 512, 640, 768, 896, 1024, 1280, 1536, 2048, 4096, 8192]
WHEEL_FLOORS = {"lu_factor": 5, "solve": 2, "eigh": 10, "svd": 8, "qr": 8}
DECOMPOSITIONS = ("eigh", "svd", "qr")
PARTS = ["nvblas", *WHEEL_FLOORS, "dgemm", "dgesv"]

Reply = dict[str, Any]


@dataclass(frozen=True)
class Row:
    work: str
    ours: Reply
    peer: str
    peer_seconds: float
    floor: float
    # A call that adds no more seconds than this passes at any score.
    allowance: float = -math.inf
    # Why the peer may not have been at its best.
    doubt: str | None = None

    @property
    def passes(self) -> bool:
        n, seconds, residual = (float(self.ours[key]) for key in ("n", "seconds", "residual"))
        is_fast = self.peer_seconds / seconds >= self.floor or seconds - self.peer_seconds <= self.allowance
        return is_fast and residual < (30 if self.work in DECOMPOSITIONS else max(30, n / 30))

    def __str__(self) -> str:
        n, seconds, residual = (self.ours[key] for key in ("n", "seconds", "residual"))
        times = f"{seconds * 1e3:.4g} | {self.peer} | {self.peer_seconds * 1e3:.4g}"
        verdict = f"{self.floor} | {residual:.2g} | {'yes' if self.passes else 'NO'}"
        return f"| {self.work} | {n} | {times} | {self.peer_seconds / seconds:.2f} | {verdict} | {self.doubt or ''} |"


def ask(command: list[str | Path], *settings: str) -> list[Reply]:
    finished = execute(["env", *settings, *command], TIME_LIMIT)
    if finished.error:
        raise RuntimeError(finished.error)
    return finished.replies


@cache
def fastest_openblas() -> cpu.OpenBlas:
    return cpu.fastest_openblas()[0]


def build_calls(host: cpu.OpenBlas, scratch: Path) -> Path:
    """A program that is linked with this library, and uses its names."""
    program, file = scratch / "calls", Path(host.file)
    linking = [f"-L{file.parent}", f"-Wl,-rpath,{file.parent}"] if file.is_absolute() else []
    linking += [f"-l:{file.name}", "-ldl", "-lm"]
    names = [f'-DLIBRARY="{file}"', f'-DPREFIX="{host.prefix}"']
    ask(["cc", "-O2", *names, HERE / "dropin_calls.c", "-o", program, *linking])
    return program


def rows_of(part: str, largest: int, library: Path, scratch: Path) -> Iterator[Row]:
    preloaded = f"LD_PRELOAD={library}"
    if part in WHEEL_FLOORS:
        order = min(4096 if part in DECOMPOSITIONS else 16384, largest)
        script: list[str | Path] = [sys.executable, HERE / "dropin_wheels.py", str(order), part]
        ours, theirs = ask(script, preloaded)[0], ask(script)[0]
        # These are bound by memory, so their rates say nothing of the CPU's.
        doubt = None if part in DECOMPOSITIONS else cpu.doubt(part, theirs["n"], theirs["seconds"])
        yield Row(part, ours, theirs["library"], theirs["seconds"], WHEEL_FLOORS[part], doubt=doubt)
        return
    if part == "nvblas":
        # NVBLAS knows only the plain names.
        calls = build_calls(cpu.SYSTEM_OPENBLAS, scratch)
        yield nvblas_row([calls, "dgemm", "alone", str(min(8192, largest))], preloaded, scratch)
        return
    host, orders = fastest_openblas(), [str(n) for n in ORDERS if n <= largest]
    for reply in ask([build_calls(host, scratch), part, "beside", *orders], preloaded):
        doubt = cpu.doubt(part, reply["n"], reply["host_seconds"])
        yield Row(part, reply, host.version(), reply["host_seconds"], 0.9, allowance=50e-9, doubt=doubt)


def nvblas_row(command: list[str | Path], preloaded: str, scratch: Path) -> Row:
    # The loader only warns of a preloaded library that is missing, which would time OpenBLAS under its name.
    cuda = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    nvblas = next(iter(sorted(cuda.glob("lib64/libnvblas.so*"))), None)
    if nvblas is None:
        raise RuntimeError(f"there is no libnvblas.so in {cuda}/lib64; set CUDA_HOME")
    settings = scratch / "nvblas.conf"
    settings.write_text(
        "NVBLAS_CPU_BLAS_LIB libopenblas.so.0\nNVBLAS_GPU_LIST ALL\nNVBLAS_AUTOPIN_MEM_ENABLED\n"
    )
    ours = ask(command, preloaded)[0]
    theirs = ask(command, f"LD_PRELOAD={nvblas}", f"NVBLAS_CONFIG_FILE={settings}")[0]
    return Row("dgemm", ours, "NVBLAS", theirs["seconds"], 2)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add, release = parser.add_argument, HERE.parent / "target" / "release" / "libtephrite_blas.so"
    add("--library", type=Path, default=release, help="default: the release build")
    add("--only", nargs="+", choices=PARTS, default=PARTS, metavar="PART", help=f"of {', '.join(PARTS)}")
    add("--largest", type=int, default=16384, metavar="ORDER", help="use no larger matrix")
    options = parser.parse_args()
    if not options.library.is_file():
        parser.error(f"there is no {options.library}; run `cargo build --release -p tephrite-dropin`")
    if options.largest < ORDERS[0]:
        parser.error(f"--largest must be at least {ORDERS[0]}")
    print(
        "| Work | n | Ours, ms | Peer | Theirs, ms | Score | Floor | Residual | Passes | Doubt |\n"
        + "|---" * 10
        + "|"
    )
    all_pass = True
    with tempfile.TemporaryDirectory() as scratch:
        for part in options.only:
            try:
                for row in rows_of(part, options.largest, options.library.resolve(), Path(scratch)):
                    print(row, flush=True)
                    all_pass &= row.passes
            except RuntimeError as error:
                print(f"{part} failed: {error}", file=sys.stderr)
                all_pass = False
    return 0 if all_pass else 1


if __name__ == "__main__":
    sys.exit(main())
