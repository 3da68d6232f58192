"""A trained run's forecasts. Scoring, explanations, the monitor and the server see only this."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from procinv.core.examples import Examples
from procinv.core.log import Floats, Ints
from procinv.learning.features.encoder import Encoder, Features
from procinv.learning.learners.base import SUPPRESSED_BELOW, Model
from procinv.learning.targets.base import Forecast, Target
from procinv.learning.targets.heads.base import Head
from procinv.learning.targets.heads.classes import ClassHead
from procinv.learning.targets.next_activity import NEXT_ACTIVITY

_PROBABILITIES_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class FittedTarget:
    target: Target
    head: Head
    learner: str
    model: Model
    unread: tuple[int, ...] = ()
    """The encoder's inputs that this model never sees."""
    baseline_rates: Floats | None = None
    """The baseline: the rates of the head's questions after each activity, and last after any."""


@dataclass(frozen=True, eq=False)
class Predictor:
    encoder: Encoder
    targets: dict[str, FittedTarget]
    prefix: int | None
    vectors: Floats | None = None

    @property
    def main(self) -> FittedTarget:
        """The forecast that every run makes: the next activity, or the label."""
        return self.targets[NEXT_ACTIVITY]

    @property
    def labels(self) -> tuple[str, ...]:
        head = self.main.head
        assert isinstance(head, ClassHead)
        return head.names

    @property
    def further_targets(self) -> list[str]:
        return list(self.targets)[1:]

    def relies_on(self, target: str = NEXT_ACTIVITY) -> tuple[str, ...]:
        """The attributes that vary, and that the target's model reads through an open gate."""
        fitted, encoder = self.targets[target], self.encoder
        shut = {encoder.inputs[index].feature for index in fitted.unread}
        lowest = math.log(SUPPRESSED_BELOW / (1 - SUPPRESSED_BELOW))
        shut |= {at for at, mask in enumerate(fitted.model.masks or ()) if mask < lowest}
        read = {item for at, item in enumerate(encoder.attributes, start=1) if at not in shut}
        return tuple(item.name for item in encoder.varying if item in read)

    def features(self, examples: Examples) -> Features:
        return self.encoder.encode(examples, self.vectors)

    def forecast(
        self,
        features: Features,
        events: Ints,
        target: str = NEXT_ACTIVITY,
        hide: Collection[str] = (),
        next_activity: Forecast | None = None,
    ) -> Forecast:
        """For `events`, which are in order, with the attributes in `hide` kept from the model.

        Passing the `next_activity`'s forecast saves making it again for a target that needs it.
        """
        fitted = self.targets[target]
        if fitted.target.builds_on_next_activity and next_activity is None:
            next_activity = self.forecast(features, events)
        probabilities = self.chances(features, events, target, hide)
        return Forecast(fitted.head, features.log, events, probabilities, next_activity)

    def chances(
        self, features: Features, events: Ints, target: str, hide: Collection[str] = ()
    ) -> Floats:
        """The probabilities of a `forecast`, without what it builds on."""
        fitted = self.targets[target]
        shown = features.without({*fitted.unread, *self.encoder.inputs_of(hide)})
        return fitted.head.adjusted(fitted.model.probabilities(shown, events))

    def baseline(self, features: Features, events: Ints, target: str) -> Forecast:
        fitted = self.targets[target]
        assert fitted.baseline_rates is not None
        rates = fitted.baseline_rates[features.activities[events]]
        return Forecast(fitted.head, features.log, events, fitted.head.combined(rates))

    def pieces(self, events: Ints) -> Iterator[Ints]:
        """`events` in one piece or more, so that a forecast for each stays small."""
        size = _PROBABILITIES_AT_ONCE // max(each.head.size for each in self.targets.values()) + 1
        return (events[start : start + size] for start in range(0, max(len(events), 1), size))

    def probabilities(self, examples: Examples, *, hide: Collection[str] = ()) -> Floats:
        """Of the next activity: events by labels."""
        events = np.arange(examples.log.event_count)
        return self.forecast(self.features(examples), events, hide=hide).probabilities
