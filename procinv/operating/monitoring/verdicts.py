"""Whether an attribute's effect still holds: the rule, and the sentence that explains it."""

import math
from statistics import NormalDist
from typing import Literal

from procinv.core.verdicts import Z95
from procinv.learning.evaluation.scores import EffectStrength

Status = Literal["changed", "holds", "slight", "inconclusive"]

_FALSE_ALARMS = 0.01
"""The chance of any false alarm in one check, shared among the attributes."""
_LEAST_SHIFT = 0.2
_LEAST_COST = 0.02
"""The log loss per case that a change must cost. Agreement falling from 0.9 to 0.8 costs 0.04."""
_MOSTLY = 0.5
_UNMEASURED = (0.5, 2.0)
"""The multipliers that count as no change, for a run that did not measure its own."""


def judge(
    now: EffectStrength,
    then: EffectStrength | None,
    unfamiliar_share: float,
    tests: int,
    memorised: bool = False,
) -> tuple[Status, str]:
    """The status of one of `tests` attributes, and the reason.

    A model may over- or underrate an effect from the start, so any multiplier between 1 and the
    one that it had on validation cases is as expected. On cases that it has `memorised`, so is any
    higher one.
    """
    if unfamiliar_share >= 0.5:
        unfamiliar = f"{unfamiliar_share:.0%} of its values are ones that the run has not learned"
        if then and then.size >= _LEAST_COST and now.size < then.size / 4:
            return "changed", f"It no longer guides the run: {unfamiliar}."
        if then is None and now.size < _LEAST_COST:
            return "inconclusive", f"Its effect cannot be tested: {unfamiliar}."

    low, high = _UNMEASURED if then is None else sorted((1.0, max(then.multiplier, 0)))
    high = math.inf if memorised else high
    shift = max(low - now.multiplier, now.multiplier - high, 0)
    error = math.hypot(now.error, then.error if then else 0)
    beyond_chance = shift > error * NormalDist().inv_cdf(1 - _FALSE_ALARMS / tests / 2)
    figures = _figures(now, then)
    if beyond_chance and shift >= _LEAST_SHIFT and shift**2 * now.size >= _LEAST_COST:
        return "changed", f"Its effect has {_what_happened(now, high)}: {figures}."
    if now.size < _LEAST_COST:
        return "slight", "It moves the predictions for these cases too little to matter."
    if interval_of(now)[1] < _MOSTLY:
        return "inconclusive", f"Its effect is weak, but not shown to have changed: {figures}."
    if interval_of(now)[0] >= _MOSTLY:
        return "holds", f"Its effect holds: {figures}."
    return "inconclusive", f"These cases neither show a change nor rule one out: {figures}."


def interval_of(strength: EffectStrength) -> tuple[float, float]:
    margin = Z95 * strength.error
    return strength.multiplier - margin, strength.multiplier + margin


def _what_happened(now: EffectStrength, highest_expected: float) -> str:
    if now.multiplier > highest_expected:
        return "grown"
    if abs(now.multiplier) < _LEAST_SHIFT:
        return "all but gone"
    return "reversed" if now.multiplier < 0 else "weakened"


def _figures(now: EffectStrength, then: EffectStrength | None) -> str:
    low, high = interval_of(now)
    text = f"{now.multiplier:.0%} of what the run learned shows now ({low:.0%} to {high:.0%})"
    return text if then is None else f"{text}, against {then.multiplier:.0%} in validation"
