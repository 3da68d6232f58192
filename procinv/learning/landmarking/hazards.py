"""One target's landmark model: a hazard for each bin of time, and the chance of a yes in it.

A plain rule is a model of the same form, with a table in place of the trees.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from procinv.core.log import EventLog, Floats, Ints
from procinv.core.times import DAY
from procinv.learning.features.flat import Table
from procinv.learning.learners.base import Arrays
from procinv.learning.targets.residual import ResidualForecast, TimeDistribution

ACTIVITY, IDLE, AGE = 0, -2, -1
"""Columns of a table: the flat features come first, and the clock's last."""
_FURTHER_BINS, _GROWTH, _FURTHER_HAZARDS = 12, 1.5, (0.3, 0.9)
"""Beyond what the log can tell, bins grow by this factor and keep the last hazard, within these
bounds. That is a heavy tail, as waiting times have."""
_A_MONDAY = np.datetime64("1970-01-05", "us")


@dataclass(frozen=True, eq=False)
class BinRates:
    """The chance of a yes in each bin."""

    logits: Floats
    """Groups by bins."""
    trees: NDArray[np.uint8] | None = None
    """A packed booster, which adds to them."""

    def chances(self, table: Table, groups: Ints, index: int) -> Floats:
        logits = self.logits[groups, index]
        if self._booster is not None:
            logits = logits + self._booster.predict(table, raw_score=True, num_threads=1)
        return np.asarray(1 / (1 + np.exp(-logits)))

    @cached_property
    def _booster(self) -> Any:
        from procinv.learning.learners.boosting.library import unpacked  # late: not for `predict`

        return None if self.trees is None else unpacked(self.trees)


@dataclass(frozen=True, eq=False)
class HazardModel:
    edges: Floats
    rates: tuple[BinRates, ...]
    """Of being settled in a bin; then, if the target has one, of a yes among those that are."""
    column: int = ACTIVITY
    cuts: Floats = field(default_factory=lambda: np.empty(0))
    """Where a rule divides that column into groups."""

    def residual_forecast(
        self, flat: Table, log: EventLog, events: Ints, idle_days: Floats
    ) -> ResidualForecast:
        """`flat` has a row for each of `events`, the last of its case."""
        by_bin = []
        for index, span in enumerate(zip(self.edges[:-1], self.edges[1:], strict=True)):
            table = with_clock(flat, log, events, idle_days, *span)
            groups = np.searchsorted(self.cuts, table[:, self.column])
            by_bin.append([rates.chances(table, groups, index) for rates in self.rates])
        further = [by_bin[-1][0].clip(*_FURTHER_HAZARDS), *by_bin[-1][1:]]
        hazards, *yes = np.stack([*by_bin, *[further] * _FURTHER_BINS], axis=2)
        hazards[:, -1] = 1
        edges = np.append(self.edges, self.edges[-1] * _GROWTH ** np.arange(1, _FURTHER_BINS + 1))
        settled = np.pad(1 - np.cumprod(1 - hazards, axis=1), ((0, 0), (1, 0)))
        time = TimeDistribution(np.broadcast_to(edges, settled.shape), settled)
        if not yes:
            return ResidualForecast(time)
        came = np.pad(np.cumsum(np.diff(settled) * yes[0], axis=1), ((0, 0), (1, 0)))
        residual = ResidualForecast(time, came[:, -1], replace(time, shares=came))
        if self.column == ACTIVITY:
            return residual
        # A team lead sorts by age or idle time itself, and not by its tenths.
        rising = (groups - groups.mean()) @ came[:, -1] >= 0
        return replace(residual, ranking=table[:, self.column] * (1 if rising else -1))

    def arrays(self) -> Arrays:
        arrays: Arrays = {"edges": self.edges, "cuts": self.cuts, "column": np.array([self.column])}
        for index, rates in enumerate(self.rates):
            arrays |= {} if rates.trees is None else {f"trees{index}": rates.trees}
        return arrays | {"logits": np.stack([rates.logits for rates in self.rates])}

    @classmethod
    def load(cls, arrays: Arrays) -> "HazardModel":
        tables = enumerate(arrays["logits"])
        rates = tuple(BinRates(logits, arrays.get(f"trees{index}")) for index, logits in tables)
        return cls(arrays["edges"], rates, int(arrays["column"][0]), arrays["cuts"])


def with_clock(
    flat: Table, log: EventLog, events: Ints, idle: Floats, start: Floats, stop: Floats
) -> Table:
    """With each landmark's idle time and age, and with its bin, from `start` to `stop` days on.

    Steps that follow after a fixed delay, or on a fixed weekday, show in where the bin lies. The
    date is left out: with it, one odd week just before the export would decide for all to come.
    """
    assert log.times is not None and log.start_times is not None
    now = (log.times[events] - _A_MONDAY) / DAY + idle
    age = (log.times[events] - log.start_times[log.case_of_event[events]]) / DAY + idle
    opens, closes = now + start, now + stop
    clock = (start, opens % 1, opens % 7, closes % 7, idle + stop, age + stop, idle, age)
    return np.hstack([flat, np.stack(np.broadcast_arrays(*clock), axis=1)], dtype=np.float32)
