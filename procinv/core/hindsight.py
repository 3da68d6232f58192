"""That an attribute was written after the fact, by which step, and how it stood before."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.log import EventLog, Ints

Blank = str | float | bool | None


@dataclass(frozen=True)
class Hindsight:
    """What the data show of when an attribute got the value that the export holds.

    Parameters
    ----------
    certain
        The evidence is strong, so the verdict is `leak`.
    steps
        Any of these activities fills it in, the main one first. Empty if none is known.
    blank
        What stands there before the step: a filler, zero, a flag's default or a date in ISO
        form. None is empty.
    question
        What to ask the user, where it is not certain.
    at_repeat
        A later repeat of the step writes it, as with a count or `Task_3`.

    Examples
    --------
    >>> Hindsight(certain=True, steps=("Pay",), blank=0.0).read_after
    ('Pay',)
    >>> Hindsight(certain=True, steps=("Reopen",), blank=0.0, at_repeat=True).read_after
    ()
    """

    certain: bool
    steps: tuple[str, ...] = ()
    blank: Blank = None
    question: str | None = None
    at_repeat: bool = False

    @property
    def read_after(self) -> tuple[str, ...]:
        """The activities from which the value tells no more of the future. None may be safe."""
        return () if self.at_repeat else self.steps


def first_known(log: EventLog, steps: Collection[str]) -> Ints:
    """Per case, the position of its first event that is one of `steps`; else its length."""
    happens = log.activities.categories.isin(list(steps))[log.activities.codes]
    return log.first_positions(happens)


def as_it_stood(log: EventLog, found: Mapping[str, Hindsight]) -> EventLog:
    """The log as a running case shows it: each of these fields is blank until its step."""
    case_values, event_values = log.case_values.copy(deep=False), log.event_values.copy(deep=False)
    known_from, blanks = dict(log.known_from), dict(log.blanks)
    for attribute in log.attributes:
        name = attribute.name
        if name not in found:
            continue
        first = first_known(log, found[name].read_after)
        values, blank = _able_to_hold(log.values(attribute), found[name].blank)
        if attribute.level == "event":
            event_values[name] = values.where(log.positions >= first[log.case_of_event], blank)
        else:
            known_from[name] = np.maximum(first, known_from.get(name, 0))
            case_values[name] = values.where(known_from[name] < log.lengths, blank)
            blanks[name] = blank
    return replace(
        log,
        case_values=case_values,
        event_values=event_values,
        known_from=known_from,
        blanks=blanks,
    )


def _able_to_hold(values: "pd.Series[Any]", blank: Blank) -> tuple["pd.Series[Any]", Any]:
    """The column and the blank in one type."""
    if isinstance(blank, str) and isinstance(values.dtype, pd.DatetimeTZDtype):
        return values, pd.Timestamp(blank)
    if isinstance(blank, str) and blank not in values.cat.categories:
        return values.cat.add_categories(blank), blank
    return values, blank
