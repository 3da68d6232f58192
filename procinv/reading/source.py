"""The way in: a file, a DataFrame or a pm4py log becomes an event log or examples."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.log import EventLog, Schema
from procinv.core.notices import remark
from procinv.core.options.reading import ReadOptions
from procinv.core.progress import Progress, silent
from procinv.core.sources import file_of, source_name
from procinv.reading.eventlog.assembly import assemble, read_as_of
from procinv.reading.eventlog.changes.replay import replay
from procinv.reading.files.opening import opened
from procinv.reading.formats.sources import parse_table, raw_log, read_table
from procinv.reading.reading import Reading
from procinv.reading.retyping import retyped
from procinv.reading.sensor.arrays import array_windows, folder_arrays, load_arrays
from procinv.reading.sensor.long_table import table_windows
from procinv.reading.sensor.windows import Windows, window_examples
from procinv.reading.table.layout import without_footer
from procinv.reading.table.roles import flag_of
from procinv.reading.text.texts import read_texts
from procinv.reading.values.zones import is_place

Source = str | os.PathLike[str] | pd.DataFrame | EventLog | Any
"""A path, a database's URL, a DataFrame, an `EventLog` or a pm4py log."""

_UNTOLD = ReadOptions()
_ONLY_FOR = {
    "log": "activity lifecycle keep_order reader case_table case_key as_of start_timestamp order "
    "skip_blank_ids object_type repeated_ids field created",
    "text": "text",
    "sensor": "recording subject channels window stride",
    "text or sensor": "label",
}


def read_event_log(
    source: Source,
    options: ReadOptions = _UNTOLD,
    *,
    like: Schema | None = None,
    progress: Progress = silent,
) -> EventLog:
    """Read a log. With `like`, a run's schema, read it as that run's file was read."""
    if options.kind != "log":
        raise ProcinvError(f"This reads event logs. Give {options.kind} data to `prepare`.")
    if isinstance(source, EventLog):
        if replace(options, as_of=None) != _UNTOLD:
            raise ProcinvError(
                "This log is read already, so reading options cannot apply. Give them to "
                "`read_log`, or give the file in place of the log."
            )
        log = source
        if options.as_of is not None:
            reading = Reading(log.source, ReadOptions(), log.schema, notes=list(log.notes))
            log = replace(read_as_of(options.as_of, log, reading), notes=tuple(reading.notes))
        return log if like is None else retyped(log, like)
    reading = _reading(source, options, like, progress)
    raw = raw_log(source, reading)
    return replay(raw, reading) or assemble(raw, reading)


def read_examples(
    source: Source,
    options: ReadOptions = _UNTOLD,
    *,
    like: Schema | None = None,
    progress: Progress = silent,
) -> Examples:
    """Read a log, texts or sensor windows, by the kind of `like` or else of `options`."""
    if like is not None:
        options = replace(options, kind=like.options.kind)
    if options.kind == "log":
        return Examples.from_log(read_event_log(source, options, like=like, progress=progress))
    reading = _reading(source, options, like, progress)
    if not isinstance(source, str | os.PathLike | pd.DataFrame):
        raise ProcinvError(
            f"A {reading.source} holds no {options.kind} data. Give a path or a pandas DataFrame."
        )
    source = file_of(source) or source
    if options.kind == "text":
        return read_texts(read_table(source, reading), reading)
    return window_examples(_windows(source, reading), reading)


def _reading(
    source: Source, options: ReadOptions, like: Schema | None, progress: Progress
) -> Reading:
    if options.timezone is not None and not is_place(options.timezone):
        raise ProcinvError(
            f"Unknown time zone '{options.timezone}'. Give --timezone a name such as Europe/Berlin."
        )
    parts = [part for part in re.findall("%-?(.)", options.date_format or "") if part != "%"]
    if twice := [part for part in parts if parts.count(part) > 1]:
        raise ProcinvError(
            f"--date-format '{options.date_format}' has %{twice[0]} twice. Give each part once: %m "
            "is the month and %M the minute, as in '%d/%m/%Y %H:%M'."
        )
    idle = [
        f"{flag_of(option)} does nothing here: it is for {kinds} data (--kind)."
        for kinds, names in _ONLY_FOR.items()
        for option in names.split()
        if options.kind not in kinds and getattr(options, option) != getattr(_UNTOLD, option)
    ]
    return Reading(source_name(source), options, like, progress, warnings=[*map(remark, idle)])


def _windows(source: Any, reading: Reading) -> Windows:
    if not isinstance(source, Path):
        return table_windows(read_table(source, reading), reading)
    if source.is_dir():
        return array_windows(folder_arrays(source), reading)
    with opened(source, reading.progress) as file:
        if file.format == "arrays":
            return array_windows(load_arrays(file), reading)
        return table_windows(without_footer(parse_table(file, reading), reading), reading)
