"""What is said beside a topic's reason, on the terminal and on the page alike."""

import shlex
from collections.abc import Mapping

from procinv.core.examples import END
from procinv.core.wording import counted, quoted
from procinv.reporting.advice import Step
from procinv.reporting.figures import points
from procinv.reporting.rows import AttributeRow
from procinv.reporting.topics import Topic, short_names

_WORDS = {"doubtful": "in doubt", "unaudited": "no verdict"}
_MOST_NAMES = 4


def standing(row: AttributeRow) -> str:
    word = _WORDS.get(row.standing, row.standing)
    return f"{word}, borderline" if row.borderline and row.standing != "doubtful" else word


def spoken(activity: str, activity_names: Mapping[str, str]) -> str:
    """An activity as people say it."""
    return "the end of the case" if activity == END else activity_names.get(activity, activity)


def about(topic: Topic, activity_names: Mapping[str, str]) -> list[str]:
    """How much the topic matters, and what the model does with it."""
    return [text for text in (_weight(topic.lead), _handling(topic, activity_names)) if text]


def _weight(row: AttributeRow) -> str | None:
    if not row.is_finding:
        return None if row.worth is None else f"worth {points(row.worth)} points"
    if row.at_stake is None:
        return None
    stake = f"{100 * row.at_stake:.1f}" if row.at_stake >= 0.001 else "under 0.1"
    return f"{stake} points of accuracy at stake"


def _handling(topic: Topic, activity_names: Mapping[str, str]) -> str | None:
    """What the model does with it, and from which step. Without a run, what the default would."""
    row = topic.lead
    who = "the default model" if row.used is None else "the model"
    stepped = [other for other in topic.rows if other.read_after and other.used is not False]
    if stepped:
        first, *more = stepped[0].read_after
        step = quoted([activity_names.get(first, first)])
        step += f" (or {counted(len(more), 'other step')})" if more else ""
        if len({other.read_after for other in topic.rows}) == 1:
            return f"{who} reads it only from {step} on"
        return f"{who} reads none before its step, as {stepped[0].name} from {step} on"
    if row.used is None:
        return None
    if row.used:
        return f"the model reads it{' from the start' if row.verdict == 'leak' else ''}"
    if any(other.used for other in topic.rows):
        return f"{topic.treatment} by the model"
    return "left out of the model"


def company(topic: Topic) -> str | None:
    """Which attributes the topic stands for, where its label does not say."""
    if len(topic.rows) == 1:
        copies = topic.lead.near_copies
        return f"Much the same as {quoted(copies, _MOST_NAMES)}." if copies else None
    others = short_names(topic.rows)[1:]
    return f"Related, with the same verdict: {quoted(others, _MOST_NAMES)}." if others else None


def overruling(topic: Topic) -> list[Step]:
    """For a leak: the flag for each thing that the user may know better."""
    if topic.standing != "leak":
        return []
    late = shlex.quote(f"{topic.name}=ACTIVITY")
    return [
        Step("If it is known from the start", f"train --keep {shlex.quote(topic.name)}"),
        Step("To name the step that fills it in", f"prepare --known-after {late}"),
    ]
