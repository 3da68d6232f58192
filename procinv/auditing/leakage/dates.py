"""Dates that lie ahead of the event that shows them, and are no plan or deadline."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.cases import CaseTable
from procinv.auditing.leakage.dependence import correlation, ranks_of, shuffled
from procinv.auditing.leakage.evidence import Pattern, any_of, percent
from procinv.auditing.leakage.thresholds import FEWEST_MATCHES, NEARLY_ALL, SELDOM, SLIPS
from procinv.core.log import Attribute, Flags, Floats, Ints

_MOMENT = thresholds.SAME_MOMENT_MINUTES / (24 * 60)
_ZONE = thresholds.ZONE_HOURS / 24

Window = tuple[float, float]
"""From a date to the events that it may stand for, in days."""


def date_patterns(table: CaseTable, attribute: Attribute) -> Iterator[Pattern]:
    log = table.log
    column, events = log.values(attribute), np.arange(log.event_count)
    days, per_case = table.days(column.dt.tz_localize(None).to_numpy()), log.per_case(attribute)
    if per_case:
        position = np.minimum(log.known_from.get(attribute.name, 0), log.lengths - 1)
        events, codes = log.offsets[:-1] + position, pd.factorize(days, use_na_sentinel=False)[0]
        # A date that many cases share stands for none, or for the end of a year.
        days = np.where(np.bincount(codes)[codes] > max(2, SELDOM * column.count()), np.nan, days)
    usable = np.isfinite(days + table.event_days[events])
    if usable.sum() >= FEWEST_MATCHES:
        dates = _Dates(table, events[usable], days[usable], per_case)
        for pattern in dates.patterns():
            yield dates.with_step(pattern) if per_case else pattern


@dataclass(frozen=True, eq=False)
class _Dates:
    """The filled values of one attribute, with the event that first shows each."""

    table: CaseTable
    events: Ints
    days: Floats
    per_case: bool

    def patterns(self) -> Iterator[Pattern]:
        beyond, due = self._beyond_export
        if due >= thresholds.FEWEST_FOR_A_RATE and beyond <= SLIPS * due:
            seen = f"is never after the log's last day, as a plan would be in {due:,.0f} cases"
            yield Pattern(seen, strong=True)
        # A plan lies beyond the export too, but is not kept so closely.
        is_plan = beyond >= max(thresholds.FEWEST_OF_A_KIND, thresholds.OFTEN * due)
        exactly = self._on_events(self.distances > 2 * _MOMENT, (-_MOMENT, _MOMENT))
        share = max(exactly, self._on_events(self.ahead, self.window))
        unit, sure = ("day", NEARLY_ALL) if self.whole_days else ("time", thresholds.USUALLY)
        has_seconds = np.mean(self.seconds % 60 > 0) > 0.5
        strong = share >= sure or bool(has_seconds and exactly >= thresholds.NOISE)
        if strong or (share >= 0.5 and not is_plan):
            seen = f"is the {unit} of a later event {percent(share)} of the times it lies ahead"
            yield Pattern(seen, strong)
        # Deadlines by priority also follow the end somewhat, but they lie at a few set distances.
        distances = np.maximum(self.distances, 0)
        usual = pd.Series(np.ceil(distances)).value_counts(normalize=True)[: thresholds.FEW_STATES]
        bounds = thresholds.DATE_FOLLOWS if self.per_case else thresholds.NUMBER_FOLLOWS
        asked, sure = bounds if usual.sum() < NEARLY_ALL else thresholds.SETTLES
        left = self.table.ends[self.cases] - self.table.event_days[self.events]
        # A date without a time of day can only show in the cases that outlast their first day.
        left[self.table.open[self.cases] | (left < self.whole_days)] = np.nan
        stage = self.table.log.activities.codes[self.events].astype(np.int64)
        score = correlation(ranks_of(distances + 0 * left), ranks_of(left), stage)
        if score >= (sure if is_plan else asked):
            seen = f"follows the moment at which the case ends, with a correlation of {score:.2f}"
            yield Pattern(seen, score >= sure and beyond < FEWEST_MATCHES, score=score)

    def with_step(self, pattern: Pattern) -> Pattern:
        """Names the activity whose time the date is, if there is one."""
        table = self.table
        days = np.append(table.event_days, np.inf)
        gaps = [
            days[events[self.cases]] - self.days[:, None]
            for events in (table.first_event, table.last_event)
        ]
        for low, high in [self.window] if self.whole_days else [(-_MOMENT, _MOMENT), self.window]:
            first, last = ((gap >= low) & (gap <= high) for gap in gaps)
            shares = (first | last).mean(axis=0)
            if shares.max(initial=0) < thresholds.USUALLY:
                continue
            alike = np.flatnonzero(shares >= shares.max() - SLIPS)
            # Of activities on one day, the last: by then the date is sure to have been written.
            misses = np.abs(np.where(last, gaps[1], gaps[0])[:, alike] - high * self.whole_days)
            step = int(alike[np.median(misses, axis=0).argmin()])
            names, unit = table.names([step]), "day" if self.whole_days else "time"
            seen = f"is the {unit} of {any_of(names)} in {percent(shares[step])} of the cases"
            rewritten = bool(shares[step] - first[:, step].mean() > SELDOM)
            return replace(pattern, seen=seen, steps=names, at_repeat=rewritten)
        return pattern

    @cached_property
    def cases(self) -> Ints:
        return self.table.log.case_of_event[self.events]

    @cached_property
    def distances(self) -> Floats:
        return self.days - self.table.event_days[self.events]

    @cached_property
    def seconds(self) -> Ints:
        return np.asarray(np.round(self.days % 1 * 86_400), dtype=np.int64)

    @cached_property
    def whole_days(self) -> bool:
        """Midnight in some zone, with or without daylight saving time."""
        return bool(np.sort(np.bincount(self.seconds))[-2:].sum() >= NEARLY_ALL * len(self.days))

    @property
    def window(self) -> Window:
        return -_ZONE, _ZONE + self.whole_days

    @cached_property
    def ahead(self) -> Flags:
        """Those that cannot stand for the event that shows them."""
        return self.distances > 2 * _ZONE

    @cached_property
    def _beyond_export(self) -> tuple[int, float]:
        """The cases with a date beyond the export, and how many if any date had any distance."""
        export = self.table.export_day + _ZONE
        left = np.maximum(export - self.table.event_days[self.events], 0) + 1
        chances = 1 - np.sort(self.distances).searchsorted(left, side="right") / len(left)
        beyond = (self.days > export) & self.ahead
        # A date after the export may be that of a stray event.
        beyond[beyond] = ~self._hits(self.cases[beyond], self.days[beyond], self.window)
        due = pd.Series(chances).groupby(self.cases).max().sum()
        return len(np.unique(self.cases[beyond])), float(due)

    def _on_events(self, chosen: Flags, window: Window) -> float:
        """The share of these that fall on an event of their case; 0 if chance would do that."""
        chosen = chosen & (self.days <= self.table.export_day)
        if chosen.sum() < max(FEWEST_MATCHES, thresholds.NOISE * len(chosen)):
            return 0.0
        distances = self.distances[chosen]
        hits, by_chance = (
            self._hits(self.cases[chosen], self.days[chosen] - distances + ahead, window).sum()
            for ahead in (distances, distances[shuffled(np.arange(len(distances)))])
        )
        is_real = hits >= max(FEWEST_MATCHES, thresholds.STANDS_OUT * by_chance)
        return float(hits / len(distances)) if is_real else 0.0

    def _hits(self, cases: Ints, days: Floats, window: Window) -> Flags:
        low, high = (self._timeline.searchsorted(cases + 1j * (days + edge)) for edge in window)
        return np.asarray(high > low)

    @cached_property
    def _timeline(self) -> np.ndarray:
        """The events as complex numbers, which sort by case and then by time."""
        known = np.isfinite(self.table.event_days)
        return np.sort(self.table.log.case_of_event[known] + 1j * self.table.event_days[known])
