"""Whether an activity that matches a pattern is still to come."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.examples import Examples
from procinv.core.log import EventLog, Flags, Floats
from procinv.core.names import performs
from procinv.learning.targets.base import DIGITS, Forecast, Measure, Target, TargetScore
from procinv.learning.targets.censoring import censoring_weights
from procinv.learning.targets.heads.base import Truth
from procinv.learning.targets.heads.chance import ChanceHead
from procinv.learning.targets.questions import Answer, Questions, yes_or_no

OUTCOME = "outcome:"


class Outcome(Target):
    head_type = ChanceHead
    measure = Measure("auc", "AUC", "{:.2f}".format)
    per_case = True

    def __init__(self, name: str, pattern: str) -> None:
        self.name = self.explained = OUTCOME + name
        self.pattern = pattern

    @property
    def title(self) -> str:
        return f"the outcome '{self.name.removeprefix(OUTCOME)}'"

    def check(self, examples: Examples) -> None:
        super().check(examples)
        log, matches = examples.log, self.matches(examples.log)
        if not matches.any():
            choices = unknown_name("activity", self.pattern, log.activities.categories)
            raise ProcinvError(f"The pattern of {self.name} matches no activity. {choices}")
        if not (matches & (log.positions > 0)).any():
            raise ProcinvError(
                f"The pattern of {self.name}, '{self.pattern}', matches only the first events of "
                "cases, so it is never still to come. Name a later activity."
            )

    def check_learnable(self, training: Examples) -> None:
        super().check_learnable(training)
        if not self.matches(training.log).any():
            raise ProcinvError(
                f"Only held-out cases have an activity that matches '{self.pattern}', so there is "
                "nothing to learn it from. Prepare again with --split random or --test-share 0."
            )

    def matches(self, log: EventLog) -> Flags:
        return performs(log, [self.pattern])

    def truth(self, examples: Examples) -> Truth:
        log = examples.log
        last = log.offsets[1:][log.case_of_event] - 1
        matching = np.append(np.flatnonzero(self.matches(log)), log.event_count)
        coming = matching[np.searchsorted(matching, np.arange(log.event_count), side="right")]
        known = (coming <= last) | ~examples.open_cases[log.case_of_event]
        weights = censoring_weights(log, np.minimum(coming, last), known)
        return Truth(log, np.where(known, coming <= last, np.nan), weights=weights)

    def asked(self, examples: Examples) -> Flags:
        """Only before the deciding activity: after it, the answer is known."""
        log = examples.log
        first = log.first_positions(self.matches(log))
        undecided = log.positions < first[log.case_of_event]
        return np.asarray(super().asked(examples) & undecided)

    def questions(self, examples: Examples, display_names: Mapping[str, str]) -> Questions:
        """Open cases hide the slow answers. That shifts a period's rate, and hardly its odds."""
        truth, name = self.truth(examples), f"'{display_names.get(self.pattern, self.pattern)}'"
        answer = Answer(f"{name} still to come", f"{name} was still to come")
        came = np.asarray(truth.values) > 0
        return yes_or_no(examples.log, truth.known & self.asked(examples), came, answer)

    def columns(self, forecast: Forecast) -> dict[str, Any]:
        return {self.name: forecast.probabilities[:, 1].astype(np.float64).round(DIGITS)}

    def score(self, forecast: Forecast, baseline: Forecast, truth: Truth) -> TargetScore:
        came, chances = np.asarray(truth.values)[forecast.events] > 0, forecast.probabilities[:, 1]
        return TargetScore(
            len(came),
            baseline=auc(came, baseline.probabilities[:, 1]),
            auc=auc(came, chances),
            brier=float(np.square(chances - came).mean()),
            mean_probability=float(chances.mean()),
            rate=float(came.mean()),
        )

    def remark(self, score: TargetScore) -> str | None:
        return f"it said {score.mean_probability:.0%} on average, and {score.rate:.0%} came true"


def auc(came: Flags, chances: Floats) -> float | None:
    """The area under the ROC curve; None unless both answers occur."""
    from sklearn.metrics import roc_auc_score  # late: predicting needs no scikit-learn

    return float(roc_auc_score(came, chances)) if 0 < came.sum() < len(came) else None
