"""A booster for each of a head's questions, which corrects its rate after the last activity."""

from dataclasses import dataclass

import numpy as np

from procinv.core.log import Flags, Floats, Ints
from procinv.learning.features.encoder import Encoder, Features
from procinv.learning.features.flat import FlatLayout
from procinv.learning.learners.base import Arrays, Model, under
from procinv.learning.learners.boosting.library import lightgbm, packed, unpacked
from procinv.learning.targets.heads.base import Head

_ROWS_AT_ONCE = 20_000


@dataclass(frozen=True, eq=False)
class BoostedModel(Model):
    head: Head
    layout: FlatLayout
    prior: Floats
    """Logits: activities by questions."""
    in_doubt: Flags
    """Activities by questions. Elsewhere the prior stands, and no tree is consulted."""
    boosters: dict[int, lightgbm.Booster]

    def probabilities(self, features: Features, events: Ints) -> Floats:
        activities = features.activities[events]
        logits = self.prior[activities]
        for start in range(0, len(events), _ROWS_AT_ONCE):
            piece = slice(start, start + _ROWS_AT_ONCE)
            table, asked = (
                self.layout.table(features, events[piece]),
                self.in_doubt[activities[piece]],
            )
            for question in self.boosters.keys() & np.flatnonzero(asked.any(axis=0)).tolist():
                rows = np.flatnonzero(asked[:, question])
                logits[start + rows, question] += self.boosters[question].predict(
                    table[rows], raw_score=True, num_threads=1
                )
        return self.head.combined(1 / (1 + np.exp(-logits.clip(-30, 30))))

    def arrays(self) -> Arrays:
        return {"prior": self.prior, "in_doubt": self.in_doubt, "counted": self.layout.counted} | {
            f"booster.{question}": packed(booster) for question, booster in self.boosters.items()
        }

    @classmethod
    def load(
        cls, arrays: Arrays, encoder: Encoder, head: Head, prefix: int | None
    ) -> "BoostedModel":
        if arrays["prior"].shape[1] != head.questions:
            raise ValueError("the trees answer other questions")
        boosters = {
            int(question): unpacked(array) for question, array in under("booster", arrays).items()
        }
        layout = FlatLayout(encoder, arrays["counted"], prefix)
        return cls(head, layout, arrays["prior"], arrays["in_doubt"], boosters)
