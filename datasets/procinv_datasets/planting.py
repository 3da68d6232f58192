"""Attributes of known behaviour, added to a log to test what the audit can see in it.

A planted signal is a two-sided guess at "this case contains activity X". Its agreement is the
chance that the guess is right, and a behaviour says how the agreement moves over the cases.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.log import EventLog, Flags, Floats
from procinv.core.names import attribute_named, performs
from procinv.preparation.splitting import start_ranks
from procinv_datasets.assembly import with_attributes

SignalKind = Literal["category", "number"]

_SEASONS = 6
_SIDES_APART = 3.0  # a number's two sides, in standard deviations

SCHEDULES: dict[str, Callable[[Floats], Floats]] = {
    "steady": lambda when: np.full_like(when, 0.85),
    "noise": lambda when: np.full_like(when, 0.5),
    "step": lambda when: np.where(when < 0.5, 0.9, 0.8),
    "fade": lambda when: 0.95 - 0.25 * when,
    "late-turn": lambda when: np.where(when < 0.8, 0.85, 0.1),
    "reversal": lambda when: np.where(when < 0.5, 0.9, 0.1),
    "seasons": lambda when: np.where(np.floor(when * _SEASONS) % 2 == 0, 0.95, 0.7),
    "paper": lambda when: np.select([when < 0.4, when < 0.8], [0.9, 0.8], 0.1),
}
"""Agreement by a case's place in start order, from 0 to 1."""

LEAKS = ("case-length", "end-time", "last-activity")
BEHAVIOURS = (*SCHEDULES, "groups", *LEAKS)


def shuffle_start_times(log: EventLog, seed: int = 0) -> EventLog:
    """The log with its start times dealt out anew, so that the process itself does not drift.

    Each case keeps the gaps between its events, and its dates move with it.
    """
    starts = log.start_times
    if log.times is None or starts is None:
        return log.take(np.random.default_rng(seed).permutation(log.case_count))
    timed = np.flatnonzero(~np.isnat(starts))
    shifts = np.zeros(log.case_count, dtype="timedelta64[us]")
    shifts[timed] = starts[np.random.default_rng(seed).permutation(timed)] - starts[timed]
    by_level = {"case": shifts, "event": shifts[log.case_of_event]}
    moved = replace(log, times=log.times + by_level["event"])
    for date in (item for item in log.attributes if item.kind == "date"):
        moved = moved.with_columns(date.level, {date.name: log.values(date) + by_level[date.level]})
    return moved


def telling_activity(log: EventLog) -> str:
    """The activity that splits the cases most evenly into those that reach it and the rest.

    A case that starts with the activity counts for neither side: there is nothing to foretell.
    """
    count = len(log.activities.categories)
    codes = log.activities.codes.astype(np.int64)
    present = np.bincount(np.unique(log.case_of_event * count + codes) % count, minlength=count)
    reached = present - np.bincount(codes[log.offsets[:-1]], minlength=count)
    smaller_side = np.minimum(reached, log.case_count - present)
    if not smaller_side.any():
        raise ProcinvError(
            "No activity is reached by some cases and not by others, so a planted attribute "
            "would have nothing to foretell. Use a log whose cases differ in their activities."
        )
    return str(log.activities.categories[int(smaller_side.argmax())])


def plant(
    log: EventLog,
    name: str,
    *,
    behaviour: str = "paper",
    kind: SignalKind = "category",
    activity: str | None = None,
    agreement: Sequence[float] | None = None,
    environment: str | None = None,
    seed: int = 0,
) -> EventLog:
    """The log with one more case attribute, `name`.

    `agreement` replaces the behaviour's own schedule: one value for each equal stretch of the
    cases in start order. The behaviour "groups" instead deals the agreements (0.9 and 0.8 unless
    given) in turn to the values of the case attribute `environment`. A leak has its own kind.
    """
    check_behaviour(behaviour, agreement, environment)
    if any(attribute.name == name for attribute in log.schema.attributes):
        raise ProcinvError(f"The log already has an attribute '{name}'. Choose another name.")
    if behaviour in LEAKS:
        return with_attributes(log, {name: _leak(log, behaviour)})
    if environment is not None:
        chances = np.array(agreement or (0.9, 0.8))
        values = log.case_values[attribute_named(environment, list(log.case_values.columns))]
        right = chances[pd.factorize(values, sort=True)[0] % len(chances)]
    elif agreement is None:
        right = SCHEDULES[behaviour](start_order(log))
    else:
        right = np.array(agreement)[(start_order(log) * len(agreement)).astype(np.int64)]
    # The name joins the seed, so that two attributes planted with one seed are independent.
    random = np.random.default_rng([seed, *name.encode()])
    agrees = random.random(log.case_count) < right
    says_yes = contains(log, activity or telling_activity(log)) == agrees
    if kind == "category":
        return with_attributes(log, {name: np.where(says_yes, "high", "low")})
    values = random.normal(100 + 10 * _SIDES_APART * says_yes, 10).round(2)
    return with_attributes(log, {name: values})


def check_behaviour(
    behaviour: str, agreement: Sequence[float] | None, environment: str | None
) -> None:
    """Refuse a behaviour that does not exist, or that does not go with the other choices."""
    if behaviour not in BEHAVIOURS:
        raise unknown_name("behaviour", behaviour, BEHAVIOURS)
    if (behaviour == "groups") != (environment is not None):
        raise ProcinvError(
            "--behaviour groups and --environment, the case attribute to group by, go together. "
            "Give both or neither."
        )
    if agreement is None:
        return
    if behaviour in LEAKS:
        raise ProcinvError(f"The leak '{behaviour}' is exact. Leave --agreement out.")
    if not (len(agreement) and all(0 <= share <= 1 for share in agreement)):
        raise ProcinvError("An agreement is a chance between 0 and 1, such as 0.85.")


def contains(log: EventLog, activity: str) -> Flags:
    """Per case, whether it has an event of `activity`, which may be a wildcard."""
    if not (found := performs(log, [activity])).any() and activity not in log.activities.categories:
        raise unknown_name("activity", activity, log.activities.categories)
    return log.in_any(found)


def start_order(log: EventLog) -> Floats:
    """Each case's place in start order (file order without times), from 0 up to 1."""
    return np.argsort(np.argsort(start_ranks(log), kind="stable")) / log.case_count


def _leak(log: EventLog, behaviour: str) -> Any:
    if behaviour == "case-length":
        return log.lengths
    if behaviour == "last-activity":
        return log.activities[log.offsets[1:] - 1].remove_unused_categories()
    if log.end_times is None:
        raise ProcinvError("This log has no times, so no end time to plant. Try 'case-length'.")
    return pd.to_datetime(log.end_times, utc=True)
