"""What a later log shows of the cases that were open at an earlier moment. It never guesses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from procinv.core.examples import Examples
from procinv.core.log import Flags, Floats, Ints
from procinv.core.times import DAY, iso_time
from procinv.learning.evaluation.scores import Origin
from procinv.learning.landmarking.from_now import FromNow
from procinv.learning.targets.base import Target
from procinv.learning.targets.censoring import days_followed, days_until, last_events
from procinv.learning.targets.in_use import FollowUp
from procinv.learning.targets.remaining_time import RemainingTime
from procinv.learning.targets.residual import ResidualForecast
from procinv.preparation.open_cases import end_of_export

_SELDOM_ENDS = 0.1
_MOST_STALLED = 0.1


@dataclass(frozen=True, eq=False)
class LaterLog:
    """Each case has ended, is still running, or is undecided, where the log shows neither."""

    examples: Examples

    @cached_property
    def exported_at(self) -> np.datetime64:
        moment = end_of_export(self.examples.log)
        assert moment is not None
        return moment

    @cached_property
    def running(self) -> Flags:
        """By the file's word; or it stands at a step from which cases nearly always go on, and has
        waited no longer than another did there."""
        log, is_open = self.examples.log, self.examples.open_cases
        last, codes = last_events(log), log.activities.codes
        stands, size = codes[last], len(log.activities.categories)
        ended, went_on = (
            np.bincount(each, minlength=size) for each in (stands[~is_open], codes[~last])
        )
        longest = np.zeros(size)
        np.fmax.at(longest, codes, days_until(log, np.arange(log.event_count) + ~last))
        usual = (ended < _SELDOM_ENDS * (ended + went_on))[stands]
        usual &= days_followed(log)[last] <= longest[stands]
        return np.asarray(self.examples.known_open | (is_open & usual))

    @cached_property
    def without_guesses(self) -> Examples:
        """With every case that the log does not show to have ended left open."""
        examples = self.examples
        return examples.with_log(
            examples.log, (examples.open_cases | examples.stalled).astype(np.int8)
        )

    def cases_named(self, case_ids: Sequence[str]) -> Ints:
        """Their indices. The log must have them all."""
        index = pd.Series(np.arange(self.examples.log.case_count), self.examples.log.case_ids)
        return np.asarray(index[~index.index.duplicated()].loc[list(case_ids)], dtype=np.int64)

    def follow_up(
        self, target: Target, cases: Ints, moment: np.datetime64, horizon_days: float
    ) -> FollowUp:
        examples, log = self.without_guesses, self.examples.log
        assert log.times is not None and log.end_times is not None
        seen = np.maximum.reduceat((log.times <= moment) * log.positions, log.offsets[:-1])
        events, settled_by = (log.offsets[:-1] + seen)[cases], target.settled_by(examples)
        by = np.full(len(cases), -1) if settled_by is None else settled_by[events]
        silent_until = np.where(self.running, self.exported_at, log.end_times)[cases]
        days = (np.where(by >= 0, log.times[by], silent_until) - moment) / DAY
        asked = target.evaluation_mask(examples.with_log(log, np.ones(log.case_count, np.int8)))[
            events
        ]
        followed = float((self.exported_at - moment) / DAY)
        # Of a case without a later event, the log seldom shows whether it was running at all.
        settled = (by >= 0) & ((days > 0) | self.examples.known_ended[cases])
        truth, days = target.truth(examples), np.nan_to_num(days).clip(min=0)
        return FollowUp(truth, events, asked, days, settled, followed, horizon_days)

    def finished(self, moment: np.datetime64, weeks: int) -> "pd.Series[int]":
        """By week from 1, the cases that ended in it. A week is left out if it has not passed, or
        if so many cases stalled in it that the number is in doubt."""
        ends = self.examples.log.end_times
        assert ends is not None
        passed = range(1, min(weeks, int((self.exported_at - moment) / (7 * DAY))) + 1)
        ahead = pd.Series(np.ceil((ends - moment) / (7 * DAY)))
        ended, stalled = (
            ahead[cases].value_counts().reindex(passed, fill_value=0)
            for cases in (~self.without_guesses.open_cases, self.examples.stalled)
        )
        return ended[stalled <= _MOST_STALLED * ended + 1]

    def compared(
        self,
        now: FromNow,
        target: Target,
        said: Mapping[str, ResidualForecast],
        horizon_days: float,
    ) -> dict[str, pd.DataFrame]:
        """For each forecast of the cases of `now`: what it said and what came, by case here."""
        cases = self.cases_named(now.case_ids)
        follow_up = self.follow_up(target, cases, now.moment, horizon_days)
        tables = {name: target.compared(said[name], follow_up) for name in said}
        return {name: table.set_axis(cases[table.index]) for name, table in tables.items()}

    def origin_of(self, now: FromNow, horizon_days: float) -> Origin | None:
        """None if no case was open, or if too few had ended to forecast from."""
        if not len(now.cases) or (remaining := now.remaining()) is None:
            return None
        cases = self.cases_named(now.case_ids)
        return self.origin(cases, now.moment, horizon_days, remaining.within(horizon_days))

    def origin(
        self, cases: Ints, moment: np.datetime64, horizon_days: float, done_chances: Floats
    ) -> Origin:
        """Of the `cases` that were open at `moment`, each with its chance of being done in time."""
        later = self.follow_up(RemainingTime(), cases, moment, horizon_days)
        done = later.settled & (later.days <= horizon_days)
        undecided = ~later.settled & (later.days < horizon_days)
        said = round(float(done_chances.sum()), 2)
        return Origin(iso_time(moment), len(cases), said, int(done.sum()), int(undecided.sum()))
