import json
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import procinv
from command_line import call, document
from procinv.core.errors import ProcinvError
from procinv.learning.landmarking.idle_time import SHARES, after_idling
from procinv.operating.worklist.deadlines import ages, days_left
from procinv.preparation.usual_waits import usual_waits
from small_logs import HOUR, START, log_of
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
    assert (
        overdue.reasons.iloc[0][0]
        == f"Past its deadline by {overdue.age_days.max() - 15:.0f} days."
    )


def test_the_chance_of_being_late_beats_age_and_names_its_reason(listed, truth):
    cases = listed.cases.query("due_days > 0").join(truth, on="case")
    assert roc_auc_score(cases.late, cases.late_probability) > 0.95
    assert roc_auc_score(cases.late, cases.age_days) < 0.9
    young = cases.query("late and age_days < 4").iloc[0]
    assert young.reasons[0].startswith("Due in 1")
    assert young.reasons[-1].startswith("'kind' is 'complex', which adds")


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
    assert listed.replay_sentences[0].startswith(f"Of the first 50, {late[:50].sum()} were late")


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
    assert "--open-when" in listed.notes[0]
    assert len(run.worklist(events[events.activity == "File"], end_activity="Pay").cases) == 750


def test_a_run_without_remaining_time_judges_by_the_files_own_cases(workspace, events, truth):
    plain = procinv.load_run("plain", dir=workspace)
    found = plain.worklist(events, as_of=str(AS_OF), deadline="15d")
    cases = found.cases.query("due_days > 0").join(truth, on="case")
    assert "remaining_days" not in cases
    assert cases.late_probability.mean() == pytest.approx(cases.late.mean(), abs=0.1)
    assert "--target remaining-time" in found.notes[-1]
    running = events[events.case.isin(truth.index) & (events.activity == "File")]
    chances = plain.worklist(running, deadline="15d").cases.late_probability
    assert set(chances.fillna(-1)) == {-1, 1}


def test_a_file_without_open_cases_gives_an_empty_list(run, events, listed):
    found = run.worklist(events, deadline="15d")
    assert found.cases.empty
    assert list(found.cases) == list(listed.cases)
    assert "None of 750 cases is open." in found.to_html()


@pytest.mark.parametrize(
    ("options", "told"),
    [
        (
            {"deadline": "30"},
            "with its unit, such as 36h, 30d or 6w, or a date attribute, one of 'due'",
        ),
        ({"deadline": "kind"}, "one of 'due'"),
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


def test_age_and_deadline_count_from_the_start_of_the_first_step():
    log = log_of(["AB", "A"])
    log = replace(log, step_starts=np.array([START - 48 * HOUR, "NaT", "NaT"], log.times.dtype))
    assert ages(log, START + 72 * HOUR).tolist() == [5, 2]
    assert days_left(log, "1w", START + 72 * HOUR).tolist() == [2, 5]


def test_a_reason_never_gives_the_later_value_of_a_field(tmp_path, monkeypatch):
    ward = np.random.default_rng(0).choice([None, None, "east", "west"], 600)
    after = {None: "H", "east": "CD", "west": "CP"}
    log = toy_log([f"A{'T' * (at % 3)}B{after[it]}Z" for at, it in enumerate(ward)], ward=ward)
    data = procinv.prepare(log, dir=tmp_path)
    run = procinv.train(data, outcome={"drip": "D"}, learner="boosting", report=False)
    assert run.record.known_after == {"ward": ("C",)}
    waiting = log.take(np.flatnonzero(ward == "east")[:3], np.ones(3, dtype=int))
    monkeypatch.setattr("procinv.operating.worklist.reasons._LEAST_EFFECT", -1)
    cases = run.worklist(waiting, sort="outcome:drip").cases
    assert [told[-1].split(",")[0] for told in cases["reasons"]] == ["'ward' is empty"] * 3
