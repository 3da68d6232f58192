"""Workspaces stored by earlier releases, with the predictions that they gave then.

The data are simulated. These folders are never rebuilt: a new format gets a new one.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import procinv

RELEASED = Path(__file__).parent / "1"
RUNS = sorted((path.parts[-3], path.name) for path in RELEASED.glob("*/runs/[!.]*"))


def test_every_kind_and_method_has_a_stored_run():
    assert {kind for kind, _ in RUNS} == {"log", "text", "sensor"}
    assert {name for _, name in RUNS} == {"erm", "inv-erm", "irm", "easp", "easp-audit"}


@pytest.mark.parametrize(("kind", "name"), RUNS)
def test_a_run_copied_alone_predicts_and_reports_as_it_did(kind, name, tmp_path):
    folder = shutil.copytree(RELEASED / kind / "runs" / name, tmp_path / "copied")
    run = procinv.load_run(folder, dir=tmp_path / "empty")
    expected = pd.read_csv(RELEASED / f"{kind}-{name}.csv", dtype={"case": str})

    table = run.predict(RELEASED / f"{kind}.csv", every_prefix=True)

    assert table["case"].tolist() == expected["case"].tolist()
    assert table["prediction"].tolist() == expected["prediction"].tolist()
    assert table["probability"].tolist() == pytest.approx(
        expected["probability"].tolist(), abs=1e-4
    )
    assert run.report().attributes["verdict"].notna().all()
    assert "are not here" in run.evaluate().notes[-1]


@pytest.mark.parametrize("kind", ["log", "text", "sensor"])
def test_prepared_data_train_a_new_run(kind, tmp_path):
    workspace = shutil.copytree(RELEASED / kind, tmp_path / kind)
    earlier = procinv.load_run(dir=workspace)

    run = procinv.train(dir=workspace, method="erm", report=False, settings={"steps": 2})

    assert run.record.data == earlier.record.data
    assert run.evaluate().examples == earlier.evaluate().examples
    assert len(procinv.audit(dir=workspace).attributes) == len(earlier.record.attributes)
