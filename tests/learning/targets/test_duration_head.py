import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from procinv.learning.targets.heads.base import Truth
from procinv.learning.targets.heads.duration import DurationHead
from toy_data import toy_log

# The first bin spreads from 0 to 2 days, the second from 2 to 10.
HEAD = DurationHead(knots=(0.0, 1.0, 2.0, 6.0, 10.0), bounds=(0, 2, 4))


def truth_of(days, censored=None):
    return Truth(toy_log(["A" * len(days)]), np.array(days, dtype=float), censored)


def test_quantiles_worked_by_hand():
    probabilities = np.array([[0.2, 0.8]])
    assert [it.item() for it in HEAD.interval(probabilities)] == pytest.approx([5, 1, 9])


def test_a_censored_duration_answers_only_for_the_time_that_it_outlasted():
    labels = HEAD.labels(truth_of([1, 1, 6], censored=np.array([False, True, True])))
    yes, weights = HEAD.answers(labels, np.arange(3), 0)
    assert (yes.tolist(), weights.tolist()) == ([True, False, False], [1, 0.5, 1])


def test_open_cases_lengthen_the_quantiles():
    # Of five cases, three are cut off after 2 days. They share the fate of the one that took 9.
    head = DurationHead.fit(truth_of([1, 2, 2, 2, 9], np.array([0, 1, 1, 1, 0], dtype=bool)))
    assert np.quantile(head.knots, [0.15, 0.25]).tolist() == [1, 9]


def test_calibration_widens_an_interval_that_is_too_sure():
    rng = np.random.default_rng(1)
    days = np.where(rng.random(4000) < 0.3, rng.uniform(0, 2, 4000), rng.uniform(2, 10, 4000))
    too_sure = np.tile([0.05, 0.95], (4000, 1))
    head = HEAD.calibrated(too_sure, HEAD.labels(truth_of(days)), np.arange(4000))
    coverages = [
        np.mean((low <= days) & (days <= high))
        for _, low, high in (each.interval(too_sure) for each in (HEAD, head))
    ]
    assert coverages == pytest.approx([0.59, 0.8], abs=0.02)


@given(st.lists(st.sampled_from([0, 0, 1e-5, 1, 3, 400]), min_size=1, max_size=30), st.integers(0))
def test_a_median_lies_in_its_interval_and_among_the_training_durations(days, seed):
    head = DurationHead.fit(truth_of(days))
    probabilities = np.random.default_rng(seed).dirichlet([0.1] * head.size, 20).astype(np.float32)
    median, low, high = head.interval(probabilities)
    assert ((min(days) <= low) & (low <= median) & (median <= high) & (high <= max(days))).all()
