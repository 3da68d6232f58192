"""Each target's truth, on cases whose events lie an hour apart and start a day apart."""

from dataclasses import replace

import numpy as np
import pytest

from procinv import ProcinvError
from procinv.core.examples import Examples
from procinv.learning.targets.heads.base import Truth
from procinv.learning.targets.heads.chance import ChanceHead
from procinv.learning.targets.next_time import NextTime
from procinv.learning.targets.outcome import Outcome
from procinv.learning.targets.remaining_time import RemainingTime
from toy_data import prepared, quick_run, toy_examples, toy_log

NAN = np.nan


def two_cases():
    """ABC has ended. AB is open, and the export is 10 hours after it began."""
    log = replace(toy_log(["ABC", "AB"]), exported_at=np.datetime64("2024-01-02T10", "us"))
    return Examples.from_log(log, np.array([False, True]))


def test_the_wait_after_an_open_case_is_at_least_its_silence():
    truth = NextTime().truth(two_cases())
    np.testing.assert_allclose(24 * truth.values, [1, 1, NAN, 1, 9])
    assert truth.known.tolist() == [True, True, False, True, False]


def test_the_remaining_time_of_an_open_case_is_at_least_the_time_to_the_export():
    truth = RemainingTime().truth(two_cases())
    np.testing.assert_allclose(24 * truth.values, [2, 1, NAN, 10, 9])
    assert truth.known.tolist() == [True, True, False, False, False]


def test_a_cut_case_forgets_its_real_end():
    cut = two_cases().take(np.array([0]), np.array([2]))
    assert not RemainingTime().truth(cut).known.any()
    assert not Outcome("c", "C").truth(cut).known.any()


def test_an_outcome_is_known_once_it_has_come_or_the_case_has_ended():
    target = Outcome("b", "B*")
    np.testing.assert_array_equal(target.truth(two_cases()).values, [1, 0, 0, 1, NAN])
    assert target.evaluation_mask(two_cases()).tolist() == [True, False, False, True, False]


def test_an_outcome_is_not_learned_from_events_too_recent_to_have_it():
    # C takes 2 hours from A. The cases begin a day apart, and the last was followed for 1 hour.
    examples = Examples.from_log(toy_log(["ABC", "ABC", "AB"]), np.array([False, False, True]))
    assert Outcome("c", "C").truth(examples).weights.tolist() == [1] * 6 + [0, 0]


def test_a_label_with_brackets_and_a_joined_transition_match_as_written():
    log = toy_log([["Go", "Pay [EUR]+complete"]])
    joined = replace(log, schema=replace(log.schema, lifecycle_joined=True))
    assert Outcome("paid", "Pay [EUR]").matches(joined).tolist() == [False, True]


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("log", {"outcome": {"z": "Z*"}}, "outcome:z matches no activity.*Choose from: A, B"),
        ("log", {"outcome": {"a": "A"}}, "only the first events"),
        ("log", {"target": ("remaining",)}, "Did you mean 'remaining-time'"),
        ("log", {"learner": "forest"}, "Choose from: lstm, boosting, blend"),
        ("timeless", {"target": ("next-time",)}, "needs the times of events"),
        ("text", {"target": ("suffix",)}, "needs an event log"),
    ],
)
def test_a_target_that_cannot_be_learned_is_refused_before_training(
    kind, options, message, monkeypatch
):
    examples = toy_examples("text" if kind == "text" else "log", cases=20)
    if kind == "timeless":
        examples = replace(examples, log=replace(examples.log, times=None))
    monkeypatch.delattr("procinv.runs.training.fit_predictor")
    with pytest.raises(ProcinvError, match=message):
        quick_run(prepared(examples), **options)


def test_an_outcome_of_held_out_cases_alone_is_refused():
    data = prepared(Examples.from_log(toy_log(["AB"] * 18 + ["AC"] * 2)))
    with pytest.raises(ProcinvError, match="Only held-out cases have an activity that matches 'C'"):
        quick_run(data, outcome={"c": "C"})


@pytest.mark.parametrize(("came", "expected"), [(10, 0.9), (7, 0.7)])
def test_calibration_makes_an_outcome_less_sure_but_never_surer(came, expected):
    truth = Truth(toy_log(["A"] * 10), (np.arange(10) < came).astype(float))
    head, said = ChanceHead.fit(truth), np.tile([0.1, 0.9], (10, 1))
    head = head.calibrated(said, head.labels(truth), np.arange(10))
    assert head.adjusted(said)[0, 1] == pytest.approx(expected, abs=0.01)
