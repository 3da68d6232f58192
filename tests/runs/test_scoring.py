import math
from types import SimpleNamespace

import numpy as np
import pytest

from procinv.core.examples import Examples
from procinv.core.options.training import TrainOptions
from procinv.learning.evaluation.baselines import Ngram
from procinv.learning.evaluation.scoring import clustered_margin, score_predictor
from procinv.learning.features.encoder import fit_encoder
from procinv.learning.learners.predictor import FittedTarget, Predictor
from procinv.learning.targets.heads.classes import ClassHead
from procinv.learning.targets.next_activity import NEXT_ACTIVITY, NextActivity
from toy_data import toy_log


def test_scores_worked_by_hand():
    training = Examples.from_log(toy_log(["AB", "AB", "A"]))
    encoder, _ = fit_encoder(training, (), times=False)
    head = ClassHead(("B", "[end]"))
    # The truth is B, [end], then C (which is new), [end].
    chances = np.array([[0.75, 0.25], [0.75, 0.25], [0.25, 0.75], [0.05, 0.95]])
    model = SimpleNamespace(probabilities=lambda features, events: chances[events])
    fitted = FittedTarget(NextActivity(), head, "by hand", model)
    predictor = Predictor(encoder, {NEXT_ACTIVITY: fitted}, prefix=None)
    ngram = Ngram.fit(training, head.names, training.labelled)

    scores = score_predictor(
        predictor, ngram, Examples.from_log(toy_log(["AB", "AC"])), TrainOptions(), "log"
    )

    assert (scores.examples, scores.accuracy, scores.top3_accuracy) == (4, 0.5, 0.75)
    assert scores.macro_f1 == pytest.approx((2 / 3 + 1 / 2 + 0) / 3)
    assert scores.log_loss == pytest.approx(-math.log(0.75 * 0.25 * 1e-7 * 0.95) / 4)
    assert scores.calibration_error == pytest.approx((3 * (0.75 - 1 / 3) + 0.05) / 4)
    assert (scores.baselines.majority, scores.baselines.ngram) == (0.5, 0.75)
    assert [(s.prefix_length, s.accuracy, s.ngram) for s in scores.by_prefix_length] == [
        (1, 0.5, 0.5),
        (2, 0.5, 1.0),
    ]
    assert {(c.actual, c.predicted) for c in scores.confusions} == {("[end]", "B"), ("C", "[end]")}
    assert scores.accuracy_interval[0] < 0.2 < 0.8 < scores.accuracy_interval[1]


def test_repeating_examples_within_a_case_does_not_narrow_the_interval():
    values = np.array([0.0, 1.0] * 50)
    once = clustered_margin(values, np.arange(100))
    assert once == pytest.approx(1.96 * values.std(ddof=1) / 10)
    assert clustered_margin(values.repeat(7), np.arange(100).repeat(7)) == pytest.approx(once)
