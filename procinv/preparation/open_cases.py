"""Which cases were still running when the log was exported.

After each activity, a life table gives the hazard that a further event comes, by the time waited.
A case's last event counts as a wait that the end of the export censored. The hazards still ahead of
a silent case give the chance that it goes on, and it counts as ended once that is under one half.

What an activity means can depend on what came before: a trip's end closes a claim only if it has
been paid. So a small decision tree on the activities seen earlier gives each leaf its own table.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from procinv.core.examples import CaseState, States, is_open
from procinv.core.log import EventLog, Flags, Floats, Ints
from procinv.core.ties import tied
from procinv.preparation.prepared import Ending, Endings

_STRAYS = ((0.02, 0, 20), (0.001, 10, 2))
"""The last events, up to this share or count, are strays if they follow a pause this many times
the longest usual one: the more there are, the further off they must lie."""
_SECOND = np.timedelta64(1, "s")

_FIRST_BIN_SECONDS = 60
_BINS_PER_DOUBLING = 2
_FOLLOWED_SHARE, _BINS_BEYOND = 0.95, 4
"""A table ends this many bins beyond this share of its waits, which is four times as long."""
_CARRIED_CASES, _CARRIED_SHARE = 5, 0.15
"""A bin's hazard leans on that of the bin before, as on this many cases plus this share of the
censored ones. So where few have waited long, the hazard is carried on and does not drop to zero."""
_POOLED_CASES = 0.5
"""It also leans on the hazard over all activities, which matters for those that are new or rare."""

_DEEPEST, _FEWEST_IN_LEAF, _LEAST_GAIN = 4, 10, 6.0
_MOST_ACTIVITIES, _MOST_EVENTS = 200, 20_000
"""A fork is chosen among the commonest activities, on the events of a sample of the cases."""

_CLOSING_SHARE, _STALLING_SHARE = 0.9, 0.15
"""A step closes cases if this many end there. Cases stall at one where fewer than this do."""
_PRIOR_CASES = 0.5
"""One or two cases that ended at a step do not make it a closing step."""


def learn_endings(log: EventLog) -> Endings:
    """From a whole export: how long a silence after each activity means the end of a case."""
    usual_order = _usual_order(log)
    log = _with_ties_in(usual_order, log)
    names = [str(name) for name in log.activities.categories]
    codes = log.activities.codes
    waits = _Waits.of(log)
    pooled = waits.hazards(np.zeros(waits.bins.max() + _BINS_BEYOND + 1))
    usual_wait = np.median(
        np.maximum.reduceat(np.where(waits.last, -1, waits.bins), log.offsets[:-1])
    )
    counts = np.bincount(codes, minlength=len(names))
    common = np.lexsort((np.array(names), -counts))[:_MOST_ACTIVITIES]
    first = _first_positions(log, common)
    silence = silences(log)
    lots = pd.util.hash_array(log.case_ids)

    def leaves(events: Ints, seen: tuple[str, ...], unseen: tuple[str, ...]) -> Iterator[Ending]:
        own = waits.take(events)
        ended = own.chance_ended(pooled)
        fork = None
        if len(seen) + len(unseen) < _DEEPEST:
            sample = lots[log.case_of_event[events]] % (1 + len(events) // _MOST_EVENTS) == 0
            history = first[log.case_of_event[events[sample]]] < log.positions[events[sample], None]
            fork = _best_fork(history, (own.last * np.append(ended, 1)[own.bins])[sample])
        if fork is None:
            # A new step looks like an end until it has been watched as long as cases usually wait.
            watched = own.bins.max() >= usual_wait or own.bins.min() < 0
            if watched and (patience := own.patience(ended)) is not None:
                stopped = int((own.last & ~(silence[log.case_of_event[events]] < patience)).sum())
                share = stopped / (stopped + (~own.last).sum() + _PRIOR_CASES)
                yield Ending(seen, unseen, patience, share=round(float(share), 4))
            return
        earlier = first[log.case_of_event[events], fork] < log.positions[events]
        yield from leaves(events[earlier], (*seen, names[common[fork]]), unseen)
        yield from leaves(events[~earlier], seen, (*unseen, names[common[fork]]))

    order = np.argsort(codes, kind="stable")
    events_of = np.split(order, np.cumsum(counts))
    by_history = {
        names[code]: tuple(leaves(events_of[code], (), ())) for code in np.unique(codes[waits.last])
    }
    return Endings({name: found for name, found in by_history.items() if found}, usual_order)


def still_open(log: EventLog, endings: Endings) -> Flags:
    return is_open(found_states(log, endings))


def found_states(log: EventLog, endings: Endings) -> States:
    """Per case, what the file says; else whether it is likelier to go on than to have ended."""
    states = _guessed_states(log, endings)
    if log.stated_open is not None:
        states[log.stated_open] = CaseState.KNOWN_OPEN
    return states


def _guessed_states(log: EventLog, endings: Endings) -> States:
    patience, shares = np.full((2, log.case_count), np.nan)
    log = _with_ties_in(endings.usual_order, log)
    rules = [(name, rule) for name, found in endings.by_history.items() for rule in found]
    asked = sorted({name for _, rule in rules for name in (*rule.seen, *rule.unseen)})
    code_of = {name: code for code, name in enumerate(log.activities.categories)}
    first = _first_positions(log, np.array([code_of.get(name, -1) for name in asked], np.int64))
    earlier = dict(zip(asked, (first < log.lengths[:, None] - 1).T, strict=True))
    last = log.activities.codes[log.offsets[1:] - 1]
    previous = np.where(log.lengths > 1, log.activities.codes[log.offsets[1:] - 2], -1)
    for activity, rule in rules:
        fits = [earlier[name] for name in rule.seen] + [~earlier[name] for name in rule.unseen]
        if rule.previous is not None:
            fits.append(previous == code_of.get(rule.previous, -2))
        cases = np.all([last == code_of.get(activity, -1), *fits], axis=0)
        patience[cases], shares[cases] = rule.patience, rule.share
    going_on = np.isnan(patience) | (silences(log) < patience)
    return np.select(
        [going_on, shares >= _CLOSING_SHARE, shares < _STALLING_SHARE],
        [CaseState.GUESSED_OPEN, CaseState.KNOWN_ENDED, CaseState.STALLED],
        CaseState.GUESSED_ENDED,
    ).astype(np.int8)


def changed_since(log: EventLog, status: str) -> Flags:
    """Per case: whether the file goes on past `--as-of`, and gives only the status of today.

    On that day the case was still open, whatever its status says now.
    """
    if log.cut_short is None or status not in log.case_values or status in log.known_from:
        return np.zeros(log.case_count, dtype=bool)
    return log.cut_short


def end_of_export(log: EventLog) -> np.datetime64 | None:
    """When the log was exported. If not known, its latest time, less a few stray dates."""
    if log.exported_at is not None or log.times is None:
        return log.exported_at
    times = np.sort(log.times[~np.isnat(log.times)])
    if len(times) == 0:
        return None
    for share, count, factor in _STRAYS:
        first = len(times) - int(min(max(share * len(times), count), len(times) / 50))
        usual_pauses = np.diff(times[int(0.8 * len(times)) : first])
        if usual_pauses.any():
            jumps = np.flatnonzero(np.diff(times[first - 1 :]) > factor * usual_pauses.max())
            times = times[: first + jumps[0]] if len(jumps) else times
    return np.datetime64(times[-1])


def moments(log: EventLog) -> Ints:
    """Per event, a number that it shares with the events of its case that have the same time."""
    return np.cumsum(~tied(log)) - 1


def silences(log: EventLog) -> Floats:
    """Per case, the seconds from its last event to the end of the export. NaN if not known."""
    end = end_of_export(log)
    if end is None or log.end_times is None:
        return np.full(log.case_count, np.nan)
    return np.asarray(np.maximum((end - log.end_times) / _SECOND, 0))


@dataclass(frozen=True, eq=False)
class _Waits:
    """Per event, the wait for the next one, or after a case's `last` for the end of the export."""

    bins: Ints
    """On a logarithmic scale. -1 where the wait is not known."""
    last: Flags

    @classmethod
    def of(cls, log: EventLog) -> "_Waits":
        last = np.zeros(log.event_count, dtype=bool)
        last[log.offsets[1:] - 1] = True
        seconds = np.full(log.event_count, np.nan)
        if log.times is not None:
            seconds[:-1] = np.maximum(np.diff(log.times) / _SECOND, 0)
        seconds[last] = silences(log)
        bins = _BINS_PER_DOUBLING * np.log2(1 + seconds / _FIRST_BIN_SECONDS)
        return cls(np.nan_to_num(bins, nan=-1).astype(np.int64), last)

    def take(self, events: Ints) -> "_Waits":
        return _Waits(self.bins[events], self.last[events])

    def hazards(self, pooled: Floats) -> Floats:
        """Per bin, the chance that a case which has waited so long goes on within it."""
        followed, censored = (
            np.bincount(self.bins[(self.bins >= 0) & among], minlength=len(pooled))
            for among in (~self.last, self.last)
        )
        at_risk = np.cumsum((followed + censored)[::-1])[::-1] - censored / 2
        carried = _CARRIED_CASES + _CARRIED_SHARE * censored.sum()
        weights = at_risk + carried + _POOLED_CASES
        hazards = [0.0]
        for count, weight in zip(followed + _POOLED_CASES * pooled, weights, strict=True):
            hazards.append((count + carried * hazards[-1]) / weight)
        return np.array(hazards[1:])

    def chance_ended(self, pooled: Floats) -> Floats:
        """Per bin, the chance that a case which has been silent until its middle has ended."""
        hazards = self.hazards(pooled)
        groups = [bins for bins in (self.bins, self.bins[self.last]) if len(bins)]
        followed_until = max(int(np.quantile(bins, _FOLLOWED_SHARE)) for bins in groups)
        hazards[followed_until + _BINS_BEYOND + 1 :] = 0
        return np.asarray(np.cumprod(1 - hazards[::-1])[::-1] / np.sqrt(1 - hazards))

    def patience(self, chance_ended: Floats) -> float | None:
        """The seconds after which a case has more likely ended than not. None if none has."""
        first = int(np.sum(chance_ended <= 0.5))
        censored = self.bins[self.last]
        if not ((censored >= first) | (censored < 0)).any():
            return None
        return float(_FIRST_BIN_SECONDS * (2 ** (first / _BINS_PER_DOUBLING) - 1))


def _usual_order(log: EventLog) -> tuple[str, ...]:
    """The activities by their mean place in a case, where tied events have one place."""
    place = pd.Series(log.positions).groupby(moments(log)).transform("mean") + 0.5
    shares = (place / log.lengths[log.case_of_event]).groupby(pd.Series(log.activities)).mean()
    return tuple(str(name) for _, name in sorted(zip(shares.round(9), shares.index, strict=True)))


def _with_ties_in(order: tuple[str, ...], log: EventLog) -> EventLog:
    """The order of tied events is an accident of the export, and must not decide."""
    ranks = pd.Index(order).get_indexer(log.activities.categories)[log.activities.codes]
    return replace(log, activities=log.activities[np.lexsort((ranks, moments(log)))])


def _first_positions(log: EventLog, codes: Ints) -> NDArray[np.int32]:
    """Cases by `codes`: where the activity first occurs, or a place beyond every event."""
    column_of = np.full(len(log.activities.categories) + 1, len(codes))
    column_of[codes] = np.arange(len(codes))
    first = np.full((log.case_count, len(codes) + 1), np.iinfo(np.int32).max, dtype=np.int32)
    places = (log.case_of_event, column_of[log.activities.codes])
    np.minimum.at(first, places, log.positions.astype(np.int32))
    return first[:, :-1]


def _best_fork(history: Flags, ended: Floats) -> int | None:
    """The column that tells most about which events ended their case, if it tells enough."""
    with_it, ended_with_it = history.sum(axis=0), ended[ended > 0] @ history[ended > 0]
    without = len(ended) - with_it
    gains = (
        _entropy(ended.sum(), len(ended))
        - _entropy(ended_with_it, with_it)
        - _entropy(ended.sum() - ended_with_it, without)
    )
    gains[np.minimum(with_it, without) < _FEWEST_IN_LEAF] = 0
    return int(gains.argmax()) if gains.max() >= _LEAST_GAIN else None


def _entropy(ended: Floats | float, events: Ints | int) -> Floats:
    share = np.clip(ended / np.maximum(events, 1), 1e-12, 1 - 1e-12)
    return np.asarray(-events * (share * np.log(share) + (1 - share) * np.log(1 - share)))
