"""A booster for each of a head's questions, which corrects its rate after the last activity."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from procinv.core.log import Flags, Floats, Ints
from procinv.core.times import DAY
from procinv.learning.features.encoder import Encoder, Features
from procinv.learning.features.flat import FlatLayout, Table
from procinv.learning.learners.base import Arrays, Model, under
from procinv.learning.learners.boosting.library import lightgbm, packed, unpacked
from procinv.learning.targets.heads.base import Head

_ROWS_AT_ONCE = 20_000
_ASKED: "WeakKeyDictionary[BoostedModel, tuple[Ints, Table, Floats]]" = WeakKeyDictionary()
"""For the model that was asked last: the activities, the table and its corrections."""


@dataclass(frozen=True, eq=False)
class BoostedModel(Model):
    head: Head
    layout: FlatLayout
    prior: Floats
    """Logits: activities by questions."""
    in_doubt: Flags
    """Activities by questions. Elsewhere the prior stands, and no tree is consulted."""
    boosters: dict[int, lightgbm.Booster]
    shared: bool = False
    """Whether one booster answers all the questions, which are then bins of time."""

    def probabilities(self, features: Features, events: Ints) -> Floats:
        activities = features.activities[events]
        logits = self.prior[activities]
        for start in range(0, len(events), _ROWS_AT_ONCE):
            piece = slice(start, start + _ROWS_AT_ONCE)
            logits[piece] += self._corrections(
                self.timed(self.layout.table(features, events[piece]), features, events[piece]),
                activities[piece],
            )
        return self.head.combined(1 / (1 + np.exp(-logits.clip(-30, 30))))

    def timed(self, table: Table, features: Features, events: Ints) -> Table:
        """For a shared booster, with two more columns: for the bin, and the case's age in days."""
        if not self.shared:
            return table
        log, ages = features.log, np.full(len(events), np.nan)
        if log.times is not None and log.start_times is not None:
            ages = (log.times[events] - log.start_times[log.case_of_event[events]]) / DAY
        return np.hstack([table, np.stack([0 * ages, ages], axis=1)], dtype=np.float32)

    def asking(self, rows: Table, bins: Ints | int) -> Table:
        """Changes the `rows` of a timed table to ask about these bins, by the age at their end."""
        if self.shared and (ends := self.head.bin_ends) is not None:
            rows[:, -2], rows[:, -1] = bins, rows[:, -1] + ends[bins]
        return rows

    def _corrections(self, table: Table, activities: Ints) -> Floats:
        """Trials and explanations ask about the same events many times, with one attribute changed.
        Only the boosters that split on it are asked again, and only where it differs."""
        asked, before = self.in_doubt[activities], _ASKED.get(self)
        corrections: Floats = np.zeros(asked.shape)
        differs = None
        if before and np.array_equal(before[0], activities):
            corrections, differs = before[2].copy(), before[1].view("i4") != table.view("i4")
        for question in self.boosters.keys() & np.flatnonzero(asked.any(axis=0)).tolist():
            booster, rows = self.boosters[question], asked[:, question]
            if differs is not None:
                rows = rows & differs[:, booster.feature_importance() > 0].any(axis=1)
            if rows.any():
                asking = self.asking(table[rows], question)
                scores = booster.predict(asking, raw_score=True, num_threads=1)
                corrections[rows, question] = np.asarray(scores)
        if differs is None:
            _ASKED.clear()
            _ASKED[self] = activities, table, corrections
        return corrections

    def arrays(self) -> Arrays:
        own = {"shared": self.boosters[0]} if self.shared else self.boosters
        return {"prior": self.prior, "in_doubt": self.in_doubt, "counted": self.layout.counted} | {
            f"booster.{question}": packed(booster) for question, booster in own.items()
        }

    @classmethod
    def load(
        cls, arrays: Arrays, encoder: Encoder, head: Head, prefix: int | None
    ) -> "BoostedModel":
        if arrays["prior"].shape[1] != head.questions:
            raise ValueError("the trees answer other questions")
        stored = {key: unpacked(array) for key, array in under("booster", arrays).items()}
        if shared := "shared" in stored:
            stored = dict.fromkeys(map(str, range(head.questions)), stored["shared"])
        boosters = {int(question): booster for question, booster in stored.items()}
        layout = FlatLayout(encoder, arrays["counted"], prefix)
        return cls(head, layout, arrays["prior"], arrays["in_doubt"], boosters, shared)
