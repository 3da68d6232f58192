"""The next activity, or the label of a text or a sensor window. Every run predicts it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.examples import END, Examples
from procinv.core.log import Flags, Floats
from procinv.learning.targets.base import DIGITS, Forecast, Target, TargetScore
from procinv.learning.targets.censoring import last_events, past_the_usual_wait
from procinv.learning.targets.heads.base import Truth
from procinv.learning.targets.heads.classes import ClassHead
from procinv.learning.targets.idle_time import Idleness
from procinv.learning.targets.in_use import FollowUp
from procinv.learning.targets.questions import Questions, which_label
from procinv.learning.targets.residual import ResidualForecast

NEXT_ACTIVITY = "next-activity"
_TINY = 1e-30


class NextActivity(Target):
    name = NEXT_ACTIVITY
    head_type = ClassHead
    effort = 1.0

    def __init__(self, top: int = 1) -> None:
        self.top = top

    @property
    def title(self) -> str:
        return "the next activity"

    def check(self, examples: Examples) -> None:
        """Every kind of data has labels."""

    def check_learnable(self, training: Examples) -> None:
        """Training says more exactly what is missing."""

    def truth(self, examples: Examples) -> Truth:
        return Truth(examples.log, examples.labels)

    def training_mask(self, examples: Examples) -> Flags:
        return past_the_usual_wait(examples.log, last_events(examples.log) & ~examples.labelled)

    def questions(self, examples: Examples, display_names: Mapping[str, str]) -> Questions:
        def clause(label: str) -> str:
            if examples.kind != "log":
                return f"the label was '{label}'"
            shown = display_names.get(label, label)
            return "the case ended" if label == END else f"'{shown}' came next"

        return which_label(examples.log, examples.labels, clause)

    def columns(self, forecast: Forecast) -> dict[str, Any]:
        assert isinstance(forecast.head, ClassHead)
        names = np.array(forecast.head.names, dtype=object)
        ranked = np.argsort(-forecast.probabilities, axis=1, kind="stable")[:, : self.top]
        chances = np.take_along_axis(forecast.probabilities, ranked, axis=1).astype(np.float64)
        columns = {}
        for place in range(ranked.shape[1]):
            ending = f"_{place + 1}" if place else ""
            columns[f"prediction{ending}"] = names[ranked[:, place]]
            columns[f"probability{ending}"] = chances[:, place].round(DIGITS)
        return columns

    def score(self, forecast: Forecast, baseline: Forecast, truth: Truth) -> TargetScore:
        actual = forecast.head.labels(truth).classes[forecast.events]
        ours, theirs = (
            float(np.mean(each.probabilities.argmax(axis=1) == actual))
            for each in (forecast, baseline)
        )
        return TargetScore(len(actual), baseline=theirs, accuracy=ours)

    def residual_forecast(self, forecast: Forecast, idleness: Idleness) -> ResidualForecast:
        """The step that will end each case's wait, given how long that has lasted.

        The chances add up to that of there being one, as `[end]` is no answer for an open case.
        """
        if idleness.next_waits is None:
            return ResidualForecast(forecast=forecast)
        assert isinstance(forecast.head, ClassHead)
        column = {name: index for index, name in enumerate(forecast.head.names)}
        last = np.asarray(forecast.log.activities[forecast.events])
        idle = np.nan_to_num(idleness.days)
        chances = forecast.probabilities * (np.array(forecast.head.names) != END).astype(float)
        goes_on = np.where(idleness.known_open, 1, chances.sum(axis=1))
        for after in idleness.next_waits.keys() & set(last):
            rows, waits = last == after, idleness.next_waits[after]
            for name in waits.factors.keys() & column.keys():
                chances[rows, column[name]] *= waits.factor(name, idle[rows])
        chances *= (goes_on / chances.sum(axis=1).clip(min=_TINY))[:, None]
        return ResidualForecast(forecast=replace(forecast, probabilities=chances))

    def compared(self, residual: ResidualForecast, later: FollowUp) -> pd.DataFrame:
        """Only a later event shows that a case was running."""
        rows, came = super().compared(residual, later), later.truth.values[later.events]
        return rows[np.asarray(came != END)[rows.index]]


def chance_of_end(forecast: Forecast) -> Floats:
    """From a forecast of the next activity."""
    assert isinstance(forecast.head, ClassHead)
    return np.asarray(forecast.probabilities @ (np.array(forecast.head.names) == END))
