import subprocess
import sys
from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest

from procinv.core.examples import Examples, WordVectors
from procinv.core.options.preparing import PrepareOptions
from procinv.preparation.build import prepare_examples
from procinv.workspace.data import load_prepared, save_prepared, stored_fingerprint
from small_logs import examples_of, log_of, texts_of, windows_of


def varied_log():
    case_values = {
        "id": pd.Categorical(
            ["b", None, "NA", "b", "007"], categories=["b", "unused", "NA", "007"]
        ),
        "value:amount": [1.5, np.nan, 3, 4, 5],
        "urgent": pd.array([True, None, False, True, True], dtype="boolean"),
        "due": pd.to_datetime(["2024-01-01", None, "2024-03-01", None, None], utc=True),
        "team": list("xyxyx"),
        "order": list("ppqrs"),
    }
    log = log_of(["ABC"] * 5, case_values=case_values, event_values={"time": list("uvw") * 5})
    log.times[4] = np.datetime64("NaT")
    options = PrepareOptions(
        split="strict", environment="team", group="order", known_after={"urgent": "B"}
    )
    return prepare_examples(Examples.from_log(log), options)


def bare_log():
    return prepare_examples(examples_of(["AB"] * 4, timed=False), PrepareOptions())


def texts():
    vectors = WordVectors(("good", "nan"), np.eye(2, dtype=np.float32))
    examples = texts_of(["good", "", "bad ü", "NA"], list("1010"))
    return prepare_examples(examples, PrepareOptions(), vectors=vectors)


def windows():
    readings = np.arange(24, dtype=np.float32).reshape(4, 3, 2)
    examples = replace(windows_of(readings, list("abab")), held_out=np.arange(4) == 1)
    return prepare_examples(examples, PrepareOptions())


def assert_same(left, right):
    if isinstance(left, pd.DataFrame):
        pd.testing.assert_frame_equal(left, right, check_column_type=False)
    elif isinstance(left, pd.Categorical):
        pd.testing.assert_extension_array_equal(left, right)
    elif isinstance(left, np.ndarray):
        np.testing.assert_array_equal(left, right, strict=True)
    elif hasattr(left, "__dataclass_fields__"):
        for field in fields(left):
            assert_same(getattr(left, field.name), getattr(right, field.name))
    else:
        np.testing.assert_equal(left, right)


@pytest.mark.parametrize("make", [varied_log, bare_log, texts, windows])
def test_stored_data_load_as_they_were(make, tmp_path):
    saved = save_prepared(make(), tmp_path)
    assert_same(saved, load_prepared(tmp_path))
    assert stored_fingerprint(tmp_path) == saved.fingerprint


def test_many_categories_keep_their_order(tmp_path):
    names = [f"a long name for value number {number}" for number in range(60_000)]
    values = {"note": pd.Categorical(names, categories=names[::-1])}
    examples = examples_of(["A" * 20_000] * 3, event_values=values)
    saved = save_prepared(prepare_examples(examples, PrepareOptions(open_cases="none")), tmp_path)
    assert_same(saved, load_prepared(tmp_path))


def test_the_fingerprint_follows_values_labels_and_split():
    def fingerprint(amount=1.0, **options):
        examples = examples_of(["AB", "AC"] * 5, case_values={"amount": [amount] + [2.0] * 9})
        return prepare_examples(examples, PrepareOptions(**options)).fingerprint

    changes = [{}, {"amount": 3.0}, {"end_activity": ("B",)}, {"test_share": 0.5}]
    assert len({fingerprint(**change) for change in changes}) == len(changes)
    assert fingerprint() == fingerprint()


def test_loading_imports_nothing_slow(tmp_path):
    save_prepared(bare_log(), tmp_path)
    script = (
        "import sys, pathlib; from procinv.workspace.data import load_prepared;"
        "load_prepared(pathlib.Path(sys.argv[1])); print(*sys.modules)"
    )
    imported = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).split()
    assert "pyarrow.parquet" in imported
    assert not {"scipy", "torch", "pm4py", "procinv.reading"} & set(imported)
