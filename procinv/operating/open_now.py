"""A file's open cases and their forecasts, which the worklist and the backlog share."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.log import EventLog
from procinv.core.notices import notice
from procinv.core.options.building import build_options
from procinv.core.options.preparing import PrepareOptions
from procinv.core.progress import Progress
from procinv.core.times import iso_time, time_of
from procinv.learning.targets.base import Target
from procinv.learning.targets.choosing import backtested_targets
from procinv.preparation.build import labelled
from procinv.preparation.open_cases import end_of_export
from procinv.preparation.rules import with_known_names
from procinv.preparation.service_levels import SERVICE_OPTIONS, checked_service_level
from procinv.runs.later_files import cautions, labelled_for, read_like, with_beginnings
from procinv.runs.trained import TrainedRun
from procinv.workspace.data import load_prepared

_OPEN_RULES = ("open_when", "end_activity")


class OpenNow:
    """`options` are those of reading, and rules that replace the run's."""

    def __init__(
        self,
        run: TrainedRun,
        name: str,
        workspace: Path,
        source: Any,
        options: dict[str, Any],
        allow_missing: bool,
        progress: Progress,
    ) -> None:
        if run.record.data.kind != "log":
            raise ProcinvError(
                f"This run reads {run.record.data.kind} data, which have no open cases. "
                "`procinv predict` gives its answers."
            )
        if source is None:
            source = load_prepared(workspace).examples.as_read.log
        self.run, self.name, self.source, self.progress = run, name, source, progress
        keys = [*_OPEN_RULES, *SERVICE_OPTIONS]
        self.reading = {key: value for key, value in options.items() if key not in keys}
        self.given = {key: options[key] for key in keys if options.get(key) is not None}
        self.is_past = options.get("as_of") is not None
        read = read_like(run, source, self.reading, progress)
        if not self.is_past:  # a replay needs the whole file
            read = with_beginnings(run, read, workspace, other_cases=True)
        if (moment := end_of_export(log := read.log)) is None:
            raise ProcinvError(
                f"Forecasts from now need the times of events, and {log.source or 'the log'} has "
                "none. Name them with --timestamp COL, or use `procinv predict --open-only`."
            )
        self.log, self.rules, self.as_of = log, _rules(run, log, self.given), iso_time(moment)
        examples = labelled_for(run, read, allow_missing=allow_missing, find_open=True)
        if self.given.keys() & _OPEN_RULES:
            states = labelled(read, self.rules, run.record.data.endings).states
            examples = examples if states is None else examples.with_log(examples.log, states)
        self.now = run.from_now(examples, moment)
        self.targets = backtested_targets(run.record.options)

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """About the file, and about what the run has learned from."""
        found = (*self.now.warnings(), *cautions(self.run, self.now.whole.log))
        seen_until = self.run.record.data.last_time
        if self.is_past and seen_until and time_of(seen_until) > self.now.moment:
            return (*found, notice("replay-seen", day=seen_until[:10]))
        return found

    def doubts(self, targets: Iterable[Target]) -> Iterator[str]:
        """Which of these the backtest found no better than a plain rule."""
        in_use = self.run.record.evaluation.in_use
        for target in targets:
            score = in_use and in_use.targets.get(target.name)
            if score and score.skill in ("no better", "worse"):
                kind = "plain-rule-given" if score.answered_by_baseline else "no-skill"
                title = target.plain_title or target.title
                yield notice(kind, forecast=title, skill=score.skill, rule=score.baseline_name)


def by_values(log: EventLog, name: str) -> "pd.Series[Any]":
    """Per case, the latest value of an attribute of `--by`, in a type that a database takes."""
    values = log.latest(name)
    return values.astype("str") if values.dtype == "category" else values.convert_dtypes()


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
