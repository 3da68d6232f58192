"""Whole exports, simulated so that it is known when each column was written."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from branching_logs import branching_log, with_columns
from procinv.auditing.leakage.earlier import check_earlier
from procinv.auditing.leakage.search import find_leakage
from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.log import Attribute, Schema
from simulated_exports import loans, permits, read, tickets

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

DAY = np.timedelta64(24, "h")
READ_AFTER = {
    "resolved_at": ("Resolve",),
    "resolved_by": ("Resolve",),
    "hours_to_resolve": ("Resolve",),
    "made_sla": ("Resolve",),
    "closed_at": ("Close",),
    "closed_by": ("Close",),
    "reopen_count": (),
    "update_count": (),
}


@pytest.fixture(scope="module")
def running():
    return read(tickets(day=200))


@pytest.fixture(scope="module")
def finished():
    return read(tickets(day=400))


def leaks(examples, earlier=None):
    found = find_leakage(examples, earlier)
    return {name: it.hindsight.read_after for name, it in found.items() if it.hindsight.certain}


def queried(examples, earlier=None):
    return find_leakage(examples, earlier).keys() - leaks(examples, earlier).keys()


def test_a_ticket_system_with_open_tickets(running):
    by_open_tickets = {"close_code": ("Close",), "active": ("Close",), "state": ()}
    assert leaks(running) == READ_AFTER | by_open_tickets
    assert queried(running) == {"escalated"}


def test_with_closed_tickets_alone_flags_and_names_are_queried(finished):
    assert leaks(finished) == READ_AFTER
    assert queried(finished) == {"escalated", "is_major", "close_code"}


@pytest.mark.parametrize("unit", ["s", "min"])
def test_events_cut_at_a_date_show_in_the_dates_of_the_open_cases(unit):
    table = tickets(day=400)
    for name in ("time", "resolved_at", "closed_at"):
        table[name] = table[name].dt.floor(unit)
    table["refund"] = table["escalated"] * (table["hours_to_resolve"] % 1 + table["due_at"].dt.day)
    found = leaks(read(table[table["time"] < "2024-07-01"]))
    assert (found["refund"], found["closed_at"]) == (("Escalate",), ("Close",))


def test_a_flag_for_a_time_limit_by_priority_is_found_without_the_deadline(finished):
    found = find_leakage(replace(finished, log=finished.log.without(["due_at"])))["made_sla"]
    assert "'resolved_at', with a limit for each 'priority'" in found.reason
    assert found.hindsight.certain


def test_an_earlier_export_settles_every_question(finished, running):
    found = leaks(finished, running.log)
    assert (found["close_code"], found["escalated"]) == (("Close",), ("Escalate",))
    assert found.keys() == {*READ_AFTER, "close_code", "escalated", "active", "state"}
    assert queried(finished, running.log) == set()


def test_the_same_file_cut_short_clears_no_leak(finished):
    log = finished.log
    cut = log.take(np.arange(log.case_count), np.ones(log.case_count, dtype=np.int64))
    assert leaks(finished, cut) == READ_AFTER


def test_where_many_steps_lie_between_the_later_export_names_the_step(finished):
    then = finished.log.take(np.arange(50), np.ones(50, dtype=np.int64))
    then = replace(then, case_values=then.case_values.assign(closed_at=lambda it: it.due_at))
    assert leaks(finished, then)["closed_at"] == ("Close",)


def test_a_rare_column_is_not_cleared_by_the_cases_that_lack_it():
    now = read(permits())
    then = now.log.take(np.arange(50), np.ones(50, dtype=np.int64))
    then = replace(then, case_values=then.case_values.assign(total=0.0))
    assert "amount_6" in leaks(now, then)


def test_an_earlier_export_must_be_older_and_share_cases(finished, running):
    with pytest.raises(ProcinvError, match="is the later export"):
        check_earlier(running.log, finished.log)
    with pytest.raises(ProcinvError, match="no case in common"):
        check_earlier(finished.log, replace(running.log, case_ids=running.log.case_ids + "b"))


@pytest.mark.parametrize("named", [True, False])
def test_families_and_computed_columns_go_with_their_field(named):
    table = permits()
    names = {name: name if named else f"c{at}" for at, name in enumerate(table.columns[3:])}
    found = find_leakage(read(table.rename(columns=names)))
    found = {name: found[alias].hindsight for name, alias in names.items() if alias in found}
    assert [name for name in names if name not in found] == ["unit", "project", "budget"]
    assert all(hindsight.certain for hindsight in found.values())
    for name in ("total", "difference", "overspent", "claim_0"):
        assert found[name].steps == ("Submit claim", "Save claim")
    assert found["cost_type_0"].steps == ("Ask advance",)
    # A total grows with each claim, so the first one is too early to read it.
    assert {found[name].read_after for name in ("total", "task_1", "task_5", "amount_6")} == {()}


def test_open_cases_between_two_steps_tell_which_fills_the_field():
    found = leaks(read(loans(count=1500)))
    assert (found["contract"], found["paid"]) == (("Sign",), ("Pay out",))


def test_a_difference_goes_with_the_leak_that_fits_it_in_all_cases():
    found = find_leakage(read(loans(day=400)))
    steps = {name: evidence.hindsight.steps for name, evidence in found.items()}
    assert (steps["not_offered"], steps["not_paid"]) == (("Offer",), steps["paid"])
    assert steps["paid"] != ("Offer",)


def test_rare_members_of_an_unnumbered_family_may_be_zero_before_their_step():
    found = leaks(read(loans(day=400)))
    assert [found[name] for name in "abcdefg"] == [()] * 7
    assert "asked" not in found


def test_a_running_total_has_no_step_though_all_that_went_on_have_closed(finished, running):
    assert leaks(finished, running.log)["update_count"] == ()


def test_a_field_that_errs_on_one_side_only_is_queried_however_loose_the_fit():
    table, random = loans(day=400, count=2000), np.random.default_rng(0)
    cases = table.groupby("case")["activity"].agg(list)
    offers, codes = cases.map(lambda it: it.count("Offer")), random.choice(list("wxyz"), len(cases))
    draws = random.random(len(cases))
    is_rare = (offers > 0) & (random.random(len(cases)) < 0.01)
    appeals = table[table["case"].map(is_rare) & (table["activity"] == "Apply")]
    appeals = appeals.assign(activity="Appeal", time=appeals["time"] + pd.Timedelta(hours=1))
    filled = {
        "optional": (offers > 0) & (draws < 0.3),
        "needed": is_rare | (draws > 0.95),
        "patchy": draws < np.where(offers > 0, 0.3, 0.1),
    }
    table = pd.concat([table, appeals])[["case", "activity", "time"]]
    for name, where in filled.items():
        table[name] = table["case"].map(pd.Series(codes, cases.index).where(where))
    found = {name: it.hindsight for name, it in find_leakage(read(table)).items()}
    assert {name: (it.certain, it.steps) for name, it in found.items()} == {
        "optional": (False, ("Offer",)),
        "needed": (False, ("Appeal",)),
    }


def test_a_date_that_never_passes_the_export_is_no_plan():
    log = branching_log(800)
    dates = log.start_times + np.random.default_rng(0).uniform(5, 60, 800) * DAY
    happened = np.where(dates <= log.times.max(), dates, np.datetime64("NaT"))
    examples = Examples.from_log(with_columns(log, planned=dates, happened=happened))
    assert (leaks(examples), queried(examples)) == ({"happened": ()}, set())


def test_an_events_date_that_is_the_time_of_a_later_event_is_a_leak():
    log, random = branching_log(300), np.random.default_rng(0)
    waits = pd.Series(random.exponential(1e5, log.event_count)).groupby(log.case_of_event).cumsum()
    times = log.times + waits.to_numpy().astype("timedelta64[s]")
    later = np.minimum(np.arange(len(times)) + 2, log.offsets[1:][log.case_of_event] - 1)
    dates = {"signed_off": times[later], "due": times + random.choice([2, 5], len(times)) * DAY}
    values = pd.DataFrame({name: pd.to_datetime(it, utc=True) for name, it in dates.items()})
    schema = Schema(tuple(Attribute(name, "event", "date") for name in dates))
    examples = Examples.from_log(replace(log, times=times, event_values=values, schema=schema))
    assert leaks(examples) == {"signed_off": ()}
