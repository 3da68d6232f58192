"""Stored documents that are valid JSON of the right types, but hold impossible values."""

import json
import shutil
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest

import procinv

RELEASED = Path(__file__).parents[1] / "formats" / "1"


def workspace_with(folder, file, keys, value):
    shutil.copytree(RELEASED / "log", folder / "damaged")
    path = folder / "damaged" / file
    document = json.loads(path.read_text())
    reduce(getitem, keys[:-1], document)[keys[-1]] = value
    path.write_text(json.dumps(document))
    return folder / "damaged"


@pytest.mark.parametrize(
    ("file", "keys", "value"),
    [
        ("run.json", ("data", "first_time"), "yesterday"),
        ("run.json", ("data", "last_time"), "2024-13-01T00:00:00Z"),
        ("run.json", ("masks", "history", "amount"), []),
        ("run.json", ("schema", "options", "timezone"), "Europe/Nowhere"),
        ("run.json", ("schema", "attributes", 0, "kind"), "date"),
        ("run.json", ("relies_on",), ["nothing"]),
        ("model.json", ("encoder", "inputs", 0, "feature"), 99),
    ],
)
def test_a_run_with_an_impossible_value_is_refused(tmp_path, file, keys, value):
    workspace = workspace_with(tmp_path, f"runs/easp/{file}", keys, value)
    with pytest.raises(procinv.ProcinvError, match=f"{file} is damaged.*procinv train"):
        procinv.load_run("easp", dir=workspace).monitor(RELEASED / "log.csv")


def test_an_impossible_time_in_prepared_data_reaches_no_run(tmp_path):
    workspace = workspace_with(tmp_path, "data/procinv-data.json", ("summary", "first_time"), "x")
    with pytest.raises(procinv.ProcinvError, match=r"json is damaged.*procinv prepare"):
        procinv.train(dir=workspace)


def test_an_impossible_separator_gives_way_to_the_file(tmp_path):
    keys = ("schema", "options", "separator")
    workspaces = RELEASED / "log", workspace_with(tmp_path, "runs/easp/run.json", keys, "||")
    runs = (procinv.load_run(it / "runs" / "easp", dir=tmp_path) for it in workspaces)
    expected, found = (run.predict(RELEASED / "log.csv") for run in runs)
    assert found.equals(expected)


def test_a_changed_digit_of_a_model_is_refused(tmp_path):
    workspace = shutil.copytree(RELEASED / "log", tmp_path / "copied")
    run = procinv.train(dir=workspace, method="erm", learner="boosting", report=False)
    model = run.path / "model.json"
    model.write_text(model.read_text().replace('"majority": ', '"majority": 1'))
    with pytest.raises(procinv.ProcinvError, match=r"model.json is damaged \(its checksum"):
        run.predict(RELEASED / "log.csv")
