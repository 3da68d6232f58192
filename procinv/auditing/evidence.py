"""What an attribute's effect wins or loses, and the one decision that shows it in plain rates."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain, permutations
from typing import NamedTuple

import numpy as np
from scipy import special

from procinv.auditing import thresholds
from procinv.auditing.auditor import Auditor
from procinv.auditing.decisions import totals
from procinv.auditing.effects import TINY, Crosstab, all_but_own
from procinv.auditing.environments import Environment, Partition
from procinv.auditing.rules import Ruling
from procinv.auditing.thresholds import FOLDS
from procinv.core.log import Attribute, Flags, Floats, Ints
from procinv.core.verdicts import Z95, Effect, Evidence
from procinv.learning.targets.questions import OTHER


def evidence_for(
    auditor: Auditor, attribute: Attribute, ruling: Ruling, *, is_suspect: bool
) -> Evidence:
    """The strongest effect, or for a spurious attribute the most uneven, that plain rates show."""
    log, table = auditor.examples.log, auditor.crosstab(attribute)
    changing = ruling.verdict == "spurious"
    evidence, binned = Evidence(log.case_count), table.bins.at_events(log, attribute)
    if not len(table.decisions):
        return evidence
    illustrator = _Illustrator(auditor, table, binned, ruling.partition)
    tries = 1 if ruling.verdict == "uninformative" else thresholds.CANDIDATES
    candidates = (illustrator.evidence(*cell) for cell in illustrator.ranked(changing)[:tries])
    first, is_plain = next(candidates, evidence), shows_change if changing else _shows_effect
    evidence = next(filter(is_plain, chain([first], candidates)), first)

    every = replace(table, decisions=auditor.in_doubt, binned=binned[auditor.in_doubt.events])
    asked, held_out, gain, cost = auditor.asked, auditor.design.held_out, None, None
    if scored := int(held_out[asked].sum()):
        is_scored = held_out[every.decisions.cases]
        counts = every.counts(every.decisions.chances, every.slots(1 * is_scored), 2)
        taught = every.ratios(*(sheets[0] for sheets in counts)).ravel()[every.cell]
        gain = int(_hits_added(every, taught)[is_scored].sum()) / scored
    if is_suspect:
        cost = max(int(_hits_added(every, every.pooled_effect()).sum()), 0) / len(asked)
    if changing:
        sizes = np.bincount(ruling.partition.of_case[asked], minlength=len(ruling.partition))
        lost = _hits_lost(every, ruling.partition) / np.maximum(sizes, thresholds.FEWEST_CASES)
        cost = max(float(lost.max()), cost or 0.0)
    return replace(evidence, held_out_gain=gain, cost=cost, statistics=ruling.statistics)


def _hits_added(table: Crosstab, ratios: Floats) -> Ints:
    """Per decision: 1 if these ratios put it right, and -1 if they put it wrong."""
    decisions, chances = table.decisions, table.decisions.chances
    return decisions.hits(chances * ratios).astype(np.int64) - decisions.hits(chances)


def _hits_lost(table: Crosstab, partition: Partition) -> Floats:
    """Per environment: how many fewer are right by the others' effect than by its own."""
    environment = partition.of_case[table.decisions.cases]
    slots = table.slots(table.fold * len(partition) + environment)
    counts = table.counts(table.decisions.chances, slots, FOLDS, len(partition))
    own = table.ratios(*map(all_but_own, counts)).ravel()[slots]
    others = table.ratios(*(all_but_own(by_fold.sum(axis=0)) for by_fold in counts))
    lost = _hits_added(table, own) - _hits_added(table, others.ravel()[table.slots(environment)])
    return totals(environment, 1.0 * lost, len(partition))


@dataclass(frozen=True, eq=False)
class _Illustrator:
    """Finds the decision that shows one attribute's effect best over `partition`."""

    auditor: Auditor
    table: Crosstab
    binned: Ints
    """Per event, the attribute's bin."""
    partition: Partition

    def ranked(self, changing: bool) -> list[tuple[int, int]]:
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

    def evidence(self, branch: int, condition: int) -> Evidence:
        """Effects come from the decisions in doubt, and rates from all that were asked."""
        examples, questions = self.auditor.examples, self.auditor.questions
        log, decisions = examples.log, self.table.decisions
        meets = self.table.bins.members[:, condition] > 0
        options = np.flatnonzero(decisions.branch == branch)
        rows = decisions.owner[options]
        residuals = decisions.taken[options] - decisions.chances[options]
        met, cases = meets[self.table.binned[rows]], decisions.cases[rows]
        clusters = self.table.cluster[rows]

        answer = decisions.branch_answer[branch]
        asked = np.flatnonzero(questions.topic == decisions.branch_topic[branch])
        events, followed = questions.events[asked], questions.answer[asked] == answer
        held = meets[self.binned[events]]
        asked_in = self.partition.of_case[log.case_of_event[events]]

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
            after=str(log.activities[events[0]]) if examples.kind == "log" else None,
            condition=self.table.bins.conditions[condition],
            outcome=questions.answers[answer].label,
            effects=tuple(effect(*item) for item in enumerate(self.partition.environments)),
            rate=rate,
            other_rate=other_rate,
        )


class Measured(NamedTuple):
    """An `Effect` with enough examples on both sides."""

    effect: float
    low: float
    high: float
    rate: float
    other_rate: float


def effects_of(evidence: Evidence) -> dict[int, Measured]:
    """By the place of their environment."""
    rows = ([getattr(effect, name) for name in Measured._fields] for effect in evidence.effects)
    return {place: Measured(*row) for place, row in enumerate(rows) if None not in row}


def extremes(effects: Mapping[int, Measured]) -> tuple[int, int]:
    """Of two or more, the one that is surely highest and the one that is surely lowest."""
    return max(permutations(effects, 2), key=lambda two: effects[two[0]].low - effects[two[1]].high)


def shows_change(evidence: Evidence) -> bool:
    """Whether two intervals lie apart, and the plain rates differ likewise, also as odds."""
    if len(effects := effects_of(evidence)) < 2:
        return False
    high, low = (effects[place] for place in extremes(effects))
    rates = np.array([high.rate, high.other_rate, low.rate, low.other_rate])
    signs = np.array([1, -1, -1, 1])
    log_odds = special.logit(np.clip(rates, thresholds.PLAIN_RATE, 1 - thresholds.PLAIN_RATE))
    is_plain = signs @ rates >= (high.effect - low.effect) / 2
    return bool(high.low > low.high and is_plain and signs @ log_odds >= thresholds.PLAIN_LOG_ODDS)


def _shows_effect(evidence: Evidence) -> bool:
    gap = (evidence.rate or 0) - (evidence.other_rate or 0)
    net = sum(measured.effect for measured in effects_of(evidence).values())
    return abs(gap) >= thresholds.PLAIN_RATE and gap * net > 0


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
