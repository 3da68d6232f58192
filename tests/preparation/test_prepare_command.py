import json

import pytest
from click.testing import CliRunner

from procinv.preparation.prepared import Part
from procinv.workspace.data import load_prepared
from procinv_cli.main import main


@pytest.fixture
def prepare(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, ["prepare", *arguments, "--dir", "out"])


def write_log(path, cases, month=1):
    rows = [
        f"{month}-{case},{activity},{case % 9 + 1:02}/{month:02}/2024 {hour}:00,[red]{case % 2}"
        for case in range(cases)
        for hour, activity in ((10, "Check"), (11, "Pay"))
    ]
    path.write_text("\n".join(["case,activity,timestamp,team", *rows]))
    return str(path)


DAY_FIRST = ("--date-format", "%d/%m/%Y %H:%M")


def test_the_summary_shows_what_was_found_and_guessed(prepare, tmp_path):
    result = prepare(write_log(tmp_path / "log.csv", 25), *DAY_FIRST)
    assert result.exit_code == 0
    for told in ("25 cases", "16 training, 4 validation, 5 held out", "category: team", "--case"):
        assert told in result.stdout
    assert "too few cases" in result.stderr


def test_json_is_all_that_stdout_holds(prepare, tmp_path):
    document = json.loads(prepare(write_log(tmp_path / "log.csv", 25), *DAY_FIRST, "--json").stdout)
    assert (document["cases"], document["events"], document["test_cases"]) == (25, 50, 5)
    assert document["attributes"] == [
        {
            "name": "team",
            "level": "case",
            "kind": "category",
            "dated": False,
            "complete_after": None,
        }
    ]


def test_a_test_log_is_read_as_the_log_was(prepare, tmp_path):
    log, test = write_log(tmp_path / "log.csv", 10), write_log(tmp_path / "test.csv", 3, month=2)
    assert prepare(log, *DAY_FIRST, "--test-log", test, "--environment", "team").exit_code == 0
    held_out = load_prepared(tmp_path / "out").select(Part.TEST)
    assert held_out.log.case_ids.tolist() == ["2-0", "2-1", "2-2"]
    assert str(held_out.log.start_times[2]).startswith("2024-02-03")
    assert list(held_out.environments) == ["[red]0", "[red]1", "[red]0"]


def test_a_log_of_one_case_is_refused_and_costs_no_earlier_data(prepare, tmp_path):
    prepare(write_log(tmp_path / "log.csv", 10), *DAY_FIRST)
    result = prepare(write_log(tmp_path / "one.csv", 1), *DAY_FIRST)
    assert result.exit_code == 2
    assert "only one case" in result.stderr
    assert load_prepared(tmp_path / "out").summary.cases == 10


def test_texts_are_prepared_with_their_vectors(prepare, tmp_path):
    (tmp_path / "texts.csv").write_text("text,label\n" + "good film,1\nbad film,0\n" * 5)
    (tmp_path / "glove.txt").write_text("good 1 0\nfilm 0 1\n")
    result = prepare("texts.csv", "--kind", "text", "--vectors", "glove.txt")
    assert "cover 75.0% of the words" in result.stdout
    assert load_prepared(tmp_path / "out").vectors.words == ("good", "film")
    assert "lack most" not in result.stderr
    (tmp_path / "german.txt").write_text("gut 1 0\nkino 0 1\n")
    result = prepare("texts.csv", "--kind", "text", "--vectors", "german.txt")
    assert "lack most of the words" in result.stderr


def test_an_option_for_another_kind_of_data_gets_a_warning(prepare, tmp_path):
    log = write_log(tmp_path / "log.csv", 10)
    told = ("--window", "8", "--label", "team", "--keep-order", "--json")
    warnings = json.loads(prepare(log, *DAY_FIRST, *told).stdout)["warnings"]
    assert [warning for warning in warnings if "does nothing" in warning] == [
        "--window does nothing here: it is for sensor data (--kind).",
        "--label does nothing here: it is for text or sensor data (--kind).",
    ]
