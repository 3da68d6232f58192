from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import procinv
from command_line import call, document
from procinv.preparation.open_cases import learn_endings, still_open
from procinv.reporting.changes import report_changes
from procinv_datasets.planting import shuffle_start_times
from small_logs import HOUR, START, log_of


def drawn(*periods, seed=0):
    """Traces, period by period: so many cases, drawn from variants with these shares."""
    random = np.random.default_rng(seed)
    return [
        str(trace)
        for cases, shares in periods
        for trace in random.choice(list(shares), cases, p=list(shares.values()))
    ]


def places(log):
    return [change.cases_before for change in report_changes(log).changes]


def exported(log, share):
    """The log as it stood when that share of its cases had started, and which cases go on."""
    moment = np.sort(log.start_times)[int(share * log.case_count)]
    lengths = np.add.reduceat(log.times <= moment, log.offsets[:-1], dtype=np.int64)
    cases = np.flatnonzero(lengths)
    return log.take(cases, lengths[cases]), lengths[cases] < log.lengths[cases]


def slow_log(traces):
    """A case starts every hour, and S takes some 300 of them."""
    log = log_of(traces, starts=np.arange(len(traces)))
    waits = np.random.default_rng(0).gamma(4, 75, log.event_count) * (log.activities == "S")
    waited = pd.Series(waits.astype(int)).groupby(log.case_of_event).cumsum().to_numpy()
    return replace(log, times=log.times + waited * HOUR)


def test_a_step_that_ends_is_dated_and_told_with_its_rates():
    report = report_changes(log_of(["APC", "AC"] * 150 + ["AC"] * 200))
    (change,) = report.changes
    assert (change.cases_before, change.when) == (299, "26 Oct 2024")
    assert change.time == "2024-10-26T00:00:00Z"
    assert change.summary == (
        "'P' no longer occurs (before: 50% of cases), and 'C' directly follows 'A' in 100% of "
        "cases, up from 50%."
    )
    rates = {it.what: (round(it.before, 2), it.after) for it in change.differences}
    assert rates == {"P": (0.5, 0), "A → P": (0.5, 0), "P → C": (0.5, 0), "A → C": (0.5, 1)}
    frame = report.to_frame().set_index("what")
    assert (frame["after"]["A → C"], str(frame["time"]["P"])) == (1, "2024-10-26 00:00:00+00:00")


@pytest.mark.parametrize(
    "changed",
    [
        pytest.param({"ACBD": 0.6, "AED": 0.4}, id="order"),
        pytest.param({"ABCD": 0.25, "AED": 0.75}, id="frequency"),
        pytest.param({"ABCD": 0.3, "ABCBCD": 0.3, "AED": 0.4}, id="loop"),
        pytest.param({"ABCD": 0.6, "AED": 0.32, "AEND": 0.08}, id="rare new step"),
    ],
)
def test_a_change_that_is_later_undone_is_found_at_both_ends(changed):
    usual = {"ABCD": 0.6, "AED": 0.4}
    log = log_of(drawn((1500, usual), (800, changed), (1700, usual)))
    assert places(log) == pytest.approx([1500, 2300], abs=40)


def test_a_change_that_sets_in_gradually_is_one_change():
    log = log_of(["ABC"] * 2000 + ["AC", "ABC", "ABC", "ABC"] * 20 + ["AC"] * 2000)
    assert places(log) == [2080]


def test_chance_and_slight_shifts_are_no_change():
    variants = {f"A{first}{second}Z": 1 / 36 for first in "BCDEFG" for second in "BCDEFG"}
    assert not any(places(log_of(drawn((400, variants), seed=seed))) for seed in range(20))
    slight = drawn((10_000, {"AB": 0.5, "AC": 0.5}), (10_000, {"AB": 0.56, "AC": 0.44}))
    assert places(log_of(slight)) == []


def test_work_that_comes_in_batches_is_no_change():
    shares = np.random.default_rng(0).uniform(0.2, 0.8, 50)
    assert places(log_of(drawn(*((200, {"AB": it, "AC": 1 - it}) for it in shares)))) == []


def test_the_end_of_an_export_is_no_change():
    export, going_on = exported(slow_log(drawn((3000, {"ASP": 0.7, "AR": 0.3}))), 0.7)
    assert going_on.sum() > 150
    for log in (export, export.take(np.flatnonzero(~going_on))):
        report = report_changes(log)
        assert report.changes == ()
        assert "had too little time" in report.notes[-1]


def test_the_start_of_an_export_is_no_change():
    log = slow_log(drawn((3000, {"ASP": 0.7, "AR": 0.3})))
    window = log.only(log.times >= log.start_times[1500])
    assert np.sum(window.activities[window.offsets[:-1]] == "S") > 150
    assert places(window) == []


def with_waits(factor, cases=1500, seed=0):
    """A case starts every hour. B to C takes some 100, times `factor` of the hours of A and B."""
    random, hours = np.random.default_rng(seed), np.arange(cases)
    at_b = hours + 150 * random.lognormal(0, 0.3, cases)
    at_c = at_b + 100 * factor(hours, at_b) * random.lognormal(0, 0.6, cases)
    times = START + np.column_stack([hours, at_b, at_c]).ravel() * np.timedelta64(3600, "s")
    return replace(log_of(["ABC"] * cases), times=times)


@pytest.mark.parametrize("factor", [2, 0.5])
def test_a_step_that_becomes_slower_or_quicker_is_dated_with_its_medians(factor):
    log, _ = exported(with_waits(lambda start, _: np.where(start >= 600, factor, 1)), 0.99)
    (change,) = report_changes(log).changes
    (step,) = change.differences
    assert change.cases_before == pytest.approx(600, abs=30)
    assert step.activities == ("B", "C")
    assert (step.days_before, step.days_after) == pytest.approx((4.2, 4.2 * factor), rel=0.15)


def test_a_step_that_slows_down_for_old_and_new_cases_alike_is_dated_by_the_calendar():
    log = with_waits(lambda _, begun: np.where(begun >= 900, 3, 1))
    assert places(log) == pytest.approx([900], abs=15)


def test_steady_waits_are_no_change_however_the_export_is_cut():
    for seed in range(5):
        log = with_waits(lambda *_: 1, seed=seed)
        export, going_on = exported(log, 0.8)
        for version in (log, export, export.take(np.flatnonzero(~going_on))):
            assert places(version) == []


def test_a_new_early_step_is_found_among_cases_that_still_run():
    export, going_on = exported(slow_log(["ASP"] * 1800 + ["ANSP"] * 400), 0.9)
    assert (still_open(export, learn_endings(export)) == going_on).all()
    assert places(export) == [1800]


def test_cases_count_by_their_start_and_those_without_times_are_left_out():
    log = log_of(["AC"] * 100 + ["ABC"] * 61, starts=-24 * np.arange(161))
    log.times[-3:] = np.datetime64("NaT")
    report = report_changes(log)
    assert [change.cases_before for change in report.changes] == [60]
    assert "1 case" in report.notes[1]


def test_a_log_without_times_is_taken_in_the_order_of_the_file():
    (change,) = report_changes(log_of(["AC"] * 100 + ["ABC"] * 60, timed=False)).changes
    assert (change.time, change.cases_before, change.when) == (None, 100, "case 101")


@pytest.mark.parametrize("traces", [["A"], ["AB"] * 10 + ["AC"] * 10])
def test_a_small_log_is_told_that_it_is_too_small(traces):
    report = report_changes(log_of(traces))
    assert "too few cases" in report.headline
    assert report.headline in report.to_html()


def test_a_clear_change_is_found_in_a_hundred_cases():
    assert places(log_of(["ABC"] * 62 + ["AC"] * 38)) == [62]


@given(st.integers(0, 10_000), st.integers(1, 300), st.sampled_from([1, 3, 40, 5000]))
def test_any_log_gives_a_page_and_parts_no_cases_that_start_together(seed, cases, moments):
    random = np.random.default_rng(seed)
    starts = np.sort(random.integers(0, moments, cases))
    traces = ["AB"[: 1 + (at < cases // 2)] + "C" * random.integers(0, 3) for at in range(cases)]
    log = log_of(traces, starts=starts)
    log.times[random.random(log.event_count) < random.choice([0, 0.3, 1])] = np.datetime64("NaT")
    report = report_changes(log)
    for change in report.changes:
        assert change.time is None or change.cases_before == np.sum(log.start_times < change.moment)
        assert change.when in report.to_html()


def test_the_command_needs_no_workspace_and_fails_on_a_change(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    log = log_of(["ABC"] * 120 + ["AC"] * 80)
    events = {"case": log.case_ids[log.case_of_event], "activity": log.activities}
    pd.DataFrame(events | {"time": log.times}).to_csv("log.csv", index=False)
    shown = call("changes", "log.csv", "--html", "page.html", "--fail-on", "changed", status=3)
    assert "The process changed once, around 30 Apr 2024." in shown.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["log.csv", "page.html"]
    (change,) = document("changes", "log.csv")["changes"]
    assert (change["time"], change["cases_before"]) == ("2024-04-30T00:00:00Z", 120)
    assert change["differences"][0] == {"what": "B", "before": 1, "after": 0, "activities": ["B"]}


@pytest.mark.real_data
def test_the_end_of_the_pre_approvers_is_dated_to_new_year(real_data):
    log = procinv.read_log(real_data / "logs" / "bpic2020_prepaid.xes.gz", reader="stream")
    changes = procinv.changes(log).changes
    assert len(changes) <= 6
    (ended,) = [it for it in changes if "PRE_APPROVER' no longer occurs" in it.summary]
    assert "2017-12-15" < ended.time < "2018-01-15"
    assert places(shuffle_start_times(log)) == []
