"""How training cases went on from situations like a running case's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from procinv.core.log import EventLog, Floats, Ints
from procinv.learning.features.coding import CategoryCoding

LONGEST_SUFFIX = 200
_FIRST_LETTER = 0x10000
"""An activity is one letter, from here on: no code point above is a surrogate."""
_CONTEXTS = ((4, True), (2, True), (1, True), (3, False), (2, False), (1, False), (0, False))
"""From narrow to wide: how many of the latest activities must agree, and whether the set of all
so far must too."""
_ENOUGH_CASES = 15
_MOST_CONTINUATIONS = 40
_NEXT_STEPS = 4
_LEAST_CHANCE = 0.02
_MIXER = np.int64(0x1E3779B97F4A7C15)


@dataclass(frozen=True)
class Trace:
    steps: str
    route: int
    weight: float
    """The cases that it stands for."""


@dataclass(frozen=True, eq=False)
class _Pool:
    suffixes: list[str]
    routes: Ints
    shares: Floats


def spelled(codes: Ints) -> str:
    return "".join(map(chr, (codes + _FIRST_LETTER).tolist()))


class Continuations:
    def __init__(self, activities: tuple[str, ...], traces: Sequence[Trace]) -> None:
        self._activities, self._coding = activities, CategoryCoding(activities)
        self._text = "".join(trace.steps for trace in traces)
        self._codes = np.fromiter(map(ord, self._text), np.int64) - _FIRST_LETTER
        lengths = np.array([len(trace.steps) for trace in traces])
        self._ends = np.repeat(np.cumsum(lengths), lengths)
        self._routes = np.repeat([trace.route for trace in traces], lengths)
        self._weights = np.repeat([trace.weight for trace in traces], lengths)
        places = np.arange(len(self._codes))
        inner = places[places + 1 < self._ends]
        contexts = _contexts(self._codes, places - self._ends + np.repeat(lengths, lengths))
        keys = np.concatenate([_then(each[inner], self._codes[inner + 1]) for each in contexts])
        order = np.argsort(keys, kind="stable")
        self._keys, self._places = keys[order], np.tile(inner, len(_CONTEXTS))[order]
        self._cases_before = np.append(0, np.cumsum(self._weights[self._places]))
        self._pool = lru_cache(10_000)(self._pool_of)
        self._likeness = lru_cache(500)(self._likeness_of)
        self.commonest = lru_cache(None)(self._commonest)

    def medoids(
        self, log: EventLog, events: Ints, labels: Sequence[str], chances: Floats, routes: Floats
    ) -> list[list[str]]:
        """For each event, the continuation that is most like the others, weighed by the `chances`
        of the `labels` to come next and by those of the routes. Empty without any chance."""
        ranked = np.argsort(-chances, axis=1, kind="stable")[:, :_NEXT_STEPS]
        chances = np.take_along_axis(chances, ranked, axis=1)
        known = {name: code for code, name in enumerate(self._activities)}
        following = np.array([known.get(label, -1) for label in labels])[ranked]
        starts, stops = np.zeros((2, *ranked.shape), dtype=np.int64)
        codes = self._coding.rows(log.activities).astype(np.int64)
        for context in _contexts(codes, log.positions):
            keys = _then(context[events, None], following)
            wanting = self._cases_before[stops] - self._cases_before[starts] < _ENOUGH_CASES
            starts[wanting] = np.searchsorted(self._keys, keys[wanting])
            stops[wanting] = np.searchsorted(self._keys, keys[wanting], side="right")
        counts = (stops > starts) & (chances > _LEAST_CHANCE * chances[:, :1])
        suffixes: list[list[str]] = [[] for _ in events]
        for row in np.lexsort((starts * counts).T):  # like cases in turn, so that the cache serves
            if (steps := np.flatnonzero(counts[row])).size:
                spans = tuple(
                    zip(starts[row, steps].tolist(), stops[row, steps].tolist(), strict=True)
                )
                suffixes[row] = self.named(self._medoid(spans, chances[row, steps], routes[row]))
        return suffixes

    def _commonest(self, activity: str) -> list[str]:
        """The baseline: what most often followed this activity, to the end."""
        code = self._activities.index(activity) if activity in self._activities else -1
        weights: dict[str, float] = {}
        for place in np.flatnonzero(self._codes == code).tolist():
            if suffix := self._suffix(place):
                weights[suffix] = weights.get(suffix, 0.0) + self._weights[place]
        return self.named(max(weights, key=weights.__getitem__, default=""))

    def _medoid(self, spans: tuple[tuple[int, int], ...], chances: Floats, routes: Floats) -> str:
        pools = [self._pool(span) for span in spans]
        shares = np.concatenate([pool.shares * p for pool, p in zip(pools, chances, strict=True)])
        route = np.concatenate([pool.routes for pool in pools])
        # Halfway to the forecast routes, which would else rest on one or two continuations each.
        pooled = np.bincount(route, shares, len(routes)) / shares.sum()
        shares *= np.sqrt((routes + _LEAST_CHANCE) / (pooled + _LEAST_CHANCE))[route]
        suffixes, likeness = self._likeness(spans)
        return suffixes[int((likeness @ shares).round(5).argmax())]

    def _likeness_of(self, spans: tuple[tuple[int, int], ...]) -> tuple[list[str], Floats]:
        suffixes = [suffix for span in spans for suffix in self._pool(span).suffixes]
        return suffixes, cdist(suffixes, suffixes, scorer=OSA.normalized_similarity)

    def _pool_of(self, span: tuple[int, int]) -> _Pool:
        """Up to a few dozen continuations, drawn evenly by weight."""
        start, stop = span
        before = self._cases_before[start : stop + 1]
        marks = np.linspace(before[0], before[-1], 2 * _MOST_CONTINUATIONS + 1)[1::2]
        drawn, times = np.unique(np.searchsorted(before, marks) - 1, return_counts=True)
        places = self._places[start + drawn]
        return _Pool(
            [self._suffix(at) for at in places.tolist()], self._routes[places], times / times.sum()
        )

    def _suffix(self, place: int) -> str:
        return self._text[place + 1 : min(self._ends[place], place + 1 + LONGEST_SUFFIX)]

    def named(self, suffix: str) -> list[str]:
        return [self._activities[ord(letter) - _FIRST_LETTER] for letter in suffix]


def _contexts(codes: Ints, positions: Ints) -> Iterator[Ints]:
    """Per event, a hash for each of `_CONTEXTS`."""
    firsts = np.arange(len(codes)) - positions
    is_new = np.zeros(len(codes), dtype=bool)
    is_new[np.unique(firsts * (codes.max() + 2) + codes + 1, return_index=True)[1]] = True
    marks = _then(_then(codes, codes), codes) * is_new
    total = np.cumsum(marks)
    seen = total - total[firsts] + marks[firsts]
    for number, (latest, with_set) in enumerate(_CONTEXTS):
        keys = seen * with_set + number
        for back in range(latest):
            keys = _then(keys, np.where(positions >= back, np.roll(codes, back), -2))
        yield keys


def _then(keys: Ints, codes: Ints) -> Ints:
    mixed = keys * _MIXER + codes + 3
    return np.asarray((mixed ^ (mixed >> 29)) * _MIXER)
