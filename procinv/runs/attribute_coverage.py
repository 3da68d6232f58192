"""How often each attribute has a value, to tell a lost column from one not yet recorded."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from procinv.core.log import EventLog
from procinv.learning.features.coding import CategoryCoding

_IMPLAUSIBLE = 0.01


@dataclass(frozen=True)
class AttributeCoverage:
    activities: tuple[str, ...]
    shares: dict[str, tuple[float, ...]]
    """By attribute and activity: the share of training events at which a value was visible."""

    @classmethod
    def of(cls, log: EventLog, names: Collection[str]) -> "AttributeCoverage":
        activities = log.activities.remove_unused_categories()
        counts = np.bincount(activities.codes)
        visible = {
            item.name: np.bincount(activities.codes, log.visible(item).notna().to_numpy())
            for item in log.attributes
            if item.name in names
        }
        shares = {name: tuple((seen / counts).round(4).tolist()) for name, seen in visible.items()}
        return cls(tuple(activities.categories), shares)

    def lost_in(self, log: EventLog) -> list[str]:
        """The attributes that `log` lacks although cases like its own would have shown them."""
        present = {item.name for item in log.attributes}
        rows = CategoryCoding(self.activities).rows(log.activities)
        lost = []
        for name, shares in self.shares.items():
            if name not in present:
                by_event = np.array([*shares, min(shares)])[rows]
                by_case = np.maximum.reduceat(by_event, log.offsets[:-1])
                if np.prod(1 - by_case) < _IMPLAUSIBLE:
                    lost.append(name)
        return lost
