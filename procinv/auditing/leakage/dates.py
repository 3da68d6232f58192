"""Dates that lie ahead of the event that shows them, and are no plan or deadline."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.histories import Histories
from procinv.auditing.leakage.suspicion import Suspicion, any_of, percent
from procinv.core.log import Attribute, Flags, Floats, Ints

_MOMENT = thresholds.SAME_MOMENT_MINUTES / (24 * 60)
_ZONE = thresholds.ZONE_HOURS / 24


@dataclass(frozen=True, eq=False)
class _Dates:
    """The filled values of one attribute. All times are days since the log's first event."""

    histories: Histories
    cases: Ints
    days: Floats
    shown: Floats
    """When the file first shows each."""
    whole_days: bool
    has_seconds: bool

    @property
    def window(self) -> tuple[float, float]:
        """From a date to the events that it may stand for."""
        return -_ZONE, _ZONE + self.whole_days

    @cached_property
    def ahead(self) -> Flags:
        """Those that cannot stand for the event that shows them."""
        return self.days + 2 * self.window[0] > self.shown

    @cached_property
    def is_at_set_distances(self) -> bool:
        distances = (self.days - self.shown)[self.ahead]
        shares = pd.Series(np.ceil(distances) if self.whole_days else (24 * distances).round())
        commonest = shares.value_counts(normalize=True).iloc[: thresholds.SET_DISTANCES]
        return bool(commonest.sum() >= thresholds.AT_SET_DISTANCES)

    def on_events(self, chosen: Flags, window: tuple[float, float]) -> float:
        """The share of these that fall on an event of their case; 0 if chance would do that."""
        if chosen.sum() < thresholds.FEWEST_MATCHES:
            return 0.0
        cases, shown = self.cases[chosen], self.shown[chosen]
        distances = self.days[chosen] - shown
        dealt = np.random.default_rng(0).permutation(distances)
        hits, by_chance = (self._hits(cases, shown + it, window) for it in (distances, dealt))
        is_real = hits >= max(thresholds.FEWEST_MATCHES, thresholds.BEYOND_CHANCE * by_chance)
        return float(hits / len(cases)) if is_real else 0.0

    def _hits(self, cases: Ints, days: Floats, window: tuple[float, float]) -> int:
        # A complex number sorts by its real part first: here by case, then by time.
        events = self._events
        low, high = (events.searchsorted(cases + 1j * (days + edge)) for edge in window)
        return int(np.count_nonzero(high > low))

    @cached_property
    def _events(self) -> np.ndarray:
        days = self.histories.event_days
        known = np.isfinite(days)
        return np.sort(self.histories.log.case_of_event[known] + 1j * days[known])


def judge_date(histories: Histories, attribute: Attribute) -> Suspicion | None:
    if attribute.kind != "date" or histories.export is None:
        return None
    dates = _dates_of(histories, attribute)
    if len(dates.cases) < thresholds.FEWEST_MATCHES:
        return None
    after_export, due = _after_export(dates)
    is_plan = after_export >= max(thresholds.FEWEST_CHANGES, thresholds.SEEN_IN_ADVANCE * due)
    found = _on_later_events(dates, is_plan=is_plan)
    if due >= thresholds.DUE_AFTER_EXPORT and after_export <= thresholds.STRAY_DATES * due:
        seen = (
            f"lies ahead in {percent(dates.ahead.mean())} of the {attribute.level}s that have it, "
            f"yet never after the log's last day, as a plan would in about {due:,.0f} cases"
        )
        found = Suspicion.of(seen, certain=True)
    return _with_step(dates, found) if found and attribute.level == "case" else found


def _dates_of(histories: Histories, attribute: Attribute) -> _Dates:
    log = histories.log
    values = log.values(attribute)
    events = np.arange(log.event_count)
    if attribute.level == "case":
        position = np.minimum(log.known_from.get(attribute.name, 0), log.lengths - 1)
        events = log.offsets[:-1] + position
    days, shown = histories.days(values), histories.event_days[events]
    usable = np.isfinite(days + shown)
    if usable.any() and attribute.level == "case":  # a date such as 9999-12-31 stands for none
        usable &= _cases_with_same(days) <= max(2, thresholds.SHARED_DATE * usable.sum())
    filled = values[usable].dt
    # Midnight in some zone, with or without daylight saving time.
    clocks = (filled.hour * 3600 + filled.minute * 60 + filled.second).value_counts(normalize=True)
    return _Dates(
        histories,
        log.case_of_event[events][usable],
        days[usable],
        shown[usable],
        whole_days=bool(clocks.iloc[:2].sum() >= thresholds.AT_SET_DISTANCES),
        has_seconds=bool(usable.any() and (filled.second > 0).mean() > 0.5),
    )


def _cases_with_same(days: Floats) -> Ints:
    codes = pd.factorize(days, use_na_sentinel=False)[0]
    return np.bincount(codes)[codes]


def _after_export(dates: _Dates) -> tuple[int, float]:
    """The cases with a date beyond the export, and how many if any date had any distance."""
    histories = dates.histories
    export = histories.days(pd.Series([histories.export]).dt.tz_localize("UTC"))[0] + _ZONE
    latest = max(export, np.nanmax(histories.event_days) + _ZONE)
    distances = np.sort(dates.days - dates.shown)
    left = np.maximum(export - dates.shown, 0) + 1
    chances = pd.Series(1 - distances.searchsorted(left, side="right") / len(distances))
    due = chances.groupby(dates.cases).max().sum()
    # A date between the two may be that of a stray event, so it counts for neither side.
    beyond = (dates.days > export) & dates.ahead
    if beyond.any() and dates.on_events(beyond, dates.window) >= thresholds.NEAR_EVENTS:
        beyond &= dates.days > latest
    return len(np.unique(dates.cases[beyond])), float(due)


def _on_later_events(dates: _Dates, *, is_plan: bool) -> Suspicion | None:
    later = dates.days - dates.shown > 2 * _MOMENT
    exactly = 0.0
    if not dates.whole_days and later.mean() >= thresholds.AHEAD_SHARE:
        exactly = dates.on_events(later, (-_MOMENT, _MOMENT))
    enough = thresholds.ON_EVENTS_EXACTLY if dates.has_seconds else thresholds.ON_EVENT_DAYS
    if exactly >= enough and (dates.has_seconds or not is_plan):
        share, certain = exactly, True
    elif dates.ahead.mean() >= thresholds.AHEAD_SHARE:
        share = dates.on_events(dates.ahead, dates.window)
        enough = thresholds.ON_EVENT_DAYS if dates.whole_days else thresholds.ON_EVENTS
        certain = share >= enough and not is_plan
        if share < (enough if is_plan else thresholds.NEAR_EVENTS):
            return None
    else:
        return None
    if dates.ahead.any() and dates.is_at_set_distances and is_plan:
        return None
    unit = "day" if dates.whole_days else "time"
    seen = f"is the {unit} of a later event of the case {percent(share)} of the times it lies ahead"
    return Suspicion.of(seen, certain=certain)


def _with_step(dates: _Dates, found: Suspicion) -> Suspicion:
    """Names the activity whose time the date is, if there is one."""
    histories = dates.histories
    if not histories.activities:
        return found
    gaps = [
        np.where(events >= 0, histories.event_days[events] - dates.days[:, None], np.inf)
        for events in (histories.first_event[dates.cases], histories.last_event[dates.cases])
    ]
    windows = [dates.window] if dates.whole_days else [(-_MOMENT, _MOMENT), dates.window]
    # Of activities on one day, the last: by then the date is sure to have been written.
    aim = dates.window[1] if dates.whole_days else 0
    for low, high in windows:
        first, last = ((gap >= low) & (gap <= high) for gap in gaps)
        shares = (first | last).mean(axis=0)
        if shares.max() < thresholds.ON_EVENTS:
            continue
        alike = np.flatnonzero(shares >= shares.max() - thresholds.SAME_STEP_SHARE)
        misses = np.abs(np.where(last[:, alike], gaps[1][:, alike], gaps[0][:, alike]) - aim)
        step = int(alike[np.median(misses, axis=0).argmin()])
        names = histories.names([step])
        seen = (
            f"is the {'day' if dates.whole_days else 'time'} of {any_of(names)} in "
            f"{percent(shares[step])} of the cases that have it"
        )
        rewritten = shares[step] - first[:, step].mean() > thresholds.REWRITTEN
        return Suspicion.of(
            seen, certain=found.hindsight.certain, steps=names, at_repeat=bool(rewritten)
        )
    return found
