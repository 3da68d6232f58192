"""The forecasts for a log's open cases at a moment. The worklist, the backlog, the backtest and the
track record all rest on this one object, so that they agree."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from procinv.core.examples import Examples
from procinv.core.log import Floats, Ints
from procinv.core.notices import notice
from procinv.core.times import DAY
from procinv.learning.features.encoder import Features
from procinv.learning.landmarking.landmarks import Landmarks
from procinv.learning.learners.predictor import Predictor
from procinv.learning.targets.choosing import agreeing
from procinv.learning.targets.idle_time import Idleness
from procinv.learning.targets.next_activity import NEXT_ACTIVITY
from procinv.learning.targets.remaining_time import RemainingTime
from procinv.learning.targets.residual import ResidualForecast, TimeDistribution
from procinv.preparation.prepared import UsualWait

_REMAINING = RemainingTime.name
_MOST_BEYOND = 0.25
"""A log is too short to tell if more of the open cases than this will take longer than it spans."""


@dataclass(frozen=True, eq=False)
class FromNow:
    """Every array has a value for each of `cases`, which may be none.

    A target without a landmark model gets the forecast made at the case's last event.
    """

    predictor: Predictor
    landmarks: Landmarks | None
    whole: Examples
    cases: Ints
    """Indices into `whole`."""
    moment: np.datetime64
    waits: Mapping[str, UsualWait] = field(default_factory=dict)
    answered_by: Mapping[str, str] = field(default_factory=dict)
    """For the targets whose model did worse than a plain rule, that rule's name."""
    learned_days: float = np.inf
    """The span of the log that the models learned from."""
    _residuals: dict[str, ResidualForecast] = field(default_factory=dict, init=False)

    def take(self, rows: Ints) -> "FromNow":
        return replace(self, cases=self.cases[rows])

    @property
    def case_ids(self) -> list[str]:
        return list(self.whole.log.case_ids[self.cases])

    @cached_property
    def idle_days(self) -> Floats:
        ends = self.whole.log.end_times
        assert ends is not None
        return np.asarray(np.maximum((self.moment - ends[self.cases]) / DAY, 0))

    @property
    def has_landmarks(self) -> bool:
        """Whether the remaining time has a landmark model."""
        return self.landmarks is not None and _REMAINING in self.landmarks.models

    def remaining(self, hide: Collection[str] = ()) -> TimeDistribution | None:
        """The days until each case is done. None if the data cannot tell."""
        return self.residual_forecast(_REMAINING, hide).time

    def residual_forecast(self, target: str, hide: Collection[str] = ()) -> ResidualForecast:
        """With the attributes in `hide` kept from the model."""
        if hide:
            return self._residual_forecast(target, hide)
        if target not in self._residuals:
            self._residuals[target] = self._residual_forecast(target)
        return self._residuals[target]

    def rules(self, target: str) -> dict[str, ResidualForecast]:
        """What each plain rule says, by name."""
        if self.landmarks and target in self.landmarks.models:
            names = self.landmarks.rules[target]
            return {name: self._from_landmarks(target, rule=name) for name in names}
        if target not in self.predictor.targets:
            return {}
        forecast = self.predictor.baseline(self.features, self._last_events, target)
        residual, idleness = self.predictor.targets[target].target.residual_forecast, self._idleness
        rules = {"last activity": residual(forecast, replace(idleness, next_waits={}))}
        return rules | ({"idle time": residual(forecast, idleness)} if idleness.next_waits else {})

    def reads(self, target: str = _REMAINING) -> tuple[str, ...]:
        """The attributes that can move this forecast."""
        if target in self.answered_by:
            return ()
        if self.landmarks and target in self.landmarks.models:
            return self.landmarks.reads[target]
        return self.predictor.relies_on(target) if target in self.predictor.targets else ()

    def columns(self) -> dict[str, Any]:
        """The columns of `predict`, but for the suffix, as they stand now."""
        targets = [
            each.target for each in self.predictor.targets.values() if each.target.backtested
        ]
        columns: dict[str, Any] = {}
        for target in targets if len(self.cases) else ():
            columns |= target.columns_from_now(self.residual_forecast(target.name))
        if not columns or self.landmarks is None or self.remaining() is None:
            return columns
        # A worklist says when a case will finish even if the run was not asked for that.
        agreed = agreeing(
            targets, RemainingTime().columns_from_now(self.residual_forecast(_REMAINING)) | columns
        )
        return {name: agreed[name] for name in columns}

    def warnings(self) -> tuple[str, ...]:
        """Whether the log that was learned from is too short to tell how long cases take."""
        if self.landmarks and not self.has_landmarks:
            return (notice("too-few-ended", span=self.learned_days),)
        if not len(self.cases) or (remaining := self.remaining()) is None:
            return ()
        ages = (self.moment - self._examples.log.start_times) / DAY
        beyond = 1 - remaining.within(self.learned_days - np.nan_to_num(ages)).mean()
        return (notice("short-log", span=self.learned_days),) if beyond > _MOST_BEYOND else ()

    @cached_property
    def features(self) -> Features:
        """Of `cases`, which are one or more. Its log shows the attributes as the models do."""
        return self.predictor.features(self._examples)

    def _residual_forecast(self, target: str, hide: Collection[str] = ()) -> ResidualForecast:
        if not len(self.cases):
            return ResidualForecast(TimeDistribution(*np.empty((2, 0, 2))), np.empty(0))
        rule = self.answered_by.get(target)
        if self.landmarks and target in self.landmarks.models:
            return self._from_landmarks(target, hide, rule)
        if rule and (said := self.rules(target).get(rule)):
            return said
        if target not in self.predictor.targets:
            return RemainingTime().residual_without_model(self.whole, self.cases, self._idleness)
        forecast = self.predictor.forecast(self.features, self._last_events, target, hide)
        return self.predictor.targets[target].target.residual_forecast(forecast, self._idleness)

    def _from_landmarks(
        self, target: str, hide: Collection[str] = (), rule: str | None = None
    ) -> ResidualForecast:
        assert self.landmarks
        found = self.landmarks.residual_forecast(
            target, self._landmark_features, self.idle_days, hide, rule
        )
        if found.chance is None or target not in self.landmarks.need_further_event:
            return found
        # Landmarks are of running cases, and one that is only guessed to be open may not be.
        following = self.residual_forecast(NEXT_ACTIVITY).forecast
        assert following is not None
        return replace(found, chance=found.chance * following.probabilities.sum(axis=1))

    @cached_property
    def _examples(self) -> Examples:
        return self.whole.take(self.cases)

    @cached_property
    def _last_events(self) -> Ints:
        return self._examples.log.offsets[1:] - 1

    @cached_property
    def _landmark_features(self) -> Features:
        assert self.landmarks
        return self.landmarks.layout.encoder.encode(self._examples)

    @cached_property
    def _idleness(self) -> Idleness:
        last = self._examples.log.activities[self._last_events]
        shares = [self.waits[name].share if name in self.waits else 1 for name in last]
        waits = self.landmarks.next_waits if self.landmarks else None
        return Idleness(self.idle_days, np.array(shares), self._examples.known_open, waits)
