"""How long each event was followed before the export cut the log off."""

import numpy as np

from procinv.core.log import EventLog, Flags, Floats, Ints
from procinv.core.times import DAY
from procinv.preparation.open_cases import end_of_export

_HEAVIEST = 10.0
"""A few long cases must not outweigh all others."""
_LEAST_HIDDEN = 0.01
"""Where open cases hide less of the truth than this, no weights are needed."""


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


def censoring_weights(log: EventLog, settled_by: Ints, known: Flags) -> Floats | None:
    """Inverse probability of censoring weights, for a truth that the events `settled_by` show.

    A truth that took 30 days to show stands in for those of the events that were followed for less.
    """
    followed = np.sort(days_followed(log))
    followed = followed[~np.isnan(followed)]
    if not len(followed) or known.mean() > 1 - _LEAST_HIDDEN:
        return None
    needed = np.nan_to_num(days_until(log, settled_by))
    seen = 1 - np.searchsorted(followed, needed) / len(followed)
    return np.asarray(1 / seen.clip(min=1 / _HEAVIEST))
