"""Scores the rows, and lays them out in Markdown."""

import statistics
from collections.abc import Iterable

import before
from results import Results
from rows import CPU_ROWS, GPU_ROWS, Row, Score

COLUMNS = ("Work", "Against", "Ours", "Rate", "Theirs", "Score", "Floor", "Aim", "Verdict")
LEGEND = (
    "The score is their time over ours, or their scaled residual over ours. Against neighbouring sizes it is "
    "our rate over their mean rate, and with nothing against it, the rate itself."
)


def measured_rows(results: Results) -> list[Row]:
    measured = (
        [row for row in rows if all(job in results.measurements for job in row.jobs)]
        for rows in (GPU_ROWS, CPU_ROWS)
    )
    # A run takes its rows from one set, though the two have a few in common.
    return max(measured, key=len)


def figures(row: Row, results: Results) -> list[float | None]:
    """What the row compares, for us and then for each other job."""
    found = [results.measurements[job] for job in row.jobs]
    if row.score is Score.RESIDUAL:
        return [measurement.residual for measurement in found]
    if row.score in (Score.SPEEDUP, Score.OVER_SUM):
        return [measurement.seconds for measurement in found]
    return [rate[0] if (rate := results.rate(job)) else None for job in row.jobs]


def score(row: Row, results: Results) -> float | None:
    known = [figure for figure in figures(row, results) if figure is not None]
    if len(known) < len(row.jobs):
        return None
    ours, *others = known
    if row.score is Score.RATE:
        return ours
    if row.score is Score.OVER_SUM:
        return sum(others) / ours
    return ours / statistics.mean(others) if row.score is Score.RELATIVE_RATE else min(others) / ours


def verdict(row: Row, results: Results) -> str:
    ours, *others = (results.measurements[job] for job in row.jobs)
    if not ours.error and any(other.unsupported for other in others):
        return "peer cannot run it"
    value = score(row, results)
    if value is None:
        return "FAILED"
    if any(other.doubt for other in others):
        return "peer not at its best" if value >= (row.floor or 0) else "BELOW FLOOR"
    if row.floor is None:
        return ""
    if not value >= row.floor:
        return "BELOW FLOOR"
    return "aim met" if row.aim is not None and value >= row.aim else "floor met"


def all_pass(results: Results) -> bool:
    verdicts = [verdict(row, results) for row in measured_rows(results)]
    verdicts += [line[-1] for line in changes(results)]
    has_failed = any(found.error for job, found in results.measurements.items() if job.runner == "Tephrite")
    return not has_failed and not any(word in ("FAILED", "BELOW FLOOR", "SLOWER") for word in verdicts)


def changes(results: Results) -> list[list[str]]:
    """A line for each job that an older build was also given."""
    lines = []
    for job, now, earlier in before.pairs(results.measurements):
        change = f"{now.seconds / earlier.seconds - 1:+.1%}" if now.seconds and earlier.seconds else "-"
        word = "FAILED" if now.error else "SLOWER" if before.is_slower(now, earlier) else ""
        lines.append([f"`{job}`", milliseconds(earlier.seconds), milliseconds(now.seconds), change, word])
    return lines


def cells(row: Row, results: Results) -> list[str]:
    ours, *others = (results.measurements[job] for job in row.jobs)
    if row.score is Score.RESIDUAL:
        our_figure, their_figure = number(ours.residual), number(others[0].residual)
    else:
        our_figure = milliseconds(ours.seconds)
        their_figure = ", ".join(milliseconds(other.seconds) for other in others)
    rate = results.rate(row.ours)
    targets = ["" if target is None else f"{target:g}" for target in (row.floor, row.aim)]
    work = f"`{row.ours}`"
    return [
        work,
        row.against,
        our_figure,
        rate_text(*rate) if rate else "",
        their_figure,
        number(score(row, results)),
        *targets,
        verdict(row, results),
    ]


def number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f}"


def rate_text(rate: float, unit: str) -> str:
    return f"{number(rate * 1e3)} Gflop/s" if unit == "Tflop/s" and rate < 1 else f"{number(rate)} {unit}"


def milliseconds(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    return f"{seconds * 1e3:.3f} ms" if seconds < 1e-3 else f"{number(seconds * 1e3)} ms"


def laid_out(columns: tuple[str, ...], rows: list[list[str]]) -> list[str]:
    table = [list(columns), *rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    table.insert(1, ["-" * width for width in widths])
    return [*("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in table), ""]


def markdown(results: Results) -> str:
    rows, changed = [cells(row, results) for row in measured_rows(results)], changes(results)
    lines = [*laid_out(COLUMNS, rows), LEGEND, ""] if rows else []
    lines += laid_out(("Work", "Before", "Now", "Change", "Verdict"), changed) if changed else []
    return "\n".join([*lines, *notes(results), ""])


def notes(results: Results) -> Iterable[str]:
    yield f"- Measured on {results.date} with {results.cpu_threads} CPU threads."
    devices: dict[str, set[str]] = {}
    for job, found in results.measurements.items():
        if found.device:
            devices.setdefault(job.runner, set()).add(found.device)
    yield from (f"- {runner} ran on: {'; '.join(sorted(names))}." for runner, names in devices.items())
    for job, found in results.measurements.items():
        if found.doubt:
            yield f"- {job.runner} was not at its best for `{job}`: {found.doubt}."
    failures: dict[tuple[str, str], list[str]] = {}
    for job, found in results.measurements.items():
        if found.error:
            failures.setdefault((job.runner, found.error), []).append(f"`{job}`")
    for (runner, error), jobs in failures.items():
        yield f"- {runner} gave no result for {', '.join(jobs)}: {error}"
