"""Where the mean value of a pattern shifts, such as the share of the cases that contain it.

Seeded binary segmentation proposes places: it takes the best split of overlapping stretches of
every length, so that a change which is later undone is found too. Each place is then moved to where
it best parts its two neighbours, and the weakest is dropped until all that remain are material and
beyond chance.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from procinv.auditing.drift.patterns import Patterns
from procinv.core.log import Floats, Ints

FEWEST_CASES = 25
"""On either side of a change."""
_SHORTEST_PERIOD, _SHORTEST_EDGE = 0.05, 0.025
"""As shares of the cases. Shifts that lie closer together are one gradual change."""
_LEAST_DIFFERENCE = 0.1
"""A change must touch a tenth of the cases, or nobody would call the process different."""
_LEAST_NOVELTY, _NOVEL_RATIO = 0.05, 10
"""Half of that will do for a pattern that all but appears or vanishes."""
_FALSE_ALARMS, _GRID = 0.01, 400
"""The chance of a false alarm is shared out over the patterns and the places that are tried."""
_FEWEST_BLOCKS, _LONG_BLOCKS, _BLOCKS = 12, 16, 50
_QUIET_SHARE, _QUIET_MEAN = 0.8, 0.438
"""Of squared standard normal values, the smallest four fifths have this mean."""


@dataclass(frozen=True, eq=False)
class Contrast:
    """Per pattern, two neighbouring periods held against each other."""

    before: Floats
    after: Floats
    evidence: Floats
    """The G statistic over its threshold, so that 1 is enough. 0 for a slight difference."""


def change_points(patterns: Patterns) -> dict[int, Contrast]:
    """By the number of cases before each change, the periods on its two sides."""
    if not patterns.each or patterns.log.case_count < 2 * FEWEST_CASES:
        return {}
    search = _Search(patterns)
    cuts = search.pruned(search.proposed())
    places = [0, *search.grid[cuts].tolist(), patterns.log.case_count]
    for at in range(1, len(places) - 1):
        places[at] = search.exact_place(*places[at - 1 : at + 2])
    found = {
        place: search.contrast(first, place, last)
        for first, place, last in zip(places, places[1:], places[2:], strict=False)
    }
    return {place: sides for place, sides in found.items() if sides.evidence.max() >= 1}


class _Search:
    """Cuts are indices into a grid of places, at each of which the counts are known."""

    def __init__(self, patterns: Patterns) -> None:
        self.patterns, size, starts = patterns, patterns.log.case_count, patterns.log.start_times
        # Cases that start together are never parted.
        firsts = np.arange(size) if starts is None else np.searchsorted(starts, starts)
        self.places = np.append(np.unique(firsts), size)
        self.grid = np.append(np.unique(firsts[:: 1 + size // _GRID]), size)
        self.counts = patterns.counts(self.grid)
        self.gap = max(FEWEST_CASES, _SHORTEST_PERIOD * size)
        self.edge = max(FEWEST_CASES, _SHORTEST_EDGE * size)
        tests = len(patterns.each) * len(self.grid)
        self.thresholds = 2 * np.log(tests / _FALSE_ALARMS) * _dispersion(patterns)

    def proposed(self) -> list[int]:
        splits = [self._best_cut(*stretch, self.edge, self.edge) for stretch in self._stretches()]
        cuts: list[int] = []
        for evidence, cut in sorted(splits, reverse=True):
            if evidence >= 1 and np.all(np.abs(self.grid[cuts] - self.grid[cut]) >= self.gap):
                cuts.append(cut)
        return sorted(cuts)

    def pruned(self, cuts: list[int]) -> list[int]:
        while cuts:
            bounds, evidence = [0, *cuts, len(self.grid) - 1], []
            for at in range(1, len(bounds) - 1):
                left = self.edge if at == 1 else self.gap
                right = self.edge if at == len(cuts) else self.gap
                found, cut = self._best_cut(bounds[at - 1], bounds[at + 1], left, right)
                bounds[at] = cut if found else bounds[at]
                evidence.append(min(found, self._settled_evidence(*bounds[at - 1 : at + 2])))
            cuts = bounds[1:-1]
            if min(evidence) >= 1:
                break
            del cuts[int(np.argmin(evidence))]
        return cuts

    def contrast(self, first: int, place: int, last: int) -> Contrast:
        counts = self.patterns.counts(np.array([first, place, last]))
        before, after, evidence = self._evidence(counts)
        return Contrast(before[0], after[0], evidence[0])

    def exact_place(self, first: int, place: int, last: int) -> int:
        """The likeliest place between the grid's neighbouring ones, by the patterns that shift."""
        cut = np.searchsorted(self.grid, place)
        near = self.places[(self.places > self.grid[cut - 1]) & (self.places < self.grid[cut + 1])]
        shifting = compress(self.patterns.each, self.contrast(first, place, last).evidence >= 1)
        counts = replace(self.patterns, each=(*shifting,)).counts(np.array([first, *near, last]))
        return int(near[_g_statistics(counts)[2].sum(axis=1).argmax()]) if counts.size else place

    def _stretches(self) -> Iterator[tuple[int, int]]:
        length = float(self.patterns.log.case_count)
        while length >= 2 * self.gap:
            count = 2 * int(np.ceil(self.patterns.log.case_count / length)) - 1
            for start in np.linspace(0, self.patterns.log.case_count - length, count):
                first, last = np.searchsorted(self.grid, [start, int(start + length)])
                yield int(first), int(last)
            length /= 2

    def _settled_evidence(self, first: int, cut: int, last: int) -> float:
        """Without the cases next to other changes, which may still be setting in."""
        margin, grid = self.gap - self.edge, self.grid
        if first > 0:
            first = int(np.searchsorted(grid, grid[first] + margin, "right")) - 1
        if last < len(grid) - 1:
            last = int(np.searchsorted(grid, grid[last] - margin))
        return float(self._evidence(self.counts[:, [first, cut, last]])[2].max())

    def _best_cut(self, first: int, last: int, left: float, right: float) -> tuple[float, int]:
        """The strongest pattern's evidence, at the cut that the shifting patterns agree on."""
        inner = self.grid[first + 1 : last]
        allowed = (inner - self.grid[first] >= left) & (self.grid[last] - inner >= right)
        if not allowed.any():
            return 0.0, first
        evidence = self._evidence(self.counts[:, first : last + 1])[2] * allowed[:, None]
        best = int(np.where(evidence >= min(1, evidence.max()), evidence, 0).sum(axis=1).argmax())
        return float(evidence[best].max()), first + 1 + best

    def _evidence(self, counts: Floats) -> tuple[Floats, Floats, Floats]:
        before, after, statistics = _g_statistics(counts)
        left, right = _sides(counts)
        enough = np.minimum(left[1], right[1]) >= self.edge
        # Open cases may yet show what seems rarer. Absent and headless ones could hold anything.
        more = right[2:] / np.maximum(right[1], 1) - left[2:] / np.maximum(left[1], 1)
        doubt = (after < before) * before * np.maximum(more[0], 0) + np.abs(more[1:]).sum(axis=0)
        low, high = np.minimum(before, after), np.maximum(before, after)
        least = np.where(high >= _NOVEL_RATIO * low, _LEAST_NOVELTY, _LEAST_DIFFERENCE)
        sure = high - low - doubt
        # G grows with the square of a difference, and only the sure part of it counts.
        statistics = statistics * (sure / np.maximum(high - low, least)) ** 2
        return before, after, (enough & (sure >= least)) * statistics / self.thresholds


def _sides(counts: Floats) -> tuple[Floats, Floats]:
    return counts[:, 1:-1] - counts[:, :1], counts[:, -1:] - counts[:, 1:-1]


def _g_statistics(counts: Floats) -> tuple[Floats, Floats, Floats]:
    """For a cut at each inner place of cumulative counts: the two shares, and the G statistic."""
    left, right = _sides(counts)
    (before, left_fit), (after, right_fit) = _fit(left), _fit(right)
    return before, after, 2 * (left_fit + right_fit - _fit(counts[:, -1:] - counts[:, :1])[1])


def _fit(counts: Floats) -> tuple[Floats, Floats]:
    """The share of cases that have the pattern, and the log likelihood under that share."""
    having, seen = counts[:2]
    share = having / np.maximum(seen, 1)
    inside = np.clip(share, 1e-12, 1 - 1e-12)
    return share, having * np.log(inside) + (seen - having) * np.log(1 - inside)


def _dispersion(patterns: Patterns) -> Floats:
    """How many times more neighbouring blocks of cases differ than independent cases would.

    Work comes in batches and seasons. The largest steps, among them the changes, are left out.
    Queues grow and shrink slowly, and the steps share them: so waits are compared in long blocks,
    and none counts as steadier than their mean.
    """
    ranks = patterns.each[0].values.dtype != bool
    # Ranks vary less than the yes and no that the G statistic expects.
    least = [4 * pattern.values.var() if ranks else 1 for pattern in patterns.each]
    blocks = min(_LONG_BLOCKS if ranks else _BLOCKS, patterns.log.case_count // FEWEST_CASES)
    if blocks < _FEWEST_BLOCKS:  # a single change would pass for the usual step
        return np.array(least)
    places: Ints = np.linspace(0, patterns.log.case_count, blocks + 1).astype(np.int64)
    counts = patterns.counts(places)
    steps = np.concatenate([_g_statistics(counts[:, at : at + 3])[2] for at in range(blocks - 1)])
    quiet = np.sort(steps, axis=0)[: int(_QUIET_SHARE * len(steps))]
    own = np.maximum(quiet.mean(axis=0) / _QUIET_MEAN, least)
    shared = np.average(own, weights=counts[1, -1]) if ranks else 0
    return np.asarray(np.maximum(own, shared))
