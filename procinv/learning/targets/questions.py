"""What the audit asks after each event, and how it turned out."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from procinv.core.examples import END, Examples
from procinv.core.log import Ints

OTHER = -1
"""The answer that stands for all the rare ones, or for "no". Evidence never shows it."""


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


def next_label(examples: Examples, spoken: Mapping[str, str]) -> Questions:
    """After each activity: which comes next? Of a text or a window: what is its label?"""

    def clause(label: str) -> str:
        if examples.kind != "log":
            return f"the label was '{label}'"
        return "the case ended" if label == END else f"'{spoken.get(label, label)}' came next"

    events = np.flatnonzero(examples.labelled)
    return Questions(
        events,
        topic=examples.log.activities.codes[events].astype(np.int64),
        answer=examples.labels.codes[events].astype(np.int64),
        answers=tuple(
            Answer(label, clause(label)) for label in examples.labels.categories.map(str)
        ),
    )
