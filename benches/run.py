#!/usr/bin/env python3
"""Times Tephrite and its peers in one run, prints the ratios, and draws the chart.

It needs NumPy, SciPy, Matplotlib, PyTorch with CUDA, nvcc, libclblast and the tephrite package; with --cpu, only
NumPy, Matplotlib and libclblast. A peer that is missing fails only its own rows.
The exit status is 1 if a row failed, is below its floor, or is over 3% slower than with --before.
"""

import argparse
import datetime
import os
import re
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import get_args

import chart
import table
from jobs import Job, Peer
from measure import Tephrite, measure_all
from results import Results
from rows import CHART_JOBS, CPU_ROWS, GPU_ROWS

TARGET = Path(__file__).resolve().parent.parent / "target"


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--program", type=Path, default=TARGET / "release" / "tephrite", help="default: the release build")
    add("--cpu", action="store_true", help="run smaller BLAS rows against CLBlast, for a CPU OpenCL device")
    add("--device", metavar="SELECTOR", help="for Tephrite and CLBlast (default: NVIDIA, or PoCL with --cpu)")
    add("--out", type=Path, default=TARGET / "benches", metavar="FOLDER", help="default: target/benches")
    add("--only", type=re.compile, metavar="REGEX", help="run the rows that match; 'chart' adds the chart's")
    add("--skip", type=re.compile, metavar="REGEX", help="leave out the rows that match")
    add("--before", type=Path, metavar="PROGRAM", help="time an older build too, in turns with the program")
    peers = get_args(Peer)
    add("--peers", nargs="*", choices=peers, default=peers, help="time only these, or none (default: all)")
    add("--list", action="store_true", help="name the rows, and run nothing")
    add("--redraw", type=Path, metavar="RESULTS", help="make the table and the chart from a results file")
    return parser


def chosen_groups(options: argparse.Namespace) -> dict[str, list[Job]]:
    groups = {str(row): row.jobs for row in (CPU_ROWS if options.cpu else GPU_ROWS)}
    groups |= {} if options.cpu else {"chart": CHART_JOBS}
    return {
        name: [job for job in jobs if job.runner in ("Tephrite", *options.peers)]
        for name, jobs in groups.items()
        if (not options.only or options.only.search(name))
        and not (options.skip and options.skip.search(name))
    }


def run(jobs: list[Job], program: Path, older: Path | None, device: str, results_file: Path) -> Results:
    results = Results(datetime.datetime.now(datetime.UTC).date().isoformat(), os.cpu_count())
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        ours = Tephrite(program.resolve(), device, Path(scratch))
        for job, found in measure_all(jobs, ours, replace(ours, program=older.resolve()) if older else None):
            outcome = found.error or (table.milliseconds(found.seconds) if found.seconds else "solved")
            print(f"[{time.monotonic() - start:3.0f} s] {job.runner} {job}: {outcome}", file=sys.stderr)
            results.measurements[job] = found
            # Saved as it grows, so that an interrupted run can still be redrawn.
            results.save(results_file)
    return results


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    groups = chosen_groups(options)
    if options.list:
        print(*groups, sep="\n")
        return 0
    options.out.mkdir(parents=True, exist_ok=True)
    if options.redraw:
        try:
            results = Results.load(options.redraw)
        except (OSError, ValueError) as error:
            parser.error(f"{options.redraw}: {error}")
    elif not options.program.is_file():
        parser.error(f"there is no {options.program}; run `cargo build --release`, or give --program")
    elif options.before and not options.before.is_file():
        parser.error(f"there is no {options.before}")
    elif jobs := list(dict.fromkeys(job for group in groups.values() for job in group)):
        device = options.device or ("Portable Computing Language" if options.cpu else "NVIDIA")
        results = run(jobs, options.program, options.before, device, options.out / "results.jsonl")
    else:
        parser.error("no row matches --only; --list names them")
    text = table.markdown(results)
    print(text, end="", flush=True)
    (options.out / "table.md").write_text(text, encoding="utf-8")
    if chart.can_draw(results):
        chart.draw(results, options.out / "chart.svg")
    return 0 if table.all_pass(results) else 1


if __name__ == "__main__":
    sys.exit(main())
