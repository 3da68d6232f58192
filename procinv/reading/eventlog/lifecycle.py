"""Labels from activities and their lifecycle transitions."""

import re
from dataclasses import dataclass, replace

import numpy as np

from procinv.core.errors import ProcinvError
from procinv.core.examples import END
from procinv.core.log import EventLog, Flags
from procinv.core.names import NOT_PERFORMED
from procinv.core.wording import counted, quoted
from procinv.reading.headings import candidates, find
from procinv.reading.reading import Reading
from procinv.reading.table.roles import Columns
from procinv.reading.values.cells import NO_VALUE, Cells, among, first_filled, joined, matching

COMPLETE = "complete"
_STANDARD = {"start", "suspend", "resume", COMPLETE, "unknown", *NOT_PERFORMED}
_COMPLETED = r"(closed\.)?completed(\..*)?"
_RUNNING = r"open\.running(\.inprogress)?"
"""BPAF's states, which some logs have in place of transitions."""


@dataclass(frozen=True, eq=False)
class Labels:
    cells: Cells
    joined: bool = False
    kept: Flags | None = None
    """Per event, where only those that complete an activity are to stay."""


def lifecycle_columns(columns: Columns, reading: Reading) -> list[str]:
    """That of transitions, by its heading or its values; then that of states, if both are there."""
    found = find(reading.earlier.lifecycle_column or "", columns)
    found = found or candidates("lifecycle", columns)
    for name, cells in columns.items():
        if not found and 1 < cells.distinct < 30:
            values = set(cells.without(NO_VALUE).lowered().texts.to_pylist())
            only_steps = candidates("activity", columns) == [name]
            found = [name] if {"start", COMPLETE} <= values <= _STANDARD and not only_steps else []
    if not found:
        return []
    reading.guesses.lifecycle_column = found[0]
    return [found[0], *candidates("lifecycle", (name for name in columns if name != found[0]))[:1]]


def label_events(activities: Cells, lifecycle: list[Cells], reading: Reading) -> Labels:
    if among(activities.texts, {END}).any():
        reading.warn(f"The activity '{END}' is called '{END} (activity)': it is no case's end.")
        activities = activities.replaced(f"^{re.escape(END)}$", f"{END} (activity)")
    rule, like = reading.options.lifecycle, reading.like
    if rule == "auto" and like:
        rule = "join" if like.lifecycle_joined else "ignore"
        rule = "complete" if like.options.lifecycle == COMPLETE else rule
    transitions = _transitions(lifecycle, len(activities))
    if rule == "ignore" or not (transitions.distinct or like):
        return Labels(activities)
    if "completions" in reading.earlier.repairs and (transitions.distinct or rule == "join"):
        transitions = _completed(activities, transitions, reading)
    if rule == COMPLETE:
        return Labels(activities, kept=_completing(transitions, reading))
    if rule == "join" or _needs_joining(activities, transitions, reading):
        return Labels(joined([activities, transitions], "+"), joined=True)
    return Labels(activities)


def _transitions(lifecycle: list[Cells], length: int) -> Cells:
    """In lower case. A state stands in for an event's missing transition."""
    known = [cells.without(NO_VALUE).lowered() for cells in lifecycle] or [Cells.blank(length)]
    if not known[1:]:
        return known[0]
    states = known[1].replaced(f"^{_COMPLETED}$", COMPLETE).replaced(f"^{_RUNNING}$", "start")
    return first_filled(known[0], states)


def completions(log: EventLog, kept: Flags) -> EventLog:
    """The log of the events that complete an activity."""
    if len(emptied := log.case_ids[~log.in_any(kept)]):
        warning = f"Left out {counted(len(emptied), 'case')} with no '{COMPLETE}' event"
        log = replace(log, warnings=(*log.warnings, f"{warning}: {quoted(emptied, 3)}."))
    return log.only(kept)


def _needs_joining(activities: Cells, transitions: Cells, reading: Reading) -> bool:
    filled, count = transitions.filled, transitions.distinct
    pairs = np.unique(activities.codes[filled].astype(np.int64) * count + transitions.codes[filled])
    if len(np.unique(pairs // count)) < len(pairs) or among(transitions.texts, NOT_PERFORMED).any():
        reading.note(
            "Some activities have several lifecycle transitions or are not performed, so labels "
            "are activity+transition (--lifecycle)."
        )
        return True
    for activity, transition in zip(pairs // count, pairs % count, strict=True):
        if (text := transitions.texts[transition].as_py()) != COMPLETE:
            # Kept so that this log can still be joined, for a run whose labels are.
            reading.guesses.transitions[activities.texts[activity].as_py()] = text
    return False


def _completing(transitions: Cells, reading: Reading) -> Flags:
    kept: Flags = transitions.spread(matching(transitions.texts, f"{COMPLETE}|{_COMPLETED}"), True)
    if not kept.any():
        raise ProcinvError(
            f"{reading.source} has no events with the transition '{COMPLETE}', only "
            f"{quoted(transitions.texts)}. Give `--lifecycle join` or `--lifecycle ignore`."
        )
    reading.note(f"Left out {counted((~kept).sum(), 'event')} of other transitions.")
    return kept


def _completed(activities: Cells, transitions: Cells, reading: Reading) -> Cells:
    """An event without a transition completes its activity, unless its label has one already."""
    bare = ~transitions.filled & ~activities.spread(matching(activities.texts, r"(?s:.*\+.*)"))
    if not bare.any():
        return transitions
    reading.note(f"{counted(bare.sum(), 'event')} without a transition count as '{COMPLETE}'.")
    return first_filled(transitions, Cells.of_values([COMPLETE]).take(np.where(bare, 0, -1)))
