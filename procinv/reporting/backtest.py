"""A backtest, as values, as JSON and as a page."""

from dataclasses import replace
from typing import Any

import pandas as pd

from procinv.core.wording import duration
from procinv.learning.evaluation.scores import Backtest, Origin
from procinv.reporting.charts import COUNTS, Line, LineChart, line_chart
from procinv.reporting.documents import as_document
from procinv.reporting.figures import Table
from procinv.reporting.forecast_quality import ForecastQuality
from procinv.reporting.pages import Page
from procinv.runs.record import RunRecord


class BacktestReport(Page):
    """How a run's forecasts would have done on past days. In a notebook it displays itself.

    Attributes
    ----------
    horizon_days : float
        How far ahead each day's forecasts were judged.
    origins : tuple of Origin
        The days, the earliest first. Each has `as_of`, `open`, `said_done`, `done` and `undecided`.
    targets : dict of ScoreInUse
        By forecast: its measures, the best plain rule's `baseline`, and its `skill` against that.
    backlog : tuple of WeekScore
        For each week ahead, how far off the number of cases finished was.
    """

    _template = "backtest.html"

    def __init__(self, run_name: str, source: str, record: RunRecord, found: Backtest) -> None:
        self.run_name, self.source, self._found = run_name, source, found
        self.horizon_days, self.origins = found.horizon_days, found.origins
        self.targets, self.backlog = found.targets, found.backlog
        quality = ForecastQuality(record, replace(record.evaluation, in_use=found))
        self.qualities, self.basis = quality.in_use, quality.basis(quick=False)

    def __repr__(self) -> str:
        skills = ", ".join(f"{name}: {score.skill}" for name, score in self.targets.items())
        return f"BacktestReport({skills})"

    def tables(self) -> dict[str, Table]:
        origins = [
            [_when(day), *(f"{count:,.0f}" for count in list(vars(day).values())[1:])]
            for day in self.origins
        ]
        weeks = [
            [str(week.week), f"{week.error:,.1f}", f"{week.baseline:,.1f}", f"{week.coverage:.0%}"]
            for week in self.backlog
        ]
        daily = ["Day", "Open", "Forecast", "Done", "Undecided"]
        weekly = ["Weeks ahead", "Mean error", "That of the recent rate", "Within the interval"]
        return {
            f"Day by day: open cases done within {duration(self.horizon_days)}": [daily, *origins],
            "Cases finished in a week: how far off the backlog was": [weekly, *weeks],
        }

    def to_dict(self) -> dict[str, Any]:
        return as_document(self._found) | {"run": self.run_name}

    def to_frame(self) -> pd.DataFrame:
        """For a database: a row for each origin."""
        frame = pd.DataFrame(map(vars, self.origins), columns=list(Origin.__annotations__))
        frame["as_of"] = pd.to_datetime(frame["as_of"], utc=True)
        return frame.assign(horizon_days=self.horizon_days, run=self.run_name)

    def chart(self) -> LineChart | None:
        if len(self.origins) < 2:
            return None
        lines = [
            Line("Forecast", "model", list(enumerate(day.said_done for day in self.origins)), True),
            Line("Done", "series-0", list(enumerate(day.done for day in self.origins)), True),
        ]
        ends = (0, len(self.origins) - 1)
        return line_chart(lines, {end: _when(self.origins[end]) for end in ends}, COUNTS)


def _when(origin: Origin) -> str:
    return f"{origin.as_of[:10]} {origin.as_of[11:16]} UTC".removesuffix(" 00:00 UTC")
