"""How long each event was followed before the export cut the log off."""

import numpy as np

from procinv.core.log import EventLog, Flags, Floats, Ints
from procinv.core.times import DAY
from procinv.preparation.open_cases import end_of_export

_HEAVIEST = 10.0
"""A few long cases must not outweigh all others."""
_SETTLED_SHARE, _MOST_LEFT_OUT = 0.97, 0.6
"""An event is mature once this share of answers would have come; but that share at most is not."""
_LEAST_HIDDEN = 0.01
"""Where open cases hide less of the truth than this, no weights are needed."""
_EXCESS_WAITING = 0.05


def last_events(log: EventLog) -> Flags:
    return np.asarray(np.diff(log.case_of_event, append=-1) != 0)


def days_until(log: EventLog, later: Ints) -> Floats:
    """From each event to the event that `later` names for it. NaN where a time is missing."""
    if log.times is None:
        return np.full(log.event_count, np.nan)
    return np.asarray(np.maximum((log.times[later] - log.times) / DAY, 0))


def days_followed(log: EventLog) -> Floats:
    """From each event to the export."""
    end = end_of_export(log)
    if end is None or log.times is None:
        return np.full(log.event_count, np.nan)
    return np.asarray(np.maximum((end - log.times) / DAY, 0))


def past_the_usual_wait(log: EventLog, waiting: Flags) -> Flags:
    """Per event: whether those of its activity and age have had their next step as often as older
    ones. The others show only the quick steps, which any input that tracks time would give away.

    The cut is the change point of the share that is still `waiting`, by its cumulative sum.
    """
    mature = np.ones(log.event_count, dtype=bool)
    if log.times is None:
        return mature
    codes, followed = log.activities.codes, days_followed(log)
    for code in np.unique(codes[waiting]):
        events = np.flatnonzero((codes == code) & ~np.isnan(followed))
        ages, age = np.unique(followed[events], return_inverse=True)
        usual = waiting[codes == code].mean() + _EXCESS_WAITING
        excess = np.cumsum(np.bincount(age, waiting[events] - usual, len(ages)))
        mature[events] = age >= np.append(0, excess).argmax()
    return mature


def censoring_weights(log: EventLog, settled_by: Ints, known: Flags) -> Floats | None:
    """For a truth that the events `settled_by` show: 0 for a recent event, else its inverse
    probability of censoring weight.

    Of the recent events, only those with a quick answer have a truth. Weights would mend that for
    the log as a whole, but any input that tracks time, such as a month, would learn it again.
    """
    followed, needed = days_followed(log), np.nan_to_num(days_until(log, settled_by))
    if np.isnan(followed).all() or known.mean() > 1 - _LEAST_HIDDEN or not known.any():
        return None

    def weights(since: float) -> Floats:
        """A truth that took 30 days stands in for the events that were followed for less."""
        mature = np.sort(followed[followed >= since])
        seen = 1 - np.searchsorted(mature, needed) / len(mature)
        return np.asarray(~(followed < since) / seen.clip(min=1 / _HEAVIEST))

    order = np.argsort(needed)
    settled = np.cumsum((weights(0) * known * (needed > 0))[order])
    usual = needed[order][np.searchsorted(settled, _SETTLED_SHARE * settled[-1])]
    return weights(min(usual, float(np.nanquantile(followed[known], _MOST_LEFT_OUT))))
