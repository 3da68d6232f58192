"""All evidence of leakage, ranked: dated values, an earlier export, open cases, patterns, names."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import numpy as np

from procinv.auditing.clusters import case_order, in_own_order, sample_cases
from procinv.auditing.leakage import future, missingness, names, thresholds
from procinv.auditing.leakage.cases import CaseTable
from procinv.auditing.leakage.copies import CopiedValueCheck
from procinv.auditing.leakage.dates import date_patterns
from procinv.auditing.leakage.derived import DerivedCheck
from procinv.auditing.leakage.earlier import TwoExports
from procinv.auditing.leakage.evidence import LeakEvidence, Pattern
from procinv.auditing.leakage.facts import Facts
from procinv.auditing.leakage.states import StateCheck, open_states
from procinv.core.examples import Examples
from procinv.core.log import Attribute, EventLog
from procinv.core.options.preparing import PrepareOptions
from procinv.preparation.model_view import model_view


def leakage_in(
    examples: Examples, rules: PrepareOptions, older: EventLog | None = None
) -> dict[str, LeakEvidence]:
    """`find_leakage` in prepared data, as the models see them."""
    # What follows a milestone shows which fields are written only then.
    options = replace(rules, until=())
    examples = model_view(examples.as_read, options) if rules.until else examples
    # Few cases may be in both exports, so none is left out of the comparison.
    cases = sample_cases(examples) if older is None else case_order(examples.log)
    then = None if older is None else model_view(Examples.from_log(older), options).log
    return find_leakage(in_own_order(examples, cases), then, options.known_in_time)


def find_leakage(
    examples: Examples, earlier: EventLog | None = None, known_in_time: Collection[str] = ()
) -> dict[str, LeakEvidence]:
    """By name, the attributes that were or may have been written after the fact.

    `earlier` is an older export of the same process. The user vouches for `known_in_time`.
    """
    undated = (item for item in examples.log.attributes if not item.dated)
    judged = {item.name: item for item in undated if item.name not in known_in_time}
    if examples.kind != "log" or not judged:
        return {}
    table = CaseTable(examples.take(sample_cases(examples)))
    states: dict[str, Pattern] = {}
    if table.log.schema.cut or _is_cut(table):
        # Cases that were cut short still hold what was written later.
        states = dict(open_states(table))
        is_cut = table.open | (False if table.log.cut_short is None else table.log.cut_short)
        table = CaseTable(table.examples.take(np.flatnonzero(~is_cut)))
    is_large = table.log.case_count >= thresholds.FEWEST_CASES
    likely = states | _in_one_export(Facts(table), judged.values()) if is_large else {}
    found = {name: likely.get(name) for name in judged}
    if earlier is not None:
        exports = TwoExports(CaseTable(examples), earlier)
        for name, pattern in found.items():
            left = None if pattern is None or exports.clears(name, pattern) else pattern
            found[name] = _strongest([exports.change(name, left), left])
    return {name: LeakEvidence.of(pattern) for name, pattern in found.items() if pattern}


def _is_cut(table: CaseTable) -> bool:
    """Whether later events were dropped, as when open cases have the time of a step to come."""
    latest = np.fmax.reduce(table.ends)
    enough = max(thresholds.FEWEST_OF_A_KIND, thresholds.SELDOM * table.open.sum())
    return any(
        np.sum((field.numbers + table.starts)[table.open] > latest + 1) >= enough
        and any(pattern.strong for pattern in date_patterns(table, field.attribute))
        for field in table.fields.values()
        if field.attribute.kind == "date"
    )


def _in_one_export(facts: Facts, judged: Iterable[Attribute]) -> dict[str, Pattern]:
    copies, states = CopiedValueCheck(facts), StateCheck(facts)
    derived = DerivedCheck(facts.table, facts.table.undated)
    seen = {item.name: list(_patterns(item, facts, copies, states)) for item in judged}
    # Had the events been cut at a date and the fields not, open cases would show every value
    # in advance. So they are trusted only if known to be open, or seen to lack some value.
    trusted = bool(facts.table.examples.known_open.any()) or any(
        one.strong and one.timing == "later" for patterns in seen.values() for one in patterns
    )
    doubted = {name for name in seen if not _is_in_advance(seen[name])}
    found = {name: best for name in seen if (best := _weighed(seen[name], trusted))}
    leaks = derived.leaks(found, doubted)
    spans = future.times_until(leaks)
    for field in facts.table.undated:
        if (name := field.name) not in seen or field in leaks:
            continue
        patterns = [*seen[name], *future.bands(facts, field, spans)]
        patterns += [*states.lagging(field), *states.timed(field)]
        if facts.table.shows_with_step(field):  # then the file dates it
            patterns = [one for one in patterns if one.strong or one.timing == "later"]
        found.pop(name, None)
        best = _weighed(patterns, trusted)
        if best is None and (name in doubted or len(field.values) > 2):
            best = names.by_name(facts, field)
        if best:
            found[name] = best
    found |= {field.name: pattern for field, pattern in leaks.items()}
    found = {name: pattern for name, pattern in names.holders(facts) if name in seen} | found
    return {name: one for name, one in derived.questions(found).items() if name in doubted} | found


def _patterns(
    attribute: Attribute, facts: Facts, copies: CopiedValueCheck, states: StateCheck
) -> Iterator[Pattern]:
    """By the attribute alone, those that name the surest step first."""
    table, is_date = facts.table, attribute.kind == "date"
    patterns = list(date_patterns(table, attribute)) if is_date else []
    if not is_date and not table.log.per_case(attribute):
        yield from future.of_events(facts, attribute)
    yield from patterns
    if (field := table.fields.get(attribute.name)) is None or field.is_dated:
        return
    if not is_date:
        patterns = [*copies.patterns(field), *future.endings(facts, field)]
        patterns += [*states.patterns(field), *future.amounts(facts, field)]
        yield from patterns
    # If its values tell of what follows the step that fills it in, it is written again later.
    is_rewritten = any(pattern.strong and not pattern.steps for pattern in patterns)
    for pattern in missingness.patterns(facts, field):
        if not is_rewritten or table.end_cases(pattern.steps):
            yield pattern


def _weighed(patterns: list[Pattern], trusted: bool) -> Pattern | None:
    """Open cases that hold the value in advance answer every question about it.

    They overturn a strong pattern only if they are trusted. Otherwise they make it a question.
    """
    if _is_in_advance(patterns):
        patterns = [
            replace(pattern, strong=False) if pattern.timing == "in advance" else pattern
            for pattern in patterns
            if pattern.timing == "later" or (pattern.strong and not (pattern.timing and trusted))
        ]
    return _strongest(patterns)


def _is_in_advance(patterns: list[Pattern]) -> bool:
    return any(pattern.timing == "in advance" for pattern in patterns)


def _strongest(patterns: Iterable[Pattern | None]) -> Pattern | None:
    """The first that is strong, or else the first; one that names a step comes before the rest."""
    found = [pattern for pattern in patterns if pattern]
    best = max(found, key=lambda pattern: (pattern.strong, bool(pattern.steps)), default=None)
    return best and replace(best, score=next((one.score for one in found if one.score), None))
