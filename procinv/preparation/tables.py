"""Examples as two tables, a row per case and a row per event, and back again."""

from typing import Any

import numpy as np
import pandas as pd

from procinv.core.examples import Examples
from procinv.core.log import EventLog, Schema

_VALUE = "value:"
_KNOWN_FROM = "known_from:"


def case_table(examples: Examples, **more: Any) -> pd.DataFrame:
    log = examples.log
    return _table(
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
        **more,
    )


def event_table(examples: Examples) -> pd.DataFrame:
    log = examples.log
    return _table(
        log.event_values,
        activity=log.activities,
        time=log.times,
        step_start=log.step_starts,
        label=examples.labels,
    )


def from_tables(cases: pd.DataFrame, events: pd.DataFrame, schema: Schema, source: str) -> Examples:
    log = EventLog(
        case_ids=cases["id"].to_numpy(dtype=object),
        offsets=np.concatenate([[0], np.cumsum(cases["length"])]).astype(np.int64),
        activities=pd.Categorical(events["activity"]),
        times=array_of(events, "time"),
        step_starts=array_of(events, "step_start"),
        case_values=_prefixed(cases, _VALUE),
        event_values=_prefixed(events, _VALUE),
        known_from={
            str(name): first.to_numpy(copy=True)
            for name, first in _prefixed(cases, _KNOWN_FROM).items()
        },
        stated_open=array_of(cases, "stated_open"),
        cut_short=array_of(cases, "cut_short"),
        schema=schema,
        source=source,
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


def superseded_table(superseded: pd.DataFrame) -> pd.DataFrame:
    return superseded.add_prefix(_VALUE).reset_index()


def superseded_from(table: pd.DataFrame) -> pd.DataFrame:
    return _prefixed(table.set_index(["case", "until"]), _VALUE)


def array_of(table: pd.DataFrame, column: str) -> Any:
    """The column as an array, or None if the table has no such column."""
    return table[column].to_numpy(copy=True) if column in table else None


def _table(values: pd.DataFrame, **columns: Any) -> pd.DataFrame:
    present = {name: column for name, column in columns.items() if column is not None}
    return pd.DataFrame(present | dict(values.add_prefix(_VALUE).items()), copy=False)


def _prefixed(table: pd.DataFrame, prefix: str) -> pd.DataFrame:
    names = [name for name in table.columns if name.startswith(prefix)]
    return table[names].set_axis([name.removeprefix(prefix) for name in names], axis="columns")
