"""The backlog, as tables, as JSON and as a page."""

from typing import Any

import pandas as pd

from procinv.core.times import iso_time
from procinv.core.wording import counted
from procinv.operating.backlog import BacklogForecast
from procinv.reporting.charts import COUNTS, Line, LineChart, band, line_chart
from procinv.reporting.documents import as_document, records
from procinv.reporting.pages import Page, render_page
from procinv.reporting.spreadsheet import flat
from procinv.reporting.worklist_columns import label_of

_CHARTS = {"open": "Open cases", "finished": "Cases finished in a week"}


class Backlog(Page):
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

    def __init__(self, run_name: str, forecast: BacklogForecast) -> None:
        self.run_name, self._forecast = run_name, forecast
        self.as_of, self.open = iso_time(forecast.moment), forecast.open
        self.weeks, self.totals, self.warnings = forecast.weeks, forecast.totals, forecast.warnings

    @property
    def title(self) -> str:
        today = self._day(pd.Timestamp(self.as_of))
        return f"Backlog of {self._forecast.source or 'the log'} on {today}"

    @property
    def headline(self) -> str:
        last = self.weeks.iloc[-1]
        return (
            f"{counted(self.open, 'case')} open now, and about {last['open']:,.0f} in "
            f"{counted(len(self.weeks), 'week')} ({last['open_low']:,} to {last['open_high']:,})."
        )

    def tables(self) -> dict[str, list[list[str]]]:
        """By title, as people read them. The first row of each has the headings."""
        weeks = [[self._day(row["until"]), *_counts(row)] for row in self.weeks.to_dict("records")]
        tables = {"Week by week": [["Week until", "Start", "Finish", "Open then"], *weeks]}
        headings = ["Open now", "Start next week", "Finish next week", f"Open on {weeks[-1][0]}"]
        for name, totals in self.totals.items():
            rows, step = totals.to_dict("records"), len(weeks)
            tables[f"By {name}"] = [[name, *headings]] + [
                [
                    label_of(first["value"]),
                    f"{first['open_now']:,}",
                    *_counts(first)[:2],
                    _counts(last)[2],
                ]
                for first, last in zip(rows[::step], rows[step - 1 :: step], strict=True)
            ]
        return tables

    def charts(self) -> dict[str, LineChart]:
        """By title: the past weeks, and the forecast with its interval."""
        past, weeks = self._forecast.history, self.weeks
        ticks = {
            float(week): self._day(pd.Timestamp(self.as_of) + pd.Timedelta(weeks=week))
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

    def to_dict(self) -> dict[str, Any]:
        """The document of `procinv backlog --json`."""
        document = {
            "as_of": self.as_of,
            "open": self.open,
            "weeks": records(self.weeks),
            "totals": {name: records(totals) for name, totals in self.totals.items()},
            "run": self.run_name,
            "warnings": self.warnings,
        }
        return as_document(document)

    def to_frame(self) -> pd.DataFrame:
        """For a database: `weeks`, and then `totals`, whose rows name their `by` and `value`."""
        parts = [self.weeks.assign(by=None, value=None, open_now=self.open)] + [
            totals.assign(by=name, value=totals["value"].astype(object).map(label_of))
            for name, totals in self.totals.items()
        ]
        frame = pd.concat([part.astype({"by": "str", "value": "str"}) for part in parts])
        return flat(frame.assign(as_of=pd.Timestamp(self.as_of), run=self.run_name)).reset_index(
            drop=True
        )

    def to_html(self) -> str:
        """One page that needs no other file, no network and no script."""
        return render_page("backlog.html", found=self)

    def _day(self, time: pd.Timestamp) -> str:
        return time.tz_convert(self._forecast.zone).strftime("%d %b %Y").lstrip("0")


def _counts(week: dict[Any, Any]) -> list[str]:
    return [f"{week['started']:,.0f}"] + [
        f"{week[name]:,.0f} ({week[f'{name}_low']:,} to {week[f'{name}_high']:,})"
        for name in ("finished", "open")
    ]
