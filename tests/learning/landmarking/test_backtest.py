"""Forecasts from now, their backtest and the backlog, on a process whose truth is known."""

import json
import sqlite3
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import procinv
from browsers import MARKUP
from claims import START, claims
from command_line import document
from procinv.core.examples import CaseState, Examples
from procinv.learning.evaluation.backtest import run_trial
from procinv.learning.evaluation.later_log import LaterLog
from procinv.learning.landmarking import fitting
from procinv.reporting.backtest import BacktestReport
from procinv.runs import backtesting, in_use
from toy_data import toy_log

AS_OF = START + pd.Timedelta(days=150)
WEEK = pd.Timedelta(weeks=1)
QUICK = {"method": "erm", "learner": "boosting", "settings": {"rounds": 10}}


@pytest.fixture(scope="module")
def events():
    return claims().replace({"team": {"north": MARKUP}})


@pytest.fixture(scope="module")
def cases(events):
    by_case = events.groupby("case")
    return by_case.agg(start=("time", "min"), end=("time", "max"), kind=("kind", "first"))


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("claims")


@pytest.fixture(scope="module")
def run(events, workspace):
    data = procinv.prepare(events, as_of=str(AS_OF), dir=workspace)
    outcomes = {"paid": "Pay", "escalated": "Escalate"}
    procinv.train(data, target=["remaining-time", "next-time"], outcome=outcomes, **QUICK)
    return procinv.load_run(dir=workspace)


def running(cases, moment):
    return cases[(cases.start <= moment) & (cases.end > moment)]


def test_each_origin_counts_what_the_log_shows(run, cases):
    found = run.evaluate().in_use
    assert (found.horizon_days, len(found.origins)) == (14, 4)
    for origin in found.origins:
        then = running(cases, pd.Timestamp(origin.as_of))
        done = (then.end <= pd.Timestamp(origin.as_of) + 2 * WEEK).sum()
        assert (origin.open, origin.done) == (len(then), done)
        assert origin.said_done == pytest.approx(done, rel=0.2)


def test_a_real_effect_is_better_than_the_plain_rules_and_a_coin_toss_is_not(run):
    scores = run.evaluate().in_use.targets
    assert scores["next-activity"].skill == scores["outcome:escalated"].skill == "better"
    assert scores["outcome:paid"].skill != "better"
    assert scores["outcome:paid"].mean_probability == pytest.approx(0.5, abs=0.06)


def test_the_printed_error_is_that_of_the_cases_that_are_running(run, cases):
    listed = run.worklist().cases.set_index("case")
    days = (cases.end[listed.index] - AS_OF) / pd.Timedelta(days=1)
    error = (listed.remaining_days.clip(upper=14) - days.clip(upper=14)).abs().mean()
    assert run.evaluate().in_use.targets["remaining-time"].mae_days == pytest.approx(error, rel=0.4)
    # It is Thursday, and checked claims are settled on Friday at noon.
    checked = listed[listed.last_activity == "Check"]
    assert checked.remaining_days.between(1, 2).all() and len(checked) > 10


def test_a_later_file_is_scored_on_the_cases_that_ran_after_training(run, events, cases):
    found = run.evaluate(events, as_of=str(AS_OF + 3 * WEEK)).in_use
    (origin,) = found.origins
    moment = pd.Timestamp(origin.as_of)
    listed = run.worklist(events, as_of=origin.as_of).cases.set_index("case")
    days = (cases.end[listed.index] - moment) / pd.Timedelta(days=1)
    error = (listed.remaining_days.clip(upper=14) - days.clip(upper=14)).abs().mean()
    assert moment > AS_OF and (origin.open, origin.done) == (len(days), (days <= 14).sum())
    assert found.targets["remaining-time"].mae_days == pytest.approx(error, abs=0.001)
    assert found.targets["outcome:escalated"].baseline > 0.5
    assert run.evaluate(events, as_of=str(AS_OF)).in_use is None


def test_the_next_event_never_comes_after_the_end(run, events):
    for table in (run.worklist().cases, run.predict(events, every_prefix=True)):
        for ending in ("", "_low", "_high"):
            assert (table[f"next_days{ending}"] <= table[f"remaining_days{ending}"]).all()


def test_nothing_after_an_origin_reaches_its_forecasts(events, tmp_path, monkeypatch):
    """In both backtests, for every case and target."""
    moment, said = START + pd.Timedelta(days=70), []

    def noting(now, *arguments):
        said.append(pd.DataFrame(now.columns(), now.whole.log.case_ids[now.cases]))
        return run_trial(now, *arguments)

    for module in (backtesting, in_use):
        monkeypatch.setattr(module, "run_trial", noting)
        monkeypatch.setattr(
            module, "choose_origins", lambda *_: (14, [moment.tz_localize(None).asm8])
        )
    later = events.time > moment
    begun_later = later.groupby(events.case).transform("all")
    changed = events.assign(
        time=events.time.mask(later, moment + 3 * (events.time - moment)),
        activity=events.activity.mask(later & (events.activity == "Pay"), "Settle"),
        kind=events.kind.mask(begun_later, "new"),
        team=events.team.mask(begun_later, "south"),
    )
    done = []
    for name, log in {"true": events, "changed": changed}.items():
        data = procinv.prepare(log, as_of="2024-04-20", dir=tmp_path / name)
        found = procinv.train(data, target="remaining-time", outcome={"paid": "Pay"}, **QUICK)
        done.append(found.backtest().origins[0].done)
    assert done[1] < done[0] and len(said) == 4 and len(said[0]) > 20
    for true, other in zip(said[:2], said[2:], strict=True):
        pd.testing.assert_frame_equal(true, other)


def test_a_case_that_is_only_guessed_open_or_ended_is_undecided():
    """Cases wait an hour after A and after B, and end at C."""
    log = toy_log(["ABC"] * 20 + ["A", "AB", "AB", "ABC"])
    states = [CaseState.KNOWN_ENDED] * 20
    states += [
        CaseState.STALLED,
        CaseState.GUESSED_OPEN,
        CaseState.KNOWN_OPEN,
        CaseState.KNOWN_ENDED,
    ]
    export = log.end_times.max() + np.timedelta64(30, "D")
    later = LaterLog(Examples.from_log(replace(log, exported_at=export), np.array(states)))
    origin = later.origin(np.arange(20, 24), log.start_times[-1], 14, np.full(4, 0.5))
    assert (origin.open, origin.said_done, origin.done, origin.undecided) == (4, 2, 1, 2)


def test_a_week_in_which_many_cases_stalled_does_not_score_the_backlog():
    log = toy_log(["ABC"] * 10 + ["AB"] * 5)
    start = log.start_times.min()
    days = np.repeat([1] * 5 + [8] * 10, log.lengths) * np.timedelta64(1, "D")
    log = replace(log, times=start + days, exported_at=start + np.timedelta64(22, "D"))
    states = np.array([CaseState.KNOWN_ENDED] * 10 + [CaseState.STALLED] * 5)
    assert LaterLog(Examples.from_log(log, states)).finished(start, 4).to_dict() == {1: 5, 3: 0}


def test_the_plain_rule_answers_where_the_model_is_worse(events, tmp_path, monkeypatch):
    trees = fitting._Question.trees

    def learning_the_opposite(question, *arguments):
        return trees(replace(question, yes=~question.yes), *arguments)

    def with_a_poor_next_activity(*arguments, backtest=in_use._backtest):
        found = backtest(*arguments)
        poor = replace(found.targets["next-activity"], skill="worse", baseline_name="last activity")
        return replace(found, targets=found.targets | {"next-activity": poor})

    monkeypatch.setattr(fitting._Question, "trees", learning_the_opposite)
    monkeypatch.setattr(in_use, "_backtest", with_a_poor_next_activity)
    procinv.train(procinv.prepare(events, as_of=str(AS_OF), dir=tmp_path), **QUICK)
    run = procinv.load_run(dir=tmp_path)
    score = run.evaluate().in_use.targets["remaining-time"]
    assert (score.skill, score.answered_by_baseline) == ("worse", True)
    listed = run.worklist(within="14d").cases
    assert listed.done_probability.mean() == pytest.approx(0.8, abs=0.1)
    # The model goes by the kind of claim, and a rule cannot.
    assert listed.groupby("last_activity").prediction.nunique().max() == 1
    assert (
        run.predict(events, every_prefix=True).groupby("last_activity").prediction.nunique().max()
        > 1
    )


def test_an_export_of_ended_cases_alone_had_running_ones_on_earlier_days(events, cases, tmp_path):
    data = procinv.prepare(
        events[events.case.isin(cases.index[::3])], open_cases="none", dir=tmp_path
    )
    origins = procinv.train(data, **QUICK).evaluate().in_use.origins
    were_running = [len(running(cases[::3], pd.Timestamp(origin.as_of))) for origin in origins]
    assert len(origins) == 4 and [origin.open for origin in origins] == were_running


def test_a_short_log_says_that_it_cannot_tell(tmp_path):
    data = procinv.prepare(claims(cases=400, days=15), as_of="2024-01-13", dir=tmp_path)
    run = procinv.train(data, target="remaining-time", **QUICK)
    for found in (run.evaluate().in_use, run.backtest()):
        assert not found.origins
        assert {(score.skill, score.reason.kind) for score in found.targets.values()} == {
            ("unknown", "no-backtest")
        }
    assert {"short-log", "too-few-ended"} & {warning.kind for warning in run.worklist().warnings}


@pytest.fixture(scope="module")
def applications(tmp_path_factory):
    """Refusals take 4 days and approvals 80, so the latest month has only refusals."""
    random = np.random.default_rng(0)
    starts, approved = np.sort(random.random(900)) * 360, random.random(900) < 0.5
    ends = starts + random.gamma(9, np.where(approved, 9, 0.5))
    table = pd.DataFrame({"case": np.arange(900), "month": (starts // 30).astype(int).astype(str)})
    events = pd.concat(
        table.assign(
            activity=activity, time=START + pd.to_timedelta(days, "D"), month="M" + table.month
        )
        for activity, days in (("File", starts), (np.where(approved, "Approve", "Refuse"), ends))
    )
    endings, folder = ["Approve", "Refuse"], tmp_path_factory.mktemp("applications")
    data = procinv.prepare(events, as_of="2024-12-26", end_activity=endings, dir=folder)
    return data, events[(events.month == "M11") & (events.activity == "File")], approved


@pytest.mark.parametrize("learner", ["boosting", "lstm"])
def test_the_next_activity_does_not_learn_that_new_cases_are_quick(applications, learner):
    data, newest, _ = applications
    run = procinv.train(data, method="erm", learner=learner, refit=True, report=False)
    said = run.predict(newest)
    refused = said.probability.where(said.prediction == "Refuse", 1 - said.probability)
    assert refused.mean() == pytest.approx(0.5, abs=0.15)


def test_an_outcome_keeps_its_level_beside_a_column_that_tracks_time(applications):
    data, newest, approved = applications
    run = procinv.train(data, outcome={"ok": "Approve"}, refit=True, report=False, **QUICK)
    assert run.evaluate().in_use is None
    assert run.predict(newest)["outcome:ok"].mean() == pytest.approx(0.5, abs=0.08)
    listed = run.worklist().cases
    came = approved[listed.case.astype(int)]
    assert listed["outcome:ok"].mean() == pytest.approx(came.mean(), abs=0.06)
    # By its last event alone, either could come next. A long wait settles it.
    assert set(listed.prediction[listed.idle_days > 20]) == {"Approve"}
    scores = run.report().to_dict()["in_use"]["targets"]
    assert scores["next-activity"]["accuracy"] > 0.8
    assert scores["remaining-time"].get("coverage") in (None, pytest.approx(0.8, abs=0.15))


def test_cases_of_minutes_are_backtested_in_office_hours(tmp_path):
    random = np.random.default_rng(0)
    starts = random.integers(0, 60, 1500) * 24 + random.uniform(8, 11, 1500)
    hours = np.stack([starts, starts + random.uniform(0.5, 2, 1500)], axis=1)
    events = pd.DataFrame({"case": np.arange(1500).repeat(2), "activity": ["Call", "End"] * 1500})
    events["time"] = START + pd.to_timedelta(hours.ravel(), "h")
    data = procinv.prepare(events, as_of=str(START + pd.Timedelta("59D 10:30:00")), dir=tmp_path)
    run = procinv.train(data, **QUICK)
    origins = run.evaluate().in_use.origins
    assert len(origins) == 4
    for origin in origins:
        hour = (pd.Timestamp(origin.as_of) - START) / pd.Timedelta(hours=1)
        assert origin.open == ((hours[:, 0] <= hour) & (hour < hours[:, 1])).sum() > 0
    weeks = run.backlog().weeks
    assert (weeks.open_high < 2 * weeks.open).all()


def test_the_backlog_agrees_with_the_worklist_and_with_what_came(run, cases):
    found, listed = run.backlog(by="team"), run.worklist(within="7d").cases
    weeks = found.weeks
    assert found.open == len(listed) == len(running(cases, AS_OF))
    assert weeks.until.tolist() == [AS_OF + week * WEEK for week in range(1, 5)]
    assert (
        weeks.started.tolist()
        == [(cases.start > AS_OF - 4 * WEEK)[cases.start <= AS_OF].sum() / 4] * 4
    )
    assert 0 < weeks.finished[0] - listed.done_probability.sum() < weeks.started[0]
    grown = found.open + (weeks.started - weeks.finished).cumsum()
    assert weeks.open.tolist() == pytest.approx(grown.tolist(), abs=0.05)
    came = cases.end.between(AS_OF, AS_OF + 4 * WEEK).sum()
    assert weeks.finished.sum() == pytest.approx(came, rel=0.15)
    assert (weeks.finished_low <= weeks.finished).all() and (weeks.open <= weeks.open_high).all()
    teams = found.totals["team"]
    assert teams.value.nunique(dropna=False) == 3
    summed = teams.groupby("until")[["started", "finished", "open"]].sum().to_numpy()
    assert summed == pytest.approx(weeks[["started", "finished", "open"]].to_numpy(), abs=0.03)
    assert found.to_frame().to_sql("backlog", sqlite3.connect(":memory:")) == 16


def test_a_quick_teams_backlog_does_not_grow_at_the_pace_of_a_slow_one(tmp_path):
    """Each team gets two cases a day, so one holds 2 at any time and the other 40."""
    rows = [
        (number, activity, start + pd.Timedelta(days=days * done), days)
        for number, start in enumerate(pd.date_range(START, periods=480, freq="6h"))
        for days in [(1, 20)[number % 2]]
        for done, activity in enumerate(["Open", "Close"])
    ]
    log = pd.DataFrame(rows, columns=["case", "activity", "time", "team"])
    data = procinv.prepare(log, as_of=str(START + 16 * WEEK), by="team", dir=tmp_path)
    teams = procinv.train(data, report=False, **QUICK).backlog().totals["team"]
    assert teams.groupby("value").open.last().tolist() == pytest.approx([2, 40], abs=4)


def test_a_teams_backlog_allows_for_handovers_and_for_its_own_swings(tmp_path):
    """The desk holds each of four cases a day for two days. One of the other teams then holds it
    for five: north every second case, and east or west the rest, by turns of three weeks."""
    rows = [
        (number, activity, start + pd.Timedelta(days=days), team if days else "desk")
        for number, start in enumerate(pd.date_range(START, periods=480, freq="6h"))
        for team in ["north" if number % 2 else ("east", "west")[number // 84 % 2]]
        for activity, days in [("Open", 0), ("Assign", 2), ("Close", 7)]
    ]
    log = pd.DataFrame(rows, columns=["case", "activity", "time", "team"])
    data = procinv.prepare(log, as_of=str(START + 16 * WEEK), by="team", dir=tmp_path)
    totals = procinv.train(data, report=False, **QUICK).backlog().totals["team"]
    last = totals.groupby("value").last()
    assert last.finished[["desk", "north"]].tolist() == pytest.approx([0, 14], abs=1.5)
    assert last.open[["desk", "north"]].tolist() == pytest.approx([8, 10], abs=2)
    widths = last.finished_high - last.finished_low
    assert widths["east"] > widths["north"]


def test_the_commands_give_their_documents_and_pages(run, workspace, tmp_path):
    backlog = document("backlog", "--weeks", "2", "--dir", workspace)
    assert backlog == json.loads(json.dumps(run.backlog(weeks=2).to_dict()))
    assert backlog["weeks"][1]["until"] == "2024-06-13T00:00:00Z"
    page = tmp_path / "backtest.html"
    found = document(
        "backtest", "--origins", "1", "--horizon", "7d", "--html", page, "--dir", workspace
    )
    assert [origin["as_of"] for origin in found["origins"]] == ["2024-05-23T00:00:00Z"]
    assert list(found["targets"]) == list(run.evaluate().in_use.targets)
    assert [week["week"] for week in found["backlog"]] == [1]
    assert "2024-05-23" in page.read_text()


@pytest.mark.parametrize(
    ("method", "options"),
    [("backlog", {"weeks": 0}), ("backtest", {"origins": 0}), ("backtest", {"horizon": "soon"})],
)
def test_a_number_that_cannot_be_meant_is_refused(run, method, options):
    with pytest.raises(procinv.ProcinvError, match=f"`{next(iter(options))}`"):
        getattr(run, method)(**options)


def test_the_pages_hold_in_a_browser(run, checked):
    assert MARKUP in checked(run.backlog(by="team").to_html()).inner_text("main")
    report = BacktestReport(MARKUP, MARKUP, run.record, run.evaluate().in_use)
    assert checked(report.to_html()).locator("circle").count() == 8


def test_a_file_of_a_few_days_gets_no_backlog(run, events):
    with pytest.raises(procinv.ProcinvError, match="less than a week"):
        run.backlog(events, as_of="2024-01-06")


def test_a_report_makes_up_for_a_backtest_that_training_skipped(events, tmp_path):
    data = procinv.prepare(events, as_of="2024-02-20", dir=tmp_path)
    later = procinv.train(data, report=False, **QUICK).report().to_dict()["in_use"]
    at_once = procinv.train(data, **QUICK).report().to_dict()["in_use"]
    for score in at_once["targets"].values():  # a stored run's models go on answering
        score["answered_by_baseline"] = False
    assert later["origins"] and later == at_once


def test_an_open_case_gets_a_next_step_whose_chance_allows_for_its_having_ended(tmp_path):
    """After `Answer`, six cases in ten are reopened within 30 days, and the others have ended."""
    random = np.random.default_rng(0)
    starts, reopened = random.random(900) * 360, np.flatnonzero(random.random(900) < 0.6)
    again = starts[reopened] + 1 + 30 * random.random(len(reopened))
    steps = [("Ask", np.arange(900), starts), ("Answer", np.arange(900), starts + 1)]
    events = pd.concat(
        pd.DataFrame({"case": case, "activity": name, "time": START + pd.to_timedelta(days, "D")})
        for name, case, days in [*steps, ("Reopen", reopened, again)]
    )
    run = procinv.train(procinv.prepare(events, as_of="2024-12-01", dir=tmp_path), **QUICK)
    answered = run.worklist().cases.query("last_activity == 'Answer'")
    assert set(answered.prediction) == {"Reopen"} and len(answered) > 10
    assert answered.probability.mean() == pytest.approx(0.6, abs=0.15)
    assert run.evaluate().in_use.targets["next-activity"].accuracy == 1
