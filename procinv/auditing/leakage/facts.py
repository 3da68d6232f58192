"""What became of each case, and what was known at its start, ready to hold a field against."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.cases import CaseTable, Field
from procinv.auditing.leakage.dependence import Pairs, neighbours, ranks_of, shuffled
from procinv.auditing.leakage.running import RunningCases
from procinv.auditing.leakage.steps import StepFinder
from procinv.auditing.leakage.thresholds import FEWEST_FOR_A_RATE, NOISE, SELDOM
from procinv.core.log import Flags, Floats, Ints, sample_of

DURATION, LENGTH = "the case's duration", "the number of events in the case"
PATH, LAST = "the case's whole path", "the case's last activity"


@dataclass(frozen=True)
class Branch:
    """The activity that a field tells most about. An honest field may well decide one."""

    taken: Flags
    foretold: Flags
    """The cases whose value goes with it."""


@dataclass(frozen=True, eq=False)
class Facts:
    table: CaseTable

    @cached_property
    def running(self) -> RunningCases:
        return RunningCases(self.table)

    @cached_property
    def finder(self) -> StepFinder:
        return StepFinder(
            self.table.has_step, self.table.moment_of_step, len(self.table.activities)
        )

    @cached_property
    def priorities(self) -> list[Field]:
        """The fields of which each value may have its own time limit."""
        fields = self.table.fields.values()
        return [field for field in fields if 1 < len(field.values) <= FEWEST_FOR_A_RATE]

    @cached_property
    def events(self) -> Ints:
        """Of some closed cases, in random order."""
        log, random = self.table.log, np.random.default_rng(0)
        drawn = sample_of(log.lengths[self.rows], thresholds.MOST_EVENTS, random)
        return random.permutation(log.events_of(self.rows[drawn]))

    @cached_property
    def rows(self) -> Ints:
        """The closed cases, in random order. All cases if too few are closed."""
        closed = ~self.table.open
        return shuffled(np.flatnonzero(closed | (closed.sum() < thresholds.FEWEST_CASES)))

    @cached_property
    def first(self) -> Ints:
        return self.table.log.activities.codes[self.table.log.offsets[:-1]].astype(np.int64)

    @cached_property
    def known(self) -> list[Pairs]:
        """Cases that are alike in what is known at their start, as those of one batch are."""
        return [neighbours(self.rows, by, self.first) for by in (None, self.table.starts)]

    @cached_property
    def amounts(self) -> dict[str, Floats]:
        """Missing for the cases that are not among `rows`."""
        table, among = self.table, np.isin(np.arange(len(self.first)), self.rows)
        amounts = {DURATION: table.ends - table.starts, LENGTH: table.log.lengths}
        return {words: np.where(among, values, np.nan) for words, values in amounts.items()}

    @cached_property
    def ranks(self) -> dict[str, Floats]:
        return {words: ranks_of(values) for words, values in self.amounts.items()}

    @cached_property
    def labels(self) -> dict[str, Ints]:
        table, log = self.table, self.table.log
        codes = log.activities.codes.astype(np.int64)
        # A path's hash: random numbers for its activities, times those for their positions.
        marks = np.random.default_rng(0).integers(1, 2**62, (2, max(codes.max() + 1, *log.lengths)))
        paths = np.add.reduceat(marks[0, codes] * marks[1, log.positions], log.offsets[:-1])
        labels = {PATH: pd.factorize(paths)[0], LAST: codes[log.offsets[1:] - 1]}
        # Where all cases close alike, the ending is the last step that sets them apart.
        is_choice = (table.counts[self.rows] > 0).mean(axis=0) < 1 - NOISE
        decisive = table.last_event[:, is_choice].max(axis=1, initial=-1)
        # One that directly follows the start is a route, which a type of case often picks.
        moments = np.append(table.moments, -1)[decisive[self.rows]]
        if np.mean(moments < 0) <= SELDOM and np.median(moments) > 1:
            labels["how the case ends"] = np.append(codes, -1)[decisive]
        return labels

    @cached_property
    def branches(self) -> dict[Field, Branch | None]:
        return {field: self._branch(field) for field in self.table.fields.values()}

    def alike(self, field: Field, rows: Ints) -> list[Pairs]:
        """Neighbours among `rows` by what an honest field may follow: the start, or one branch."""
        known = [neighbours(rows, by, self.first) for by in (None, self.table.starts)]
        branch = self.branches[field]
        return [*known, neighbours(rows, within=1 * branch.taken)] if branch else known

    def _branch(self, field: Field) -> Branch | None:
        has, bins = self.table.has_step[:, : len(self.table.activities)], field.bins
        order = self.rows[:5000]  # more would name the same activity
        order = order[bins[order].argsort(kind="stable")]
        present, starts, sizes = np.unique(bins[order], return_index=True, return_counts=True)
        with_it = np.add.reduceat(has[order], starts, dtype=np.int32)
        wrong = np.minimum(with_it, sizes[:, None] - with_it).sum(axis=0)
        usual = np.minimum(with_it.sum(axis=0), len(order) - with_it.sum(axis=0))
        if not (is_told := (wrong < usual / 2) & (usual >= FEWEST_FOR_A_RATE)).any():
            return None
        step = np.where(is_told, usual - wrong, 0).argmax()
        foretold = np.isin(bins, present[2 * with_it[:, step] > sizes])
        return Branch(has[:, step], foretold)
