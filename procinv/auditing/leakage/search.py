"""All evidence of leakage, ranked: dated values, an earlier export, open cases, patterns, names."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from procinv.auditing.clusters import sample_cases
from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.cases import CaseTable, Field
from procinv.auditing.leakage.copies import CopiedValueCheck
from procinv.auditing.leakage.dates import date_patterns
from procinv.auditing.leakage.derived import DerivedCheck, Leak
from procinv.auditing.leakage.earlier import TwoExports
from procinv.auditing.leakage.evidence import LeakEvidence, Pattern
from procinv.auditing.leakage.future import Branch, FutureCheck
from procinv.auditing.leakage.missingness import MissingnessCheck
from procinv.auditing.leakage.names import sounds_later
from procinv.auditing.leakage.running import RunningCases
from procinv.core.examples import Examples
from procinv.core.log import Attribute, EventLog
from procinv.core.wording import quoted


def find_leakage(
    examples: Examples, earlier: EventLog | None = None, known_in_time: Collection[str] = ()
) -> dict[str, LeakEvidence]:
    """By name, the attributes that were or may have been written after the fact.

    `earlier` is an older export of the same process. The user vouches for `known_in_time`.
    """
    names = [item.name for item in examples.log.attributes if item.name not in known_in_time]
    if examples.kind != "log" or not names:
        return {}
    table = CaseTable(examples.take(np.sort(sample_cases(examples))))
    if table.log.schema.cut or _is_cut(table):
        # Cases that were cut short still hold what was written later.
        is_cut = table.open | (False if table.log.cut_short is None else table.log.cut_short)
        table = CaseTable(table.examples.take(np.flatnonzero(~is_cut)))
    found: dict[str, Pattern | None] = dict.fromkeys(names)
    if table.log.case_count >= thresholds.FEWEST_CASES:
        found |= _Search(table, RunningCases(table)).patterns(set(names))
    if earlier is not None:
        exports = TwoExports(CaseTable(examples), earlier)
        for name, pattern in found.items():
            likely = None if pattern is None or exports.clears(name, pattern) else pattern
            found[name] = _strongest([exports.change(name, likely), likely])
    return {name: LeakEvidence.of(pattern) for name, pattern in found.items() if pattern}


def _is_cut(table: CaseTable) -> bool:
    """Whether later events were dropped, as when open cases have the time of a step to come."""
    latest = np.fmax.reduce(table.ends)
    for field in table.fields.values():
        if field.attribute.kind == "date" and field.numbers is not None:
            days = (field.numbers + table.starts)[table.open]
            is_ahead = len(np.unique(days[days > latest + 1])) >= thresholds.FEWEST_OF_A_KIND
            if is_ahead and any(
                pattern.strong for pattern in date_patterns(table, field.attribute)
            ):
                return True
    return False


@dataclass(frozen=True, eq=False)
class _Search:
    """The evidence that one export holds."""

    table: CaseTable
    running: RunningCases

    def patterns(self, names: Collection[str]) -> dict[str, Pattern | None]:
        table = self.table
        judged = [item for item in table.log.attributes if item.name in names]
        seen = {item.name: list(self._patterns(item)) for item in judged if not item.dated}
        # Open cases show values in advance if the events were cut at a date and the fields not.
        is_live = self.running.known.any() or any(
            one.strong and one.timing == "later" for patterns in seen.values() for one in patterns
        )
        found = {name: _weighed(patterns, is_live=is_live) for name, patterns in seen.items()}
        in_doubt = {name for name in seen if not _is_in_advance(seen[name])}
        leaks = self._follow_leaks(found, in_doubt)
        spans = {
            f"the time until {quoted([name])}": leak.field.numbers
            for name, leak in list(leaks.items())[: thresholds.FEW_VALUES]
            if leak.field.attribute.kind == "date" and leak.field.numbers is not None
        }
        for name in seen.keys() - leaks.keys():
            if (field := table.fields.get(name)) and not field.is_dated:
                last_resorts = [
                    *self._future.bands(field, self._branches[name], spans),
                    *self._future.lagging(field),
                ]
                found[name] = _weighed([*seen[name], *last_resorts], is_live=is_live)
                found[name] = found[name] or self._by_name(field, name in in_doubt)
        return found

    def _patterns(self, attribute: Attribute) -> Iterator[Pattern]:
        """By the attribute alone, those that name the surest step first."""
        table, field = self.table, self.table.fields.get(attribute.name)
        dates = list(date_patterns(table, attribute)) if attribute.kind == "date" else []
        yield from dates
        if attribute.kind != "date" and not table.log.per_case(attribute):
            yield from self._future.of_events(attribute)
        if field is None or field.is_dated:
            return
        branch, patterns = self._branches[field.name], dates
        if attribute.kind != "date":
            patterns = [*self._copies.patterns(field), *self._future.patterns(field, branch)]
            yield from patterns
        # The step that first fills a field in is not the last to write it, if it tells yet more.
        tells_more = any(pattern.strong and not pattern.steps for pattern in patterns)
        foretold = branch.foretold if branch and attribute.kind != "date" else None
        for pattern in self._missingness.patterns(field, foretold):
            if not tells_more or self._ends_case(pattern):
                yield pattern

    def _ends_case(self, pattern: Pattern) -> bool:
        table, steps = self.table, self.table.steps(pattern.steps)
        cases = np.flatnonzero(table.has_any(steps) & ~table.open)
        last = table.moments[table.log.offsets[cases + 1] - 1]
        goes_on = (table.moment_of_step[:, steps][cases] < last[:, None]).any(axis=1)
        return bool(goes_on.sum() <= thresholds.SELDOM * len(cases))

    def _follow_leaks(
        self, found: dict[str, Pattern | None], in_doubt: set[str]
    ) -> dict[str, Leak]:
        """Adds the fields that go with a leak, and those that go with these in turn."""
        fields, leaks = self.table.fields, dict[str, Leak]()
        check = DerivedCheck(self.table, [field for field in fields.values() if not field.is_dated])
        while fresh := [
            Leak(fields[name], pattern)
            for name, pattern in found.items()
            if pattern and pattern.strong and name in fields and name not in leaks
        ]:
            leaks |= {leak.field.name: leak for leak in fresh}
            found |= {
                name: new for name, new in check.patterns(fresh, leaks).items() if name in in_doubt
            }
        return leaks

    def _by_name(self, field: Field, is_in_doubt: bool) -> Pattern | None:
        log, varies = self.table.log, len(field.values) + field.empty.any() > 1
        if not (varies and log.per_case(field.attribute) and sounds_later(field.name)):
            return None
        if len(field.values) <= thresholds.FEW_STATES and self.running.hold_as_usual(field):
            return None
        if len(field.values) <= 2 and not is_in_doubt:
            return None
        return Pattern("has a name that suggests that it is written later", strong=False)

    @cached_property
    def _branches(self) -> dict[str, Branch | None]:
        return {name: self._future.branch(field) for name, field in self.table.fields.items()}

    @cached_property
    def _future(self) -> FutureCheck:
        return FutureCheck(self.table, self.running)

    @cached_property
    def _missingness(self) -> MissingnessCheck:
        return MissingnessCheck(self.table, self.running)

    @cached_property
    def _copies(self) -> CopiedValueCheck:
        return CopiedValueCheck(self.table, self.running)


def _weighed(patterns: list[Pattern], *, is_live: bool) -> Pattern | None:
    """Open cases that hold the value in advance answer every question about it.

    They overturn a strong pattern only if they are `is_live`: known to be open, or seen to lack
    other values. Otherwise they make it a question.
    """
    if _is_in_advance(patterns):
        patterns = [
            replace(pattern, strong=False) if pattern.timing == "in advance" else pattern
            for pattern in patterns
            if pattern.timing == "later" or (pattern.strong and not (pattern.timing and is_live))
        ]
    return _strongest(patterns)


def _is_in_advance(patterns: list[Pattern]) -> bool:
    return any(pattern.timing == "in advance" for pattern in patterns)


def _strongest(patterns: Iterable[Pattern | None]) -> Pattern | None:
    """The first that is strong, or else the first; one that names a step comes before the rest."""
    found = [pattern for pattern in patterns if pattern]
    best = max(found, key=lambda pattern: (pattern.strong, bool(pattern.steps)), default=None)
    return best and replace(best, score=next((one.score for one in found if one.score), None))
