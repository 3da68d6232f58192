"""Numbers and flags that were worked out from a leak, or from how long the case took."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.derived import Leak
from procinv.auditing.leakage.histories import DAY, Field, Histories
from procinv.auditing.leakage.measures import cut_errors, rank_correlation
from procinv.auditing.leakage.suspicion import Suspicion, percent
from procinv.core.hindsight import first_known
from procinv.core.log import Flags, Floats, Ints
from procinv.core.wording import quoted

_FORMULAS = (np.subtract, np.add, np.divide, np.multiply)
_CENT = 0.011


@dataclass(frozen=True, eq=False)
class _Formula:
    """One way in which a field follows from a leak."""

    field: Field
    leak: Leak
    partner: Field | None
    misfit: float
    """In all cases, also those in which the leak is still zero."""


@dataclass(frozen=True, eq=False)
class Formulas:
    histories: Histories

    @cached_property
    def numbers(self) -> dict[Field, Floats]:
        """The fields that have an order: a flag as 0 or 1, a date in days from the case's start."""
        log, numbers = self.histories.log, {}
        for field in self.histories.fields:
            if len(field.sizes) < 2 or field.is_recorded_late:
                continue
            if len(field.sizes) == 2:
                numbers[field] = np.where(field.empty, np.nan, field.holds(field.sizes.index[1]))
            elif field.attribute.kind == "number":
                values = field.values.to_numpy(dtype=float, na_value=np.nan)
                numbers[field] = np.where(np.isfinite(values), values, np.nan)
            elif field.attribute.kind == "date" and log.times is not None:
                starts = self.histories.event_days[log.offsets[:-1]]
                numbers[field] = self.histories.days(field.values) - starts
        return numbers

    def computed_from(
        self, leaks: list[Leak], others: list[Field], *, with_partners: bool
    ) -> dict[str, Suspicion]:
        """Those of `others` that order the cases as a leak does, alone or with another number.

        A sum offered and a sum paid agree where both are there, so the closest formula counts.
        """
        formulas = [
            formula
            for leak in leaks
            for formula in self._formulas(
                leak, others, with_partners=with_partners and not leak.hindsight.at_repeat
            )
        ]
        closest: dict[Field, _Formula] = {}
        for formula in sorted(formulas, key=lambda it: max(it.misfit, 1 - thresholds.COMPUTED)):
            closest.setdefault(formula.field, formula)
        known = {it.field: Leak(it.field, it.leak.hindsight) for it in closest.values()}
        known |= {leak.field: leak for leak in leaks}
        found = {}
        for field, formula in closest.items():
            leak, partner = formula.leak, formula.partner
            if partner and partner in known and self._is_written_later(known[partner], leak):
                leak, partner = known[partner], leak.field
            other = f" {quoted([partner.name])} and" if partner else ""
            found[field.name] = leak.passed_on(f"is computed from{other}", blank=None)
        return found

    def _is_written_later(self, leak: Leak, other: Leak) -> bool:
        ours, theirs = leak.hindsight.read_after, other.hindsight.read_after
        if not (ours and theirs):
            return bool(theirs)
        log = self.histories.log
        both = np.array([first_known(log, steps) for steps in (ours, theirs)])
        first, second = self.histories.moments[
            (log.offsets[:-1] + both)[:, (both < log.lengths).all(0)]
        ]
        return bool(np.sum(first > second) > np.sum(first < second))

    def _formulas(
        self, leak: Leak, others: list[Field], *, with_partners: bool
    ) -> Iterator[_Formula]:
        if leak.field not in self.numbers or len(leak.field.sizes) <= 2:
            return
        cases = np.random.default_rng(0).permutation(np.flatnonzero(leak.filled))
        cases = cases[: thresholds.COMPUTED_ROWS]
        usable = [
            field
            for field, values in self.numbers.items()
            if field is not leak.field and np.isfinite(values[cases]).mean() >= thresholds.NESTED
        ]
        cases = cases[np.isfinite([self.numbers[it][cases] for it in (leak.field, *usable)]).all(0)]
        targets = [field for field in usable if field in others and self._varies(field, cases)]
        if len(cases) < thresholds.FEWEST_ROWS or not targets:
            return
        source = self.numbers[leak.field][cases]
        partners = [field for field in usable if with_partners and len(field.sizes) > 2]
        columns = np.array([source, *(self.numbers[it][cases] for it in partners)])
        with np.errstate(all="ignore"):
            results = [np.nan_to_num(formula(source, columns[1:])) for formula in _FORMULAS]
        wanted = np.array([self.numbers[it][cases] for it in targets])
        alone, together = _misfits(wanted, columns), _misfits(wanted, np.concatenate(results))
        together[_mostly_equal(wanted, np.concatenate(results), columns)] = 0
        for field, apart, joint in zip(targets, alone, together, strict=True):
            if apart[0] <= 1 - thresholds.COMPUTED and self._rests_with(field, leak):
                yield _Formula(field, leak, None, self._misfit(field, self.numbers[leak.field]))
                continue
            for index in np.flatnonzero(joint <= 1 - thresholds.COMPUTED):
                place = index % len(partners)
                partner, nearest = partners[place], min(apart[0], apart[1 + place])
                is_new = nearest > thresholds.COMPUTED_LEAD * max(joint[index], 1e-4)
                if is_new and self._is_result(field, partner if partner in others else None, leak):
                    formula = _FORMULAS[index // len(partners)]
                    with np.errstate(all="ignore"):
                        result = formula(self.numbers[leak.field], self.numbers[partner])
                    yield _Formula(field, leak, partner, self._misfit(field, result))

    def _misfit(self, field: Field, result: Floats) -> float:
        values = self.numbers[field]
        cases = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(values + result)))
        cases = cases[: thresholds.COMPUTED_ROWS]
        return float(_misfits(values[None, cases], result[None, cases])[0, 0])

    def judge_limit(self, field: Field, leaks: list[Leak]) -> Suspicion | None:
        """A flag that says whether the case kept a time limit, which may differ by priority."""
        log = self.histories.log
        if len(field.sizes) != 2 or field not in self.numbers:
            return None
        if log.start_times is None or log.end_times is None:
            return None
        durations = (log.end_times - log.start_times) / DAY
        spans = {"how long the case takes": np.where(self.histories.open, np.nan, durations)} | {
            f"the time until {quoted([leak.field.name])}": self.numbers[leak.field]
            for leak in leaks
            if leak.field.attribute.kind == "date" and leak.field in self.numbers
        }
        best, seen = thresholds.LIMIT_MET[0], None
        for words, span in spans.items():
            cases = np.flatnonzero(np.isfinite(span + self.numbers[field]))
            flag = self.numbers[field][cases] > 0
            if not self._varies(field, cases) or not _leans(flag, span[cases]):
                continue
            # A flag that picks a slow branch follows the time too, but no better than the branch.
            wrong = (self.histories.has_activity[cases] != flag[:, None]).mean(axis=0)
            by_branch = np.minimum(wrong, 1 - wrong).min(initial=1)
            for name, groups in self._groupings.items():
                mended, right = _by_limits(flag, span[cases], groups[cases])
                if 1 - right >= thresholds.LIMIT_BY_BRANCH * by_branch:
                    continue
                if name != field.name and mended > best + thresholds.LIMIT_LEAD * bool(seen):
                    each = f", with a limit for each {quoted([name])}," if name else ""
                    best = mended
                    seen = f"follows from {words}{each} in {percent(right)} of the cases"
        return Suspicion.of(seen, certain=best >= thresholds.LIMIT_MET[1]) if seen else None

    @cached_property
    def _groupings(self) -> dict[str, Ints]:
        return {"": np.zeros(self.histories.log.case_count, dtype=np.int64)} | {
            field.name: pd.factorize(field.values, use_na_sentinel=False)[0]
            for field in self.histories.fields
            if 1 < len(field.sizes) <= thresholds.MOST_LIMITS and field.empty.mean() < 0.5
        }

    def _varies(self, field: Field, cases: Ints) -> bool:
        sizes = pd.Series(self.numbers[field][cases]).value_counts()
        return bool(sizes.iloc[1:].sum() >= thresholds.FEWEST_ON_A_SIDE)

    def _rests_with(self, field: Field, leak: Leak) -> bool:
        """A sum that was asked for may be the one paid, but it is there in unpaid cases too."""
        unfilled = pd.Series(self.numbers[field][~leak.filled])
        if len(unfilled) < thresholds.FEWEST_OF_A_KIND:
            return len(field.sizes) <= thresholds.MOST_LIMITS or leak.field.attribute.kind == "date"
        shares = unfilled.value_counts(normalize=True, dropna=False)
        return bool(shares.iloc[0] >= thresholds.USUAL_BLANK)

    def _is_result(self, field: Field, partner: Field | None, leak: Leak) -> bool:
        """Each of three columns follows from the other two. The result is the one that can be
        negative, or shows more plainly whether the leak is filled in, or follows it better."""
        if len(field.sizes) == 2:
            return True
        if partner is None:  # a budget also follows from the sum spent and the sum left
            return self._rests_with(field, leak)
        signed = [(self.numbers[it] < 0).mean() > thresholds.USUAL_NOISE for it in (field, partner)]
        if signed[0] != signed[1]:
            return bool(signed[0])
        has_blanks = (~leak.filled).sum() >= thresholds.FEWEST_ON_A_SIDE
        shown = leak.filled.astype(float) if has_blanks else self.numbers[leak.field]
        ours, theirs = (
            abs(pd.Series(self.numbers[it]).rank(na_option="bottom").corr(pd.Series(shown).rank()))
            for it in (field, partner)
        )
        return bool(ours > theirs)


def _misfits(targets: Floats, columns: Floats) -> Floats:
    """Targets by columns: 0 where a column orders the rows as well as the target's ties allow."""

    def standard(rows: Floats) -> Floats:
        rows = rows - rows.mean(axis=1, keepdims=True)
        return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12))

    # The rows are in random order, so a column's own ties are broken at random.
    ours = standard(rankdata(targets, axis=1))
    theirs = standard(rankdata(columns, "ordinal", axis=1))
    at_best = np.sort(ours, axis=1) @ standard(np.arange(ours.shape[1], dtype=float)[None]).T
    return np.asarray(1 - np.abs(ours @ theirs.T) / at_best)


def _mostly_equal(targets: Floats, results: Floats, columns: Floats) -> Flags:
    """Targets by results. A formula may hold to the cent in most cases, and have further terms."""
    matches = np.zeros((len(targets), len(results)), dtype=bool)
    for index, target in enumerate(np.abs(targets)):
        rows = np.unique(target, return_index=True)[1]  # each value once, so that none abounds
        if len(rows) < thresholds.FEWEST_ROWS:
            continue
        rows = np.sort(rows)[: thresholds.EXACT_ROWS]
        copies = np.abs(target[rows] - np.abs(columns[:, rows])) <= _CENT
        is_copy = copies[0] | np.tile(copies[1:], (len(_FORMULAS), 1))
        equal = (np.abs(target[rows] - np.abs(results[:, rows])) <= _CENT) & ~is_copy
        matches[index] = equal.mean(axis=1) >= thresholds.COMPUTED_EXACTLY
    return matches


def _leans(flag: Flags, spans: Floats) -> bool:
    """Whether a flag has enough to do with a time to look closer."""
    correlation = rank_correlation(flag.astype(float), spans, np.zeros(len(flag), dtype=np.int64))
    return abs(correlation) >= thresholds.LIMIT_LEANS


def _by_limits(flag: Flags, spans: Floats, groups: Ints) -> tuple[float, float]:
    """With the best limit in each group: the share of wrong
    guesses at the flag that it puts right, and its accuracy."""
    before, wrong = 0, np.zeros(2)
    for group in np.unique(groups):
        flags = flag[groups == group]
        before += min(flags.sum(), (~flags).sum())
        wrong += cut_errors(flags, spans[groups == group])
    if before < thresholds.FEWEST_MATCHES:
        return 0.0, 0.0
    return float(1 - wrong.min() / before), float(1 - wrong.min() / len(flag))
