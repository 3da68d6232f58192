"""Segments gathered into batches that waste little on padding."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from procinv.core.log import Floats, Ints
from procinv.learning.learners.lstm.segments import Segments

_POOLED_BATCHES = 64
"""Sorted by length together. Their shapes then recur, and oneDNN compiles each shape once."""
# What the LSTM spends on a call and on a time step, in the time that it takes for one event.
_CALL_COST = 60
_STEP_COST = 4


@dataclass(frozen=True)
class Batch:
    """Segments, longest first, in blocks of steps by segments, flattened and joined into cells."""

    cases: Ints
    """Per segment."""
    blocks: tuple[tuple[int, int], ...]
    """The shape of each."""
    events: Ints
    """Per cell. A short segment repeats its last event, unread."""
    segment_of_cell: Ints
    answer_cells: Ints

    @classmethod
    def of(cls, segments: Segments) -> "Batch":
        segments = segments.take((-segments.lengths).argsort(kind="stable"))
        blocks, steps, owners = [], [], []
        for start, stop in _block_bounds(segments.lengths):
            blocks.append((int(segments.lengths[start]), stop - start))
            step, column = np.divmod(np.arange(math.prod(blocks[-1])), stop - start)
            steps.append(step)
            owners.append(start + column)
        step, owner = np.concatenate(steps), np.concatenate(owners)
        last = segments.lengths[owner] - 1
        answered = (step <= last) & (step > last - segments.answers[owner])
        events = segments.starts[owner] + np.minimum(step, last)
        return cls(segments.cases, tuple(blocks), events, owner, answered.nonzero()[0])

    @property
    def answered_events(self) -> Ints:
        return self.events[self.answer_cells]


def _block_bounds(lengths: Ints) -> Iterator[tuple[int, int]]:
    """Cut falling `lengths` wherever a further call costs less than the padding it saves."""
    saved = (lengths[0] - lengths) * np.arange(len(lengths), 0, -1)
    gain = saved - _STEP_COST * lengths - _CALL_COST
    cut = int(gain.argmax())
    if gain[cut] <= 0:
        yield 0, len(lengths)
        return
    yield from _block_bounds(lengths[:cut])
    yield from ((cut + start, cut + stop) for start, stop in _block_bounds(lengths[cut:]))


def _cut(order: Ints, sizes: Ints, size: float) -> list[Ints]:
    """`order` in even pieces whose `sizes` add up to about `size`."""
    total = np.cumsum(sizes[order])
    pieces = max(1, round(total[-1] / size))
    bounds = np.searchsorted(total, np.arange(1, pieces) * total[-1] / pieces, side="right")
    return [piece for piece in np.split(order, bounds) if len(piece)]


def batches_in_order(segments: Segments, tokens: int) -> Iterator[Batch]:
    """Every segment once, about `tokens` events at a time."""
    if len(segments):
        for piece in _cut(np.argsort(segments.lengths, kind="stable"), segments.lengths, tokens):
            yield Batch.of(segments.take(piece))


def shuffled_batches(
    segments: Segments,
    size: int,
    rng: np.random.Generator,
    by_length: bool = False,
    strata: Ints | None = None,
    chances: Floats | None = None,
) -> Iterator[Batch]:
    """Endless batches of about `size` answers, with an equal share from each stratum.

    `strata` and `chances` are per segment; the latter is its chance to be in an epoch.
    """
    if strata is None:
        strata = np.zeros(len(segments), dtype=np.int64)
    members = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
    share = size / len(members)
    streams = [_draw(segments, chosen, share, rng, by_length, chances) for chosen in members]
    while True:
        yield Batch.of(segments.take(np.concatenate([next(stream) for stream in streams])))


def _draw(
    segments: Segments,
    members: Ints,
    size: float,
    rng: np.random.Generator,
    by_length: bool,
    chances: Floats | None,
) -> Iterator[Ints]:
    while True:
        order = rng.permutation(members)
        if chances is not None:
            order = order[rng.random(len(order)) * chances[order].max() <= chances[order]]
        if not by_length:
            yield from _cut(order, segments.answers, size)
            continue
        for pool in _cut(order, segments.answers, size * _POOLED_BATCHES):
            pool = pool[np.argsort(segments.lengths[pool], kind="stable")]
            pieces = _cut(pool, segments.answers, size)
            yield from (pieces[index] for index in rng.permutation(len(pieces)))
