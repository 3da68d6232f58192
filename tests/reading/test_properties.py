"""A random log in a random dialect reads back the same; a damaged file never gives a traceback."""

import csv
import gzip
import io
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from procinv.core.errors import ProcinvError
from procinv.reading.overview import examples_overview
from written_files import (
    content,
    element,
    event,
    examples_from,
    log_from,
    trace,
    traces,
    written,
    xes,
)

INPUTS = Path(__file__).parents[1] / "inputs"
FIRST_DAY = datetime(2024, 3, 13, tzinfo=UTC)  # the 13th tells day from month
FORMATS = ["%Y-%m-%dT%H:%M:%S%z", "%d/%m/%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p", "%d %b %Y %H:%M:%S"]

names = st.text("aZ0é€ ,;|'\"<&\t\n", max_size=6).map(lambda text: f"N{text}.")
cases = st.fixed_dictionaries(
    {
        "amount": st.integers(-(10**7), 10**7).map(lambda cents: cents / 100),
        "owner": names,
        "events": st.lists(
            st.tuples(st.integers(0, 15 * 86_400), names),
            min_size=1,
            max_size=4,
            unique_by=lambda step: step[0],
        ),
    }
)
logs = st.dictionaries(st.sampled_from(["007", "7", "NA", "1e3", "a b"]), cases, min_size=1)


def moment(seconds, hours=0):
    return (FIRST_DAY + timedelta(seconds=seconds)).astimezone(timezone(timedelta(hours=hours)))


def assert_holds(log, cases):
    steps = {name: sorted(case["events"]) for name, case in cases.items()}
    assert traces(log) == {name: [activity for _, activity in item] for name, item in steps.items()}
    assert traces(log, "timestamps") == {
        name: [f"{moment(seconds):%Y-%m-%dT%H:%M:%SZ}" for seconds, _ in item]
        for name, item in steps.items()
    }
    for name, values in traces(log, "attributes").items():
        assert values == {"amount": cases[name]["amount"], "owner": "@" + cases[name]["owner"]}


@settings(max_examples=100)
@given(cases=logs, random=st.randoms(use_true_random=True))
def test_a_table_in_any_dialect_reads_back(tmp_path, cases, random):
    date_format, marks = random.choice(FORMATS), random.choice([",.", ".,", " ,", "'."])
    marked = str.maketrans(",.", marks)
    heading = [random.choice(["Case ID", "case:concept:name", "_CASE_KEY"]), "Activity"]
    heading += [random.choice(["Complete Timestamp", "EVENTTIME"]), "amount", "(case) owner"]
    rows = [
        [name, activity, f"{moment(seconds):{date_format}}", amount, "@" + case["owner"]]
        for name, case in cases.items()
        for amount in [f"{case['amount']:,.2f}".translate(marked)]
        for seconds, activity in case["events"]
    ]
    random.shuffle(rows)
    order, text = random.sample(range(5), 5), io.StringIO()
    writer = csv.writer(
        text,
        delimiter=random.choice(",;\t|"),
        quoting=random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator=random.choice(["\n", "\r\n"]),
    )
    writer.writerows(random.choice([[], [["Export"], []]]))
    writer.writerows([row[at] for at in order] for row in [heading, *rows])
    encoding = random.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    data = text.getvalue().encode(encoding)
    # A code page is told by its language, and these names are in none.
    told = {"encoding": encoding} if encoding == "cp1252" else {}
    assert_holds(log_from(tmp_path, random.choice([data, gzip.compress(data)]), **told), cases)


@settings(max_examples=50)
@given(
    cases=logs, hours=st.integers(-11, 12), encoding=st.sampled_from(["utf-8", "utf-16", "cp1252"])
)
def test_both_xes_readers_read_a_log_back_alike(tmp_path, cases, hours, encoding):
    elements = [
        trace(
            name,
            element("amount", case["amount"], "float"),
            *(
                event(activity, element("time:timestamp", moment(at, hours).isoformat(), "date"))
                for at, activity in case["events"]
            ),
            element("owner", "@" + case["owner"]),
        )
        for name, case in cases.items()
    ]
    data = f'<?xml version="1.0" encoding="{encoding}"?>{xes(*elements)}'.encode(encoding)
    streamed = log_from(tmp_path, data, reader="stream")
    assert_holds(streamed, cases)
    assert content(log_from(tmp_path, data, reader="pm4py")) == content(streamed)


def samples():
    found = [(path.read_bytes(), "log") for path in sorted(INPUTS.glob("[ctx]*"))]
    parquet = pd.read_csv(INPUTS / "csv_pm4py_columns.csv").to_parquet()
    np.savez(arrays := io.BytesIO(), x=np.arange(48.0).reshape(4, 6, 2), y=[0, 1, 0, 1])
    table = "".join(f"{row // 4},{row % 4},{row * 1.5},{row // 4 % 2}\n" for row in range(16))
    return [
        *found,
        (parquet, "log"),
        (arrays.getvalue(), "sensor"),
        (f"subject,t,x,label\n{table}".encode(), "sensor"),
        (b'text,label,date\n"a, b",0,2024-01-01\nc,1,2024-01-02\n', "text"),
    ]


def damaged(data, random):
    for _ in range(random.integers(1, 4)):
        start = random.integers(len(data) + 1)
        end = start + random.choice([0, 1, 1, 10, len(data)])
        junk = [b"", b"", random.bytes(1), data[random.integers(len(data) + 1) :][:20]]
        junk.append(bytes([random.choice(list(b'<>"&,;\n\r\t\0-:.09'))]))
        data = data[:start] + junk[random.integers(len(junk))] + data[end:]
    return data


@pytest.mark.parametrize("seed", range(12))
def test_a_damaged_file_gives_a_clear_error_or_a_valid_log(tmp_path, seed):
    random = np.random.default_rng(seed)
    for data, kind in samples():
        path = written(tmp_path, damaged(data, random))
        with suppress(ProcinvError):
            examples = examples_from(path, kind, reader=("stream", "pm4py")[seed % 2])
            log = examples.log
            assert log.lengths.min() >= 1
            assert len(set(log.case_ids)) == log.case_count == len(log.case_values)
            assert log.activities.codes.min() >= 0
            assert len(log.event_values) == len(examples.labels) == log.event_count
            assert len(examples_overview(examples, cases=True)["traces"]) == log.case_count
