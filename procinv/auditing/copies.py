"""Attributes that nearly repeat one another or the activity, or are numbered as a family."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import special

from procinv.auditing import thresholds
from procinv.auditing.bins import MISSING, Bins
from procinv.core.log import EventLog, Ints


def families(names: Iterable[str]) -> dict[str, str]:
    """For each name that differs from several others only in a number, the wildcard for them.

    >>> families(["Task_0", "Task_1", "Task_14", "level2"])
    {'Task_0': 'Task_*', 'Task_1': 'Task_*', 'Task_14': 'Task_*'}
    """
    matches = filter(None, (re.fullmatch(r"(?s)(.*\D)\d+(\D*)", name) for name in names))
    patterns = {match[0]: f"{match[1]}*{match[2]}" for match in matches}
    sizes = Counter(patterns.values())
    fewest = thresholds.FEWEST_IN_FAMILY
    return {name: family for name, family in patterns.items() if sizes[family] >= fewest}


def near_copies(bins: dict[str, Bins]) -> dict[str, tuple[str, ...]]:
    """For each of some attributes of one level, the others that nearly repeat it."""
    some = thresholds.COPY_ROWS
    codes = {name: item.codes[:: len(item.codes) // some + 1] for name, item in bins.items()}
    copies: dict[str, tuple[str, ...]] = dict.fromkeys(bins, ())
    for first, second in _may_be_copies(codes):
        are_numbers = bins[first].ranks is not None and bins[second].ranks is not None
        if _say_the_same(codes[first], codes[second], are_numbers):
            copies[first] += (second,)
            copies[second] += (first,)
    return copies


def _may_be_copies(codes: dict[str, Ints]) -> list[tuple[str, str]]:
    """The pairs of columns that differ between the same rows, or that rise together."""
    names, table = list(codes), np.array(list(codes.values()), dtype=np.float32)
    if len(names) < 2 or table.shape[1] < thresholds.FEWEST_CASES:
        return []
    others = table[:, np.random.default_rng(0).permutation(table.shape[1])]
    with np.errstate(all="ignore"):  # a constant column is like no other
        alike = np.corrcoef(table == others, dtype=np.float32) > 0.5
        alike |= np.abs(np.corrcoef(table, dtype=np.float32)) > 0.5
    return [(names[first], names[second]) for first, second in np.argwhere(np.triu(alike, 1))]


def activity_copies(log: EventLog) -> list[str]:
    """The event attributes that are the activity under another name."""
    if log.case_count < thresholds.FEWEST_CASES:
        return []
    activities = log.activities.codes.astype(np.int64)
    return [
        item.name
        for item in log.attributes
        if item.level == "event" and item.kind in ("category", "number")
        if _say_the_same(pd.factorize(log.values(item))[0] + 1, activities)
    ]


def display_names(log: EventLog, copies: Iterable[str]) -> dict[str, str]:
    """Where activities are codes, their names in the first of the `copies` that is in words."""
    for column in () if _are_words(log.activities.categories) else copies:
        pairs = pd.DataFrame({"label": log.activities, "name": log.event_values[column]}).dropna()
        counts = pairs.groupby(["label", "name"], observed=True).size().rename("count")
        table = counts.reset_index().astype({"label": str, "name": str})
        table = table.sort_values(["count", "name"], ascending=[False, True])
        names = table.drop_duplicates("label").set_index("label")["name"].sort_index()
        if _are_words(names):
            shared = names.duplicated(keep=False)
            return dict(names.mask(shared, names + " (" + names.index + ")"))
    return {}


def _are_words(texts: Iterable[str]) -> bool:
    """Whether most have a word that is not in capitals and not joined to digits, as codes are."""
    words = [re.findall(r"\b[^\W\d_]{3,}\b", text) for text in texts]
    return 2 * sum(any(not word.isupper() for word in found) for found in words) > len(words)


def _say_the_same(first: Ints, second: Ints, are_numbers: bool = False) -> bool:
    """Whether they share nearly all their entropy; or, as numbers, rise and fall together."""
    smaller, larger = sorted((_entropy(first), _entropy(second)))
    if smaller <= (enough := thresholds.SHARED_ENTROPY * larger):
        return False
    if smaller + larger - _entropy(pd.factorize(first * (second.max() + 1) + second)[0]) >= enough:
        return True
    both = (first != MISSING) & (second != MISSING)
    if not are_numbers or both.mean() < 0.5 or not (np.ptp(first[both]) and np.ptp(second[both])):
        return False
    return bool(abs(np.corrcoef(first[both], second[both])[0, 1]) >= thresholds.COPY_CORRELATION)


def _entropy(codes: Ints) -> float:
    return float(special.entr(np.bincount(codes) / len(codes)).sum())
