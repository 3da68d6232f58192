"""One run of a grid: what it needs, and the few numbers that it gives back."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import msgspec

from procinv import __version__
from procinv.core.options.training import TrainOptions
from procinv.learning.evaluation.scores import ScoredOn
from procinv.preparation.prepared import Part, Prepared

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


def run_job(data: Prepared, options: TrainOptions, alteration: Alteration | None) -> JobResult:
    # Late: a grid that is already finished needs no torch.
    from procinv.runs.training import train_run

    prepared = alteration(data) if alteration else data
    run = train_run(prepared, options, landmarks=False)
    training = run.score(prepared.select(Part.TRAIN, Part.VALIDATION), "training")
    test = run.record.evaluation
    return JobResult(
        training.accuracy, test.accuracy, test.baselines.ngram, test.scored_on, run.record.seconds
    )
