"""Attributes that say nearly the same as one another, or as the activity."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from procinv.auditing import thresholds
from procinv.auditing.bins import MISSING, Bins
from procinv.core.log import EventLog, Ints


def near_copies(bins: dict[str, Bins]) -> dict[str, tuple[str, ...]]:
    """For each of some attributes of one level, the others that nearly repeat it."""
    codes = {
        name: item.codes[:: len(item.codes) // thresholds.COPY_ROWS + 1]
        for name, item in bins.items()
    }
    copies: dict[str, tuple[str, ...]] = dict.fromkeys(bins, ())
    for first, second in _may_be_copies(codes):
        smaller, larger = sorted((_entropy(codes[first]), _entropy(codes[second])))
        if smaller <= thresholds.SHARED_ENTROPY * larger:
            continue
        joint = _entropy(codes[first] * len(bins[second]) + codes[second])
        numbers = bins[first].ranks is not None and bins[second].ranks is not None
        if smaller + larger - joint >= thresholds.SHARED_ENTROPY * larger or (
            numbers and _move_together(codes[first], codes[second])
        ):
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
    activities, copies = log.activities.codes.astype(np.int64), []
    if log.case_count < thresholds.FEWEST_CASES:
        return []
    for item in log.attributes:
        if item.level == "event" and item.kind in ("category", "number"):
            codes = pd.factorize(log.values(item), use_na_sentinel=False)[0]
            entropies = _entropy(codes), _entropy(activities)
            joint = _entropy(pd.factorize(codes * len(log.activities.categories) + activities)[0])
            if sum(entropies) - joint > thresholds.SHARED_ENTROPY * max(entropies):
                copies.append(item.name)
    return copies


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


def _entropy(codes: Ints) -> float:
    counts = np.bincount(codes)
    shares = counts[counts > 0] / len(codes)
    return float(-shares @ np.log(shares))


def _move_together(first: Ints, second: Ints) -> bool:
    both = (first != MISSING) & (second != MISSING)
    if both.mean() < 0.5 or not (np.ptp(first[both]) and np.ptp(second[both])):
        return False
    return bool(abs(np.corrcoef(first[both], second[both])[0, 1]) >= thresholds.COPY_CORRELATION)
