"""Logs small enough to work out by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd

from procinv.core.examples import Examples
from procinv.core.log import Attribute, EventLog, Schema

START = np.datetime64("2024-01-01", "us")
HOUR = np.timedelta64(1, "h")


def log_of(traces, *, starts=None, timed=True, ids=None, case_values=None, event_values=None):
    """Each trace is a string with a letter per event, an hour apart. Cases start a day apart."""
    starts = 24 * np.arange(len(traces)) if starts is None else starts
    hours = np.concatenate([s + np.arange(len(t)) for s, t in zip(starts, traces, strict=True)])
    frames = {
        "case": _frame(case_values, len(traces)),
        "event": _frame(event_values, len(hours)),
    }
    attributes = [
        Attribute(name, level, _kind(column))
        for level, frame in frames.items()
        for name, column in frame.items()
    ]
    return EventLog(
        case_ids=np.array([str(i) for i in ids or range(len(traces))], dtype=object),
        offsets=np.cumsum([0, *map(len, traces)]),
        activities=pd.Categorical(list("".join(traces))),
        times=START + hours * HOUR if timed else None,
        case_values=frames["case"],
        event_values=frames["event"],
        schema=Schema(tuple(attributes)),
        source="small.csv",
    )


def examples_of(traces, **details):
    return Examples.from_log(log_of(traces, **details))


def texts_of(texts, labels, **details):
    log = log_of(["x"] * len(texts), timed=False, **details)
    log = replace(log, activities=pd.Categorical([""] * len(texts)))
    return Examples(log, pd.Categorical(labels), texts=np.array(texts, dtype=object))


def windows_of(windows, labels, **details):
    return replace(texts_of([""] * len(labels), labels, **details), texts=None, windows=windows)


def _frame(columns, rows):
    frame = pd.DataFrame(columns or {}, index=pd.RangeIndex(rows))
    return frame.astype(dict.fromkeys(frame.select_dtypes(["str", "object"]), "category"))


def _kind(column):
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "category"
    return {"b": "boolean", "M": "date"}.get(column.dtype.kind, "number")
