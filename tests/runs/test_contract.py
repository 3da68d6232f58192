"""What every method, learner and target must do, in each combination that goes together."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from procinv import ProcinvError
from procinv.core.registry import LEARNERS, METHODS, TARGETS
from procinv.learning.methods.base import method_named
from procinv.runs.prediction import predict_table
from procinv.runs.stored import read_run, write_run
from toy_data import VECTORS, prepared, quick_run, toy_examples

KINDS = ("log", "text", "text with vectors", "sensor")
EVERY_TARGET = {"target": tuple(TARGETS), "outcome": {"x": "X"}}
PAIRS = [
    (method, learner)
    for method in METHODS
    for learner in (["lstm"] if method_named(method).needs_network else LEARNERS)
]
# A log meets every pair. The other kinds meet every method, and every learner once.
COMBINATIONS = [
    (kind, method, learner)
    for kind in KINDS
    for method, learner in PAIRS
    if kind == "log" or method == "erm" or learner == "lstm"
]


@cache
def data_of(kind):
    return prepared(toy_examples(kind.split()[0]), VECTORS if "vectors" in kind else None)


def trained(kind, method, learner):
    options = {"drop": ("noise",), "keep": ("hint",)} | (EVERY_TARGET if kind == "log" else {})
    # The landmark models are the same for every method and learner.
    landmarks = (method, learner) == ("erm", "boosting")
    return quick_run(data_of(kind), method, landmarks=landmarks, learner=learner, **options)


@pytest.fixture(scope="module", params=COMBINATIONS, ids="-".join)
def combination(request):
    return request.param


@pytest.fixture(scope="module")
def run(combination):
    return trained(*combination)


@pytest.fixture(scope="module")
def sample(combination):
    return data_of(combination[0]).examples.take(np.arange(12))


def test_a_seed_repeats(run, combination):
    assert trained(*combination).record.evaluation == run.record.evaluation


def test_a_saved_run_predicts_as_before(run, sample, tmp_path):
    write_run(run, tmp_path)
    loaded = read_run(tmp_path)
    assert loaded.record == run.record
    before, after = (
        predict_table(each, sample, every_prefix=True, top=2) for each in (run, loaded)
    )
    pd.testing.assert_frame_equal(after, before, check_exact=True)


def test_a_dropped_attribute_has_no_say_and_a_kept_one_has(run, sample):
    def table_with_other(name):
        values = sample.log.case_values
        other = values.assign(**{name: values[name].cat.rename_categories(["yes", "no"])})
        changed = replace(sample, log=replace(sample.log, case_values=other))
        return predict_table(run, changed, every_prefix=True, top=2)

    table = predict_table(run, sample, every_prefix=True, top=2)
    assert table_with_other("noise").equals(table)
    assert not table_with_other("hint").equals(table)


def test_no_later_event_and_no_other_case_moves_a_forecast(run, sample):
    whole = predict_table(run, sample, every_prefix=True).drop(columns="actual")
    cases = np.array([7, 2, 3, 9])
    lengths = np.minimum([1, 2, 3, 4], sample.log.lengths[cases])
    cut = predict_table(run, sample.take(cases, lengths))
    expected = whole.iloc[sample.log.offsets[cases] + lengths - 1].reset_index(drop=True)
    pd.testing.assert_frame_equal(cut, expected, atol=1e-4)


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("kind", KINDS)
def test_the_sequence_is_learned(kind, learner):
    run = quick_run(data_of(kind), "inv-erm", {"steps": 60}, learner=learner)
    # In a log, two steps in four are certain, one is a coin, and one is foretold 3 times in 4.
    best = 0.81 if kind == "log" else 0.75
    assert run.record.evaluation.accuracy == pytest.approx(best, abs=0.09)


@pytest.mark.parametrize("method", ["easp", "irm"])
def test_a_method_that_needs_the_network_says_why(method):
    with pytest.raises(ProcinvError, match=r"cannot use `--learner blend`: its .* trees have none"):
        quick_run(data_of("log"), method, learner="blend")
