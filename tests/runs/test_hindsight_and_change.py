"""What training does with hindsight, and with a process that changed."""

from dataclasses import replace

import numpy as np
import pytest

import procinv
from procinv import ProcinvError
from procinv.core.examples import Examples
from procinv.core.options.training import TrainOptions
from procinv.runs.prediction import predict_table
from procinv.runs.training import train_run
from toy_data import prepared, quick_run, toy_log

BOOSTED = {"learner": "boosting"}


@pytest.fixture(scope="module")
def diagnosed():
    """Admitting a patient fills in the ward, which then decides the treatment."""
    rng = np.random.default_rng(0)
    ward = rng.choice([None, None, "east", "west"], 1000)
    after = {None: ["Send home"], "east": ["Admit", "Drip"], "west": ["Admit", "Pills"]}
    traces = [["Arrive", *["Test"] * rng.integers(3), "Triage", *after[it], "Bill"] for it in ward]
    log = toy_log(traces, ward=ward)
    return prepared(Examples.from_log(log))


def test_a_field_is_read_only_from_the_step_that_fills_it_in(diagnosed):
    run = quick_run(diagnosed, "easp-audit", **BOOSTED)
    assert run.record.known_after == {"ward": ("Admit",)}
    east = np.flatnonzero(diagnosed.examples.log.case_values["ward"] == "east")[-1:]
    table = predict_table(run, diagnosed.examples.take(east), every_prefix=True)
    after = table.set_index("last_activity")
    assert after["probability"]["Triage"] < 0.7
    assert (after["prediction"]["Admit"], after["probability"]["Admit"] > 0.9) == ("Drip", True)


def test_the_honest_figure_shows_what_reading_hindsight_would_cost(diagnosed):
    default, kept = (
        train_run(diagnosed, TrainOptions(keep=keep, **BOOSTED), findings=True).record
        for keep in ((), ("ward",))
    )
    assert default.running.accuracy == default.evaluation.accuracy
    # Half of the patients are admitted, and each is missed once: 0.5 of a case's 5.5 examples.
    assert kept.known_after == {}
    assert kept.running.at_stake == {"ward": pytest.approx(1 / 11, abs=0.02)}
    assert kept.running.accuracy == pytest.approx(
        kept.evaluation.accuracy - kept.running.at_stake["ward"]
    )
    assert kept.running.confidence > kept.running.accuracy + 0.05


def test_training_from_a_change_is_advised_where_validation_gains_by_it():
    data = prepared(Examples.from_log(toy_log(["ABC"] * 450 + ["ABD"] * 550)))
    undated = TrainOptions(settings={"times": False}, **BOOSTED)

    advice = train_run(data, undated, findings=True).record.since_change

    assert (advice.since, advice.gain) == ("2025-03-26", pytest.approx(1 / 3))
    assert train_run(data, replace(undated, since=advice.since)).predictor.labels == (
        "B",
        "D",
        "[end]",
    )
    assert train_run(data, TrainOptions(**BOOSTED), findings=True).record.since_change is None
    with pytest.raises(ProcinvError, match="Only held-out cases start"):
        train_run(data, replace(undated, since="2026-09-01"))


def test_wildcards_name_attributes_and_a_name_makes_an_exception():
    values = {name: ["x", "y"] * 20 for name in ("Task_0", "Task_1", "other")}
    data = prepared(Examples.from_log(toy_log(["AB"] * 40, **values)))
    record = quick_run(data, drop=("Task_*",), keep=("Task_1",), **BOOSTED).record
    assert (record.options.drop, record.relies_on) == (("Task_0",), ("Task_1", "other"))


def test_a_held_run_that_is_replaced_predicts_as_one_whole_run(tmp_path):
    log = toy_log(["AX", "AY"] * 50, side=["x", "y"] * 50)
    data, same = procinv.prepare(log, dir=tmp_path), {"name": "one", "report": False, **BOOSTED}
    held = procinv.train(data, method="erm", **same)
    newer = procinv.train(data, method="inv-erm", overwrite=True, **same)
    assert held.predict(log, explain=True).equals(newer.predict(log, explain=True))
    assert held.record == newer.record


def test_a_case_that_decides_the_score_is_named_beside_the_mean_by_case():
    log = toy_log(["AB"] * 49 + ["C" * 400])
    scores = quick_run(prepared(Examples.from_log(log)), **BOOSTED).record.evaluation
    assert scores.accuracy < 0.05
    assert scores.accuracy_by_case == pytest.approx(0.9, abs=0.001)
    assert "'c49' alone holds 96% of the examples" in scores.notes[-1]


@pytest.mark.parametrize(("products", "relies_on"), [(2, ()), (60, ("product",))])
def test_a_changed_attribute_is_still_read_only_if_it_has_many_values(products, relies_on):
    rng = np.random.default_rng(0)
    product = rng.integers(products, size=4000)
    agrees = rng.random(4000) < np.where(np.arange(4000) < 1600, 0.95, 0.75)
    traces = np.where((product % 2 == 0) == agrees, "AX", "AY").tolist()
    data = prepared(Examples.from_log(toy_log(traces, product=[f"p{it}" for it in product])))
    record = quick_run(data, "easp-audit", **BOOSTED).record
    assert (record.training_audit.spurious, record.relies_on) == (["product"], relies_on)


@pytest.mark.parametrize(
    ("since", "scored_on", "cases"),
    [("2024-02-20", "validation", 20), ("2024-03-31", "training", 10)],
)
def test_with_nothing_held_out_the_cases_before_since_are_not_scored(since, scored_on, cases):
    data = prepared(Examples.from_log(toy_log(["AOld"] * 50 + ["AN"] * 50)), test_share=0)
    scores = quick_run(data, since=since, **BOOSTED).record.evaluation
    assert (scores.scored_on, scores.cases) == (scored_on, cases)
    assert (scores.accuracy, scores.baselines.ngram) == (1, 1)
