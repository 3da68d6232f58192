"""What running cases tell: a value that is set in advance is there while its case still waits.

Each running case is compared with the closed cases that once stood after the same activity, and
had been silent for as long. So a value that makes cases slow is expected to be common among them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.cases import NEVER, CaseTable
from procinv.auditing.leakage.evidence import Timing
from procinv.auditing.leakage.thresholds import FEWEST_MATCHES, FEWEST_OF_A_KIND, ODDS, SLIPS
from procinv.core.log import Flags, Floats, Ints
from procinv.core.verdicts import Z95


@dataclass(frozen=True)
class Waiting:
    """The running cases that have not had a step yet."""

    cases: int = 0
    filled: int = 0
    expected: float = 0.0
    """How many would be filled if the value were set in advance."""
    timing: Timing = None


@dataclass(frozen=True, eq=False)
class RunningCases:
    table: CaseTable

    @cached_property
    def cases(self) -> Ints:
        """Those known to be open, and those guessed to be where some like cases went on."""
        log, cases = self.table.log, np.flatnonzero(self.table.open)
        is_last = log.positions + 1 == log.lengths[log.case_of_event]
        ended = self._shares(is_last, np.ones_like(is_last), cases)
        return cases[self.table.examples.known_open[cases] | (ended < thresholds.NEARLY_ALL)]

    def waiting_for(self, steps: list[int], filled: Flags) -> Waiting:
        """Weighs "written later" against "set in advance". Without steps, later is at the end."""
        table, log = self.table, self.table.log
        has = table.has_any(steps) if steps else ~table.open
        cases = self.cases[~has[self.cases]]
        if not len(cases) or not (has & filled).any():
            return Waiting()
        lacking, seen = filled[~table.open & ~has], filled[cases]
        noise = min((lacking.sum() + 1) / (len(lacking) + 1 / SLIPS), 0.5)
        moment = table.first_moment(steps)[log.case_of_event]
        # Only the last of tied events is a state in which an export can find a case.
        before = np.append(np.diff(table.moments) > 0, False) & (table.moments < moment)
        chances = self._shares((filled & has)[log.case_of_event], before, cases)
        chances *= self._still_in_use(filled, has | ~table.open, cases)
        in_advance = noise + thresholds.STILL_RUNNING * chances * (1 - noise)
        odds = np.log(np.where(seen, noise / in_advance, (1 - noise) / (1 - in_advance))).sum()
        count, slips, expected = int(seen.sum()), noise * len(cases), float(chances.sum())
        is_beyond_slips = count > 0 and special.pdtrc(count - 1, slips) <= 1 / ODDS
        timing: Timing = None
        if odds >= np.log(ODDS) and (count <= thresholds.SELDOM * expected or not is_beyond_slips):
            timing = "later"
        elif is_beyond_slips and count - slips >= thresholds.OFTEN * expected:
            timing = "in advance"
        return Waiting(len(cases), count, expected, timing)

    def writers(self, step: int, filled: Flags) -> tuple[int, int]:
        """The first and last step that may fill these cases in, of `step` and those that follow it.

        Cases that stand between two steps show which it is. Without them, either may be.
        """
        table, past = self.table, self.cases[self.table.has_step[self.cases, step]]
        has, closed = table.has_step, table.has_step[:, step] & ~table.open
        if not len(moments := table.moment_of_step[closed & filled]):
            return step, step
        follows = (moments != NEVER) & (moments > moments[:, [step]])
        later = np.flatnonzero(follows.mean(axis=0) >= 1 - SLIPS)
        later = later[np.median(moments[:, later], axis=0).argsort(kind="stable")]
        rate = min(filled[closed].mean(), 1 - SLIPS)
        odds = np.log(np.where(filled[past], SLIPS / rate, (1 - SLIPS) / (1 - rate)))
        odds = odds @ ~has[past][:, later]
        if odds.max(initial=0) >= 2 * np.log(ODDS):  # two slips must not be enough
            return self.writers(int(later[np.isclose(odds, odds.max())][0]), filled)
        others, between = ~table.open & ~closed, ~has[has[:, step] & filled][:, later]
        is_alike = has[others][:, later].sum(axis=0) <= SLIPS * min(closed.sum(), others.sum())
        is_cleared = between.sum(axis=0) > FEWEST_OF_A_KIND / 2
        is_first = later < len(table.activities)  # a model can wait for no repeat
        return step, int([step, *later[is_alike & is_first & ~is_cleared]][-1])

    def hold_as_usual(self, codes: Ints) -> Timing:
        """In advance if running cases hold these values as often as like closed ones did."""
        common = np.flatnonzero(np.bincount(codes + 1)[1:] >= thresholds.SELDOM * len(codes))
        held = []
        for value in (self.waiting_for([], codes == code) for code in common):
            if (expected := value.expected) >= FEWEST_OF_A_KIND:
                least = min(thresholds.USUALLY * expected, expected - Z95 * np.sqrt(expected))
                held.append(value.timing == "in advance" and value.filled >= least)
        return "in advance" if len(held) > 1 and all(held) else None

    def _still_in_use(self, filled: Flags, settled: Flags, cases: Ints) -> float:
        """1, or less if the value has become rarer among cases as recent as these."""
        settled_cases = np.flatnonzero(settled)
        nearest = np.abs(settled_cases - np.median(cases)).argsort(kind="stable")
        peers = settled_cases[nearest[: max(thresholds.FEWEST_CASES, len(nearest) // 10)]]
        return min(1.0, float(filled[peers].mean() / filled[settled].mean()))

    def _shares(self, marked: Flags, among: Flags, cases: Ints) -> Floats:
        """Per open case, the share of `marked` events among those like its last one: events of
        closed cases, `among` the given, with the same activity and a silence at least as long."""
        past = self._past[among[self._past]]
        keys, asked = self._states[past], self._states[self.table.log.offsets[cases + 1] - 1]
        first, end = (keys.real.searchsorted(asked.real + more) for more in (0, 1))
        last = np.clip(keys.searchsorted(asked, side="right"), first + FEWEST_MATCHES, end)
        totals = np.append(0, np.cumsum(marked[past]))
        shares = (totals[last] - totals[first]) / np.maximum(last - first, 1)
        return np.where(end - first >= FEWEST_OF_A_KIND, shares, 0.0)

    @cached_property
    def _states(self) -> np.ndarray:
        """Per event, a complex number that sorts by activity, and then from the longest silence."""
        table, log = self.table, self.table.log
        until = np.roll(table.event_days, -1)
        until[log.offsets[1:] - 1] = table.export_day
        return np.asarray(log.activities.codes - 1j * np.nan_to_num(until - table.event_days))

    @cached_property
    def _past(self) -> Ints:
        events = np.flatnonzero(~self.table.open[self.table.log.case_of_event])
        return events[self._states[events].argsort(kind="stable")]
