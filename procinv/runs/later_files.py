"""A later file, read as the run's own data were."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.log import EventLog
from procinv.core.notices import notice
from procinv.core.options.building import build_options
from procinv.core.options.reading import ReadOptions
from procinv.core.progress import Progress, silent
from procinv.core.times import iso_period
from procinv.preparation.build import labelled
from procinv.preparation.exports import with_export
from procinv.preparation.open_cases import export_warnings
from procinv.reading.source import read_examples
from procinv.runs.broken_fields import broken_fields, lately_broken
from procinv.runs.trained import TrainedRun
from procinv.workspace.data import load_prepared


def read_like(run: TrainedRun, source: Any, given: dict[str, Any], progress: Progress) -> Examples:
    record = run.record
    options = build_options(ReadOptions, {"kind": record.data.kind, **given})
    if options.kind != record.data.kind:
        raise ProcinvError(f"This run reads {record.data.kind} data. Leave out --kind.")
    return read_examples(source, options, like=record.schema, progress=progress)


def with_beginnings(
    run: TrainedRun, examples: Examples, workspace: Path, *, other_cases: bool
) -> Examples:
    """A file of recent events, joined to the workspace's earlier ones if they fit it.

    `other_cases`: with those that have no recent event, and may well be open.
    """
    log = examples.log
    if not _of_kind("lacks-beginning", export_warnings(log, run.record.data.endings)):
        return examples
    try:
        stored = load_prepared(workspace)
        if str(stored.summary.first_time) >= str(iso_period(log.times)[0]):
            return examples
        joined = with_export(stored, log)
    except ProcinvError:  # there are none, or they are of another process or reach further
        return examples
    whole = joined.examples.as_read.log
    own = pd.Index(whole.case_ids).get_indexer(pd.Index(log.case_ids))
    if not (count := int((whole.lengths[own] > log.lengths).sum())):
        return examples
    gaps = _of_kind("gap-between-exports", joined.summary.warnings)
    warnings = (*log.warnings, notice("beginnings-joined", count=count), *gaps)
    whole = replace(whole if other_cases else whole.take(own), source=log.source, warnings=warnings)
    return read_like(run, whole, {}, silent)


def _of_kind(kind: str, warnings: Iterable[str]) -> list[str]:
    return [warning for warning in warnings if getattr(warning, "kind", "") == kind]


def labelled_for(
    run: TrainedRun, examples: Examples, *, allow_missing: bool, find_open: bool
) -> Examples:
    """By the run's rules. `find_open` looks for open cases even if its data were to have none."""
    record = run.record
    rules = replace(record.preparation, open_cases="auto") if find_open else record.preparation
    examples = labelled(examples, rules, record.data.endings)
    warnings = (*examples.log.warnings, *check_lacking(run, examples.log, allow_missing))
    return replace(examples, log=replace(examples.log, warnings=warnings))


def check_lacking(run: TrainedRun, log: EventLog, allowed: bool) -> tuple[str, ...]:
    """A file that lacks what the run relies on is refused, or if `allowed` gets a warning."""
    if not (lacking := lacking_in(run, log)):
        return ()
    problem = f"This run relies on {lacking}, which {log.source or 'the log'} lacks"
    if not allowed:
        raise ProcinvError(
            f"{problem}. Add what is missing (--case-table joins a table of case attributes), "
            "pass --allow-missing to do without it, or train again with --drop ATTR."
        )
    return (f"{problem}, so its answers are poorer than its scores suggest.",)


def lacking_in(run: TrainedRun, log: EventLog) -> str:
    """What the run relies on and `log` lacks, in words; empty if nothing."""
    lacking = [f"'{name}'" for name in run.coverage.lost_in(log)]
    if run.record.data.kind == "log" and run.predictor.encoder.times and log.times is None:
        lacking.append("timestamps")
    return ", ".join(lacking)


def cautions(run: TrainedRun, log: EventLog) -> tuple[str, ...]:
    """What a user should know before trusting answers about `log`."""
    known = set(run.coverage.activities)
    new = [name for name in log.activities.unique().tolist() if name not in known]
    return (
        *log.warnings,
        *export_warnings(log, run.record.data.endings),
        *(lately_broken(run, log) | broken_fields(run, log)).values(),
        *([notice("new-activities", names=new)] if new else []),
    )
