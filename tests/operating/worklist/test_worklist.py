import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import procinv
from command_line import call, document
from procinv.core.errors import ProcinvError
from procinv.core.wording import duration
from procinv.learning.evaluation.scores import Backtest
from procinv.learning.targets.idle_time import SHARES, after_idling
from procinv.learning.targets.in_use import ScoreInUse
from procinv.preparation.usual_waits import usual_waits
from small_logs import log_of
from toy_data import toy_log

AS_OF = pd.Timestamp("2024-05-01", tz="UTC")
DAY = pd.Timedelta(days=1)


@pytest.fixture(scope="module")
def events():
    """Five claims a day. A complex one takes some 24 days and is refused; a simple one, 6."""
    random, rows = np.random.default_rng(0), []
    for case, start in enumerate(
        pd.date_range("2024-01-01 01:00", periods=750, freq="288min", tz="UTC")
    ):
        hard = random.random() < 0.4
        days = np.cumsum([0, random.uniform(0.2, 1), random.gamma(20, 1.2 if hard else 0.3)])
        for activity, day in zip(["File", "Check", "Refuse" if hard else "Pay"], days, strict=True):
            status = "waiting" if activity == "Check" else "other"
            time, due = (start + day * DAY).round("s"), start + 15 * DAY
            rows.append((f"c{case}", activity, time, ["simple", "complex"][hard], due, status))
    return pd.DataFrame(rows, columns=["case", "activity", "time", "kind", "due", "status"])


@pytest.fixture(scope="module")
def workspace(events, tmp_path_factory):
    folder = tmp_path_factory.mktemp("worklist")
    data = procinv.prepare(events, as_of=str(AS_OF), ignore=("due", "status"), dir=folder)
    quick = {"method": "erm", "learner": "boosting", "report": False}
    procinv.train(data, name="plain", **quick)
    forecasts = {
        "target": ("remaining-time", "next-time", "suffix"),
        "outcome": {"refused": "Ref*"},
    }
    procinv.train(data, name="full", **forecasts, **quick)
    events.to_csv(folder / "claims.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def run(workspace):
    return procinv.load_run("full", dir=workspace)


@pytest.fixture(scope="module")
def listed(run, events):
    return run.worklist(events, as_of=str(AS_OF), deadline="15d")


@pytest.fixture(scope="module")
def truth(events):
    """Of the cases that were running at `AS_OF`."""
    cases = events.groupby("case").agg(
        start=("time", "min"), end=("time", "max"), kind=("kind", "first")
    )
    cases = cases[(cases.start <= AS_OF) & (cases.end > AS_OF)]
    return cases.assign(late=cases.end > cases.start + 15 * DAY, age=(AS_OF - cases.start) / DAY)


def test_the_running_cases_are_listed_with_their_age_the_most_urgent_first(listed, truth):
    cases = listed.cases.set_index("case")
    assert sorted(cases.index) == sorted(truth.index)
    assert cases.age_days.to_numpy() == pytest.approx(truth.age[cases.index], abs=1e-3)
    assert cases.late_probability.is_monotonic_decreasing
    overdue = cases[cases.age_days > 15]
    assert (overdue.late_probability == 1).all()
    assert overdue.age_days.is_monotonic_decreasing
    starts = truth.start[cases.index]
    assert cases.due.tolist() == (starts + 15 * DAY).tolist()
    assert ((cases.finish - AS_OF) / DAY).tolist() == pytest.approx(cases.remaining_days, abs=1e-3)
    assert cases.reasons.map(len).min() > 0


def test_the_chance_of_being_late_beats_age_and_names_its_reason(listed, truth):
    cases = listed.cases.query("due_days > 0").join(truth, on="case")
    assert roc_auc_score(cases.late, cases.late_probability) > 0.95
    assert roc_auc_score(cases.late, cases.age_days) < 0.9
    young = cases.query("late and age_days < 4").iloc[0]
    assert young.reasons[0].startswith("'kind' is 'complex', which adds")


def test_remaining_days_count_from_the_moment_of_the_list(listed, truth):
    cases = listed.cases.join(truth, on="case")
    actual = (cases.end - AS_OF) / DAY
    assert (cases.remaining_days - actual).abs().mean() < 4
    assert actual.between(cases.remaining_days_low, cases.remaining_days_high).mean() > 0.65


def test_later_events_change_nothing_but_the_replay(run, events, listed, truth):
    alone = run.worklist(events[events.time <= AS_OF], as_of=str(AS_OF), deadline="15d")
    assert alone.to_dict()["cases"] == listed.to_dict()["cases"]
    assert alone.replay is None
    late = truth.late[listed.cases.case]
    assert (listed.replay.went_on, listed.replay.missed) == (len(truth), 0)
    assert (listed.replay.late.first_hits, listed.replay.late.hits) == (late[:50].sum(), late.sum())


@pytest.mark.parametrize("deadline", ["due", "360h", 15, timedelta(days=15)])
def test_a_deadline_is_a_duration_or_a_date_even_an_ignored_one(run, events, listed, deadline):
    cases = run.worklist(events, as_of=str(AS_OF), deadline=deadline).cases
    assert cases.due_days.to_numpy() == pytest.approx(listed.cases.due_days, abs=1e-3)


def test_the_list_can_be_sorted_by_an_outcome(run, events, truth):
    found = run.worklist(events, as_of=str(AS_OF), sort="outcome:refused")
    refused = (truth.kind == "complex").sum()
    assert set(truth.kind[found.cases.case[:refused]]) == {"complex"}
    assert found.replay.outcome.hits == refused


def test_the_user_overrules_which_cases_are_open(run, events, listed):
    found = run.worklist(events, as_of=str(AS_OF), open_when={"status": "waiting"})
    assert set(found.cases.case) == set(listed.cases.query("last_activity == 'Check'").case)
    assert "whose latest 'status' is 'waiting'" in found.notes[0]
    assert len(run.worklist(events[events.activity == "File"], end_activity="Pay").cases) == 750


def test_a_run_without_remaining_time_gives_the_chance_of_being_late(workspace, events, truth):
    plain = procinv.load_run("plain", dir=workspace)
    found = plain.worklist(events, as_of=str(AS_OF), deadline="15d")
    cases = found.cases.query("due_days > 0").join(truth, on="case")
    assert "remaining_days" not in cases
    assert cases.late_probability.mean() == pytest.approx(cases.late.mean(), abs=0.1)


def test_totals_add_up_the_cases_of_each_value(run, events, truth):
    found = run.worklist(events, as_of=str(AS_OF), deadline="kind=complex:15d", by="k*", within=7)
    totals, cases = found.totals["kind"].set_index("value"), found.cases.set_index("case")
    assert totals.open.to_dict() == truth.kind.value_counts().to_dict()
    assert totals.overdue["complex"] == (truth.age[truth.kind == "complex"] > 15).sum()
    done = (truth.end <= AS_OF + 7 * DAY).groupby(truth.kind).sum()
    assert totals.expected_done.to_dict() == pytest.approx(done.to_dict(), rel=0.3)
    assert set(cases.kind[cases.due.isna()]) == {"simple"}
    overdue = totals.overdue.sum()
    sizes = [totals.open["complex"] - overdue, overdue, totals.open["simple"]]
    assert [len(group) for group in found.groups.values()] == sizes
    assert f"fits {totals.open['simple']} cases" in found.deadline_rule


def test_lists_stack_in_a_database_whatever_an_attribute_is_called(run, events, listed):
    found = run.worklist(events.assign(Run=7), as_of="2024-04-01", deadline="15d", by="Run")
    assert set(found.cases["by1:Run"]) == {7}
    dated = {"as_of": pd.Timestamp("2024-04-01", tz="UTC"), "run": "full"}
    earlier = run.worklist(events, as_of="2024-04-01", by="due")
    assert list(earlier.totals["due"]) == ["value", "open", *dated]
    assert earlier.totals["due"][list(dated)].drop_duplicates().to_dict("records") == [dated]
    assert list(earlier.stalled)[-2:] == list(dated)
    with closing(sqlite3.connect(":memory:")) as database:
        for each in (found, listed):
            each.to_frame().to_sql("worklist", database, if_exists="append", index=False)
        query = "select date(as_of), run, count(*) from worklist group by as_of"
        assert database.execute(query).fetchall() == [
            ("2024-04-01", "full", len(found.cases)),
            ("2024-05-01", "full", len(listed.cases)),
        ]


def test_a_run_remembers_its_service_level_and_needs_no_file(events, truth, tmp_path):
    rules = {"deadline": "15d", "pause": "Check", "by": "status", "timezone": "Pacific/Honolulu"}
    data = procinv.prepare(events, as_of=str(AS_OF), dir=tmp_path, **rules)
    run = procinv.train(data, method="erm", learner="boosting", report=False)
    found = run.worklist()
    cases = found.cases.set_index("case")
    assert sorted(cases.index) == sorted(truth.index)
    assert found.title.endswith("30 Apr 2024")
    assert cases.paused.tolist() == (cases.status == "waiting").tolist()
    assert cases.late_probability.max() < 0.01  # the clock never runs for more than a day
    replaced = run.worklist(pause=(), by=()).cases
    assert "status" not in replaced
    assert (replaced.due_days < 0).sum() == (truth.age > 15).sum()


def test_a_due_date_is_the_latest_known_and_may_be_new_in_a_later_file(run, events, listed):
    moved = events.due.mask(events.activity == "Check", events.due + 100 * DAY)
    later = events.assign(due=moved, promised=events.due)
    assert run.worklist(later, as_of=str(AS_OF), deadline="due").cases.due_days.min() > 0
    cases = run.worklist(later, as_of=str(AS_OF), deadline="promised").cases
    assert cases.due.tolist() == listed.cases.due.tolist()


def test_a_day_is_due_at_its_end_in_the_zone_given_for_a_later_file(run, events):
    days = events.assign(due=events.due.dt.strftime("%Y-%m-%d"))
    found = run.worklist(days, as_of=str(AS_OF), deadline="due", timezone="America/New_York")
    ends = pd.to_datetime(days.groupby("case").due.last()[found.cases.case]) + DAY
    assert found.cases.due.tolist() == ends.dt.tz_localize("America/New_York").tolist()
    assert found.title.endswith("30 Apr 2024")


def test_a_case_that_was_due_yesterday_is_overdue_at_midnight(run, events):
    found = run.worklist(events.assign(due="2024-04-30"), as_of="2024-05-01", deadline="due")
    assert len(found.groups["Past the deadline"]) == len(found.cases) > 0
    assert (found.cases.late_probability == 1).all()


def test_a_forecast_that_is_no_better_than_a_plain_rule_says_so_first(workspace, events):
    run = procinv.load_run("full", dir=workspace)
    scores = {
        "remaining-time": ScoreInUse(skill="better", baseline_name="age"),
        "next-activity": ScoreInUse(skill="worse", baseline_name="last activity"),
        "outcome:refused": ScoreInUse(skill="no better", baseline_name="age"),
    }
    evaluation = replace(run.record.evaluation, in_use=Backtest(14, (), scores))
    run._trained = replace(run._trained, record=replace(run.record, evaluation=evaluation))
    found = run.worklist(events, as_of=str(AS_OF))
    (warning,) = found.warnings
    assert found.notes[0].figures["skill"] == "worse"
    assert (warning.kind, warning.figures["forecast"]) == (
        "no-skill",
        "which cases come to 'refused'",
    )


def test_a_file_without_open_cases_gives_an_empty_list(run, events, listed):
    found = run.worklist(events, deadline="15d")
    assert found.cases.empty
    assert list(found.cases) == list(listed.cases)
    assert "None of 750 cases is open." in found.to_html()


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({"deadline": "kind"}, "no date attribute"),
        ({"within": "7"}, "with its unit"),
        ({"pause": "Chek"}, "Did you mean 'Check'"),
        ({"deadline": "0d"}, "over 0"),
        ({"sort": "late"}, "needs a deadline"),
        ({"sort": "outcome:refuse"}, "Did you mean 'outcome:refused'"),
    ],
)
def test_a_wrong_call_names_the_fix(run, events, options, told):
    with pytest.raises(ProcinvError, match=told):
        run.worklist(events, **options)


def test_the_command_gives_a_table_json_and_csv(workspace, listed, tmp_path):
    words = ("worklist", workspace / "claims.csv", "--dir", workspace, "--run", "full")
    words += ("--as-of", "2024-05-01", "--deadline", "15d")
    shown = call(*words, "--out", tmp_path / "list.csv").stdout
    assert listed.headline in shown
    assert listed.cases.query("due_days > 0").case.iloc[0] in shown
    assert listed.replay_sentences[0] in shown
    found = document(*words)
    assert found["as_of"] == "2024-05-01T00:00:00Z"
    assert found["cases"] == listed.to_dict()["cases"]
    first = pd.read_csv(tmp_path / "list.csv").iloc[0]
    assert json.loads(first.reasons) == found["cases"][0]["reasons"]
    assert json.loads(first.suffix) == ["Refuse"]
    call(*words, "--out", tmp_path / "list.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "list.parquet"), listed.to_frame())


def test_waiting_rules_out_the_shorter_durations():
    uniform = after_idling(np.tile(10 * SHARES, (3, 1)), np.array([0.0, 6.0, 50.0]))
    assert uniform.within(np.array([2.0, 2.0, 50.0])) == pytest.approx([0.2, 0.5, 0.5], abs=0.01)
    assert uniform.interval()[0] == pytest.approx([5, 2, 50], rel=0.03)


def test_waiting_uses_up_the_wait_but_not_the_steps_after_it():
    """B follows A after an hour, and the case ends three hours later."""
    waits = usual_waits(log_of(["ABCDE"] * 20), np.zeros(20, dtype=bool))
    assert [wait.share for wait in waits.values()] == [0.25, 0.3333, 0.5, 1]
    assert waits["A"].long_days == pytest.approx(1 / 24, abs=1e-6)
    forty_days = np.full((2, len(SHARES)), 40.0)
    assert after_idling(forty_days, np.array([9.0, 50.0]), 0.25).interval()[0] == pytest.approx(
        [31, 80], abs=1
    )


def test_a_reason_never_names_a_field_that_is_not_yet_read(tmp_path, monkeypatch):
    ward = np.random.default_rng(0).choice([None, None, "east", "west"], 600)
    after = {None: "H", "east": "CD", "west": "CP"}
    traces = [f"A{'T' * (at % 3)}B{after[name]}Z" for at, name in enumerate(ward)]
    log = toy_log(traces, ward=ward)
    data = procinv.prepare(log, dir=tmp_path)
    run = procinv.train(data, outcome={"drip": "D"}, learner="boosting", report=False)
    assert run.record.known_after == {"ward": ("C",)}
    waiting = log.take(np.flatnonzero(ward == "east")[:3], np.ones(3, dtype=int))
    monkeypatch.setattr("procinv.operating.worklist.reasons._LEAST_EFFECT", -1)
    cases = run.worklist(waiting, sort="outcome:drip").cases
    assert len(cases) == 3
    assert "ward" not in str(cases["reasons"].tolist())


def test_a_forecast_without_a_column_of_its_own_shows_among_a_cases_details(listed):
    details = {each.key: each.texts[0] for each in listed.columns() if each.kind == "detail"}
    first = listed.cases.iloc[0]
    assert details["suffix"] == " → ".join(first.suffix)
    assert details["next_days"].startswith(f"{duration(first.next_days)} (")
