"""The brief: one page for a manager, which speaks of the process and not of its models."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.notices import Notice
from procinv.core.times import DAY
from procinv.learning.targets.choosing import targets_of
from procinv.learning.targets.remaining_time import RemainingTime
from procinv.preparation.prepared import Prepared
from procinv.reporting.backlog import Backlog
from procinv.reporting.changes import ChangeReport
from procinv.reporting.exploration import Exploration
from procinv.reporting.pages import render_page
from procinv.reporting.worklist import Worklist
from procinv.reporting.worklist_columns import label_of, short_name
from procinv.runs.record import RunRecord

_MOST_TEAMS, _CASES_OF_A_TEAM, _CASES_WITHOUT_TEAMS = 6, 3, 10
_WORTH_A_LOOK = 0.2
"""A case that is less likely than this to be late needs no saving."""


def brief_page(
    record: RunRecord,
    prepared: Prepared,
    worklist: Worklist | None,
    backlog: Backlog | None,
    found: Exploration,
    changes: ChangeReport,
    warnings: Iterable[str],
) -> str:
    """A log without times has no `worklist` and no `backlog`."""
    in_use, zone = record.evaluation.in_use, prepared.examples.log.schema.options.timezone or "UTC"
    outcomes = [
        target.name
        for target in targets_of(record.options)
        if worklist and target.name in worklist.cases and target.explained == target.name
    ]
    titles = {RemainingTime.name: "When cases finish"}
    titles |= {name: f"Which cases come to '{short_name(name)}'" for name in outcomes}
    scores = in_use.targets if in_use else {}
    doubts = [*warnings, *(worklist.warnings if worklist else ())]

    def day(time: str) -> str:
        return f"{pd.Timestamp(time).tz_convert(zone):%d %b %Y}".lstrip("0")

    return render_page(
        "brief.html",
        prepared=prepared,
        day=day,
        last_weeks=dict(_last_weeks(prepared)),
        worklist=worklist,
        teams=list(_cases_to_save(worklist)) if worklist else [],
        backlog=backlog,
        in_use=in_use,
        scores={title: scores[name] for name, title in titles.items() if name in scores},
        timing=scores.get(RemainingTime.name),
        found=found,
        doubts=[doubt for doubt in doubts if isinstance(doubt, Notice)],
        outcomes={name: worklist.cases[name].sum() for name in outcomes if worklist},
        changes=changes,
    )


def _last_weeks(prepared: Prepared) -> Iterator[tuple[str, list[int]]]:
    """How many cases started and finished in the last seven days, and in the seven before."""
    log = prepared.examples.log
    if log.exported_at is not None and log.start_times is not None and log.end_times is not None:
        ends = log.end_times[~prepared.examples.open_cases & ~prepared.examples.stalled]
        for verb, times in (("started", log.start_times), ("finished", ends)):
            weeks_ago = np.floor((log.exported_at - times) / (7 * DAY))
            yield verb, [int(np.sum(weeks_ago == week)) for week in (0, 1)]


def _cases_to_save(worklist: Worklist) -> Iterator[tuple[str | None, int, list[Any]]]:
    """The teams with the most such cases: each one's name, number, and columns of the first few."""
    cases = worklist.savable
    if "late_probability" in cases and cases["late_probability"].notna().any():
        cases = cases[cases["late_probability"] >= _WORTH_A_LOOK]
    keys = ["case", "late_probability", "due", "idle_days", "last_activity"]
    keys += ["age_days"] * ("due" not in cases)
    team = next((column.key for column in worklist.columns(cases[:0])[1:2]), "")
    groups: list[tuple[str | None, pd.DataFrame]] = [(None, cases)]
    if worklist.totals:
        groups = [(label_of(name), rows) for name, rows in cases.groupby(team, dropna=False)]
    for name, rows in sorted(groups, key=lambda group: -len(group[1]))[:_MOST_TEAMS]:
        shown = rows[: _CASES_WITHOUT_TEAMS if name is None else _CASES_OF_A_TEAM]
        if len(rows):
            yield name, len(rows), [each for each in worklist.columns(shown) if each.key in keys]
