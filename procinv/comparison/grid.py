"""Many jobs: each distinct one runs once, and is saved as it finishes."""

import hashlib
import statistics
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, fields
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import msgspec

from procinv import __version__
from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.options.training import SettingValue, TrainOptions
from procinv.core.progress import Progress, silent
from procinv.learning.evaluation.scores import ScoredOn
from procinv.learning.methods.base import method_named
from procinv.preparation.prepared import Part, Prepared
from procinv.runs.executors import Executor, is_count
from procinv.workspace.storage import check_writable, intact_document, write_document

Alteration = Callable[[Prepared], Prepared]
"""A change made to the data where the job runs. Its `repr` must say all that it does."""


@dataclass(frozen=True, eq=False)
class Job:
    data: Prepared
    """Jobs share it: it travels to each worker once."""
    options: TrainOptions
    alteration: Alteration | None = None

    @cached_property
    def key(self) -> str:
        """The same for jobs that must give the same result."""
        facts = (__version__, self.data.fingerprint, self.options, repr(self.alteration))
        return hashlib.sha256(msgspec.json.encode(facts, order="sorted")).hexdigest()[:20]


@dataclass(frozen=True)
class JobResult:
    train_accuracy: float
    test_accuracy: float
    ngram_accuracy: float | None
    scored_on: ScoredOn
    seconds: float


def run_job(options: TrainOptions, alteration: Alteration | None, data: Prepared) -> JobResult:
    # Late: a grid that is already finished needs no torch.
    from procinv.runs.training import train_run

    prepared = alteration(data) if alteration else data
    run = train_run(prepared, options, landmarks=False)
    training = run.score(prepared.select(Part.TRAIN, Part.VALIDATION), "training")
    test = run.record.evaluation
    return JobResult(
        training.accuracy, test.accuracy, test.baselines.ngram, test.scored_on, run.record.seconds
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
        scores: dict[str, Any] = {"seeds": len(results)}
        for part in ("train", "test"):
            found = [getattr(result, f"{part}_accuracy") for result in results]
            scores[f"{part}_accuracy"] = statistics.fmean(found)
            scores[f"{part}_std"] = statistics.stdev(found) if len(found) > 1 else None
        return cls(**scores)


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
        files = {key: self.folder / f"{key}.json" for key in distinct} if self.folder else {}
        known = {key: found for key in files if (found := intact_document(files[key], JobResult))}
        if waiting := [job for key, job in distinct.items() if key not in known]:
            if self.folder:
                check_writable(self.folder)
            progress("Training", len(known), len(distinct))
            work = [(job.data, partial(run_job, job.options, job.alteration)) for job in waiting]
            with closing(Executor(self.workers, self.scheduler).finished(work)) as finished:
                for index, result in finished:
                    known[key := waiting[index].key] = result
                    if key in files:
                        write_document(files[key], result)
                    progress("Training", len(known), len(distinct))
        return [[known[job.key] for job in row] for row in rows]


def settings_by_method(
    given: Mapping[str, SettingValue], methods: Sequence[str]
) -> dict[str, dict[str, SettingValue]]:
    """Each method gets the settings that it has. One that none has is refused."""
    offered = {
        name: [item.name for item in fields(method_named(name).settings_type)] for name in methods
    }
    known = dict.fromkeys(setting for settings in offered.values() for setting in settings)
    for key in given:
        if key not in known:
            raise unknown_name("setting", key, known)
    return {name: {key: given[key] for key in given if key in offered[name]} for name in methods}


def seed_range(seeds: int) -> range:
    if not is_count(seeds):
        raise ProcinvError(f"--seeds is {seeds!r}. Give the number of runs, 1 or more.")
    return range(seeds)


def with_spread(mean: float | None, deviation: float | None) -> str:
    """A share in percent, as "61.2 ± 1.1"."""
    if mean is None:
        return "–"
    return f"{100 * mean:.1f}" + ("" if deviation is None else f" ± {100 * deviation:.1f}")
