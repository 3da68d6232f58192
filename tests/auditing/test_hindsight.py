from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from branching_logs import branching_log, findings_of, verdicts_of, with_columns
from procinv.core.log import Attribute, Schema
from procinv_datasets.planting import LEAKS, contains, plant
from small_logs import log_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

DAY = np.timedelta64(24, "h")
CASES = 1500


@pytest.fixture(scope="module")
def log():
    """Cases that last from hours to months."""
    log = branching_log(CASES)
    pace = np.random.default_rng(1).lognormal(3, 1.3, CASES)[log.case_of_event]
    waited = (log.positions * pace * 3600).astype("timedelta64[s]")
    return replace(log, times=log.start_times[log.case_of_event] + waited)


def days_of(log):
    return (log.end_times - log.start_times) / DAY


def test_leaks_are_found_whatever_they_are_called(log):
    paths = np.array(["".join(part) for part in np.split(log.activities, log.offsets[1:-1])])
    leaky = with_columns(
        log,
        a=paths,
        b=np.random.default_rng(0).permutation(99)[pd.factorize(paths)[0]].astype(float),
        c=log.end_times.astype("datetime64[D]"),
        d=log.end_times.astype(np.int64) / 1e6,
        e=days_of(log).round(1),
        f=days_of(log) > 10,
        g=log.end_times.astype("datetime64[M]").astype(str),
    )
    for name, behaviour in zip("hij", LEAKS, strict=True):
        leaky = plant(leaky, name, behaviour=behaviour)
    assert verdicts_of(leaky) == dict.fromkeys("abcdefghij", "leak")


def test_start_dates_and_deadlines_are_no_leaks(log):
    seems_slow = days_of(log) * np.random.default_rng(2).lognormal(0, 0.5, CASES)
    priority = np.digitize(seems_slow, [2, 8])
    honest = with_columns(
        log,
        start=log.start_times,
        start_day=log.start_times.astype("datetime64[D]"),
        start_number=log.start_times.astype(np.int64) / 1e6,
        start_month=log.start_times.astype("datetime64[M]").astype(str),
        deadline=log.start_times + 30 * DAY,
        by_priority=log.start_times + np.array([2, 10, 30])[priority] * DAY,
    )
    assert [name for name, found in findings_of(honest).items() if found.hindsight] == []


@pytest.mark.parametrize("as_number", [False, True])
def test_a_strong_signal_between_two_paths_is_no_leak(as_number):
    long = np.random.default_rng(0).random((2, CASES))
    log = log_of(np.where(long[0] < 0.5, "ABXE", "ABE").tolist())
    signal = (long[0] < 0.5) == (long[1] < 0.95)
    found = findings_of(with_columns(log, s=signal * 1.0 if as_number else signal))["s"]
    assert (found.verdict, found.warnings) == ("stable", ())


def test_a_value_recorded_when_it_becomes_known_is_no_leak(log):
    log = plant(log, "ending", behaviour="last-activity")
    finding = findings_of(replace(log, known_from={"ending": log.lengths - 1}))["ending"]
    assert (finding.verdict, finding.warnings) == ("uninformative", ())


def test_event_attributes_leak_by_the_future_not_by_the_past(log):
    left = (log.lengths[log.case_of_event] - log.positions).astype(float)
    values = pd.DataFrame(
        {
            "left": left,
            "next": pd.Categorical(np.where(left > 1, np.roll(log.activities, -1), "none")),
            "position": log.positions.astype(float),
            "role": log.activities,
        }
    )
    kinds = {"left": "number", "next": "category", "position": "number", "role": "category"}
    schema = Schema(tuple(Attribute(name, "event", kind) for name, kind in kinds.items()))
    verdicts = verdicts_of(replace(log, event_values=values, schema=schema))
    assert list(verdicts.values()) == ["leak", "leak", "uninformative", "uninformative"]


def test_a_name_alone_only_adds_a_warning(log):
    finding = findings_of(plant(log, "finalStatus", behaviour="noise"))["finalStatus"]
    assert finding.verdict == "uninformative"
    assert [warning.kind for warning in finding.warnings] == ["open-question"]


def test_a_snapshot_of_a_later_step_is_queried(log):
    finding = findings_of(with_columns(log, blocked=contains(log, "X")))["blocked"]
    assert finding.verdict != "leak"
    assert finding.hindsight.steps == ("X",)
    assert finding.warnings[0].fix.shell() == "procinv prepare --known-in-time blocked"


def test_a_value_that_only_closed_cases_have_is_a_leak(log):
    closed = np.arange(CASES) < CASES - 100
    cut = log.take(np.arange(CASES), np.where(closed, log.lengths, 2))
    rating = np.where(closed, np.random.default_rng(0).random(CASES), np.nan)
    finding = findings_of(with_columns(cut, rating=rating), end_activity=tuple("EFG"))["rating"]
    assert (finding.verdict, finding.hindsight.steps) == ("leak", ("Y", "X"))
