import subprocess
import sys

import pandas as pd
import pytest

import procinv
from procinv import ProcinvError
from small_logs import log_of

QUICK = {"method": "erm", "settings": {"steps": 5}}


def frame(cases=30, **more):
    rows = [
        (case, activity, "web" if case % 2 else "shop")
        for case in range(cases)
        for activity in "AB"
    ]
    table = pd.DataFrame(rows, columns=["case_id", "activity", "channel"])
    return table.assign(timestamp=pd.date_range("2024-01-01", periods=len(rows), freq="h"), **more)


@pytest.fixture
def data(tmp_path):
    return procinv.prepare(frame(), dir=tmp_path)


def test_importing_procinv_loads_neither_pandas_nor_torch():
    code = "import procinv, sys; sys.exit(bool({'pandas', 'torch'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_every_public_name_is_callable():
    assert all(callable(getattr(procinv, name)) for name in procinv.__all__)


def test_runs_are_named_apart_and_the_newest_is_the_default(data, tmp_path):
    names = [procinv.train(data, report=False, **QUICK).name for _ in range(2)]
    assert names == ["erm", "erm-2"]
    assert procinv.load_run(dir=tmp_path).name == "erm-2"
    with pytest.raises(ProcinvError, match="--overwrite"):
        procinv.train(data, name="erm", **QUICK)
    procinv.train(data, name="erm", overwrite=True, report=False, **QUICK)
    assert procinv.load_run(dir=tmp_path).name == "erm"


@pytest.mark.parametrize("name", ["../outside", ".hidden", "a/b", "", "a\udce4"])
def test_a_name_must_be_one_plain_folder(data, name):
    with pytest.raises(ProcinvError, match="cannot name"):
        procinv.train(data, name=name, **QUICK)


def test_a_wrong_call_to_analyze_leaves_the_earlier_data(data, tmp_path):
    for wrong in ({"metod": "erm"}, {"method": "emr"}, {"settings": {"stpes": 1}}, {"drop": "x"}):
        with pytest.raises(ProcinvError, match="Unknown"):
            procinv.analyze(frame(cases=50), dir=tmp_path, **wrong)
    assert procinv.train(dir=tmp_path, report=False, **QUICK).record.data.cases == 30


def test_a_lost_column_is_refused_and_what_is_let_through_is_said(data):
    run = procinv.train(data, report=False, **QUICK)
    later = frame(cases=2, activity="New").drop(columns="channel")
    with pytest.raises(ProcinvError, match=r"relies on 'channel'.*--allow-missing"):
        run.predict(later)
    lost, new = run.predict(later, allow_missing=True).attrs["warnings"]
    assert "'channel'" in lost
    assert "'New'" in new


def test_a_report_works_out_what_training_skipped(data):
    full, bare = (procinv.train(data, report=report, **QUICK) for report in (True, False))
    assert bare.record.main.audit is None
    assert bare.report().attributes.equals(full.report().attributes)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a file's name is always Unicode")
def test_a_file_named_in_another_encoding_is_read_and_such_an_option_is_refused(tmp_path):
    frame().to_csv(path := tmp_path / "Auftr\udce4ge.csv", index=False)
    assert procinv.prepare(path, dir=tmp_path).summary.source == "Auftr?ge.csv"
    with pytest.raises(ProcinvError, match="'test_log' is not UTF-8"):
        procinv.prepare(frame(), dir=tmp_path, test_log=path)


def test_the_audit_is_a_table_whose_names_stay_text_in_a_notebook(tmp_path):
    audit = procinv.audit(procinv.prepare(frame(**{"<b>site</b>": "x"}), dir=tmp_path))
    assert set(audit.attributes["name"]) == {"channel", "<b>site</b>"}
    assert [row["name"] for row in audit.to_dict()["attributes"]] == audit.attributes[
        "name"
    ].tolist()
    assert "&lt;b&gt;site" in audit._repr_html_()


def test_a_report_that_fails_keeps_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr("procinv.reporting.report.Report.to_html", lambda report: 1 / 0)
    data = procinv.prepare(log_of(["AB", "AC"] * 5), dir=tmp_path)
    with pytest.raises(ZeroDivisionError):
        procinv.train(data, method="erm", learner="boosting")
    assert len(procinv.load_run(dir=tmp_path).predict(log_of(["A"]))) == 1


def test_a_frame_as_an_option_is_refused_without_showing_its_cells():
    cases = pd.DataFrame({"case_id": [1], "patient": ["Secret"]})
    with pytest.raises(procinv.ProcinvError, match="'case_table' cannot be a DataFrame") as error:
        procinv.read_log(pd.DataFrame({"case_id": [1], "activity": ["A"]}), case_table=cases)
    assert "Secret" not in str(error.value)
