"""Fields that are blank, or flags that are unset, just in the cases that lack some step."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.blanks import Filling, fillings, is_unset
from procinv.auditing.leakage.histories import Field, Histories
from procinv.auditing.leakage.steps import StepFinder, fit_of
from procinv.auditing.leakage.suspicion import InAdvance, Suspicion, any_of, percent
from procinv.auditing.leakage.waiting import Waiting, awaited_step, waiting_for
from procinv.core.log import Flags
from procinv.core.wording import quoted


@dataclass(frozen=True, eq=False)
class _Match:
    """A field's filled cases beside the cases that have some steps."""

    filling: Filling
    steps: list[int]
    has: Flags
    lacks: Flags
    """Closed cases without the steps; where there are too few, open ones too."""

    @cached_property
    def fit(self) -> float:
        judged = self.has | self.lacks
        return fit_of(self.filling.filled[judged], self.has[judged])

    @cached_property
    def rates(self) -> tuple[float, float]:
        """The share that is filled: with the steps, and without."""
        filled = self.filling.filled
        return float(filled[self.has].mean()), float(filled[self.lacks].mean())

    @property
    def is_beyond_chance(self) -> bool:
        sides = int(self.has.sum()), int(self.lacks.sum())
        return (
            min(sides) >= thresholds.FEWEST_ON_A_SIDE
            and self.fit >= thresholds.ABSENCE_FIT
            and self.fit**2 * sum(sides) >= thresholds.FIT_CHI_SQUARE
        )

    @property
    def is_one_sided(self) -> bool:
        """Never filled without the step, or never blank with it, beyond chance.

        Phi is low all the same if the field is optional and the step usual, or the step is rare.
        """
        if min(self.has.sum(), self.lacks.sum()) < thresholds.FEWEST_ON_A_SIDE:
            return False
        filling, (with_it, without) = self.filling, self.rates
        if filling.form == "choice" or not (filling.is_absence or is_unset(filling.blank)):
            return False
        others = filling.filled[~self.has]
        if others.mean() <= thresholds.ONE_SIDED_RATIO * with_it:
            by_chance = special.bdtr(others.sum(), len(others), filling.filled.mean())
            return bool(
                with_it >= thresholds.OPTIONAL_FILLED
                and by_chance <= thresholds.ONE_SIDED_BY_CHANCE
            )
        return filling.is_absence and with_it - without >= thresholds.ABSENCE_GAP

    @property
    def could_be_set_by_step(self) -> bool:
        """Such a flag has a few slips, or errs one way only. A good guess errs both ways."""
        (with_it, without), filled = self.rates, self.filling.filled
        slips = (filled != self.has)[self.has | self.lacks].mean()
        if slips < thresholds.FLAG_SLIPS and self.is_clean:
            return True
        errs_one_way = min(1 - with_it, without) <= thresholds.USUAL_NOISE
        return self.fit >= thresholds.FLAG_FIT and bool(
            errs_one_way or slips < thresholds.FLAG_SLIPS
        )

    @property
    def is_clean(self) -> bool:
        with_it, without = self.rates
        is_optional = (
            self.filling.is_absence
            and with_it >= thresholds.ONE_SIDED_FILLED
            and without <= thresholds.ONE_SIDED_RATIO * with_it
            and with_it * self.lacks.sum() >= thresholds.FIT_CHI_SQUARE
        )
        surely, at_most = thresholds.NEVER_BLANK
        is_required = self.filling.is_absence and with_it >= surely and without <= at_most
        return bool(is_optional or is_required or with_it - without >= thresholds.ABSENCE_GAP)


@dataclass(frozen=True, eq=False)
class Absence:
    histories: Histories

    @cached_property
    def finder(self) -> StepFinder:
        histories = self.histories
        return StepFinder(histories.has_step, histories.moment_of_step, len(histories.activities))

    def judge(self, field: Field) -> Suspicion | InAdvance | None:
        matches = [match for filling in fillings(field) if (match := self._match(filling))]
        loose = [match for match in matches if not match.is_beyond_chance]
        matches = [match for match in matches if match.is_beyond_chance]
        matches.sort(key=lambda match: (not match.filling.is_absence, -round(match.fit, 2)))
        readings: list[tuple[bool, Suspicion | InAdvance]] = []
        for match in matches:
            filling = match.filling
            if self.histories.comes_in_time(field, match.steps, filling.filled):
                if filling.is_absence and match.is_clean:
                    return None
                continue
            fits_well = match.could_be_set_by_step
            if not (filling.is_absence or fits_well):
                continue
            waiting = waiting_for(self.histories, match.steps, filling.filled)
            is_usual = filling.form != "flag" or is_unset(filling.blank)
            if waiting.verdict == "in advance" and filling.is_absence and match.is_clean:
                # Or the events were cut at a date, and the case table was not.
                readings.append((True, self._suspicion(field, match, waiting, certain=False)))
            elif waiting.verdict == "in advance":
                readings += [(is_usual, InAdvance())] if fits_well else []
            elif match.is_clean and not field.is_recorded_late and self._is_certain(match, waiting):
                return self._suspicion(field, match, waiting, certain=True)
            elif filling.form != "choice" or waiting.verdict:
                readings.append((is_usual, self._suspicion(field, match, waiting, certain=False)))
        when_closed = self._only_when_closed(field)
        if not readings or (when_closed and when_closed.hindsight.certain):
            return when_closed or next(self._one_sided(field, loose), None)
        # A flag that one step sets also looks like its opposite, set in advance of another.
        return max(readings, key=lambda it: (it[0], isinstance(it[1], Suspicion)))[1]

    def _one_sided(self, field: Field, matches: list[_Match]) -> Iterator[Suspicion]:
        """A field of one kind of case, or one that a step needs, looks the same, so ask."""
        histories = self.histories
        for match in matches:
            steps, filled = match.steps, match.filling.filled
            if field.is_recorded_late or histories.comes_in_time(field, steps, filled):
                continue
            waiting = waiting_for(histories, steps, filled)
            if waiting.verdict == "by the step" or (
                match.filling.is_absence and not waiting.verdict
            ):
                yield self._suspicion(field, match, waiting, certain=False)

    def _match(self, filling: Filling) -> _Match | None:
        filled = filling.filled
        if min(filled.sum(), (~filled).sum()) < thresholds.FEWEST_OF_A_KIND:
            return None
        if not (steps := self.finder.steps_for(filled)):
            return None
        if len(steps) == 1:
            steps = [awaited_step(self.histories, steps[0], filled)]
        has = self.finder.any_of(steps)
        lacks = ~has & ~self.histories.open
        if lacks.sum() < max(thresholds.FEWEST_ON_A_SIDE, thresholds.HARDLY_EVER * (~has).sum()):
            lacks = ~has
        match = _Match(filling, steps, has, lacks)
        return match if match.is_beyond_chance or match.is_one_sided else None

    def _is_certain(self, match: _Match, waiting: Waiting) -> bool:
        if waiting.verdict == "by the step":
            # A proper value that just the open cases hold says that they are open.
            return match.filling.form != "choice" or bool(self.histories.open[match.lacks].any())
        # A field and an activity that one release of a system brought in also go together.
        switches = int(np.count_nonzero(np.diff(match.has[self.histories.start_order])))
        return match.filling.is_absence and switches >= thresholds.FEWEST_SWITCHES

    def _suspicion(
        self, field: Field, match: _Match, waiting: Waiting, *, certain: bool
    ) -> Suspicion:
        names = self.histories.names(match.steps)
        is_repeat = self.histories.is_repeat(match.steps[0])
        with_it, without = map(percent, match.rates)
        seen = (
            f"is {match.filling.words} in {with_it} of the cases with "
            f"{'a second ' * is_repeat}{any_of(names)} and in {without} of the others"
        )
        if waiting.verdict == "by the step" and not match.filling.is_absence:
            seen += (
                f", and in {waiting.filled or 'none'} of the {waiting.cases:,} open cases that "
                f"have not come to it, though about {waiting.expected:,.0f} of them will"
            )
        elif waiting.verdict == "in advance":
            seen += f", but also in {waiting.filled:,} open cases that have not come to it"
        if match.filling.blank is None and not match.filling.is_absence and len(field.sizes) > 2:
            names = []  # its other values are written at other times
        return Suspicion.of(
            seen, certain=certain, steps=names, blank=match.filling.blank, at_repeat=is_repeat
        )

    def _only_when_closed(self, field: Field) -> Suspicion | None:
        """Where no one step stands out, as when cases end in many ways."""
        is_open = self.histories.open
        fewest = min(is_open.sum(), (~is_open).sum())
        if fewest < thresholds.FEWEST_OPEN or field.is_recorded_late:
            return None
        # Closed cases as recent as the open ones show that it is no mere change of custom.
        place = self.histories.start_order.argsort()
        recent = ~is_open & (place >= np.quantile(place[is_open], thresholds.RECENT))
        is_tested = recent.sum() >= thresholds.FEWEST_ON_A_SIDE
        for filling in (*_final_values(field, is_open), *fillings(field)):
            closed, running = filling.filled[~is_open].mean(), filling.filled[is_open].mean()
            gap = (min(closed, filling.filled[recent].mean()) if is_tested else closed) - running
            if gap > 0.5 and running < thresholds.HARDLY_EVER:
                seen = (
                    f"is {filling.words} in {percent(closed)} of the closed cases and in "
                    f"{percent(running)} of the open ones"
                )
                certain = is_tested and gap >= thresholds.ABSENCE_GAP
                certain &= filling.form != "choice" or closed >= thresholds.ONLY_WHEN_OPEN
                return Suspicion.of(seen, certain=bool(certain), blank=filling.blank)
        return None


def _final_values(field: Field, is_open: Flags) -> Iterator[Filling]:
    """The values of a status that hardly any open case holds, taken together."""
    if 2 < len(field.sizes) <= thresholds.FEW_VALUES and field.attribute.kind == "category":
        held = {value: field.holds(value) for value in field.sizes.index}
        final = [
            value
            for value, cases in held.items()
            if cases[is_open].mean() < thresholds.HARDLY_EVER * cases[~is_open].mean()
        ]
        if final:
            words = f"one of {quoted(final, 3)}"
            yield Filling(field.values.isin(final).to_numpy(), None, words, "choice")
