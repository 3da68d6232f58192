"""A run in memory."""

from dataclasses import dataclass

import numpy as np

from procinv.core.examples import Examples
from procinv.core.times import DAY, time_of
from procinv.learning.evaluation.baselines import Ngram
from procinv.learning.evaluation.scores import Evaluation, ScoredOn
from procinv.learning.evaluation.scoring import score_predictor
from procinv.learning.landmarking.from_now import FromNow
from procinv.learning.landmarking.landmarks import Landmarks
from procinv.learning.learners.predictor import Predictor
from procinv.preparation.usual_waits import usual_waits
from procinv.runs.attribute_coverage import AttributeCoverage
from procinv.runs.record import RunRecord


@dataclass(frozen=True, eq=False)
class TrainedRun:
    record: RunRecord
    predictor: Predictor
    ngram: Ngram
    """The baseline, fitted on the cases that the model saw."""
    coverage: AttributeCoverage
    landmarks: Landmarks | None = None

    def score(self, examples: Examples, scored_on: ScoredOn) -> Evaluation:
        return score_predictor(self.predictor, self.ngram, examples, self.record.options, scored_on)

    def from_now(self, examples: Examples, moment: np.datetime64) -> FromNow:
        """The forecasts for the open cases of `examples`, which have no event after `moment`."""
        running, data, in_use = examples.open_cases, self.record.data, self.record.evaluation.in_use
        scores = in_use.targets if in_use else {}
        span = np.inf
        if data.first_time and data.last_time:
            span = float((time_of(data.last_time) - time_of(data.first_time)) / DAY)
        return FromNow(
            self.predictor,
            self.landmarks,
            examples,
            np.flatnonzero(running),
            moment,
            waits=data.endings.waits or usual_waits(examples.log, running),
            answered_by={
                name: str(score.baseline_name)
                for name, score in scores.items()
                if score.answered_by_baseline
            },
            learned_days=span,
        )
