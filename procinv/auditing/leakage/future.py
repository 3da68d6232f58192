"""Attributes that follow a fact of the case's future: its duration, path, ending or next step."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.cases import CaseTable, Field
from procinv.auditing.leakage.dependence import (
    Pairs,
    correlation,
    dependence,
    neighbours,
    ranks_of,
    shuffled,
)
from procinv.auditing.leakage.evidence import Pattern, Timing, percent
from procinv.auditing.leakage.fillings import is_flag
from procinv.auditing.leakage.running import RunningCases
from procinv.auditing.leakage.thresholds import (
    FEW_STATES,
    FEW_VALUES,
    FEWEST_FOR_A_RATE,
    FEWEST_OF_A_KIND,
    NOISE,
    NUMBER_FOLLOWS,
    OFTEN,
    SETTLES,
    SLIPS,
)
from procinv.core.log import Attribute, Flags, Floats, Ints, sample_of
from procinv.core.wording import quoted

DURATION, LENGTH = "the case's duration", "the number of events in the case"
_PATH = "the case's whole path"


@dataclass(frozen=True)
class Branch:
    """The activity that a field tells most about. An honest field may well decide one."""

    taken: Flags
    foretold: Flags
    """The cases whose value goes with it."""
    pairs: Pairs
    """Closed cases that are alike in it."""


@dataclass(frozen=True, eq=False)
class FutureCheck:
    table: CaseTable
    running: RunningCases

    def branch(self, field: Field) -> Branch | None:
        rows, has = self._rows, self.table.has_step[:, : len(self.table.activities)]
        bins = _bins(field)
        order = rows[: 10 * thresholds.SCREENING_ROWS]
        order = order[bins[order].argsort(kind="stable")]
        present, starts, sizes = np.unique(bins[order], return_index=True, return_counts=True)
        with_it = np.add.reduceat(has[order], starts, dtype=np.int32)
        wrong = np.minimum(with_it, sizes[:, None] - with_it).sum(axis=0)
        usual = np.minimum(with_it.sum(axis=0), len(order) - with_it.sum(axis=0))
        if not (is_told := (wrong < usual / 2) & (usual >= FEWEST_FOR_A_RATE)).any():
            return None
        step = np.where(is_told, usual - wrong, 0).argmax()
        foretold = np.isin(bins, present[2 * with_it[:, step] > sizes])
        return Branch(has[:, step], foretold, neighbours(rows, within=has[:, step].astype(int)))

    def patterns(self, field: Field, branch: Branch | None) -> Iterator[Pattern]:
        yield from self._path(field)
        yield from self._status(field, branch)
        yield from [self._phases[field]] if field in self._phases else []
        if field.numbers is None or len(field.values) <= 2:
            return
        # A count from zero is what systems keep of reassignments, reminders and the like.
        is_tally = 0 in field.values[:2] and field.values.isin(range(FEW_VALUES)).all()
        stage = self._first if branch is None else 2 * self._first + branch.taken
        for words, amounts in self._amount_ranks.items():
            score = correlation(field.ranks, amounts, stage)
            if abs(score) >= (thresholds.DATE_FOLLOWS if is_tally else NUMBER_FOLLOWS)[0]:
                seen = f"follows {words}, with a rank correlation of {score:.2f}"
                timing = self._runs_ahead(field, words)
                yield Pattern(
                    seen, abs(score) >= NUMBER_FOLLOWS[1], timing=timing, score=abs(score)
                )

    def bands(
        self, field: Field, branch: Branch | None, spans: Mapping[str, Floats]
    ) -> Iterator[Pattern]:
        """A category that says how long the case took, or a flag for a limit on one of `spans`."""
        if not 2 <= len(field.values) <= thresholds.FEWEST_MATCHES:
            return
        rows = self._rows[~field.empty[self._rows]]
        known = [*self._known, *([branch.pairs] if branch else [])]
        asked, sure = thresholds.FLAG_FOLLOWS if is_flag(field) else SETTLES
        for words, amounts in {**self.amounts, **spans}.items():
            pairs = neighbours(rows, amounts)
            score, given = dependence(field.codes, pairs, *known), ""
            if score < NOISE or (not is_flag(field) and _lie_apart(field, pairs, amounts)):
                continue
            for other in self._priorities if len(field.values) == 2 and words != LENGTH else ():
                alone, limits = (neighbours(rows, by, other.codes) for by in (None, amounts))
                if (better := dependence(field.codes, limits, alone, *known)) > score + SLIPS:
                    score, given = better, f", with a limit for each {quoted([other.name])}"
            if score >= (max(asked, SETTLES[0]) if words == LENGTH else asked):
                timing = self._runs_ahead(field, words) if words in self.amounts else None
                seen = f"follows from {words}{given}, which explains {percent(score)} of it"
                strong = score >= sure and words != LENGTH and (is_flag(field) or not timing)
                yield Pattern(seen, strong, timing=timing, score=score)

    @cached_property
    def _phases(self) -> dict[Field, Pattern]:
        fields = (field for field in self.table.fields.values() if not field.is_dated)
        return {field: pattern for field in fields for pattern in self._phase(field)}

    def _phase(self, field: Field) -> Iterator[Pattern]:
        """Each value stands for an activity, and a case holds that of the latest.

        Cases on different branches pass through no other value, and levels of approval end alike.
        """
        table, count = self.table, int(np.sum(field.sizes >= FEWEST_FOR_A_RATE))
        cases = np.flatnonzero((field.codes >= 0) & (field.codes < count))
        if not 2 < count <= FEW_VALUES or field.attribute.kind == "date":
            return
        alike = neighbours(shuffled(cases), within=self._last)
        if (by_ending := dependence(field.codes, alike, neighbours(shuffled(cases)))) < OFTEN:
            return
        codes, moments = field.codes[cases], np.append(table.moments, -1)[table.last_event[cases]]
        markers = np.array([_marker(moments, codes == code) for code in range(count)])
        reached = np.where(markers >= 0, moments[:, markers], -1)
        own = reached[np.arange(len(cases)), codes]
        right = (reached.argmax(axis=1) == codes) & (own > 0)
        fit = (right.sum() - field.sizes[0]) / (len(cases) - field.sizes[0])
        passes = ((reached >= 0) & (reached < own[:, None])).any(axis=1).mean() >= OFTEN
        is_told = max(fit, by_ending) >= 0.5
        if len(set(markers) - {-1}) > 2 and right.mean() >= OFTEN and (passes or is_told):
            seen = "names the latest of the activities that stand for its values"
            timing = self.running.hold_as_usual(field)
            yield Pattern(
                f"{seen} in {percent(right.mean())} of the cases", passes and is_told, timing=timing
            )

    def of_events(self, attribute: Attribute) -> Iterator[Pattern]:
        table, log, rows = self.table, self.table.log, self._events
        column, current = log.values(attribute).iloc[rows], log.activities.codes[rows].astype(int)
        codes, values = pd.factorize(column)
        if attribute.kind == "number" and len(values) > 2:
            ranks, cases = ranks_of(column.to_numpy(dtype=float)), log.case_of_event[rows]
            stage = pd.factorize(current * log.event_count + log.positions[rows])[0]
            for words, left in (
                ("the number of events still to come", log.lengths[cases] - log.positions[rows]),
                ("the case's remaining time", table.ends[cases] - table.event_days[rows]),
            ):
                if (score := abs(correlation(ranks, ranks_of(left), stage))) >= NUMBER_FOLLOWS[0]:
                    seen = f"follows {words}, with a rank correlation of {score:.2f}"
                    yield Pattern(seen, score >= NUMBER_FOLLOWS[1], score=score)
        if len(values) <= max(FEW_VALUES, 2 * len(log.activities.categories)):
            # Which of tied events comes next is up to the export.
            sure = shuffled(np.flatnonzero(~(table.tied | np.roll(table.tied, -1))[rows]))
            following = table.examples.labels.codes[rows].astype(np.int64)
            pairs = (neighbours(sure, within=known) for known in (codes, current))
            if (score := dependence(following, *pairs)) >= SETTLES[0]:
                yield Pattern("gives away the next activity", score >= SETTLES[1], score=score)

    def _path(self, field: Field) -> Iterator[Pattern]:
        """A result such as accepted or refused cannot be told from what decides it in advance."""
        rows, is_number = self._rows, field.attribute.kind == "number"
        alike = neighbours(rows, within=field.codes)
        for words, (fact, pairs) in self._labels.items():
            kinds = len(np.unique(fact[rows]))
            # With many more values than the fact has, it names batches of like cases, not the fact.
            is_few = len(field.values) <= max(FEW_VALUES, 2 * kinds)
            by_value = alike if is_few else neighbours(rows, field.numbers) if is_number else None
            if by_value is None or (score := dependence(fact, by_value, *self._known)) < SETTLES[0]:
                continue
            if words == _PATH:  # a few types of case may well take one path each
                is_name = is_few and kinds > FEW_STATES
            else:
                is_name = dependence(field.codes, pairs, *self._known) >= SETTLES[1]
            if is_name or words != _PATH:
                strong = is_name and score >= SETTLES[1] and min(kinds, len(field.values)) > 2
                timing = self.running.hold_as_usual(field)
                yield Pattern(f"gives away {words}", strong, timing=timing, score=score)

    def _status(self, field: Field, branch: Branch | None) -> Iterator[Pattern]:
        """A value that came into fashion goes with the case's start, and a status with its end.

        Where cases are too short to tell the two apart, a status also goes with their phase.
        """
        is_many, (by_end, by_start) = len(field.values) > FEW_STATES, self._by_time
        column = field.ranks if is_many and field.numbers is not None else field.codes
        known = [by_start, *([branch.pairs] if branch else [])]
        if (score := dependence(column, by_end, *known)) >= (0.5 if is_many else OFTEN):
            seen = "follows the date of the case's last event, more than that of its first"
            yield Pattern(seen, score >= thresholds.USUALLY, score=score)
        held = (field.codes == 0).astype(float)
        with_end, with_start = (abs(correlation(held, ranks)) for ranks in self._time_ranks)
        if is_many or field.empty.mean() > SLIPS or with_end < max(with_start - SLIPS, OFTEN):
            return
        oldest, latest = (held[cases].mean() for cases in np.array_split(by_end[0], 10)[::9])
        if abs(latest - oldest) >= 0.5:
            rows, tenth = shuffled(by_end[0]), np.nan_to_num(10 * self._time_ranks[0]).astype(int)
            for phase in self._phases.keys() - {field}:
                alike, known = (neighbours(rows, within=tenth + 11 * by) for by in (phase.codes, 0))
                if self._phases[phase].strong and dependence(field.codes, alike, known) >= NOISE:
                    seen = f"goes with the date of the last event, and with {quoted([phase.name])}"
                    yield Pattern(f"{seen}, the case's phase", strong=True)

    def lagging(self, field: Field) -> Iterator[Pattern]:
        """Values that go with long cases, and that the youngest cases have not got yet.

        All cases of an age count, open or not, so a value that makes cases slow is as common among
        the youngest as it was before.
        """
        table, youngest = self.table, self._cohorts[:1].ravel()
        if len(self._cohorts) < FEWEST_OF_A_KIND or table.open[youngest].mean() < OFTEN:
            return
        bins = pd.factorize(_bins(field))[0]
        extent = np.nan_to_num(sum(self._amount_ranks.values()) - 1.0)[self._rows]
        sums, sizes = (np.bincount(bins[self._rows], w, bins.max() + 1) for w in (extent, None))
        told = (sums / np.maximum(sizes, 1))[bins]
        means = told[self._cohorts].mean(axis=1)
        spread = max(np.diff(means[2:]).std() / np.sqrt(2), told.std() / np.sqrt(len(youngest)))
        lag = means[2 : 2 + FEWEST_OF_A_KIND].mean() - means[0]  # the second are young too
        if lag > max(thresholds.STANDS_OUT * spread, thresholds.SELDOM * extent.std()):
            seen = "has values that go with long cases, and the youngest cases seldom hold them yet"
            yield Pattern(seen, strong=False, timing="later")

    def _runs_ahead(self, field: Field, words: str) -> Timing:
        """Whether running cases hold values that only cases which went much further have."""
        table, running, bins = self.table, self.running.cases, _bins(field)
        closed = pd.Series(self.amounts[words][self._rows])
        least = closed.groupby(bins[self._rows]).quantile(SLIPS).reindex(bins[running]).to_numpy()
        so_far = table.log.lengths if words == LENGTH else table.export_day - table.starts
        telling = least > closed.quantile(thresholds.SELDOM)
        ahead = np.sum(telling & (so_far[running] < least))
        return "in advance" if ahead >= max(FEWEST_OF_A_KIND, OFTEN * telling.sum()) else None

    @cached_property
    def amounts(self) -> dict[str, Floats]:
        table = self.table
        return {DURATION: table.ends - table.starts, LENGTH: table.log.lengths.astype(float)}

    @cached_property
    def _amount_ranks(self) -> dict[str, Floats]:
        judged = np.isin(np.arange(len(self._first)), self._rows)
        return {
            words: ranks_of(np.where(judged, values, np.nan))
            for words, values in self.amounts.items()
        }

    @cached_property
    def _rows(self) -> Ints:
        """The closed cases, in random order. If there are few, all: they too stand somewhere."""
        closed = ~self.table.open
        return shuffled(np.flatnonzero(closed | (closed.sum() < thresholds.FEWEST_CASES)))

    @cached_property
    def _cohorts(self) -> Ints:
        """From the youngest back, rows of as many cases as start in half a usual duration."""
        table, durations = self.table, pd.Series(self.amounts[DURATION][self._rows])
        young = np.sum(table.export_day - table.starts < durations.median() / 2)
        size = max(min(young, len(table.starts) // 10), thresholds.FEWEST_MATCHES)
        order = (-table.start_rank).argsort()
        return order[: len(order) - len(order) % size].reshape(-1, size)

    @cached_property
    def _first(self) -> Ints:
        return self.table.log.activities.codes[self.table.log.offsets[:-1]].astype(np.int64)

    @cached_property
    def _last(self) -> Ints:
        return self.table.log.activities.codes[self.table.log.offsets[1:] - 1].astype(np.int64)

    @cached_property
    def _known(self) -> list[Pairs]:
        """Cases that are alike in what is known at their start, as those of one batch are."""
        return [neighbours(self._rows, by, self._first) for by in (None, self.table.starts)]

    @cached_property
    def _time_ranks(self) -> list[Floats]:
        return [ranks_of(self.table.ends), ranks_of(self.table.starts)]

    @cached_property
    def _by_time(self) -> list[Pairs]:
        rows = shuffled(np.arange(len(self._first)))
        return [neighbours(rows, ranks) for ranks in self._time_ranks]

    @cached_property
    def _labels(self) -> dict[str, tuple[Ints, Pairs]]:
        """Facts of each case, with the pairs of cases that share them."""
        table, log = self.table, self.table.log
        codes = log.activities.codes.astype(np.int64)
        marks = np.random.default_rng(0).integers(1, 2**62, (2, max(codes.max() + 1, *log.lengths)))
        paths = np.add.reduceat(marks[0, codes] * marks[1, log.positions], log.offsets[:-1])
        facts = {
            _PATH: pd.factorize(paths)[0],
            "the case's last activity": self._last,
        }
        # Where all cases close alike, the ending is the last step that sets them apart.
        is_choice = (table.counts[self._rows] > 0).mean(axis=0) < 1 - thresholds.SELDOM / 2
        decisive = table.last_event[:, is_choice].max(axis=1, initial=-1)
        if np.mean(decisive[self._rows] < 0) <= thresholds.SELDOM:
            facts["how the case ends"] = np.append(codes, -1)[decisive]
        return {words: (fact, neighbours(self._rows, within=fact)) for words, fact in facts.items()}

    @cached_property
    def _priorities(self) -> list[Field]:
        """The fields of which each value may have its own time limit."""
        fields = self.table.fields.values()
        return [field for field in fields if 1 < len(field.values) <= FEWEST_FOR_A_RATE]

    @cached_property
    def _events(self) -> Ints:
        log, rows = self.table.log, self._rows
        drawn = sample_of(log.lengths[rows], thresholds.MOST_EVENTS, np.random.default_rng(0))
        return log.events_of(np.sort(rows[drawn]))


def _bins(field: Field) -> Ints:
    """Each common value apart. The rare ones go together, or if they have an order, by tenths."""
    is_common = np.append(field.sizes >= FEWEST_FOR_A_RATE, True)[field.codes]
    return np.where(is_common, field.codes, -2 - np.nan_to_num(10 * field.ranks).astype(np.int64))


def _lie_apart(field: Field, pairs: Pairs, amounts: Floats) -> bool:
    """A limit cuts through the bulk of the cases. A cause of delay leaves a gap between groups."""
    ordered = np.log(np.maximum(amounts[pairs[0]], np.finfo(np.float32).eps))
    cuts = np.flatnonzero(field.codes[pairs[0]] != field.codes[pairs[1]])
    reach = max(FEWEST_OF_A_KIND, int(SLIPS * len(ordered)))
    widths = ordered[2 * reach :] - ordered[: -2 * reach]
    if not len(cuts) or not 0 < (cut := cuts[len(cuts) // 2] - reach) < len(widths) - 1:
        return False
    sides = np.median(widths[:cut]), np.median(widths[cut:])
    return bool(widths[cut] > thresholds.VALLEY * max(sides))


def _marker(moments: Ints, held: Flags) -> int:
    """The rarest activity that nearly all these cases have, the latest of equals; -1 if none."""
    usual = np.flatnonzero((moments[held] >= 0).mean(axis=0) >= thresholds.NEARLY_ALL)
    if not len(usual):
        return -1
    elsewhere = (moments[:, usual][~held] >= 0).sum(axis=0)
    alike = usual[elsewhere <= elsewhere.min() + SLIPS * len(held)]
    return int(alike[moments[:, alike][held].mean(axis=0).argmax()])
