"""A method and a target need no change to the package's files."""

import numpy as np
from fastapi.testclient import TestClient

import procinv
from procinv.core import registry
from procinv.serving.app import create_app
from request_bodies import request_cases
from toy_data import toy_log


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
