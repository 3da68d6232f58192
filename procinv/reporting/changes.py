"""What `changes` found, as values, as JSON and as a page."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from procinv.auditing.drift.change_points import FEWEST_CASES
from procinv.auditing.drift.changes import Change, changes_in, day_of
from procinv.auditing.drift.patterns import Patterns, patterns_of
from procinv.core.log import EventLog
from procinv.core.wording import counted
from procinv.preparation.open_cases import learn_endings, still_open
from procinv.reporting.charts import Line, LineChart, Scale
from procinv.reporting.documents import as_document
from procinv.reporting.pages import framed, render_page

_CHARTED_DIFFERENCES = 4
_MOST_POINTS = 60
_TICKS = 3
_SHARE_TICKS = {100.0: "0%", 50.0: "50%", 0.0: "100%"}


@dataclass(frozen=True, eq=False, repr=False)
class ChangeReport:
    """When a process changed, and how. In a notebook it displays itself.

    Attributes
    ----------
    changes : tuple of Change
        The earliest first. Each has `time`, `cases_before`, `summary` and `differences`.
    source : str
        The file's name.
    warnings : tuple of str
        What was amiss in the file.
    """

    changes: tuple[Change, ...]
    source: str
    warnings: tuple[str, ...]
    _patterns: Patterns
    _untimed_cases: int

    def __repr__(self) -> str:
        return f"ChangeReport({self.headline})"

    @property
    def cases(self) -> int:
        """How many cases were put in order."""
        return self._patterns.case_count

    @property
    def headline(self) -> str:
        if self._compared < 2 * FEWEST_CASES:
            return "There are too few cases to tell whether the process changed."
        if not self.changes:
            return "No change in the process was found."
        count, latest = len(self.changes), self.changes[-1].when
        times = "once," if count == 1 else f"{count} times, most recently"
        return f"The process changed {times} around {latest}."

    @property
    def notes(self) -> list[str]:
        """What was compared, and what could not be."""
        notes = [
            "Cases are compared, in the order of their starts, by which activities they contain "
            "and which directly follow each other. Waiting times and attributes are not compared."
        ]
        if self._patterns.starts is None:
            notes.append("No start times order the cases, so they stand as in the file.")
        if self._untimed_cases:
            notes.append(f"Left out, for want of a time: {counted(self._untimed_cases, 'case')}.")
        if recent := self.cases - self._compared:
            notes.append(
                f"The latest {counted(recent, 'case')}, from {self._label(self._compared)}, had "
                "too little time before the export to show most steps. A change in those steps "
                "will show in a later export."
            )
        return notes

    def to_dict(self) -> dict[str, Any]:
        """The document of `procinv changes --json`."""
        keys = ("changes", "source", "cases", "notes", "warnings")
        return as_document({key: getattr(self, key) for key in keys})

    def to_html(self) -> str:
        """One page that needs no other file, no network and no script."""
        across = Scale(0, max(self.cases, 1))
        return render_page(
            "changes.html",
            found=self,
            bounds=[
                across(at) for at in (0, *(it.cases_before for it in self.changes), self.cases)
            ],
            recent_from=across(self._compared),
            ticks=self._ticks(),
            chart=self._chart,
        )

    def _repr_html_(self) -> str:
        return framed(self.to_html(), "procinv changes")

    @property
    def _compared(self) -> int:
        """The cases that are old enough for half of the patterns."""
        comparable = self._patterns.comparable
        return int(np.median(comparable)) if len(comparable) else self.cases

    def _label(self, place: int) -> str:
        starts = self._patterns.starts
        return f"case {place + 1:,}" if starts is None else day_of(starts[place])

    def _ticks(self) -> dict[float, str]:
        shares = (np.arange(_TICKS) + 0.5) / _TICKS
        return {round(100 * share, 1): self._label(int(share * self.cases)) for share in shares}

    def _chart(self, change: Change) -> LineChart:
        """The shares that tell most of a change, in blocks of cases over the whole log."""
        shown = change.differences[:_CHARTED_DIFFERENCES]
        chosen = np.array([self._patterns.steps.index(it.activities) for it in shown])
        block = max(FEWEST_CASES, self.cases / _MOST_POINTS)
        periods = pairwise([0, *(it.cases_before for it in self.changes), self.cases])
        edges = [np.linspace(a, b, 1 + max(1, round((b - a) / block))) for a, b in periods]
        places = np.unique(np.concatenate(edges).astype(np.int64))
        having, seen = np.diff(self._patterns.only(chosen).counts(places)[:2], axis=1)
        across, down = Scale(0, self.cases), Scale(1, 0)
        at = across(change.cases_before)
        lines = [
            Line(
                difference.what,
                f"series-{column}",
                [
                    (across(start + count / 2), down(found / count))
                    for start, found, count in zip(
                        places, having[:, column], seen[:, column], strict=False
                    )
                    if count >= block / 2
                ],
            )
            for column, difference in enumerate(shown)
        ]
        marker = Line("The change", "baseline", [(at, 0), (at, 100)])
        return LineChart((*lines, marker), self._ticks(), _SHARE_TICKS)


def report_changes(log: EventLog) -> ChangeReport:
    patterns = patterns_of(log, still_open(log, learn_endings(log)))
    untimed = log.case_count - patterns.case_count
    return ChangeReport(changes_in(patterns), log.source, log.warnings, patterns, untimed)
