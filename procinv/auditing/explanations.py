"""Changes that vanish given other attributes, and so are no fault of the attribute itself.

There are two ways. The attribute *stands in* for another, whose own effect is steady. Or it is one
part of a *rule*, such as "paid reaches amount plus expense", which holds while its parts move.

Candidates are few and plain on purpose. A free model of all attributes would work out the date
from them, and then explain away any change at all.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product

import numpy as np

from procinv.auditing import thresholds
from procinv.auditing.bins import MISSING, Bins, numbers_of
from procinv.auditing.change import multiplier_scores
from procinv.auditing.decisions import totals
from procinv.auditing.effects import TINY, Crosstab, without_drift
from procinv.auditing.environments import Partition
from procinv.core.log import Attribute, EventLog, Flags, Floats, Ints


@dataclass(frozen=True)
class Explanation:
    names: tuple[str, ...]
    stands_in: bool
    """Beside those attributes it adds next to nothing."""


@dataclass(frozen=True, eq=False)
class Column:
    """An attribute as it stood at each decision: of an event attribute, the latest value."""

    name: str
    bins: Bins
    """Its codes are per decision."""
    numbers: Floats | None

    @classmethod
    def at(cls, events: Ints, log: EventLog, attribute: Attribute, bins: Bins) -> "Column":
        codes, rows = bins.at_events(log, attribute), log.case_of_event[events]
        if attribute.level == "event":
            renewed = (codes != MISSING) | (log.positions == 0)
            rows = events = np.maximum.accumulate(np.arange(log.event_count) * renewed)[events]
        numbers = None
        if attribute.kind == "number":
            numbers = np.where(codes[events] == MISSING, np.nan, numbers_of(log, attribute)[rows])
        return cls(attribute.name, replace(bins, codes=codes[events]), numbers)

    def keep(self, rows: Ints | Flags) -> "Column":
        numbers = None if self.numbers is None else self.numbers[rows]
        return Column(self.name, replace(self.bins, codes=self.bins.codes[rows]), numbers)

    @cached_property
    def coarse(self) -> Ints:
        """A few groups of bins: neighbours for a number, else the commonest and the rest."""
        codes, count = self.bins.codes, thresholds.COARSE_BINS
        sizes = np.bincount(codes, minlength=len(self.bins))
        if self.bins.ranks is None:
            return np.asarray(np.minimum(np.argsort(np.argsort(-sizes)), count - 1)[codes])
        return np.asarray(((np.cumsum(sizes) - sizes / 2) * count / (len(codes) + 1))[codes], int)


@dataclass(frozen=True, eq=False)
class _Candidate:
    """The attribute combined with `others`: by a sum with these `signs`, or else crossed."""

    others: tuple[Column, ...]
    signs: tuple[int, ...] = ()

    def codes(self, own: Column) -> Ints:
        if not self.signs:
            return own.coarse * thresholds.COARSE_BINS + self.others[0].coarse
        assert own.numbers is not None
        total = own.numbers.copy()
        with np.errstate(all="ignore"):  # a sum too large for a float counts as missing
            for sign, other in zip(self.signs, self.others, strict=True):
                assert other.numbers is not None
                total += sign * np.nan_to_num(other.numbers)
            total = total.round(thresholds.DECIMALS)
        ordered = np.sort(total[np.isfinite(total)])
        cuts = np.union1d(ordered[:: len(ordered) // thresholds.BINS + 1], [0, TINY])
        return np.where(np.isfinite(total), np.searchsorted(cuts, total, side="right") + 1, MISSING)


def explain(
    table: Crosstab, partition: Partition, own: Column, others: Sequence[Column]
) -> Explanation | None:
    """What makes the change over `partition` vanish, sought topic by topic, the largest first.

    It names nothing if each value's effect is the same in all environments.
    """
    decisions = table.decisions
    chances, logs = _change_in(table, partition)
    gains = np.bincount(decisions.topic, decisions.gains(chances, np.exp(logs)))
    gains = np.where(gains >= thresholds.HELP_NATS, gains, 0)
    if not gains.any():
        return Explanation((), stands_in=False)
    left, negligible = gains.sum(), thresholds.CHANGE_LEFT * gains.sum()
    found, unexplained = [], 0.0
    for topic in np.argsort(-gains)[: min(thresholds.MOST_TOPICS, np.count_nonzero(gains))]:
        here = decisions.topic == topic
        part = replace(table, decisions=decisions.keep(here), binned=table.binned[here])
        columns = own.keep(here), [item.keep(here) for item in others]
        change = _Change(part, partition, logs[here[decisions.owner]], *columns)
        if explanation := change.explanation():
            found.append(explanation)
            left -= gains[topic]
        else:
            unexplained += gains[topic]
        if found and left <= negligible:
            names = dict.fromkeys(name for item in found for name in item.names)
            return Explanation(tuple(names), all(item.stands_in for item in found))
        if unexplained > negligible:
            break
    return None


def _change_in(table: Crosstab, partition: Partition) -> tuple[Floats, Floats]:
    """Per option: its chance under the common effect, and the log ratio its environment adds."""
    decisions, common = table.decisions, np.log(table.pooled_effect(), dtype=np.float64)
    chances = decisions.tilt(decisions.chances, np.exp(common))
    chances = without_drift(decisions, chances, partition)
    slopes, information = multiplier_scores(table, chances, common, partition)
    stronger = slopes.sum(axis=0) / (information + 1)
    logs = common * stronger[partition.of_case[decisions.cases]][decisions.owner]
    local = table.local_effect(decisions.tilt(chances, np.exp(logs)), partition)
    return chances, logs + np.log(local)


@dataclass(frozen=True, eq=False)
class _Change:
    """The change in an attribute's effect on the decisions of one topic."""

    table: Crosstab
    partition: Partition
    logs: Floats
    own: Column
    others: list[Column]

    def explanation(self) -> Explanation | None:
        if self._scores(self._alone)[0] <= 0 or (best := self._best_candidate()) is None:
            return None
        start, names = self.table.decisions.chances, tuple(item.name for item in best.others)
        others = [self._table_of(item.bins) for item in best.others]
        side_by_side = self._fitted(start, [*others, self.table] * 2)
        alone = self._change_gain(self._alone)
        if self._has_shrunk(side_by_side):
            adds = self._gain(side_by_side, self._fitted(start, others * 2))
            at_first = self._gain(self._alone, start) + alone
            return Explanation(names, stands_in=adds <= thresholds.CHANGE_LEFT * at_first)
        codes = best.codes(self.own)
        rule = self._table_of(Bins(codes, ("",) * (int(codes.max()) + 1)))
        together = self._fitted(side_by_side, [rule, rule])
        beside = self._change_gain(side_by_side)
        if best.signs:
            vanishes = self._change_gain(together) <= thresholds.CHANGE_LEFT * min(alone, beside)
        else:  # an effect that holds for some cases only seems to change if their share does
            environment = self.partition.of_case[self.table.decisions.cases]
            mix_shifts = _overlap(best.others[0].coarse, environment) <= thresholds.SHIFTED_OVERLAP
            vanishes = mix_shifts and self._has_shrunk(together)
        # An attribute that merely goes with time would explain the change less well than time does.
        beats_time = self._gain(together, side_by_side) >= max(alone, beside)
        return Explanation(names, stands_in=False) if vanishes and beats_time else None

    def _has_shrunk(self, chances: Floats) -> bool:
        """Whether most of the change is shown to be gone. Where little is in doubt, none can be."""
        (before, information), (after, left) = self._scores(self._alone), self._scores(chances)
        at_most = (abs(after) + thresholds.HELP_Z * left**0.5) / left
        return bool(at_most <= thresholds.MULTIPLIER_LEFT * before / information)

    @cached_property
    def _alone(self) -> Floats:
        return self._fitted(self.table.decisions.chances, [self.table])

    def _scores(self, chances: Floats) -> tuple[float, float]:
        """The score and the information for a multiplier on the change.

        Where the outcome is surer than the chances say, the scores' own variance is the truer one.
        """
        slopes, information = multiplier_scores(self.table, chances, self.logs, self.partition)
        by_cluster = slopes.sum(axis=1)
        variance = by_cluster.var() * len(by_cluster)
        return float(by_cluster.sum()), float(min(information.sum(), variance)) + TINY

    def _change_gain(self, chances: Floats) -> float:
        score, information = self._scores(chances)
        return score**2 / information / 2

    def _gain(self, chances: Floats, over: Floats) -> float:
        return float(np.log(chances / over)[self.table.decisions.chosen].sum())

    def _table_of(self, bins: Bins) -> Crosstab:
        return replace(self.table, bins=bins, binned=bins.codes)

    def _fitted(self, chances: Floats, tables: list[Crosstab]) -> Floats:
        """With each table's effect in turn, and matched to the environments."""
        for table in tables:
            decisions = table.decisions.with_chances(chances)
            chances = decisions.tilt(chances, replace(table, decisions=decisions).pooled_effect())
        return without_drift(self.table.decisions, chances, self.partition)

    def _best_candidate(self) -> _Candidate | None:
        """Of those that take away much of the change, the one that foretells the branch best."""
        decisions = self.table.decisions
        residuals = decisions.taken - self._alone
        branch = np.bincount(decisions.branch, residuals * self.logs).argmax()
        options = np.flatnonzero(decisions.branch == branch)
        options = options[:: len(options) // thresholds.SCREENING_ROWS + 1]
        rows, residuals, logs = decisions.owner[options], residuals[options], self.logs[options]
        own, others = self.own.keep(rows), [item.keep(rows) for item in self.others]
        environment = self.partition.of_case[decisions.cases[rows]]

        def screen(candidate: _Candidate) -> tuple[bool, float]:
            codes = candidate.codes(own)
            fit = (np.bincount(codes, residuals) / (np.bincount(codes) + thresholds.PRIOR_COUNT))[
                codes
            ]
            return bool(fit @ logs >= residuals @ logs / 2), float(fit @ residuals)

        crossed = [
            item
            for item in others
            if _overlap(item.coarse, environment) >= thresholds.LEAST_OVERLAP
        ]
        scores = {
            candidate: screen(candidate) for candidate in (_Candidate((item,)) for item in crossed)
        }
        if own.numbers is not None:
            numbers = [item for item in others if item.numbers is not None]
            singles = {candidate: screen(candidate) for candidate in _sums(numbers, 1)}
            ranked = sorted(singles, key=lambda candidate: -singles[candidate][1])
            terms = list(dict.fromkeys(candidate.others[0] for candidate in ranked))[
                : thresholds.MOST_TERMS
            ]
            scores |= singles | {candidate: screen(candidate) for candidate in _sums(terms, 2)}
        best = max(scores, key=scores.__getitem__, default=None)
        if best is None or not scores[best][0]:
            return None
        whole = {item.name: item for item in self.others}
        return replace(best, others=tuple(whole[item.name] for item in best.others))


def _sums(numbers: list[Column], terms: int) -> Iterator[_Candidate]:
    for others, signs in product(combinations(numbers, terms), product((-1, 1), repeat=terms)):
        yield _Candidate(others, signs)


def _overlap(codes: Ints, environment: Ints) -> float:
    """The share of their values that the two most different environments have in common."""
    count = thresholds.COARSE_BINS
    size = (int(environment.max()) + 1) * count
    sizes = totals(environment * count + codes, np.ones(len(codes)), size).reshape(-1, count)
    sizes = sizes[sizes.sum(axis=1) >= thresholds.FEWEST_DECISIONS]
    shares = sizes / sizes.sum(axis=1, keepdims=True)
    return float(np.minimum(shares[:, None], shares).sum(axis=2).min(initial=1))
