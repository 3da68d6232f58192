"""A run's landmark models, one for each target whose answer takes time to come."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import msgspec
import numpy as np

from procinv.core.examples import Examples
from procinv.core.log import Floats
from procinv.core.options.training import TrainOptions
from procinv.learning.features.encoder import Encoder, Features, fit_encoder
from procinv.learning.features.flat import FlatLayout
from procinv.learning.landmarking.hazards import HazardModel
from procinv.learning.landmarking.sampling import sample_landmarks
from procinv.learning.learners.base import Arrays, prefixed, under
from procinv.learning.targets.base import Target
from procinv.learning.targets.next_activity import NextActivity
from procinv.learning.targets.next_waits import NextWaits, next_waits
from procinv.learning.targets.residual import ResidualForecast

_MOST_COUNTED = 20


@dataclass(frozen=True)
class _Stored:
    encoder: Encoder
    prefix: int | None
    reads: dict[str, tuple[str, ...]]
    need_further_event: tuple[str, ...]
    next_waits: dict[str, NextWaits] = field(default_factory=dict)
    rules: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Landmarks:
    """They have an encoder of their own, since they also learn from the held-out cases: those are
    the latest, and it is a backtest that scores these models."""

    layout: FlatLayout
    models: dict[str, HazardModel]
    """A target has none if too few cases have had its answer."""
    reads: dict[str, tuple[str, ...]]
    need_further_event: tuple[str, ...]
    next_waits: dict[str, NextWaits]
    rules: dict[str, dict[str, HazardModel]] = field(default_factory=dict)
    """Each target's plain rules, by name."""

    def residual_forecast(
        self,
        target: str,
        features: Features,
        idle_days: Floats,
        hide: Collection[str] = (),
        rule: str | None = None,
    ) -> ResidualForecast:
        """For each case of `features`, as it stands after its last event."""
        model = self.models[target] if rule is None else self.rules[target][rule]
        shown = _only(set(self.reads[target]) - set(hide), features)
        last = features.log.offsets[1:] - 1
        return model.residual_forecast(
            self.layout.table(shown, last), features.log, last, idle_days
        )

    def arrays(self) -> Arrays:
        stored = _Stored(
            self.layout.encoder,
            self.layout.prefix,
            self.reads,
            self.need_further_event,
            self.next_waits,
            rules=tuple(next(iter(self.rules.values()), ())),
        )
        document = msgspec.json.encode(stored)
        arrays: Arrays = {"json": np.frombuffer(document, np.uint8), "counted": self.layout.counted}
        for index, name in enumerate(self.reads):
            arrays |= prefixed(str(index), self.models[name].arrays())
            for rule, model in self.rules[name].items():
                arrays |= prefixed(f"{rule} {index}", model.arrays())
        return arrays

    @classmethod
    def load(cls, arrays: Arrays) -> "Landmarks":
        stored = msgspec.json.decode(arrays["json"].tobytes(), type=_Stored)
        models, rules = {}, {}
        for index, name in enumerate(stored.reads):
            models[name] = HazardModel.load(under(str(index), arrays))
            rules[name] = {
                rule: HazardModel.load(under(f"{rule} {index}", arrays)) for rule in stored.rules
            }
        layout = FlatLayout(stored.encoder, arrays["counted"], stored.prefix)
        return cls(
            layout, models, stored.reads, stored.need_further_event, stored.next_waits, rules
        )


def fit_landmarks(
    examples: Examples,
    targets: Sequence[tuple[Target, tuple[str, ...]]],
    known_after: Mapping[str, tuple[str, ...]],
    options: TrainOptions,
    effort: float = 1.0,
) -> Landmarks:
    """Each target comes with the attributes that it may read."""
    from procinv.learning.landmarking.fitting import fit_hazards  # late: it imports LightGBM

    log, read = examples.log, {name for _, names in targets for name in names}
    attributes = [item for item in log.attributes if item.name in read]
    encoder, _ = fit_encoder(examples, attributes, True, known_after=known_after)
    features = encoder.encode(examples)
    counted = np.argsort(-np.bincount(features.activities + 1)[1:], kind="stable")[:_MOST_COUNTED]
    needing = tuple(target.name for target, _ in targets if target.needs_further_event)
    layout = FlatLayout(encoder, counted, options.prefix)
    waits = next_waits(log, NextActivity().training_mask(examples))
    landmarks = Landmarks(layout, {}, {}, needing, waits)
    for target, names in targets:
        rng, settled_by = np.random.default_rng(options.seed), target.settled_by(examples)
        if settled_by is None:
            continue
        if rows := sample_landmarks(log, settled_by, examples.open_cases, rng, effort):
            answers, shown = target.answers(examples), _only(names, features)
            fitted = fit_hazards(rows, answers, shown, layout, rng, effort)
            landmarks.models[target.name], landmarks.rules[target.name] = fitted
            landmarks.reads[target.name] = names
    return landmarks


def _only(names: Collection[str], features: Features) -> Features:
    """Without the date of the last event: recent landmarks count for more in its place."""
    encoder = features.encoder
    others = [item.name for item in encoder.attributes if item.name not in names]
    return features.without(encoder.inputs_of(others) | encoder.calendar)
