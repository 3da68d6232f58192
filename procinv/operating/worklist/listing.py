"""From a file to its worklist: which cases are open, their ranking, and the replay."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.log import EventLog
from procinv.core.options.building import build_options
from procinv.core.options.preparing import PrepareOptions
from procinv.core.progress import Progress
from procinv.core.times import iso_times, time_of
from procinv.core.wording import counted, quoted
from procinv.learning.targets.outcome import Outcome
from procinv.learning.targets.remaining_time import RemainingTime
from procinv.operating.worklist.deadlines import Deadline, days_left
from procinv.operating.worklist.ranking import chosen_sort, rank_cases
from procinv.operating.worklist.replay import Replay, replay
from procinv.preparation.open_cases import end_of_export
from procinv.preparation.rules import open_cases, unmet_open_values, with_known_names
from procinv.preparation.summary import open_rule
from procinv.runs.later_files import cautions, labelled_for, read_like
from procinv.runs.trained import TrainedRun

_OPEN_RULES = ("open_when", "end_activity")


@dataclass(frozen=True, eq=False)
class Listing:
    source: str
    as_of: str
    all_cases: int
    sort: str
    cases: pd.DataFrame
    open_rule: str
    """How the open cases were told, and how to overrule it."""
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    replay: Replay | None


def list_open_cases(
    run: TrainedRun,
    source: Any,
    options: dict[str, Any],
    *,
    deadline: Deadline | None,
    sort: str | None,
    allow_missing: bool,
    progress: Progress,
) -> Listing:
    """`options` are those of reading, and rules for open cases that replace the run's."""
    if run.record.data.kind != "log":
        raise ProcinvError(
            f"This run reads {run.record.data.kind} data, which have no open cases. "
            "`procinv predict` gives its answers."
        )
    sort = chosen_sort(sort, run.predictor, deadline is not None)
    reading = {name: value for name, value in options.items() if name not in _OPEN_RULES}
    read = read_like(run, source, reading, progress)
    log, moment = read.log, end_of_export(read.log)
    if moment is None:
        raise ProcinvError(
            f"A worklist needs the times of events, and {log.source or 'the log'} has none. Name "
            "them with --timestamp COL, or use `procinv predict --open-only`."
        )
    progress("Ranking", 0, None)
    # The deadline and the rules may name attributes that the run ignores, so they come first.
    left = None if deadline is None else days_left(log, deadline, moment)
    rules = _rules(run, log, {name: options[name] for name in _OPEN_RULES if options.get(name)})
    endings = run.record.data.endings
    labelled = labelled_for(run, read, allow_missing=allow_missing, find_open=False)
    examples = Examples.from_log(labelled.log, open_cases(log, rules, endings))
    table = rank_cases(run, examples, moment, left, sort)

    replayed = None
    if reading.get("as_of") is not None:
        whole = read_like(run, source, reading | {"as_of": None}, progress).log
        outcome = run.predictor.targets[sort].target if sort in run.predictor.targets else None
        assert outcome is None or isinstance(outcome, Outcome)
        replayed = replay(table, moment, whole, open_cases(whole, rules, endings), outcome)
    return Listing(
        log.source,
        str(iso_times(np.array([moment]))[0]),
        log.case_count,
        sort,
        table,
        _how_told(rules),
        tuple(_notes(run, table, dated=reading.get("as_of") is not None)),
        (
            *cautions(run, examples.log),
            *unmet_open_values(log, rules),
            *_lacking_rules(run, log),
            *(_hindsight_warnings(run, log, rules, moment) if replayed else ()),
        ),
        replayed,
    )


def _rules(run: TrainedRun, log: EventLog, given: dict[str, Any]) -> PrepareOptions:
    if given:
        rules = build_options(PrepareOptions, given)
        # A file of open cases alone lacks the activities that end one.
        new = tuple(name for name in rules.end_activity if name not in run.coverage.activities)
        checked = with_known_names(replace(rules, end_activity=new), log)
        return replace(rules, open_when=checked.open_when)
    stored, names = run.record.preparation, {item.name for item in log.attributes}
    open_when = {name: values for name, values in stored.open_when.items() if name in names}
    return PrepareOptions(open_when=open_when, end_activity=stored.end_activity)


def _how_told(rules: PrepareOptions) -> str:
    if rule := open_rule(rules):
        return f"Open are the cases {rule}. --open-when or --end-activity gives another rule."
    return (
        "Which cases are open is a guess: those that are likelier to go on than to have ended, by "
        "their activities and how long they have been idle. To overrule it, give --open-when "
        "ATTR=VALUE or --end-activity NAME."
    )


def _notes(run: TrainedRun, table: pd.DataFrame, *, dated: bool) -> Iterator[str]:
    if not dated:
        yield "Days count to and from the end of the export; --as-of names another moment."
    if "due_days" not in table:
        yield "--deadline 30d, or --deadline with a date attribute, adds the chance of being late."
        return
    if RemainingTime.name not in run.predictor.targets:
        estimated = table["late_probability"][table["due_days"] >= 0].notna().any()
        yield (
            "This run does not forecast the remaining time, so the chance of being late "
            + (
                "rests on how long this file's cases took after the same activity. "
                if estimated
                else "is given only for cases past their deadline. "
            )
            + "Train with --target remaining-time for a better one."
        )
    if undated := int(table["due_days"].isna().sum()):
        yield f"No deadline is recorded for {counted(undated, 'case')}."


def _lacking_rules(run: TrainedRun, log: EventLog) -> Iterator[str]:
    if lacking := run.record.preparation.open_when.keys() - {item.name for item in log.attributes}:
        yield f"The run tells open cases by {quoted(sorted(lacking))}, which this file lacks."


def _hindsight_warnings(
    run: TrainedRun, log: EventLog, rules: PrepareOptions, moment: np.datetime64
) -> Iterator[str]:
    seen_until = run.record.data.last_time
    if seen_until is not None and time_of(seen_until) > moment:
        yield (
            f"This run was prepared from events up to {seen_until[:10]}, so it may have learned "
            "how these cases went on. For a fair replay, prepare and train with the same --as-of."
        )
    if final := rules.open_when.keys() & set(log.case_values) - log.known_from.keys():
        yield (
            f"{quoted(sorted(final))} has one value a case, that of the export, so cases that have "
            "closed since --as-of are missing from this list. --end-activity tells them by events."
        )
