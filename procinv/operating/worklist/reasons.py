"""Why a case stands where it does, in short sentences."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from procinv.core.log import EventLog, Floats
from procinv.core.wording import quoted
from procinv.reading.values.cells import text_of

_MOST_ATTRIBUTES, _LEAST_EFFECT = 2, 0.05
_MINUTE = 1 / 24 / 60


def duration(days: float) -> str:
    """As "5 min", "3 h", "1.5 days" or "40 days"."""
    if days < 1 / 24:
        return f"{days * 24 * 60:.0f} min"
    if days < 1:
        return f"{days * 24:.0f} h"
    number = f"{days:.1f}".removesuffix(".0") if days < 10 else f"{days:,.0f}"
    return f"{number} {'day' if number == '1' else 'days'}"


def about_deadlines(days_left: Floats, needed: Floats) -> Iterator[list[str]]:
    for left, need in zip(days_left.tolist(), needed.tolist(), strict=True):
        if left < 0:
            yield [f"Past its deadline by {duration(-left)}."]
        elif need > left:
            yield [f"Due in {duration(left)}, but likely to need {duration(need)}."]
        else:
            yield []


def about_waits(idle_days: Floats, long_days: Floats) -> Iterator[list[str]]:
    for idle, long in zip(idle_days.tolist(), long_days.clip(min=_MINUTE).tolist(), strict=True):
        if idle > long:
            yield [f"Idle for {duration(idle)}, where 9 in 10 go on within {duration(long)}."]
        else:
            yield []


def about_attributes(
    log: EventLog, names: Sequence[str], chances: Callable[[list[str]], Floats], of_what: str
) -> list[list[str]]:
    """The attributes that raise a chance most: hiding one of them lowers it."""
    read = [item for item in log.attributes if item.name in names]
    whole = chances([])
    effects = np.array([whole - chances([item.name]) for item in read]).reshape(-1, log.case_count)
    reasons: list[list[str]] = [[] for _ in range(log.case_count)]
    strongest = np.argsort(-np.nan_to_num(effects), axis=0, kind="stable")[:_MOST_ATTRIBUTES]
    values = [log.visible(item).groupby(log.case_of_event).last().tolist() for item in read]
    for columns in strongest:
        for case in np.flatnonzero(effects[columns, np.arange(log.case_count)] >= _LEAST_EFFECT):
            column = columns[case]
            value = text_of(values[column][case])
            reasons[case].append(
                f"{quoted([read[column].name])} is {quoted([value]) if value else 'empty'}, which "
                f"adds {100 * effects[column, case]:.0f} points to the chance of {of_what}."
            )
    return reasons
