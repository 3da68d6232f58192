"""All evidence of leakage, ranked: dated values, an earlier export, open cases, patterns, names."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import numpy as np

from procinv.auditing.clusters import sample_cases
from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.cases import CaseTable, Field
from procinv.auditing.leakage.copies import CopiedValueCheck
from procinv.auditing.leakage.dates import date_patterns
from procinv.auditing.leakage.dependence import dependence, differs_by, neighbours
from procinv.auditing.leakage.derived import DerivedCheck, Suspect
from procinv.auditing.leakage.earlier import TwoExports
from procinv.auditing.leakage.evidence import LeakEvidence, Pattern
from procinv.auditing.leakage.facts import LAST, LENGTH, Facts
from procinv.auditing.leakage.future import FutureCheck
from procinv.auditing.leakage.missingness import MissingnessCheck
from procinv.auditing.leakage.names import names_holder, sounds_later
from procinv.auditing.leakage.running import RunningCases
from procinv.auditing.leakage.states import StateCheck
from procinv.core.examples import Examples
from procinv.core.log import Attribute, EventLog, Floats
from procinv.core.wording import quoted


def find_leakage(
    examples: Examples, earlier: EventLog | None = None, known_in_time: Collection[str] = ()
) -> dict[str, LeakEvidence]:
    """By name, the attributes that were or may have been written after the fact.

    `earlier` is an older export of the same process. The user vouches for `known_in_time`.
    """
    undated = (item for item in examples.log.attributes if not item.dated)
    judged = [item for item in undated if item.name not in known_in_time]
    if examples.kind != "log" or not judged:
        return {}
    table = CaseTable(examples.take(np.sort(sample_cases(examples))))
    if table.log.schema.cut or _is_cut(table):
        # Cases that were cut short still hold what was written later.
        is_cut = table.open | (False if table.log.cut_short is None else table.log.cut_short)
        table = CaseTable(table.examples.take(np.flatnonzero(~is_cut)))
    found: dict[str, Pattern | None] = {item.name: None for item in judged}
    if table.log.case_count >= thresholds.FEWEST_CASES:
        found |= _Search(table).patterns(judged)
    if earlier is not None:
        exports = TwoExports(CaseTable(examples), earlier)
        for name, pattern in found.items():
            likely = None if pattern is None or exports.clears(name, pattern) else pattern
            found[name] = _strongest([exports.change(name, likely), likely])
    return {name: LeakEvidence.of(pattern) for name, pattern in found.items() if pattern}


def _is_cut(table: CaseTable) -> bool:
    """Whether later events were dropped, as when open cases have the time of a step to come."""
    latest = np.fmax.reduce(table.ends)
    enough = max(thresholds.FEWEST_OF_A_KIND, thresholds.SELDOM * table.open.sum())
    for field in table.fields.values():
        if field.attribute.kind == "date" and field.numbers is not None:
            days = (field.numbers + table.starts)[table.open]
            is_ahead = np.sum(days > latest + 1) >= enough
            if is_ahead and any(one.strong for one in date_patterns(table, field.attribute)):
                return True
    return False


class _Search:
    """The evidence that one export holds."""

    def __init__(self, table: CaseTable) -> None:
        self.table, self.facts, self.running = table, Facts(table), RunningCases(table)
        self.missingness = MissingnessCheck(table, self.running)
        self.copies = CopiedValueCheck(table, self.running)
        self.future = FutureCheck(self.facts, self.running)
        self.states = StateCheck(self.facts, self.running)
        self.undated = {name: field for name, field in table.fields.items() if not field.is_dated}
        self.derived = DerivedCheck(table, list(self.undated.values()))

    def patterns(self, judged: list[Attribute]) -> dict[str, Pattern | None]:
        seen = {item.name: list(self._patterns(item)) for item in judged}
        # Had the events been cut at a date and the fields not, open cases would show every value
        # in advance. So they are trusted only if known to be open, or seen to lack some value.
        trusted = bool(self.table.examples.known_open.any()) or any(
            one.strong and one.timing == "later" for patterns in seen.values() for one in patterns
        )
        found = {name: _weighed(patterns, trusted) for name, patterns in seen.items()}
        in_doubt = {name for name in seen if not _is_in_advance(seen[name])}
        leaks = self._follow_leaks(found, in_doubt)
        spans = _times_until(leak.field for leak in leaks.values())
        for name in (seen.keys() & self.undated.keys()) - leaks.keys():
            field = self.undated[name]
            patterns = [
                *seen[name],
                *self.future.bands(field, spans),
                *self.states.lagging(field),
                *self.states.timed(field),
            ]
            # A value that rides on one activity, wherever that comes, is dated by the file.
            if np.count_nonzero(field.shown[~field.empty]) >= thresholds.FEWEST_OF_A_KIND:
                patterns = [one for one in patterns if one.strong or one.timing == "later"]
            is_cleared = name not in in_doubt and len(field.values) <= 2
            found[name] = _weighed(patterns, trusted) or self._by_name(field, is_cleared)
        found |= {name: one for name, one in self._holders(found) if name in seen}
        asked = self.derived.questions(self._suspects(found))
        return found | {name: asked[name] for name in asked.keys() & in_doubt}

    def _patterns(self, attribute: Attribute) -> Iterator[Pattern]:
        """By the attribute alone, those that name the surest step first."""
        field, is_date = self.undated.get(attribute.name), attribute.kind == "date"
        patterns = list(date_patterns(self.table, attribute)) if is_date else []
        if not is_date and not self.table.log.per_case(attribute):
            yield from self.future.of_events(attribute)
        if field and not is_date:
            checks = self.future.endings, self.states.patterns, self.future.amounts
            patterns = [one for check in (self.copies.patterns, *checks) for one in check(field)]
        yield from patterns
        if field is None:
            return
        # If its values tell of what follows the step that fills it in, it is written again later.
        is_rewritten = any(pattern.strong and not pattern.steps for pattern in patterns)
        for pattern in self.missingness.patterns(field, self.facts.branches[field]):
            if not is_rewritten or self._ends_case(pattern):
                yield pattern

    def _ends_case(self, pattern: Pattern) -> bool:
        table, steps = self.table, self.table.steps(pattern.steps)
        cases = np.flatnonzero(table.has_any(steps) & ~table.open)
        last = table.moments[table.log.offsets[cases + 1] - 1]
        goes_on = (table.moment_of_step[:, steps][cases] < last[:, None]).any(axis=1)
        return bool(goes_on.sum() <= thresholds.SELDOM * len(cases))

    def _follow_leaks(
        self, found: dict[str, Pattern | None], doubted: set[str]
    ) -> dict[str, Suspect]:
        """Adds the `doubted` fields that go with a leak, and those that go with these in turn."""
        leaks: dict[str, Suspect] = {}
        while fresh := [
            suspect
            for name, suspect in self._suspects(found).items()
            if suspect.pattern.strong and name not in leaks
        ]:
            leaks |= {leak.field.name: leak for leak in fresh}
            derived = self.derived.patterns(fresh, leaks)
            found |= {name: derived[name] for name in derived.keys() & doubted}
        return leaks

    def _suspects(self, found: dict[str, Pattern | None]) -> dict[str, Suspect]:
        fields = self.table.fields
        return {
            name: Suspect(fields[name], pattern)
            for name, pattern in found.items()
            if pattern and name in fields
        }

    def _by_name(self, field: Field, is_cleared: bool) -> Pattern | None:
        varies = len(field.values) + field.empty.any() > 1
        if is_cleared or not (varies and self.table.log.per_case(field.attribute)):
            return None
        is_few = len(field.values) <= thresholds.FEW_STATES
        if not sounds_later(field.name) or (is_few and self.running.hold_as_usual(field.codes)):
            return None
        return Pattern("has a name that suggests that it is written later", strong=False)

    def _holders(self, found: dict[str, Pattern | None]) -> Iterator[tuple[str, Pattern]]:
        """People and teams that tell how long a case's path is or how it ends, and their units.

        An export has the last holder of a case. Nothing in it tells that from the first, but a
        case that was handed on has more events.
        """
        rows, last = self.facts.rows, self.facts.labels[LAST]
        facts = self.facts.ranks[LENGTH][rows], 1.0 * (last == np.bincount(last).argmax())[rows]
        telling = [
            field
            for field in self.undated.values()
            if len(field.values) > thresholds.FEW_STATES
            and field.attribute.kind == "category"
            and self.table.log.per_case(field.attribute)
            and any(differs_by(field.bins[rows], fact) for fact in facts)
        ]
        seen = "names who has the case, which a handover changes, and tells how the case goes on"
        for holder in (field for field in telling if names_holder(field.name)):
            pairs = neighbours(rows, within=holder.codes), neighbours(rows)
            for field in (field for field in telling if not found.get(field.name)):
                if names_holder(field.name):
                    yield field.name, Pattern(seen, strong=False)
                elif dependence(field.codes, *pairs) >= thresholds.SETTLES[1]:
                    also = f"follows from {quoted([holder.name])}, which {seen}"
                    yield field.name, Pattern(also, strong=False)


def _times_until(fields: Iterable[Field]) -> dict[str, Floats]:
    """The days from each case's start to the dates among `fields`, of which a limit may be set."""
    dates = [field for field in fields if field.attribute.kind == "date"]
    fullest = sorted(dates, key=lambda field: field.empty.sum())[: thresholds.SHORTLIST]
    return {f"the time until {quoted([date.name])}": np.asarray(date.numbers) for date in fullest}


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
