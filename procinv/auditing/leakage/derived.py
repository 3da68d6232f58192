"""Columns that go with a leak: computed from it, filled in with it, or of its numbered family."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, product

import numpy as np
import pandas as pd
from scipy import special

from procinv.auditing.copies import families
from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.cases import CaseTable, Field
from procinv.auditing.leakage.dependence import (
    correlation,
    dependence,
    follows_limit,
    neighbours,
    shuffled,
)
from procinv.auditing.leakage.evidence import Pattern, any_of
from procinv.auditing.leakage.fillings import fillings, in_words
from procinv.auditing.leakage.thresholds import FEWEST_FOR_A_RATE, NEARLY_ALL, SETTLES, SLIPS
from procinv.core.log import Flags, Floats, Ints
from procinv.core.wording import quoted

_FORMULAS = (np.subtract, np.add, np.divide, np.multiply, np.fmax, np.fmin)
_CENT = 0.011


@dataclass(frozen=True, eq=False)
class Suspect:
    """A field that is a leak, or may be one."""

    field: Field
    pattern: Pattern

    @cached_property
    def filled(self) -> Flags:
        return ~self.field.blank_as(self.pattern.blank)

    def passed_on(self, seen: str, **changes: object) -> Pattern:
        """The same finding for another field, of which this was `seen`."""
        steps = self.pattern.steps
        when = f"comes with {any_of(steps)}" if steps else "is a leak"
        when = when if self.pattern.strong else "may be written later"
        seen = f"{seen} {quoted([self.field.name])}, which {when}"
        return replace(self.pattern, seen=seen, score=None, **changes)  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class DerivedCheck:
    table: CaseTable
    fields: list[Field]

    def leaks(self, found: Mapping[str, Pattern], doubted: Collection[str]) -> dict[Field, Pattern]:
        """Those `found`, the `doubted` fields that go with one, and those that go with these."""
        leaks: dict[str, Suspect] = {}
        found = dict(found)
        while fresh := [
            suspect
            for name, suspect in self._suspects(found).items()
            if suspect.pattern.strong and name not in leaks
        ]:
            leaks |= {leak.field.name: leak for leak in fresh}
            derived = self._patterns(fresh, leaks)
            found |= {name: pattern for name, pattern in derived.items() if name in doubted}
        return {leak.field: found[name] for name, leak in leaks.items()}

    def _suspects(self, found: Mapping[str, Pattern]) -> dict[str, Suspect]:
        fields = self.table.fields
        return {name: Suspect(fields[name], found[name]) for name in fields if name in found}

    def _patterns(self, fresh: list[Suspect], leaks: Mapping[str, Suspect]) -> dict[str, Pattern]:
        """For the fields that go with one of the `fresh` among all `leaks`."""
        others = [field for field in self.fields if field.name not in leaks]
        found = {}
        formulas = [formula for leak in fresh for formula in self.formulas(leak, leaks)]
        # A sum offered and a sum paid agree where both are there, so the closest formula counts.
        for _, field, leak, partner in sorted(formulas, key=lambda formula: formula[0]):
            if partner and partner.name in leaks and self._is_later(leaks[partner.name], leak):
                leak, partner = leaks[partner.name], leak.field
            other = f" {quoted([partner.name])} and" if partner else ""
            found[field.name] = leak.passed_on(f"is computed from{other}", blank=None)
        unlike = {leak.filled.tobytes(): leak for leak in filter(self._awaits_step, fresh)}.values()
        stepped = sorted(unlike, key=lambda leak: -leak.filled.sum())[: thresholds.FEW_VALUES]
        for field in others if stepped else ():
            if pattern := next(self._by_blanks(field, stepped), None):
                found[field.name] = pattern
        return found | self._by_family(leaks)

    def questions(self, known: Mapping[str, Pattern]) -> dict[str, Pattern]:
        """For the fields that would give a model what it is denied in one of the `known`."""
        suspects, found = self._suspects(known), {}
        for suspect in (one for one in suspects.values() if not one.pattern.strong):
            for _, field, *_ in self.formulas(suspect, suspects):
                found[field.name] = suspect.passed_on("is computed from", blank=None)
        by_split = {_split(suspect.field): suspect for suspect in suspects.values()}
        for field in self.fields:
            if (split := _split(field)) and (twin := by_split.get(split)):
                found[field.name] = twin.passed_on("says the same as", blank=None, strong=False)
        return found

    def formulas(
        self, leak: Suspect, leaks: Mapping[str, Suspect]
    ) -> Iterator[tuple[float, Field, Suspect, Field | None]]:
        """Each field that follows from the leak, or from it and a partner, with how closely."""
        source = leak.field
        if source not in self._numbers or len(source.values) <= 2:
            return
        related = self._related(source, leaks)
        targets = [field for field in related if field.name not in leaks]
        rows = shuffled(np.flatnonzero(leak.filled))[: thresholds.SCREENING_ROWS]
        every = shuffled(np.arange(len(source.codes)))[: thresholds.SCREENING_ROWS]
        alone = {field: _follows(field, source.ranks, rows) for field in targets}
        by_source, at_random = neighbours(rows, source.ranks), neighbours(rows)
        bands = [field for field in self._categories if field.name not in leaks]
        alone |= {field: dependence(field.codes, by_source, at_random) for field in bands}
        for field, score in alone.items():
            if score < SETTLES[0] or not self._is_blank_with(field, leak):
                continue
            is_few = len(field.values) <= FEWEST_FOR_A_RATE
            if not is_few or follows_limit(field.codes, by_source, source.numbers):
                yield _follows(field, source.ranks, every), field, leak, None
        partners = [field for field in related if len(field.values) > 2]
        for partner, formula in product(partners if targets else (), _FORMULAS):
            with np.errstate(all="ignore"):
                result = formula(source.numbers, partner.numbers)
            pairs = neighbours(rows, result)
            for field in targets:
                score = dependence(field.ranks, pairs, neighbours(rows))
                if score < SETTLES[0] and not _is_equal(field, result, rows, (source, partner)):
                    continue
                nearest = max(alone[field], _follows(field, partner.ranks, rows))
                is_new = score < SETTLES[0] or 1 - nearest > thresholds.STANDS_OUT * (1 - score)
                if is_new and field is not partner and self._is_result(field, partner, leak, leaks):
                    yield _follows(field, result, every), field, leak, partner

    @cached_property
    def _numbers(self) -> list[Field]:
        return [field for field in self.fields if len(field.values) > 1 and field.has_order]

    @cached_property
    def _categories(self) -> list[Field]:
        """Those that may be bands of an amount."""
        fields = (field for field in self.fields if not field.has_order)
        return [field for field in fields if 2 < len(field.values) <= FEWEST_FOR_A_RATE]

    @cached_property
    def _closeness(self) -> Floats:
        """Among `_numbers`, the size of each rank correlation; 0 where chance could give it."""
        rows = shuffled(np.arange(self.table.log.case_count))[: 5 * thresholds.SCREENING_ROWS]
        ranks = np.array([field.ranks[rows] for field in self._numbers], dtype=np.float32)
        ranks = np.nan_to_num(ranks - 0.5)
        ranks /= np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), SLIPS)
        sizes = np.abs(ranks @ ranks.T) * ~np.eye(len(ranks), dtype=bool)
        return np.where(sizes * np.sqrt(len(rows)) > -special.ndtri(1 / thresholds.ODDS), sizes, 0)

    def _related(self, source: Field, leaks: Mapping[str, Suspect]) -> list[Field]:
        """The columns that go with `source`, and those that go closely with one another.

        Where a small sum is taken from a large one, the rest hardly goes with the small one.
        """
        fields, closeness = self._numbers, self._closeness
        is_leak = np.array([field.name in leaks for field in fields])
        own = closeness[fields.index(source)]
        mutual = np.where((nearest := closeness.max(axis=1)) >= NEARLY_ALL, nearest, 0)
        chosen = [
            place
            for sizes in (own * ~is_leak, own * is_leak, mutual * ~is_leak)
            for place in np.argsort(-sizes, kind="stable")[: thresholds.SHORTLIST]
            if sizes[place]
        ]
        chosen += [closeness[place].argmax() for place in chosen if not is_leak[place]]
        return [fields[place] for place in dict.fromkeys(chosen) if fields[place] is not source]

    def _is_blank_with(self, field: Field, leak: Suspect) -> bool:
        """Whether the field has just one value where the leak is blank.

        A sum that was asked for may equal the one paid, but it varies in unpaid cases too.
        """
        unfilled = field.codes[~leak.filled] + 1
        blanks_tell = not leak.pattern.steps or self._awaits_step(leak)
        if len(unfilled) < thresholds.FEWEST_OF_A_KIND or not blanks_tell:
            return len(field.values) <= FEWEST_FOR_A_RATE or leak.field.attribute.kind == "date"
        return bool(np.bincount(unfilled).max() >= NEARLY_ALL * len(unfilled))

    def _is_result(
        self, field: Field, partner: Field, leak: Suspect, leaks: Mapping[str, Suspect]
    ) -> bool:
        """Each of three columns follows from the other two. The result is the one that can be
        negative, or shows more plainly whether the leak is filled in, or follows it better."""
        if len(field.values) == 2:
            return True
        if partner.name in leaks:  # a budget also follows from the sum spent and the sum left
            return field.attribute.kind != "date" and self._is_blank_with(field, leak)
        signed = [np.mean(other.numbers < 0) > SLIPS for other in (field, partner)]
        if signed[0] != signed[1]:
            return bool(signed[0])
        has_blanks = (~leak.filled).sum() >= FEWEST_FOR_A_RATE
        shown = leak.filled.astype(float) if has_blanks else leak.field.ranks
        ours, theirs = (
            correlation(np.nan_to_num(other.ranks, nan=1), shown) for other in (field, partner)
        )
        return abs(ours) > abs(theirs)

    def _is_later(self, leak: Suspect, other: Suspect) -> bool:
        """Whether it may be read only after the other, or never."""
        moments = [
            self.table.first_moment([] if pattern.at_repeat else self.table.steps(pattern.steps))
            for pattern in (leak.pattern, other.pattern)
        ]
        return bool(np.sum(moments[0] > moments[1]) > np.sum(moments[0] < moments[1]))

    def _awaits_step(self, leak: Suspect) -> bool:
        """Whether it is blank for want of its step. A sum left is blank for want of a budget."""
        has, filled = self.table.has_any(self.table.steps(leak.pattern.steps)), leak.filled
        if has.all() or not has.any():
            return False
        return bool(filled[~has].mean() < thresholds.USUALLY * filled[has].mean())

    def _by_blanks(self, field: Field, leaks: list[Suspect]) -> Iterator[Pattern]:
        """By the cases in which the field is blank, where they are too few to find a step by."""
        for filling, leak in product(list(fillings(field)), leaks):
            filled, source, blank = filling.filled, leak.filled, filling.blank
            is_absence, steps = filling.form == "absence" or blank is None, leak.pattern.steps
            fewer = min(np.count_nonzero(source), np.count_nonzero(~source))
            if fewer >= FEWEST_FOR_A_RATE and np.count_nonzero(filled != source) <= SLIPS * fewer:
                # Where the leak strays from its step, a flag that is computed from it strays too.
                slips = (filled == source)[self.table.has_any(self.table.steps(steps)) != source]
                if is_absence or (len(slips) >= thresholds.FEWEST_OF_A_KIND and slips.all()):
                    yield leak.passed_on("is filled in for just the same cases as", blank=blank)
            shares_filler = isinstance(blank, str) and blank == leak.pattern.blank
            if is_absence and shares_filler and _is_within(~filled, ~source):
                yield leak.passed_on(f"is {in_words(blank)} only ever together with")
            if is_absence and _is_within(filled, source):
                repeats = self.table.counts[:, self.table.steps(steps)].max(axis=1) > 1
                if repeats[filled].mean() >= NEARLY_ALL and repeats.mean() < thresholds.USUALLY:
                    seen = f"is {filling.words} only where a step is repeated, and only beside"
                    yield leak.passed_on(seen, blank=blank, at_repeat=True)

    def _by_family(self, leaks: Mapping[str, Suspect]) -> dict[str, Pattern]:
        """For each family that has a leak and one column for each repeat, all its members."""
        members, found = defaultdict(list), {}
        for name, wildcard in families(field.name for field in self.fields).items():
            members[wildcard].append(self.table.fields[name])
        for family in members.values():
            family.sort(key=lambda field: int(re.findall(r"\d+", field.name)[-1]))
            leak = next((leaks[field.name] for field in family if field.name in leaks), None)
            if leak is None:
                continue
            filled = [~field.blank_as(leak.pattern.blank) for field in family]
            if not _is_series(filled):
                continue
            passed = leak.passed_on("is of a numbered family with")
            for place, field in enumerate(family):
                if field is leak.field or not filled[place].all():
                    own = leak.pattern if field is leak.field else passed
                    found[field.name] = replace(own, at_repeat=bool(place and own.steps))
        return found


def _split(field: Field) -> bytes | None:
    """How it groups the cases, whatever it calls the groups. None if chance could match that."""
    groups, values = pd.factorize(field.codes)
    is_few = len(values) <= len(groups) / thresholds.FEWEST_OF_A_KIND
    varies = len(groups) - np.bincount(groups).max() >= thresholds.FEWEST_OF_A_KIND
    return groups.tobytes() if is_few and varies else None


def _is_series(filled: list[Flags]) -> bool:
    """Whether each column is filled only beside the one before, and the second in fewer cases.

    Unrelated columns are numbered too, as `custom_field_1` is.
    """
    return bool(filled[1].sum() <= NEARLY_ALL * filled[0].sum()) and all(
        np.sum(cases & ~before) < max(thresholds.FEWEST_OF_A_KIND, (1 - NEARLY_ALL) * cases.sum())
        for before, cases in pairwise(filled)
    )


def _follows(field: Field, amounts: Floats, rows: Ints) -> float:
    return dependence(field.ranks, neighbours(rows, amounts), neighbours(rows))


def _is_equal(field: Field, result: Floats, rows: Ints, terms: tuple[Field, Field]) -> bool:
    """A formula may hold to the cent in most cases, and have further terms in the rest."""
    if len(field.values) < thresholds.FEWEST_CASES:
        return False
    values = np.abs(field.numbers[rows])
    is_equal = np.abs(values - np.abs(result[rows])) <= np.minimum(_CENT, _CENT * values)
    if is_equal.mean() < thresholds.OFTEN:
        return False
    for term in terms:
        is_equal &= np.abs(values - np.abs(term.numbers[rows])) > _CENT
    enough = max(len(np.unique(values)) / 2, thresholds.FEWEST_MATCHES)
    return len(np.unique(values[is_equal])) >= enough


def _is_within(inner: Flags, outer: Flags) -> bool:
    size, both = np.count_nonzero(inner), np.count_nonzero(inner & outer)
    if not size or both < (1 - SLIPS) * size:
        return False
    return bool(special.bdtrc(both - 1, size, outer.mean()) <= 1 / thresholds.ODDS)
