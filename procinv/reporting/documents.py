"""Findings as the built-in values that `--json` prints."""

import os
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from procinv.core.notices import Notice, restored, to_stored
from procinv.core.times import iso_time, iso_times
from procinv.core.wording import legible
from procinv.preparation.prepared import DataSummary


def as_document(values: object) -> dict[str, Any]:
    """Dataclasses become dicts, tuples lists, and NaN None."""

    def encoded(value: Any) -> Any:
        return to_stored(value) if isinstance(value, Notice) else builtin(value)

    return dict(restored(msgspec.json.decode(msgspec.json.encode(values, enc_hook=encoded))))


def builtin(value: Any) -> Any:
    """For what msgspec does not know. A table gives a dict for each row, and times are ISO 8601."""
    if isinstance(value, pd.DataFrame):
        times = value.select_dtypes("datetimetz").items()
        texts: Any = {name: iso_times(each.to_numpy("datetime64[us]")) for name, each in times}
        return value.assign(**texts).to_dict("records")
    if isinstance(value, os.PathLike):
        return legible(os.fspath(value))
    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, pd.Timestamp):
        return iso_time(value.to_datetime64())
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else to_stored(value)


def data_document(data: DataSummary) -> dict[str, Any]:
    """The summary, less what only procinv itself has a use for."""
    return {key: value for key, value in vars(data).items() if key != "endings"}
