"""The public functions. Each follows the command of its name, and takes its flags as keywords."""

import os
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.log import EventLog
from procinv.core.options.building import build_options
from procinv.core.options.preparing import PrepareOptions
from procinv.core.options.reading import ReadOptions
from procinv.core.options.training import Retrain, TrainOptions
from procinv.core.progress import Progress, silent
from procinv.preparation.prepared import Prepared
from procinv.run import Run
from procinv.runs import folders
from procinv.workspace.data import data_folder, given_or_stored, load_prepared, save_prepared
from procinv.workspace.outputs import check_outputs, remember_sources, sources_among
from procinv.workspace.storage import (
    check_writable,
    locked,
    make_folder,
    workspace_path,
    write_file,
    writing_folder,
)

if TYPE_CHECKING:
    from procinv.reporting.changes import ChangeReport
    from procinv.reporting.exploration import Exploration
    from procinv.reporting.report import AuditReport
    from procinv.updating import Update

# Imports inside functions are deliberate: each step pays only for the libraries that it needs.

Folder = str | os.PathLike[str] | None


def read_log(source: Any, *, progress: Progress = silent, **options: Any) -> EventLog:
    """Read an event log.

    Parameters
    ----------
    source : path, DataFrame, pm4py log or EventLog
        The events.
    progress : callable, optional
        Called with a stage's name, the work done and its total.
    **options
        The reading options, such as `case="Order"` or `timezone="Europe/Berlin"`.

    Returns
    -------
    EventLog
        Itself a source for every other function. `notes` has each guess, `warnings` each doubt.

    Examples
    --------
    >>> import pandas as pd, procinv
    >>> events = pd.DataFrame({"case": [1, 1, 2], "activity": ["Order", "Pay", "Order"]})
    >>> procinv.read_log(events)
    EventLog(2 cases, 3 events)
    """
    from procinv.reading.source import read_event_log

    return read_event_log(source, build_options(ReadOptions, options), progress=progress)


def changes(source: Any, *, progress: Progress = silent, **options: Any) -> "ChangeReport":
    """Tell when the process changed, and how. It needs no workspace and no training.

    Parameters
    ----------
    source : path, DataFrame, pm4py log or EventLog
        The events.
    progress : callable, optional
        Called with a stage's name, the work done and its total.
    **options
        The reading options, such as `case="Order"` or `as_of="2024-03-01"`.

    Returns
    -------
    ChangeReport
        With `changes`, `to_dict()`, `to_frame()` and `to_html()`.

    Examples
    --------
    >>> import pandas as pd, procinv
    >>> events = pd.DataFrame(
    ...     {"case": case, "activity": step, "time": day}
    ...     for case, day in enumerate(pd.date_range("2024-01-01", periods=200))
    ...     for step in (["Order", "Check", "Pay"] if case < 120 else ["Order", "Pay"])
    ... )
    >>> [(found.when, found.differences[0].what) for found in procinv.changes(events).changes]
    [('30 Apr 2024', 'Check')]
    """
    from procinv.reporting.changes import report_changes

    return report_changes(read_log(source, progress=progress, **options))


def explore(source: Any, *, progress: Progress = silent, **options: Any) -> "Exploration":
    """Show the process, where its time goes, and which cases are slow. It needs no workspace.

    Parameters
    ----------
    source : path, DataFrame, pm4py log or EventLog
        The events.
    progress : callable, optional
        Called with a stage's name, the work done and its total.
    **options
        The reading and preparing options, such as `until=["Resolved"]` or `ignore=["email"]`.

    Returns
    -------
    Exploration
        With `steps`, `drivers`, `waiting`, `variants`, `to_dict()`, `to_frame()` and `to_html()`.

    Examples
    --------
    >>> import procinv
    >>> from procinv_datasets.simulator import simulate_purchasing
    >>> procinv.explore(simulate_purchasing(cases=300)).steps.loc[0, "to"]
    'Pay invoice'
    """
    from procinv.reporting.exploration import explore_log

    reading, preparing = _share_out(options, ReadOptions, PrepareOptions)
    chosen = build_options(PrepareOptions, preparing)
    log = read_log(source, progress=progress, **reading)
    progress("Exploring", 0, None)
    return explore_log(log, chosen)


def prepare(
    source: Any = None, *, dir: Folder = None, progress: Progress = silent, **options: Any
) -> Prepared:
    """Read a source, split it by case, and store it in the workspace.

    Parameters
    ----------
    source : path, DataFrame, pm4py log or EventLog, optional
        The events. Without it, the stored ones, with their options but for those given now.
    dir : path, optional
        The workspace. By default `$PROCINV_DIR`, else `./procinv-out`.
    progress : callable, optional
        Called with a stage's name, the work done and its total.
    **options
        The reading and preparing options, such as `test_share=0.1` or `ignore=["Task_*"]`.

    Returns
    -------
    Prepared
        What `audit`, `train` and `compare` take. Its `summary` says how it was split.

    Examples
    --------
    >>> import procinv
    >>> from procinv_datasets.simulator import simulate_purchasing
    >>> procinv.prepare(simulate_purchasing(cases=100), dir="work").summary.test_cases
    20
    """
    workspace = workspace_path(dir)
    reading, preparing = _share_out(options, ReadOptions, PrepareOptions)
    check_writable(data_folder(workspace))
    prepared = _read_and_split(source, reading, preparing, workspace, progress)
    prepared = save_prepared(prepared, workspace)
    remember_sources(workspace, sources_among({"source": source, **options}))
    return prepared


def audit(
    data: Prepared | None = None,
    *,
    dir: Folder = None,
    earlier: Any = None,
    target: str | None = None,
    outcome: Mapping[str, str] | None = None,
    outcome_if: Mapping[str, str] | None = None,
    progress: Progress = silent,
) -> "AuditReport":
    """Give each attribute a verdict, with its evidence. It needs no trained model.

    Parameters
    ----------
    data : Prepared, optional
        What `prepare` returned. By default, the data prepared in the workspace.
    dir : path, optional
        The workspace. By default `$PROCINV_DIR`, else `./procinv-out`.
    earlier : path or DataFrame, optional
        An older export of the same process. A value that differs there was written afterwards.
    target : {"next-time", "remaining-time", "suffix"}, optional
        The forecast to judge for. By default the next activity.
    outcome, outcome_if : dict, optional
        Or one outcome, as in `{"rejected": "Reject*"}` or `{"breach": "made_sla==false"}`.
    progress : callable, optional
        Called with a stage's name, the work done and its total.

    Returns
    -------
    AuditReport
        With `attributes` (a DataFrame), `spurious`, `answer`, `to_dict()` and `to_csv()`.

    Examples
    --------
    >>> import procinv
    >>> from procinv_datasets.simulator import simulate_purchasing
    >>> data = procinv.prepare(simulate_purchasing(cases=300), dir="work")
    >>> procinv.audit(data).attributes.query("verdict == 'leak'")["name"].tolist()
    ['days_to_close']
    """
    from procinv.auditing.stored import audit_prepared
    from procinv.learning.targets.choosing import targets_of
    from procinv.reporting.advice import Advisor
    from procinv.reporting.report import build_audit_report

    given = {"target": target, "outcome": outcome, "outcome_if": outcome_if}
    chosen = build_options(TrainOptions, {key: value for key, value in given.items() if value})
    *others, judged = targets_of(chosen)
    if len(others) > 1:
        raise ProcinvError("An audit is for one forecast. Give one target or one outcome.")
    prepared = given_or_stored(data, dir)
    found = audit_prepared(prepared, "all", progress, target=judged, earlier=earlier)
    if earlier is not None and prepared.workspace:
        remember_sources(prepared.workspace, sources_among({"earlier": earlier}))
    usual = prepared.workspace in (None, workspace_path(None))
    advisor = Advisor(prepared.options, None if usual else str(prepared.workspace))
    return build_audit_report(found, prepared.summary, advisor, judged, named=bool(others))


def train(
    data: Prepared | None = None,
    *,
    dir: Folder = None,
    name: str | None = None,
    like: Run | Folder = None,
    overwrite: bool = False,
    report: bool = True,
    progress: Progress = silent,
    **options: Any,
) -> Run:
    """Train a run, score it on the held-out cases, and store it.

    Parameters
    ----------
    data : Prepared, optional
        What `prepare` returned. By default, the data prepared in the workspace.
    dir : path, optional
        The workspace. By default `$PROCINV_DIR`, else `./procinv-out`.
    name : str, optional
        The run's name. By default a new one.
    like : Run, str or path, optional
        Take that run's training options, but for those given now.
    overwrite : bool
        Replace the run of that name.
    report : bool
        Also audit the whole log, weigh the attributes, and write `report.html`.
    progress : callable, optional
        Called with a stage's name, the work done and its total.
    **options
        The training options, such as `method="easp"`, `learner="boosting"`, `prefix=7`,
        `target=["remaining-time"]` or `outcome={"rejected": "Reject*"}`.

    Returns
    -------
    Run

    Examples
    --------
    >>> import procinv
    >>> from procinv_datasets.simulator import simulate_purchasing
    >>> data = procinv.prepare(simulate_purchasing(cases=100), dir="work")
    >>> procinv.train(data, method="easp", prefix=7, report=False)
    Run('easp-prefix7...', held-out accuracy ...%)
    """
    from procinv.runs.options import options_like
    from procinv.runs.stored import write_run
    from procinv.runs.training import train_run

    chosen, prepared = build_options(TrainOptions, options), given_or_stored(data, dir)
    workspace = workspace_path(dir or prepared.workspace)
    if like is not None:
        earlier = like if isinstance(like, Run) else load_run(like, dir=workspace)
        chosen = options_like(earlier.record.options_again, options)
    folders.check_new_run(workspace, name, overwrite)
    make_folder(runs := folders.runs_folder(workspace))
    trained = train_run(prepared, chosen, findings=report, progress=progress)
    with locked(runs):
        path = runs / (name or folders.free_name(workspace, chosen))
        run = Run(path, trained.record, workspace)
        with writing_folder(path, replace=overwrite) as draft:
            write_run(trained, draft)
        if report:  # after the run is stored, so that a page that fails costs no training
            write_file(path / folders.REPORT_FILE, run.report().to_html())
    return run


def load_run(run: Folder = None, *, dir: Folder = None) -> Run:
    """Open a stored run.

    Parameters
    ----------
    run : str or path, optional
        Its name in the workspace, or its folder anywhere. By default the newest.
    dir : path, optional
        The workspace. By default `$PROCINV_DIR`, else `./procinv-out`.

    Returns
    -------
    Run

    Examples
    --------
    >>> import procinv
    >>> from procinv_datasets.simulator import simulate_purchasing
    >>> data = procinv.prepare(simulate_purchasing(cases=100), dir="work")
    >>> _ = procinv.train(data, method="erm", name="plain", report=False)
    >>> procinv.load_run("plain", dir="work").record.options.method
    'erm'
    """
    workspace = workspace_path(dir)
    with locked(folders.runs_folder(workspace)):
        path = folders.find_run(workspace, run)
        record = folders.read_record(path)
    return Run(path, record, folders.workspace_of(path) or workspace)


def analyze(
    source: Any,
    *,
    dir: Folder = None,
    name: str | None = None,
    overwrite: bool = False,
    earlier: Any = None,
    progress: Progress = silent,
    **options: Any,
) -> Run:
    """Prepare, audit, train with a refit on all cases, and write the report and the brief.

    Parameters
    ----------
    source : path, DataFrame, pm4py log or EventLog
        The events.
    dir : path, optional
        The workspace. By default `$PROCINV_DIR`, else `./procinv-out`.
    name : str, optional
        The run's name. By default a new one.
    overwrite : bool
        Replace the run of that name.
    earlier : path or DataFrame, optional
        An older export of the same process. A value that differs there was written afterwards.
    progress : callable, optional
        Called with a stage's name, the work done and its total.
    **options
        The reading, preparing and training options.

    Returns
    -------
    Run

    Examples
    --------
    >>> import procinv
    >>> from procinv_datasets.simulator import simulate_purchasing
    >>> run = procinv.analyze(simulate_purchasing(cases=300), dir="work")
    >>> "days_to_close" in run.record.relies_on
    False
    """
    from procinv.auditing.stored import audit_prepared
    from procinv.publishing import write_brief
    from procinv.reading.source import read_event_log
    from procinv.runs.options import check_options

    workspace = workspace_path(dir)
    reading, preparing, training = _share_out(options, ReadOptions, PrepareOptions, TrainOptions)
    training = {"refit": True, **training}
    chosen = build_options(TrainOptions, training)
    sources = sources_among({"source": source, "earlier": earlier, **options})
    folders.check_new_run(workspace, name, overwrite, sources)
    check_writable(data_folder(workspace))
    prepared = _read_and_split(source, reading, preparing, workspace, progress)
    # Before storing: a wrong call must not cost the data that were prepared before.
    check_options(chosen, prepared)
    if earlier is not None:
        earlier = read_event_log(earlier, like=prepared.examples.log.schema, progress=progress)
    prepared = save_prepared(prepared, workspace)
    remember_sources(workspace, sources)
    if earlier is not None:
        audit_prepared(prepared, "all", progress, earlier=earlier)
    run = train(prepared, name=name, overwrite=overwrite, progress=progress, **training)
    if prepared.examples.kind == "log":
        write_brief(run, prepared, progress=progress)
    return run


def update(
    source: Any,
    *,
    dir: Folder = None,
    run: Folder = None,
    retrain: Retrain = "auto",
    html: Folder = None,
    allow_missing: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> "Update":
    """Add an export to the workspace, judge the last forecasts by it, and renew the brief.

    Parameters
    ----------
    source : path, DataFrame, pm4py log or EventLog
        A whole export, or only the recent events.
    dir : path, optional
        The workspace. By default `$PROCINV_DIR`, else `./procinv-out`.
    run : str or path, optional
        The run in use. By default the newest.
    retrain : {"auto", "always", "never"}
        "auto" trains again if a new model is better on the same cases.
    html : path, optional
        Also write the brief here, as one file to send.
    allow_missing : bool
        Go on without columns that the run relies on.
    progress : callable, optional
        Called with a stage's name, the work done and its total.
    **options
        Reading options, where the file differs from the first.

    Returns
    -------
    Update
        With `added`, `run`, `retrained`, `track_record`, `alarms`, `page` and `to_dict()`.

    Examples
    --------
    >>> import procinv
    >>> from procinv_datasets.simulator import simulate_purchasing
    >>> log = simulate_purchasing(cases=300)
    >>> data = procinv.prepare(log, as_of="2024-06-01", dir="work")
    >>> _ = procinv.train(data, method="erm", learner="boosting", report=False)
    >>> found = procinv.update(log, as_of="2024-06-08", retrain="never", dir="work")
    >>> found.track_record[0].until
    '2024-06-08T00:00:00Z'
    """
    from procinv.updating import update_workspace

    if retrain not in get_args(Retrain):
        raise unknown_name("choice of retraining", retrain, get_args(Retrain))
    workspace, reading = workspace_path(dir), build_options(ReadOptions, options)
    data, in_use = load_prepared(workspace), load_run(run, dir=workspace)
    sources = sources_among({"source": source, **options})
    page = Path(html).expanduser() if html else None
    check_outputs([page] if page else [], workspace, sources)
    check_writable(data_folder(workspace))
    found = update_workspace(data, in_use, source, reading, retrain, allow_missing, page, progress)
    remember_sources(workspace, sources)
    return found


def _read_and_split(
    source: Any,
    reading: dict[str, Any],
    preparing: dict[str, Any],
    workspace: Path,
    progress: Progress,
) -> Prepared:
    from procinv.preparation.build import prepare_source
    from procinv.preparation.exports import continuing, prepared_again

    if source is None:
        if reading:
            raise ProcinvError("Reading options need a log. Name it, or leave them out.")
        return prepared_again(load_prepared(workspace), preparing)
    read, options = build_options(ReadOptions, reading), build_options(PrepareOptions, preparing)
    prepared = prepare_source(source, read, options, progress)
    try:
        previous = load_prepared(workspace)
    except ProcinvError:  # there are none, or they are damaged and about to be replaced
        return prepared
    return continuing(prepared, previous)


def _share_out(options: dict[str, Any], *shapes: type[Any]) -> list[dict[str, Any]]:
    """For each dataclass, the options that it has a field for."""
    names = [[item.name for item in fields(shape)] for shape in shapes]
    known = list(dict.fromkeys(name for group in names for name in group))
    for name in options:
        if name not in known:
            raise unknown_name("option", name, known)
    return [{name: options[name] for name in group if name in options} for group in names]
