"""From a file to its worklist: which cases are open, their ranking, and the replay."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.examples import Examples
from procinv.core.log import EventLog
from procinv.core.notices import notice
from procinv.core.options.building import build_options
from procinv.core.options.preparing import PrepareOptions
from procinv.core.progress import Progress
from procinv.core.times import DAY, time_of
from procinv.learning.landmarking.from_now import FromNow
from procinv.learning.targets.remaining_time import RemainingTime
from procinv.operating.worklist.ranking import SORT_COLUMNS, rank_cases
from procinv.operating.worklist.replay import Replay, replay
from procinv.preparation.build import labelled
from procinv.preparation.open_cases import end_of_export
from procinv.preparation.rules import unmet_open_values, with_known_names
from procinv.preparation.service_levels import (
    SERVICE_OPTIONS,
    ServiceLevel,
    attributes_named,
    checked_service_level,
    days_in,
    unmet_rules,
)
from procinv.runs.later_files import cautions, labelled_for, read_like
from procinv.runs.trained import TrainedRun

_OPTIONAL_COLUMNS = {"deadline", "due", "due_days", "paused", "late_probability", "suffix"}
_OPTIONAL_COLUMNS |= {"done_probability", "remaining_days", "next_days"}
_OPEN_RULES = ("open_when", "end_activity")


@dataclass(frozen=True, eq=False)
class Listing:
    cases: pd.DataFrame
    log: EventLog
    """The listed cases in the same order, with the attributes that a reader may rely on."""
    all_cases: int
    moment: np.datetime64
    sort: str
    within_days: float | None
    level: ServiceLevel
    """With all the rules in force."""
    by: dict[str, str]
    """The column of each attribute of `--by`: its name, unless another column has that."""
    outcomes: list[str]
    """The columns of the targets that forecast a chance."""
    stalled: pd.DataFrame
    warnings: tuple[str, ...] = ()
    replay: Replay | None = None
    doubts: tuple[str, ...] = ()
    """As in `warnings`, but of the forecasts that show only when a case is opened."""


def list_open_cases(
    run: TrainedRun,
    name: str,
    source: Any,
    options: dict[str, Any],
    *,
    within: Any,
    sort: str | None,
    allow_missing: bool,
    progress: Progress,
) -> Listing:
    """`options` are those of reading, and rules that replace the run's."""
    targets = {key: fitted.target for key, fitted in run.predictor.targets.items()}
    outcomes = [key for key, target in targets.items() if target.explained == key]
    if sort not in (None, *SORT_COLUMNS, *outcomes):
        raise unknown_name("sort order", str(sort), [*SORT_COLUMNS, *outcomes])
    within_days = None if within is None else days_in(within, "--within")
    deadline_given = options.get("deadline")
    now, log, rules = open_now(run, source, options, allow_missing, progress)
    examples, moment = now.whole, now.moment
    sort = sort or ("late" if rules.deadline else "age")
    if sort == "late" and not rules.deadline:
        raise ProcinvError("`--sort late` needs a deadline. Add one, such as `--deadline 30d`.")
    progress("Ranking", 0, None)
    endings, level = run.record.data.endings, ServiceLevel(rules, log)
    table = rank_cases(run, now, level, within_days, sort)
    listed = log.take(table.index.to_numpy())
    table = table.reset_index(drop=True).assign(as_of=pd.Timestamp(moment, tz="UTC"), run=name)
    by = _add_attributes(table, listed, rules.by)

    replayed = None
    if options.get("as_of") is not None:
        later = read_like(run, source, options | {"as_of": None}, progress)
        whole = labelled(later, rules, endings)
        dated = _with_later_pauses(table, moment, later.log, rules)
        replayed = replay(dated, moment, whole, targets.get(sort))
    audit = run.record.main.verdicts
    findings = [finding for finding in audit.attributes if finding.hindsight] if audit else []
    due_dates = [rule.due_date for rule in level.rules]
    warnings = (
        *doubtful_forecasts(run, outcomes),
        *now.warnings(),
        *cautions(run, examples.log),
        *unmet_open_values(log, rules),
        *(unmet_rules(rules, log) if deadline_given else ()),
        *_lacking_attributes(run, rules, log),
        *(
            notice("deadline-is-leak", name=finding.name)
            for finding in findings
            if finding.verdict == "leak" and finding.name in due_dates
        ),
        *(has_seen(run, moment) if replayed else ()),
    )
    leaks = [finding.name for finding in findings]
    hidden = {*leaks, *run.record.preparation.ignore} - {*attributes_named(rules, log)}
    doubts = [doubt for doubt in doubtful_forecasts(run, list(targets)) if doubt not in warnings]
    return Listing(
        cases=table,
        log=listed.without(hidden),
        all_cases=log.case_count,
        moment=moment,
        sort=sort,
        within_days=within_days,
        level=level,
        by=by,
        outcomes=outcomes,
        stalled=_stalled(examples, moment),
        warnings=warnings,
        replay=replayed,
        doubts=tuple(doubts),
    )


def open_now(
    run: TrainedRun, source: Any, options: dict[str, Any], allow_missing: bool, progress: Progress
) -> tuple[FromNow, EventLog, PrepareOptions]:
    """The forecasts for the open cases, the log as it was read, and the rules in force.

    Those of `options` that replace the run's rules are taken out, which leaves those of reading.
    """
    if run.record.data.kind != "log":
        raise ProcinvError(
            f"This run reads {run.record.data.kind} data, which have no open cases. "
            "`procinv predict` gives its answers."
        )
    given = {key: options.pop(key) for key in (*_OPEN_RULES, *SERVICE_OPTIONS) if key in options}
    read = read_like(run, source, options, progress)
    log, moment = read.log, end_of_export(read.log)
    if moment is None:
        raise ProcinvError(
            f"Forecasts from now need the times of events, and {log.source or 'the log'} has none. "
            "Name them with --timestamp COL, or use `procinv predict --open-only`."
        )
    rules = _rules(run, log, {key: value for key, value in given.items() if value is not None})
    examples = labelled_for(run, read, allow_missing=allow_missing, find_open=True)
    endings = run.record.data.endings
    if given.keys() & _OPEN_RULES and (states := labelled(read, rules, endings).states) is not None:
        examples = examples.with_log(examples.log, states)
    return run.from_now(examples, moment), log, rules


def _rules(run: TrainedRun, log: EventLog, given: dict[str, Any]) -> PrepareOptions:
    """The run's, but for those given. One rule for open cases replaces all of the run's."""
    asked = checked_service_level(build_options(PrepareOptions, given), log)
    # A file of open cases alone lacks some activities, such as those that end one.
    new = [name for name in asked.end_activity + asked.pause if name not in run.coverage.activities]
    open_when = with_known_names(replace(asked, end_activity=tuple(new)), log).open_when
    stored, names = run.record.preparation, log.field_names
    if asked.open_when or asked.end_activity:
        stored = replace(stored, open_when=open_when, end_activity=asked.end_activity)
    return replace(
        stored,
        open_cases="auto",
        open_when={name: values for name, values in stored.open_when.items() if name in names},
        **{key: getattr(asked, key) for key in SERVICE_OPTIONS if key in given},
    )


def _add_attributes(
    table: pd.DataFrame, listed: EventLog, names: tuple[str, ...]
) -> dict[str, str]:
    columns = {}
    for place, name in enumerate(names, start=1):
        # A database ignores capitals.
        taken = name.casefold() in {*table.columns.str.casefold(), *_OPTIONAL_COLUMNS}
        columns[name] = f"by{place}:{name}" if taken else name
        table.insert(place, columns[name], by_values(listed, name))
    return columns


def by_values(log: EventLog, name: str) -> "pd.Series[Any]":
    """Per case, the latest value of an attribute of `--by`, in a type that a database takes."""
    values = log.latest(name)
    return values.astype("str") if values.dtype == "category" else values.convert_dtypes()


def _stalled(examples: Examples, moment: np.datetime64) -> pd.DataFrame:
    log = examples.log
    assert log.end_times is not None
    table = {
        "case": log.case_ids,
        "last_activity": np.asarray(log.activities[log.offsets[1:] - 1]),
        "idle_days": ((moment - log.end_times) / DAY).round(4),
    }
    return pd.DataFrame(table)[examples.stalled].sort_values("idle_days", ignore_index=True)


def _with_later_pauses(
    table: pd.DataFrame, moment: np.datetime64, whole: EventLog, rules: PrepareOptions
) -> pd.DataFrame:
    """With the due dates as they turned out."""
    if not (rules.deadline and rules.pause) or (end := end_of_export(whole)) is None:
        return table
    due = ServiceLevel(rules, whole).deadlines(end)["due"].groupby(whole.case_ids).first()
    return table.assign(due_days=(due[table["case"]].to_numpy() - moment) / DAY)


def doubtful_forecasts(run: TrainedRun, targets: list[str]) -> Iterator[str]:
    """Which of these, and the remaining time, the backtest found no better than a plain rule."""
    in_use = run.record.evaluation.in_use
    titles = {name: run.predictor.targets[name].target.title for name in targets}
    for name, title in (titles | {RemainingTime.name: "when cases finish"}).items():
        score = in_use and in_use.targets.get(name)
        if score and score.skill in ("no better", "worse"):
            kind = "plain-rule-given" if score.answered_by_baseline else "no-skill"
            yield notice(kind, forecast=title, skill=score.skill, rule=score.baseline_name)


def _lacking_attributes(run: TrainedRun, rules: PrepareOptions, log: EventLog) -> Iterator[str]:
    for purpose, names in (
        ("telling the open cases", run.record.preparation.open_when),
        ("deadlines or totals", attributes_named(rules, log)),
    ):
        if lacking := {*names} - {*log.field_names}:
            yield notice("rule-lacks-attribute", names=sorted(lacking), purpose=purpose)


def has_seen(run: TrainedRun, moment: np.datetime64) -> Iterator[str]:
    seen_until = run.record.data.last_time
    if seen_until is not None and time_of(seen_until) > moment:
        yield notice("replay-seen", day=seen_until[:10])
