"""Fields that are blank, or flags that are unset, until some step or until the case has ended."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.cases import Field
from procinv.auditing.leakage.evidence import Pattern, any_of, percent
from procinv.auditing.leakage.facts import Facts
from procinv.auditing.leakage.fillings import MissingnessSplit, fillings
from procinv.auditing.leakage.running import Waiting
from procinv.auditing.leakage.steps import StepFinder, phi
from procinv.auditing.leakage.thresholds import FEWEST_OF_A_KIND, NEARLY_ALL, OFTEN, SELDOM, SLIPS
from procinv.core.log import Flags


@dataclass(frozen=True, eq=False)
class _Match:
    """A field's filled cases beside the cases that have some steps."""

    filling: MissingnessSplit
    steps: list[int]
    has: Flags
    lacks: Flags
    """Closed cases without the steps; where there are too few, open ones too."""
    others: Flags
    """All cases without the steps."""

    @cached_property
    def rates(self) -> tuple[float, float]:
        """The share that is filled: with the steps, and without."""
        filled = self.filling.filled
        return float(filled[self.has].mean()), float(filled[self.lacks].mean())

    @property
    def gap(self) -> float:
        """How much less often it is filled without the steps, in open cases too."""
        return self.rates[0] - float(self.filling.filled[self.others].mean())

    @cached_property
    def fit(self) -> float:
        """Phi, or 0 if chance could give it."""
        filled, has = (side[self.has | self.lacks] for side in (self.filling.filled, self.has))
        fit = float(
            phi(np.array(np.sum(filled & has)), np.array(filled.sum()), int(has.sum()), len(has))
        )
        return fit if fit * np.sqrt(len(has)) > thresholds.SIGMAS else 0.0

    @property
    def is_clean(self) -> bool:
        """Filled exactly with the steps; or, if the blank is no value, only or always with them."""
        (with_it, without), is_absence = self.rates, self.filling.form == "absence"
        is_optional = with_it >= OFTEN and without <= SLIPS * with_it
        is_required = with_it >= 1 - SLIPS / 2 and without <= 1 / 3
        is_clean = with_it - without >= NEARLY_ALL or (is_absence and (is_optional or is_required))
        return is_clean and self.fit >= thresholds.STEP_FIT[0]

    @property
    def is_worth_asking(self) -> bool:
        (with_it, without), filling = self.rates, self.filling
        if filling.form == "absence":
            fits = self.fit >= thresholds.STEP_FIT[0]
            return fits or with_it - without >= NEARLY_ALL or self.is_one_sided
        # A flag that a step sets has few slips, or errs one way. A good guess errs both ways.
        slips = (filling.filled != self.has)[self.has | self.lacks].mean()
        fits = self.fit >= thresholds.STEP_FIT[1]
        errs_one_way = min(1 - with_it, without) <= SLIPS
        return (fits and errs_one_way) or (slips < thresholds.NOISE and (fits or self.is_clean))

    @property
    def is_one_sided(self) -> bool:
        """Hardly ever filled without the steps. Phi misses that if most cases have them."""
        others, every = (
            self.filling.filled[side] for side in (self.others, self.others | self.has)
        )
        by_chance = special.bdtr(others.sum(), len(others), every.mean())
        is_exclusive = others.mean() <= SLIPS * self.rates[0] and by_chance <= thresholds.CHANCE
        least = SELDOM if self.filling.blank == 0 else thresholds.NOISE  # zero may be a true amount
        return bool(is_exclusive and self.rates[0] >= least)


def patterns(facts: Facts, field: Field) -> Iterator[Pattern]:
    branch = facts.branches[field]
    ways = [way for way in fillings(field) if not _is_usual_date(facts, field, way)]
    if branch and len(field.values) > 2 and field.attribute.kind != "date":
        sides = branch.foretold, ~branch.foretold
        ways += [MissingnessSplit.of_values(field, side & ~field.empty) for side in sides]
    matches = [match for way in ways if (match := _match(facts, way))]
    matches.sort(key=lambda match: (not match.filling.starts_unset, -round(match.fit, 2)))
    for match in matches:
        if not _comes_in_time(facts, field, match):
            yield from _at_step(facts, field, match)
        elif match.filling.form == "absence" and match.is_clean:
            return
    yield from _at_end(facts, field, ways)


def _is_usual_date(facts: Facts, field: Field, filling: MissingnessSplit) -> bool:
    """Whether the blank is merely a busy day, and no filler such as 9999-12-31."""
    if field.attribute.kind != "date" or filling.blank is None:
        return False
    day = np.nanmax((field.numbers + facts.table.starts)[~filling.filled], initial=-np.inf)
    return bool(np.fmin.reduce(facts.table.starts) - 1 <= day <= facts.table.export_day)


def _match(facts: Facts, filling: MissingnessSplit) -> _Match | None:
    filled = filling.filled
    if min(filled.sum(), (~filled).sum()) < FEWEST_OF_A_KIND:
        return None
    for finder, among in _periods(facts, filling):
        for find in (finder.steps_for, finder.containing):
            match = _with_steps(facts, filling, steps := find(filled[among]), among)
            if match and (match.is_worth_asking or match.is_one_sided or match.gap >= 0.5):
                awaited, _ = facts.running.writers(steps[0], filled)
                return _with_steps(facts, filling, [awaited, *steps[1:]], among)
    return None


def _periods(facts: Facts, filling: MissingnessSplit) -> Iterator[tuple[StepFinder, Flags]]:
    """All cases; then, for a field that the system gained later, the cases since."""
    table, place = facts.table, np.arange(len(filling.filled))
    yield facts.finder, place >= 0
    since = place >= np.quantile(place[filling.filled], SELDOM)
    if filling.form == "absence" and since.mean() < thresholds.USUALLY:
        steps = table.has_step[since], table.moment_of_step[since]
        yield StepFinder(*steps, len(table.activities)), since


def _with_steps(
    facts: Facts, filling: MissingnessSplit, steps: list[int], among: Flags
) -> _Match | None:
    has = facts.table.has_any(steps)
    has, others = has & among, ~has & among
    closed = others & ~facts.table.open
    fewest = thresholds.FEWEST_FOR_A_RATE
    lacks = closed if closed.sum() >= max(fewest, SELDOM * others.sum()) else others
    if min(has.sum(), lacks.sum()) < fewest:
        return None
    return _Match(filling, steps, has, lacks, others)


def _comes_in_time(facts: Facts, field: Field, match: _Match) -> bool:
    """Whether one of the steps has happened by the time that the file shows the value."""
    table, cases = facts.table, np.flatnonzero(match.filling.filled & match.has)
    earliest = np.array(match.steps)[table.moment_of_step[:, match.steps][cases].argmin(axis=1)]
    moments, shown = table.moment_of_step[cases, earliest], field.shown[cases]
    alone = ~table.tied[table.first_event[cases, earliest % len(table.activities)]]
    is_with_start = np.sum(moments > shown) <= SELDOM * len(cases)
    return bool(is_with_start or np.mean(moments < shown + alone) > 0.5)


def _at_step(facts: Facts, field: Field, match: _Match) -> Iterator[Pattern]:
    table, filling = facts.table, match.filling
    waiting = facts.running.waiting_for(match.steps, filling.filled)
    timing, is_absence = waiting.timing, filling.form == "absence"
    enough = np.clip(SLIPS * match.has.sum(), FEWEST_OF_A_KIND, thresholds.FEWEST_MATCHES)
    if timing == "in advance" and is_absence and waiting.filled < enough:
        timing = None  # a few cases do not outweigh all the closed ones
    if timing != "later" and (filling.form == "choice" or not match.is_worth_asking):
        return
    if timing == "in advance" and not filling.starts_unset:
        return  # a flag that one step sets looks like its opposite, set in advance of another
    if timing == "later":
        # A choice of proper values is a leak only if the other one is seen to mean "open".
        strong = filling.form != "choice" or bool(table.open[match.lacks].any())
    else:
        # A field and an activity that one release of a system brought in also go together.
        switches = int(np.count_nonzero(np.diff(match.has)))
        strong = is_absence and switches > FEWEST_OF_A_KIND
    names, is_repeat = table.names(match.steps), match.steps[0] >= len(table.activities)
    with_it, without = map(percent, match.rates)
    seen = (
        f"is {filling.words} in {with_it} of the cases with {'a second ' * is_repeat}"
        f"{any_of(names)} and in {without} of the others"
    )
    if timing and not (is_absence and timing == "later"):
        seen += f", and in {_count(waiting)} that have not come to it"
    is_set_once = filling.form == "flag" or len(field.values) <= 2
    pattern = Pattern(seen, strong and match.is_clean, names, filling.blank, timing=timing)
    repeats = table.counts[match.has][:, table.steps(names)].sum(axis=1) > 1
    if filling.form == "choice" and not is_set_once:
        yield replace(pattern, steps=())  # its other values are written at other times
    elif is_repeat or (not is_set_once and repeats.mean() > SELDOM):
        yield replace(pattern, at_repeat=True)
    else:
        (last,) = table.names([facts.running.writers(match.steps[0], filling.filled)[1]])
        is_unsure = pattern.strong and len(names) == 1 and last != names[0]
        yield replace(pattern, last_step=last if is_unsure else None)


def _at_end(facts: Facts, field: Field, ways: list[MissingnessSplit]) -> Iterator[Pattern]:
    """Where no one step stands out, as when cases end in many ways."""
    running, closed = facts.running.cases, ~facts.table.open
    if min(len(running), closed.sum()) < thresholds.FEWEST_MATCHES:
        return
    if len(field.values) > 2 and field.attribute.kind != "date":
        held, usual = (
            np.bincount(codes + 1, minlength=len(field.values) + 1) * len(running) / len(codes)
            for codes in (field.codes[running], field.codes[closed])
        )
        is_final = (held < SELDOM * usual) & (usual >= FEWEST_OF_A_KIND)
        final = MissingnessSplit.of_values(field, is_final[field.codes + 1] & ~field.empty)
        ways = [final, *ways]
    for way in ways:
        share = way.filled[closed].mean()
        if share < OFTEN or way.filled[running].mean() > OFTEN * share:
            continue
        waiting = facts.running.waiting_for([], way.filled)
        if waiting.timing == "later" and waiting.expected >= OFTEN * waiting.cases:
            seen = f"is {way.words} in {percent(share)} of closed cases, and in {_count(waiting)}"
            gap = (waiting.expected - waiting.filled) / waiting.cases
            strong = gap >= NEARLY_ALL and (way.form != "choice" or share >= 1 - SLIPS)
            yield Pattern(seen, strong, blank=way.blank, timing="later")


def _count(waiting: Waiting) -> str:
    return f"{waiting.filled or 'none'} of the {waiting.cases:,} open cases"
