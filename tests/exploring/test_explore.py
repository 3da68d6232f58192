from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import procinv
from command_line import call, document
from procinv.exploring.steps import steps_of
from procinv.reporting.process_map import process_maps
from procinv_datasets.simulator import simulate_purchasing
from small_logs import HOUR, START, log_of

DAY = pd.Timedelta(days=1)


def orders(cases=800, seed=0, days=300):
    """Site C takes twice as long to approve. Its `region` is mostly north, which does nothing."""
    random = np.random.default_rng(seed)
    site = random.choice(list("ABCD"), cases)
    waits = random.lognormal(1.5, 0.5, (2, cases)) * [np.ones(cases), np.where(site == "C", 2.5, 1)]
    times = np.cumsum([random.uniform(0, days, cases), *waits], axis=0)
    values = {
        "case": np.arange(cases),
        "site": site,
        "region": np.where((site == "C") ^ (random.random(cases) < 0.15), "north", "south"),
        "amount": random.lognormal(6, 1, cases).round(),
    }
    steps = zip(("Create", "Check", "Approve"), times, strict=True)
    frames = (
        values | {"activity": name, "time": START + DAY * pd.Series(at)} for name, at in steps
    )
    return pd.concat(map(pd.DataFrame, frames), ignore_index=True)


def case_days(events):
    return events.groupby("case")["time"].transform(lambda times: times.max() - times.min()) / DAY


def test_the_steps_of_a_closed_log_are_those_of_pm4py():
    from pm4py.algo.discovery.dfg.adapters.pandas.df_statistics import get_dfg_graph

    log = simulate_purchasing(cases=200)
    events = pd.DataFrame(
        {
            "case:concept:name": log.case_ids[log.case_of_event],
            "concept:name": np.asarray(log.activities),
            "time:timestamp": log.times,
        }
    )
    counts, times = get_dfg_graph(events, measure="both", perf_aggregation_key="all")
    steps = procinv.explore(log, open_cases="none").to_frame().set_index(["from", "to"])
    assert steps["count"].to_dict() == counts
    for ours, theirs in (("median_days", "median"), ("total_days", "sum")):
        expected = {pair: seconds[theirs] / 86400 for pair, seconds in times.items()}
        assert steps[ours].to_dict() == pytest.approx(expected)


def test_medians_allow_for_the_cases_that_are_still_open():
    events = orders(3000, days=25)
    found = procinv.explore(events, as_of="2024-01-26", end_activity=["Approve"])
    times = events.pivot(index="case", columns="activity", values="time")
    waits, seen = (times["Approve"] - times["Check"]) / DAY, times <= pd.Timestamp("2024-01-26")
    assert waits[seen["Approve"]].median() < 0.85 * waits.median()
    step = found.steps.set_index("to").loc["Approve"]
    assert step["median_days"] == pytest.approx(waits.median(), rel=0.07)
    assert found.median_days == pytest.approx(case_days(events).median(), rel=0.05)
    waiting = found.waiting.set_index("activity")["cases"]
    assert waiting["Check"] == (seen["Check"] & ~seen["Approve"]).sum()


def test_waits_that_outlast_all_finished_ones_count_too():
    log = log_of(["AB"] * 7 + ["A"] * 4, starts=np.zeros(11, dtype=int))
    log.times[1:14:2] += np.arange(7) * HOUR
    found = procinv.explore(log, as_of="2024-02-01", end_activity=["B"])
    assert [found.median_days, *found.steps["median_days"]] == pytest.approx([6 / 24] * 2)


def test_working_is_told_from_waiting_by_start_times_or_by_transitions():
    log = log_of(["AB"] * 2)
    timed = replace(log, step_starts=log.times - np.timedelta64(15, "m"))
    (step,) = steps_of(timed, np.zeros(2, bool)).to_dict("records")
    assert (24 * step["working_days"], 24 * step["waiting_days"]) == pytest.approx((0.5, 1.5))
    names = ["A", "B", "C", "B", "D"]
    transitions = ["complete", "start", "complete", "complete", "complete"]
    events = pd.DataFrame({"activity": names, "lifecycle:transition": transitions, "case": 1})
    steps = procinv.explore(events.assign(time=START + np.arange(5) * HOUR)).steps
    assert set(steps.query("working_days > 0")["to"]) == {"C+complete", "B+complete"}


def test_the_planted_cause_is_the_only_driver_and_has_its_true_medians():
    events = orders()
    (driver,) = procinv.explore(events, open_cases="none").drivers
    slow = events["site"] == "C"
    assert (driver.attribute, driver.condition, driver.cases) == (
        "site",
        "site = C",
        slow.sum() / 3,
    )
    assert driver.median_days == pytest.approx(case_days(events)[slow].median())
    assert driver.other_median_days == pytest.approx(case_days(events)[~slow].median())


def test_a_number_is_cut_near_the_threshold_that_matters():
    events = orders().drop(columns="region")
    events["weight"] = events["amount"] % 100 + np.where(events.pop("site") == "C", 500, 400)
    (driver,) = procinv.explore(events).drivers
    assert driver.condition.startswith("weight ≥ ")
    assert float(driver.condition.split()[-1]) == pytest.approx(500, abs=10)


def test_what_is_written_at_the_end_is_no_driver():
    events = orders()
    days, last = case_days(events), events["activity"] == "Approve"
    found = procinv.explore(
        events.assign(
            days_taken=days.round(),
            in_time=np.where(days < 12, "yes", "no"),
            remark=pd.Series(np.where(days > 15, "late", "fine")).where(last),
        )
    )
    assert [driver.attribute for driver in found.drivers] == ["site"]
    assert {"days_taken", "in_time", "remark"} <= set(found.left_out)


def test_shuffled_attributes_give_no_driver():
    events = orders(400)
    for seed in range(5):
        shuffled = orders(400, seed + 1).assign(time=events["time"])
        assert procinv.explore(shuffled).drivers == ()


def test_variants_count_the_ended_cases():
    found = procinv.explore(log_of(["ABC"] * 3 + ["AC"] * 5 + ["AB"]), end_activity=["C"])
    assert found.variants == [
        {"activities": ["A", "C"], "cases": 5, "share": 5 / 8, "median_days": 1 / 24},
        {"activities": ["A", "B", "C"], "cases": 3, "share": 3 / 8, "median_days": 2 / 24},
    ]


def test_each_map_of_a_tangled_process_is_bounded_and_leads_from_start_to_end():
    random, names = np.random.default_rng(0), [chr(256 + number) for number in range(200)]
    places = (np.unique(random.integers(0, 200, 40)) for _ in range(60))
    log = log_of(["".join(names[at] for at in trace) for trace in places])
    maps = list(process_maps(log, np.zeros(60, bool), str))
    assert [len(each.boxes) - 2 for each in maps] == [8, 16, 30, 60]
    for each in maps:
        start, end = len(each.boxes) - 2, len(each.boxes) - 1
        assert len(each.arrows) <= 4 * start
        assert {arrow["target"] for arrow in each.arrows} == {*range(start), end}
        assert {arrow["source"] for arrow in each.arrows} == {*range(start), start}


@pytest.mark.parametrize(
    "log",
    [
        log_of(["A"]),
        log_of(["A"] * 50),
        log_of(["AB", "AAB", "B"] * 20, timed=False),
        replace(log_of(["AB"] * 50), times=np.full(100, START)),
        replace(
            log_of(["AB"] * 50), times=np.where(np.arange(100) % 2, START, np.datetime64("NaT"))
        ),
    ],
    ids=["one event", "no steps", "no times", "one moment", "half the times"],
)
def test_a_log_that_shows_little_still_gives_a_map(log):
    found = procinv.explore(log)
    assert (
        sum(step["count"] for step in found.to_dict()["steps"]) == log.event_count - log.case_count
    )
    assert "<foreignObject" in found.to_html()


def test_the_command_needs_no_workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    orders().to_csv("orders.csv", index=False)
    assert "site = C" in call("explore", "orders.csv", "--html", "map.html").stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["map.html", "orders.csv"]
    found = document("explore", "orders.csv", "--ignore", "site")
    assert [driver["condition"] for driver in found["drivers"]] == ["region = north"]
    assert {"from": "Check", "to": "Approve", "count": 800}.items() <= found["steps"][0].items()


def test_two_slow_teams_are_listed_once_each_and_one_in_question_is_named():
    random = np.random.default_rng(0)
    team = random.integers(8, size=800)
    routes = ["A" + "B" * count + "C" for count in random.poisson(np.where(team < 4, 6, 1))]
    log = log_of(routes, case_values={"team": [f"T{number // 2 % 4}" for number in team]})
    conditions = [driver.condition for driver in procinv.explore(log).drivers]
    assert sorted(conditions) == ["team = T0", "team = T1"]
    log = log_of(routes, case_values={"team": [f"T{number}" for number in team]})
    assert "'team'" in procinv.explore(log).notes[-1]
    assert procinv.explore(log, known_in_time=["team"]).drivers
