"""How many cases will start, finish and be open in each of the coming weeks.

The open cases finish as their forecasts say. New ones start at the rate of the last four weeks, and
finish as those of recent weeks did, by a life table over the weeks since their start.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.log import Flags, Floats, Ints
from procinv.core.times import DAY
from procinv.learning.landmarking.from_now import FromNow

WEEK = 7 * DAY
_RATE_WEEKS = 4
_HISTORY_WEEKS, _HALF_LIFE_WEEKS = 52, 8
_OLDEST = 26
"""Cases of this many weeks and more share one row of the life table."""
_PRIOR_CASES = 5
"""In a group's life table, that of all cases counts as much as this many of its own."""
_Z80 = 1.2816
_UNEXPLAINED = (0.6, 0.8, 0.9)
"""By weeks ahead: the share of the life table's past errors that the cases' forecasts leave."""
_LEAST_SWING = 0.1


class _Week(NamedTuple):
    """A past week's cases at risk: their weeks of age, whether they ended, and their groups."""

    cases: Ints
    age: Ints
    ended: Flags
    group_before: Ints
    group: Ints
    weight: float


@dataclass(frozen=True, eq=False)
class Flow:
    now: FromNow

    def weeks(self, count: int) -> pd.DataFrame:
        """A row for each week, with 80% intervals."""
        still, ahead = self._still_open(count), np.arange(1, count + 1)
        done, still = -np.diff(still, axis=0), still[1:]
        started = np.sum(self._begun_ago < _RATE_WEEKS) / self._rate_weeks
        # Of one new case a week: how many are open after each week, and how many finish in it.
        new_open = np.cumsum(_survival(self._hazards, count))
        new_done = 1 - np.diff(new_open, prepend=0)
        finished, open_ = done.sum(1) + started * new_done, still.sum(1) + started * new_open

        starts, ends = self._swings
        ends_by_week = ends * np.take(_UNEXPLAINED, ahead - 1, mode="clip")
        start_swing = np.square(starts * started)
        finished_variance = np.sum(done * (1 - done), axis=1) + started * new_done
        finished_variance += np.square(ends_by_week * finished) + start_swing * new_done**2 / ahead
        open_variance = np.sum(still * (1 - still), axis=1) + started * new_open
        # Where cases are quick, many finish in a week, and few are there to be held up.
        held_up = ends_by_week * np.minimum(finished, open_)
        open_variance += np.square(held_up) * ahead**0.5 + start_swing * new_open**1.5
        until = pd.DatetimeIndex(self.now.moment + ahead * WEEK, tz="UTC")
        counts = _with_interval("finished", finished, finished_variance)
        counts |= _with_interval("open", open_, open_variance)
        return pd.DataFrame({"until": until, "started": round(started, 2), **counts})

    def weeks_by_group(self, count: int, groups: Ints) -> pd.DataFrame:
        """`weeks`, shared out. The index is the group. `groups` number each case's group from 0, in
        a row for now and for each of some earlier weeks, since cases are handed on."""
        whole, size = self.weeks(count), groups.max() + 1
        earlier = zip(self._past_weeks(), groups[1:], groups, self._weights, strict=False)
        past = [
            _Week(cases, age, ended, before[cases], after[cases], weight)
            for (cases, age, ended), before, after, weight in earlier
        ]
        first = groups[0].copy()
        for week in past:
            first[week.cases[week.age == 0]] = week.group[week.age == 0]
        started = np.bincount(first, self._begun_ago < _RATE_WEEKS, size) / self._rate_weeks
        new = started[:, None] * self._survival_by_group(first, started, count)
        new = np.column_stack([started, new])
        own = groups[0, self.now.cases]
        still = self._still_open(count)
        old = np.column_stack([np.bincount(own, each, size) for each in still]).astype(float)

        moves, to_finish = (_handovers(past, size, ending) for ending in (False, True))

        def handed_on(counts: Floats) -> Floats:
            """Each column after one more week of handovers than the one before it."""
            for week in range(1, counts.shape[1]):
                counts[:, week:] = moves @ counts[:, week:]
            return counts

        old_done, new_done = -np.diff(old), -np.diff(new)
        new_done[:, 1:] = to_finish @ handed_on(new_done[:, 1:])
        means = {
            "finished": to_finish @ handed_on(old_done) + new_done.cumsum(axis=1),
            "open": handed_on(old)[:, 1:] + handed_on(new[:, 1:]).cumsum(axis=1),
        }
        table = whole.iloc[np.tile(np.arange(count), size)].set_axis(np.arange(size).repeat(count))
        columns = {"started": started.repeat(count).round(2)}
        for name, mean in means.items():
            ending = name == "finished"
            seen = [np.bincount(week.group[week.ended == ending], None, size) for week in past]
            wander = _wander(np.array(seen), self._weights, count, _RATE_WEEKS if ending else 1)
            spread = (whole[f"{name}_high"] - whole[f"{name}_low"]) / (2 * _Z80)
            of_whole = mean * (spread / whole[name].clip(lower=1)).to_numpy()
            variance = np.maximum(wander * mean.clip(min=0.5) + of_whole**2, mean)
            columns |= _with_interval(name, mean.ravel(), variance.ravel())
        return table.assign(**columns)

    def history(self, count: int = _HISTORY_WEEKS) -> pd.DataFrame:
        """Up to `count` whole weeks before now, the earliest first."""
        at_risk, ended = (each.sum(axis=1) for each in self._life_table)
        table = {
            "until": pd.DatetimeIndex(self.now.moment - np.arange(len(ended)) * WEEK, tz="UTC"),
            "started": self._life_table[0][:, 0],
            "finished": ended,
            "open": at_risk - ended,
        }
        return pd.DataFrame(table).head(count)[::-1].reset_index(drop=True)

    @property
    def recent_rate(self) -> float:
        """The baseline: the cases finished a week, in the last four."""
        return float((self._ended_ago < _RATE_WEEKS).sum() / self._rate_weeks)

    @cached_property
    def _begun_ago(self) -> Floats:
        """Per case, in weeks. NaN for one without times."""
        return np.asarray((self.now.moment - self.now.whole.log.start_times) / WEEK).clip(min=0)

    @cached_property
    def _ended_ago(self) -> Floats:
        whole = self.now.whole
        weeks = np.asarray((self.now.moment - whole.log.end_times) / WEEK).clip(min=0)
        return np.where(whole.open_cases, np.nan, weeks)

    @cached_property
    def _rate_weeks(self) -> float:
        return float(np.clip(np.nanmax(self._begun_ago), 1 / 7, _RATE_WEEKS))

    def _still_open(self, count: int) -> Floats:
        """Weeks from 0, by the open cases: the chance of being open then."""
        if (remaining := self.now.remaining()) is None:
            raise ProcinvError(
                "Too few cases have ended to forecast the backlog. Train on a longer export."
            )
        later = [1 - remaining.within(7.0 * week) for week in range(1, count + 1)]
        return np.stack([np.ones(len(self.now.cases)), *later])

    def _survival_by_group(self, groups: Ints, starts: Floats, count: int) -> Floats:
        """Groups by weeks: the open share of a week's new cases. The groups add up to the whole."""
        at_risk, ends = np.zeros((2, len(starts), _OLDEST + 1))
        for weight, (cases, age, ended) in zip(self._weights, self._past_weeks(), strict=True):
            np.add.at(at_risk, (groups[cases], age), weight)
            np.add.at(ends, (groups[cases], age), weight * ended)
        hazards = (ends + _PRIOR_CASES * self._hazards) / (at_risk + _PRIOR_CASES)
        own, whole = _survival(hazards, count), _survival(self._hazards, count)
        mean = starts @ own / starts.sum() if starts.any() else whole
        # Only shrinking the open share, or else the ended one, keeps both between 0 and 1.
        with np.errstate(divide="ignore", invalid="ignore"):
            lowered, raised = own * whole / mean, 1 - (1 - own) * (1 - whole) / (1 - mean)
        return np.asarray(np.select([mean > whole, mean < whole], [lowered, raised], own))

    @cached_property
    def _life_table(self) -> tuple[Ints, Ints]:
        """Past weeks, the latest first, by weeks of age: the cases at risk, and those ended."""
        at_risk, ends = [], []
        for _, age, ended in self._past_weeks():
            at_risk.append(np.bincount(age, minlength=_OLDEST + 1))
            ends.append(np.bincount(age[ended], minlength=_OLDEST + 1))
        return np.array(at_risk), np.array(ends)

    def _past_weeks(self) -> Iterator[tuple[Ints, Ints, Flags]]:
        """The latest first: the cases at risk, their weeks of age, and whether they ended then."""
        begun, ended = np.floor(self._begun_ago), np.nan_to_num(np.floor(self._ended_ago), nan=-1)
        for week in range(int(np.clip(np.nanmax(self._begun_ago), 1, _HISTORY_WEEKS))):
            cases = np.flatnonzero((begun >= week) & (ended <= week))
            age = np.minimum(begun[cases] - week, _OLDEST).astype(np.int64)
            yield cases, age, ended[cases] == week

    @cached_property
    def _weights(self) -> Floats:
        return 0.5 ** (np.arange(len(self._life_table[0])) / _HALF_LIFE_WEEKS)

    @cached_property
    def _hazards(self) -> Floats:
        at_risk, ends = (self._weights @ each for each in self._life_table)
        return np.asarray((ends + ends.sum() / max(at_risk.sum(), 1)) / (at_risk + 1))

    @cached_property
    def _swings(self) -> tuple[float, float]:
        """How far a week's starts and ends have been off beyond chance, as shares of their number.
        Holidays and batches move all cases at once, so this does not shrink with more of them."""
        at_risk, ends = self._life_table

        def swing(counts: Ints, expected: Floats) -> float:
            told = np.isfinite(expected)
            weights, counts, expected = self._weights[told], counts[told], expected[told]
            # From the mean absolute error, so that one odd week does not rule.
            spread = np.sqrt(np.pi / 2) * (weights @ np.abs(counts - expected))
            beyond = spread**2 - (weights @ np.sqrt(expected)) ** 2
            return float(np.sqrt(max(beyond, 0)) / max(weights @ expected, 1))

        starts = pd.Series(at_risk[::-1, 0]).rolling(_RATE_WEEKS, min_periods=1).mean().shift()
        ending = swing(ends.sum(axis=1), at_risk @ self._hazards)
        return swing(at_risk[:, 0], starts.to_numpy()[::-1]), float(np.hypot(ending, _LEAST_SWING))


def _survival(hazards: Floats, count: int) -> Floats:
    return np.cumprod(1 - hazards[..., np.minimum(np.arange(count), _OLDEST)], axis=-1)


def _handovers(past: list[_Week], size: int, ending: bool) -> Any:
    """To by from: where a group's cases were a week later, of those `ending` in it or those not."""
    from scipy.sparse import coo_array

    stays = np.arange(size)
    moves = [(stays, stays, np.ones(size))]
    for week in past:
        own = (week.age > 0) & (week.ended == ending)
        moves.append((week.group[own], week.group_before[own], np.full(own.sum(), week.weight)))
    to, source, weights = map(np.concatenate, zip(*moves, strict=True))
    shares = weights / np.bincount(source, weights)[source]
    return coo_array((shares, (to, source)), (size, size)).tocsr()


def _wander(counts: Ints, weights: Floats, ahead: int, span: int) -> Floats:
    """Groups by weeks ahead: the variance, for each case, of a count that was foretold from the
    group's share of `span` weeks. `counts` are past weeks, the latest first, by groups."""
    shares = pd.DataFrame(counts[::-1]).rolling(span, min_periods=1).sum().to_numpy()[::-1]
    shares = shares / shares.sum(axis=1, keepdims=True).clip(min=1)
    variances = []
    # Half of the past is the furthest that can be tried often enough.
    for lag in np.minimum(np.arange(1, ahead + 1), len(counts) // 2):
        came = counts[: len(counts) - lag]
        said = shares[lag:] * came.sum(axis=1, keepdims=True)
        error, level = np.average([abs(came - said), (came + said) / 2], 1, weights[: len(came)])
        variances.append(np.pi / 2 * error**2 / level.clip(min=0.5))
    return np.column_stack(variances)


def _with_interval(name: str, mean: Floats, variance: Floats) -> dict[str, Any]:
    """The square root of a count is close to normal, also for a small one."""
    mean = mean.clip(min=0)
    half = _Z80 * np.sqrt(variance.clip(min=0) / np.maximum(4 * mean, 1))
    low, high = (np.square((np.sqrt(mean) + shift).clip(min=0)) for shift in (-half, half))
    low = np.minimum(np.ceil(low), np.floor(mean))
    high = np.maximum(np.floor(high), np.ceil(mean.round(2)))
    ends = {f"{name}_low": low.astype(np.int64), f"{name}_high": high.astype(np.int64)}
    return {name: mean.round(2), **ends}
