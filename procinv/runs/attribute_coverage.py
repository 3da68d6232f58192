"""How often each attribute has a value, to tell a lost column from one not yet recorded."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from procinv.core.log import Attribute, EventLog
from procinv.learning.features.coding import CategoryCoding
from procinv.preparation.splitting import start_ranks

_IMPLAUSIBLE = 0.01
_FEWEST_EXPECTED, _FEWEST_USUAL, _CLOSED = 20, 5, 0.9


@dataclass(frozen=True)
class AttributeCoverage:
    activities: tuple[str, ...]
    shares: dict[str, tuple[float, ...]]
    """By attribute and activity: the share of training events at which a value was visible."""
    commonest: dict[str, float] = field(default_factory=dict)
    """By attribute: the share of cases that begin with its commonest value."""
    closed_lists: tuple[str, ...] = ()
    """The attributes whose later cases had hardly any value that the earlier half had not."""
    steady: tuple[str, ...] = ()
    """Those that the newest cases had like all others, unlike a field that is filled in late."""

    @classmethod
    def of(cls, log: EventLog, names: Collection[str]) -> "AttributeCoverage":
        activities = log.activities.remove_unused_categories()
        counts, by_start = (
            np.bincount(activities.codes),
            np.argsort(start_ranks(log), kind="stable"),
        )
        shares, commonest = {}, {}
        for item in (item for item in log.attributes if item.name in names):
            seen = np.bincount(activities.codes, log.visible(item).notna().to_numpy())
            shares[item.name] = tuple((seen / counts).round(4).tolist())
            if len(values := first_values(log, item)):
                commonest[item.name] = round(float(values.value_counts(normalize=True).max()), 4)
        closed = (name for name in commonest if _is_closed_list(log.latest(name).take(by_start)))
        return cls(tuple(activities.categories), shares, commonest, tuple(closed))

    def lost_in(self, log: EventLog) -> list[str]:
        """The attributes that `log` lacks although cases like its own would have shown them."""
        absent = self.shares.keys() - {item.name for item in log.attributes}
        return [name for name in self.shares if name in absent and self.too_blank(name, 0, log)]

    def too_blank(self, name: str, filled: int, log: EventLog) -> bool:
        """Whether cases like those of `log` would have had a value far more often than `filled`."""
        if name not in self.shares or 2 * filled >= log.case_count:
            return False
        rows = CategoryCoding(self.activities).rows(log.activities)
        by_event = np.array([*self.shares[name], min(self.shares[name])])[rows]
        by_case = np.maximum.reduceat(by_event, log.offsets[:-1])
        if filled:
            return bool(by_case.sum() >= max(_FEWEST_EXPECTED, 3 * filled))
        return bool(np.prod(1 - by_case) < _IMPLAUSIBLE)


def _is_closed_list(values: pd.Series) -> bool:
    """Unlike a customer, a month or a number of the case's own, which keep getting new values."""
    values = values.dropna()
    earlier, later = values.iloc[: len(values) // 2], values.iloc[len(values) // 2 :]
    usual = earlier.value_counts().loc[lambda counts: counts >= _FEWEST_USUAL].index
    return bool(later.isin(usual).mean() >= _CLOSED)


def first_values(log: EventLog, attribute: Attribute) -> pd.Series:
    """One for each case that has any, since a case's events are no independent evidence."""
    values = log.values(attribute)
    filled = np.flatnonzero(values.notna())
    if not log.per_case(attribute):
        filled = filled[np.diff(log.case_of_event[filled], prepend=-1) > 0]
    return values.take(filled)
