"""Workspaces stored in each format, with the predictions that they gave then.

The data are simulated. `ties` runs newest first, with tied events and placeholders; `rules` was
prepared with --open-when and audited with --earlier. These folders are never rebuilt: a new
format gets a new one.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import procinv
from procinv.core.registry import LEARNERS, METHODS
from procinv.workspace.migrations import FORMAT_VERSION

FORMATS = Path(__file__).parent
RUNS = sorted(
    (path.parts[-4], path.parts[-3], path.name) for path in FORMATS.glob("[0-9]/*/runs/[!.]*")
)
WORKSPACES = sorted({run[:2] for run in RUNS})


def test_every_format_kind_method_and_learner_has_a_stored_run():
    assert {int(version) for version, _, _ in RUNS} == set(range(1, FORMAT_VERSION + 1))
    assert {kind for _, kind, _ in RUNS} >= {"log", "text", "sensor"}
    assert {name for _, _, name in RUNS} >= {*METHODS, *LEARNERS}


@pytest.mark.parametrize(("version", "kind", "name"), RUNS)
def test_a_run_copied_alone_predicts_and_reports_as_it_did(version, kind, name, tmp_path):
    folder = shutil.copytree(FORMATS / version / kind / "runs" / name, tmp_path / "copied")
    run = procinv.load_run(folder, dir=tmp_path / "empty")
    expected = pd.read_csv(FORMATS / version / f"{kind}-{name}.csv", dtype={"case": str})

    table = run.predict(FORMATS / version / f"{kind}.csv", every_prefix=True)

    assert table["case"].tolist() == expected["case"].tolist()
    assert table["prediction"].tolist() == expected["prediction"].tolist()
    for column in expected.filter(regex="^probability$|_days|^outcome:"):
        assert table[column].tolist() == pytest.approx(
            expected[column].tolist(), abs=1e-4, rel=1e-4
        )
    if "suffix" in expected:
        assert table["suffix"].tolist() == expected["suffix"].map(json.loads).tolist()
    assert run.report().attributes["verdict"].notna().all()
    assert "are not here" in run.evaluate().notes[-1]


@pytest.mark.parametrize(("version", "kind"), WORKSPACES)
def test_prepared_data_train_a_new_run(version, kind, tmp_path):
    workspace = shutil.copytree(FORMATS / version / kind, tmp_path / kind)
    earlier = procinv.load_run(dir=workspace)

    run = procinv.train(dir=workspace, method="erm", report=False, settings={"steps": 2})

    assert run.record.data == earlier.record.data
    assert run.evaluate().examples == earlier.evaluate().examples
    assert len(procinv.audit(dir=workspace).attributes) == len(earlier.record.attributes)


def test_what_an_earlier_export_proved_holds_without_that_file(tmp_path):
    workspace = shutil.copytree(FORMATS / "2" / "rules", tmp_path / "rules")

    verdicts = procinv.audit(dir=workspace).attributes.set_index("name")["verdict"]

    assert verdicts["owner"] == "leak"


def test_cases_stay_open_by_a_column_that_was_not_stored(tmp_path):
    workspace = shutil.copytree(FORMATS / "2" / "rules", tmp_path / "rules")
    marked = {f"C{number}" for number in range(0, 100, 10)}

    assert set(procinv.load_run(dir=workspace).worklist().cases["case"]) == marked
    assert procinv.prepare(dir=workspace, test_share=0.3).summary.open_cases == len(marked)


def test_an_updated_workspace_gives_its_worklist_and_keeps_its_track_record(tmp_path):
    workspace = shutil.copytree(FORMATS / "3" / "log", tmp_path / "log")
    expected = pd.read_csv(FORMATS / "3" / "worklist.csv", parse_dates=["due", "as_of"])
    expected = expected.drop(columns="finish")  # `remaining_days` holds it, with a tolerance

    listed = procinv.load_run(dir=workspace).worklist(within="7d").to_frame()

    pd.testing.assert_frame_equal(listed[expected.columns], expected, check_dtype=False, atol=2e-4)
    again = procinv.update(FORMATS / "3" / "log.csv", dir=workspace)
    assert (again.added.events, len(again.track_record)) == (0, 1)
