from dataclasses import replace

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from branching_logs import branching_log, findings_of, prepared_of, verdicts_of, with_columns
from procinv.auditing.findings import audit_examples
from procinv.auditing.leakage.search import find_leakage
from procinv.auditing.stored import audit_prepared
from procinv.core.examples import Examples
from procinv.core.verdicts import Audit
from procinv.learning.targets.next_time import NextTime
from procinv.learning.targets.outcome import Outcome
from procinv.learning.targets.remaining_time import RemainingTime
from procinv_datasets.planting import plant
from small_logs import START, log_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_six_cases_are_too_few_to_tell():
    log = with_columns(branching_log(6), size=np.arange(6.0), office=np.array(["x"] * 6))
    findings = findings_of(log)
    assert [found.verdict for found in findings.values()] == ["inconclusive", "uninformative"]
    assert "only 6 cases" in findings["size"].reason


def test_constant_empty_and_unique_values_need_no_test():
    columns = {"one": np.ones(200), "none": np.full(200, np.nan), "id": np.arange(200)}
    findings = findings_of(with_columns(branching_log(200), **columns))
    assert {name: (found.verdict, found.reason[:28]) for name, found in findings.items()} == {
        "one": ("uninformative", "It has the same value in all"),
        "none": ("uninformative", "It is empty in all 200 cases"),
        "id": ("identifier", "It has 200 different values "),
    }


def test_nothing_helps_where_there_is_one_path():
    log = log_of(["ABC"] * 100, case_values={"size": np.arange(100.0)})
    assert verdicts_of(log) == {"size": "uninformative"}


def test_a_log_without_attributes_has_no_findings():
    assert audit_prepared(prepared_of(branching_log(100))) == Audit("all", ())


def test_a_leak_is_found_however_few_the_groups():
    log = branching_log(300)
    log = with_columns(log, steps=log.lengths * 1.0, size=np.arange(300.0) % 7)
    examples = replace(Examples.from_log(log), groups=np.arange(300) % 6)
    audit = audit_examples(examples, np.zeros(300, bool), find_leakage(examples))
    assert [found.verdict for found in audit.attributes] == ["leak", "inconclusive"]


def test_cases_that_all_start_at_once_are_not_said_to_have_no_times():
    log = with_columns(branching_log(100, starts=np.zeros(100, int)), size=np.arange(100.0))
    (note,) = audit_prepared(prepared_of(log)).notes
    assert "too few different start times" in note


def test_a_split_within_a_batch_of_starts_gives_plain_dates_and_no_date_of_change():
    place = np.arange(400)
    log = branching_log(400, starts=24 * (place >= 360))
    takes_x = np.asarray(log.activities[log.offsets[:-1] + 2] == "X")
    examples = Examples.from_log(with_columns(log, turning=takes_x == (place < 320)))
    (found,) = audit_examples(examples, place >= 320, {}).attributes
    first, last = (f"{time.item():%d %b %Y}" for time in log.start_times[[0, -1]])
    assert [effect.environment for effect in found.evidence.effects] == [first, f"{first} – {last}"]
    assert found.verdict == "spurious"
    assert "what changed" not in found.reason


def test_near_copies_name_each_other():
    log = plant(branching_log(500), "net", behaviour="steady", kind="number")
    log = plant(plant(log, "tier", behaviour="steady"), "other", behaviour="steady")
    values = log.case_values
    log = with_columns(log, gross=values["net"].to_numpy() * 1.2, top=values["tier"] == "high")
    copies = {name: found.near_copies for name, found in findings_of(log).items()}
    assert copies == {
        "net": ("gross",),
        "tier": ("top",),
        "other": (),
        "gross": ("net",),
        "top": ("tier",),
    }


@given(
    seed=st.integers(0, 10_000),
    cases=st.sampled_from([2, 49, 60, 400]),
    days=st.sampled_from([0, 1, 2, 3, 1000]),
    untimed=st.sampled_from([0, 0.3, 1]),
    held_share=st.sampled_from([0, 0.01, 0.5]),
    group_count=st.sampled_from([1, 12, 1000]),
    target=st.sampled_from([None, None, RemainingTime(), NextTime(), Outcome("x", "X")]),
)
def test_any_log_gets_findings_that_can_be_stored(
    seed, cases, days, untimed, held_share, group_count, target
):
    random = np.random.default_rng(seed)
    starts = 24 * random.integers(max(days, 1), size=cases)
    log = branching_log(cases, seed, starts=starts, timed=days > 0)
    if days:
        log = replace(
            log,
            times=np.where(
                (random.random(cases) < untimed)[log.case_of_event],
                np.datetime64("NaT", "us"),
                log.times,
            ),
        )
    takes_x = np.asarray(log.activities[log.offsets[:-1] + 2] == "X")
    sparse = random.random(cases) < random.choice([0.02, 0.6])
    log = with_columns(
        log,
        wild=random.choice([np.inf, -np.inf, np.nan, 0, 1, 2, 1e300, -1e300], cases),
        exact=takes_x,
        turning=takes_x == (starts <= np.median(starts)),
        sparse=np.where(sparse, takes_x + random.random(cases), np.nan),
        date=np.where(sparse, START + takes_x * np.timedelta64(9, "D"), np.datetime64("NaT", "us")),
        text=random.integers(20, size=cases),
    )
    examples = replace(
        Examples.from_log(log, random.random(cases) < 0.2),
        groups=random.integers(group_count, size=cases),
        environments=log.case_values["text"].array if seed % 2 else None,
    )
    held_out, suspicions = random.random(cases) < held_share, find_leakage(examples)
    audit = audit_examples(examples, held_out, suspicions, target=target, given_apart=seed % 3 == 0)
    assert [finding.name for finding in audit.attributes] == list(log.case_values)
    assert (
        msgspec.json.decode(msgspec.json.encode(audit, enc_hook=str.__str__), type=Audit) == audit
    )
