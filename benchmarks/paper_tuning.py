"""The search for each method's settings on the paper's benchmarks. It never sees a test case.

    python benchmarks/paper_tuning.py

Every method gets as many candidates, the first being the appendix's. Each is trained on four
fifths of the training cases and scored on the other fifth, where the attributes are at chance.
It reads the data through PROCINV_DATA, and resumes from the workspace that PROCINV_DIR names.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from procinv.comparison.grid import Grid, Job
from procinv.core.options.training import TrainOptions
from procinv.core.progress import Progress, silent
from procinv.workspace.storage import workspace_path, write_file
from procinv_datasets.paper.experiments import BENCHMARKS, usual_prefix
from procinv_datasets.paper.recipes import Settings, appendix_recipe
from procinv_datasets.paper.sources import Benchmark, BenchmarkName, load_benchmark
from procinv_datasets.paper.spurious import USUAL, Augmentation

ROOT = Path(__file__).parents[1]
_TIE = 0.01


def _averaged(names: Sequence[str], *values: Sequence[float]) -> list[Settings]:
    averaged: Settings = {"averaging": 0.95}
    return [averaged | dict(zip(names, row, strict=True)) for row in values]


_UNPENALISED = _averaged(
    ("learning_rate", "l2"),
    (0.001, 1e-4),
    (0.003, 1e-3),
    (0.01, 1e-5),
    (0.01, 1e-3),
    (0.03, 1e-3),
    (0.003, 1e-4),
    (0.01, 1e-4),
)
_CANDIDATES: dict[str, list[Settings]] = {
    "erm": _UNPENALISED,
    "inv-erm": _UNPENALISED,
    "irm": _averaged(
        ("learning_rate", "penalty", "penalty_start", "attribute_pace", "l2"),
        (0.01, 10, 100, 1, 7e-6),
        (0.003, 30, 200, 10, 7e-6),
        (0.001, 7500, 250, 30, 1e-4),
        (0.001, 7500, 250, 100, 1e-6),
        (0.001, 30, 20, 1, 1e-4),
        (0.003, 50, 20, 1, 1e-3),
        (0.003, 300, 20, 1, 1e-3),
    ),
    "easp": _averaged(
        ("learning_rate", "penalty", "l1"),
        (0.01, 10, 1e-5),
        (0.01, 1, 1e-5),
        (0.01, 0.1, 1e-5),
        (0.01, 0.1, 1e-4),
        (0.03, 0.1, 1e-4),
        (0.02, 1, 1e-4),
        (0.01, 0.1, 3e-4),
    ),
}


def candidates(method: str) -> list[Settings]:
    """Changes to the appendix's recipe, beginning with none."""
    return [{}, *_CANDIDATES[method]]


@dataclass(frozen=True)
class Trial:
    benchmark: BenchmarkName
    method: str
    changes: Settings
    accuracy: float
    train_accuracy: float


_Step = tuple[Benchmark, str, Settings]


def search(benchmarks: Sequence[Benchmark], grid: Grid, progress: Progress = silent) -> list[Trial]:
    plan = [
        (benchmark, method, changes)
        for benchmark in benchmarks
        for method in _CANDIDATES
        for changes in candidates(method)
    ]
    return _try(plan, grid, progress)


def with_shuffled_environments(
    benchmarks: Sequence[Benchmark], trials: Sequence[Trial], grid: Grid
) -> list[Trial]:
    """IRMv1's winners with environments that are all alike: what they keep is not invariance."""
    best = best_changes(trials)
    plan: list[_Step] = []
    for benchmark in benchmarks:
        error = round(1 - 1 / len(USUAL[benchmark.name].agreements), 4)
        plan.append((benchmark, "irm", best[benchmark.name]["irm"] | {"segmentation_error": error}))
    return _try(plan, grid, silent)


def best_changes(trials: Sequence[Trial]) -> dict[BenchmarkName, dict[str, Settings]]:
    """The most accurate candidate of each method.

    Of those within `_TIE` of it, the one that gains least on its training cases wins: accuracy at
    chance hardly shows a model that leans on the attribute a little, and that gain does.
    """
    best: dict[BenchmarkName, dict[str, Settings]] = {}
    for trial in trials:
        rivals = [t for t in trials if (t.benchmark, t.method) == (trial.benchmark, trial.method)]
        enough = max(rival.accuracy for rival in rivals) - _TIE
        tied = (rival for rival in rivals if rival.accuracy >= enough)
        winner = min(tied, key=lambda rival: rival.train_accuracy - rival.accuracy)
        best.setdefault(trial.benchmark, {})[trial.method] = winner.changes
    return best


def _try(plan: Sequence[_Step], grid: Grid, progress: Progress) -> list[Trial]:
    results = grid.run([[_job(*step)] for step in plan], progress)
    return [
        Trial(benchmark.name, method, changes, result.test_accuracy, result.train_accuracy)
        for (benchmark, method, changes), (result,) in zip(plan, results, strict=True)
    ]


def _job(benchmark: Benchmark, method: str, changes: Settings) -> Job:
    name = benchmark.name
    settings = appendix_recipe(name, method) | changes
    options = TrainOptions(method, usual_prefix(name), device="cpu", settings=settings)
    return Job(benchmark.data, options, Augmentation(name, USUAL[name], seed=0, tuning=True))


def main() -> None:
    grid = Grid(workspace_path(None) / "reproduce" / "finished")
    benchmarks = [load_benchmark(name) for name in BENCHMARKS]
    trials = search(benchmarks, grid)
    controls = with_shuffled_environments(benchmarks, trials, grid)
    table = pd.json_normalize([asdict(trial) for trial in trials + controls])
    table = table.round({"accuracy": 4, "train_accuracy": 4})
    write_file(ROOT / "docs/paper/tuning.csv", table.to_csv(index=False))
    chosen = json.dumps(best_changes(trials), indent=2)
    write_file(ROOT / "datasets/procinv_datasets/paper/tuned.json", chosen + "\n")
    print(table.to_string(index=False, na_rep=""))


if __name__ == "__main__":
    main()
