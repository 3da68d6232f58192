"""A method and a target need no change to the package's files."""

import numpy as np
import pytest
from fastapi.testclient import TestClient

import procinv
from procinv.core import registry
from procinv.serving.app import create_app
from request_bodies import request_cases
from toy_data import toy_log
from toy_extensions import reworked_log


def test_a_toy_method_and_target_are_trained_stored_scored_and_served(monkeypatch, tmp_path):
    monkeypatch.setitem(registry.METHODS, "toy", registry.Entry("", "toy_extensions:NoNumbers"))
    entry = registry.Entry("", "toy_extensions:LastActivity")
    monkeypatch.setitem(registry.TARGETS, "last-activity", entry)
    log = toy_log(["ABX", "ABY"] * 50, side=["x", "y"] * 50, size=[0.5, 1.5] * 50)
    data = procinv.prepare(log, dir=tmp_path, open_cases="none")
    settings = {"steps": 40, "width": 8, "hidden": 8}
    procinv.train(data, method="toy", target=["last-activity"], settings=settings)

    run = procinv.load_run(dir=tmp_path)

    assert run.record.relies_on == ("side",)
    for scores in (run.evaluate(), run.evaluate(log)):
        score = scores.targets["last-activity"]
        # Without `side`, half of the guesses after A and after B are wrong.
        assert (score.accuracy, score.baseline) == (1, 0.5)
    started = log.take(np.arange(2), log.lengths[:2] - 2)
    assert run.predict(started)["ending"].tolist() == ["X", "Y"]
    answer = TestClient(create_app(run)).post("/predict", json={"cases": request_cases(started)})
    assert [row["ending"] for row in answer.json()["predictions"]] == ["X", "Y"]


def test_a_target_of_a_new_kind_is_audited_backtested_reported_and_monitored(monkeypatch, tmp_path):
    entry = registry.Entry("the number of reworks", "toy_extensions:Reworks")
    monkeypatch.setitem(registry.TARGETS, "reworks", entry)
    log = reworked_log(700, seed=0)
    data = procinv.prepare(log, dir=tmp_path, end_activity=["Z"])
    run = procinv.train(data, learner="boosting", target=["reworks"])

    report = procinv.load_run(dir=tmp_path).report()
    (size,) = (row["forecasts"] for row in report.to_dict()["attributes"] if row["name"] == "size")
    assert size["reworks"]["used"] and size["reworks"]["evidence"]["rate"] > 0.9
    assert size["reworks"]["evidence"]["outcome"] == "several reworks"
    assert size["next-activity"]["evidence"]["outcome"] != "several reworks"
    ended, running = run.evaluate().targets["reworks"], run.evaluate().in_use.targets["reworks"]
    assert ended.accuracy == pytest.approx(0.95, abs=0.05) and ended.baseline < 0.8
    assert (running.skill, running.baseline_name) == ("better", "last activity")
    assert "<dt>The number of reworks</dt>" in report.to_html()

    steady, turned = (
        run.monitor(reworked_log(300, seed=1, start=2000, agreement=share)) for share in (0.95, 0.3)
    )
    assert [check.status for check in steady.checks.forecasts] == ["holds"] * 3
    assert ("reworks" in turned.worse, turned.changed, steady.alarms) == (True, ["size"], [])
