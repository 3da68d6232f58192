"""Each forecast as questions with a yes or a no, which the end of the export cannot sway."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from procinv.auditing import thresholds
from procinv.core.examples import Examples
from procinv.core.log import Floats
from procinv.core.wording import counted
from procinv.learning.targets.base import Target
from procinv.learning.targets.censoring import days_followed
from procinv.learning.targets.durations import DurationTarget
from procinv.learning.targets.next_time import NextTime
from procinv.learning.targets.outcome import Outcome
from procinv.learning.targets.questions import OTHER, Answer, Questions, next_label

_UNITS = {"day": 1.0, "hour": 1 / 24, "minute": 1 / 1440}


def questions_for(
    examples: Examples, target: Target | None, spoken: Mapping[str, str]
) -> Questions:
    """`spoken`: what people call the activities that are codes."""
    if isinstance(target, Outcome):
        return _still_to_come(examples, target, spoken)
    if isinstance(target, DurationTarget):
        return _longer_than(examples, target)
    return next_label(examples, spoken)


def _still_to_come(examples: Examples, target: Outcome, spoken: Mapping[str, str]) -> Questions:
    """Open cases hide the slow answers. That shifts a period's rate, and hardly its odds ratios."""
    truth = target.truth(examples)
    events = np.flatnonzero(truth.known & target.asked(examples))
    name = f"'{spoken.get(target.pattern, target.pattern)}'"
    return Questions(
        events,
        topic=examples.log.activities.codes[events].astype(np.int64),
        answer=np.where(np.asarray(truth.values)[events] > 0, 0, OTHER),
        answers=(Answer(f"{name} still to come", f"{name} was still to come"),),
        per_case=thresholds.QUESTIONS_PER_CASE,
    )


def _longer_than(examples: Examples, target: Target) -> Questions:
    """Does it take longer than one of its activity's quartiles?

    Only events that lie further than that before the export are asked. Their answer is known
    whether or not the case has ended, so the quick cases are not favoured.
    """
    log, truth = examples.log, target.truth(examples)
    events = np.flatnonzero(truth.usable)
    days, activity = np.asarray(truth.values)[events], log.activities.codes[events]
    drawn = np.random.default_rng(1).integers(len(thresholds.DURATION_QUANTILES), size=len(events))
    quantiles = np.zeros((len(log.activities.categories), len(thresholds.DURATION_QUANTILES)))
    for code in np.unique(activity):
        quantiles[code] = np.quantile(days[activity == code], thresholds.DURATION_QUANTILES)
    limits, words = _rounded(quantiles.ravel())
    topic = activity.astype(np.int64) * quantiles.shape[1] + drawn
    # Quartiles that coincide, as for a step that always takes a day, are one question.
    answer_of_topic, phrases = pd.factorize(np.array(words))
    asked = days_followed(log)[events] > limits[topic]
    events, topic, longer = events[asked], topic[asked], (days > limits[topic])[asked]
    label, clause = "more than {} to go", "more than {} remained"
    if isinstance(target, NextTime):
        label, clause = "a wait of more than {}", "the next event took more than {}"
    return Questions(
        events,
        topic=pd.factorize(
            activity[asked].astype(np.int64) * len(phrases) + answer_of_topic[topic]
        )[0],
        answer=np.where(longer, answer_of_topic[topic], OTHER),
        answers=tuple(Answer(label.format(it), clause.format(it)) for it in phrases),
        per_case=thresholds.QUESTIONS_PER_CASE,
    )


def _rounded(durations: Floats) -> tuple[Floats, list[str]]:
    """In days and in words, each as a whole number of the largest unit that it holds twice."""
    limits, words = [], []
    for days in durations:
        unit = next((name for name, size in _UNITS.items() if days >= 2 * size), "minute")
        count = max(round(days / _UNITS[unit]), 1)
        limits.append(count * _UNITS[unit])
        words.append(counted(count, unit))
    return np.array(limits), words
