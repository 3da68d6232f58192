"""The stretches of events that answer examples in one pass."""

from dataclasses import dataclass

import numpy as np

from procinv.core.log import EventLog, Flags, Floats, Ints

_LONGEST_PIECE = 256
_OVERLAP = 64
_ALWAYS_COUNTED = 1000


@dataclass(frozen=True)
class Segments:
    """Stretches of consecutive events. The last `answers` events of each are predicted from it."""

    cases: Ints
    starts: Ints
    lengths: Ints
    answers: Ints

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, chosen: Ints | Flags) -> "Segments":
        return Segments(
            self.cases[chosen], self.starts[chosen], self.lengths[chosen], self.answers[chosen]
        )


def segments_for(log: EventLog, events: Ints, prefix: int | None) -> Segments:
    """Segments that answer `events`, which are in order, each from at most `prefix` events.

    Positions that see their case from its start share one pass; each later one needs its own.
    Any event between two of `events` in a pass is answered too.
    """
    reach = min(prefix or log.event_count, log.event_count)
    from_start = log.positions[events] < reach
    early, late = events[from_start], events[~from_start]
    owner = log.case_of_event[early]
    first = early[np.diff(owner, prepend=-1) > 0]
    last = early[np.diff(owner, append=log.case_count) > 0]
    ends = np.concatenate([last, late])
    lengths = np.concatenate([log.positions[last] + 1, np.full(len(late), reach)])
    answers = np.concatenate([last - first + 1, np.ones_like(late)])
    return Segments(log.case_of_event[ends], ends - lengths + 1, lengths, answers)


def pieces_for(log: EventLog, events: Ints, prefix: int | None) -> Segments:
    """As `segments_for`, but to train on: a long case is cut into pieces that overlap.

    Whole, it would be one batch, as dear as hundreds, and worth one step.
    """
    if prefix is not None and prefix < _LONGEST_PIECE:
        return segments_for(log, events, prefix)
    stride = _LONGEST_PIECE - _OVERLAP
    skipped = np.maximum(log.positions[events] - _OVERLAP, 0) // stride * stride
    starts, firsts, counts = np.unique(
        events - log.positions[events] + skipped, return_index=True, return_counts=True
    )
    first, last = events[firsts], events[firsts + counts - 1]
    return Segments(log.case_of_event[last], starts, last - starts + 1, last - first + 1)


def shares_of_cases(log: EventLog) -> Floats:
    """How much of each case an epoch draws: all, unless it is far longer than the others."""
    longest = max(_ALWAYS_COUNTED, 2 * int(np.quantile(log.lengths, 0.99, method="lower")))
    return np.minimum(1.0, longest / log.lengths)
