"""Tables for other programs: flat, and as CSV that no spreadsheet takes for formulas."""

import json
import re
from pathlib import Path

import pandas as pd

from procinv.core.times import iso_times
from procinv.workspace.storage import write_file

# A cell also starts after a semicolon, a tab or a line break for a program that splits on those.
_FORMULA_START = re.compile(r'^(?=[\t\r]|\s*[=+\-@])|(?<=[;\t\r\n])(?="*[=+\-@])')
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def write_table(path: Path, frame: pd.DataFrame) -> None:
    """As Parquet if the file's name says so, else as CSV."""
    parquet = path.suffix.lower() == ".parquet"
    write_file(path, flat(frame).to_parquet(index=False) if parquet else to_csv(frame))


def flat(frame: pd.DataFrame) -> pd.DataFrame:
    """With each list as a JSON array, so that a database takes it."""
    loose = [name for name in frame if frame[name].dtype == object]
    texts = frame.assign(**{str(name): frame[name].map(_flat).astype("str") for name in loose})
    texts.attrs = {}  # Parquet would store them
    return texts


def to_csv(frame: pd.DataFrame) -> str:
    """The table as CSV, with a list as a JSON array.

    Text that would open as a formula gets an apostrophe in front.
    """
    inert = frame.copy(deep=False)
    for name in frame.select_dtypes(include=["object", "string", "category"]):
        cells = frame[name].map(_flat) if frame[name].dtype == object else frame[name]
        codes, values = pd.factorize(cells)
        inert[name] = pd.array([*map(_inert, values), None], dtype=object).take(codes)
    for name, times in frame.select_dtypes(include="datetimetz").items():
        inert[name] = iso_times(times.to_numpy("datetime64[us]"))
    return inert.rename(columns=_inert).to_csv(index=False, lineterminator="\n")


def _flat(value: object) -> object:
    if not isinstance(value, list | tuple):
        return value
    # An apostrophe after a semicolon would change the name, and an escape does not.
    return json.dumps(value, ensure_ascii=False).replace(";", "\\u003b")


def _inert(value: object) -> object:
    if not isinstance(value, str) or _NUMBER.fullmatch(value):
        return value
    return _FORMULA_START.sub("'", value)


def dated(table: pd.DataFrame, as_of: str | None, **constants: str | None) -> pd.DataFrame:
    """`flat`, with the time that the rows speak of, so that those of many days can be stacked."""
    return flat(table).assign(as_of=pd.to_datetime([as_of or "NaT"], utc=True)[0], **constants)
