"""Attributes that follow a fact of the case's future: its duration, path, ending or next step."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.cases import Field
from procinv.auditing.leakage.dependence import (
    correlation,
    dependence,
    follows_limit,
    neighbours,
    ranks_of,
)
from procinv.auditing.leakage.evidence import Pattern, Timing, percent
from procinv.auditing.leakage.facts import LENGTH, PATH, Facts
from procinv.auditing.leakage.fillings import is_flag
from procinv.auditing.leakage.running import RunningCases
from procinv.auditing.leakage.thresholds import FEW_VALUES, NUMBER_FOLLOWS, SETTLES, SLIPS
from procinv.core.log import Attribute, Floats, Ints, sample_of
from procinv.core.wording import quoted


@dataclass(frozen=True, eq=False)
class FutureCheck:
    facts: Facts
    running: RunningCases

    def endings(self, field: Field) -> Iterator[Pattern]:
        """A result such as accepted or refused cannot be told from what decides it in advance."""
        rows, known = self.facts.rows, self.facts.known
        alike = neighbours(rows, within=field.codes)
        for words, fact in self.facts.labels.items():
            kinds = int(np.count_nonzero(np.bincount(fact[rows] + 1)))
            # With many more values than the fact has, it names batches of like cases, not the fact.
            is_few = len(field.values) <= max(FEW_VALUES, 2 * kinds)
            # A few types of case may well take one path each.
            if words == PATH and not (is_few and kinds > thresholds.FEW_STATES):
                continue
            score = dependence(fact, alike if is_few else neighbours(rows, field.ranks), *known)
            if score >= SETTLES[0]:
                follows = dependence(field.codes, neighbours(rows, within=fact), *known)
                is_name = min(score, 1 if words == PATH else follows) >= SETTLES[1]
                strong = is_name and min(kinds, len(field.values)) > 2
                timing = self.running.hold_as_usual(field.codes)
                yield Pattern(f"gives away {words}", strong, timing=timing, score=score)

    def amounts(self, field: Field) -> Iterator[Pattern]:
        """A number that rises or falls with the case's duration or length."""
        if field.numbers is None or len(field.values) <= 2:
            return
        # A count from zero is what systems keep of reassignments, reminders and the like.
        is_tally = 0 in field.values[:2] and field.values.isin(range(FEW_VALUES)).all()
        may_be_priority = len(field.values) <= thresholds.FEW_STATES
        if may_be_priority and not is_tally:
            return  # `bands` judges it, as it does a category
        by_chance = -special.ndtri(thresholds.CHANCE) / np.sqrt(field.sizes.sum())
        asked = max(thresholds.DATE_FOLLOWS[0] if is_tally else 1, by_chance)
        asked = min(asked, NUMBER_FOLLOWS[0])
        branch = self.facts.branches[field]
        stage = 2 * self.facts.first + (branch.taken if branch else 0)
        for words, ranks in self.facts.ranks.items():
            if (score := abs(correlation(field.ranks, ranks, stage))) >= asked:
                pattern = _following(words, score, self._runs_ahead(field, words))
                yield replace(pattern, strong=False) if may_be_priority else pattern

    def bands(self, field: Field, spans: Mapping[str, Floats]) -> Iterator[Pattern]:
        """A category that says how long the case took, or a flag for a limit on one of `spans`."""
        facts, is_yes_or_no = self.facts, is_flag(field)
        if not 2 <= len(field.values) <= thresholds.FEWEST_MATCHES:
            return
        for words, amounts in {**facts.amounts, **spans}.items():
            rows = facts.rows[(~field.empty & np.isfinite(amounts))[facts.rows]]
            pairs, known = neighbours(rows, amounts), facts.alike(field, rows)
            score, given, is_time = dependence(field.codes, pairs, *known), "", words != LENGTH
            leaning = abs(correlation(field.ranks, ranks_of(amounts)))
            if len(field.values) == 2 and leaning * np.sqrt(len(rows)) < thresholds.STANDS_OUT:
                continue
            is_limit = follows_limit(field.codes, pairs, amounts)
            if not (is_limit or is_yes_or_no):
                continue
            may_vary = is_time and len(field.values) == 2 and leaning >= thresholds.OFTEN
            for other in self._priorities if may_vary else ():
                alone, limits = (neighbours(rows, by, other.codes) for by in (None, amounts))
                if (better := dependence(field.codes, limits, alone, *known)) > score + SLIPS:
                    score, given = better, f", with a limit for each {quoted([other.name])}"
                    is_limit = True
            asked, sure = thresholds.FLAG_FOLLOWS if is_yes_or_no and is_time else SETTLES
            if score >= asked:
                timing = self._runs_ahead(field, words) if words in facts.amounts else None
                seen = f"follows from {words}{given}, which explains {percent(score)} of it"
                strong = score >= sure and is_time and is_limit and (is_yes_or_no or not timing)
                yield Pattern(seen, strong, timing=timing, score=score)

    def of_events(self, attribute: Attribute) -> Iterator[Pattern]:
        table, log, rows = self.facts.table, self.facts.table.log, self._events
        column, current = log.values(attribute).iloc[rows], log.activities.codes[rows].astype(int)
        codes, values = pd.factorize(column)
        if attribute.kind == "number" and len(values) > 2:
            ranks, cases = ranks_of(column.to_numpy(dtype=float)), log.case_of_event[rows]
            stage = pd.factorize(current * log.event_count + log.positions[rows])[0]
            for words, left in (
                ("the number of events still to come", log.lengths[cases] - log.positions[rows]),
                ("the case's remaining time", table.ends[cases] - table.event_days[rows]),
            ):
                score = abs(correlation(ranks, ranks_of(1.0 * left), stage))
                if score >= NUMBER_FOLLOWS[0]:
                    yield _following(words, score)
        if len(values) <= max(FEW_VALUES, 2 * len(log.activities.categories)):
            # Which of tied events comes next is up to the export.
            sure = np.flatnonzero(~(table.tied | np.roll(table.tied, -1))[rows])
            following = table.examples.labels.codes[rows].astype(np.int64)
            pairs = (neighbours(sure, within=known) for known in (codes, current))
            if (score := dependence(following, *pairs)) >= SETTLES[0]:
                yield Pattern("gives away the next activity", score >= SETTLES[1], score=score)

    def _runs_ahead(self, field: Field, words: str) -> Timing:
        """In advance if young running cases hold the values of long cases, and those of short
        ones, about as often as the closed cases that got as far.

        A cause of delay is there from the start. A record of it builds up as the case goes on.
        """
        usual_rank = pd.Series(self.facts.ranks[words]).groupby(field.bins).transform("mean")
        return self.running.hold_as_usual(1 * (usual_rank > 0.5).to_numpy())

    @cached_property
    def _priorities(self) -> list[Field]:
        """The fields of which each value may have its own time limit."""
        fields = self.facts.table.fields.values()
        return [field for field in fields if 1 < len(field.values) <= thresholds.FEWEST_FOR_A_RATE]

    @cached_property
    def _events(self) -> Ints:
        """Of some closed cases, in random order."""
        log, rows, random = self.facts.table.log, self.facts.rows, np.random.default_rng(0)
        drawn = sample_of(log.lengths[rows], thresholds.MOST_EVENTS, random)
        return random.permutation(log.events_of(rows[drawn]))


def _following(words: str, score: float, timing: Timing = None) -> Pattern:
    seen = f"follows {words}, with a rank correlation of {score:.2f}"
    return Pattern(seen, score >= NUMBER_FOLLOWS[1], timing=timing, score=score)
