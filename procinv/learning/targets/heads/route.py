"""The kind of route that a case takes: one of a few clusters of the training cases' traces."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from procinv.core.log import EventLog, Floats, Ints, sample_of
from procinv.core.wording import counted, quoted
from procinv.learning.features.coding import CategoryCoding
from procinv.learning.targets.heads.base import Labels, Truth, weights_of
from procinv.learning.targets.heads.classes import ClassHead
from procinv.learning.targets.heads.continuations import Continuations, Trace, spelled

_ROUTES = 6
_MOST_EVENTS = 150_000
_LONGEST_TRACE = 2_000
_PROFILED = 100
"""How many of the commonest activities tell routes apart."""


@dataclass(frozen=True)
class RouteHead(ClassHead):
    activities: tuple[str, ...] = ()
    """Commonest first."""
    centres: tuple[tuple[float, ...], ...] = ()
    traces: tuple[Trace, ...] = ()

    error_words = "The share of wrong routes"

    @classmethod
    def fit(cls, truth: Truth) -> Self:
        from scipy.cluster.vq import kmeans2  # late: predicting needs no SciPy

        rng, firsts = np.random.default_rng(0), truth.log.offsets[:-1]
        ended = np.flatnonzero((truth.usable & (weights_of(truth) > 0))[firsts])
        lengths = truth.log.lengths[ended].clip(max=_LONGEST_TRACE)
        chosen = sample_of(lengths, _MOST_EVENTS, rng)
        log = truth.log.take(ended[chosen], lengths[chosen])
        counts = log.activities.value_counts().sort_values(ascending=False, kind="stable")
        head = cls((), activities=tuple(counts.index[counts > 0]))
        profiles = head._profiles(log)
        count = min(_ROUTES, len(np.unique(profiles, axis=0)))
        with warnings.catch_warnings(action="ignore"):  # an empty cluster is merely never chosen
            centres = kmeans2(profiles, count, minit="++", seed=rng)[0].round(4)
        names = tuple(f"route {number + 1}" for number in range(count))
        head = replace(head, names=names, centres=tuple(map(tuple, centres.tolist())))
        steps = np.split(head._codes(log), log.offsets[1:-1])
        weights: dict[tuple[str, int], float] = {}
        for codes, route, weight in zip(
            steps, head._routes(log).tolist(), weights_of(truth)[firsts][ended[chosen]], strict=True
        ):
            key = spelled(codes), route
            weights[key] = weights.get(key, 0.0) + float(weight)
        return replace(head, traces=tuple(Trace(*key, round(weights[key], 3)) for key in weights))

    @cached_property
    def continuations(self) -> Continuations:
        return Continuations(self.activities, self.traces)

    def words(self, index: int) -> str:
        """A route's number tells a reader nothing, so its commonest trace stands for it."""
        own = (trace for trace in self.traces if trace.route == index)
        if (usual := max(own, key=lambda trace: trace.weight, default=None)) is None:
            return "took a rare route"
        steps = self.continuations.named(usual.steps)
        return f"took the route of about {counted(len(steps), 'step')} to {quoted(steps[-1:])}"

    def labels(self, truth: Truth) -> Labels:
        routes = self._routes(truth.log)[truth.log.case_of_event]
        return Labels(np.where(truth.usable, routes, -1), weights_of(truth))

    def _codes(self, log: EventLog) -> Ints:
        return CategoryCoding(self.activities).rows(log.activities).astype(np.int64)

    def _profiles(self, log: EventLog) -> Floats:
        """Per case: which activities it has, and how long it is."""
        codes, size = self._codes(log), min(len(self.activities), _PROFILED)
        counted = (codes >= 0) & (codes < size)
        profiles = np.zeros((log.case_count, size + 1))
        profiles[log.case_of_event[counted], codes[counted]] = 1
        profiles[:, -1] = 2 * np.log(log.lengths)
        return profiles

    def _routes(self, log: EventLog) -> Ints:
        centres = np.array(self.centres)
        distances = np.square(centres).sum(axis=1) - 2 * self._profiles(log) @ centres.T
        return np.asarray(distances.argmin(axis=1))
