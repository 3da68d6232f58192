"""Which attributes and activities a user means by a name or a shell wildcard."""

import unicodedata
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

import numpy as np

from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.log import EventLog, Flags, Level
from procinv.core.wording import quoted

_PREFIXES: dict[str, Level] = {
    "case:": "case",
    "case ": "case",
    "(case) ": "case",
    "(case)_": "case",
    "event ": "event",
}
NOT_PERFORMED = {"schedule", "assign", "reassign", "withdraw", "autoskip", "manualskip"}
NOT_PERFORMED |= {"ate_abort", "pi_abort"}
"""The lifecycle transitions of XES that plan an activity or call it off."""


def matching(pattern: str, names: Collection[str]) -> list[str]:
    """The name itself if it is there, since `Cost [EUR]` is no wildcard; else those that fit it."""
    if pattern in names:
        return [pattern]
    return [name for name in names if fnmatchcase(name, pattern)]


def activities_matching(patterns: Iterable[str], log: EventLog) -> tuple[str, ...]:
    """Where transitions are joined, `Pay` stands for `Pay+start`, but not for `Pay+withdraw`."""
    labels = [str(label) for label in log.activities.categories]
    activity_of = {label: label for label in labels}
    if log.schema.lifecycle_joined:
        parts = {label: label.rpartition("+") for label in labels if "+" in label}
        activity_of |= {label: activity for label, (activity, _, _) in parts.items()}
        for label in [label for label in parts if parts[label][2] in NOT_PERFORMED]:
            del activity_of[label]
    found: set[str] = set()
    for pattern in patterns:
        activities = set(matching(pattern, set(activity_of.values())))
        found.update(label for label, activity in activity_of.items() if activity in activities)
        if not activities or "+" in pattern:
            found.update(matching(pattern, labels))
    return tuple(label for label in labels if label in found)


def performs(log: EventLog, patterns: Iterable[str]) -> Flags:
    """Per event: whether it is one of these activities."""
    wanted = log.activities.categories.isin(activities_matching(patterns, log))
    return np.asarray(wanted[log.activities.codes])


def attributes_fitting(pattern: str, names: Collection[str]) -> list[str]:
    """Also by a column's heading, or loosely spelled."""
    spellings = (pattern, unprefixed(pattern)[1])
    fitting = matching(spellings[0], names) or matching(spellings[1], names)
    if fitting or "*" in pattern:  # else `Task_*` would be taken for `Task`
        return fitting
    loose = set(map(simplified, spellings)) - {""}
    fitting = [name for name in names if simplified(name) in loose]
    return fitting if len(fitting) == 1 else []


def attributes_matching(patterns: Iterable[str], names: Collection[str]) -> tuple[str, ...]:
    """A pattern that finds none is refused."""
    found: list[str] = []
    for pattern in patterns:
        if not (fitting := attributes_fitting(pattern, names)):
            raise unknown_name("attribute", pattern, names)
        found += fitting
    return tuple(dict.fromkeys(found))


def attribute_named(pattern: str, names: Collection[str]) -> str:
    """The same, for an option that takes one attribute."""
    found = attributes_matching([pattern], names)
    if len(found) > 1:
        raise ProcinvError(f"'{pattern}' fits {quoted(found)}. Name one of them.")
    return found[0]


@lru_cache(maxsize=4096)
def simplified(heading: str) -> str:
    """In lower case, without accents, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", heading.casefold())))


@lru_cache(maxsize=4096)
def unprefixed(heading: str) -> tuple[Level | None, str]:
    """The level that a heading's prefix claims, and the rest of it."""
    for prefix, level in _PREFIXES.items():
        if heading.startswith(prefix) and (rest := heading.removeprefix(prefix).strip()):
            return level, rest
    return None, heading
