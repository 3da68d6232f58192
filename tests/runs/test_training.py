import json
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from procinv import ProcinvError
from procinv.core.examples import Examples
from procinv.preparation.prepared import Part
from procinv.runs.prediction import predict_table
from procinv.runs.stored import read_run, write_run
from toy_data import prepared, quick_run, toy_examples, toy_log

DEVICES = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}


@pytest.fixture(scope="module")
def data():
    return prepared(toy_examples("log"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ({"drop": ("hnt",)}, "Did you mean 'hint'"),
        ({"drop": ("hint",), "keep": ("hint",)}, "both --drop and --keep"),
        ({"windows": "full"}, "Add --prefix"),
        ({"windows": "full", "prefix": 9}, "the longest has 4"),
        ({"prefix": 0}, "1 or more"),
        ({"settings": {"scaling": 2}}, "Unknown setting 'scaling'"),
        ({"settings": {"width": 10**12}}, "'width' cannot be"),
        ({"settings": {"dropout": "2"}}, "'dropout' cannot be '2'"),
        ({"settings": {"learning_rate": "nan"}}, "'learning_rate' cannot be"),
    ],
)
def test_a_wrong_call_names_its_fix(data, call, message):
    with pytest.raises(ProcinvError, match=message):
        quick_run(data, **call)


def test_an_attribute_may_be_named_by_its_heading(data):
    record = quick_run(data, drop=("case:Hint",)).record
    assert (record.options.drop, record.relies_on) == (("hint",), ("noise",))


def test_a_prefix_beyond_every_case_reads_whole_cases(data):
    assert quick_run(data, prefix=10**30).record.evaluation == quick_run(data).record.evaluation


@pytest.mark.parametrize(
    ("head", "message"), [({"temperature": 0}, "temperature"), ({"names": ["A"]}, "the weights")]
)
def test_a_stored_head_that_cannot_be_is_refused(data, head, message, tmp_path):
    run = quick_run(data)
    write_run(run, tmp_path)
    document = json.loads((tmp_path / "model.json").read_text())
    document["targets"][0]["head"] |= head
    (tmp_path / "model.json").write_text(json.dumps(document | {"sha256": None}))
    with pytest.raises(ProcinvError, match=f"damaged.*{message}"):
        read_run(tmp_path)


def test_irm_refuses_a_single_environment():
    examples = toy_examples("text")
    one = replace(examples, environments=pd.Categorical(["north"] * 300))
    timeless = replace(examples, log=replace(examples.log, times=None))
    for each in (one, timeless):
        with pytest.raises(ProcinvError, match="two environments"):
            quick_run(prepared(each), "irm")


def test_another_seed_gives_another_model(data):
    assert quick_run(data).record.evaluation != quick_run(data, seed=1).record.evaluation


def test_refit_keeps_the_first_scores_and_learns_the_held_out_cases():
    data = prepared(Examples.from_log(toy_log(["AB"] * 40 + ["AC"] * 10)))
    first, refitted = quick_run(data), quick_run(data, refit=True)
    assert refitted.record.evaluation == first.record.evaluation
    assert ("C" in first.predictor.labels, "C" in refitted.predictor.labels) == (False, True)


def test_validation_figures_come_from_before_the_model_saw_those_cases():
    data = prepared(Examples.from_log(toy_log(["AB"] * 40 + ["DC"] * 10)), test_share=0)
    run = quick_run(data, settings={"steps": 60, "last_fit": 2, "times": False})
    assert run.record.evaluation.scored_on == "validation"
    assert run.record.evaluation.accuracy <= 0.5
    table = predict_table(run, data.select(Part.VALIDATION), every_prefix=True)
    assert table["prediction"].tolist() == ["C", "[end]"] * 10


def test_an_ensemble_is_stored_whole(data, tmp_path):
    run = quick_run(data, settings={"ensemble": 3})
    write_run(run, tmp_path)
    loaded = read_run(tmp_path).predictor
    assert len(loaded.targets["next-activity"].model.networks) == 3
    assert np.array_equal(
        loaded.probabilities(data.examples), run.predictor.probabilities(data.examples)
    )


def test_an_explanation_names_the_attribute_that_decides(data):
    run = quick_run(data, settings={"steps": 80})
    before_the_choice = data.examples.take(np.arange(100), np.full(100, 3))
    table = predict_table(run, before_the_choice, explain=True)
    hinted = table[table["attribute_1"] == "hint"]
    assert len(hinted) > 80
    assert (
        hinted["value_1"].tolist() == data.examples.log.case_values["hint"][hinted.index].tolist()
    )
    full, hidden = (
        run.predictor.probabilities(before_the_choice, hide=h)[2::3] for h in ([], ["hint"])
    )
    expected = (full - hidden)[np.arange(100), full.argmax(axis=1)]
    np.testing.assert_allclose(hinted["effect_1"], expected[hinted.index], atol=1e-5)


@pytest.mark.parametrize("device", DEVICES)
def test_a_device_trains_a_run_that_loads_on_the_cpu_or_is_refused(data, device, tmp_path):
    if not DEVICES[device]:
        with pytest.raises(ProcinvError, match="--device cpu"):
            quick_run(data, device=device)
        return
    run = quick_run(data, "easp", device=device)
    write_run(run, tmp_path)
    chances = read_run(tmp_path).predictor.probabilities(data.examples)
    np.testing.assert_allclose(chances, run.predictor.probabilities(data.examples), atol=1e-6)
    again = quick_run(data, "easp", device=device)
    np.testing.assert_array_equal(
        again.predictor.probabilities(data.examples), run.predictor.probabilities(data.examples)
    )
    assert device.encode() not in pickle.dumps(run.predictor)


def test_validation_keeps_attributes_that_help_only_together_and_shuts_out_noise():
    left, right, noise = np.random.default_rng(0).integers(2, size=(3, 600)).astype(str)
    traces = np.where(left == right, "AX", "AY").tolist()
    data = prepared(Examples.from_log(toy_log(traces, left=left, right=right, noise=noise)))
    record = quick_run(data, "easp-audit", {"steps": 120, "width": 16, "hidden": 16}).record
    assert record.training_audit.named("uninformative") == ["left", "right", "noise"]
    assert record.relies_on == ("left", "right")
    assert record.evaluation.accuracy == 1
