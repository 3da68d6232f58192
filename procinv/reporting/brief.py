"""The brief: one page for a manager, which speaks of the process and not of its models."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.notices import Notice
from procinv.core.times import DAY
from procinv.learning.targets.choosing import backtested_targets
from procinv.preparation.prepared import Prepared
from procinv.reporting.backlog import Backlog
from procinv.reporting.changes import ChangeReport
from procinv.reporting.exploration import Exploration
from procinv.reporting.pages import render_page
from procinv.reporting.worklist import Worklist
from procinv.reporting.worklist_columns import day_of, label_of
from procinv.runs.record import RunRecord

_MOST_TEAMS, _CASES_OF_A_TEAM, _CASES_WITHOUT_TEAMS = 6, 3, 10
_WORTH_A_LOOK = 0.2
"""A case that is less likely than this to be late needs no saving."""


@dataclass(frozen=True, eq=False)
class Brief:
    """A log without times has no `worklist` and no `backlog`."""

    worklist: Worklist | None
    backlog: Backlog | None
    explore: Exploration
    changes: ChangeReport

    def page(self, record: RunRecord, prepared: Prepared, warnings: list[str]) -> str:
        zone, worklist = prepared.examples.log.schema.options.timezone, self.worklist
        warnings = [*warnings, *(worklist.warnings if worklist else ())]
        doubts = [warning for warning in warnings if isinstance(warning, Notice)]
        fields = [doubt.figures for doubt in doubts if doubt.kind.startswith("field-")]
        return render_page(
            "brief.html",
            **vars(self),
            prepared=prepared,
            day=lambda time: day_of(time, zone),
            last_weeks=dict(_last_weeks(prepared)),
            teams=list(_cases_to_save(worklist)) if worklist else [],
            in_use=record.evaluation.in_use,
            targets=[target for target in backtested_targets(record.options) if target.plain_title],
            kinds={doubt.kind for doubt in doubts},
            broken=sorted({each["name"] for each in fields if each.get("taken_for") != "the same"}),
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
    groups: list[tuple[str | None, pd.DataFrame]] = [(None, cases)]
    if team := next(iter(worklist.by.values()), ""):
        groups = [(label_of(name), rows) for name, rows in cases.groupby(team, dropna=False)]
    for name, rows in sorted(groups, key=lambda group: -len(group[1]))[:_MOST_TEAMS]:
        shown = rows[: _CASES_WITHOUT_TEAMS if name is None else _CASES_OF_A_TEAM]
        if len(rows):
            yield name, len(rows), [each for each in worklist.columns(shown) if each.key in keys]
