"""The forecasts for a log's open cases at a moment. The worklist, the backlog, the backtest and the
track record all rest on this one object, so that they agree."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from procinv.core.examples import Examples
from procinv.core.log import Floats, Ints
from procinv.learning.features.encoder import Features
from procinv.learning.landmarking.idle_time import (
    SHARES,
    after_idling,
    remaining_after_same_activity,
)
from procinv.learning.learners.predictor import Predictor
from procinv.learning.targets.base import DIGITS
from procinv.learning.targets.heads.chance import ChanceHead
from procinv.learning.targets.heads.duration import DurationHead
from procinv.learning.targets.outlook import Outlook, TimeDistribution
from procinv.learning.targets.remaining_time import RemainingTime
from procinv.preparation.prepared import UsualWait

_DAY = np.timedelta64(1, "D")
_REMAINING = RemainingTime.name


@dataclass(frozen=True, eq=False)
class FromNow:
    """Every array has a value for each of `cases`, which may be none."""

    predictor: Predictor
    whole: Examples
    cases: Ints
    """Indices into `whole`."""
    moment: np.datetime64
    waits: Mapping[str, UsualWait]

    def take(self, rows: Ints) -> "FromNow":
        return replace(self, cases=self.cases[rows])

    @cached_property
    def idle_days(self) -> Floats:
        ends = self.whole.log.end_times
        assert ends is not None
        return np.asarray(np.maximum((self.moment - ends[self.cases]) / _DAY, 0))

    def remaining(self, hide: Collection[str] = ()) -> TimeDistribution | None:
        """The days until each case is done. None if the data cannot tell."""
        return self.outlook(_REMAINING, hide).time

    def outlook(self, target: str, hide: Collection[str] = ()) -> Outlook:
        """With the attributes in `hide` kept from the model."""
        if not len(self.cases):
            return Outlook(TimeDistribution(*np.empty((2, 0, 2))), np.empty(0))
        shares = self._wait_shares if target == _REMAINING else 1.0
        if target not in self.predictor.targets:
            days = remaining_after_same_activity(self.whole, self.cases)
            return Outlook(None if days is None else after_idling(days, self.idle_days, shares))
        last_events = self.features.log.offsets[1:] - 1
        forecast = self.predictor.forecast(self.features, last_events, target, hide)
        head, chances = forecast.head, forecast.probabilities
        if isinstance(head, DurationHead):
            days = np.stack([head.quantile(chances, share) for share in SHARES], axis=1)
            return Outlook(after_idling(days, self.idle_days, shares, head.reach))
        return Outlook(chance=chances[:, 1] if isinstance(head, ChanceHead) else None)

    def reads(self, target: str = _REMAINING) -> tuple[str, ...]:
        """The attributes that can move this forecast."""
        return self.predictor.relies_on(target) if target in self.predictor.targets else ()

    def columns(self) -> dict[str, Floats]:
        """Those columns of `predict` that change as time passes: times, and outcomes' chances."""
        columns: dict[str, Floats] = {}
        for name, fitted in self.predictor.targets.items():
            if not (column := fitted.target.explained):
                continue
            outlook = self.outlook(name)
            if isinstance(fitted.head, DurationHead) and outlook.time is not None:
                names = (column, f"{column}_low", f"{column}_high")
                columns |= zip(names, outlook.time.interval(), strict=True)
            elif outlook.chance is not None:
                columns[column] = outlook.chance.astype(np.float64).round(DIGITS)
        return columns

    @cached_property
    def features(self) -> Features:
        """Of `cases`, which are one or more. Its log shows the attributes as the models do."""
        return self.predictor.features(self.whole.take(self.cases))

    @cached_property
    def _wait_shares(self) -> Floats:
        log = self.whole.log
        last = log.activities[log.offsets[1:][self.cases] - 1]
        return np.array([self.waits[name].share if name in self.waits else 1 for name in last])
