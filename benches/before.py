"""Compares the program with an older build of it, which is timed in turns with it."""

import statistics
from collections.abc import Callable
from dataclasses import replace

from jobs import Job, Measurement, Measurements

# A job counts as slower beyond this share of the older build's time.
TOLERATED = 1.03
MOST_ROUNDS = 3

Measure = Callable[[Job], Measurement]


def as_before(job: Job) -> Job:
    return replace(job, runner="Before")


def is_slower(now: Measurement, before: Measurement) -> bool:
    return bool(now.seconds and before.seconds and now.seconds > TOLERATED * before.seconds)


def in_turns(job: Job, now: Measure, before: Measure) -> Measurements:
    """One run of each may be noise, so a job that seems slower gets more, of which the medians count."""
    rounds = [(now(job), before(job))]
    while is_slower(*rounds[0]) and len(rounds) < MOST_ROUNDS:
        older = before(job)
        rounds.append((now(job), older))
    ours, theirs = (median(found) for found in zip(*rounds, strict=True))
    return {job: ours, as_before(job): theirs}


def median(found: tuple[Measurement, ...]) -> Measurement:
    if untimed := [measurement for measurement in found if measurement.seconds is None]:
        return untimed[0]
    return replace(found[0], seconds=statistics.median(measurement.seconds or 0 for measurement in found))


def pairs(measurements: Measurements) -> list[tuple[Job, Measurement, Measurement]]:
    """Each job that both builds were given, with what came of it now and before."""
    ours = (job for job in measurements if job.runner == "Tephrite" and as_before(job) in measurements)
    return [(job, measurements[job], measurements[as_before(job)]) for job in ours]
