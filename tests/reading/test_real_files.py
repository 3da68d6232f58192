"""Public data sets have their published sizes, whichever reader or format."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from procinv.core.options.reading import ReadOptions
from procinv.reading.source import read_event_log
from procinv.reading.text.vectors import read_vectors
from written_files import described, examples_from

pytestmark = pytest.mark.real_data

SIZES = {
    "helpdesk.xes.gz": (4_580, 21_348),
    "sepsis.xes.gz": (1_050, 15_214),
    "receipt.xes.gz": (1_434, 8_577),
    "receipt.csv.gz": (1_434, 8_577),
    "bpic2012.xes.gz": (13_087, 262_200),
    "bpic2013_incidents.xes.gz": (7_554, 65_533),
    "bpic2013_closed_problems.xes.gz": (1_487, 6_660),
    "bpic2015_1.xes.gz": (1_199, 52_217),
    "bpic2020_request_for_payment.xes.gz": (6_886, 36_796),
    "bpic2020_international.xes.gz": (6_449, 72_151),
    "bpic2020_prepaid.xes.gz": (2_099, 18_246),
    "road_traffic_fines.xes.gz": (150_370, 561_470),
    "running_example.xes.gz": (6, 42),
    "running_example.csv.gz": (6, 42),
    "bpic2019_3way_after_gr.xes.gz": (15_182, 319_233),
    "bpic2019_consignment.xes.gz": (206, 1_209),
    "bpic2019_sample.csv.gz": (24_900, 101_714),
}


@pytest.fixture(scope="module")
def streamed(real_data):
    return cache(
        lambda name: read_event_log(real_data / "logs" / name, ReadOptions(reader="stream"))
    )


def assert_same(one, other):
    assert list(one.case_ids) == list(other.case_ids)
    np.testing.assert_array_equal(one.offsets, other.offsets)
    np.testing.assert_array_equal(one.times, other.times)
    assert one.activities.equals(other.activities)
    assert described(one) == described(other)
    np.testing.assert_equal(one.known_from, other.known_from)
    for item in one.attributes:
        pd.testing.assert_series_equal(one.values(item), other.values(item))


@pytest.mark.parametrize("name", SIZES)
def test_published_size(streamed, name):
    assert (streamed(name).case_count, streamed(name).event_count) == SIZES[name]


@pytest.mark.parametrize("name", [name for name in SIZES if ".xes" in name])
def test_pm4py_gives_the_same_log(real_data, streamed, name):
    log = read_event_log(real_data / "logs" / name, ReadOptions(reader="pm4py"))
    assert_same(log, streamed(name))


@pytest.mark.parametrize("name", ["sepsis.xes.gz", "receipt.xes.gz"])
def test_pm4py_converting_the_values_itself_gives_the_same_log(real_data, streamed, name):
    import pm4py

    log = pm4py.read_xes(str(real_data / "logs" / name), "iterparse", True, show_progress_bar=False)
    assert_same(read_event_log(log), streamed(name))


@pytest.mark.parametrize("name", ["receipt", "running_example"])
def test_xes_equals_csv(streamed, name):
    assert_same(streamed(f"{name}.xes.gz"), streamed(f"{name}.csv.gz"))


def test_attributes_stored_on_events(streamed):
    fines = streamed("road_traffic_fines.xes.gz")
    assert described(fines)["vehicleClass"] == ("case", "category")
    assert described(fines)["paymentAmount"] == ("event", "number")
    expense = fines.visible(next(item for item in fines.attributes if item.name == "expense"))
    assert expense[fines.activities == "Create Fine"].isna().all()
    assert expense[fines.activities == "Send Fine"].notna().all()
    assert "NA" in streamed("sepsis.xes.gz").case_ids


@pytest.mark.parametrize(
    ("name", "options", "size"),
    [
        ("exports/logistics.sqlite.gz", {"object_type": "Container"}, (510, 5_336)),
        ("exports/p2p.jsonocel.gz", {"object_type": "PURCHORD"}, (80, 400)),
        ("exports/ocel20_example.xmlocel", {"object_type": "Purchase Order"}, (2, 5)),
        ("exports/orders_ocel.csv.gz", {"object_type": "orders"}, (2_000, 6_514)),
        ("drift/bose_log.xes.gz", {"repeated_ids": "apart"}, (6_000, 58_838)),
        ("drift/bose_log.xes.gz", {"repeated_ids": "join"}, (1_200, 58_838)),
    ],
)
def test_logs_without_one_trace_a_case(real_data, name, options, size):
    log = read_event_log(real_data / name, ReadOptions(**options))
    assert (log.case_count, log.event_count) == size


def test_texts_and_vectors(real_data):
    assert examples_from(real_data / "text/sst2_train.tsv.gz", "text").log.case_count == 67_349
    columns = {"columns": "label,title,body", "text": "title,body"}
    news = examples_from(real_data / "text/agnews_test.csv.gz", "text", **columns)
    assert news.labels.value_counts().to_dict() == dict.fromkeys("1234", 1_900)
    assert read_vectors(real_data / "text/glove.6b.50d.subset.txt.gz").matrix.shape == (42_631, 50)


def test_windows(real_data):
    examples = examples_from(real_data / "sensor/har.npz", "sensor")
    assert examples.windows.shape == (7_415 + 2_996, 128, 9)
    assert examples.held_out.sum() == 2_996
    assert len(set(examples.groups)) == 30
