"""Fields that repeat what later events say: who did a step, a last value, or a count."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.cases import Field
from procinv.auditing.leakage.dependence import shuffled
from procinv.auditing.leakage.evidence import Pattern, Timing, any_of, percent
from procinv.auditing.leakage.facts import Facts
from procinv.auditing.leakage.thresholds import COPIES, FEWEST_FOR_A_RATE, SELDOM, SHORTLIST
from procinv.core.log import Flags, Ints
from procinv.core.wording import quoted

_SLOTS = 2**15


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
class CopiedValueCheck:
    facts: Facts

    def patterns(self, field: Field) -> Iterator[Pattern]:
        if len(field.values) < 2 or field.attribute.kind not in ("category", "number"):
            return
        for column in self._sharing_values(field):
            yield from self._equal(field, column)
        if field.has_order and len(field.values) > 2:
            yield from self._counting(field)

    @cached_property
    def _columns(self) -> list[_Column]:
        log, columns = self.facts.table.log, []
        series = {"the activity": pd.Series(log.activities)} | {
            quoted([attribute.name]): log.values(attribute)
            for attribute, changes in self.facts.table.changes.items()
            if attribute.kind in ("category", "number") and np.mean(changes > 0) > SELDOM
        }
        for words, column in series.items():
            codes, values = pd.factorize(column)
            recorded = np.where(codes >= 0, np.arange(len(codes)), -1)
            latest = np.maximum.reduceat(recorded, log.offsets[:-1])
            values = pd.Index(np.asarray(values))
            columns.append(_Column(words, np.append(codes, -1), values, latest))
        return columns

    @cached_property
    def _screened(self) -> Ints:
        return shuffled(np.arange(self.facts.table.log.case_count))[: thresholds.SCREENING_ROWS]

    @cached_property
    def _held(self) -> Flags:
        """Slots by columns: whether an event of a screened case holds the slot's value."""
        log, held = self.facts.table.log, np.zeros((_SLOTS, len(self._columns)), dtype=bool)
        events = log.events_of(self._screened)
        for place, column in enumerate(self._columns):
            slots = _slots(column.values, column.codes[events], log.case_of_event[events])
            held[slots, place] = True
        return held

    def _sharing_values(self, field: Field) -> list[_Column]:
        """The few columns that hold the field's value somewhere in the same case."""
        cases = self._screened[~field.empty[self._screened]]
        shares, by_chance = (
            self._held[_slots(field.values, codes, cases)].sum(axis=0) / max(len(cases), 1)
            for codes in (field.codes[cases], shuffled(field.codes[cases]))
        )
        is_likely = (shares - by_chance > thresholds.OFTEN) | (shares > thresholds.NEARLY_ALL)
        best = np.argsort(by_chance - shares, kind="stable")
        return [self._columns[place] for place in best[is_likely[best]][:SHORTLIST]]

    def _equal(self, field: Field, column: _Column) -> Iterator[Pattern]:
        table, log = self.facts.table, self.facts.table.log
        wanted = np.append(column.values.get_indexer(field.values), -1)[field.codes]
        # Only where the value has not stood in an event by the time that the file shows it.
        so_far = table.moments <= field.shown[log.case_of_event]
        stood = so_far & (column.codes[:-1] == wanted[log.case_of_event])
        is_new = (wanted >= 0) & ~log.in_any(stood)
        if is_new.sum() < max(thresholds.FEWEST_MATCHES, SELDOM * field.sizes.sum()):
            return
        cases, wanted = np.flatnonzero(is_new), wanted[is_new]
        last = column.codes[np.column_stack([table.last_event[cases], column.latest[cases]])]
        shares, chance = ((last == own[:, None]).mean(0) for own in (wanted, shuffled(wanted)))
        scores = (shares - chance) / np.maximum(1 - chance, FEWEST_FOR_A_RATE / len(cases))
        if (best := scores.max()) < COPIES[0]:
            return
        if not len(alike := np.flatnonzero(scores[:-1] >= best - thresholds.SLIPS)):
            seen = f"is the last value of {column.words} in {percent(shares[-1])} of the cases"
            yield Pattern(seen, best >= COPIES[1])
            return
        step = int(alike[np.median(table.moment_of_step[:, alike][cases], axis=0).argmin()])
        names, first = table.names([step]), column.codes[table.first_event[cases, step]]
        seen = f"is {column.words} of {any_of(names)} in {percent(shares[step])} of the cases"
        rewritten = shares[step] - np.mean(first == wanted) > SELDOM
        timing = self.facts.running.waiting_for([step], is_new).timing
        yield Pattern(seen, best >= COPIES[1], names, None, rewritten, timing)

    @cached_property
    def _counts(self) -> tuple[list[str], Ints]:
        """The words for each count, and a table of cases by counts. Those of the activities come
        first. The second half is the first less one, as a count of reopenings is."""
        table = self.facts.table
        words = [f"how often {quoted([name])} occurs" for name in table.activities]
        words += ["the number of events in the case"]
        words += [f"how often {quoted([attribute.name])} changes" for attribute in table.changes]
        counts = np.column_stack([table.counts, table.log.lengths, *table.changes.values()])
        again = [f"one less than {text}" for text in words]
        return words + again, np.hstack([counts, np.maximum(counts - 1, 0)]).astype(np.int32)

    def _counting(self, field: Field) -> Iterator[Pattern]:
        values, cases, (words, counts) = field.numbers, np.flatnonzero(~field.empty), self._counts
        if not np.array_equal(values[cases], values[cases].round()):
            return
        least = values[cases].min()
        above = cases[values[cases] > least][: thresholds.FEWEST_CASES]
        agreeing = (counts[above] == values[above, None]).mean(axis=0)
        if agreeing.max() < thresholds.USUALLY:
            return
        alike = np.flatnonzero(agreeing == agreeing.max())
        column = alike[(counts[:, alike] == values[:, None]).sum(axis=0).argmax()]
        equal = (counts[:, column] == values)[cases]
        telling = equal[np.maximum(counts[:, column], values)[cases] > least]
        if telling.sum() < max(FEWEST_FOR_A_RATE, thresholds.USUALLY * len(telling)):
            return
        step, running = column % (len(words) // 2), self.facts.running.cases
        names = self.facts.table.names([step]) if step < len(self.facts.table.activities) else ()
        is_tested = len(running) >= thresholds.FEWEST_MATCHES
        runs_ahead = is_tested and np.mean(values[running] > counts[running, column]) > SELDOM
        # A number of items, each of which takes a step, is never zero.
        strong = telling.mean() > 1 - SELDOM and (least == 0 or is_tested or not names)
        seen = f"is {words[column]} in {percent(equal.mean())} of the cases"
        timing: Timing = "in advance" if runs_ahead else None
        yield Pattern(seen, bool(strong and not runs_ahead), names, 0.0, bool(names), timing)


def _slots(values: "pd.Index[Any]", codes: Ints, cases: Ints) -> Ints:
    """A hash of each case with its value."""
    hashes = np.append(pd.util.hash_array(values.to_numpy()) % _SLOTS, 0).astype(np.int64)
    return np.asarray((hashes[codes] + 7919 * cases) % _SLOTS)
