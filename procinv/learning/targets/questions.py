"""What the audit asks of a forecast after each event, and how it turned out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from procinv.core.log import EventLog, Flags, Floats, Ints
from procinv.core.wording import counted
from procinv.learning.targets.censoring import days_followed

OTHER = -1
"""The answer that stands for all the rare ones, or for "no". Evidence never shows it."""
QUESTIONS_PER_CASE = 3
"""Where a case's events share much of their answer, so many tell about as much as all."""
_QUANTILES = (0.25, 0.5, 0.75)  # the short one can be asked of the latest cases too
_UNITS = {"day": 1.0, "hour": 1 / 24, "minute": 1 / 1440}


@dataclass(frozen=True)
class Answer:
    label: str
    """As `Evidence.outcome` gives it."""
    clause: str
    """As a sentence gives it, such as "'Pay' came next"."""


@dataclass(frozen=True, eq=False)
class Questions:
    """One question for each of `events`. Questions on one topic have the same possible answers."""

    events: Ints
    topic: Ints
    answer: Ints
    """Per question, its place in `answers`, or `OTHER`."""
    answers: tuple[Answer, ...]
    per_case: int | None = None
    """If set, so many questions a case, drawn at random, tell about as much as all."""


def which_label(log: EventLog, labels: pd.Categorical, clause: Callable[[str], str]) -> Questions:
    """After each activity: which of `labels`, which are per event, holds?"""
    events = np.flatnonzero(labels.codes >= 0)
    return Questions(
        events,
        topic=log.activities.codes[events].astype(np.int64),
        answer=labels.codes[events].astype(np.int64),
        answers=tuple(Answer(label, clause(label)) for label in labels.categories.map(str)),
    )


def yes_or_no(log: EventLog, asked: Flags, yes: Flags, answer: Answer) -> Questions:
    """After each activity: does the case's `answer` hold? `asked` and `yes` are per event."""
    events = np.flatnonzero(asked)
    topic = log.activities.codes[events].astype(np.int64)
    return Questions(events, topic, np.where(yes[events], 0, OTHER), (answer,), QUESTIONS_PER_CASE)


def longer_than(log: EventLog, days: Floats, wording: Answer) -> Questions:
    """Are `days` more than one of their activity's quartiles? `wording` has a `{}` for that.

    Only events that lie further than that before the export are asked. Their answer is known
    whether or not the case has ended, so the quick cases are not favoured.
    """
    events = np.flatnonzero(~np.isnan(days))
    days, activity = days[events], log.activities.codes[events]
    drawn = np.random.default_rng(1).integers(len(_QUANTILES), size=len(events))
    quantiles = np.zeros((len(log.activities.categories), len(_QUANTILES)))
    for code in np.unique(activity):
        quantiles[code] = np.quantile(days[activity == code], _QUANTILES)
    limits, words = _rounded(quantiles.ravel())
    topic = activity.astype(np.int64) * quantiles.shape[1] + drawn
    # Quartiles that coincide, as for a step that always takes a day, are one question.
    answer_of_topic, phrases = pd.factorize(np.array(words))
    asked = days_followed(log)[events] > limits[topic]
    events, topic, longer = events[asked], topic[asked], (days > limits[topic])[asked]
    return Questions(
        events,
        topic=pd.factorize(
            activity[asked].astype(np.int64) * len(phrases) + answer_of_topic[topic]
        )[0],
        answer=np.where(longer, answer_of_topic[topic], OTHER),
        answers=tuple(
            Answer(wording.label.format(limit), wording.clause.format(limit)) for limit in phrases
        ),
        per_case=QUESTIONS_PER_CASE,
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
