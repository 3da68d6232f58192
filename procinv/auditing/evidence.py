"""The one decision that shows an attribute's effect best, in plain rates."""

from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from scipy import special

from procinv.auditing import thresholds
from procinv.auditing.effects import TINY, Crosstab
from procinv.auditing.environments import Environment, Partition
from procinv.core.examples import Examples
from procinv.core.log import Flags, Floats, Ints
from procinv.core.verdicts import Z95, Effect, Evidence
from procinv.learning.targets.questions import OTHER, Questions


@dataclass(frozen=True, eq=False)
class Illustrator:
    """Finds the decision that shows one attribute's effect best over `partition`."""

    examples: Examples
    questions: Questions
    table: Crosstab
    binned: Ints
    """Per event, the attribute's bin."""
    partition: Partition

    def clearest(self, *, changing: bool, tries: int) -> Evidence:
        """The strongest effect, or if `changing` the most uneven, that plain rates show too."""
        ranked = self._ranked(changing)[:tries]
        candidates = (self._evidence(branch, condition) for branch, condition in ranked)
        first = next(candidates, Evidence(cases=self.examples.log.case_count))
        is_plain = shows_change if changing else _shows_effect
        return next(filter(is_plain, chain([first], candidates)), first)

    def _ranked(self, changing: bool) -> list[tuple[int, int]]:
        """Branches and conditions, the most telling first."""
        table, decisions, count = self.table, self.table.decisions, len(self.partition)
        slots = table.slots(self.partition.of_case[decisions.cases])
        observed, expected = table.counts(decisions.chances, slots, count)
        _, variance = table.counts(decisions.chances * (1 - decisions.chances), slots, count)
        surplus = observed - expected
        all_surplus, all_variance = surplus.sum(-1, keepdims=True), variance.sum(-1, keepdims=True)
        if table.bins.ranks is not None:
            surplus, variance = surplus @ table.bins.members, variance @ table.bins.members
        share = variance / (all_variance + TINY)
        surplus = surplus - share * all_surplus
        # The constant keeps a handful of rare events from outscoring a busy decision.
        variance = np.maximum(variance * (1 - share), 0) + 2
        common = surplus.sum(0) ** 2 / variance.sum(0)
        each = (surplus**2 / variance).sum(0)
        scores = np.sqrt(np.maximum(each - common, 0) * each) if changing else common
        # Of two mirror images, the one that makes its outcome likelier reads better.
        scores = scores * np.where((surplus[0] if changing else surplus.sum(0)) > 0, 1.1, 1)
        scores[decisions.branch_answer == OTHER] = 0
        best = np.argsort(-scores, axis=None, kind="stable")[: thresholds.CANDIDATES]
        return [divmod(int(cell), scores.shape[1]) for cell in best if scores.flat[cell] > 0]

    def _evidence(self, branch: int, condition: int) -> Evidence:
        """Effects come from the decisions in doubt, and rates from all that were asked."""
        log, questions, decisions = self.examples.log, self.questions, self.table.decisions
        meets = self.table.bins.members[:, condition] > 0
        options = np.flatnonzero(decisions.branch == branch)
        rows = decisions.owner[options]
        residuals = decisions.taken[options] - decisions.chances[options]
        met, cases = meets[self.table.binned[rows]], decisions.cases[rows]
        clusters = self.table.cluster[rows]

        answer = decisions.branch_answer[branch]
        asked = np.flatnonzero(questions.topic == decisions.branch_topic[branch])
        events, followed = questions.events[asked], questions.answer[asked] == answer
        held, asked_in = (
            meets[self.binned[events]],
            self.partition.of_case[log.case_of_event[events]],
        )

        def effect(index: int, environment: Environment) -> Effect:
            here, there = self.partition.of_case[cases] == index, asked_in == index
            net, low, high = _net_effect(residuals[here], met[here], clusters[here])
            sides = int(held[there].sum()), int((~held[there]).sum())
            rates = *_rates(followed[there], held[there]), *sides
            count = len(np.unique(cases[here]))
            return Effect(environment.label, count, net, low, high, environment.held_out, *rates)

        rate, other_rate = _rates(followed, held)
        return Evidence(
            cases=log.case_count,
            after=str(log.activities[events[0]]) if self.examples.kind == "log" else None,
            condition=self.table.bins.conditions[condition],
            outcome=questions.answers[answer].label,
            effects=tuple(effect(*item) for item in enumerate(self.partition.environments)),
            rate=rate,
            other_rate=other_rate,
        )


@dataclass(frozen=True)
class Seen:
    """An effect that could be measured."""

    index: int
    """Of its environment."""
    effect: float
    low: float
    high: float
    rate: float
    other_rate: float


def seen_effects(evidence: Evidence) -> list[Seen]:
    """The effects of the environments that have enough examples on both sides."""
    rows = [(row.effect, row.low, row.high, row.rate, row.other_rate) for row in evidence.effects]
    return [
        Seen(index, *(value or 0.0 for value in row))
        for index, row in enumerate(rows)
        if None not in row
    ]


def furthest_apart(seen: list[Seen]) -> tuple[Seen, Seen]:
    """Of two or more, the one that is surely highest and the one that is surely lowest."""
    pairs = ((high, low) for high in seen for low in seen if high is not low)
    return max(pairs, key=lambda pair: pair[0].low - pair[1].high)


def largest_step(evidence: Evidence, partition: Partition) -> tuple[int, int] | None:
    """The two periods between which the effect moved most, on its way between its extremes."""
    if len(seen := seen_effects(evidence)) < 2:
        return None
    first, last = sorted(map(seen.index, furthest_apart(seen)))
    steps = [
        (abs(later.effect - earlier.effect), earlier.index, later.index)
        for earlier, later in pairwise(seen[first : last + 1])
        if partition.environments[later.index].begins
    ]
    return max(steps)[1:] if steps else None


def shows_change(evidence: Evidence) -> bool:
    """Whether two intervals lie apart, and the plain rates differ likewise, also as odds."""
    if len(seen := seen_effects(evidence)) < 2:
        return False
    high, low = furthest_apart(seen)
    rates = np.array([high.rate, high.other_rate, low.rate, low.other_rate])
    signs = np.array([1, -1, -1, 1])
    log_odds = special.logit(np.clip(rates, thresholds.PLAIN_RATE, 1 - thresholds.PLAIN_RATE))
    is_plain = signs @ rates >= (high.effect - low.effect) / 2
    return bool(high.low > low.high and is_plain and signs @ log_odds >= thresholds.PLAIN_LOG_ODDS)


def _shows_effect(evidence: Evidence) -> bool:
    if evidence.rate is None or evidence.other_rate is None:
        return False
    gap = evidence.rate - evidence.other_rate
    return (
        abs(gap) >= thresholds.PLAIN_RATE
        and gap * sum(item.effect for item in seen_effects(evidence)) > 0
    )


def _rates(followed: Flags, held: Flags) -> tuple[float | None, float | None]:
    if min(held.sum(), (~held).sum()) < thresholds.FEWEST_ON_A_SIDE:
        return None, None
    return float(followed[held].mean()), float(followed[~held].mean())


def _net_effect(
    residuals: Floats, met: Flags, clusters: Ints
) -> tuple[float, float, float] | tuple[None, None, None]:
    """The outcome's share with the condition less without it, and the bounds of its interval."""
    sides = int(met.sum()), int((~met).sum())
    if min(sides) < thresholds.FEWEST_ON_A_SIDE:
        return None, None, None
    with_it, without = residuals[met].mean(), residuals[~met].mean()
    influence = np.where(met, (residuals - with_it) / sides[0], (without - residuals) / sides[1])
    # One imagined surprise a side, so that a side whose cases all agree is not taken as exact.
    variance = np.sum(np.bincount(clusters, influence) ** 2) + sum(1 / side**2 for side in sides)
    margin = Z95 * np.sqrt(variance)
    effect, low, high = np.clip(with_it - without + np.array([0, -margin, margin]), -1, 1).tolist()
    return effect, low, high
