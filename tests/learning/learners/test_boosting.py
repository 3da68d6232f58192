import importlib
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from procinv import ProcinvError
from procinv.core.examples import Examples
from procinv.core.log import Attribute
from procinv.learning.features.encoder import fit_encoder
from procinv.learning.features.flat import FlatLayout
from procinv.learning.learners.boosting import learner
from procinv.learning.learners.boosting.library import lightgbm, packed
from toy_data import prepared, quick_run, toy_log


def with_workers(traces, workers):
    log = toy_log(traces)
    values = log.event_values.assign(worker=workers).astype("category")
    schema = replace(log.schema, attributes=(Attribute("worker", "event", "category"),))
    return Examples.from_log(replace(log, event_values=values, schema=schema))


@pytest.mark.parametrize(
    ("prefix", "expected"),
    [
        # activity, worker, how long that has stood, four earlier activities, position, two counts
        (None, [0, 1, 1, 3, 3, 2, 0, 3, 2, 2]),
        (2, [0, 2, np.nan, 3, 0, 0, 0, 1, 1, 1]),
    ],
)
def test_a_row_worked_by_hand_reads_only_the_events_in_reach(prefix, expected):
    examples = with_workers(["ABBA"] * 5, ["ann", "bob", None, None] * 5)
    encoder, _ = fit_encoder(examples, examples.log.attributes, times=False)
    table = FlatLayout(encoder, np.arange(2), prefix).table(encoder.encode(examples), np.array([7]))
    np.testing.assert_array_equal(table[0], expected)


def test_any_attribute_name_works():
    name = 'org:resource, [a] {"b"}'
    log = toy_log(["AX", "AY"] * 100, **{name: ["x", "y"] * 100})
    record = quick_run(prepared(Examples.from_log(log)), learner="boosting").record
    assert (record.relies_on, record.evaluation.accuracy) == ((name,), 1)


def test_only_the_labels_most_in_doubt_get_trees_and_the_run_says_so(monkeypatch):
    monkeypatch.setattr(learner, "_MOST_BOOSTERS", 2)
    log = toy_log(["AX", "AY", "AX", "AY", "BP", "BQ"] * 40, side=["x", "y"] * 120)
    run = quick_run(prepared(Examples.from_log(log)), learner="boosting")
    boosted = run.predictor.targets["next-activity"].model.boosters
    assert sorted(run.predictor.labels[label] for label in boosted) == ["X", "Y"]
    assert "Of 5 labels, the 2 most often in doubt" in run.record.notes[0]
    assert run.record.evaluation.accuracy == pytest.approx(11 / 12)


def test_an_answer_does_not_depend_on_what_was_asked_before():
    traces = ["AXP", "AYP", "AXQ", "AYQ"] * 60
    log = toy_log(traces, side=["x", "y"] * 120, size=["p", "p", "q", "q"] * 60)
    examples = Examples.from_log(log)
    predictor = quick_run(prepared(examples), learner="boosting").predictor
    hidden = ([], ["side"], ["size"], [])
    in_turn = [predictor.probabilities(examples, hide=names) for names in hidden]
    assert not np.allclose(in_turn[1], in_turn[2])
    for names, answer in zip(hidden, in_turn, strict=True):
        predictor.probabilities(examples.take(np.arange(3)))
        np.testing.assert_array_equal(predictor.probabilities(examples, hide=names), answer)


def test_the_blend_leans_to_the_learner_that_validates_better():
    log = toy_log(["AX", "AY"] * 1000, side=["x", "y"] * 1000)
    run = quick_run(prepared(Examples.from_log(log)), settings={"steps": 1}, learner="blend")
    # An untrained network adds nothing, and 320 validation cases weigh against 400 for an even one.
    share = run.predictor.targets["next-activity"].model.booster_share
    assert share == pytest.approx(0.5 + 0.5 * 320 / 720)


def test_a_booster_that_cannot_be_loaded_names_the_cure(monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    monkeypatch.delitem(sys.modules, "procinv.learning.learners.boosting.library")
    with pytest.raises(ProcinvError, match=r"brew install libomp.*--learner lstm"):
        importlib.import_module("procinv.learning.learners.boosting.library")


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="it counts threads as Linux does")
def test_loading_trees_starts_no_thread():
    """Beside torch's own, OpenMP's threads crash on macOS."""
    rows = np.random.default_rng(0).random((99, 2))
    trees = lightgbm.train({"num_threads": 1, "verbosity": -1}, lightgbm.Dataset(rows, rows[:, 0]))
    script = """
import os, sys, numpy as np
from procinv.learning.learners.boosting.library import unpacked
before = len(os.listdir("/proc/self/task"))
unpacked(np.frombuffer(sys.stdin.buffer.read(), np.uint8))
print(len(os.listdir("/proc/self/task")) - before)
"""
    given = {"input": packed(trees).tobytes(), "env": os.environ | {"OMP_NUM_THREADS": "4"}}
    assert subprocess.check_output([sys.executable, "-c", script], **given).strip() == b"0"
