from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from procinv.core.examples import Examples
from procinv.core.hindsight import Hindsight
from procinv.core.options.preparing import PrepareOptions
from procinv.core.point_in_time import log_as_of
from procinv.preparation.build import examples_as_of, prepare_examples, prepared_as_of
from procinv_datasets.simulator import simulate_purchasing
from small_logs import HOUR, START, log_of

TRACES = ["ABPE", "AE", "AQ"]
DATES = pd.to_datetime(["2024-03-01", "2024-03-02", "2024-03-03"], utc=True).as_unit("us")
NO_DATE = pd.Timestamp("1900-01-01", tz="UTC")


def shown(log):
    values = log.visible(log.attributes[0])
    return [None if pd.isna(value) else value for value in values]


@pytest.mark.parametrize(
    ("values", "blank", "before"),
    [
        ([5.0, 6.0, 7.0], 0.0, 0.0),
        ([5.0, 6.0, 7.0], None, None),
        (["a", "b", "c"], "UNKNOWN", "UNKNOWN"),
        (pd.array([True] * 3, dtype="boolean"), False, False),
        (DATES, NO_DATE.isoformat(), NO_DATE),
    ],
)
def test_a_case_attribute_is_blank_until_any_of_its_steps(values, blank, before):
    log = log_of(TRACES, case_values={"a": values})
    stood = log_as_of(log, written={"a": Hindsight(True, ("P", "Q"), blank)})
    assert shown(stood) == [before, before, values[0], values[0], *[before] * 3, values[2]]
    assert shown(log)[0] == values[0]


def test_an_event_attribute_is_blank_until_its_step():
    log = log_of(TRACES, event_values={"a": [1.0, 2, 3, 4, 5, 6, 7, 8]})
    stood = log_as_of(log, written={"a": Hindsight(True, ("P",), 0.0)})
    assert shown(stood) == [0, 0, 3, 4, 0, 0, 0, 0]


@pytest.mark.parametrize("found", [Hindsight(True), Hindsight(True, ("P",), at_repeat=True)])
def test_without_a_step_to_read_it_after_it_is_blank_throughout(found):
    log = log_of(TRACES, case_values={"a": [5.0, 6.0, 7.0]})
    assert shown(log_as_of(log, written={"a": found})) == [None] * 8


def at(hours):
    return START + hours * HOUR


def test_a_step_that_had_begun_is_under_way():
    log = log_of(["ABC", "AB"], starts=[0, 0])
    log = replace(
        log, times=at(np.array([1, 5, 9, 1, 2])), step_starts=at(np.array([0, 2, 6, 0, 1]))
    )
    then = log_as_of(log, at(3))
    assert then.times.tolist() == at(np.array([1, 2, 1, 2])).tolist()
    assert then.stated_open.tolist() == then.cut_short.tolist() == [True, False]


def test_a_closing_date_that_is_still_to_come_is_blank():
    log = log_of(["AZ", "A", "AZ"], starts=[0, 0, 2])
    log = replace(log, stated_open=np.array([False, True, False]))
    assert log_as_of(log, at(2)).stated_open.tolist() == [False, True, True]


def test_prepared_as_of_a_day_is_what_an_export_of_that_day_gives():
    log, day = simulate_purchasing(cases=300), np.datetime64("2024-03-01", "us")
    options = PrepareOptions(environment="channel", until=("Pay*",))
    whole, then = (
        prepare_examples(Examples.from_log(export), options)
        for export in (log, log_as_of(log, day))
    )
    assert 0 < then.summary.open_cases < then.summary.cases < whole.summary.cases
    assert prepared_as_of(whole, day).fingerprint == then.fingerprint
    assert examples_as_of(whole, day).states.tolist() == then.examples.states.tolist()
