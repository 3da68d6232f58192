"""A duration in days, as a distribution over bins: survival analysis in discrete time."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from msgspec import Meta

from procinv.core.log import Flags, Floats, Ints
from procinv.core.wording import duration
from procinv.learning.targets.heads.base import Head, Labels, Truth, weights_of

COVERAGE = 0.8
_BINS = 16
_KNOTS = 400
_REACH = (0.25, 0.495)
_TINY = 1e-6


@dataclass(frozen=True)
class DurationHead(Head):
    """Within a bin, durations are spread as the training cases' were."""

    ordered = True
    error_words = "The mean error"

    knots: Annotated[tuple[float, ...], Meta(min_length=2)]
    """Evenly spaced quantiles of the training durations. A duration's *rank* is its place here."""
    bounds: Annotated[tuple[int, ...], Meta(min_length=3)]
    """The rank at which each bin starts, and that at which the last one ends."""
    reach: Annotated[float, Meta(gt=0, lt=0.5)] = COVERAGE / 2
    """The interval runs between the quantiles this far from the median."""

    @classmethod
    def fit(cls, truth: Truth) -> Self:
        knots = kaplan_meier_quantiles(truth, truth.usable, np.linspace(0, 1, _KNOTS + 1))
        # Half by count and half by days, since an error of days is made among the long ones.
        mass = np.cumsum(1 + knots / max(knots.mean(), _TINY))
        ends = knots[np.searchsorted(mass, np.arange(1, _BINS) * mass[-1] / _BINS)]
        inner = np.unique(np.searchsorted(knots, ends, side="right") - 1)
        inner = inner[(inner > 0) & (inner < _KNOTS)]
        return cls(tuple(knots.tolist()), (0, *(inner.tolist() or [_KNOTS - 1]), _KNOTS))

    @property
    def size(self) -> int:
        return len(self.bounds) - 1

    @property
    def bin_ends(self) -> Floats:
        knots, bounds = self._arrays
        return knots[bounds[1:]]

    @cached_property
    def _arrays(self) -> tuple[Floats, Ints]:
        return np.array(self.knots), np.array(self.bounds)

    def labels(self, truth: Truth) -> Labels:
        classes, share = self._bins_of(np.nan_to_num(np.asarray(truth.values)))
        outlasted = np.where(truth.known, np.nan, share).astype(np.float32)
        return Labels(np.where(truth.usable, classes, -1), weights_of(truth), outlasted)

    def errors(self, probabilities: Floats, labels: Labels, events: Ints) -> Floats:
        """The log loss of the hazards."""
        yes, weights = self.answers(labels, events[:, None], np.arange(self.questions))
        reached = np.cumsum(probabilities[:, ::-1], axis=1)[:, :0:-1]
        hazards = (probabilities[:, :-1] / (reached + _TINY)).clip(_TINY, 1 - _TINY)
        return np.asarray(-(weights * np.log(np.where(yes, hazards, 1 - hazards))).sum(axis=1))

    def calibrated(self, probabilities: Floats, labels: Labels, events: Ints) -> Self:
        """Widen or narrow the interval until it covers its share. The median stays: where the
        process drifts, the last fit has already followed the validation cases."""
        assert labels.outlasted is not None
        rng, classes = np.random.default_rng(0), labels.classes[events]
        outlasted = labels.outlasted[events]
        passed = np.where(np.isnan(outlasted), rng.random(len(events)), outlasted)
        below = _cumulative(probabilities, classes, passed)
        # A censored duration lies anywhere above its bound.
        below += ~np.isnan(outlasted) * rng.random(len(events)) * (1 - below)
        # A bin of equal durations, such as all the zeros, is covered as soon as it is touched.
        knots, bounds = self._arrays
        tied = (knots[bounds[:-1] + 1] == knots[bounds[1:]])[classes] & np.isnan(outlasted)
        ends = (_cumulative(probabilities, classes, share) for share in (0.0, 1.0))
        below = np.where(tied, np.clip(0.5, *ends), below)
        reach = np.quantile(np.abs(below - 0.5), COVERAGE)
        return replace(self, reach=float(np.clip(reach, *_REACH)))

    def said_and_came(
        self, probabilities: Floats, truth: Truth, events: Ints
    ) -> tuple[Floats, Floats]:
        return self.quantile(probabilities, 0.5), np.asarray(truth.values)[events]

    def shown(self, number: float) -> str:
        return duration(number)

    def words(self, index: int) -> str:
        return f"exceeded {duration(self.knots[self.bounds[index]])}"

    def quantile(self, probabilities: Floats, share: float | Floats) -> Floats:
        """Per row, the days that this share of such cases stays within."""
        knots, bounds = self._arrays
        total = np.cumsum(probabilities, axis=1, dtype=np.float64)
        bins = (total[:, :-1] < np.reshape(share, (-1, 1))).sum(axis=1)
        rows = np.arange(len(bins))
        passed = 1 - (total[rows, bins] - share) / (probabilities[rows, bins] + _TINY**2)
        ranks = bounds[bins] + passed.clip(0, 1) * np.diff(bounds)[bins]
        return np.asarray(np.interp(ranks, np.arange(len(knots)), knots))

    def interval(self, probabilities: Floats) -> tuple[Floats, Floats, Floats]:
        """The median, and the ends of the calibrated interval."""
        shares = 0.5, 0.5 - self.reach, 0.5 + self.reach
        median, low, high = (self.quantile(probabilities, share) for share in shares)
        return median, low, high

    def _bins_of(self, days: Floats) -> tuple[Ints, Floats]:
        """Each duration's bin, and the share of that bin up to it."""
        knots, bounds = self._arrays
        ranks = np.interp(days, knots, np.arange(len(knots)))
        bins = np.searchsorted(bounds[1:-1], ranks)
        return bins, (ranks - bounds[bins]) / np.diff(bounds)[bins]


def _cumulative(probabilities: Floats, bins: Ints, passed: float | Floats) -> Floats:
    own = np.arange(len(bins)), bins
    total = np.cumsum(probabilities, axis=1, dtype=np.float64)
    return np.asarray(total[own] - (1 - passed) * probabilities[own])


def kaplan_meier_quantiles(truth: Truth, events: Flags, shares: Floats) -> Floats:
    """Of the durations at `events`. What outlasts the longest seen, ended or not, is put there."""
    days, ended = np.asarray(truth.values)[events], truth.known[events]
    order = np.lexsort((~ended, days))
    survival = np.cumprod(1 - ended[order] / np.arange(len(days), 0, -1))
    places = np.searchsorted(1 - survival, shares)
    return np.asarray(days[order][places.clip(max=len(days) - 1)])
