"""A later file gives the right list, or a warning that names the cause. All files are made up."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import procinv
from procinv.core.examples import Examples
from procinv.core.options.preparing import PrepareOptions
from procinv.preparation.build import prepare_examples

INPUTS = Path(__file__).parents[1] / "inputs"
FAULTS = INPUTS / "faults"
BASE, OPEN = (pd.read_csv(FAULTS / f"{name}.csv") for name in ("base", "open"))
EARLY = BASE.groupby("case")["time"].transform("min") < "2024-05-18"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    data = procinv.prepare(FAULTS / "base.csv", dir=tmp_path_factory.mktemp("base"))
    options = {"learner": "boosting", "target": ["remaining-time"], "drop": ["due"]}
    return procinv.train(data, method="erm", report=False, **options)


def kinds(worklist):
    return [getattr(warning, "kind", warning) for warning in worklist.warnings]


def overdue(worklist):
    return int((worklist.cases["due_days"] < 0).sum())


@pytest.mark.parametrize("name", ["base", "open", "new_columns"])
def test_a_clean_file_gets_no_warning(run, name):
    found = run.worklist(FAULTS / f"{name}.csv", deadline="20d")
    assert (len(found.cases), overdue(found), kinds(found)) == (56, 8, [])


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        (FAULTS / "last_week.csv", "beginnings-joined"),
        (FAULTS / "blank_size.csv", "field-blank"),
        (OPEN.assign(size=OPEN["size"].where(OPEN["case"] < "C310")), "field-blank"),
        (FAULTS / "lower_size.csv", "field-respelled"),
        (OPEN.replace({"size": {"S": "small", "L": "large"}}), "field-unknown"),
        (OPEN.assign(size="S"), "field-constant"),
        (BASE.assign(size=BASE["size"].where(EARLY)), "field-blank"),
        (BASE.assign(size=BASE["size"].where(EARLY, BASE["size"].str.lower())), "field-respelled"),
        (BASE.assign(size=BASE["size"].where(EARLY, "medium")), "field-unknown"),
        (OPEN.assign(activity=OPEN["activity"].str.lower()), "new-activities"),
        (FAULTS / "year_typo.csv", "stray-date"),
    ],
)
def test_a_file_that_would_mislead_gets_a_warning(run, source, kind):
    assert kinds(run.worklist(source)) == [kind]
    assert [warning.kind for warning in run.predict(source).attrs["warnings"]] == [kind]


def test_recent_events_get_their_beginnings_from_the_workspace(run, tmp_path):
    recent = FAULTS / "last_week.csv"
    lists = [run.worklist(source, deadline="20d").cases for source in (recent, BASE)]
    pd.testing.assert_frame_equal(*lists)
    predicted, whole = (run.predict(source).set_index("case") for source in (recent, BASE))
    assert set(predicted.index) == set(pd.read_csv(recent)["case"])
    pd.testing.assert_frame_equal(predicted, whole.loc[predicted.index])
    assert run.monitor(recent).checks.forecasts == run.monitor(BASE).checks.forecasts
    alone = procinv.load_run(shutil.copytree(run.path, tmp_path / "copy"), dir=tmp_path)
    assert kinds(alone.worklist(recent)) == ["lacks-beginning"]


@pytest.mark.parametrize(("spelled", "same"), [("{}", True), ("{}_", True), ("{}-", False)])
def test_a_value_in_other_capitals_or_spacing_gives_the_same_forecast(run, spelled, same):
    respelled = OPEN.assign(size=OPEN["size"].str.lower().map(spelled.format))
    finishes = [run.worklist(events).cases["finish"] for events in (respelled, OPEN)]
    assert finishes[0].equals(finishes[1]) == same


def test_a_number_in_another_unit_gets_a_warning(tmp_path):
    events = pd.read_csv(FAULTS / "base.csv").drop(columns="due")
    events["size"] = events["size"].map({"S": 20.5, "L": 90.5}) + events["case"].str[-1].map(int)
    data = procinv.prepare(events, dir=tmp_path)
    run = procinv.train(data, method="erm", learner="boosting", report=False)
    for factor, expected in [(1.5, []), (100, ["field-other-unit"]), (0.01, ["field-other-unit"])]:
        assert kinds(run.worklist(events.assign(size=events["size"] * factor))) == expected


def test_values_that_are_new_in_most_cases_of_any_export_get_no_warning(tmp_path):
    events = pd.read_csv(FAULTS / "base.csv").drop(columns="due")
    events["size"] = events["size"].where(events["case"].str.endswith("0"), events["case"])
    data = procinv.prepare(events, categorical=["size"], dir=tmp_path)
    run = procinv.train(data, method="erm", report=False, settings={"steps": 2})
    assert "size" in run.record.reads
    assert kinds(run.worklist()) == []


def test_a_field_that_new_cases_always_lack_gets_no_warning(tmp_path):
    events = BASE.drop(columns="due").assign(size=BASE["size"].where(EARLY))
    data = procinv.prepare(events, dir=tmp_path)
    run = procinv.train(data, method="erm", report=False, settings={"steps": 2})
    assert "size" in run.record.reads
    assert "field-blank" not in kinds(run.worklist(events))


def test_two_wrong_years_do_not_date_a_short_file(run):
    events = OPEN[-40:].copy()
    events.loc[events.index[-2:], "time"] = "2025-05-31 12:00"
    assert run.worklist(events).as_of == events["time"][:-2].max().replace(" ", "T") + ":00Z"


def test_a_stray_date_does_not_date_the_list(run):
    found = run.worklist(FAULTS / "year_typo.csv", deadline="20d")
    assert (found.cases["as_of"].dt.year.unique().tolist(), overdue(found)) == ([2024], 0)


def test_a_field_that_moves_has_its_latest_value(run):
    assert overdue(run.worklist(FAULTS / "extended.csv", deadline="due")) == 0
    moved = OPEN.assign(size=OPEN["size"].where(OPEN.duplicated("case", keep="last"), "L"))
    moved.loc[moved["activity"] == "Create", "size"] = OPEN["size"]
    at_first = run.predict(moved, every_prefix=True).groupby("case").head(1)
    expected = run.predict(OPEN, every_prefix=True).groupby("case").head(1)
    pd.testing.assert_frame_equal(at_first, expected)


def test_new_columns_serve_as_rules(run):
    found = run.worklist(
        FAULTS / "new_columns.csv", open_when={"status": "Open"}, deadline="promised"
    )
    assert len(found.cases) == 56


def test_stuck_cases_are_listed_or_stalled(tmp_path):
    events = pd.read_csv(FAULTS / "stuck.csv")
    unclosed = set(events["case"]) - set(events["case"][events["activity"] == "Close"])
    examples = procinv.prepare(events, dir=tmp_path).examples
    assert examples.stalled.sum() == 10
    assert set(examples.log.case_ids[examples.open_cases | examples.stalled]) == unclosed


@pytest.mark.parametrize("rule", [{"open_when": {"status": "Open"}}, {}])
def test_todays_status_says_nothing_of_an_earlier_day(rule, tmp_path):
    data = procinv.prepare(FAULTS / "status.csv", as_of="2024-05-25", dir=tmp_path, **rule)
    assert data.summary.open_cases == 47


@pytest.mark.parametrize(
    "case",
    json.loads((INPUTS / "histories/expected_open.json").read_text()),
    ids=lambda c: c["file"],
)
def test_the_open_cases_that_a_file_states(case):
    options = dict(zip((flag[2:] for flag in case["args"][::2]), case["args"][1::2], strict=True))
    log = procinv.read_log(INPUTS / "histories" / case["file"], **options)
    examples = prepare_examples(Examples.from_log(log), PrepareOptions()).examples
    assert sorted(log.case_ids[examples.open_cases]) == sorted(case["open"])
