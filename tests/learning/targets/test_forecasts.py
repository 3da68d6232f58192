"""Whole runs on a simulated log whose true forecasts are known."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import procinv
from command_line import call
from procinv.core.examples import Examples
from procinv.core.registry import LEARNERS, TARGETS
from procinv.runs.prediction import predict_table
from toy_data import prepared, quick_run, toy_log

DAY = np.timedelta64(86_400_000_000, "us")
SETTINGS = {"steps": 150, "width": 16, "hidden": 16}


def lanes(cases=600, gap=1.0):
    """Slow cases take about 20 days and are rejected after a review; quick ones take 2."""
    rng = np.random.default_rng(0)
    slow = rng.random(cases) < 0.5
    traces = [["Open", "Check", *(["Review", "Reject"] if it else ["Pay"])] for it in slow]
    log = toy_log(traces, lane=np.where(slow, "slow", "quick"))
    days = np.where(slow, 20, 2) * rng.uniform(0.9, 1.1, cases)
    passed = log.positions / (log.lengths - 1)[log.case_of_event] * days[log.case_of_event]
    return replace(log, times=log.times[0] + (gap * log.case_of_event + passed) * DAY)


def first_events(log):
    cases = log.case_values["lane"].drop_duplicates().sort_values().index.to_numpy()
    return Examples.from_log(log.take(cases, np.ones(2, dtype=int)))


@pytest.mark.parametrize("learner", LEARNERS)
def test_each_forecast_is_near_the_truth_and_explained(learner):
    log = lanes()
    options = {"target": tuple(TARGETS), "outcome": {"rejected": "Rej*"}, "learner": learner}
    run = quick_run(prepared(Examples.from_log(log)), settings=SETTINGS, **options)

    table = predict_table(run, first_events(log), explain=True)

    assert table["next_days"].tolist() == pytest.approx([1, 20 / 3], rel=0.1)
    assert table["remaining_days"].tolist() == pytest.approx([2, 20], rel=0.1)
    assert table["outcome:rejected"].tolist() == pytest.approx([0, 1], abs=0.05)
    assert table["suffix"].tolist() == [["Check", "Pay"], ["Check", "Review", "Reject"]]
    assert table["outcome:rejected_attribute_1"].dropna().unique().tolist() == ["lane"]
    assert table["remaining_days_effect_1"][1] > 0 > table["remaining_days_effect_1"][0]
    scores = run.record.evaluation.targets
    assert scores["remaining-time"].mae_days < 0.6 < 3 < scores["remaining-time"].baseline
    assert scores["remaining-time"].coverage == pytest.approx(0.8, abs=0.1)
    assert (scores["suffix"].similarity, scores["outcome:rejected"].auc) == (1, 1)
    ended = predict_table(run, Examples.from_log(log.take(np.arange(1))))
    assert (ended["remaining_days_high"][0], ended["suffix"][0]) == (0, [])


@pytest.mark.parametrize("learner", ["lstm", "boosting"])
def test_open_cases_keep_the_forecasts_from_being_too_short(learner):
    log = lanes(cases=1200, gap=1 / 30).without(["lane"])
    moment = log.start_times[-1]
    seen = np.bincount(log.case_of_event, log.times <= moment).astype(int)
    export = replace(log.take(np.arange(1200), seen), exported_at=moment)
    data = prepared(Examples.from_log(export), end_activity=("Pay", "Reject"), test_share=0)
    options = {"target": ("remaining-time",), "outcome": {"rejected": "Reject"}}
    run = quick_run(data, settings=SETTINGS, learner=learner, **options)

    new = predict_table(run, Examples.from_log(export.take(np.array([1199]))))

    # Half of all cases are slow, but only a third of those that have ended, and none of the latest.
    assert new["outcome:rejected"][0] == pytest.approx(0.5, abs=0.08)
    assert new["remaining_days_high"][0] > 17


def test_the_command_gives_the_new_columns_after_the_released_ones(tmp_path):
    log, where = lanes(cases=100), ["--dir", tmp_path]
    ids = log.case_ids[log.case_of_event]
    events = pd.DataFrame({"case": ids, "activity": log.activities, "time": log.times})
    events.to_csv(tmp_path / "log.csv", index=False)
    call(
        "prepare", tmp_path / "log.csv", "--end-activity", "Pay", "--end-activity", "Reject", *where
    )
    flags = ["--target", "suffix", "--target", "next-time", "--outcome", "paid=Pay", "--no-report"]
    call("train", "--method", "erm", "--learner", "boosting", *flags, *where)
    events[events["case"] == "c0"][:2].to_csv(tmp_path / "new.csv", index=False)

    call("predict", tmp_path / "new.csv", "--every-prefix", "--out", tmp_path / "out.csv", *where)

    table = pd.read_csv(tmp_path / "out.csv", keep_default_na=False)
    assert table.columns[5:].tolist() == [
        *("last_time", "actual", "next_days", "next_days_low", "next_days_high"),
        *("suffix", "outcome:paid"),
    ]
    assert table["actual"].tolist() == ["Check", ""]
    assert json.loads(table["suffix"][0])[0] == "Check"
    by_activity = procinv.load_run(dir=tmp_path).evaluate().by_activity
    assert {(it.activity, it.examples, it.precision, it.recall) for it in by_activity} >= {
        ("Check", 20, 1, 1),
        ("[end]", 20, 1, 1),
    }


def test_the_default_obeys_each_target_s_own_verdicts():
    """`lane` always decides the next step. Its effect on the duration turns halfway."""
    rng = np.random.default_rng(0)
    side = rng.random(1500) < 0.5
    log = toy_log(np.where(side, "AXZ", "AYZ").tolist(), lane=np.where(side, "x", "y"))
    days = np.where(side == (np.arange(1500) < 600), 5, 1) * rng.uniform(0.8, 1.2, 1500)
    times = log.times + (log.positions == 2) * days[log.case_of_event] * DAY
    data = prepared(Examples.from_log(replace(log, times=times)))

    record = quick_run(data, "easp-audit", learner="boosting", target=("remaining-time",)).record

    assert [target.relies_on for target in record.targets.values()] == [("lane",), ()]
    assert record.targets["remaining-time"].verdicts.spurious == ["lane"]


def test_windows_that_leave_a_target_no_example_are_named_as_the_cause():
    data = prepared(Examples.from_log(toy_log(["ABC"] * 20)))
    with pytest.raises(procinv.ProcinvError, match="shorter --prefix"):
        quick_run(data, learner="boosting", target=("remaining-time",), prefix=3, windows="full")
