"""An earlier export: a value that differs there for the same case was written afterwards."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.cases import CaseTable
from procinv.auditing.leakage.dependence import one_to_one
from procinv.auditing.leakage.evidence import Pattern, any_of, percent
from procinv.auditing.leakage.fillings import is_unset, plain
from procinv.auditing.leakage.steps import StepFinder
from procinv.auditing.leakage.thresholds import FEWEST_OF_A_KIND, NEARLY_ALL
from procinv.core.errors import ProcinvError
from procinv.core.log import Attribute, EventLog, Flags, Floats, Ints


def check_earlier(log: EventLog, earlier: EventLog) -> None:
    (here, there), name = _shared_cases(log, earlier), earlier.source or "The earlier export"
    if not len(here):
        raise ProcinvError(
            f"{name} has no case in common with this log, so there is nothing to compare. "
            "Give --earlier an older export of the same process, with the same case ids."
        )
    growth = log.lengths[here] - earlier.lengths[there]
    if np.sum(growth < 0) > max(int(np.sum(growth > 0)), FEWEST_OF_A_KIND):
        raise ProcinvError(
            f"{name} is the later export: {np.sum(growth < 0):,} cases have more events there. "
            "Prepare that one, and give the older one to --earlier."
        )


def _shared_cases(log: EventLog, earlier: EventLog) -> tuple[Ints, Ints]:
    """Their places in the log, and in the earlier export."""
    ids = pd.Index(earlier.case_ids)
    there = np.flatnonzero(~ids.duplicated(keep=False))
    places = ids[there].get_indexer(pd.Index(log.case_ids))
    return np.flatnonzero(places >= 0), there[places[places >= 0]]


@dataclass(frozen=True, eq=False)
class TwoExports:
    table: CaseTable
    earlier: EventLog

    def change(self, name: str, likely: Pattern | None) -> Pattern | None:
        """`likely` is what the later export alone suggests."""
        if name not in self._changes or not self._changes[name][0].any():
            return None
        (changed, old), went_on = self._changes[name], self._went_on
        shares = old.value_counts(normalize=True, dropna=False)
        blank = plain(shares.index[0])
        had_blank = shares.iloc[0] >= thresholds.USUALLY
        # A few changes may be corrections, unless they fill in what was blank.
        rate = 1.0 if had_blank and is_unset(blank) else changed.sum() / max(went_on.sum(), 1)
        if rate < thresholds.NOISE or changed.sum() < FEWEST_OF_A_KIND / 2:
            return None
        strong = bool(rate >= thresholds.SELDOM and changed.sum() >= FEWEST_OF_A_KIND)
        # Many steps may lie between two exports, and then they all fit.
        suggested = self.table.steps(likely.steps if likely else ())
        steps = min(
            suggested,
            self._finder.steps_for(changed),
            key=lambda steps: (not steps, np.sum(self._finder.any_of(steps) != changed)),
        )
        between, blank = self._finder.any_of(steps), blank if had_blank else None
        # A running total changes in every case that went on, so a step must fit better than that.
        is_total = np.sum(went_on != changed) <= np.sum(between != changed)
        if between[changed].mean() < NEARLY_ALL or (is_total and not (had_blank or suggested)):
            seen = f"differs from the earlier export in {changed.sum():,} of {len(changed):,} cases"
            return Pattern(seen, strong, blank=blank)
        names, share = self.table.names(steps), percent(changed[between].mean())
        seen = f"has changed since the earlier export in {share} of the {between.sum():,} cases"
        had_it = self._counts_then[changed][:, steps].any(axis=1).mean() > thresholds.SELDOM
        at_repeat = had_it or (likely is not None and likely.at_repeat and likely.strong)
        return Pattern(f"{seen} that came to {any_of(names)}", strong, names, blank, at_repeat)

    def clears(self, name: str, pattern: Pattern) -> bool:
        """Whether the value stood there already in cases that came to its step only later."""
        # A file that differs in no value may be this export cut short, which shows nothing.
        is_real = any(changed.any() for changed, _ in self._changes.values())
        if name not in self._changes or (pattern.strong and not is_real):
            return False
        steps = self.table.steps(pattern.steps)
        tested = self._finder.any_of(steps) if steps else self._went_on
        if field := self.table.fields.get(name):  # one that is blank to this day has shown nothing
            tested = tested & ~field.blank_as(pattern.blank)[self._pairs[0]]
        is_enough = tested.sum() >= (FEWEST_OF_A_KIND if steps else thresholds.FEWEST_MATCHES)
        return bool(is_enough and self._changes[name][0][tested].mean() <= thresholds.SLIPS)

    def unchanged(self) -> tuple[str, ...]:
        """The attributes that kept their value in enough cases that went on."""
        return tuple(name for name in self._changes if self.clears(name, Pattern("", strong=False)))

    @cached_property
    def _pairs(self) -> tuple[Ints, Ints]:
        return _shared_cases(self.table.log, self.earlier)

    @cached_property
    def _counts_then(self) -> np.ndarray:
        return self.table.counts_in(self.earlier)[self._pairs[1]]

    @cached_property
    def _went_on(self) -> Flags:
        return self.table.log.lengths[self._pairs[0]] > self.earlier.lengths[self._pairs[1]]

    @cached_property
    def _finder(self) -> StepFinder:
        """Over the activities that came in between."""
        table, here, count = self.table, self._pairs[0], len(self.table.activities)
        between = table.counts[here] > self._counts_then
        return StepFinder(between, table.moment_of_step[here, :count], count)

    @cached_property
    def _changes(self) -> dict[str, tuple[Flags, "pd.Series[Any]"]]:
        """By attribute: whether it changed in each case of both, and the values that it had."""
        kinds = {item.name: item.kind for item in self.earlier.attributes if len(self._pairs[0])}
        shared = (item for item in self.table.log.attributes if kinds.get(item.name) == item.kind)
        return {attribute.name: self._compare(attribute) for attribute in shared}

    def _compare(self, attribute: Attribute) -> tuple[Flags, "pd.Series[Any]"]:
        log, (here, there) = self.table.log, self._pairs
        if log.per_case(attribute) and attribute.name not in log.known_from:
            pairs, ours = np.arange(len(here)), log.offsets[here]
            theirs = self.earlier.offsets[there + 1] - 1
        else:  # as each event shows it: a value that a later event brought is no change
            is_sure = ~(self.table.tied[self._events[1]] & log.per_case(attribute))
            pairs, ours, theirs = self._events[:, is_sure]
        now, then = log.visible(attribute).iloc[ours], self.earlier.visible(attribute).iloc[theirs]
        differs = _differ(now, then)
        return np.bincount(pairs[differs], minlength=len(here)) > 0, then[differs]

    @cached_property
    def _events(self) -> Ints:
        """The events that are in both: their pair of cases, and their place in each log."""
        tables = []
        for log, cases in zip((self.table.log, self.earlier), self._pairs, strict=True):
            events = log.events_of(cases)
            keys = {
                "pair": np.repeat(np.arange(len(cases)), log.lengths[cases]),
                "activity": np.asarray(log.activities[events]),
                "when": (log.positions if log.times is None else log.times)[events].view(np.int64),
            }
            tables.append(
                pd.DataFrame(keys).assign(event=events).drop_duplicates([*keys], keep=False)
            )
        both = tables[0].merge(tables[1], on=["pair", "activity", "when"])
        return both[["pair", "event_x", "event_y"]].to_numpy(dtype=np.int64).T


def _differ(now: "pd.Series[Any]", then: "pd.Series[Any]") -> Flags:
    """Another rounding or spelling is no change, and nor is a new name for each of the values."""
    if now.dtype.kind in "fM":
        new, old = _as_numbers(now), _as_numbers(then)
        units = (86_400, 60, 1) if now.dtype.kind == "M" else 0.1 ** np.arange(7)
        unit = max(_resolution(new, units), _resolution(old, units))
        return ~np.isclose(new, old, rtol=1e-9, atol=0.999 * unit, equal_nan=True)
    codes, values = pd.factorize(
        np.concatenate([side.to_numpy(dtype=object) for side in (now, then)])
    )
    folded = pd.factorize(np.array([str(value).strip().casefold() for value in values]))[0]
    ours, theirs = np.split(np.append(folded, -1)[codes], 2)
    is_few = 1 < len(np.unique(ours)) <= len(ours) / FEWEST_OF_A_KIND
    is_renamed = is_few and ((ours < 0) == (theirs < 0)).all() and one_to_one(ours, theirs)
    return np.asarray((ours != theirs) & (not is_renamed))


def _as_numbers(values: "pd.Series[Any]") -> Floats:
    """Dates in seconds."""
    if values.dtype.kind == "M":
        values = (values - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    return values.to_numpy(dtype=float)


def _resolution(values: Floats, units: Iterable[float]) -> float:
    """The largest of the `units` that all values are rounded to. A single value shows none."""
    values = np.unique(values[np.isfinite(values)])
    fits = (unit for unit in units if np.abs(values / unit - np.round(values / unit)).max() < 1e-4)
    return next(fits, 0) if len(values) > 1 else 0
