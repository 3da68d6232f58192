"""A stored run, as users of the library hold it."""

from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from procinv.core.examples import Examples
from procinv.core.progress import Progress, silent
from procinv.learning.evaluation.scores import Evaluation
from procinv.preparation.prepared import Part
from procinv.runs.folders import workspace_of
from procinv.runs.record import RunRecord
from procinv.workspace.data import load_prepared, stored_fingerprint
from procinv.workspace.storage import workspace_path

if TYPE_CHECKING:
    from procinv.operating.open_now import OpenNow
    from procinv.reporting.backlog import Backlog
    from procinv.reporting.backtest import BacktestReport
    from procinv.reporting.monitoring import Monitoring
    from procinv.reporting.report import Report
    from procinv.reporting.worklist import Worklist
    from procinv.runs.trained import TrainedRun

# Imports are late on purpose: `report` should not wait for torch, nor `train` for the readers.


class Run:
    """A trained model in its folder. `train`, `analyze` and `load_run` return one.

    Parameters
    ----------
    path : path
        The run's folder.
    record : RunRecord
        Its options, scores and verdicts.
    workspace : path
        Where the data that it was trained on may still be.

    Examples
    --------
    >>> import procinv
    >>> from procinv_datasets.simulator import simulate_purchasing
    >>> log = simulate_purchasing(cases=100)
    >>> data = procinv.prepare(log, dir="work")
    >>> run = procinv.train(data, method="erm", target=["remaining-time"], report=False)
    >>> run.predict(log).columns.tolist()[-3:]
    ['remaining_days', 'remaining_days_low', 'remaining_days_high']
    >>> list(run.evaluate().targets)
    ['remaining-time']
    """

    def __init__(self, path: Path, record: RunRecord, workspace: Path) -> None:
        self.path = path
        self.name = path.resolve().name
        self.record = record
        self._workspace = workspace

    def __repr__(self) -> str:
        scores = self.record.evaluation
        return f"Run({self.name!r}, {scores.scored_on} accuracy {scores.accuracy:.1%})"

    @cached_property
    def _trained(self) -> "TrainedRun":
        from procinv.runs.stored import read_run

        trained = read_run(self.path)
        self.record = trained.record  # another run may have taken this name meanwhile
        return trained

    def predict(
        self,
        source: Any,
        *,
        open_only: bool = False,
        every_prefix: bool = False,
        top: int = 1,
        explain: bool = False,
        allow_missing: bool = False,
        progress: Progress = silent,
        **read_options: Any,
    ) -> pd.DataFrame:
        """Every forecast of the run for each case, taken as a running case.

        Parameters
        ----------
        source : path, DataFrame, pm4py log or EventLog
            The events.
        open_only : bool
            Only the cases that have not ended.
        every_prefix : bool
            A row for every event, with the activity that did follow in `actual`.
        top : int
            How many of the likeliest next activities to give.
        explain : bool
            Name the attributes that moved each prediction, time and outcome.
        allow_missing : bool
            Go on without columns that the run relies on.
        progress : callable, optional
            Called with a stage's name, the work done and its total.
        **read_options
            Reading options, where the file differs from the run's own.

        Returns
        -------
        DataFrame
            With any warnings in `attrs["warnings"]`.
        """
        from procinv.runs.later_files import cautions
        from procinv.runs.prediction import predict_table

        examples = self._read(source, read_options, allow_missing, progress, find_open=open_only)
        table = predict_table(
            self._trained,
            examples,
            every_prefix=every_prefix,
            top=top,
            open_only=open_only,
            explain=explain,
        )
        table.attrs["warnings"] = list(cautions(self._trained, examples.log))
        return table

    def evaluate(
        self,
        source: Any = None,
        *,
        allow_missing: bool = False,
        progress: Progress = silent,
        **read_options: Any,
    ) -> Evaluation:
        """Score every forecast of the run, beside its baseline.

        Parameters
        ----------
        source : path, DataFrame, pm4py log or EventLog, optional
            The cases to score. Without it, the held-out scores from training.
        allow_missing : bool
            Go on without columns that the run relies on.
        progress : callable, optional
            Called with a stage's name, the work done and its total.
        **read_options
            Reading options, where the file differs from the run's own.

        Returns
        -------
        Evaluation
            With the keys of `evaluate --json` as attributes.
        """
        if source is not None:
            from procinv.runs.in_use import backtest_on
            from procinv.runs.later_files import cautions

            examples = self._read(source, read_options, allow_missing, progress)
            scores = self._trained.score(examples, "log")
            scores = replace(scores, in_use=backtest_on(self._trained, examples))
            return replace(scores, notes=(*cautions(self._trained, examples.log), *scores.notes))
        scores = self.record.evaluation
        if self._has_its_data():
            return scores
        note = (
            f"The prepared data that this run was trained on ({self.record.data.source}) have "
            "been replaced or are not here; these are the scores stored with the run."
        )
        return replace(scores, notes=(*scores.notes, note))

    def report(self, *, progress: Progress = silent) -> "Report":
        """The findings in full. Those that training skipped are worked out from its data.

        Parameters
        ----------
        progress : callable, optional
            Called with a stage's name, the work done and its total.

        Returns
        -------
        Report
            With `attributes`, `spurious`, `safe`, `suppressed`, `to_dict()`, `to_csv()` and
            `to_html()`.
        """
        from procinv.reporting.report import build_report

        if self.record.main.audit is not None or not self._has_its_data():
            return build_report(self.name, self.record, *self._as_named())
        from procinv.runs.in_use import with_backtest
        from procinv.runs.training import audits_of, with_each, with_worth

        prepared, record = load_prepared(self._workspace), self._trained.record
        record = with_each(record, "audit", audits_of(prepared, record.options, "all", progress))
        record = with_backtest(self._trained, record, prepared, progress)
        if record.evaluation.scored_on == "held-out" and not record.options.refit:
            held_out = prepared.select(Part.TEST)
            record = with_worth(record, self._trained.predictor, held_out, progress)
        return build_report(self.name, record, *self._as_named())

    def monitor(
        self,
        source: Any,
        *,
        since: str | None = None,
        allow_missing: bool = False,
        progress: Progress = silent,
        **read_options: Any,
    ) -> "Monitoring":
        """Hold the run against newer cases.

        Parameters
        ----------
        source : path, DataFrame, pm4py log or EventLog
            The events.
        since : str, optional
            Only the cases that start on or after this date.
        allow_missing : bool
            Go on without columns that the run relies on.
        progress : callable, optional
            Called with a stage's name, the work done and its total.
        **read_options
            Reading options, where the file differs from the run's own.

        Returns
        -------
        Monitoring
            With `worse`, `changed`, `new_activities`, `to_dict()` and `to_html()`.
        """
        from procinv.operating.monitoring.checks import monitor_run
        from procinv.reporting.monitoring import Monitoring
        from procinv.runs.recent import started_since

        examples = self._read(source, read_options, allow_missing, progress, find_open=True)
        if since is not None:
            examples = examples.take(started_since(examples.log, since).nonzero()[0])
        return Monitoring(self.name, self.record, monitor_run(self._trained, examples, progress))

    def worklist(
        self,
        source: Any = None,
        *,
        within: str | float | timedelta | None = None,
        sort: str | None = None,
        allow_missing: bool = False,
        progress: Progress = silent,
        **options: Any,
    ) -> "Worklist":
        """The open cases of `source`, the most urgent first, with the run's forecasts.

        Parameters
        ----------
        source : path, DataFrame, pm4py log or EventLog, optional
            The events. By default those of the workspace.
        within : str, float or timedelta, optional
            Add the chance of being done within this time ("36h", "7d", or days).
        sort : {"late", "age", "outcome:NAME"}, optional
            By default "late" with a deadline, else "age".
        allow_missing : bool
            Go on without columns that the run relies on.
        progress : callable, optional
            Called with a stage's name, the work done and its total.
        **options
            The reading options: a past `as_of` also tells how the list would have done.
            `deadline`, `working_hours`, `holidays`, `pause`, `by`, `open_when` and `end_activity`
            replace those that the run remembers. A `deadline` is a time ("30d", days or a
            timedelta), a date attribute, or a list of rules such as `["priority=1:4h", "3d"]`.

        Returns
        -------
        Worklist
            With the DataFrame `cases`, `to_dict()`, `to_frame()`, `to_csv()` and `to_html()`.

        Examples
        --------
        >>> import tempfile, procinv
        >>> from procinv_datasets.simulator import simulate_purchasing
        >>> log = simulate_purchasing(cases=300)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     data = procinv.prepare(log, as_of="2024-06-01", dir=folder)
        ...     run = procinv.train(data, method="erm", learner="boosting", report=False)
        ...     found = run.worklist(log, as_of="2024-06-01", deadline="30d")
        >>> found.cases["late_probability"].is_monotonic_decreasing, found.replay.missed
        (True, 0)
        """
        from procinv.reporting.worklist import Worklist

        return Worklist.of(self._open_now(source, options, allow_missing, progress), within, sort)

    def _as_named(self) -> tuple[str | None, str]:
        """How a command names the workspace, if it must, and this run."""
        workspace, path = self._workspace.resolve(), self.path.resolve()
        usual = workspace == workspace_path(None).resolve()
        inside = workspace_of(path) == workspace
        return None if usual else str(workspace), self.name if inside else str(path)

    def backlog(
        self,
        source: Any = None,
        *,
        weeks: int = 4,
        allow_missing: bool = False,
        progress: Progress = silent,
        **options: Any,
    ) -> "Backlog":
        """How many cases will start, finish and be open in each of the coming weeks.

        Parameters
        ----------
        source : path, DataFrame, pm4py log or EventLog, optional
            The events, ended cases included. By default those of the workspace.
        weeks : int
            How many weeks ahead.
        allow_missing : bool
            Go on without columns that the run relies on.
        progress : callable, optional
            Called with a stage's name, the work done and its total.
        **options
            The reading options, such as `as_of`. `by`, `open_when` and `end_activity` replace
            those that the run remembers.

        Returns
        -------
        Backlog
            With the DataFrame `weeks`, `totals`, `to_dict()`, `to_frame()` and `to_html()`.
        """
        from procinv.reporting.backlog import Backlog

        return Backlog.of(self._open_now(source, options, allow_missing, progress), weeks)

    def backtest(
        self,
        *,
        origins: int = 6,
        horizon: str | float | timedelta | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Progress = silent,
    ) -> "BacktestReport":
        """Train with this run's options as of earlier days, and score the cases that were running.

        Parameters
        ----------
        origins : int
            How many earlier days of the workspace's log to go back to.
        horizon : str, float or timedelta, optional
            How far ahead to judge ("36h", "28d", or days). By default 14 days, unless cases are
            far slower or the log is shorter.
        workers : int, optional
            Local processes. By default one a core, up to 8.
        scheduler : str, optional
            The address of a Dask cluster to train on instead.
        progress : callable, optional
            Called with a stage's name, the work done and its total.

        Returns
        -------
        BacktestReport
            With `origins`, `targets`, `to_dict()`, `to_frame()` and `to_html()`.
        """
        from procinv.reporting.backtest import BacktestReport
        from procinv.runs.backtesting import backtest_run
        from procinv.runs.executors import Executor

        executor, prepared = Executor(workers, scheduler), load_prepared(self._workspace)
        found = backtest_run(self.record, prepared, origins, horizon, executor, progress)
        return BacktestReport(self.name, prepared.summary.source, self.record, found)

    def _open_now(
        self, source: Any, given: dict[str, Any], allow_missing: bool, progress: Progress
    ) -> "OpenNow":
        from procinv.operating.open_now import OpenNow

        run = self._trained, self.name, self._workspace
        return OpenNow(*run, source, given, allow_missing, progress)

    def _has_its_data(self) -> bool:
        return stored_fingerprint(self._workspace) == self.record.data_fingerprint

    def _read(
        self,
        source: Any,
        given: dict[str, Any],
        allow_missing: bool,
        progress: Progress,
        *,
        find_open: bool = False,
    ) -> Examples:
        from procinv.runs.later_files import labelled_for, read_like, with_beginnings

        read = read_like(self._trained, source, given, progress)
        examples = with_beginnings(self._trained, read, self._workspace, other_cases=find_open)
        return labelled_for(
            self._trained, examples, allow_missing=allow_missing, find_open=find_open
        )
