"""Which cases were still running when the log was exported.

After each activity, a Kaplan-Meier curve gives the chance that nothing has followed within a given
time. A case's last event counts as censored at the end of the export. The curve levels off at the
chance that the case ends there, so a case that has been silent for `t` has ended with probability
`level / curve(t)`. It counts as ended once that reaches one half.
"""

from collections.abc import Iterator

import numpy as np

from procinv.log import EventLog, Flags, Floats, Ints
from procinv.preparation.prepared import Endings

_FEWEST_FOR_PAIR = 30
_STRAYS = ((0.02, 0, 20), (0.001, 10, 2))
"""The last events, up to this share or count, are strays if they follow a pause this many times
the longest usual one: the more there are, the further off they must lie."""
_THIN_TAIL = 0.05
_SECOND = np.timedelta64(1, "s")


def learn_endings(log: EventLog) -> Endings:
    """From a whole export: how long a silence after each activity means the end of a case."""
    names = [str(name) for name in log.activities.categories]
    last = np.zeros(log.event_count, dtype=bool)
    last[log.offsets[1:] - 1] = True
    waits = np.full(log.event_count, np.nan)
    if log.times is not None:
        waits[:-1] = np.maximum(np.diff(log.times) / _SECOND, 0)
    waits[last] = _silences(log)

    codes = log.activities.codes.astype(np.int64)
    after_activity = {
        names[code]: patience
        for code, events in _grouped(codes, 1)
        if (patience := _patience(waits[events], last[events])) is not None
    }
    after_pair: dict[str, dict[str, float | None]] = {}
    pairs = np.where(log.positions > 0, codes * len(names) + np.roll(codes, 1), -1)
    for pair, events in _grouped(pairs, _FEWEST_FOR_PAIR):
        activity, before = names[pair // len(names)], names[pair % len(names)]
        if activity in after_activity:
            after_pair.setdefault(activity, {})[before] = _patience(waits[events], last[events])
    return Endings(after_activity, after_pair)


def still_open(log: EventLog, endings: Endings) -> Flags:
    """Per case: whether it is likelier to go on than to have ended."""
    last = log.offsets[1:] - 1
    activities = np.asarray(log.activities[last])
    before = np.where(log.lengths > 1, np.asarray(log.activities[last - 1]), np.array(None))
    patience = np.array(
        [
            endings.after_pair.get(name, {}).get(earlier, endings.after_activity.get(name))
            for name, earlier in zip(activities, before, strict=True)
        ],
        dtype=float,
    )
    return np.asarray(np.isnan(patience) | (_silences(log) < patience))


def end_of_export(log: EventLog) -> np.datetime64 | None:
    """The latest time, less a few stray dates that lie well beyond the others."""
    if log.times is None:
        return None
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


def _silences(log: EventLog) -> Floats:
    """Per case, the seconds from its last event to the end of the export. NaN if not known."""
    end = end_of_export(log)
    if end is None or log.end_times is None:
        return np.full(log.case_count, np.nan)
    return np.asarray(np.maximum((end - log.end_times) / _SECOND, 0))


def _grouped(keys: Ints, fewest: int) -> Iterator[tuple[int, Ints]]:
    """Each key from 0 up that occurs `fewest` times or more, with its indices."""
    order = np.argsort(keys, kind="stable")
    values, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
    for value, start, count in zip(values, starts, counts, strict=True):
        if value >= 0 and count >= fewest:
            yield int(value), order[start : start + count]


def _patience(waits: Floats, last: Flags) -> float | None:
    """The silence after which a case has more likely ended than not. None if none has."""
    if not last.any():
        return None
    timed = ~np.isnan(waits)
    moments, followed = np.unique(waits[timed & ~last], return_counts=True)
    at_risk = timed.sum() - np.searchsorted(np.sort(waits[timed]), moments)
    # One very long wait, as a mistyped year gives, must not outweigh every case that ended.
    hazard = np.where(at_risk >= _THIN_TAIL * last.sum(), followed / (at_risk + 1), 0)
    curve = np.cumprod(np.concatenate([[1], 1 - hazard]))
    patience = float(np.concatenate([[0], moments])[np.argmax(curve <= 2 * curve[-1])])
    return None if (waits[last] < patience).all() else patience
