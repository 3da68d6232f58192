"""Attributes that follow a fact of the case's future: its duration, path, ending or next step."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from procinv.auditing.clusters import case_order
from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.cases import CaseTable, Field
from procinv.auditing.leakage.dependence import (
    correlation,
    dependence,
    follows_limit,
    neighbours,
    ranks_of,
    shuffled,
)
from procinv.auditing.leakage.evidence import LeakEvidence, Pattern, Timing, percent
from procinv.auditing.leakage.facts import LENGTH, PATH, Facts
from procinv.auditing.leakage.fillings import is_flag
from procinv.auditing.leakage.running import RunningCases
from procinv.auditing.leakage.thresholds import FEW_VALUES, NUMBER_FOLLOWS, SETTLES, SLIPS
from procinv.core.examples import Examples
from procinv.core.log import Attribute, Floats, Ints
from procinv.core.wording import quoted
from procinv.learning.targets.questions import Questions


def endings(facts: Facts, field: Field) -> Iterator[Pattern]:
    """A result such as accepted or refused cannot be told from what decides it in advance."""
    rows, known = facts.rows, facts.known
    alike = neighbours(rows, within=field.codes)
    for words, fact in facts.labels.items():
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
            timing = facts.running.hold_as_usual(field.codes)
            yield Pattern(f"gives away {words}", strong, timing=timing, score=score)


def amounts(facts: Facts, field: Field) -> Iterator[Pattern]:
    """A number that rises or falls with the case's duration or length."""
    if not field.has_order or len(field.values) <= 2:
        return
    is_tally = _is_tally(field, facts.table.log.lengths)
    may_be_priority = len(field.values) <= thresholds.FEW_STATES
    if may_be_priority and not is_tally:
        return  # `bands` judges it, as it does a category
    by_chance = thresholds.SIGMAS / np.sqrt(field.sizes.sum())
    asked = max(thresholds.DATE_FOLLOWS[0] if is_tally else 1, by_chance)
    asked = min(asked, NUMBER_FOLLOWS[0])
    branch = facts.branches[field]
    stage = 2 * facts.first + (branch.taken if branch else 0)
    for words, ranks in facts.ranks.items():
        if (score := abs(correlation(field.ranks, ranks, stage))) >= asked:
            pattern = _following(words, score, _runs_ahead(facts, field, words))
            yield replace(pattern, strong=False) if may_be_priority else pattern


def _is_tally(field: Field, lengths: Ints) -> bool:
    """A count from zero, as of reminders; or of updates, of which the events are some."""
    counts, later_events = field.numbers[~field.empty], lengths[~field.empty] - 1
    fewer, by_chance = (np.sum(counts < each) for each in (later_events, shuffled(later_events)))
    has_events = by_chance >= thresholds.FEWEST_MATCHES and fewer <= SLIPS * by_chance
    are_counts = np.isin(counts, range(FEW_VALUES)).mean() >= 1 - SLIPS
    return bool(are_counts and (has_events or 0 in field.values[:2]))


def times_until(fields: Iterable[Field]) -> dict[str, Floats]:
    """The days from each case's start to the dates among `fields`, of which a limit may be set."""
    dates = [field for field in fields if field.attribute.kind == "date"]
    fullest = sorted(dates, key=lambda field: field.empty.sum())[: thresholds.SHORTLIST]
    return {f"the time until {quoted([date.name])}": date.numbers for date in fullest}


def bands(facts: Facts, field: Field, spans: Mapping[str, Floats]) -> Iterator[Pattern]:
    """A category that says how long the case took, or a flag for a limit on one of `spans`."""
    is_yes_or_no = is_flag(field)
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
        for other in facts.priorities if may_vary else ():
            alone, limits = (neighbours(rows, by, other.codes) for by in (None, amounts))
            if (better := dependence(field.codes, limits, alone, *known)) > score + SLIPS:
                score, given = better, f", with a limit for each {quoted([other.name])}"
                is_limit = True
        asked, sure = thresholds.FLAG_FOLLOWS if is_yes_or_no and is_time else SETTLES
        if score >= asked:
            timing = _runs_ahead(facts, field, words) if words in facts.amounts else None
            seen = f"follows from {words}{given}, which explains {percent(score)} of it"
            strong = score >= sure and is_time and is_limit and (is_yes_or_no or not timing)
            yield Pattern(seen, strong, timing=timing, score=score)


def of_events(facts: Facts, attribute: Attribute) -> Iterator[Pattern]:
    table, log, rows = facts.table, facts.table.log, facts.events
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


def _runs_ahead(facts: Facts, field: Field, words: str) -> Timing:
    """A cause of delay is there from the start. A record of it builds up as the case goes on."""
    usual_rank = pd.Series(facts.ranks[words]).groupby(field.bins).transform("mean")
    return facts.running.hold_as_usual(1 * (usual_rank > 0.5).to_numpy())


def never_wrong(examples: Examples, questions: Questions) -> dict[str, LeakEvidence]:
    """An open question on each undated field that settles a yes or no from a case's first event."""
    log, order = examples.log, case_order(examples.log)
    table, answers = CaseTable(examples.take(order)), np.full(log.case_count, np.nan)
    first = log.positions[questions.events] == 0
    answers[log.case_of_event[questions.events[first]]] = questions.answer[first]
    answers, running = answers[order], RunningCases(table)
    rows = shuffled(np.flatnonzero(np.isfinite(answers) & ~table.open))
    known = neighbours(rows), neighbours(rows, table.starts)
    seen = f"settles from the first event whether {questions.answers[0].clause}"
    return {
        field.name: LeakEvidence.of(Pattern(seen, strong=False))
        for field in table.undated
        for pairs in (neighbours(rows, within=field.bins), neighbours(rows, field.ranks))
        if dependence(answers, pairs, *known) >= SETTLES[0]
        if log.schema.cut or not running.hold_as_usual(field.codes)
    }


def _following(words: str, score: float, timing: Timing = None) -> Pattern:
    seen = f"follows {words}, with a rank correlation of {score:.2f}"
    return Pattern(seen, score >= NUMBER_FOLLOWS[1], timing=timing, score=score)
