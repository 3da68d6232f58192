"""What `changes` found, as values, as JSON and as a page."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from procinv.auditing.drift.change_points import FEWEST_CASES
from procinv.auditing.drift.changes import (
    Change,
    Difference,
    WaitDifference,
    changes_in,
    day_of,
    with_waits,
)
from procinv.auditing.drift.patterns import Patterns, patterns_of
from procinv.auditing.drift.waits import waits_at
from procinv.core.log import EventLog, Flags, Ints
from procinv.core.wording import counted, duration
from procinv.preparation.open_cases import learn_endings, still_open
from procinv.reporting.charts import Axis, Line, LineChart, Point, Scale, band, line_chart
from procinv.reporting.figures import Label, Table
from procinv.reporting.pages import Page, render_page

_CHARTED_DIFFERENCES = 4
_MOST_POINTS = 60
_MOST_UNFINISHED = 0.1
"""Where more of the cases are open or absent, a chart's shares sag for that reason alone."""


@dataclass(frozen=True, eq=False, repr=False)
class ChangeReport(Page):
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
    _keys = "changes source cases notes warnings"

    @property
    def cases(self) -> int:
        """How many cases were put in order."""
        return self._patterns.log.case_count

    @property
    def subject(self) -> str:
        return f"{self.source}: {counted(self.cases, 'case')}"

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
            "and which directly follow each other, and by how long each such step takes."
        ]
        if self._patterns.log.times is None:
            notes.append("No start times order the cases, so they stand as in the file.")
        if self._untimed_cases:
            notes.append(f"Left out, for want of a time: {counted(self._untimed_cases, 'case')}.")
        if headless := int(self._patterns.headless.sum()):
            notes.append(
                f"{counted(headless, 'early case')} may have begun before the export does. "
                "What they lack counts as no change."
            )
        if (recent := self.cases - self._compared) > self.cases / 100:
            notes.append(
                f"The latest {counted(recent, 'case')}, from {self._label(self._compared)}, had "
                "too little time before the export to show most steps. A change in those steps "
                "will show in a later export."
            )
        return notes

    def tables(self) -> dict[str, Table]:
        """One for each change."""
        tables: dict[str, Table] = {}
        for change in self.changes:
            title = f"From {change.when}, after {counted(change.cases_before, 'case')}"
            rows = [("Cases that contain", "Before", "After"), *map(_row, change.differences)]
            tables[Label(title, detail=change.summary)] = list(rows)
        return tables

    def to_frame(self) -> pd.DataFrame:
        """For a database: a row for each difference of each change."""
        rows = [
            vars(change) | vars(shift) for change in self.changes for shift in change.differences
        ]
        columns = ["time", "cases_before", "what", "before", "after", "days_before", "days_after"]
        frame = pd.DataFrame(rows, columns=columns)
        return frame.assign(time=pd.to_datetime(frame["time"], utc=True, format="ISO8601"))

    def _page(self, *, in_notebook: bool) -> str:
        across = Scale(0, max(self.cases, 1))
        return render_page(
            "changes.html",
            found=self,
            bounds=[across(at) for at in self._bounds],
            recent_from=across(self._compared),
            ticks={across(at): label for at, label in self._ticks().items()},
            chart=self._chart,
        )

    @property
    def _bounds(self) -> list[int]:
        return [0, *(change.cases_before for change in self.changes), self.cases]

    @property
    def _compared(self) -> int:
        """The cases that are old enough for half of the patterns."""
        ends = [pattern.cases.max(initial=-1) + 1 for pattern in self._patterns.each]
        return int(np.median(ends or self.cases))

    def _label(self, place: int) -> str:
        starts = self._patterns.log.start_times
        return f"case {place + 1:,}" if starts is None else day_of(starts[place])

    def _ticks(self) -> dict[float, str]:
        places = (0, self.cases // 2, self.cases)
        return {place: self._label(min(place, self.cases - 1)) for place in places if self.cases}

    @cached_property
    def _blocks(self) -> Ints:
        """Where the charts' blocks of cases part. None spans a change."""
        size = max(FEWEST_CASES, self.cases / _MOST_POINTS)
        edges = [np.linspace(a, b, 2 + int((b - a) / size)) for a, b in pairwise(self._bounds)]
        return np.unique(np.concatenate(edges).astype(np.int64))

    def _chart(self, change: Change) -> LineChart:
        """The shares that tell most of a change, over the whole log."""
        lines = [
            Line(difference.what, f"series-{place}", self._shares(difference))
            for place, difference in enumerate(change.differences[:_CHARTED_DIFFERENCES])
        ]
        lines.append(Line("The change", "baseline", [(change.cases_before, y) for y in (0, 1)]))
        unfinished = np.add.reduceat(
            self._patterns.open_cases + self._patterns.absent, self._blocks[:-1]
        )
        whole = np.flatnonzero(unfinished <= _MOST_UNFINISHED * np.diff(self._blocks))
        if (cut := self._blocks[whole.max(initial=-1) + 1]) < self.cases:
            label = "Many of these cases had not ended by the export"
            lines.append(band(label, "other", (cut, self.cases), (0, 0), (1, 1)))
        return line_chart(lines, self._ticks(), Axis("{:.0%}".format, 0.5))

    def _shares(self, difference: Difference) -> list[Point]:
        pattern = self._patterns.named(difference.activities)
        cases, values = pattern.cases, pattern.values
        if isinstance(difference, WaitDifference):
            cases, days = waits_at(self._patterns, difference.activities)
            values = days > difference.between
        return [
            (float(cases[first:last].mean()), float(values[first:last].mean()))
            for first, last in pairwise(np.searchsorted(cases, self._blocks))
            if last - first >= FEWEST_CASES / 4
        ]


def _row(shift: Difference) -> tuple[str, str, str]:
    medians = ""
    if isinstance(shift, WaitDifference):
        medians = f"median {duration(shift.days_before)}, then {duration(shift.days_after)}"
    return Label(shift.what, detail=medians), f"{shift.before:.0%}", f"{shift.after:.0%}"


def report_changes(log: EventLog, open_cases: Flags | None = None) -> ChangeReport:
    if open_cases is None:
        open_cases = still_open(log, learn_endings(log))
    patterns = patterns_of(log, open_cases)
    changes = with_waits(changes_in(patterns), patterns)
    untimed = log.case_count - patterns.log.case_count
    return ChangeReport(changes, log.source, log.warnings, patterns, untimed)
