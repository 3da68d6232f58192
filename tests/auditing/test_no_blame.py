"""Honest attributes are not called spurious, and those that turn still are."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import procinv
from branching_logs import branching_log, findings_of, prepared_of, verdicts_of, with_columns
from procinv.auditing.stored import audit_prepared
from procinv.core.ties import tied_events_sorted
from procinv_datasets.planting import contains, plant
from small_logs import log_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

CASES = 4000
PLACE = np.arange(CASES) / CASES


def choosing(takes_x, **columns):
    traces = np.where(takes_x, "ABXE", "ABYE").tolist()
    return with_columns(log_of(traces, starts=6 * np.arange(CASES)), **columns)


def tied_export():
    """P and Q share a time. `lists_p` tells, and then stops telling, which the file has first."""
    random, rows = np.random.default_rng(0), []
    for case in range(1000):
        lists_p, turning, agrees = random.random(3) < (0.5, 0.5, 0.9)
        early = case < 500
        pair = "PQ" if lists_p == early else "QP"
        choice = "X" if (turning == early) == agrees else "Y"
        for step, hours in zip(f"A{pair}{choice}{choice}E", (0, 1, 1, 1, 1, 2), strict=True):
            time = pd.Timestamp("2023-01-01") + pd.Timedelta(days=case // 2, hours=hours)
            rows.append((f"c{case}", step, time, lists_p, turning, random.integers(9)))
    return pd.DataFrame(rows, columns=["case", "activity", "time", "lists_p", "turning", "load"])


def test_the_order_of_tied_events_is_no_evidence(tmp_path):
    export = tied_export()
    given, shuffled = (
        audit_prepared(procinv.prepare(rows, dir=tmp_path / name, split="time"))
        for name, rows in [("given", export), ("shuffled", export.sample(frac=1, random_state=0))]
    )
    assert given == shuffled
    assert (given.spurious, given.named("uninformative")) == (["turning"], ["lists_p", "load"])
    ordered = procinv.prepare(export, dir=tmp_path / "ordered", keep_order=True)
    assert audit_prepared(ordered).spurious == ["lists_p", "turning"]


def test_a_value_recorded_amid_tied_events_stays_with_its_step():
    log = log_of(["ABC", "ABC", "ACB", "ABC"], case_values={"fee": [1.0, 2, 3, 4]})
    times = log.times.copy()
    times[[8, 11]] = times[[7, 10]]
    log = tied_events_sorted(replace(log, times=times, known_from={"fee": np.array([2, 2, 1, 2])}))
    assert "".join(log.activities) == "ABC" * 4
    assert log.known_from["fee"].tolist() == [2, 2, 2, 2]


def test_a_rule_that_holds_while_its_amounts_move_is_no_change():
    random = np.random.default_rng(0)
    amount = (random.uniform(20, 60, CASES) + 40 * PLACE).round()
    fee = (random.uniform(0, 20, CASES) + 15 * PLACE).round(1)
    paid = (random.uniform(10, 90, CASES) + 55 * PLACE).round(1)
    settled = (paid >= amount + fee) == (random.random(CASES) < 0.97)
    assert verdicts_of(choosing(settled, paid=paid)) == {"paid": "spurious"}
    findings = findings_of(choosing(settled, paid=paid, amount=amount, fee=fee))
    assert "spurious" not in {found.verdict for found in findings.values()}
    assert findings["paid"].verdict == "inconclusive"
    assert set(findings["paid"].explained_by) == {"amount", "fee"}
    assert "the change vanishes given" in findings["paid"].reason


def test_an_effect_on_a_growing_share_of_the_cases_is_no_change():
    large, web, luck = np.random.default_rng(0).random((3, CASES))
    large, web = large < 0.15 + 0.7 * PLACE, web < 0.5
    log = choosing(luck < np.where(large, 0.1 + 0.8 * web, 0.5), web=web, large=large)
    assert verdicts_of(log.without(["large"])) == {"web": "spurious"}
    assert findings_of(log)["web"].explained_by == ("large",)


def test_a_stand_in_for_a_steady_cause_is_named_as_that():
    cause, agrees, luck = np.random.default_rng(0).random((3, CASES))
    cause = cause < 0.5
    proxy = cause == (agrees < np.where(PLACE < 0.5, 0.95, 0.2))
    findings = findings_of(choosing(cause == (luck < 0.8), cause=cause, proxy=proxy))
    assert [found.verdict for found in findings.values()] == ["stable", "uninformative"]
    assert findings["proxy"].explained_by == ("cause",)


@pytest.mark.parametrize("kind", ["category", "number"])
def test_neither_a_twin_nor_a_mark_of_time_nor_a_sure_cause_excuses_a_turn(kind):
    log = branching_log(CASES)
    for behaviour in ("reversal", "step"):
        log = plant(log, behaviour, behaviour=behaviour, activity="X", kind=kind)
    column, random = log.case_values["reversal"], np.random.default_rng(0)
    twin = column.where(random.random(CASES) < 0.9, random.permutation(column)).to_numpy()
    others = {
        "serial": PLACE,
        "year": (PLACE < 0.5).astype(int),
        "mostly_year": random.random(CASES) < np.where(PLACE < 0.5, 0.15, 0.85),
        "cause": (contains(log, "X") + random.random(CASES) * 0.9).round(2),
    }
    for columns in (others, dict(list(others.items())[:-1])):
        verdicts = verdicts_of(with_columns(log, twin=twin, **columns))
        assert {verdicts[name] for name in ("reversal", "step", "twin")} == {"spurious"}


def test_another_name_for_the_activity_is_a_copy_and_is_used_in_reasons():
    log = plant(branching_log(1000), "flag", behaviour="reversal", activity="X")
    words = dict(
        zip("ABXYREFG", ["open", "check", "pay", "deny", "redo", "end", "end", "quit"], strict=True)
    )
    traces = [
        "".join(log.activities[a:b]) for a, b in zip(log.offsets, log.offsets[1:], strict=False)
    ]
    named = log_of(
        traces,
        event_values={"step": log.activities.map(words.get, na_action=None).astype(str).tolist()},
    )
    audit = audit_prepared(
        prepared_of(with_columns(named, flag=log.case_values["flag"].to_numpy()))
    )
    findings = {found.name: found for found in audit.attributes}
    assert findings["step"].verdict == "uninformative"
    assert "the activity under another name" in findings["step"].reason
    assert audit.activity_names == words | {"E": "end (E)", "F": "end (F)"}
    assert findings["flag"].reason.startswith("After 'check', ")
    assert findings["flag"].evidence.after == "B"


def test_a_stray_date_names_no_period():
    log = plant(branching_log(), "steady", behaviour="steady", activity="X")
    strayed = log.times - (log.case_of_event < 3) * np.timedelta64(8000, "D")
    finding = findings_of(replace(log, times=strayed))["steady"]
    assert f"between {log.start_times[3].item():%d %b %Y} and" in finding.reason
    assert finding.evidence.effects[0].environment.startswith(f"{log.start_times[3].item():%b %Y}")


def test_reasons_give_the_rates_that_a_pivot_table_would():
    web, luck = np.random.default_rng(0).random((2, CASES))
    web = web < 0.5
    takes_x = luck < np.where(web, np.where(PLACE < 0.8, 0.9, 0.1), 0.5)
    finding = findings_of(choosing(takes_x, web=web))["web"]
    evidence, latest = finding.evidence, PLACE >= 0.8
    held = web == evidence.condition.endswith("true")
    followed = takes_x == (evidence.outcome == "X")
    rates = followed[latest & held].mean(), followed[latest & ~held].mean()
    assert (evidence.effects[-1].rate, evidence.effects[-1].other_rate) == pytest.approx(rates)
    assert f" and {rates[0]:.0%} from " in finding.reason
    # Half of the cases go from 90% right to 10%, at one of their four steps.
    assert evidence.cost == pytest.approx(0.5 * 0.8 / 4, abs=0.015)
    assert not finding.borderline


def test_verdicts_are_borderline_where_a_fading_change_stops_being_seen():
    log, drops = branching_log(2000), np.linspace(0, 0.24, 13)
    luck, late = np.random.default_rng(1).random(2000), np.arange(2000) >= 1000
    flags = {f"drop {d:.2f}x": contains(log, "X") == (luck < 0.9 - d * late) for d in drops}
    found = list(findings_of(with_columns(log, **flags)).values())
    first = [item.verdict for item in found].index("spurious")
    assert found[first - 1].borderline or found[first].borderline
    assert (found[-1].verdict, found[-1].borderline) == ("spurious", False)
    assert {item.family for item in found} == {"drop 0.*x"}


def test_a_reason_names_the_change_in_the_process_that_it_goes_with():
    web, luck = np.random.default_rng(0).random((2, CASES))
    web, late = web < 0.5, PLACE >= 0.6
    choices = np.where(luck < np.where(web != late, 0.9, 0.1), "X", "Y")

    def reason(new_step_from):
        ends = np.where(new_step_from <= PLACE, "NE", "E")
        log = log_of(("AB" + choices + ends).tolist(), starts=6 * np.arange(CASES))
        return findings_of(with_columns(log, web=web))["web"].reason

    assert reason(0.6).endswith("on 23 Aug 2025, when 'N' went from 0% of the cases to 100%.")
    assert reason(0.15).endswith("Ask what changed around Aug 2025.")
