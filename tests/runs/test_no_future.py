from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from procinv.core.examples import Examples
from procinv.preparation.prepared import Part
from procinv_datasets.simulator import simulate_purchasing
from toy_data import prepared, quick_run


@cache
def data():
    """`amount` is recorded late, as a payment would be."""
    log = simulate_purchasing(cases=120)
    return prepared(Examples.from_log(replace(log, known_from={"amount": log.lengths // 2})))


@cache
def model(prefix):
    return quick_run(data(), prefix=prefix).predictor


@given(st.sampled_from([None, 3]), st.lists(st.integers(0, 119), min_size=1, max_size=5), st.data())
def test_a_prediction_stays_when_later_events_and_other_cases_go(prefix, chosen, draws):
    examples, cases = data().examples, np.array(chosen)
    lengths = np.array(
        [draws.draw(st.integers(1, n)) for n in examples.log.lengths[cases].tolist()]
    )
    whole = model(prefix).probabilities(examples)[examples.log.events_of(cases, lengths)]
    cut = model(prefix).probabilities(examples.take(cases, lengths))
    np.testing.assert_allclose(cut, whole, atol=1e-6)


def test_a_column_not_yet_recorded_is_the_same_as_an_empty_one():
    early = data().examples.take(np.arange(5), np.ones(5, dtype=int))
    without = replace(early, log=early.log.without(["amount"]))
    np.testing.assert_allclose(*map(model(None).probabilities, (early, without)), atol=1e-6)
    presence = quick_run(data()).coverage
    assert presence.lost_in(without.log) == []
    assert presence.lost_in(data().examples.log.without(["amount"])) == ["amount"]


@pytest.mark.parametrize(("prefix", "matters"), [(None, True), (3, False)])
def test_a_prefix_reads_only_the_last_events(prefix, matters):
    case = data().examples.take(data().examples.log.lengths.argmax()[None], np.array([4]))
    activities = case.log.activities.copy()
    activities[0] = activities[1]
    changed = replace(case, log=replace(case.log, activities=activities))
    before, after = (model(prefix).probabilities(each)[-1] for each in (case, changed))
    assert np.array_equal(before, after) != matters


@pytest.mark.parametrize("method", ["erm", "easp", "easp-audit"])
def test_held_out_cases_have_no_part_in_the_model(method):
    original = data()
    log, held_out = original.examples.log, original.parts == Part.TEST
    values = log.case_values.assign(amount=log.case_values["amount"].mask(held_out, 1e9))
    labels = pd.Categorical(original.examples.labels, copy=True)
    labels[held_out[log.case_of_event]] = "[end]"
    examples = replace(original.examples, log=replace(log, case_values=values), labels=labels)
    first, second = (
        quick_run(each, method).predictor
        for each in (original, replace(original, examples=examples))
    )
    assert first.encoder == second.encoder
    assert np.array_equal(*(each.probabilities(original.examples) for each in (first, second)))


def test_a_case_without_times_is_answered_alike_alone_and_beside_timed_cases():
    case = data().examples.take(np.arange(1))
    blank = np.full_like(case.log.times, np.datetime64("NaT"))
    alone, beside = (replace(case, log=replace(case.log, times=times)) for times in (None, blank))
    np.testing.assert_allclose(*map(model(None).probabilities, (alone, beside)), atol=1e-6)
