"""Whether an activity that matches a pattern is still to come."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.examples import Examples
from procinv.core.log import EventLog, Flags, Floats, Ints
from procinv.core.names import performs
from procinv.learning.targets.base import DIGITS, Forecast, Measure, Target, TargetScore
from procinv.learning.targets.censoring import censoring_weights
from procinv.learning.targets.heads.base import Truth
from procinv.learning.targets.heads.chance import ChanceHead
from procinv.learning.targets.idle_time import Idleness
from procinv.learning.targets.in_use import FollowUp, ScoreInUse
from procinv.learning.targets.questions import Answer, Questions, yes_or_no
from procinv.learning.targets.residual import ResidualForecast

OUTCOME = "outcome:"
_FEWEST_ANSWERS = 5


class Outcome(Target):
    head_type = ChanceHead
    measure = Measure("auc", "AUC", "{:.2f}".format)
    per_case = True
    needs_further_event = True

    def __init__(self, name: str, pattern: str) -> None:
        self.name = self.explained = OUTCOME + name
        self.pattern, self.plain_title = pattern, f"which cases come to '{name}'"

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
                "nothing to learn it from. Prepare again with `--split random` or --test-share 0."
            )

    def matches(self, log: EventLog) -> Flags:
        return performs(log, [self.pattern])

    def truth(self, examples: Examples) -> Truth:
        log, settled_by = examples.log, self.settled_by(examples)
        known = settled_by >= 0
        came = self.matches(log)[settled_by] & (settled_by > np.arange(log.event_count))
        weights = censoring_weights(log, settled_by, known)
        return Truth(log, np.where(known, came, np.nan), weights=weights)

    def settled_by(self, examples: Examples) -> Ints:
        log = examples.log
        last = log.offsets[1:][log.case_of_event] - 1
        matching = np.append(np.flatnonzero(self.matches(log)), log.event_count)
        coming = matching[np.searchsorted(matching, np.arange(log.event_count), side="right")]
        ended = np.where(examples.open_cases[log.case_of_event], -1, last)
        return np.where(coming <= last, coming, ended)

    def answers(self, examples: Examples) -> Floats:
        return np.asarray(self.truth(examples).values)

    def evaluation_mask(self, examples: Examples) -> Flags:
        """Only before the deciding activity: after it, the answer is known."""
        log = examples.log
        first = log.first_positions(self.matches(log))
        undecided = log.positions < first[log.case_of_event]
        return np.asarray(super().evaluation_mask(examples) & undecided)

    def questions(self, examples: Examples, display_names: Mapping[str, str]) -> Questions:
        """Open cases hide the slow answers. That shifts a period's rate, and hardly its odds."""
        truth, name = self.truth(examples), f"'{display_names.get(self.pattern, self.pattern)}'"
        answer = Answer(f"{name} still to come", f"{name} was still to come")
        came = np.asarray(truth.values) > 0
        return yes_or_no(examples.log, truth.known & self.evaluation_mask(examples), came, answer)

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

    def remark(self, score: TargetScore | ScoreInUse) -> str | None:
        return (
            f"of two cases that end differently it picks the right one {score.auc:.0%} of the "
            f"time, where a coin would pick 50%. Where the answer has come, it said "
            f"{score.mean_probability:.0%} on average, and {score.rate:.0%} came true"
        )

    def residual_forecast(self, forecast: Forecast, idleness: Idleness) -> ResidualForecast:
        return ResidualForecast(chance=forecast.probabilities[:, 1].astype(np.float64))

    def columns_from_now(self, residual: ResidualForecast) -> dict[str, Any]:
        assert residual.chance is not None
        return {self.name: residual.chance.round(DIGITS)}

    def compared(self, residual: ResidualForecast, later: FollowUp) -> pd.DataFrame:
        """Only the quicker answers have come, so the level is that forecast for such answers."""
        level = residual.chance
        if level is not None and residual.time and residual.yes_time:
            came_by, settled_by = (
                each.within(later.followed_days) for each in (residual.yes_time, residual.time)
            )
            level = level * came_by / (settled_by * residual.yes_time.shares[:, -1])
        ranking = residual.chance if residual.ranking is None else residual.ranking
        came = np.asarray(later.truth.values)[later.events]
        rows = pd.DataFrame({"came": came > 0, "ranking": ranking, "level": level})
        return rows.iloc[np.flatnonzero(later.asked & ~np.isnan(came))]

    def score_in_use(self, compared: pd.DataFrame) -> tuple[ScoreInUse, Floats] | None:
        """A row's merit is its influence on the AUC, as in DeLong's test."""
        came = compared["came"].to_numpy()
        if min(compared.index[among].nunique() for among in (came, ~came)) < _FEWEST_ANSWERS:
            return None
        placed, rate = _placements(came, compared["ranking"].to_numpy()), float(came.mean())
        area, level = float(placed[came].mean()), float(compared["level"].mean())
        score = ScoreInUse(len(came), auc=area, mean_probability=level, rate=rate)
        return score, area + (placed - area) / np.where(came, rate, 1 - rate)


def auc(came: Flags, chances: Floats) -> float | None:
    """The area under the ROC curve; None unless both answers occur."""
    return float(_placements(came, chances)[came].mean()) if 0 < came.sum() < len(came) else None


def _placements(came: Flags, chances: Floats) -> Floats:
    """Per row, the share of the rows with the other answer that it is rightly ordered against."""
    ranks = pd.Series(chances)
    others_below = (ranks.rank() - ranks.groupby(came).rank()).to_numpy()
    return np.asarray(np.where(came, others_below / (~came).sum(), 1 - others_below / came.sum()))
