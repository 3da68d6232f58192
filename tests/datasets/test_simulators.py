import numpy as np
import pandas as pd
import pytest

from procinv.core.errors import ProcinvError
from procinv_datasets.simulator import (
    ENDED_STEP,
    PLANTED,
    later_orders,
    simulate_purchasing,
    with_change,
)
from procinv_datasets.subsidies import REAL_CASES, simulate_subsidies


@pytest.fixture(scope="module")
def log():
    return simulate_purchasing()


def contains(log, activity):
    return np.bincount(log.case_of_event, log.activities == activity) > 0


@pytest.mark.parametrize("simulate", [simulate_purchasing, simulate_subsidies])
def test_a_seed_repeats_and_time_runs_forwards(simulate):
    first, again, other = (simulate(40, seed) for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first.case_values, again.case_values)
    assert np.array_equal(first.times, again.times)
    assert not np.array_equal(first.start_times, other.start_times)
    assert (np.diff(first.times)[first.positions[1:] > 0] >= np.timedelta64(0)).all()
    with pytest.raises(ProcinvError, match="1 or more"):
        simulate(0)


def test_every_attribute_has_a_stated_nature(log):
    assert {attribute.name for attribute in log.attributes} == set(PLANTED)
    assert log.case_values["order_number"].is_unique
    days = (log.end_times - log.start_times) / np.timedelta64(1, "D")
    assert np.allclose(log.case_values["days_to_close"], days, atol=0.051)


def test_the_channel_fades_in_training_and_turns_in_the_latest_fifth(log):
    agrees = (log.case_values["channel"] == "email") == contains(log, "Block invoice")
    reached = contains(log, "Check invoice")
    fifths = agrees[reached].groupby(np.flatnonzero(reached) * 5 // log.case_count).mean()
    assert fifths[0] > 0.9 > 0.75 > fifths[3] > 0.6
    assert fifths[4] < 0.15


def test_the_causal_attributes_hold_throughout(log):
    large = log.case_values["amount"] > 2500
    services = log.case_values["category"] == "services"
    for agrees in (
        large == contains(log, "Ask for approval"),
        services == contains(log, "Sign off service"),
    ):
        assert min(part.mean() for part in np.array_split(agrees.to_numpy(), 5)) > 0.88


def test_the_stand_in_has_the_width_and_density_of_bpic_2018():
    log = simulate_subsidies(600)
    assert log.case_values.shape[1] == 52
    assert log.case_values["department"].nunique() == 4
    assert log.event_values["eventid"].is_unique
    assert log.lengths.mean() * REAL_CASES == pytest.approx(2_514_266, rel=0.1)


def test_the_demos_step_ends_after_a_quarter_of_the_cases():
    log = with_change(simulate_purchasing(200))
    keyed = np.flatnonzero(log.activities == ENDED_STEP)
    assert 40 < len(keyed) <= log.case_of_event[keyed].max() + 1 <= 50
    assert set(log.activities[keyed + 1]) == {"Check invoice"}
    assert (np.diff(log.times)[log.positions[1:] > 0] >= np.timedelta64(0)).all()


def test_later_orders_are_new_and_start_after_the_log_has_ended(log):
    later = later_orders(log)
    assert later.times.min() > log.times.max()
    assert not set(later.case_ids) & set(log.case_ids)
