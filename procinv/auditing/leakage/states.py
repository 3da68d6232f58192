"""Fields that hold the state in which the export found the case."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.cases import CaseTable, Field
from procinv.auditing.leakage.dependence import Pairs, correlation, dependence, neighbours, shuffled
from procinv.auditing.leakage.evidence import Pattern, percent
from procinv.auditing.leakage.facts import DURATION, LAST, Facts
from procinv.auditing.leakage.thresholds import FEWEST_OF_A_KIND, OFTEN, SLIPS
from procinv.core.log import Flags, Ints
from procinv.core.wording import quoted


@dataclass(frozen=True, eq=False)
class StateCheck:
    facts: Facts

    def patterns(self, field: Field) -> Iterator[Pattern]:
        """A status goes with the date of a case's last event. An honest value goes at most with
        that of its first, as when a new product was brought in."""
        by_end, by_start = self._by_time
        is_many = len(field.values) > thresholds.FEW_STATES
        column = field.ranks if is_many and field.has_order else field.codes
        rows = shuffled(by_end[0])
        score = dependence(column, by_end, by_start, *self.facts.alike(field, rows))
        if score >= (0.5 if is_many else OFTEN):
            seen = "follows the date of the case's last event, more than that of its first"
            yield Pattern(seen, score >= thresholds.USUALLY, score=score)
        if field in self._phases:
            yield self._phases[field]
        if not is_many and field.empty.mean() <= SLIPS and self._phases and len(rows) >= 10:
            yield from self._with_phase(field)

    def timed(self, field: Field) -> Iterator[Pattern]:
        """Cases that come to a step at the same time hold the same value: the clerk of that hour,
        or the setting of that month. A cause of delay goes with the time until the step instead."""
        for words, (pairs, *known) in self._by_step_time.items():
            if dependence(field.codes, pairs, *known) < thresholds.SAME_TIME:
                continue
            known += self.facts.alike(field, shuffled(pairs[0]))
            score = dependence(field.codes, pairs, *known)
            changes = np.count_nonzero(np.diff(field.codes[pairs[0]])) / max(1 - score, SLIPS)
            if score >= thresholds.SAME_TIME and score * np.sqrt(changes) >= thresholds.SIGMAS:
                seen = f"follows the time of {words}, more than that of the case's start"
                timing = self.facts.running.hold_as_usual(field.codes)
                yield Pattern(seen, strong=False, timing=timing, score=score)

    @cached_property
    def _by_step_time(self) -> dict[str, list[Pairs]]:
        table, found = self.facts.table, {}
        days = np.append(table.event_days, np.nan)[table.last_event]
        counts = (days > table.starts[:, None]).sum(axis=0)
        for step in np.argsort(-counts, kind="stable")[: thresholds.SHORTLIST]:
            if counts[step] >= OFTEN * len(days):
                time = days[:, step]
                rows = shuffled(np.flatnonzero(time > table.starts))
                first, second = neighbours(rows, time)
                apart = time[first] != time[second]  # cases that share an event share much else
                known = (neighbours(rows, by) for by in (table.starts, time - table.starts))
                found[quoted([table.activities[step]])] = [(first[apart], second[apart]), *known]
        return found

    def _with_phase(self, field: Field) -> Iterator[Pattern]:
        """Where cases are too short to tell their two dates apart, a status shows in two ways:
        old cases hold another value than recent ones, and it goes with the case's phase."""
        table, by_end = self.facts.table, self._by_time[0][0]
        held = 1.0 * (field.codes == 0)
        with_end, with_start = (abs(correlation(held, days)) for days in (table.ends, table.starts))
        oldest, *_, latest = (held[cases].mean() for cases in np.array_split(by_end, 10))
        if not (abs(latest - oldest) >= 0.5 and with_end + SLIPS >= with_start):
            return
        rows, tenth = shuffled(by_end), 10 * table.ends.argsort().argsort() // len(held)
        same_time = neighbours(rows, within=tenth)
        for phase, pattern in self._phases.items():
            if pattern.strong and phase is not field:
                same_phase = neighbours(rows, within=tenth + 10 * phase.codes)
                if dependence(field.codes, same_phase, same_time) >= thresholds.NOISE:
                    seen = f"goes with the date of the last event, and with {quoted([phase.name])}"
                    yield Pattern(f"{seen}, the case's phase", strong=True)

    def lagging(self, field: Field) -> Iterator[Pattern]:
        """Values that go with long cases, and that the youngest cases have not got yet.

        All cases of an age count, open or not, so a value that makes cases slow is as common among
        the youngest as it was before.
        """
        rows, cohorts, bins = self.facts.rows, self._cohorts, field.bins
        if len(cohorts) < FEWEST_OF_A_KIND or self.facts.table.open[cohorts[0]].mean() < OFTEN:
            return
        if dependence(bins, self._by_time[1], neighbours(rows)) > 0.5:
            return  # it marks the date, and of the latest cases only quick ones have closed
        # How long a closed case was, in time and events; and how long each case's value foretells.
        extent = np.nan_to_num(np.array([*self.facts.ranks.values()]) - 0.5).sum(axis=0)[rows]
        sums, sizes = (np.bincount(bins[rows], each, bins.max() + 1) for each in (extent, None))
        foretold = (sums / np.maximum(sizes, 1))[bins]
        youngest, _, *older = foretold[cohorts].mean(axis=1)  # the second are young too
        spread = max(np.diff(older).std() / np.sqrt(2), foretold.std() / np.sqrt(cohorts.shape[1]))
        least = max(thresholds.STANDS_OUT * spread, thresholds.SELDOM * extent.std())
        if np.mean(older[:FEWEST_OF_A_KIND]) - youngest > least:
            seen = "has values that go with long cases, and the youngest cases seldom hold them yet"
            yield Pattern(seen, strong=False, timing="later")

    @cached_property
    def _phases(self) -> dict[Field, Pattern]:
        fields = self.facts.table.undated
        return {field: pattern for field in fields for pattern in self._phase(field)}

    def _phase(self, field: Field) -> Iterator[Pattern]:
        """Each value stands for an activity, and a case holds that of the latest.

        Two honest fields look similar. A type that picks a branch differs in that its cases never
        pass another value's activity; a level of approval, in that its cases all end alike.
        """
        table, count = self.facts.table, int(np.sum(field.sizes >= thresholds.FEWEST_FOR_A_RATE))
        if not 2 < count <= thresholds.FEW_VALUES or field.attribute.kind == "date":
            return
        cases = shuffled(np.flatnonzero(~field.empty & (field.codes < count)))
        alike = neighbours(cases, within=self.facts.labels[LAST])
        if (by_ending := dependence(field.codes, alike, neighbours(cases))) < OFTEN:
            return
        codes, moments = field.codes[cases], np.append(table.moments, -1)[table.last_event[cases]]
        markers = np.array([_marker(moments, codes == code) for code in range(count)])
        if len(set(markers) - {-1}) <= 2:
            return
        reached = np.where(markers >= 0, moments[:, markers], -1)
        own = reached[np.arange(len(cases)), codes]
        right = (reached.argmax(axis=1) == codes) & (own > 0)
        fit = (right.sum() - field.sizes[0]) / (len(cases) - field.sizes[0])
        passes = ((reached >= 0) & (reached < own[:, None])).any(axis=1).mean() >= OFTEN
        is_told, share = max(fit, by_ending) >= 0.5, right.mean()
        if share >= OFTEN and (passes or is_told):
            seen = f"names the latest of several activities in {percent(share)} of the cases"
            timing = self.facts.running.hold_as_usual(field.codes)
            yield Pattern(seen, passes and is_told, timing=timing)

    @cached_property
    def _by_time(self) -> list[Pairs]:
        """Neighbours by the date of the last event, and by that of the first."""
        table = self.facts.table
        rows = shuffled(np.arange(table.log.case_count))
        return [neighbours(rows, days) for days in (table.ends, table.starts)]

    @cached_property
    def _cohorts(self) -> Ints:
        """From the youngest back, rows of as many cases as start in half a usual duration."""
        table, usual = self.facts.table, pd.Series(self.facts.amounts[DURATION]).dropna().median()
        young = table.export_day - table.starts < usual / 2
        order = np.arange(table.log.case_count)[::-1]
        size = max(min(int(young.sum()), len(order) // 10), thresholds.FEWEST_MATCHES)
        return order[: len(order) - len(order) % size].reshape(-1, size)


def open_states(table: CaseTable) -> Iterator[tuple[str, Pattern]]:
    """For a log cut at a date, whose search leaves the open cases out and so sees no status vary.

    A case that is known to be open, and has no event after the cut, holds its value of that day.
    """
    cut_short = table.log.cut_short
    still_open = table.examples.known_open & (True if cut_short is None else ~cut_short)
    if still_open.sum() < thresholds.FEWEST_MATCHES:
        return
    for field in table.undated:
        is_shared = np.isin(field.codes[still_open], field.codes[~table.open]).any()
        if not is_shared and len(field.values) <= thresholds.FEW_VALUES:
            yield field.name, Pattern("has other values in open cases than in ended ones", True)


def _marker(moments: Ints, held: Flags) -> int:
    """The rarest activity that nearly all these cases have, the latest of equals; -1 if none."""
    usual = np.flatnonzero((moments[held] >= 0).mean(axis=0) >= thresholds.NEARLY_ALL)
    if not len(usual):
        return -1
    elsewhere = (moments[:, usual][~held] >= 0).sum(axis=0)
    alike = usual[elsewhere <= elsewhere.min() + SLIPS * len(held)]
    return int(alike[moments[:, alike][held].mean(axis=0).argmax()])
