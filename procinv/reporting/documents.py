"""Findings as the built-in values that `--json` prints."""

from typing import Any

import msgspec
import pandas as pd

from procinv.core.notices import restored, to_stored
from procinv.core.times import iso_times
from procinv.preparation.prepared import DataSummary


def as_document(values: object) -> dict[str, Any]:
    """Dataclasses become dicts, tuples lists, and NaN None."""
    return dict(restored(msgspec.json.decode(msgspec.json.encode(values, enc_hook=to_stored))))


def data_document(data: DataSummary) -> dict[str, Any]:
    """The summary, less what only procinv itself has a use for."""
    return {key: value for key, value in vars(data).items() if key != "endings"}


def records(table: pd.DataFrame) -> list[Any]:
    """A dict for each row, with times in ISO 8601."""
    times = table.select_dtypes("datetimetz").items()
    texts: dict[str, Any] = {
        str(name): iso_times(column.to_numpy("datetime64[us]")) for name, column in times
    }
    return table.assign(**texts).to_dict("records")
