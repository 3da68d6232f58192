"""The search for each method's settings. It never sees a test case.

Every method gets as many candidates, the first being the appendix's. Each is trained on four
fifths of the training cases and scored on the other fifth, where the attributes are at chance.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from procinv.comparison.grid import Grid
from procinv.comparison.jobs import Job
from procinv.options import MethodName, TrainOptions
from procinv.progress import Progress, silent
from procinv_datasets.paper.experiments import usual_prefix
from procinv_datasets.paper.recipes import Settings, appendix_recipe
from procinv_datasets.paper.sources import Benchmark, BenchmarkName
from procinv_datasets.paper.spurious import USUAL, Augmentation


def _candidates(names: Sequence[str], *values: Sequence[float]) -> list[Settings]:
    averaged: Settings = {"averaging": 0.95}
    return [{}, *(averaged | dict(zip(names, row, strict=True)) for row in values)]


_UNPENALISED = _candidates(
    ("learning_rate", "l2"), (0.001, 1e-4), (0.003, 1e-3), (0.01, 1e-5), (0.01, 1e-3), (0.03, 1e-3)
)
CANDIDATES: dict[MethodName, list[Settings]] = {
    "erm": _UNPENALISED,
    "inv-erm": _UNPENALISED,
    "irm": _candidates(
        ("learning_rate", "penalty", "penalty_start", "attribute_pace"),
        (0.01, 10, 100, 1),
        (0.01, 100, 100, 1),
        (0.003, 30, 200, 10),
        (0.003, 1000, 200, 10),
        (0.001, 7500, 250, 30),
    ),
    "easp": _candidates(
        ("learning_rate", "penalty", "l1"),
        (0.01, 10, 1e-5),
        (0.01, 1, 1e-5),
        (0.01, 0.1, 1e-5),
        (0.01, 0.1, 1e-4),
        (0.03, 0.1, 1e-4),
    ),
}


@dataclass(frozen=True)
class Trial:
    benchmark: BenchmarkName
    method: MethodName
    changes: Settings
    accuracy: float


def search(benchmarks: Sequence[Benchmark], grid: Grid, progress: Progress = silent) -> list[Trial]:
    plan = [
        (benchmark, method, changes)
        for benchmark in benchmarks
        for method, candidates in CANDIDATES.items()
        for changes in candidates
    ]
    outcomes = grid.run([[_job(*step)] for step in plan], progress)
    return [
        Trial(benchmark.name, method, changes, outcome.test_accuracy)
        for (benchmark, method, changes), (outcome,) in zip(plan, outcomes, strict=True)
    ]


def best_changes(trials: Sequence[Trial]) -> dict[BenchmarkName, dict[MethodName, Settings]]:
    """The most accurate candidate of each method; the earlier one in a tie."""
    best: dict[BenchmarkName, dict[MethodName, Settings]] = {}
    for trial in trials:
        rivals = (t for t in trials if (t.benchmark, t.method) == (trial.benchmark, trial.method))
        winner = max(rivals, key=lambda rival: rival.accuracy)
        best.setdefault(trial.benchmark, {})[trial.method] = winner.changes
    return best


def _job(benchmark: Benchmark, method: MethodName, changes: Settings) -> Job:
    name = benchmark.name
    settings = appendix_recipe(name, method) | changes
    options = TrainOptions(method, usual_prefix(name), device="cpu", settings=settings)
    return Job(benchmark.data, options, Augmentation(name, USUAL[name], seed=0, tuning=True))
