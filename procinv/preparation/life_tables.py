"""How long a silence means that a case has ended.

After each activity, a life table gives the hazard that a further event comes, by the time waited.
A case's last event counts as a wait that the end of the export censored. The hazards still ahead of
a silent case give the chance that it goes on, and it counts as ended once that is under one half.

What an activity means can depend on what came before: a trip's end closes a claim only if it has
been paid. So a small decision tree on the activities seen earlier gives each leaf its own table.
"""

from dataclasses import dataclass

import numpy as np

from procinv.core.log import EventLog, Flags, Floats, Ints

SECOND = np.timedelta64(1, "s")
_FIRST_BIN_SECONDS = 60
_BINS_PER_DOUBLING = 2
_FOLLOWED_SHARE, _BINS_BEYOND = 0.95, 4
"""A table ends this many bins beyond this share of its waits, which is four times as long."""
_CARRIED_CASES, _CARRIED_SHARE = 5, 0.15
"""A bin's hazard leans on that of the bin before, as on this many cases plus this share of the
censored ones. So where few have waited long, the hazard is carried on and does not drop to zero."""
_POOLED_CASES = 0.5
"""It also leans on the hazard over all activities, which matters for those that are new or rare."""

_FEWEST_IN_LEAF, _LEAST_GAIN = 10, 6.0


@dataclass(frozen=True, eq=False)
class Waits:
    """Per event, the wait for the next one, or after a case's `last` for the end of the export."""

    bins: Ints
    """On a logarithmic scale. -1 where the wait is not known."""
    last: Flags

    @classmethod
    def of(cls, log: EventLog, silences: Floats) -> "Waits":
        last = np.zeros(log.event_count, dtype=bool)
        last[log.offsets[1:] - 1] = True
        seconds = np.full(log.event_count, np.nan)
        if log.times is not None:
            seconds[:-1] = np.maximum(np.diff(log.times) / SECOND, 0)
        seconds[last] = silences
        bins = _BINS_PER_DOUBLING * np.log2(1 + seconds / _FIRST_BIN_SECONDS)
        return cls(np.nan_to_num(bins, nan=-1).astype(np.int64), last)

    def take(self, events: Ints) -> "Waits":
        return Waits(self.bins[events], self.last[events])

    def pooled_hazards(self) -> Floats:
        return self.hazards(np.zeros(self.bins.max() + _BINS_BEYOND + 1))

    def hazards(self, pooled: Floats) -> Floats:
        """Per bin, the chance that a case which has waited so long goes on within it."""
        followed, censored = (
            np.bincount(self.bins[(self.bins >= 0) & among], minlength=len(pooled))
            for among in (~self.last, self.last)
        )
        at_risk = np.cumsum((followed + censored)[::-1])[::-1] - censored / 2
        carried = _CARRIED_CASES + _CARRIED_SHARE * censored.sum()
        weights = at_risk + carried + _POOLED_CASES
        hazards = [0.0]
        for count, weight in zip(followed + _POOLED_CASES * pooled, weights, strict=True):
            hazards.append((count + carried * hazards[-1]) / weight)
        return np.array(hazards[1:])

    def chance_ended(self, pooled: Floats) -> Floats:
        """Per bin, the chance that a case which has been silent until its middle has ended."""
        hazards = self.hazards(pooled)
        groups = [bins for bins in (self.bins, self.bins[self.last]) if len(bins)]
        followed_until = max(int(np.quantile(bins, _FOLLOWED_SHARE)) for bins in groups)
        hazards[followed_until + _BINS_BEYOND + 1 :] = 0
        return np.asarray(np.cumprod(1 - hazards[::-1])[::-1] / np.sqrt(1 - hazards))

    def inactivity_timeout(self, chance_ended: Floats) -> float | None:
        """The seconds after which a case has more likely ended than not. None if none has."""
        first = int(np.sum(chance_ended <= 0.5))
        censored = self.bins[self.last]
        if not ((censored >= first) | (censored < 0)).any():
            return None
        return float(_FIRST_BIN_SECONDS * (2 ** (first / _BINS_PER_DOUBLING) - 1))


def best_fork(history: Flags, ended: Floats) -> int | None:
    """The column that tells most about which events ended their case, if it tells enough."""
    with_it, ended_with_it = history.sum(axis=0), ended[ended > 0] @ history[ended > 0]
    without = len(ended) - with_it
    gains = (
        _entropy(ended.sum(), len(ended))
        - _entropy(ended_with_it, with_it)
        - _entropy(ended.sum() - ended_with_it, without)
    )
    gains[np.minimum(with_it, without) < _FEWEST_IN_LEAF] = 0
    return int(gains.argmax()) if gains.max() >= _LEAST_GAIN else None


def _entropy(ended: Floats | float, events: Ints | int) -> Floats:
    share = np.clip(ended / np.maximum(events, 1), 1e-12, 1 - 1e-12)
    return np.asarray(-events * (share * np.log(share) + (1 - share) * np.log(1 - share)))
