"""Labels from activities and their lifecycle transitions."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from procinv.core.errors import ProcinvError
from procinv.core.examples import END
from procinv.core.log import EventLog, Flags
from procinv.core.names import NOT_PERFORMED
from procinv.core.wording import counted, quoted
from procinv.reading.headings import candidates, find
from procinv.reading.reading import Reading
from procinv.reading.table.roles import Columns
from procinv.reading.values.cells import (
    NO_VALUE,
    TEXT,
    Cells,
    among,
    first_filled,
    flags,
    joined,
    matching,
)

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
            values = set(pc.utf8_lower(cells.without(NO_VALUE).texts).to_pylist())
            only_steps = candidates("activity", columns) == [name]
            found = [name] if {"start", COMPLETE} <= values <= _STANDARD and not only_steps else []
    if not found:
        return []
    reading.guesses.lifecycle_column = found[0]
    return [found[0], *candidates("lifecycle", (name for name in columns if name != found[0]))[:1]]


def label_events(activities: Cells, lifecycle: list[Cells], reading: Reading) -> Labels:
    labels = _labels(activities, _transitions(lifecycle, len(activities)), reading)
    if not among(labels.cells.texts, {END}).any():
        return labels
    reading.warn(f"The activity '{END}' is called '{END} (activity)': a case's end has that name.")
    return replace(labels, cells=labels.cells.replaced(f"^{re.escape(END)}$", f"{END} (activity)"))


def _transitions(lifecycle: list[Cells], length: int) -> Cells:
    """In lower case. A state stands in for an event's missing transition."""
    known = [cells.without(NO_VALUE) for cells in lifecycle] or [Cells.blank(length)]
    first, *states = (cells.reworded(pc.utf8_lower(cells.texts)) for cells in known)
    if not states or first.filled.all():
        return first
    stand_ins = states[0].replaced(f"^{_COMPLETED}$", COMPLETE).replaced(f"^{_RUNNING}$", "start")
    return first_filled(first, stand_ins)


def _labels(activities: Cells, transitions: Cells, reading: Reading) -> Labels:
    if reading.like is None and transitions.distinct and reading.options.lifecycle != "ignore":
        transitions = _completed(activities, transitions, reading)
    rule = reading.options.lifecycle
    if rule == "auto" and reading.like:
        rule = reading.like.options.lifecycle
        if rule != COMPLETE:
            rule = "join" if reading.like.lifecycle_joined else "ignore"
    if rule == COMPLETE:
        return Labels(activities, kept=_completing(transitions, reading))
    if rule == "auto":
        rule = "join" if _needs_joining(activities, transitions, reading) else "ignore"
    if rule == "ignore" or not (transitions.distinct or reading.like):
        return Labels(activities)
    reading.guesses.complete_by_default = True
    if reading.earlier.complete_by_default:
        transitions = _completed(activities, transitions, reading)
    return Labels(joined([activities, transitions], "+"), joined=True)


def completions(log: EventLog, kept: Flags) -> EventLog:
    """The log of the events that complete an activity."""
    if len(emptied := log.case_ids[~log.in_any(kept)]):
        warning = f"Left out {counted(len(emptied), 'case')} with no '{COMPLETE}' event"
        log = replace(log, warnings=(*log.warnings, f"{warning}: {quoted(emptied, 3)}."))
    return log.only(kept)


def _needs_joining(activities: Cells, transitions: Cells, reading: Reading) -> bool:
    filled, count = transitions.filled, max(transitions.distinct, 1)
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
    if transitions.filled.all():
        return transitions
    ready = activities.spread(flags(pc.match_substring(activities.texts, "+")))
    if (bare := ~transitions.filled & ~ready).any():
        reading.note(f"{counted(bare.sum(), 'event')} without a transition count as '{COMPLETE}'.")
    return Cells.of_texts(pc.if_else(bare, pa.scalar(COMPLETE, TEXT), transitions.rows()))
