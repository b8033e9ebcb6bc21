#!/usr/bin/env python3
"""Times Tephrite and its peers in one run, prints the ratios, and draws the chart.

It needs NumPy, SciPy, Matplotlib, PyTorch with CUDA, and nvcc. A peer that is missing fails only its own rows.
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
from rows import CHART_JOBS, ROWS

TARGET = Path(__file__).resolve().parent.parent / "target"


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--program", type=Path, default=TARGET / "release" / "tephrite", help="default: the release build")
    add("--device", default="NVIDIA", metavar="SELECTOR", help="the peers' GPU (default: %(default)s)")
    add("--out", type=Path, default=TARGET / "benches", metavar="FOLDER", help="default: target/benches")
    add("--only", type=re.compile, metavar="REGEX", help="run the rows that match; 'chart' adds the chart's")
    add("--list", action="store_true", help="name the rows, and run nothing")
    add("--redraw", type=Path, metavar="RESULTS", help="make the table and the chart from a results file")
    return parser


def chosen_jobs(pattern: re.Pattern[str] | None) -> list[Job]:
    groups = {str(row): row.jobs for row in ROWS} | {"chart": CHART_JOBS}
    chosen = (jobs for name, jobs in groups.items() if pattern is None or pattern.search(name))
    return list(dict.fromkeys(job for jobs in chosen for job in jobs))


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
    if options.list:
        print(*(row for row in ROWS if options.only is None or options.only.search(str(row))), sep="\n")
        return 0
    options.out.mkdir(parents=True, exist_ok=True)
    if options.redraw:
        try:
            results = Results.load(options.redraw)
        except (OSError, ValueError) as error:
            parser.error(f"{options.redraw}: {error}")
    elif not options.program.is_file():
        parser.error(f"there is no {options.program}; run `cargo build --release`, or give --program")
    elif jobs := chosen_jobs(options.only):
        results = run(jobs, options.program.resolve(), options.device, options.out / "results.jsonl")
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
