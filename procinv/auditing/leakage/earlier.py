"""An earlier export: a value that differs there for the same case was written afterwards."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.blanks import plain
from procinv.auditing.leakage.histories import Histories
from procinv.auditing.leakage.steps import StepFinder
from procinv.auditing.leakage.suspicion import Suspicion, any_of, percent
from procinv.core.errors import ProcinvError
from procinv.core.hindsight import Hindsight
from procinv.core.log import Attribute, EventLog, Flags, Ints


@dataclass(frozen=True, eq=False)
class _Changes:
    """Of one attribute, for each case that is in both exports."""

    changed: Flags
    old: "pd.Series[Any]"
    """The values that were replaced."""


@dataclass(frozen=True, eq=False)
class TwoExports:
    histories: Histories
    earlier: EventLog

    def __post_init__(self) -> None:
        (here, there), name = self._pairs, self.earlier.source or "The earlier export"
        if not len(here):
            raise ProcinvError(
                f"{name} has no case in common with this log, so there is nothing to compare. "
                "Give --earlier an older export of the same process, with the same case ids."
            )
        shrunk = self.histories.log.lengths[here] < self.earlier.lengths[there]
        if shrunk.sum() > max(self._went_on.sum(), thresholds.FEWEST_CHANGES):
            raise ProcinvError(
                f"{name} is the later export: {shrunk.sum():,} cases have more events there. "
                "Prepare that one, and give the older one to --earlier."
            )

    def judge(self, attribute: Attribute, likely: tuple[str, ...]) -> Suspicion | None:
        """`likely` are the steps that the later export alone suggests."""
        changes = self._changes.get(attribute.name)
        if changes is None or not (changed := changes.changed).any():
            return None
        shares = changes.old.value_counts(normalize=True, dropna=False)
        blank = plain(shares.index[0]) if shares.iloc[0] >= thresholds.USUAL_BLANK else None
        seen = f"differs from the earlier export in {changed.sum():,} of {len(changed):,} cases"
        if changed.sum() < thresholds.FEWEST_CHANGES:
            return Suspicion.of(seen, certain=False)
        # Many steps may lie between two exports, and then they all fit.
        steps = min(
            self._columns(likely),
            self._finder.steps_for(changed),
            key=lambda steps: (not steps, np.sum(self._finder.any_of(steps) != changed)),
        )
        between = self._finder.any_of(steps)
        is_usual = bool(changed.sum() >= thresholds.CHANGED_SHARE * self._went_on.sum())
        if between[changed].mean() < thresholds.CHANGED_BY_STEP:
            return Suspicion.of(seen, certain=is_usual, blank=blank)
        was_running = not likely and shares.iloc[0] < thresholds.USUAL_BLANK
        if was_running and np.sum(self._went_on != changed) <= np.sum(between != changed):
            # If all that went on have ended, the last step fits a running total too.
            seen = (
                f"has changed since the earlier export in {percent(changed[self._went_on].mean())} "
                f"of the {self._went_on.sum():,} cases that went on"
            )
            return Suspicion.of(seen, certain=is_usual)
        names, share = self.histories.names(steps), changed[between].mean()
        return Suspicion.of(
            f"has changed since the earlier export in {percent(share)} of the "
            f"{between.sum():,} cases that came to {any_of(names)} in between, and in "
            f"{percent(changed[~between].mean() if (~between).any() else 0)} of the others",
            certain=bool(share >= thresholds.CHANGED_SHARE),
            steps=names,
            blank=blank,
            at_repeat=self._is_rewritten(steps, changed),
        )

    def clears(self, attribute: Attribute, found: Hindsight) -> bool:
        """Whether the value stood there already in cases that came to its step only later."""
        changes = self._changes.get(attribute.name)
        if changes is None:
            return False
        # A file that differs in no value may be this export cut short, which shows nothing.
        if found.certain and not any(it.changed.any() for it in self._changes.values()):
            return False
        histories, tested = self.histories, self._went_on
        if found.steps:
            tested = self._finder.any_of(self._columns(found.steps))
        for field in histories.fields:  # a field that is blank to this day has shown nothing
            if field.attribute == attribute:
                tested = tested & ~field.blank_as(found.blank)[self._pairs[0]]
        return bool(
            tested.sum() >= (thresholds.FEWEST_OF_A_KIND if found.steps else thresholds.FEWEST_OPEN)
            and changes.changed[tested].mean() <= thresholds.USUAL_NOISE
        )

    def _columns(self, steps: tuple[str, ...]) -> list[int]:
        known = self.histories.activities
        return [known.index(name) for name in steps if name in known]

    @cached_property
    def _pairs(self) -> tuple[Ints, Ints]:
        """The cases that are in both: their places in the log, and in the earlier export."""
        ids = pd.Index(self.earlier.case_ids)
        there = np.flatnonzero(~ids.duplicated(keep=False))
        places = ids[there].get_indexer(pd.Index(self.histories.log.case_ids))
        return np.flatnonzero(places >= 0), there[places[places >= 0]]

    @cached_property
    def _counts_then(self) -> Ints:
        histories, earlier = self.histories, self.earlier.take(self._pairs[1])
        columns = pd.Index(histories.activities).get_indexer(earlier.activities.categories)
        counts = np.zeros((earlier.case_count, len(histories.activities) + 1), dtype=np.int64)
        np.add.at(counts, (earlier.case_of_event, columns[earlier.activities.codes]), 1)
        return counts[:, :-1]

    @cached_property
    def _went_on(self) -> Flags:
        here, there = self._pairs
        return self.histories.log.lengths[here] > self.earlier.lengths[there]

    @cached_property
    def _finder(self) -> StepFinder:
        """Over the activities that came in between."""
        histories, here = self.histories, self._pairs[0]
        count = len(histories.activities)
        between = histories.counts[here, :count] > self._counts_then
        return StepFinder(between, histories.moment_of_step[here, :count], count)

    def _is_rewritten(self, steps: list[int], changed: Flags) -> bool:
        had_it = self._counts_then[changed][:, steps].any(axis=1)
        return bool(had_it.mean() > thresholds.REWRITTEN)

    @cached_property
    def _changes(self) -> dict[str, _Changes]:
        log, (here, there) = self.histories.log, self._pairs
        known = {(item.name, item.kind): item for item in self.earlier.attributes}
        found = {}
        for attribute in log.attributes:
            if (old := known.get((attribute.name, attribute.kind))) is None:
                continue
            if attribute.level == "case" and attribute.name not in log.known_from:
                ends = self.earlier.offsets[1:][there] - 1
                now, then = log.values(attribute).iloc[here], self.earlier.visible(old).iloc[ends]
                pairs = np.arange(len(here))
            else:  # as each event shows it: a value that a later event brought is no change
                pairs, ours, theirs = self._events
                if attribute.level == "case":  # which of tied events brought it is not known
                    pairs, ours, theirs = (it[~self.histories.tied[ours]] for it in self._events)
                now, then = (
                    log.visible(attribute).iloc[ours],
                    self.earlier.visible(old).iloc[theirs],
                )
            differs = _differ(now, then)
            changed = np.bincount(pairs[differs], minlength=len(here)) > 0
            found[attribute.name] = _Changes(changed, then[differs])
        return found

    @cached_property
    def _events(self) -> tuple[Ints, Ints, Ints]:
        """The events that are in both: their pair of cases, and their place in each log."""
        tables = []
        for log, cases in zip((self.histories.log, self.earlier), self._pairs, strict=True):
            events = log.events_of(cases)
            table = pd.DataFrame(
                {
                    "pair": np.repeat(np.arange(len(cases)), log.lengths[cases]),
                    "activity": np.asarray(log.activities[events]),
                    "when": (log.positions if log.times is None else log.times)[events].view(int),
                }
            )
            tables.append(table.assign(event=events)[~table.duplicated(keep=False)])
        both = tables[0].merge(tables[1], on=["pair", "activity", "when"])
        return both["pair"].to_numpy(), both["event_x"].to_numpy(), both["event_y"].to_numpy()


def _differ(now: "pd.Series[Any]", then: "pd.Series[Any]") -> Flags:
    if now.dtype.kind == "f":
        return ~np.isclose(now.to_numpy(), then.to_numpy(), rtol=1e-9, atol=0, equal_nan=True)
    codes = pd.factorize(np.concatenate([now.to_numpy(dtype=object), then.to_numpy(dtype=object)]))[
        0
    ]
    return np.asarray(codes[: len(now)] != codes[len(now) :])
