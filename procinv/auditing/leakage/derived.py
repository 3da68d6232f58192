"""Columns that go with a leak: filled in with it, computed from it, or of its numbered family."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import special

from procinv.auditing.families import families
from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.blanks import in_words, plain
from procinv.auditing.leakage.histories import Field, Histories
from procinv.auditing.leakage.suspicion import Suspicion, any_of
from procinv.core.hindsight import Hindsight
from procinv.core.log import Flags
from procinv.core.wording import counted, quoted


@dataclass(frozen=True, eq=False)
class Leak:
    """A field that is certain to be hindsight."""

    field: Field
    hindsight: Hindsight

    @cached_property
    def filled(self) -> Flags:
        return ~self.field.blank_as(self.hindsight.blank)

    def passed_on(self, seen: str, **changes: object) -> Suspicion:
        """The same finding for another field, of which this was `seen`."""
        steps = self.hindsight.steps
        when = f"filled in by {any_of(steps)}" if steps else "written after the fact"
        reason = f"It {seen} {quoted([self.field.name])}, which is {when}."
        return Suspicion(replace(self.hindsight, **changes), reason)  # type: ignore[arg-type]


def judge_blanks(histories: Histories, field: Field, leaks: list[Leak]) -> Suspicion | None:
    """By the cases in which the field is blank, where they are too few to find a step by."""
    if field.is_recorded_late:
        return None
    for leak in leaks:
        if leak.hindsight.steps and (found := next(_by_blanks(histories, field, leak), None)):
            return found
    return None


def _by_blanks(histories: Histories, field: Field, leak: Leak) -> Iterator[Suspicion]:
    blank, source = leak.hindsight.blank, leak.filled
    filled = ~field.empty
    if min(filled.sum(), field.empty.sum()) >= thresholds.FEWEST_ON_A_SIDE and blank is None:
        smaller_side = min(source.sum(), (~source).sum())
        if np.sum(filled != source) <= (1 - thresholds.SAME_BLANKS) * smaller_side:
            yield leak.passed_on("is filled in for just the same cases as")
    if isinstance(blank, str) and len(field.sizes) > 2 and len(leak.field.sizes) > 2:
        held = field.blank_as(blank) & filled
        if held.sum() >= thresholds.FEWEST_ON_A_SIDE and _falls_within(held, ~source):
            seen = f"is {in_words(blank)} in {held.sum():,} cases, and only ever together with"
            yield leak.passed_on(seen)
    columns = [histories.activities.index(name) for name in leak.hindsight.steps]
    rare = ~field.blank_as(blank)
    if rare.any() and (blank is None or len(field.sizes) > 2) and _falls_within(rare, source):
        repeated = histories.counts[rare][:, columns].max(axis=1) > 1
        is_later_member = leak.hindsight.at_repeat and blank is None
        if is_later_member or repeated.mean() >= thresholds.REPEATED_STEP:
            own = None if (rare == filled).all() else blank
            words = "present" if own is None else f"other than {in_words(own)}"
            cases = counted(int(rare.sum()), "case")
            seen = f"is {words} in {cases}, with a repeated step, and only ever beside"
            yield leak.passed_on(seen, blank=own, at_repeat=True)
    if len(field.sizes) == 2 and not field.empty.any():
        # A flag set in advance goes with the step. One computed from the field has its slips too.
        slips = histories.has_any(columns) != source
        for value in field.sizes.index:
            if slips.sum() >= thresholds.FEWEST_OF_A_KIND and (field.holds(value) != source).all():
                yield leak.passed_on("only says whether there is a value in", blank=plain(value))


def _falls_within(inner: Flags, outer: Flags) -> bool:
    by_chance = special.bdtrc(np.sum(inner & outer) - 1, inner.sum(), outer.mean())
    return bool(
        outer[inner].mean() >= thresholds.SAME_BLANKS and by_chance <= thresholds.NESTED_BY_CHANCE
    )


def judge_families(fields: list[Field], leaks: Mapping[str, Leak]) -> dict[str, Suspicion]:
    """For each family that has a leak and one column for each repeat, all its members."""
    patterns = families(field.name for field in fields)
    members: dict[str, list[Field]] = defaultdict(list)
    for field in fields:
        if field.name in patterns:
            members[patterns[field.name]].append(field)
    found = {}
    for family in members.values():
        family.sort(key=lambda field: int(re.findall(r"\d+", field.name)[-1]))
        known = [leaks[field.name] for field in family if field.name in leaks]
        if not known or not _thins_out(family, known[0]):
            continue
        leak, first = known[0], family[0]
        for field in family:
            if field is not leak.field:
                seen = "is one of a numbered family with"
                found[field.name] = leak.passed_on(seen, at_repeat=field is not first)
    return found


def _thins_out(family: list[Field], leak: Leak) -> bool:
    """Whether each member is filled only beside the one before. Unlike columns may be numbered."""
    filled = [~field.blank_as(leak.hindsight.blank) for field in family]
    sizes = [int(cases.sum()) for cases in filled]
    beside = sum(int(np.sum(before & cases)) for before, cases in pairwise(filled))
    rises = sum(max(size - before, 0) for before, size in pairwise(sizes))
    return (
        beside >= thresholds.NESTED * sum(sizes[1:])
        and rises <= thresholds.SAME_STEP_SHARE * sizes[0]
        and sizes[1] <= thresholds.NESTED * sizes[0]
        and family[0].attribute.kind == family[1].attribute.kind
    )
