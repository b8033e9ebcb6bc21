"""The file that holds a run's measurements, from which the table and the chart are made."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from jobs import Job, Measurement, Measurements

FORMAT = "tephrite-benchmarks"
VERSION = 1


@dataclass
class Results:
    date: str
    cpu_threads: int | None
    measurements: Measurements = field(default_factory=dict)

    def save(self, path: Path) -> None:
        heading = json.dumps(
            {"format": FORMAT, "version": VERSION, "date": self.date, "cpu_threads": self.cpu_threads}
        )
        # A line for each measurement keeps differences between runs readable.
        lines = (
            json.dumps({"job": asdict(job), **asdict(found)}) for job, found in self.measurements.items()
        )
        path.write_text("\n".join([heading, *lines]) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> "Results":
        heading, *entries = map(json.loads, path.read_text(encoding="utf-8").splitlines())
        if (heading.get("format"), heading.get("version")) != (FORMAT, VERSION):
            raise ValueError(f"this is not version {VERSION} of {FORMAT}")
        jobs = [Job(**entry.pop("job")) for entry in entries]
        measurements = {job: Measurement(**entry) for job, entry in zip(jobs, entries, strict=True)}
        return cls(heading["date"], heading["cpu_threads"], measurements)

    def rate(self, job: Job) -> tuple[float, str] | None:
        seconds = self.measurements.get(job, Measurement()).seconds
        return job.rate(seconds) if seconds else None
