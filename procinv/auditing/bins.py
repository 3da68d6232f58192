"""An attribute as a small number of bins, which is how its effect is counted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from procinv.auditing import thresholds
from procinv.core.log import Attribute, EventLog, Floats, Ints
from procinv.core.times import DAY

MISSING = 0


@dataclass(frozen=True, eq=False)
class Bins:
    codes: Ints
    """Per case or per event, as the attribute is. `MISSING` where it has no value."""
    conditions: tuple[str, ...]
    """Per bin, words for "this bin", or for a number "this bin or a higher one"."""
    ranks: Floats | None = None
    """For a number, each bin's place among its values, from 0 to 1."""

    def __len__(self) -> int:
        return len(self.conditions)

    @property
    def kernel(self) -> Floats | None:
        """How much each bin of a number borrows from each other, which smooths its effect."""
        if self.ranks is None:
            return None
        distances = (self.ranks[:, None] - self.ranks) / thresholds.BANDWIDTH
        return np.asarray(np.exp(-0.5 * distances**2))

    @property
    def members(self) -> Floats:
        """Bins by conditions: 1 where the bin meets the condition."""
        if self.ranks is None:
            return np.eye(len(self))
        members = np.tri(len(self))
        members[1:, MISSING] = 0
        return members

    def at_events(self, log: EventLog, attribute: Attribute) -> Ints:
        """The bin that a prediction after each event sees."""
        if attribute.level == "event":
            return self.codes
        codes = self.codes[log.case_of_event]
        if attribute.name in log.known_from:
            return np.where(log.visible(attribute).notna(), codes, MISSING)
        return codes


def numbers_of(log: EventLog, attribute: Attribute) -> Floats:
    """A number as it is; a date in days from its case's start or its event, as models read it."""
    column = log.values(attribute)
    if attribute.kind != "date":
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    dates = column.dt.tz_localize(None).to_numpy()
    origins = log.start_times if attribute.level == "case" else log.times
    return np.asarray((dates - (np.datetime64(0, "us") if origins is None else origins)) / DAY)


def bins_of(log: EventLog, attribute: Attribute, most: int) -> Bins:
    """A category's `most` commonest values, or the quantiles of a number or date."""
    if attribute.kind in ("category", "boolean"):
        return _commonest(attribute, log.values(attribute), most)
    values = numbers_of(log, attribute)
    filled = np.isfinite(values)
    ordered = np.sort(values[filled])
    lowest = np.unique(ordered)
    if len(lowest) > thresholds.BINS:
        quantiles = ordered[np.arange(thresholds.BINS) * len(ordered) // thresholds.BINS]
        # A value that fills a bin gets the bin to itself, as zero often does.
        crowded = quantiles[1:][quantiles[1:] == quantiles[:-1]]
        lowest = np.union1d(quantiles, lowest[np.isin(np.roll(lowest, 1), crowded)])
    codes = np.where(filled, np.searchsorted(lowest, values, side="right"), MISSING)
    sizes = np.bincount(codes, minlength=len(lowest) + 1)[1:]
    ranks = (np.cumsum(sizes) - sizes / 2) / max(len(ordered), 1)
    conditions = [_at_least(log, attribute, value) for value in lowest]
    if conditions:
        conditions[0] = f"a value for {attribute.name}"
    return Bins(codes, (f"a missing {attribute.name}", *conditions), np.append(-1.0, ranks))


def _commonest(attribute: Attribute, column: "pd.Series[Any]", most: int) -> Bins:
    codes, names = pd.factorize(column)
    sizes = np.bincount(codes[codes >= 0], minlength=len(names))
    kept = np.argsort(-sizes, kind="stable")[:most]
    kept = kept[sizes[kept] >= thresholds.FEWEST_OF_VALUE]
    bin_of = np.append(np.full(len(names), len(kept) + 1), MISSING)
    bin_of[kept] = np.arange(1, len(kept) + 1)
    words = [str(name).lower() if attribute.kind == "boolean" else name for name in names[kept]]
    conditions = (
        f"a missing {attribute.name}",
        *(f"{attribute.name} = {word}" for word in words),
        f"a rare value of {attribute.name}",
    )
    return Bins(bin_of[codes], conditions)


def _at_least(log: EventLog, attribute: Attribute, value: float) -> str:
    if attribute.kind != "date":
        return f"{attribute.name} ≥ {value:{',.0f' if 1e3 <= abs(value) < 1e15 else '.4g'}}"
    if log.times is None:
        return f"{attribute.name} from {np.datetime64(int(value), 'D')} on"
    origin = "the case's start" if attribute.level == "case" else "the event"
    days = abs(value)
    distance = f"{days:,.0f} days" if days >= 2 else f"{days * 24:.2g} hours"
    if value < 0:
        return f"{attribute.name} at most {distance} before {origin}"
    return f"{attribute.name} at least {distance} after {origin}"
