from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from procinv.core.errors import ProcinvError
from procinv.core.options.reading import ReadOptions
from procinv.reading.source import read_event_log
from procinv_datasets import xes
from procinv_datasets.simulator import simulate_purchasing
from procinv_datasets.xes import write_xes

STREAM = ReadOptions(reader="stream")


def assert_reads_back(log, path):
    write_xes(log, path)
    back = read_event_log(path, STREAM)
    assert list(back.case_ids) == list(log.case_ids)
    assert np.array_equal(back.offsets, log.offsets)
    assert list(back.activities) == list(log.activities)
    assert back.times is log.times is None or np.array_equal(back.times, log.times, equal_nan=True)
    assert set(back.attributes) == set(log.attributes)
    for attribute in log.attributes:
        pd.testing.assert_series_equal(
            back.visible(attribute).astype(object),
            log.visible(attribute).astype(object),
            check_names=False,
        )


@pytest.mark.parametrize("name", ["log.xes", "log.xes.gz"])
def test_a_simulated_log_reads_back_the_same(tmp_path, monkeypatch, name):
    monkeypatch.setattr(xes, "_EVENTS_AT_ONCE", 100)
    assert_reads_back(simulate_purchasing(60), tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_awkward_values_read_back_the_same(tmp_path):
    log = read_event_log(
        pd.DataFrame(
            {
                "case": ["007", "007", "007", "<&>", "<&>"],
                "activity": ['Say "hi"', "a\nb", "支払", "Pay", "Pay"],
                "timestamp": pd.date_range("2024-01-01", periods=5, freq="1500001us", tz="UTC"),
                "late <fee>": [None, 1e-7, None, None, None],
                "urgent": [True, True, True, False, False],
                "due": pd.to_datetime(["2025-02-03"] * 3 + [None] * 2, utc=True),
                "clerk": ["Ann", None, "O'Neil\tB", "Ann", "Bo"],
            }
        )
    )
    assert "late <fee>" in log.known_from
    assert_reads_back(log, tmp_path / "log.xes")
    assert_reads_back(replace(log, times=None), tmp_path / "log.xes")


def test_the_version_is_a_decimal_as_the_schema_asks(tmp_path):
    write_xes(simulate_purchasing(2), tmp_path / "log.xes")
    assert float(ElementTree.parse(tmp_path / "log.xes").getroot().get("xes.version")) == 1849.2016


def test_characters_that_xml_forbids_are_replaced(tmp_path):
    log = simulate_purchasing(2)
    write_xes(replace(log, case_ids=np.array(["a\x01", "b"], dtype=object)), tmp_path / "log.xes")
    assert list(read_event_log(tmp_path / "log.xes", STREAM).case_ids) == ["a\ufffd", "b"]


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ProcinvError, match="Cannot write"):
        write_xes(simulate_purchasing(2), tmp_path / "file" / "log.xes")


@pytest.mark.real_data
@pytest.mark.parametrize(
    "name", ["sepsis", "receipt", "bpic2013_closed_problems", "bpic2020_prepaid"]
)
def test_real_logs_read_back_the_same(real_data, tmp_path, name):
    log = read_event_log(real_data / "logs" / f"{name}.xes.gz", STREAM)
    assert_reads_back(log, tmp_path / "log.xes")
