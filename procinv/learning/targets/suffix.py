"""The activities still to come."""

from typing import Any

import numpy as np
from rapidfuzz.distance import DamerauLevenshtein

from procinv.core.examples import END, Examples
from procinv.learning.targets.base import Forecast, Measure, Target, TargetScore
from procinv.learning.targets.censoring import censoring_weights
from procinv.learning.targets.heads.base import Truth
from procinv.learning.targets.heads.classes import ClassHead
from procinv.learning.targets.heads.route import RouteHead
from procinv.learning.targets.in_use import ScoreInUse
from procinv.learning.targets.next_activity import NextActivity, chance_of_end


class Suffix(Target):
    """A real continuation of a training case, so that it ends and has no endless loop.

    The models say which activity comes next and which kind of route the case takes. Those weigh
    the continuations of like cases, and the one most like the others is the answer.
    """

    name = "suffix"
    head_type = RouteHead
    measure = Measure("similarity", "similarity", "{:.2f}".format)
    per_case = True
    builds_on_next_activity = True
    backtested = False
    most_scored = 4_000

    @property
    def audited_as(self) -> Target:
        return NextActivity()

    def truth(self, examples: Examples) -> Truth:
        """The route is the case itself, and so known just where the case has ended."""
        log = examples.log
        ended = ~examples.open_cases[log.case_of_event]
        weights = censoring_weights(log, log.offsets[1:][log.case_of_event] - 1, ended)
        return Truth(log, np.where(ended, log.case_of_event, np.nan), weights=weights)

    def columns(self, forecast: Forecast) -> dict[str, Any]:
        suffixes = np.empty(len(forecast.events), dtype=object)
        for row, suffix in enumerate(self._suffixes(forecast)):
            suffixes[row] = suffix
        return {self.name: suffixes}

    def score(self, forecast: Forecast, baseline: Forecast, truth: Truth) -> TargetScore:
        assert isinstance(forecast.head, RouteHead)
        log, events = forecast.log, forecast.events
        activities = np.asarray(log.activities, dtype=object)
        ends = log.offsets[1:][log.case_of_event[events]]
        actual = [activities[at + 1 : end].tolist() for at, end in zip(events, ends, strict=True)]
        commonest = forecast.head.continuations.commonest
        ours, theirs = (
            float(np.mean(list(map(DamerauLevenshtein.normalized_similarity, each, actual))))
            for each in (self._suffixes(forecast), [commonest(last) for last in activities[events]])
        )
        return TargetScore(len(events), baseline=theirs, similarity=ours)

    def remark(self, score: TargetScore | ScoreInUse) -> str | None:
        return "1 is the very path that the case took"

    def _suffixes(self, forecast: Forecast) -> list[list[str]]:
        following = forecast.next_activity
        assert isinstance(forecast.head, RouteHead)
        assert following is not None and isinstance(following.head, ClassHead)
        goes_on = chance_of_end(following) < 0.5
        chances = (
            following.probabilities * goes_on[:, None] * (np.array(following.head.names) != END)
        )
        return forecast.head.continuations.medoids(
            forecast.log, forecast.events, following.head.names, chances, forecast.probabilities
        )
