"""What a user chooses when reading a file."""

from dataclasses import dataclass
from typing import Literal

DataKind = Literal["log", "text", "sensor"]
Lifecycle = Literal["auto", "join", "complete", "ignore"]
RepeatedIds = Literal["apart", "join"]
Reader = Literal["auto", "pm4py", "stream"]


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. None means: work it out, and say what was guessed."""

    kind: DataKind = "log"
    case: str | None = None
    activity: str | None = None
    timestamp: str | None = None
    date_format: str | None = None
    timezone: str | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    lifecycle: Lifecycle = "auto"
    keep_order: bool = False
    reader: Reader = "auto"
    case_table: str | None = None
    case_key: str | None = None
    text: str | None = None
    label: str | None = None
    columns: str | None = None
    """The names of the columns, with commas between them, for a table without a heading."""
    decimal: Literal[".", ","] | None = None
    recording: str | None = None
    subject: str | None = None
    channels: str | None = None
    window: int | None = None
    """How many readings of a long sensor table make a window."""
    stride: int | None = None
    as_of: str | None = None
    """The log is read as it stood at this time. A run does not remember it."""
    start_timestamp: str | None = None
    order: str | None = None
    """A column of numbers that orders events of the same time."""
    object_type: str | None = None
    repeated_ids: RepeatedIds | None = None
    skip_blank_ids: bool = False
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    field: str | None = None
    """In a change log, the column that names the field that each row sets."""
    value: str | None = None
    old_value: str | None = None
    created: str | None = None
    query: str | None = None
    table: str | None = None
