"""Methods by prefix lengths by seeds, on the user's own prepared data."""

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from procinv.comparison import plots
from procinv.comparison.grid import Grid, Job, Scores, seed_range, settings_by_method
from procinv.core.errors import ProcinvError
from procinv.core.options.building import build_options
from procinv.core.options.training import TrainOptions
from procinv.core.progress import Progress, silent
from procinv.core.registry import METHODS
from procinv.core.wording import counted
from procinv.learning.evaluation.scores import ScoredOn
from procinv.learning.methods.base import method_named
from procinv.preparation.prepared import Part, Prepared
from procinv.reporting.spreadsheet import to_csv
from procinv.runs.options import check_options
from procinv.workspace.data import given_or_stored
from procinv.workspace.storage import workspace_path, write_document, write_file

_NOT_TAKEN = ("method", "prefix", "seed", "refit", "target", "outcome", "outcome_if")


@dataclass(frozen=True, kw_only=True)
class ComparisonRow(Scores):
    method: str
    prefix: int | None
    ngram_accuracy: float | None
    learner: str | None = None


@dataclass(frozen=True)
class Comparison:
    source: str
    scored_on: ScoredOn
    rows: tuple[ComparisonRow, ...]
    notes: tuple[str, ...]

    @property
    def table(self) -> pd.DataFrame:
        frame = pd.DataFrame(map(asdict, self.rows)).astype({"prefix": "Int64"})
        return frame.set_index(["method", "prefix"]).reset_index()

    def plot(self) -> Figure:
        series: dict[str, list[tuple[float | None, float | None]]] = {}
        for row in self.rows:
            series.setdefault(row.method, []).append((row.test_accuracy, row.test_std))
        baseline = {row.prefix: row.ngram_accuracy for row in self.rows}
        if None not in baseline.values():
            series["n-gram"] = [(accuracy, None) for accuracy in baseline.values()]
        name = self.source if plots.fonts_for(self.source) else "Methods compared"
        title = f"{name}: {self.scored_on} accuracy, {counted(self.rows[0].seeds, 'seed')}"
        figure, (panel,) = plots.panels(title, width=8)
        if len(baseline) == 1:
            plots.draw_lines(panel, list(series), {"": [points[0] for points in series.values()]})
            panel.lines[0].set_linestyle("none")
            return figure
        plots.draw_lines(panel, [str(prefix or "whole case") for prefix in baseline], series)
        panel.set_xlabel("Events read")
        return plots.with_legend(figure)

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write the table as CSV and JSON, and the plot."""
        paths = [Path(folder) / f"comparison.{suffix}" for suffix in ("csv", "json", "png")]
        write_file(paths[0], to_csv(self.table))
        write_document(paths[1], self)
        write_file(paths[2], plots.to_png(self.plot()))
        return paths

    def _repr_html_(self) -> str:
        return self.table.to_html(index=False)


def compare(
    data: Prepared | None = None,
    *,
    dir: str | os.PathLike[str] | None = None,
    methods: Iterable[str] = (),
    prefixes: Iterable[int | None] | int = (),
    seeds: int = 3,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **train_options: Any,
) -> Comparison:
    """Train each method at each prefix length `seeds` times, and give the means and deviations.

    Finished runs are kept in the workspace, if the data have one, and are not run again.

    Parameters
    ----------
    data : Prepared, optional
        What `prepare` returned. By default, the data prepared in the workspace.
    dir : path, optional
        The workspace.
    methods : names, optional
        By default, all that the data and the learner allow.
    prefixes : numbers, optional
        How many events the model reads. None, the default, is the whole case so far.
    seeds : int
        The number of runs behind each figure.
    workers : int, optional
        Local processes to train in. By default one a core, up to 8.
    scheduler : str, optional
        The address of a Dask cluster to train on instead.
    progress : function
        Called with the stage, the work done and the total.
    **train_options
        Those of `train`, but for `method`, `prefix`, `seed`, `refit`, `target` and outcomes.
        A setting goes to the methods that have it.

    Returns
    -------
    Comparison
        With `table`, a DataFrame with a row for each method and prefix, `plot()` and
        `save(folder)`.

    Examples
    --------
    >>> import procinv
    >>> from procinv_datasets.simulator import simulate_purchasing
    >>> data = procinv.prepare(simulate_purchasing(cases=100), dir="work")
    >>> comparison = procinv.compare(data, methods=["erm", "easp"], seeds=1, workers=1)
    >>> comparison.table["method"].tolist()
    ['erm', 'easp']
    """
    if given := set(_NOT_TAKEN) & set(train_options):
        raise ProcinvError(
            f"compare has no option '{min(given)}'. It scores the next activity, over methods, "
            "prefixes and seeds."
        )
    common = build_options(TrainOptions, train_options)
    prepared = given_or_stored(data, dir)
    asked = [methods] if isinstance(methods, str) else list(dict.fromkeys(methods))
    chosen, notes = _methods(asked, common.learner, prepared)
    settings = settings_by_method(common.settings, chosen)
    cells = [
        check_options(
            replace(common, method=method, prefix=prefix, settings=settings[method]), prepared
        )
        for prefix in _lengths(prefixes)
        for method in chosen
    ]

    workspace = workspace_path(dir) if dir else prepared.workspace
    grid = Grid(workspace and workspace / "compare" / "finished", workers, scheduler)
    jobs = [[Job(prepared, replace(cell, seed=n)) for n in seed_range(seeds)] for cell in cells]
    results = grid.run(jobs, progress)
    rows = tuple(
        ComparisonRow(
            method=cell.method,
            prefix=cell.prefix,
            learner=cell.learner,
            ngram_accuracy=runs[0].ngram_accuracy,
            **asdict(Scores.of(runs)),
        )
        for cell, runs in zip(cells, results, strict=True)
    )
    return Comparison(prepared.summary.source, results[0][0].scored_on, rows, notes)


def _lengths(prefixes: Any) -> list[int | None]:
    several = isinstance(prefixes, Iterable) and not isinstance(prefixes, str)
    given = (None if one == "all" else one for one in (prefixes if several else [prefixes]))
    checked = (build_options(TrainOptions, {"prefix": prefix}).prefix for prefix in given)
    return list(dict.fromkeys(checked)) or [None]


def _methods(
    asked: list[str], learner: str | None, prepared: Prepared
) -> tuple[list[str], tuple[str, ...]]:
    """A method that cannot run is refused if it was asked for, and else left out with a note."""
    needs = {}
    for name in asked or METHODS:
        if method_named(name).needs_network and learner not in (None, "lstm"):
            needs[name] = "--learner lstm"
        elif name == "irm" and not _has_environments(prepared):
            needs[name] = "start times, or two values or more of --environment"
        if asked and name in needs:
            raise ProcinvError(
                f"{name} needs {needs[name]}. Give that, or leave it out of --methods."
            )
    notes = tuple(f"{name} is left out: it needs {need}." for name, need in needs.items())
    return [name for name in asked or METHODS if name not in needs], notes


def _has_environments(prepared: Prepared) -> bool:
    training = prepared.select(Part.TRAIN, Part.VALIDATION)
    environments = (
        training.log.start_times if training.environments is None else training.environments
    )
    return environments is not None and len(pd.unique(environments)) > 1
