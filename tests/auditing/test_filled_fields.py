"""Fields that a step fills in, and flags that it sets."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from branching_logs import branching_log, with_columns
from procinv.auditing.leakage.search import find_leakage
from procinv.core.examples import CaseState, Examples
from procinv.core.hindsight import Hindsight
from procinv.core.log import Attribute, Schema
from procinv_datasets.assembly import with_attributes
from procinv_datasets.planting import contains
from small_logs import log_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

CASES = 800
RANDOM = np.random.default_rng(1)
AMOUNTS = RANDOM.lognormal(5, 1, CASES).round(2)
CODES = RANDOM.choice(["repaired", "replaced", "refunded"], CASES)
NUMBERS = np.char.add("R-", np.arange(CASES).astype(str))
CHANCES = RANDOM.random(CASES)
LOG = branching_log(CASES)
HAS_X = contains(LOG, "X")


def found_in(log, is_open=None):
    found = find_leakage(Examples.from_log(log, is_open))
    return {name: evidence.hindsight for name, evidence in found.items()}


def certain_in(log, is_open=None):
    return {name for name, found in found_in(log, is_open).items() if found.certain}


@pytest.mark.parametrize(
    ("values", "before", "blank"),
    [
        (AMOUNTS, np.nan, None),
        (AMOUNTS, 0.0, 0.0),
        (AMOUNTS, -1.0, -1.0),
        (CODES, "UNKNOWN", "UNKNOWN"),
        (NUMBERS, "offen", "offen"),
        (NUMBERS[np.arange(CASES) % 4], "keiner", "keiner"),
    ],
)
def test_a_field_that_a_step_fills_in_is_found_through_noise(values, before, blank):
    log = with_columns(LOG, a=np.where(HAS_X ^ (CHANCES < 0.03), values, before))
    assert found_in(log) == {"a": Hindsight(True, ("X",), blank)}


def test_the_reason_gives_both_rates():
    log = with_columns(LOG, a=np.where(HAS_X, AMOUNTS, 0))
    assert find_leakage(Examples.from_log(log))["a"].reason == (
        "It is other than 0 in 100% of the cases with 'X' and in 0% of the others, "
        "so it is filled in by that step."
    )


def test_any_of_a_few_activities_may_fill_it_in():
    log = with_columns(LOG, a=np.where(contains(LOG, "G"), np.nan, AMOUNTS))
    assert set(found_in(log)["a"].steps) == {"E", "F"}


def test_of_activities_that_go_together_the_first_is_named_and_the_last_is_awaited():
    traces, amounts = np.where(HAS_X, "AZPAE", "ABE"), np.where(HAS_X, AMOUNTS, 0)
    found = found_in(with_columns(log_of(traces.tolist()), a=amounts))["a"]
    assert (found.steps, found.read_after) == (("Z",), ("P",))
    traces[np.flatnonzero(HAS_X)[:3]] = "AZ"
    assert found_in(with_columns(log_of(traces.tolist()), a=amounts))["a"].read_after == ("Z",)


def test_a_flag_that_the_file_dates_by_an_activity_raises_no_question():
    is_late = CHANCES < 0.05
    traces = np.char.add(np.where(is_late, "BA", "AB"), np.where(HAS_X, "XE", "E"))
    log = with_columns(log_of(traces.tolist()), a=HAS_X)
    assert not found_in(log)["a"].certain
    assert found_in(replace(log, known_from={"a": 1 * is_late})) == {}


def test_a_field_is_never_read_if_cases_have_several_of_the_steps_that_may_fill_it_in():
    traces = np.where(HAS_X, np.array(["APE", "AQE", "APQE"])[np.arange(CASES) % 3], "AE")
    found = found_in(with_columns(log_of(traces.tolist()), a=np.where(HAS_X, AMOUNTS, 0)))["a"]
    assert (found.certain, set(found.steps), found.read_after) == (True, {"P", "Q"}, ())


def test_a_count_that_is_never_below_the_number_of_later_events_is_a_question():
    counts = 1.0 * LOG.lengths + np.random.default_rng(0).geometric(0.4, (2, CASES))
    found = found_in(with_columns(LOG, updates=counts[0] - 2, items=counts[1] - 3))
    assert {name: hindsight.certain for name, hindsight in found.items()} == {"updates": False}


def test_an_optional_field_is_found_by_never_being_filled_without_its_step():
    log = with_columns(LOG, a=np.where(HAS_X & (CHANCES < 0.5), AMOUNTS, np.nan))
    assert found_in(log) == {"a": Hindsight(True, ("X",))}


def test_honest_fields_that_decide_the_step_are_no_leaks():
    log = with_columns(
        log_of(np.where(HAS_X, "ABXE", "ABE").tolist()),
        two=np.where(HAS_X, "goods", "service"),
        four=np.where(HAS_X, CODES, "consigned"),
        size=np.where(HAS_X, 5000 + AMOUNTS, AMOUNTS),
        patchy=np.where(np.where(HAS_X, 0.15, 0.75) > CHANCES, np.nan, AMOUNTS),
    )
    assert certain_in(log) == set()


def test_a_choice_of_branch_is_queried_only_if_it_settles_how_the_case_ends():
    sizes = np.where(HAS_X, "large", "small")
    assert found_in(with_columns(LOG, a=sizes)) == {}
    decided = log_of(np.where(HAS_X, "ABX", "ABY").tolist())
    assert not found_in(with_columns(decided, a=sizes))["a"].certain


def test_a_field_whose_values_pick_a_later_branch_is_read_from_its_step():
    east = CHANCES < 0.5
    log = log_of(np.where(HAS_X, np.where(east, "AXCD", "AXCP"), "AE").tolist())
    wards = pd.Categorical(np.where(HAS_X, np.where(east, "east", "west"), None))
    found = found_in(with_attributes(log, {"a": wards}))
    assert found == {"a": Hindsight(True, ("X",), last_step="C")}


def test_the_last_activity_is_found_where_nearly_all_cases_end_alike():
    endings = np.where(CHANCES < 0.01, "Z", "E")
    assert certain_in(with_columns(log_of(np.char.add("AB", endings)), a=endings)) == {"a"}


def test_an_amount_that_calls_for_one_more_step_is_not_queried():
    log = log_of(np.where(AMOUNTS > 150, "ABXE", "ABE").tolist())
    assert found_in(with_columns(log, a=AMOUNTS)) == {}


def test_a_field_of_the_first_activity_or_recorded_with_its_step_is_in_time():
    values = np.where(HAS_X, AMOUNTS, np.nan)
    assert found_in(with_columns(log_of(np.where(HAS_X, "PQE", "AE").tolist()), a=values)) == {}
    recorded = np.where(HAS_X, 2, LOG.lengths)
    assert found_in(replace(with_columns(LOG, a=values), known_from={"a": recorded})) == {}


def test_a_field_on_the_first_event_is_judged_like_one_of_the_case():
    values = np.full(LOG.event_count, np.nan)
    values[LOG.offsets[:-1]] = np.where(HAS_X, AMOUNTS, np.nan)
    values[LOG.offsets[1:20] - 1] = 1  # so a reader leaves it on the events
    schema = Schema((Attribute("a", "event", "number"),))
    log = replace(LOG, event_values=pd.DataFrame({"a": values}), schema=schema)
    assert found_in(log) == {"a": Hindsight(True, ("X",))}


def test_a_field_that_arrived_with_a_new_activity_is_only_queried():
    is_new = np.arange(CASES) > 500
    log = log_of(np.where(is_new, "ANE", "AE").tolist())
    assert not found_in(with_columns(log, a=np.where(is_new, AMOUNTS, np.nan)))["a"].certain


def test_a_field_that_the_system_gained_later_is_judged_on_the_cases_since():
    log = branching_log(CASES, share_of_x=0.9)
    filled = contains(log, "X") & (np.arange(CASES) > 500)
    assert found_in(with_columns(log, a=np.where(filled, AMOUNTS, np.nan)))["a"].steps == ("X",)


def test_a_duration_that_is_zero_without_a_second_event_is_never_read():
    traces = ["A" if chance < 0.2 else "AB" + "C" * int(chance * 20) for chance in CHANCES]
    log = log_of(traces)
    found = found_in(with_columns(log, a=(log.lengths - 1) * 0.37))["a"]
    assert (found.certain, found.read_after) == (True, ())


class TestWithOpenCases:
    is_open = CHANCES < 0.1
    log = LOG.take(np.arange(CASES), np.where(is_open, 2, LOG.lengths))

    def test_a_flag_that_the_step_sets_is_told_from_one_set_in_advance(self):
        log = with_columns(self.log, by_step=contains(self.log, "X"), in_advance=HAS_X)
        assert found_in(log, self.is_open) == {"by_step": Hindsight(True, ("X",), False)}

    def test_a_field_that_waiting_cases_hold_is_only_queried(self):
        log = with_columns(self.log, a=np.where(HAS_X, AMOUNTS, 0))
        assert found_in(log, self.is_open) == {"a": Hindsight(False, ("X",), 0.0)}

    def test_cases_that_are_known_to_be_open_clear_it(self):
        states = np.where(self.is_open, CaseState.KNOWN_OPEN, CaseState.KNOWN_ENDED)
        log = with_columns(self.log, a=np.where(HAS_X, AMOUNTS, 0))
        assert found_in(log, states.astype(np.int8)) == {}

    def test_open_cases_that_lack_another_field_clear_it(self):
        amounts = {"a": np.where(HAS_X, AMOUNTS, 0), "b": contains(self.log, "X") * AMOUNTS[::-1]}
        assert found_in(with_columns(self.log, **amounts), self.is_open).keys() == {"b"}

    def test_cases_that_were_only_cut_short_clear_nothing(self):
        log = with_columns(self.log, a=np.where(HAS_X, AMOUNTS, 0))
        log = replace(log, schema=replace(log.schema, cut=True))
        assert certain_in(log, self.is_open) == {"a"}

    def test_a_status_with_several_values_for_open_cases_is_a_leak(self):
        running = np.where(CHANCES < 0.05, "new", "in review")
        status = np.where(self.is_open, running, np.where(HAS_X, "granted", "refused"))
        assert found_in(with_columns(self.log, a=status), self.is_open) == {"a": Hindsight(True)}

    def test_proper_values_on_both_sides_are_only_queried(self):
        log = with_columns(self.log, a=np.where(contains(self.log, "X"), "express", "regular"))
        assert not found_in(log, self.is_open)["a"].certain


def test_no_case_waits_for_a_step_that_follows_at_once():
    """So a flag set in advance is false in all open cases too, and that proves nothing."""
    is_open = (np.arange(CASES) > 650) & ~HAS_X
    log = log_of(np.where(HAS_X, "AXE", "AYE").tolist())
    slow = (log.positions > 0) & ~HAS_X[log.case_of_event]
    log = replace(log, times=log.times + slow * np.timedelta64(200, "D"))
    log = log.take(np.arange(CASES), np.where(is_open, 1, 3))
    assert certain_in(with_columns(log, a=HAS_X), is_open) == set()


def test_a_flag_goes_with_a_field_only_if_it_shares_its_slips():
    filled = HAS_X ^ (CHANCES < 0.03)
    log = with_columns(LOG, a=np.where(filled, AMOUNTS, 0), computed=filled, planned=HAS_X)
    assert certain_in(log) == {"a", "computed"}


def test_a_sum_that_is_paid_as_asked_makes_no_leak_of_the_sum_or_of_a_flag():
    flags = {f"flag{'s' * it}": RANDOM.random(CASES) < 0.5 for it in range(20)}
    log = with_columns(LOG, asked=AMOUNTS, paid=np.where(HAS_X, AMOUNTS, 0), **flags)
    assert certain_in(log) == {"paid"}


def test_a_filler_that_only_stands_beside_a_leaks_filler_goes_with_it():
    project = np.where(~HAS_X & (CHANCES < 0.1), "UNKNOWN", CODES)
    assert certain_in(with_columns(LOG, b=project)) == set()
    log = with_columns(LOG, a=np.where(HAS_X, NUMBERS, "UNKNOWN"), b=project)
    assert found_in(log)["b"] == Hindsight(True, ("X",), "UNKNOWN")


def test_a_phase_is_a_leak_and_a_level_of_approval_is_none():
    depth = (CHANCES * 4).astype(int)
    values = np.array(["first", "second", "third", "fourth"])[depth]
    stopped = log_of(["ABCDE"[: 2 + it] for it in depth])
    approved = log_of(["ABCDE"[: 2 + it] + "R" * (at % 5) + "P" for at, it in enumerate(depth)])
    assert certain_in(with_columns(stopped, a=values)) == {"a"}
    assert certain_in(with_columns(approved, a=values)) == set()


def test_a_status_that_goes_with_the_last_event_is_told_from_a_new_value():
    waits = (AMOUNTS * 2).astype("timedelta64[h]")[LOG.case_of_event] * LOG.positions
    log = replace(LOG, times=LOG.times + waits)
    ended_late = log.end_times > np.sort(log.end_times)[600]
    log = with_columns(
        log, a=np.where(ended_late, "O", "G"), b=np.where(np.arange(CASES) > 600, "web", "desk")
    )
    assert found_in(log) == {"a": Hindsight(True)}


def test_the_order_of_tied_events_changes_nothing():
    times = LOG.start_times[LOG.case_of_event] + (LOG.positions > 2) * np.timedelta64(1, "D")
    columns = {"at_once": HAS_X, "later": contains(LOG, "E")}
    columns = {name: np.where(has, AMOUNTS, 0) for name, has in columns.items()}
    log = with_columns(replace(LOG, times=times), **columns)
    order = np.lexsort((RANDOM.random(log.event_count), times, log.case_of_event))
    for tied in (log, replace(log, activities=log.activities[order])):
        assert found_in(tied) == {"later": Hindsight(True, ("E",), 0.0)}
