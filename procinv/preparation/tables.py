"""Examples as the tables that a workspace stores, and back again."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.examples import Examples, WordVectors
from procinv.core.log import EventLog, Level
from procinv.core.options.preparing import PrepareOptions

_VALUE, _KNOWN_FROM = "value:", "known_from:"
_SUPERSEDED: dict[Level, str] = {"case": "superseded", "event": "superseded_events"}
_TEXTS_AT_ONCE = 50_000


def to_tables(examples: Examples, **per_case: Any) -> dict[str, pd.DataFrame]:
    """By name: `cases`, `events`, and what the log keeps of earlier values."""
    log = examples.log
    cases = _table(
        log.case_values,
        id=pd.array(log.case_ids, dtype="str"),
        length=log.lengths,
        text=None if examples.texts is None else pd.array(examples.texts, dtype="str"),
        environment=examples.environments,
        group=examples.groups,
        held_out=examples.held_out,
        state=examples.states,
        stated_open=log.stated_open,
        cut_short=log.cut_short,
        **{_KNOWN_FROM + name: first for name, first in log.known_from.items()},
        **per_case,
    )
    steps = {"activity": log.activities, "time": log.times, "step_start": log.step_starts}
    tables = {"cases": cases, "events": _table(log.event_values, **steps, label=examples.labels)}
    for level, rows in log.superseded.items():
        tables[_SUPERSEDED[level]] = rows.add_prefix(_VALUE).reset_index()
    return tables if log.changes is None else tables | {"changes": log.changes}


def from_tables(tables: Mapping[str, pd.DataFrame], **about_log: Any) -> Examples:
    """`about_log` has the log's fields that no table holds, such as its schema."""
    cases, events = tables["cases"], tables["events"]
    known_from = _prefixed(cases, _KNOWN_FROM)
    superseded = {
        level: _prefixed(rows.set_index([key for key in rows if _VALUE not in str(key)]), _VALUE)
        for level, name in _SUPERSEDED.items()
        if (rows := tables.get(name)) is not None
    }
    log = EventLog(
        case_ids=cases["id"].to_numpy(dtype=object),
        offsets=np.concatenate([[0], np.cumsum(cases["length"])]).astype(np.int64),
        activities=pd.Categorical(events["activity"]),
        times=array_of(events, "time"),
        step_starts=array_of(events, "step_start"),
        case_values=_prefixed(cases, _VALUE),
        event_values=_prefixed(events, _VALUE),
        known_from={name: array_of(known_from, name) for name in known_from.columns},
        stated_open=array_of(cases, "stated_open"),
        cut_short=array_of(cases, "cut_short"),
        superseded=superseded,
        changes=tables.get("changes"),
        **about_log,
    )
    return Examples(
        log,
        labels=pd.Categorical(events["label"]),
        texts=array_of(cases, "text"),
        environments=pd.Categorical(cases["environment"]) if "environment" in cases else None,
        groups=array_of(cases, "group"),
        held_out=array_of(cases, "held_out"),
        states=array_of(cases, "state"),
    )


def fingerprint(
    examples: Examples, options: PrepareOptions, vectors: WordVectors | None, **split: Any
) -> str:
    """A short digest that differs whenever the data, the labels or the split differ."""
    rules = options.until, options.known_after, options.known_in_time, [*options.open_when]
    digest = hashlib.sha256(repr((examples.log.exported_at, rules)).encode())
    tables = to_tables(examples, **split)
    for name, column in (*tables["cases"].items(), *tables["events"].items()):
        digest.update(repr(name).encode())
        if isinstance(column.dtype, pd.CategoricalDtype):
            texts, column = column.cat.categories, column.cat.codes
            for start in range(0, len(texts), _TEXTS_AT_ONCE):  # there may be millions
                digest.update(repr(texts[start : start + _TEXTS_AT_ONCE].tolist()).encode())
        digest.update(pd.util.hash_pandas_object(column, index=False).to_numpy().tobytes())
    if (changes := examples.log.changes) is not None:  # joining exports reorders them
        digest.update(np.unique(pd.util.hash_pandas_object(changes, index=False)).tobytes())
    if examples.windows is not None:
        digest.update(np.ascontiguousarray(examples.windows).data)
    if vectors is not None:
        digest.update(repr(vectors.words).encode())
        digest.update(np.ascontiguousarray(vectors.matrix).data)
    return digest.hexdigest()[:16]


def array_of(table: pd.DataFrame, column: str) -> Any:
    """The column as an array, or None if the table has no such column."""
    return table[column].to_numpy(copy=True) if column in table else None


def _table(values: pd.DataFrame, **columns: Any) -> pd.DataFrame:
    present = {name: column for name, column in columns.items() if column is not None}
    return pd.DataFrame(present | dict(values.add_prefix(_VALUE).items()), copy=False)


def _prefixed(table: pd.DataFrame, prefix: str) -> pd.DataFrame:
    names = [name for name in table.columns if name.startswith(prefix)]
    return table[names].set_axis([name.removeprefix(prefix) for name in names], axis="columns")
