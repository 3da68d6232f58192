import pandas as pd
import pytest

from procinv.core.hindsight import Hindsight
from procinv.core.point_in_time import log_as_of
from small_logs import log_of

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
