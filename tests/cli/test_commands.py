import csv
import io
import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from command_line import call, document

QUICK = ["--set", "steps=60"]
ODD_NAME = "=[red]<b>rush"
SIX_CASES = {
    "1": "Open Check Decide Refund",
    "2": "Open Inspect Check Decide Refuse",
    "3": "Open Check Decide Reopen Inspect Decide Refund",
    "4": "Open Check Inspect Decide Refuse",
    "5": "Open Inspect Decide Reopen Check Decide Refuse",
    "6": "Open Check Decide Refund",
}


def write_log(path, traces, **attributes):
    rows = [
        {
            "case": case,
            "activity": activity,
            "timestamp": pd.Timestamp("2024-01-01") + pd.Timedelta(hours=9 * index + step),
            **{name: values[index] for name, values in attributes.items()},
        }
        for index, (case, trace) in enumerate(traces.items())
        for step, activity in enumerate(trace.split())
    ]
    pd.DataFrame(rows).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    """`size` always decides the approval; the odd attribute turns against the payment midway."""
    rng = np.random.default_rng(0)
    count = 1500
    large, blocked = rng.random((2, count)) < 0.5
    agrees = rng.random(count) < np.where(np.arange(count) < count / 2, 0.95, 0.3)
    approval, payment = np.where(large, "Approve", "Skip"), np.where(blocked, "=Block", "Pay")
    traces = {f"{n:05}": f"Order {approval[n]} Bill {payment[n]}" for n in range(count)}
    columns = {
        "size": np.where(large, "large", "small"),
        ODD_NAME: np.where(blocked == agrees, "a", "b"),
    }
    return write_log(tmp_path_factory.mktemp("logs") / "orders.csv", traces, **columns)


@pytest.fixture(scope="module")
def analyzed(orders, tmp_path_factory):
    folder = tmp_path_factory.mktemp("analyzed")
    return folder, call("analyze", orders, "--dir", folder, "--name", "first", *QUICK).stdout


@pytest.fixture
def workspace(analyzed, tmp_path, monkeypatch):
    """A copy of the analyzed workspace, in the default place."""
    monkeypatch.delenv("PROCINV_DIR", raising=False)
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(analyzed[0], tmp_path / "procinv-out")


def test_analyze_ends_with_the_scores_the_answer_and_the_report(analyzed):
    folder, shown = analyzed
    assert shown.index("On running cases") < shown.index(f"is spurious ({ODD_NAME})")
    assert str(folder / "runs/first/report.html") in shown
    assert "&lt;b&gt;rush" in (folder / "runs/first/report.html").read_text(encoding="utf-8")


def test_audit_fails_only_on_what_it_is_told_to(workspace):
    found = document("audit", "--fail-on", "leak,spurious", status=3)
    assert found["spurious"] == [ODD_NAME]
    assert {row["name"]: row["verdict"] for row in found["attributes"]}["size"] == "stable"
    assert found["attributes"][0]["reason"] in call("audit", "--fail-on", "leak").stdout


def test_report_agrees_with_itself_in_every_form(workspace, tmp_path):
    found = document("report", "--html", "out/page.html", "--csv", "out/table.csv")
    first, second = found["attributes"]
    assert (first["name"], first["rank"], first["suppressed"]) == (ODD_NAME, 1, True)
    assert (second["name"], second["suppressed"], second["worth_source"]) == (
        "size",
        False,
        "model",
    )
    assert second["worth"] == pytest.approx(0.125, abs=0.03)  # half of one position in four
    table = pd.read_csv(tmp_path / "out/table.csv")
    assert list(table["name"]) == [f"'{ODD_NAME}", "size"]
    assert list(table["verdict"]) == ["spurious", "stable"]
    stored = (workspace / "runs/first/report.html").read_bytes()
    without_links = re.sub(b"<nav>.*?</nav>(?=<main>)", b"", stored)
    assert (tmp_path / "out/page.html").read_bytes() == without_links
    assert found["answer"]["headline"] in call("report").stdout


def test_evaluate_scores_the_held_out_cases_or_another_log(workspace, orders):
    scores = document("evaluate")
    assert (scores["scored_on"], scores["cases"], scores["refit"]) == ("held-out", 300, True)
    assert scores["accuracy"] > scores["baselines"]["ngram"] + 0.05
    assert f"{scores['accuracy']:.1%}" in call("evaluate").stdout
    again = call("evaluate", orders, "--json")
    assert json.loads(again.stdout)["cases"] == 1500
    assert "trained on a file of this name" in again.stderr


def test_predict_writes_csv_to_stdout_or_a_file(workspace, tmp_path):
    running = write_log(
        tmp_path / "running.csv", {"007": "Order", "8": "Order Skip Bill"}, size=["large", "small"]
    )
    printed = call("predict", running, "--top", "2", "--explain").stdout
    first, second = csv.DictReader(io.StringIO(printed))
    assert list(first)[:6] == [
        "case",
        "position",
        "prediction",
        "probability",
        "last_activity",
        "last_time",
    ]
    assert (first["case"], first["prediction"], first["attribute_1"]) == ("007", "Approve", "size")
    assert {second["prediction"], second["prediction_2"]} == {"'=Block", "Pay"}
    assert call("predict", running, "--top", "2", "--explain", "--out", "next.csv").stdout == ""
    assert (tmp_path / "next.csv").read_text() == printed
    rows = document("predict", running, "--every-prefix")["predictions"]
    assert [row["position"] for row in rows] == [1, 1, 2, 3]


def test_predict_refuses_a_missing_column_and_names_the_way_round(workspace, tmp_path):
    bare = write_log(tmp_path / "bare.csv", {"1": "Order Approve"})
    refusal = call("predict", bare, status=2).stderr
    assert "'size'" in refusal
    assert "--allow-missing" in refusal
    assert document("predict", bare, "--allow-missing")["predictions"][0]["prediction"] == "Bill"


@pytest.mark.parametrize("out", ["running.csv", "./running.csv"])
def test_predict_does_not_write_over_its_log(workspace, tmp_path, out):
    running = write_log(tmp_path / "running.csv", {"1": "Order"}, size=["large"])
    before = running.read_bytes()
    call("predict", running, "--out", out, status=2)
    assert running.read_bytes() == before


def test_a_run_is_replaced_only_when_asked(workspace):
    again = ["train", "--name", "first", "--method", "erm", "--prefix", "2", *QUICK]
    assert "--overwrite" in call(*again, status=2).stderr
    assert document("report")["options"]["method"] == "easp-audit"
    shown = call(*again, "--overwrite").stdout
    assert "last 2 events" in shown
    assert f"still reads '{ODD_NAME}'" in shown


def test_no_report_audits_nothing_until_a_report_is_asked_for(workspace):
    program = (
        "import sys; from procinv_cli.main import main; "
        "main(standalone_mode=False); print(*sys.modules)"
    )
    arguments = ["train", "--method", "erm", "--no-report", *QUICK]
    printed = subprocess.check_output([sys.executable, "-c", program, *arguments], text=True)
    assert "n-gram" in printed
    assert "procinv.auditing.findings" not in printed
    assert not (workspace / "runs/erm/report.html").exists()
    assert document("report")["spurious"] == [ODD_NAME]


def test_six_cases_go_through_and_are_told_why_there_is_nothing_to_find(tmp_path):
    log = write_log(tmp_path / "six.csv", SIX_CASES, creator=["desk"] * 6)
    for command in (["prepare", log], ["train", "--method", "easp", "--prefix", "7"], ["report"]):
        shown = call(*command, "--dir", tmp_path / "out").output
        for words in ("too few cases", "no varying case attribute", "procinv demo"):
            assert words in shown, command


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        (["analyze", "absent.xes"], "absent.xes"),
        (["analyze", "one.csv"], "case"),
        (["analyze", "one.csv", "--case", "cas"], "--case"),
        (["train", "--method", "easy"], "easp-audit"),
        (["train", "--dir", "empty"], "procinv prepare"),
        (["audit", "--dir", "empty"], "procinv prepare"),
        (["report", "--dir", "empty"], "procinv train"),
        (["train", "--prefix", "9", "--windows", "full"], "--prefix"),
        (["train", "--drop", "sise"], "size"),
        (["train", "--set", "steps"], "KEY=VALUE"),
        (["report", "--run", "frist"], "first"),
        (["report", "--html", "one.csv/page.html"], "Cannot write"),
        (["audit", "--fail-on", "leek"], "leak"),
    ],
)
def test_a_wrong_call_exits_with_2_and_the_fix(workspace, tmp_path, arguments, fix):
    write_log(tmp_path / "one.csv", {"1": "Order Pay"})
    result = call(*arguments, status=2)
    assert fix in result.stderr
    assert result.stdout == ""
    assert document("evaluate")["run"] == "first"


@pytest.mark.parametrize(
    ("folder", "command", "fix"),
    [("data", "train", "procinv prepare"), ("runs/first", "report", "procinv train")],
)
def test_a_damaged_workspace_exits_with_2_and_the_fix(workspace, folder, command, fix):
    for file in (workspace / folder).glob("*.*"):
        file.write_bytes(file.read_bytes()[:40])
    assert fix in call(command, status=2).stderr
