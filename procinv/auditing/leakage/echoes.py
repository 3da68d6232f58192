"""Fields that repeat what later events say: who did a step, a last value, or a count."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.histories import Field, Histories
from procinv.auditing.leakage.suspicion import Suspicion, any_of, percent
from procinv.auditing.leakage.waiting import waiting_for
from procinv.core.log import Ints
from procinv.core.wording import quoted


@dataclass(frozen=True, eq=False)
class _Column:
    """An event attribute that changes within cases, or the activity."""

    words: str
    codes: Ints
    """Per event, an index into `values`; -1 if empty. One more -1 stands for no event."""
    values: "pd.Index[Any]"
    latest: Ints
    """Per case, its last event with a value."""


@dataclass(frozen=True, eq=False)
class Echoes:
    histories: Histories

    def judge(self, field: Field) -> Iterator[Suspicion]:
        if len(field.sizes) < 2 or field.attribute.kind == "date":
            return
        for column in self._columns:
            if (column.values.dtype.kind == "f") == (field.attribute.kind == "number"):
                yield from self._repeating(field, column)
        if field.attribute.kind == "number":
            yield from self._counting(field)

    @cached_property
    def _changes(self) -> dict[str, Ints]:
        log = self.histories.log
        return {it.name: self.histories.changes(it) for it in log.attributes if it.level == "event"}

    @cached_property
    def _columns(self) -> list[_Column]:
        log = self.histories.log
        series = {"the activity": pd.Series(log.activities)} | {
            quoted([it.name]): log.values(it)
            for it in log.attributes
            if it.level == "event"
            and it.kind in ("category", "number")
            and (self._changes[it.name] > 0).mean() >= thresholds.VARIES_IN_CASE
        }
        columns = []
        for words, values in series.items():
            codes, distinct = pd.factorize(values)
            recorded = np.where(codes >= 0, np.arange(len(codes)), -1)
            latest = np.maximum.reduceat(recorded, log.offsets[:-1])
            index = pd.Index(np.asarray(distinct))
            columns.append(_Column(words, np.append(codes, -1), index, latest))
        return columns

    def _repeating(self, field: Field, column: _Column) -> Iterator[Suspicion]:
        histories, log = self.histories, self.histories.log
        codes, distinct = pd.factorize(field.values)
        wanted = np.append(column.values.get_indexer(pd.Index(np.asarray(distinct))), -1)[codes]
        if (wanted >= 0).sum() < thresholds.NEAR_EVENTS * (codes >= 0).sum():
            yield from self._renaming(field, column, codes)
            return
        # Only where the value has not stood in an event by the time that the file shows it.
        so_far = histories.moments <= field.shown[log.case_of_event]
        seen = so_far & (column.codes[:-1] == wanted[log.case_of_event])
        is_new = (wanted >= 0) & ~np.logical_or.reduceat(seen, log.offsets[:-1])
        if is_new.sum() < max(thresholds.FEWEST_MATCHES, thresholds.REWRITTEN * (codes >= 0).sum()):
            return
        cases, wanted = np.flatnonzero(is_new), wanted[is_new]
        last = column.codes[histories.last_event[cases]]
        last = np.column_stack([last, column.codes[column.latest[cases]]])
        shares = (last == wanted[:, None]).mean(axis=0)
        dealt = np.random.default_rng(0).permutation(wanted)
        by_chance = (last == dealt[:, None]).mean(axis=0)
        scores = (shares - by_chance) / np.maximum(
            1 - by_chance, thresholds.FEWEST_OF_A_KIND / len(cases)
        )
        if scores.max() < thresholds.REPEATS[0]:
            return
        alike = np.flatnonzero(scores[:-1] >= scores.max() - thresholds.SAME_STEP_SHARE)
        certain = bool(scores.max() >= thresholds.REPEATS[1])
        if not len(alike):
            clause = f"is the last value of {column.words} in {percent(shares[-1])} of the cases"
            yield Suspicion.of(clause, certain=certain)
            return
        step = int(min(alike, key=lambda it: np.median(histories.moment_of_step[cases, it])))
        if waiting_for(histories, [step], is_new).verdict == "in advance":
            return
        first = (column.codes[histories.first_event[cases, step]] == wanted).mean()
        names = histories.names([step])
        yield Suspicion.of(
            f"repeats {column.words} of {any_of(names)} in {percent(shares[step])} of the cases",
            certain=certain,
            steps=names,
            at_repeat=bool(shares[step] - first > thresholds.REWRITTEN),
        )

    def _renaming(self, field: Field, column: _Column, codes: Ints) -> Iterator[Suspicion]:
        """People under other names. A category that routes its cases looks the same, so ask."""
        histories, cases = self.histories, np.flatnonzero(codes >= 0)
        fewest = min(len(field.sizes), len(column.values))
        is_identifier = len(field.sizes) * thresholds.FEWEST_OF_A_KIND > len(cases)
        if field.attribute.kind != "category" or fewest < thresholds.VALUES_OF_A_CODE:
            return
        if is_identifier or column is self._columns[0]:
            return
        usual = histories.has_activity[cases].mean(axis=0) >= thresholds.STATE_HAS_STEP
        shares = {
            int(step): _paired(codes[cases], column.codes[histories.last_event[cases, step]])
            for step in np.flatnonzero(usual)
        }
        step = max(shares, key=shares.__getitem__, default=-1)
        at_start = _paired(codes[cases], column.codes[histories.log.offsets[cases]])
        if step >= 0 and shares[step] >= max(
            thresholds.REPEATS[0], at_start + thresholds.LATER_LEAD
        ):
            names = histories.names([step])
            clause = (
                f"goes one to one with {column.words} of {any_of(names)} in "
                f"{percent(shares[step])} of the cases"
            )
            yield Suspicion.of(clause, certain=False, steps=names)

    def _counting(self, field: Field) -> Iterator[Suspicion]:
        histories, log = self.histories, self.histories.log
        values = field.values.to_numpy(dtype=float, na_value=np.nan)
        filled = np.isfinite(values)
        if field.is_recorded_late or (values[filled] % 1).any() or len(field.sizes) < 3:
            return
        others = {"the number of events in the case": log.lengths} | {
            f"how often {quoted([name])} changes in the case": changes
            for name, changes in self._changes.items()
        }
        steps = len(histories.activities)
        counts = np.column_stack([histories.counts[:, :steps], *others.values()])[filled]
        least = values[filled].min()
        for before in (0, 1):  # all occurrences, or all but the first
            counted = np.maximum(counts - before, 0)
            telling = (counted > least) | (values[filled, None] > least)
            agreeing = (telling & (counted == values[filled, None])).sum(axis=0)
            shares = agreeing / np.maximum(telling.sum(axis=0), 1)
            shares[agreeing < thresholds.FEWEST_ON_A_SIDE] = 0
            best = int(shares.argmax())
            if shares[best] < thresholds.COUNTS:
                continue
            is_open = histories.open[filled]
            runs_ahead = (values[filled] > counted[:, best])[is_open]
            tested = is_open.sum() >= thresholds.FEWEST_OPEN
            if tested and runs_ahead.mean() > thresholds.HARDLY_EVER:
                return
            names = histories.names([best]) if best < steps else []
            what = f"how often {any_of(names)} {'is repeated' if before else 'occurs'}"
            what = what if names else [*others][best - steps]
            share = percent((counted[:, best] == values[filled]).mean())
            # A number of items, each of which takes a step, is never zero.
            yield Suspicion.of(
                f"is {what} in {share} of the cases",
                certain=bool(least == 0 or tested or not names),
                steps=names,
                blank=0.0,
                at_repeat=bool(names),
            )
            return


def _paired(first: Ints, second: Ints) -> float:
    """The share of the rows outside the commonest pair whose two codes are each other's usual."""
    pairs = pd.DataFrame({"first": first, "second": second})[second >= 0].value_counts()
    if len(pairs) < 2:
        return 0.0
    table = pairs.reset_index()
    mutual = ~table["first"].duplicated() & ~table["second"].duplicated() & (table["count"] > 1)
    return float((table["count"][mutual].sum() - pairs.iloc[0]) / (len(first) - pairs.iloc[0]))
