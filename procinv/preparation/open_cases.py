"""Which cases were still running when the log was exported."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from procinv.core.examples import CaseState, States, is_open
from procinv.core.log import EventLog, Flags, Floats, Ints
from procinv.core.notices import notice
from procinv.core.ties import tied
from procinv.core.times import DAY, iso_time
from procinv.preparation.life_tables import SECOND, Waits, best_fork
from procinv.preparation.prepared import Ending, Endings
from procinv.preparation.statuses import learn_status, reads_as_reopening, stated_by

_STRAYS = ((0.02, 0, 20), (0.001, 10, 2))
"""The last events, up to this share or count, are strays if they follow a pause this many times
the longest usual one: the more there are, the further off they must lie."""
_STRAY_PAUSE = 7 * DAY
"""A shorter pause may be a holiday."""
_WRONG_YEAR, _MOST_WRONG, _FEWEST_EVENTS = 300 * DAY, 0.05, 5
_STRAY_DAYS, _RECENT_EVENTS = 3, 10
"""Where events thin out, a pause is held against the time that the last few took together."""
_USUAL_BEGINNINGS, _MANY_UNBEGUN, _FEWEST_UNBEGUN = 0.99, 0.05, 3

_DEEPEST = 4
_MOST_ACTIVITIES, _MOST_EVENTS = 200, 20_000
"""A fork is chosen among the commonest activities, on the events of a sample of the cases."""

_CLOSING_SHARE, _STALLING_SHARE = 0.9, 0.15
"""A step closes cases if this many end there. Cases stall at one where fewer than this do."""
_FINAL_SHARE = 0.95
"""An activity that ends this many cases, whatever came before, makes what follows it a stray."""
_REOPENING_SHARE = 0.25
_PRIOR_CASES = 0.5
"""One or two cases that ended at a step do not make it a closing step."""


def learn_endings(log: EventLog) -> Endings:
    """From a whole export: how long a silence after each activity means the end of a case."""
    usual_order = _usual_order(log)
    as_read, log = log, _with_ties_in(usual_order, log)
    names = [str(name) for name in log.activities.categories]
    codes = log.activities.codes
    silence = silences(log)
    waits = Waits.of(log, silence)
    pooled = waits.pooled_hazards()
    usual_wait = np.median(
        np.maximum.reduceat(np.where(waits.last, -1, waits.bins), log.offsets[:-1])
    )
    counts = np.bincount(codes, minlength=len(names))
    common = np.lexsort((np.array(names), -counts))[:_MOST_ACTIVITIES]
    first = _first_positions(log, common)
    lots = pd.util.hash_array(log.case_ids)

    def leaves(events: Ints, seen: tuple[str, ...], unseen: tuple[str, ...]) -> Iterator[Ending]:
        own = waits.take(events)
        ended = own.chance_ended(pooled)
        fork = None
        if len(seen) + len(unseen) < _DEEPEST:
            sample = lots[log.case_of_event[events]] % (1 + len(events) // _MOST_EVENTS) == 0
            history = first[log.case_of_event[events[sample]]] < log.positions[events[sample], None]
            fork = best_fork(history, (own.last * np.append(ended, 1)[own.bins])[sample])
        if fork is None:
            # A new step looks like an end until it has been watched as long as cases usually wait.
            watched = own.bins.max() >= usual_wait or own.bins.min() < 0
            if watched and (timeout := own.inactivity_timeout(ended)) is not None:
                stopped = int((own.last & ~(silence[log.case_of_event[events]] < timeout)).sum())
                share = stopped / (stopped + (~own.last).sum() + _PRIOR_CASES)
                yield Ending(seen, unseen, timeout, share=round(float(share), 4))
            return
        earlier = first[log.case_of_event[events], fork] < log.positions[events]
        yield from leaves(events[earlier], (*seen, names[common[fork]]), unseen)
        yield from leaves(events[~earlier], seen, (*unseen, names[common[fork]]))

    order = np.argsort(codes, kind="stable")
    events_of = np.split(order, np.cumsum(counts))
    by_history = {
        names[code]: tuple(leaves(events_of[code], (), ())) for code in np.unique(codes[waits.last])
    }
    by_history = {name: found for name, found in by_history.items() if found}
    endings = Endings(by_history, usual_order, first_activities=_first_activities(log))
    guessed = _by_silence(log, endings)
    ends = np.bincount(codes[waits.last][~is_open(guessed)], minlength=len(names))
    followed = np.bincount(codes[~waits.last], minlength=len(names))
    closing = ends >= _FINAL_SHARE * (ends + followed + _PRIOR_CASES)
    endings = replace(endings, closing=tuple(np.array(names)[closing].tolist()))
    endings = replace(endings, reopens=_reopening(log, endings))
    return replace(endings, status=learn_status(as_read, _despite_strays(log, endings, guessed)))


def _first_activities(log: EventLog) -> tuple[str, ...]:
    shares = pd.Series(log.activities[log.offsets[:-1]]).value_counts(normalize=True)
    rarest = shares[shares.cumsum() - shares < _USUAL_BEGINNINGS].min()
    return tuple(sorted(map(str, shares.index[shares >= rarest])))


def _closings(log: EventLog, endings: Endings) -> tuple[Flags, Flags]:
    """Per event: whether it is no closing step but follows one, and whether one follows it."""
    closes = np.asarray(log.activities.isin(endings.closing))
    last = np.maximum.reduceat(np.where(closes, log.positions, -1), log.offsets[:-1])
    after = log.positions > log.first_positions(closes)[log.case_of_event]
    return after & ~closes, log.positions < last[log.case_of_event]


def _reopening(log: EventLog, endings: Endings) -> dict[str, bool]:
    after, closed_again = _closings(log, endings)
    if log.start_times is not None and log.end_times is not None:
        # A case that was reopened lately has had no time to close.
        usual = np.median(np.nan_to_num((log.end_times - log.start_times) / SECOND))
        after &= closed_again | (silences(log) > usual)[log.case_of_event]
    if not after.any():
        return {}
    groups = pd.Series(closed_again[after]).groupby(np.asarray(log.activities[after]))
    shares = (groups.sum() + closed_again[after].mean()) / (groups.size() + 1)
    return {str(name): bool(share >= _REOPENING_SHARE) for name, share in shares.items()}


def still_open(log: EventLog, endings: Endings) -> Flags:
    return is_open(found_states(log, endings))


def found_states(log: EventLog, endings: Endings) -> States:
    """Per case, what the file says; else whether it is likelier to go on than to have ended."""
    ordered = _with_ties_in(endings.usual_order, log)
    states = _despite_strays(ordered, endings, _by_silence(ordered, endings))
    closed = states == CaseState.KNOWN_ENDED
    if log.stated_open is not None:
        states[log.stated_open] = CaseState.KNOWN_OPEN
    if endings.status and any(item.name == endings.status.attribute for item in log.attributes):
        said_open, said_ended = stated_by(endings.status, log)
        if log.cut_short is not None:  # it may have gone on by a stray event, or been reopened
            said_open &= ~(closed & log.cut_short)
        states[said_open], states[said_ended] = CaseState.KNOWN_OPEN, CaseState.KNOWN_ENDED
    return states


def _despite_strays(log: EventLog, endings: Endings, states: States) -> States:
    """A case that has had its closing step goes on only by an activity that reopens cases."""
    lasts, states = log.offsets[1:] - 1, states.copy()
    unended = is_open(states) | (states == CaseState.STALLED)
    late = _closings(log, endings)[0][lasts] & unended
    for activity in log.activities[lasts[late]].unique():
        reopens = endings.reopens.get(activity)
        if reopens or reads_as_reopening(activity):
            continue
        cases = late & np.asarray(log.activities[lasts] == activity)
        if reopens is not None:
            states[cases] = CaseState.GUESSED_ENDED
        elif not any(endings.reopens.values()):  # nothing tells, so it is not dropped in silence
            states[cases] = CaseState.STALLED
    return states


def _by_silence(log: EventLog, endings: Endings) -> States:
    timeout, shares = np.full((2, log.case_count), np.nan)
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
        timeout[cases], shares[cases] = rule.inactivity_timeout, rule.share
    going_on = np.isnan(timeout) | (silences(log) < timeout)
    return np.select(
        [going_on, shares >= _CLOSING_SHARE, shares < _STALLING_SHARE],
        [CaseState.GUESSED_OPEN, CaseState.KNOWN_ENDED, CaseState.STALLED],
        CaseState.GUESSED_ENDED,
    ).astype(np.int8)


def end_of_export(log: EventLog) -> np.datetime64 | None:
    """When the log was exported. If not known, its latest time, less a few stray dates."""
    if log.exported_at is not None or log.times is None:
        return log.exported_at
    times = log.times if log.changes is None else np.append(log.times, log.changes["time"])
    times = np.sort(times[~np.isnat(times)])
    if len(times) == 0:
        return None
    for share, count, factor in _STRAYS:
        first = len(times) - int(min(max(share * len(times), count), len(times) / 50))
        usual_pauses = np.diff(times[int(0.8 * len(times)) : first])
        if usual_pauses.any() and first < len(times):
            longest = max(factor * usual_pauses.max(), _STRAY_PAUSE)
            pauses, days = np.diff(times[first - 1 :]), times[first:].astype("datetime64[D]")
            # Late events on many days are the thin tail of an export that is filtered by start.
            days_from = np.cumsum(np.append(days[1:] != days[:-1], True)[::-1])[::-1]
            is_slip = (days_from <= _STRAY_DAYS) | (pauses > _WRONG_YEAR / 2)
            before = np.arange(first - 1, len(times) - 1)
            rhythm = times[before] - times[(before - _RECENT_EVENTS).clip(min=0)]
            jumps = np.flatnonzero((pauses > np.maximum(longest, 2 * rhythm)) & is_slip)
            times = times[: first + jumps[0]] if len(jumps) else times
    # A short file shows no usual pause, but it shows a wrong year.
    wrong = np.diff(times) > np.maximum(2 * (times[:-1] - times[0]), _WRONG_YEAR)
    wrong[: max(_FEWEST_EVENTS, int((1 - _MOST_WRONG) * len(times))) - 1] = False
    times = times[: wrong.argmax() + 1] if wrong.any() else times
    return np.datetime64(times[-1])


def export_warnings(log: EventLog, endings: Endings) -> Iterator[str]:
    """What misleads about which cases are open, and about their ages."""
    end = end_of_export(log)
    if log.times is not None and end is not None and len(strays := np.flatnonzero(log.times > end)):
        case, time = log.case_ids[log.case_of_event[strays[0]]], iso_time(log.times[strays[0]])
        yield notice("stray-date", count=len(strays), case=case, time=time, end=iso_time(end))
    if not endings.first_activities:
        return
    firsts = _with_ties_in(endings.usual_order, log).activities[log.offsets[:-1]]
    unbegun = np.asarray(firsts.isin(endings.usual_order) & ~firsts.isin(endings.first_activities))
    if unbegun.sum() >= max(_FEWEST_UNBEGUN, _MANY_UNBEGUN * log.case_count):
        first = str(firsts[int(unbegun.argmax())])
        yield notice("lacks-beginning", count=int(unbegun.sum()), first=first)


def moments(log: EventLog) -> Ints:
    """Per event, a number that it shares with the events of its case that have the same time."""
    return np.cumsum(~tied(log)) - 1


def silences(log: EventLog) -> Floats:
    """Per case, the seconds from its last event to the end of the export. NaN if not known."""
    end = end_of_export(log)
    if end is None or log.end_times is None:
        return np.full(log.case_count, np.nan)
    return np.asarray(np.maximum((end - log.end_times) / SECOND, 0))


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
