"""The backlog, as tables, as JSON and as a page."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from procinv.core.wording import counted
from procinv.operating.backlog import BacklogForecast
from procinv.reporting.charts import COUNTS, Line, LineChart, band, line_chart
from procinv.reporting.figures import Table
from procinv.reporting.pages import Page
from procinv.reporting.spreadsheet import dated
from procinv.reporting.worklist_columns import day_of, label_of

_CHARTS = {"open": "Open cases", "finished": "Cases finished in a week"}


@dataclass(frozen=True, eq=False, repr=False)
class Backlog(BacklogForecast, Page):
    """How many cases will start, finish and be open. In a notebook it displays itself.

    Attributes
    ----------
    as_of : str
        The moment that the weeks count from, in ISO 8601.
    open : int
        The cases open then, which are those of the worklist.
    weeks : DataFrame
        A row for each week: `until`, `started`, and `finished` and `open`, each with the `_low` and
        `_high` end of an 80% interval.
    totals : dict of DataFrame
        For each attribute of `by`, the same by its `value`, with the cases that are `open_now`.
    warnings : tuple of str
        What to know before trusting the figures.
    """

    _template, _keys, notes = "backlog.html", "as_of open weeks totals run warnings", ()

    @property
    def title(self) -> str:
        return f"Backlog of {self.source or 'the log'} on {day_of(self.as_of, self.zone)}"

    @property
    def subject(self) -> str:
        return f"{self.title}, by the run {self.run}"

    @property
    def headline(self) -> str:
        last = self.weeks.iloc[-1]
        return (
            f"{counted(self.open, 'case')} open now, and about {last['open']:,.0f} in "
            f"{counted(len(self.weeks), 'week')} ({last['open_low']:,} to {last['open_high']:,})."
        )

    def tables(self) -> dict[str, Table]:
        rows = self.weeks.to_dict("records")
        weeks = [[day_of(row["until"], self.zone), *_counts(row)] for row in rows]
        tables: dict[str, Table] = {
            "Week by week": [["Week until", "Start", "Finish", "Open then"], *weeks]
        }
        headings = ["Open now", "Start next week", "Finish next week", f"Open on {weeks[-1][0]}"]
        for name, totals in self.totals.items():
            table = tables[f"By {name}"] = [[name, *headings]]
            rows, step = totals.to_dict("records"), len(weeks)
            for first, last in zip(rows[::step], rows[step - 1 :: step], strict=True):
                now = label_of(first["value"]), f"{first['open_now']:,}"
                table.append([*now, *_counts(first)[:2], _counts(last)[2]])
        return tables

    def charts(self) -> dict[str, LineChart]:
        """By title: the past weeks, and the forecast with its interval."""
        past, weeks = self.history, self.weeks
        ticks = {
            float(week): day_of(pd.Timestamp(self.as_of) + pd.Timedelta(weeks=week), self.zone)
            for week in (min(1 - len(past), -1), 0, len(weeks))
        }
        charts = {}
        for name, title in _CHARTS.items():
            before = list(zip(range(1 - len(past), 1), past[name], strict=True))
            mean, low, high = ([before[-1][1], *weeks[name + end]] for end in ("", "_low", "_high"))
            lines = [
                Line("So far", "series-0", before),
                Line("Forecast", "model", list(enumerate(mean))),
                band("4 times in 5", "model", range(len(mean)), low, high),
            ]
            charts[title] = line_chart(lines, ticks, COUNTS)
        return charts

    def to_frame(self) -> pd.DataFrame:
        """For a database: `weeks`, and then `totals`, whose rows name their `by` and `value`."""
        parts = [self.weeks.assign(by=None, value=None, open_now=self.open)] + [
            totals.assign(by=name, value=totals["value"].astype(object).map(label_of))
            for name, totals in self.totals.items()
        ]
        frame = pd.concat([part.astype({"by": "str", "value": "str"}) for part in parts])
        return dated(frame.reset_index(drop=True), self.as_of, run=self.run)


def _counts(week: dict[Any, Any]) -> list[str]:
    return [f"{week['started']:,.0f}"] + [
        f"{week[name]:,.0f} ({week[f'{name}_low']:,} to {week[f'{name}_high']:,})"
        for name in ("finished", "open")
    ]
