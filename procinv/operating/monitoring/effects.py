"""Whether an attribute's effect on a forecast still holds, and plain rates that show it."""

import math
from statistics import NormalDist
from typing import Literal

import numpy as np

from procinv.auditing.bins import bins_of
from procinv.core.log import Attribute
from procinv.core.notices import notice
from procinv.core.verdicts import Z95
from procinv.learning.evaluation.effect_strengths import EffectTest
from procinv.learning.evaluation.scores import EffectStrength

Status = Literal["changed", "inconclusive", "holds", "slight"]

_FALSE_ALARMS = 0.01
"""The chance of any false alarm in one check, shared among all the effects tested."""
_LEAST_SHIFT = 0.2
_LEAST_COST = 0.02
"""The log loss per case that a change must cost. Agreement falling from 0.9 to 0.8 costs 0.04."""
_STRONG = 10 * _LEAST_COST
_MOSTLY = 0.5
_UNMEASURED = (0.5, 2.0)
"""The multipliers that count as no change, for a run that did not measure its own."""
_MOST_BINS = 12
_FEWEST_ON_A_SIDE = 10


def judge(
    now: EffectStrength,
    then: EffectStrength | None,
    unfamiliar_share: float,
    tests: int,
    memorised: bool = False,
) -> tuple[Status, str]:
    """The status of one of `tests` effects, and what has become of it.

    A model may over- or underrate an effect from the start, so any multiplier between 1 and the
    one that it had on validation cases is as expected. On cases that it has `memorised`, so is any
    higher one.
    """
    if unfamiliar_share >= _MOSTLY:
        if then and then.size >= _LEAST_COST and now.size < then.size / 4:
            return "changed", "no longer guides the run, which has not learned its values"
        if then is None and now.size < _LEAST_COST:
            return "inconclusive", "cannot be tested, as the run has not learned its values"
    low, high = _UNMEASURED if then is None else sorted((1.0, max(then.multiplier, 0)))
    high = math.inf if memorised else high
    shift = max(low - now.multiplier, now.multiplier - high, 0)
    fell = now.multiplier < low
    error = math.hypot(now.error, (_error_below(then) if fell else then.error) if then else 0)
    beyond_chance = shift > error * NormalDist().inv_cdf(1 - _FALSE_ALARMS / tests / 2)
    if beyond_chance and shift >= _LEAST_SHIFT and shift**2 * now.size >= _LEAST_COST:
        return "changed", f"has {_what_happened(now, high)}"
    if max(now.size, then.size if then else 0) < _LEAST_COST:
        return "slight", "is too slight to matter"
    if interval_of(now)[0] >= _MOSTLY:
        return "holds", "holds"
    if interval_of(now)[1] < _MOSTLY:
        return "inconclusive", "is weak, but not shown to have changed"
    return "inconclusive", "is shown neither to hold nor to have changed"


def interval_of(strength: EffectStrength) -> tuple[float, float]:
    multiplier = strength.multiplier
    return multiplier - Z95 * _error_below(strength), multiplier + Z95 * strength.error


def _error_below(strength: EffectStrength) -> float:
    """Where an effect settles the outcome, any higher multiplier fits too, but no low one does."""
    settles = strength.multiplier > 1 and strength.size >= _STRONG
    return min(strength.error, _LEAST_SHIFT) if settles else strength.error


def plain_rates(test: EffectTest, attribute: Attribute, title: str) -> str | None:
    """The decision where the run most expected a difference, or was most surprised by it."""
    log, choices = test.examples.log, test.choices
    bins = bins_of(log, attribute, _MOST_BINS)
    binned = bins.at_events(log, attribute)[choices.events]
    chances = np.exp(test.shown)
    values = np.stack(
        [np.ones(chances.shape), choices.chosen, chances / chances.sum(1)[:, None]], 2
    )
    sums = np.zeros((len(bins), len(choices.starts), *values.shape[1:]))
    np.add.at(sums, (binned, choices.contexts), values)
    # Sides by conditions by contexts by outcomes by (count, came, expected).
    met = np.einsum("bc,b...->c...", bins.members, sums)[:, :, :-1]
    sides = np.stack([met, sums.sum(axis=0)[:, :-1] - met])
    counts = sides[..., 0].clip(min=1)
    came, expected = sides[..., 1] / counts, sides[..., 2] / counts
    gap, expected_gap = came[0] - came[1], expected[0] - expected[1]
    scores = (expected_gap + np.abs(gap - expected_gap)) / np.sqrt((1 / counts).sum(axis=0))
    scores[(counts.min(axis=0) < _FEWEST_ON_A_SIDE) | (expected_gap <= 0)] = 0
    if scores.max() <= 0:
        return None
    condition, context, outcome = best = np.unravel_index(scores.argmax(), scores.shape)
    activity = str(log.activities[choices.events[choices.starts[context]]])
    return notice(
        "rates-after" if activity else "rates",
        after=activity,
        condition=bins.conditions[condition],
        forecast=title,
        answer=test.head.words(int(np.argmax(choices.outcomes[context] == outcome))),
        came=came[:, *best].tolist(),
        expected=expected[:, *best].tolist(),
    )


def _what_happened(now: EffectStrength, highest_expected: float) -> str:
    if now.multiplier > highest_expected:
        return "grown"
    if abs(now.multiplier) < _LEAST_SHIFT:
        return "all but gone"
    return "reversed" if now.multiplier < 0 else "weakened"
