"""The next activity, or the label of a text or a sensor window. Every run predicts it."""

from typing import Any

import numpy as np

from procinv.core.examples import END, Examples
from procinv.core.log import Floats
from procinv.learning.targets.base import DIGITS, Forecast, Target, TargetScore
from procinv.learning.targets.heads.base import Truth
from procinv.learning.targets.heads.classes import ClassHead

NEXT_ACTIVITY = "next-activity"


class NextActivity(Target):
    name = NEXT_ACTIVITY
    head_type = ClassHead

    def __init__(self, top: int = 1) -> None:
        self.top = top

    def check(self, examples: Examples) -> None:
        """Every kind of data has labels."""

    def truth(self, examples: Examples) -> Truth:
        return Truth(examples.log, examples.labels)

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


def chance_of_end(forecast: Forecast) -> Floats:
    """From a forecast of the next activity."""
    assert isinstance(forecast.head, ClassHead)
    return np.asarray(forecast.probabilities @ (np.array(forecast.head.names) == END))
