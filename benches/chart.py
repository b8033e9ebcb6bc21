"""Draws the rates of LU and Cholesky against n."""

from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jobs import Job
from results import Results
from rows import CHART_JOBS, CHART_ROUTINES, CHART_RUNNERS, CHART_SIZES

# Told apart in grey and by the colour-blind.
STYLES = {"Tephrite": ("#d55e00", "o"), "cuSOLVER": ("#0072b2", "s"), "MAGMA": ("#666666", "^")}


def can_draw(results: Results) -> bool:
    return all(job in results.measurements for job in CHART_JOBS)


def draw(results: Results, path: Path) -> None:
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    panels = figure.subplots(1, len(CHART_ROUTINES), sharey=True, squeeze=False)[0]
    for axes, (name, title) in zip(panels, CHART_ROUTINES.items(), strict=True):
        draw_panel(axes, results, name)
        axes.set_title(f"{title} ({name})")
    panels[0].set_ylabel("Tflop/s in double precision")
    panels[0].set_ylim(bottom=0)
    figure.suptitle(results.measurements[CHART_JOBS[0]].device or "")
    # Fixed identifiers and no date give the same file for the same results.
    with matplotlib.rc_context({"svg.hashsalt": "tephrite"}):
        figure.savefig(path, metadata={"Date": None})


def draw_panel(axes: Axes, results: Results, name: str) -> None:
    for runner in CHART_RUNNERS:
        rates = {n: rate[0] for n in CHART_SIZES if (rate := results.rate(Job(name, n, runner=runner)))}
        if rates:
            colour, marker = STYLES[runner]
            axes.plot(list(rates), list(rates.values()), color=colour, marker=marker, label=runner)
    axes.set_xscale("log", base=2)
    axes.set_xticks(CHART_SIZES, [str(n) for n in CHART_SIZES])
    axes.set_xlabel("n")
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    if axes.lines:
        axes.legend(frameon=False, loc="upper left")
