"""Leaks that are easy to miss, and honest attributes that are easy to accuse."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import procinv
from branching_logs import branching_log, prepared_of, with_columns
from procinv.auditing.label_leaks import at_first_event, computed_from
from procinv.auditing.leakage.search import find_leakage
from procinv.auditing.stored import audit_prepared
from procinv.core.examples import Examples
from procinv.learning.targets.outcome import Outcome
from procinv_datasets.planting import contains
from simulated_exports import permits, read, tickets
from small_logs import log_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

FAULTS = Path(__file__).parent.parent / "inputs" / "faults"
QUICK = {"learner": "boosting", "report": False}


def certainty(examples, earlier=None):
    found = find_leakage(examples, earlier)
    return {name: evidence.hindsight.certain for name, evidence in found.items()}


def with_sparse_numbers(log, count):
    random = np.random.default_rng(5)
    values = random.lognormal(5, 1, (count, log.case_count)).round(2)
    values[random.random(values.shape) < 0.2] = np.nan
    return with_columns(log, **{"z" * place: column for place, column in enumerate(values, 1)})


def test_unrelated_sparse_columns_hide_no_formula():
    random, log = np.random.default_rng(0), branching_log(800)
    budget = random.lognormal(6, 0.8, 800).round(2)
    paid = (budget * random.lognormal(0, 0.4, 800)).round(2) * contains(log, "X")
    budget[random.random(800) < 0.2] = np.nan
    log = with_columns(log, budget=budget, paid=paid, left=budget - paid, over=paid > budget)
    log = with_columns(log, size=np.array(["S", "M", "L"])[np.digitize(paid, [300, 600])])
    log = with_columns(log, larger=np.fmax(budget, paid))
    found = certainty(Examples.from_log(with_sparse_numbers(log, 60)))
    assert found == dict.fromkeys(["paid", "left", "over", "size", "larger"], True)


@pytest.mark.parametrize("table", [tickets(day=200), permits(600)], ids=["tickets", "permits"])
def test_neither_the_order_of_columns_nor_a_few_wrong_guesses_change_a_leak(table):
    examples, random = read(table), np.random.default_rng(0)
    log = examples.log
    backwards = replace(log, schema=replace(log.schema, attributes=log.attributes[::-1]))
    guesses = examples.open_cases ^ (random.random(log.case_count) < 0.01)
    before, after = certainty(examples), certainty(Examples.from_log(backwards, guesses))
    assert set(filter(after.get, after)) == set(filter(before.get, before)) != set()


@pytest.mark.parametrize("count", [3, 12])
def test_unrelated_columns_that_are_numbered_do_not_share_a_leak(count):
    random, log = np.random.default_rng(0), branching_log(400)
    values = random.lognormal(5, 1, (count, 400)).round(2)
    values[1] *= contains(log, "X")
    log = with_columns(log, **{f"field_{place}": column for place, column in enumerate(values)})
    assert certainty(Examples.from_log(log)) == {"field_1": True}


def test_a_name_raises_a_question_unless_it_is_a_plan_or_about_the_customer():
    names = ["Order Status", "assignee", "marital_status", "planned end", "EndUser", "last_name"]
    values = np.random.default_rng(0).choice(list("abc"), (len(names), 200))
    log = with_columns(branching_log(200), **dict(zip(names, values, strict=True)))
    assert certainty(Examples.from_log(log)) == {"Order Status": False, "assignee": False}


def test_unrelated_sparse_flags_and_counts_raise_no_question():
    random, log = np.random.default_rng(0), read(tickets(day=200, count=300)).log
    values = random.poisson(np.tile([0.05, 1], 20)[:, None], (40, log.case_count)).astype(float)
    values[random.random(values.shape) < 0.8] = np.nan
    columns = {"z" * place: column for place, column in enumerate(values, 1)}
    assert not certainty(Examples.from_log(with_columns(log, **columns))).keys() & columns.keys()


def test_four_cases_that_are_guessed_to_be_open_do_not_outweigh_thousands():
    random = np.random.default_rng(0)
    is_paid, is_open = random.random(5000) < 0.9, np.arange(5000) >= 4996
    log = log_of(np.where(is_open, "AB", np.where(is_paid, "ABPE", "ABR")).tolist())
    filled = is_paid | is_open | (random.random(5000) < 0.02)
    log = with_columns(log, amount=random.lognormal(5, 1, 5000) * filled)
    assert certainty(Examples.from_log(log, is_open)) == {"amount": True}


def test_a_closing_code_is_not_read_until_the_user_vouches_for_it(tmp_path):
    def outcome(**answers):
        procinv.prepare(FAULTS / "code.csv", as_of="2024-05-01", dir=tmp_path, **answers)
        run = procinv.train(outcome={"rej": "Reject"}, dir=tmp_path, overwrite=True, **QUICK)
        return run.record.targets["outcome:rej"]

    doubted = outcome()
    (finding,) = doubted.training_audit.attributes
    assert (finding.warnings[0].kind, doubted.relies_on) == ("open-question", ())
    assert finding.evidence.cost > 0.2
    assert outcome(known_in_time=["code"]).relies_on == ("code",)


def test_a_code_that_settles_an_outcome_is_a_question_for_that_forecast_alone():
    log = branching_log(600)
    prepared = prepared_of(with_columns(log, code=np.where(contains(log, "X"), "x1", "y1")))
    audits = (audit_prepared(prepared, target=target) for target in (None, Outcome("x", "X")))
    assert [len(audit.attributes[0].warnings) for audit in audits] == [0, 1]


def test_an_earlier_export_answers_that_question_only_if_its_cases_went_on():
    table = tickets(400, 300)[["case", "activity", "time"]]
    table["x"] = table["case"].isin(table.loc[table["activity"] == "Reopen", "case"])
    table["x"] = table["x"].map({True: "x1", False: "y1"})

    def questions(earlier):
        prepared = prepared_of(read(table).log)
        audit = audit_prepared(prepared, target=Outcome("r", "Reopen"), earlier=earlier)
        return [finding.name for finding in audit.attributes if finding.warnings]

    assert questions(table[table["case"].isin(table["case"].unique()[:100])]) == ["x"]
    assert questions(table.drop_duplicates("case")) == []


def test_what_repeats_a_field_in_question_is_in_question_too():
    random, log = np.random.default_rng(0), branching_log(400)
    result, budget, spent = random.choice(3, 400), *random.lognormal(6, 0.8, (2, 400)).round(2)
    columns = {"result": np.array(list("abc"))[result], "x": np.array(list("qpr"))[result]}
    log = with_columns(log, **columns, budget=budget, actual=spent, y=budget - spent)
    assert certainty(Examples.from_log(log)) == dict.fromkeys(["result", "x", "actual", "y"], False)


@pytest.mark.parametrize("as_of", [None, "2024-04-01"])
def test_a_priority_that_sets_the_pace_is_honest(as_of):
    prepared = procinv.prepare(FAULTS / "priority.csv", as_of=as_of)
    assert certainty(prepared.examples) == {}


@pytest.mark.parametrize("as_of", [None, "2024-09-01"])
def test_todays_status_is_a_leak_as_of_an_earlier_day_too(as_of):
    random, created = np.random.default_rng(0), pd.date_range("2024-01-01", periods=400)
    resolved = pd.Series(created + pd.to_timedelta(random.integers(1, 30, 400), "D"))
    is_open = random.random(400) < 0.2
    issues = {
        "Issue id": range(400),
        "Created": created,
        "Resolved": resolved.mask(is_open),
        "Status": np.where(is_open, random.choice(["Open", "In Progress"], 400), "Resolved"),
        "Priority": random.choice(["Major", "Minor"], 400),
        "Amount": random.lognormal(5, 1, 400),
    }
    prepared = procinv.prepare(pd.DataFrame(issues), as_of=as_of)
    assert certainty(prepared.examples) == {"Status": True}


@pytest.mark.parametrize("levels", ["abc", (1, 2, 3), (0, 1, 2), (True, False, False)])
def test_a_priority_is_no_leak_as_a_number_or_a_flag(levels):
    table = pd.read_csv(FAULTS / "priority.csv")
    table["priority"] = table["priority"].map(dict(zip(["P1", "P2", "P3"], levels, strict=True)))
    is_closed = table.groupby("case")["activity"].transform("last") == "Close"
    table["closed"] = table.groupby("case")["time"].transform("last").where(is_closed)
    opened = pd.to_datetime(table.groupby("case")["time"].transform("first"))
    table["days"] = (pd.to_datetime(table["closed"]) - opened) / pd.Timedelta(days=1)
    examples = read(table)
    # Zero or false may be what a field starts as, so there a question is fair.
    allowed = [{}] if all(levels) else [{}, {"priority": False}]
    for part in (examples, examples.take(np.flatnonzero(~examples.open_cases))):
        found = certainty(part)
        assert found.pop("closed")
        assert found.pop("days")
        assert found in allowed


def test_bands_of_the_duration_are_a_leak_unless_young_open_cases_hold_them():
    random, log = np.random.default_rng(0), log_of(["ABC"] * 600, starts=6 * np.arange(600))
    days = random.uniform(10, 50, 600)
    waited = (log.positions * days[log.case_of_event] * 43_200).astype("timedelta64[s]")
    log = replace(log, times=log.start_times[log.case_of_event] + waited)
    log = with_columns(log, site=np.where(days > 30, "north", "south"))
    assert certainty(Examples.from_log(log)) == {"site": True}
    lengths = np.add.reduceat(log.times <= log.start_times[-1], log.offsets[:-1], dtype=np.int64)
    assert certainty(Examples.from_log(log.take(np.arange(600), lengths), lengths < 3)) == {}


def test_young_open_cases_clear_a_cause_of_delay_and_no_record_of_it():
    random, rows = np.random.default_rng(0), []
    for case, opened in enumerate(np.sort(random.uniform(0, 200, 1200))):
        effort, limit = random.lognormal(2, 0.6), random.choice([5, 12])
        days = effort * random.lognormal(0, 0.4)
        age = min(days, 200 - opened)
        fields = effort, limit, age * random.lognormal(0, 0.4), days <= min(age, limit), age > limit
        for activity, day in (("Open", opened), ("Close", opened + days)):
            time = pd.Timestamp("2024-01-01") + pd.Timedelta(days=day)
            rows += [(case, activity, time, *fields)] * bool(day <= 200)
    columns = ["case", "activity", "time", "effort", "limit", "hours", "met", "late"]
    assert set(certainty(read(pd.DataFrame(rows, columns=columns)))) == {"hours", "met", "late"}


def test_a_team_that_is_overwritten_shows_in_the_youngest_cases():
    random, rows = np.random.default_rng(0), []
    for case, opened in enumerate(np.sort(random.uniform(0, 200, 2500))):
        team, is_hard = random.choice(list("pqrs")), random.random() < 0.5
        handed_on, days = random.exponential(4), random.exponential(6 + 10 * is_hard)
        holder = team if is_hard and opened + min(handed_on, days) <= 200 else "desk"
        for activity, day in (("Open", opened), ("Close", opened + days)):
            time = pd.Timestamp("2024-01-01") + pd.Timedelta(days=day)
            rows += [(case, activity, time, holder, team if is_hard else "desk")] * bool(day <= 200)
    table = pd.DataFrame(rows, columns=["case", "activity", "time", "holder", "routed_to"])
    assert certainty(read(table)) == {"holder": False}


def test_a_team_that_tells_of_handovers_is_a_question_and_so_is_its_division():
    random = np.random.default_rng(0)
    first, second = random.integers(8, size=600), random.integers(8, 16, size=600)
    team = np.where(random.random(600) < 0.4, second, first)
    columns = {"team": team, "division": team // 2, "owner": random.permutation(first)}
    log = log_of(np.where(team > 7, np.where(first % 2, "AHHE", "AHE"), "AE").tolist())
    log = with_columns(log, **columns)
    assert certainty(Examples.from_log(log)) == {"team": False, "division": False}


def test_a_name_is_read_as_a_whole():
    random = np.random.default_rng(0)
    load = 60.0 + random.integers(20, size=600)
    log = log_of(["A" + "H" * repeats + "E" for repeats in random.poisson((load - 60) / 8)])
    log = with_columns(log, first_contact_resolution=random.random(600) < 0.4)
    log = with_columns(log, queue_length=load)
    assert certainty(Examples.from_log(log)) == {"first_contact_resolution": False}
    for name, is_asked in (("first_team", False), ("team_id", True)):
        assert (name in certainty(Examples.from_log(with_columns(log, **{name: load})))) == is_asked


def test_a_few_blank_first_rows_date_no_field_but_a_step_that_carries_it_does():
    random = np.random.default_rng(0)
    accepted, is_late = random.random(600) < 0.5, random.random(600) < 0.03
    for opening, expected in (("AB", {"code": False}), ("BA", {})):
        routes = np.char.add(np.where(is_late, opening, "AB"), np.where(accepted, "CX", "CY"))
        log = with_columns(log_of(routes.tolist()), code=np.where(accepted, "p", "q"))
        log = replace(log, known_from={"code": 1 * is_late})
        assert certainty(Examples.from_log(log)) == expected


def test_the_clerk_on_duty_at_a_later_step_is_a_question_under_any_name():
    random, log = np.random.default_rng(0), log_of(["ABC"] * 1000, starts=np.arange(1000))
    waits = random.exponential(1e6, log.event_count) * (log.positions > 0)
    waited = pd.Series(waits).groupby(log.case_of_event).cumsum().to_numpy()
    log = replace(log, times=log.start_times[log.case_of_event] + waited.astype("timedelta64[s]"))
    on_duty = (log.times.astype("datetime64[D]").astype(int) % 9).reshape(-1, 3)
    log = with_columns(log, a=on_duty[:, 0], b=on_duty[:, 1])
    assert certainty(Examples.from_log(log)) == {"b": False}


def test_another_rounding_in_an_earlier_export_is_no_change():
    then, now = tickets(150, 300), tickets(400, 300)
    for table in (then, now):
        table["due_at"] = table["due_at"].dt.floor("D" if table is then else "s")
        table["size"] = (table["case"].str[1:].astype(int) / 7).round(1 if table is then else 3)
    found = certainty(read(now), read(then).log)
    assert found["hours_to_resolve"]
    assert not found.keys() & {"size", "due_at"}


@pytest.mark.parametrize("respell", [str.lower, "size {}".format])
def test_another_spelling_in_an_earlier_export_is_no_change(respell):
    table = pd.read_csv(FAULTS / "base.csv")
    earlier = table[table["time"] < "2024-04-01"]
    earlier = earlier.assign(size=earlier["size"].map(respell))
    assert certainty(read(table), read(earlier).log) == {}


def test_the_exports_that_a_workspace_keeps_are_evidence(tmp_path):
    columns = ["case", "activity", "time", "priority", "close_code"]
    then, now = (
        tickets(day, 300)[columns].rename(columns={"close_code": "x"}) for day in (150, 400)
    )
    then["x"] = then["x"].fillna("fixed")
    procinv.prepare(then, dir=tmp_path)
    procinv.train(dir=tmp_path, **QUICK)
    procinv.update(now, dir=tmp_path, retrain="never")
    verdicts = {row.name: row.known_after for row in procinv.audit(dir=tmp_path).rows}
    assert verdicts == {"priority": None, "x": "Close"}


def test_only_honest_attributes_are_known_at_the_start():
    examples = read(tickets(day=200))
    known = at_first_event(examples.log.without(find_leakage(examples))).dropna(axis=1, how="all")
    assert set(known) == {
        *("priority", "category", "owner", "is_major", "due_at", "promised_on", "updated_by")
    }


def test_what_follows_from_a_label_is_found():
    random, log = np.random.default_rng(0), branching_log(600)
    budget, paid = random.lognormal(6, 0.8, (2, 600)).round(2)
    columns = {
        "budget": budget,
        "left": budget - paid,
        "band": np.where(paid > 400, "big", "small"),
    }
    log = with_columns(log, **columns, cents=100 * paid, other=random.random(600))
    assert computed_from(log, pd.Series(paid)) == ["left", "band", "cents"]
    assert computed_from(log, pd.Series(paid > 400)) == ["band", "cents"]
