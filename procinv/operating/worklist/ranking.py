"""The table of open cases, with the run's forecasts as they stand at the end of the export."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Literal

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.examples import Examples
from procinv.core.log import Floats, Ints
from procinv.learning.features.encoder import Features
from procinv.learning.learners.predictor import Predictor
from procinv.learning.targets.base import DIGITS, Forecast
from procinv.learning.targets.durations import DurationTarget
from procinv.learning.targets.outcome import OUTCOME
from procinv.learning.targets.remaining_time import RemainingTime
from procinv.operating.worklist import reasons
from procinv.operating.worklist.deadlines import DAY, ages
from procinv.operating.worklist.waiting import Outlook
from procinv.preparation.prepared import UsualWait
from procinv.preparation.usual_waits import usual_waits
from procinv.runs.prediction import predict_table
from procinv.runs.trained import TrainedRun

MOST_EXPLAINED = 500
"""Each attribute costs a forecast, so only this many cases from the top are explained by them."""
_DAY_DIGITS = 4
_REMAINING = RemainingTime.name


def chosen_sort(sort: str | None, predictor: Predictor, has_deadline: bool) -> str:
    choices = ["late", "age", *(name for name in predictor.targets if name.startswith(OUTCOME))]
    if sort is None:
        return "late" if has_deadline else "age"
    if sort not in choices:
        raise unknown_name("sort order", sort, choices)
    if sort == "late" and not has_deadline:
        raise ProcinvError("--sort late needs a deadline. Add one, such as --deadline 30d.")
    return sort


def rank_cases(
    run: TrainedRun, examples: Examples, moment: np.datetime64, days_left: Floats | None, sort: str
) -> pd.DataFrame:
    """A row for each open case of `examples`, the most urgent first."""
    cases, predictor = np.flatnonzero(examples.open_cases), run.predictor
    waits = run.record.data.endings.waits or usual_waits(examples.log, examples.open_cases)
    # A model needs a case to read, so an empty list takes its columns from any one.
    read = cases if len(cases) else np.arange(1)
    running = _Running(predictor, examples.take(read), moment, waits)
    table = _forecasts(run, running)
    told = [reasons.about_waits(running.idle_days, running.usual("long_days", np.inf))]
    if days_left is not None:
        left = table["due_days"] = days_left[read]
        chances, needed = np.full((2, len(read)), np.nan)
        if outlook := running.remaining(examples, read):
            chances, needed = outlook.outlasts(left), outlook.interval()[0]
        table["late_probability"] = np.where(left < 0, 1.0, chances).round(DIGITS)
        told.insert(0, reasons.about_deadlines(left, needed))
    table["reasons"] = [list(chain(*parts)) for parts in zip(*told, strict=True)]

    table = _in_order(table.iloc[: len(cases)], sort)
    top = (table[table["due_days"] >= 0] if sort == "late" else table).head(MOST_EXPLAINED)
    if len(top) and (_REMAINING if sort == "late" else sort) in predictor.targets:
        explained = replace(running, examples=examples.take(cases[top.index]))
        for texts, more in zip(top["reasons"], explained.reasons(sort, top), strict=True):
            texts.extend(more)
    in_days = [name for name in table.columns if "_days" in name and not name.startswith(OUTCOME)]
    return table.round(dict.fromkeys(in_days, _DAY_DIGITS)).reset_index(drop=True)


def _forecasts(run: TrainedRun, running: "_Running") -> pd.DataFrame:
    """As `predict` gives them, but with durations that count from now."""
    table = predict_table(run, running.examples).drop(columns=["position", "last_time"])
    table.insert(1, "age_days", ages(running.examples.log, running.moment))
    table.insert(2, "idle_days", running.idle_days)
    table.insert(3, "last_activity", table.pop("last_activity"))
    for name, fitted in run.predictor.targets.items():
        if isinstance(fitted.target, DurationTarget):
            columns = [f"{fitted.target.explained}{ending}" for ending in ("", "_low", "_high")]
            table[columns] = running.outlook(name).interval().T
    return table


def _in_order(table: pd.DataFrame, sort: str) -> pd.DataFrame:
    first = {"late": {"late_probability": False, "due_days": True}, "age": {}}
    ascending = first.get(sort, {sort: False}) | {"age_days": False, "case": True}
    return table.sort_values(list(ascending), ascending=list(ascending.values()))


@dataclass(frozen=True, eq=False)
class _Running:
    """Some open cases, as the models read them."""

    predictor: Predictor
    examples: Examples
    moment: np.datetime64
    waits: dict[str, UsualWait]
    _outlooks: dict[str, Outlook] = field(default_factory=dict, init=False)

    @cached_property
    def idle_days(self) -> Floats:
        ends = self.examples.log.end_times
        assert ends is not None
        return np.asarray(np.maximum((self.moment - ends) / DAY, 0))

    def usual(self, measure: Literal["long_days", "share"], otherwise: float) -> Floats:
        """Per case, that measure of the wait after its last activity."""
        log = self.examples.log
        known = {name: getattr(wait, measure) for name, wait in self.waits.items()}
        return np.array([known.get(it, otherwise) for it in log.activities[log.offsets[1:] - 1]])

    def outlook(self, target: str) -> Outlook:
        if target not in self._outlooks:
            self._outlooks[target] = self._from_now(target, self._forecast(target))
        return self._outlooks[target]

    def remaining(self, whole: Examples, cases: Ints) -> Outlook | None:
        """By the run, else by the `whole` file, in which these are `cases`."""
        if _REMAINING in self.predictor.targets:
            return self.outlook(_REMAINING)
        outlook = Outlook.from_log(whole, cases)
        return outlook and outlook.after(self.idle_days, self.usual("share", 1))

    def reasons(self, sort: str, rows: pd.DataFrame) -> list[list[str]]:
        """The attributes behind the chance that the list is sorted by."""
        target = _REMAINING if sort == "late" else sort

        def chances(hide: list[str]) -> Floats:
            forecast = self._forecast(target, hide)
            if sort == "late":
                return self._from_now(target, forecast).outlasts(rows["due_days"].to_numpy())
            return forecast.probabilities[:, 1]

        of_what = "being late" if sort == "late" else f"'{sort.removeprefix(OUTCOME)}'"
        names = self.predictor.relies_on(target)
        return reasons.about_attributes(self._features.log, names, chances, of_what)

    @cached_property
    def _features(self) -> Features:
        return self.predictor.features(self.examples)

    def _forecast(self, target: str, hide: Collection[str] = ()) -> Forecast:
        last_events = self.examples.log.offsets[1:] - 1
        return self.predictor.forecast(self._features, last_events, target, hide)

    def _from_now(self, target: str, forecast: Forecast) -> Outlook:
        shares = self.usual("share", 1) if target == _REMAINING else 1.0
        return Outlook.from_forecast(forecast).after(self.idle_days, shares)
