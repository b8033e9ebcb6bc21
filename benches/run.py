#!/usr/bin/env python3
"""Times Tephrite and its peers in one run, prints the ratios, and draws the chart.

It needs NumPy, SciPy, Matplotlib, PyTorch with CUDA, nvcc, libclblast and the tephrite package; with --cpu, only
NumPy, Matplotlib and libclblast. A peer that is missing fails only its own rows.
The exit status is 1 if a row failed or is below its floor.
"""

import argparse
import datetime
import os
import re
import sys
import tempfile
import time
from pathlib import Path

import chart
import table
from jobs import Job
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
    add("--list", action="store_true", help="name the rows, and run nothing")
    add("--redraw", type=Path, metavar="RESULTS", help="make the table and the chart from a results file")
    return parser


def chosen_groups(for_cpu: bool, pattern: re.Pattern[str] | None) -> dict[str, tuple[Job, ...]]:
    groups = {str(row): row.jobs for row in (CPU_ROWS if for_cpu else GPU_ROWS)}
    groups |= {} if for_cpu else {"chart": CHART_JOBS}
    return {name: jobs for name, jobs in groups.items() if pattern is None or pattern.search(name)}


def run(jobs: list[Job], program: Path, device: str, results_file: Path) -> Results:
    results = Results(datetime.datetime.now(datetime.UTC).date().isoformat(), os.cpu_count())
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        for job, found in measure_all(jobs, Tephrite(program, device, Path(scratch))):
            outcome = found.error or (table.milliseconds(found.seconds) if found.seconds else "solved")
            print(f"[{time.monotonic() - start:3.0f} s] {job.runner} {job}: {outcome}", file=sys.stderr)
            results.measurements[job] = found
            # Saved as it grows, so that an interrupted run can still be redrawn.
            results.save(results_file)
    return results


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    groups = chosen_groups(options.cpu, options.only)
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
    elif jobs := list(dict.fromkeys(job for group in groups.values() for job in group)):
        device = options.device or ("Portable Computing Language" if options.cpu else "NVIDIA")
        results = run(jobs, options.program.resolve(), device, options.out / "results.jsonl")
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
