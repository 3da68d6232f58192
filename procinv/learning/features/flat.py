"""Features as one row of numbers for each event, for learners that read no sequence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from procinv.core.log import Flags, Ints, spans
from procinv.learning.features.coding import NO_ROW
from procinv.learning.features.encoder import SEQUENCE, Encoder, Features, Slots

Table = NDArray[np.float32]

_EARLIER = 4
"""How many activities before the last have a column each."""
_MOST_WORDS = 300
_NO_NUMBER = -1.0
"""Below every place of a number. NaN is kept for what is hidden."""


@dataclass(frozen=True, eq=False)
class FlatLayout:
    """The columns: each input's latest value, how long some have stood, the activities before
    the last, the position, how often each of `counted` has occurred, and any content."""

    encoder: Encoder
    counted: Ints
    prefix: int | None

    @cached_property
    def _changing(self) -> list[int]:
        """The inputs that are categories of events, such as who did the work."""
        encoder = self.encoder
        return [
            index
            for index, item in enumerate(encoder.inputs)
            if item.category and item.feature != SEQUENCE
            if encoder.attributes[item.feature - 1].level == "event"
        ]

    @cached_property
    def features(self) -> Ints:
        """For the first columns, the feature that each tells. The others tell the sequence."""
        return np.append(
            self.encoder.feature_of_input, self.encoder.feature_of_input[self._changing]
        )

    @cached_property
    def categorical(self) -> list[int]:
        own = [index for index, item in enumerate(self.encoder.inputs) if item.category]
        earlier = range(len(self.features), len(self.features) + _EARLIER)
        return [*own, *earlier] if self.encoder.kind == "log" else own

    def table(self, features: Features, events: Ints) -> Table:
        """A row for each of `events`, which are in order. It reads only the events in reach."""
        log = features.log
        cases = log.case_of_event[events]
        last = events[np.diff(cases, append=-1) != 0]
        first = events[np.diff(cases, prepend=-1) != 0]
        first = first - np.minimum(log.positions[first], self._reach(features) - 1)
        span = spans(first, last - first + 1)
        rows = np.searchsorted(span, events)
        oldest = rows - np.minimum(log.positions[events], self._reach(features) - 1)

        values = np.full((len(events), len(self.encoder.inputs)), np.nan, dtype=np.float32)
        inputs, own, _ = self._values(features.cases, cases)
        values[:, inputs] = own
        inputs, own, recorded = self._values(features.events, span)
        steps = np.arange(len(span), dtype=np.int32)[:, None]
        latest = np.maximum.accumulate(np.where(recorded, steps, -1), axis=0)[rows]
        source = np.where(latest >= oldest[:, None], latest, rows[:, None])
        values[:, inputs] = np.take_along_axis(own, source, axis=0)

        standing = np.full_like(values, np.nan)
        changed = np.diff(own, axis=0, prepend=np.nan) != 0
        since = np.maximum.accumulate(np.where(changed, steps, 0), axis=0)[rows]
        stood = rows[:, None] - np.maximum(since, oldest[:, None])
        standing[:, inputs] = np.where(latest >= oldest[:, None], stood, np.nan)
        parts = [values, standing[:, self._changing]]
        if self.encoder.kind == "log":
            parts += self._history(features.activities[span], rows, oldest)
        else:
            parts.append(_content(features, cases))
        return np.concatenate(parts, axis=1, dtype=np.float32)

    def with_dropout(
        self, features: Features, events: Ints, share: float, rng: np.random.Generator
    ) -> Table:
        """With a few attributes hidden in each case, so that hiding one later has a meaning."""
        table, told = self.table(features, events), self.features
        _, cases = np.unique(features.log.case_of_event[events], return_inverse=True)
        hidden = rng.random((cases.max() + 1, len(self.encoder.attributes) + 1), np.float32) < share
        hidden[:, SEQUENCE] = False
        table[:, : len(told)][hidden[:, told][cases]] = np.nan
        return table

    def _reach(self, features: Features) -> int:
        return min(self.prefix or features.log.event_count, features.log.event_count)

    def _values(self, slots: Slots, lines: Ints) -> tuple[Ints, Table, Flags]:
        """The inputs of these slots, their values, and where a value was recorded."""
        inputs = self.encoder.inputs
        categories = np.array([bool(inputs[at].category) for at in slots.row_inputs], dtype=bool)
        held = slots.row_inputs[categories]
        rows = slots.rows[lines][:, categories]
        codes = np.where(rows == NO_ROW, np.nan, rows - self.encoder.first_rows[held])
        codings = (inputs[at].category for at in held)
        missing = [coding.size - 1 if coding and coding.missing else NO_ROW for coding in codings]
        places = slots.places[lines]
        return (
            np.concatenate([held, slots.place_inputs]),
            np.concatenate(
                [codes, np.nan_to_num(places, nan=_NO_NUMBER)], axis=1, dtype=np.float32
            ),
            np.concatenate([(rows != NO_ROW) & (codes != missing), ~np.isnan(places)], axis=1),
        )

    def _history(self, activities: Ints, rows: Ints, oldest: Ints) -> list[Table]:
        earlier = rows[:, None] - np.arange(1, _EARLIER + 1)
        before = np.where(earlier >= oldest[:, None], activities[earlier.clip(min=0)] + 2, 0)
        counts = np.zeros((len(activities) + 1, len(self.counted)), dtype=np.float32)
        np.cumsum(activities[:, None] == self.counted, axis=0, out=counts[1:])
        return [before, (rows - oldest)[:, None], counts[rows + 1] - counts[oldest]]


def _content(features: Features, cases: Ints) -> Table:
    """A text's mean word vector or its commonest words; a summary of each channel of a window."""
    if features.bags is not None:
        starts, lengths = features.bags.offsets[cases], np.diff(features.bags.offsets)[cases]
        words, texts = (
            features.bags.rows[spans(starts, lengths)],
            np.arange(len(cases)).repeat(lengths),
        )
        table = np.zeros((len(cases), min(_MOST_WORDS, features.encoder.content_rows)), np.float32)
        table[texts[words < _MOST_WORDS], words[words < _MOST_WORDS]] = 1
        return table
    assert features.channels is not None
    channels = features.channels[cases]
    if channels.ndim == 2:
        return channels
    jumps = np.abs(np.diff(channels, axis=1, prepend=channels[:, :1]))
    summaries = (summary(channels, axis=1) for summary in (np.mean, np.std, np.min, np.max))
    return np.concatenate([*summaries, jumps.mean(axis=1)], axis=1)
