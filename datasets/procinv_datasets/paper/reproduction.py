"""Running experiments of the paper, and their results as values."""

import os
import tomllib
from dataclasses import asdict, dataclass
from importlib.resources import files

import pandas as pd

from procinv.comparison.grid import Grid, Scores, seed_range, settings_by_method
from procinv.core.errors import unknown_name
from procinv.core.progress import Progress, silent
from procinv.preparation.prepared import Part
from procinv.workspace.storage import workspace_path
from procinv_datasets.catalogue import Origin
from procinv_datasets.paper.experiments import BENCHMARKS, EXPERIMENTS, METHODS, Cell, PaperMethod
from procinv_datasets.paper.recipes import Settings
from procinv_datasets.paper.sources import Benchmark, BenchmarkName, find_files, load_benchmark
from procinv_datasets.paper.spurious import ATTRIBUTES

_NOT_THE_PAPERS: dict[Origin, str] = {
    "sample": "a sample of the paper's data",
    "rebuilt": "rebuilt data, not the paper's files",
    "simulated": "a simulated stand-in, which says nothing about the real log",
}

_PRINTED = tomllib.loads(files(__package__).joinpath("published.toml").read_text("utf-8"))
"""The numbers that the paper prints. Its figures print none."""


@dataclass(frozen=True)
class Published:
    """As fractions; None where the paper prints no number."""

    paper_train_accuracy: float | None = None
    paper_train_std: float | None = None
    paper_test_accuracy: float | None = None
    paper_test_std: float | None = None


@dataclass(frozen=True, kw_only=True)
class Row(Published, Scores):
    experiment: str
    benchmark: BenchmarkName
    method: PaperMethod
    prefix: int | None
    variant: str | None
    segmentation_error: float
    environments: int
    data: Origin


@dataclass(frozen=True)
class Size:
    """A line of Table 1."""

    benchmark: BenchmarkName
    data: Origin
    train_sequences: int
    test_sequences: int
    classes: int
    spurious_attributes: int
    paper_train_sequences: int
    paper_test_sequences: int
    paper_classes: int


@dataclass(frozen=True)
class Reproduction:
    rows: tuple[Row, ...]
    datasets: tuple[Size, ...]
    settings: Settings
    """Those that the caller changed."""

    @property
    def experiments(self) -> list[str]:
        return list(dict.fromkeys(row.experiment for row in self.rows))

    @property
    def notes(self) -> list[str]:
        return [
            f"{size.benchmark} ran on {_NOT_THE_PAPERS[size.data]}. "
            f"`procinv datasets fetch {size.benchmark} --original` gets the published data."
            for size in self.datasets
            if size.data != "original"
        ]

    @property
    def table(self) -> pd.DataFrame:
        frame = pd.DataFrame(map(asdict, self.rows)).astype({"prefix": "Int64"})
        leading = ["experiment", "benchmark", "data", "method", "prefix"]
        return frame.set_index(leading).reset_index()

    def only(self, experiment: str) -> "Reproduction":
        rows = tuple(row for row in self.rows if row.experiment == experiment)
        used = {row.benchmark for row in rows}
        sizes = tuple(size for size in self.datasets if size.benchmark in used)
        return Reproduction(rows, sizes, self.settings)


def reproduce(
    *names: str,
    seeds: int = 3,
    settings: Settings | None = None,
    dir: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Reproduction:
    """Run the named experiments, or all. Runs finished in this workspace are not run again.

    `settings` override the recipes of the methods that have them.
    """
    for name in names:
        if name not in EXPERIMENTS:
            raise unknown_name("experiment", name, EXPERIMENTS)
    chosen = dict.fromkeys(names or EXPERIMENTS)
    cells = [(name, cell) for name in chosen for cell in EXPERIMENTS[name]]
    grid = Grid(workspace_path(dir) / "reproduce" / "finished", workers, scheduler)
    runs = seed_range(seeds)
    overrides = settings_by_method(settings or {}, [cell.trained_as for _, cell in cells])
    needed = [name for name in BENCHMARKS if any(cell.benchmark == name for _, cell in cells)]
    for name in needed:
        find_files(name)  # so that a missing file is named before any is read
    benchmarks = {name: load_benchmark(name, progress) for name in needed}

    jobs = [
        [cell.job(benchmarks[cell.benchmark], seed, overrides[cell.trained_as]) for seed in runs]
        for _, cell in cells
    ]
    rows = tuple(
        Row(
            experiment=name,
            benchmark=cell.benchmark,
            method=cell.method,
            prefix=cell.prefix,
            variant=cell.variant,
            segmentation_error=cell.segmentation_error,
            environments=len(cell.conditions_in_force.agreements),
            data=benchmarks[cell.benchmark].origin,
            **asdict(Scores.of(results)),
            **asdict(_published(name, cell)),
        )
        for (name, cell), results in zip(cells, grid.run(jobs, progress), strict=True)
    )
    return Reproduction(rows, tuple(map(_size, benchmarks.values())), settings or {})


def _size(benchmark: Benchmark) -> Size:
    data = benchmark.data
    return Size(
        benchmark.name,
        benchmark.origin,
        len(data.cases(Part.TRAIN, Part.VALIDATION)),
        len(data.cases(Part.TEST)),
        len(data.examples.labels.categories),
        len(ATTRIBUTES[benchmark.name]),
        *_PRINTED["sizes"][benchmark.name],
    )


def _published(experiment: str, cell: Cell) -> Published:
    method = METHODS.index(cell.method)
    if experiment in _PRINTED["train_and_test"]:
        return Published(*map(_fraction, _PRINTED["train_and_test"][experiment][method]))
    if cell.variant:
        percent = _PRINTED["by_variant"][cell.variant][BENCHMARKS.index(cell.benchmark)]
    elif experiment == "environments":
        percent = _PRINTED["by_environments"][str(len(cell.conditions_in_force.agreements))][method]
    else:
        return Published()
    return Published(paper_test_accuracy=_fraction(percent))


def _fraction(percent: float) -> float:
    return round(percent / 100, 3)
