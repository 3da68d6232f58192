"""Many jobs: each distinct one runs once, and is saved as it finishes."""

import statistics
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from procinv.comparison.jobs import Job, JobResult, run_job
from procinv.core.errors import ProcinvError
from procinv.core.progress import Progress, silent
from procinv.runs.executors import Executor, is_count
from procinv.workspace.storage import (
    check_writable,
    intact_document,
    write_document,
)


@dataclass(frozen=True, kw_only=True)
class Scores:
    """The mean accuracies of one cell's runs. The deviations are None for a single run."""

    seeds: int
    train_accuracy: float
    train_std: float | None
    test_accuracy: float
    test_std: float | None

    @classmethod
    def of(cls, results: Sequence[JobResult]) -> "Scores":
        train = [result.train_accuracy for result in results]
        test = [result.test_accuracy for result in results]
        several = len(results) > 1
        return cls(
            seeds=len(results),
            train_accuracy=statistics.fmean(train),
            train_std=statistics.stdev(train) if several else None,
            test_accuracy=statistics.fmean(test),
            test_std=statistics.stdev(test) if several else None,
        )


@dataclass(frozen=True)
class Grid:
    """Where jobs run, and the folder that keeps their results; with None, nothing is kept."""

    folder: Path | None = None
    workers: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        Executor(self.workers, self.scheduler)

    def run(
        self, rows: Sequence[Sequence[Job]], progress: Progress = silent
    ) -> list[list[JobResult]]:
        """The results of each row's jobs, usually one for each seed.

        Lower seeds run first, so that an interrupted grid is whole for fewer of them.
        """
        ordered = sorted((job for row in rows for job in row), key=lambda job: job.options.seed)
        distinct = {job.key: job for job in ordered}
        known = {key: result for key in distinct if (result := self._saved(key))}
        if waiting := [job for key, job in distinct.items() if key not in known]:
            if self.folder:
                check_writable(self.folder)
            progress("Training", len(known), len(distinct))
            finished = Executor(self.workers, self.scheduler).finished(
                [
                    (job.data, partial(run_job, options=job.options, alteration=job.alteration))
                    for job in waiting
                ]
            )
            with closing(finished):
                for index, result in finished:
                    job = waiting[index]
                    known[job.key] = result
                    if self.folder:
                        write_document(self.folder / f"{job.key}.json", result)
                    progress("Training", len(known), len(distinct))
        return [[known[job.key] for job in row] for row in rows]

    def _saved(self, key: str) -> JobResult | None:
        if self.folder is None:
            return None
        return intact_document(self.folder / f"{key}.json", JobResult)


def seed_range(seeds: int) -> range:
    if not is_count(seeds):
        raise ProcinvError(f"--seeds is {seeds!r}. Give the number of runs, 1 or more.")
    return range(seeds)


def with_spread(mean: float | None, deviation: float | None) -> str:
    """A share in percent, as "61.2 ± 1.1"."""
    if mean is None:
        return "–"
    return f"{100 * mean:.1f}" + ("" if deviation is None else f" ± {100 * deviation:.1f}")
