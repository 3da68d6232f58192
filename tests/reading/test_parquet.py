"""Parquet files and folders of parts."""

from datetime import datetime
from uuid import UUID

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from procinv.core.errors import ProcinvError
from procinv.core.options.reading import ReadOptions
from procinv.reading.files import limits
from procinv.reading.files.opening import opened
from procinv.reading.formats.sources import parse_table
from procinv.reading.reading import Reading
from procinv.reading.source import read_event_log
from procinv_cli.main import main
from written_files import content, described, traces

PLAIN = {"case": ["1", "2"], "activity": ["A", "B"]}


def saved(folder, name="log.parquet", **columns):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(PLAIN | columns), path, use_deprecated_int96_timestamps=True)
    return path


def test_structs_become_dotted_names(tmp_path):
    customers = [{"tier": "gold", "home": {"city": "Ulm"}}, None]
    log = read_event_log(saved(tmp_path, customer=customers, tags=[["a", "b"], []]))
    expected = {"customer.tier": "gold", "customer.home.city": "Ulm", "tags": '["a", "b"]'}
    assert traces(log, "attributes") == {"1": expected, "2": {}}


def test_lists_of_records_and_maps_are_named_as_left_out(tmp_path):
    extras = pa.array([[("k", 1)], []], pa.map_(pa.string(), pa.int8()))
    log = read_event_log(saved(tmp_path, items=[[{"sku": 1}], []], extras=extras))
    assert not log.attributes
    assert "'items' and 'extras'" in log.warnings[0]


@pytest.mark.parametrize("index", [[7, 3], [4, 4], pd.MultiIndex.from_tuples([(0, 5), (1, 5)])])
def test_pandas_row_numbers_are_no_attribute(tmp_path, index):
    pd.DataFrame(PLAIN, index=index).to_parquet(tmp_path / "log.parquet", index=True)
    assert not described(read_event_log(tmp_path / "log.parquet"))


KEYS = [b"\x81" + bytes(15), b"\x82" + bytes(15)]


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (pa.array(KEYS, pa.binary(16)), [str(UUID(bytes=item)) for item in KEYS]),
        (pa.array(KEYS, pa.uuid()), [str(UUID(bytes=item)) for item in KEYS]),
        ([b"\0\1", b"\1\0"], ["0x0001", "0x0100"]),
        (["Köln".encode(), b"Ulm\0"], ["Köln", "Ulm"]),
    ],
)
def test_binary_ids_stay_apart(tmp_path, ids, expected):
    assert list(read_event_log(saved(tmp_path, case=ids)).case_ids) == expected


def test_binary_ids_in_a_frame_stay_apart():
    assert read_event_log(pd.DataFrame(PLAIN | {"case": KEYS})).case_count == 2


def test_sparks_far_dates_do_not_wrap_round(tmp_path):
    path = saved(tmp_path, due=[datetime(9999, 12, 31), datetime(1, 1, 1)])
    with opened(path, lambda *step: None) as file:
        due = parse_table(file, Reading("log", ReadOptions())).columns["due"]
    assert [due.text(row)[:10] for row in (0, 1)] == ["9999-12-31", "0001-01-01"]


def test_a_file_without_rows_is_refused_as_empty(tmp_path):
    path = saved(tmp_path, time=[datetime(2024, 3, 1)] * 2)
    pq.write_table(pq.read_table(path)[:0], path)
    with pytest.raises(ProcinvError, match="has no events"):
        read_event_log(path)


def test_text_that_is_no_utf8_is_refused_as_damaged(tmp_path):
    with pytest.raises(ProcinvError, match="damaged"):
        read_event_log(saved(tmp_path, city=pa.array([b"a\xff", b"b"]).view(pa.string())))


def test_a_folder_of_parts_is_one_table(tmp_path):
    folder = tmp_path / "log"
    for number in (10, 9):
        saved(folder, f"part.{number}.parquet", activity=[f"A{number}", f"B{number}"])
    for name in (
        "_SUCCESS",
        ".part.9.parquet.crc",
        "_temporary/0/part.1.parquet",
        "README.md",
        "desktop.ini",
    ):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("x")
    assert traces(read_event_log(folder)) == {"1": ["A9", "A10"], "2": ["B9", "B10"]}


def test_partitions_are_columns_and_parts_may_differ(tmp_path):
    saved(tmp_path / "log", "plant=007/site=A%2FB/p.parquet", cost=[1, 2], note=[None, None])
    later = {"case": pa.array(["3", "4"]).dictionary_encode(), "cost": [0.5, 4], "note": ["x", "y"]}
    saved(
        tmp_path / "log", "plant=__HIVE_DEFAULT_PARTITION__/site=C/p.parquet", **later, new=[1, 1]
    )
    found = traces(read_event_log(tmp_path / "log"), "attributes")
    assert found["1"] == {"cost": 1, "plant": "007", "site": "A/B"}
    assert found["3"] == {"cost": 0.5, "note": "x", "new": 1, "site": "C"}


def test_a_partition_without_a_name_is_a_column_too(tmp_path):
    saved(tmp_path / "log", "north/p.parquet")
    saved(tmp_path / "log", "south/p.parquet", case=["3", "4"])
    found = traces(read_event_log(tmp_path / "log"), "attributes")
    assert [found[case]["folder 1"] for case in "13"] == ["north", "south"]


def test_no_output_is_written_into_a_folder_that_is_read(tmp_path):
    saved(tmp_path / "log", "p.parquet")
    page = tmp_path / "log/changes.html"
    result = CliRunner().invoke(main, ["changes", str(tmp_path / "log"), "--html", str(page)])
    assert (result.exit_code, page.exists()) == (2, False)
    assert "read as one table" in result.stderr


def test_a_folder_equals_the_file(tmp_path):
    frame = pd.DataFrame(PLAIN | {"plant": ["N", "S"], "time": pd.date_range("2024", periods=2)})
    frame.to_parquet(tmp_path / "log", partition_cols=["plant"])
    assert content(read_event_log(tmp_path / "log")) == content(read_event_log(frame))


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda folder: saved(folder, "b.parquet", other=[1, 2]), "several tables"),
        (lambda folder: saved(folder, "b.parquet", cost=["a", "b"]), "different types"),
        (lambda folder: (folder / "b.parquet").write_bytes(b"PAR1 cut"), "b.parquet is truncated"),
        (lambda each: (each / "b.csv").write_text("a,b"), "is a folder.*b.csv"),
        (lambda folder: (folder / ".hoodie").mkdir(), "Hudi table"),
        (lambda folder: (folder / "_delta_log").mkdir(), "Delta table"),
    ],
)
def test_a_folder_that_is_not_one_table_is_refused(tmp_path, other, message):
    saved(tmp_path / "log", "a.parquet", cost=[1, 2])
    other(tmp_path / "log")
    with pytest.raises(ProcinvError, match=message):
        read_event_log(tmp_path / "log")


@pytest.mark.parametrize(("limit", "words"), [("PARTS", "parts"), ("CELLS", "cells")])
def test_a_folder_past_a_limit_is_refused(tmp_path, monkeypatch, limit, words):
    for name in "ab":
        saved(tmp_path / "log", f"{name}.parquet")
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(ProcinvError, match=f"more {words} than the limit"):
        read_event_log(tmp_path / "log")
