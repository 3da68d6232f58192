"""The five benchmarks' data, split and labelled, before anything spurious is added."""

import csv
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.log import EventLog
from procinv.core.options.preparing import PrepareOptions
from procinv.core.options.reading import ReadOptions
from procinv.core.progress import Progress, silent
from procinv.preparation.build import prepare_examples
from procinv.preparation.prepared import Prepared
from procinv.reading.source import read_event_log, read_examples
from procinv.reading.text.vectors import read_vectors
from procinv_datasets.assembly import assemble_log
from procinv_datasets.catalogue import LocalData, Origin, dataset_named, locate, require
from procinv_datasets.paper.families import at_decision
from procinv_datasets.subsidies import simulate_subsidies

BenchmarkName = Literal["sst2", "agnews", "har", "bpic2018", "bpic2019"]

PREFIXES: dict[BenchmarkName, range] = {"bpic2018": range(5, 11), "bpic2019": range(3, 9)}

_AT_RANDOM = PrepareOptions(split="random", open_cases="none")
_PLAIN_ACTIVITIES = ReadOptions(lifecycle="ignore", reader="stream")
_STAND_IN_CASES = 4000
_READINGS_A_STEP = 8  # the LSTM still sees every reading, and trains seven times as fast
_BPIC2019_TEST_SHARE = 26_499 / (56_736 + 26_499)  # as in the paper's Table 1


@dataclass(frozen=True)
class Benchmark:
    name: BenchmarkName
    data: Prepared
    """Each case has one label, on its last event, and no attribute."""
    origin: Origin


def find_files(name: BenchmarkName) -> LocalData:
    """The benchmark's files, or an error that says how to get them. BPIC 2018 has a stand-in."""
    if name == "bpic2018":
        return locate(dataset_named(name)) or LocalData((), "simulated")
    found = require(name)
    if dataset_named(name).kind == "text":
        return replace(found, paths=found.paths + require("glove").paths)
    return found


def load_benchmark(name: BenchmarkName, progress: Progress = silent) -> Benchmark:
    found = find_files(name)
    progress(f"Reading {name}", 0, None)
    return Benchmark(name, _LOADERS[name](*found.paths), found.origin)


def _sst2(train: Path, test: Path, vectors: Path) -> Prepared:
    columns = ["text", "label"]
    layout = {"sep": "\t", "header": 0, "quoting": csv.QUOTE_NONE}
    return _texts(*(_table(path, columns, **layout) for path in (train, test)), vectors=vectors)


def _agnews(train: Path, test: Path, vectors: Path) -> Prepared:
    tables = (_table(path, ["label", "title", "body"], header=None) for path in (train, test))
    joined = (table.assign(text=table["title"] + " " + table["body"]) for table in tables)
    return _texts(*joined, vectors=vectors)


def _table(path: Path, columns: list[str], **layout: Any) -> pd.DataFrame:
    try:
        table: pd.DataFrame = pd.read_csv(path, dtype=str, na_filter=False, **layout)
        return table.set_axis(columns, axis="columns")
    except (ValueError, EOFError, OSError) as error:
        raise ProcinvError(
            f"{path} is not the published table of {', '.join(columns)} ({error}). "
            "Remove it, and fetch the data set again."
        ) from None


def _texts(*tables: pd.DataFrame, vectors: Path) -> Prepared:
    """Of a training and a test table."""
    rows = pd.concat(tables, ignore_index=True)
    ids = [str(number) for number in rows.index]
    log = assemble_log("texts", ids, np.ones(len(rows), np.int64), [""] * len(rows))
    examples = Examples(
        log,
        pd.Categorical(rows["label"]),
        texts=rows["text"].to_numpy(dtype=object),
        held_out=np.arange(len(rows)) >= len(tables[0]),
    )
    return prepare_examples(examples, _AT_RANDOM, vectors=read_vectors(vectors))


def _har(path: Path) -> Prepared:
    examples = read_examples(path, ReadOptions(kind="sensor"))
    bare = examples.log.without(examples.log.field_names)
    assert examples.windows is not None
    count, length, channels = examples.windows.shape
    if length % _READINGS_A_STEP:
        raise ProcinvError(
            f"{path} has windows of {length} readings, and HAR's have 128. Remove it."
        )
    windows = examples.windows.reshape(count, -1, _READINGS_A_STEP * channels)
    examples = replace(examples, log=bare, windows=windows, environments=None)
    return prepare_examples(examples, _AT_RANDOM)


def _bpic2018(path: Path | None = None) -> Prepared:
    """Departments are the environments, and the last in alphabetical order is held out."""
    log = read_event_log(path, _PLAIN_ACTIVITIES) if path else simulate_subsidies(_STAND_IN_CASES)
    departments = _departments(log)
    held_out = np.asarray(departments == departments.categories[-1])
    examples = at_decision(log, PREFIXES["bpic2018"], held_out, departments)
    return prepare_examples(examples, _AT_RANDOM)


def _departments(log: EventLog) -> "pd.Categorical[Any]":
    named = log.case_values.get("department")
    if named is None or named.nunique() != 4 or named.isna().any():
        raise ProcinvError(
            f"{log.source} is not BPIC 2018, in which each case has one of four values of "
            "'department'. Remove it, and run `procinv datasets fetch bpic2018`."
        )
    return pd.Categorical(named.astype(str))


def _bpic2019(path: Path) -> Prepared:
    log = read_event_log(path, _PLAIN_ACTIVITIES)
    held_out = np.random.default_rng(0).random(log.case_count) < _BPIC2019_TEST_SHARE
    return prepare_examples(at_decision(log, PREFIXES["bpic2019"], held_out), _AT_RANDOM)


_LOADERS: dict[BenchmarkName, Callable[..., Prepared]] = {
    "sst2": _sst2,
    "agnews": _agnews,
    "har": _har,
    "bpic2018": _bpic2018,
    "bpic2019": _bpic2019,
}
