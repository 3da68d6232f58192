"""A long table, with a reading of every channel in each row, cut into windows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.log import Flags, Floats, Ints, Times, spans
from procinv.core.wording import counted, quoted
from procinv.reading.eventlog.clock import dated, parse_times
from procinv.reading.eventlog.roles.candidates import Column, days_of_times
from procinv.reading.headings import candidates, find
from procinv.reading.reading import Reading
from procinv.reading.sensor.windows import Windows, in_blocks, named_groups
from procinv.reading.table.parsed import Table
from procinv.reading.table.roles import guessed, named, not_found, record
from procinv.reading.table.time_columns import time_cells
from procinv.reading.values.cells import NO_VALUE, Cells, matching
from procinv.reading.values.dates import CLOCK
from procinv.reading.values.kinds import convert, guess_decimal_mark
from procinv.reading.values.numbers import parse_numbers

_USUAL_WINDOW = 128
_LONGEST_WHOLE = 512
"""Recordings that all have one length up to this are windows already."""
_PAUSE = 10
"""A wait of this many usual steps between two readings ends a stretch."""
_SHORTEST_RUN = 8


def table_windows(table: Table, reading: Reading) -> Windows:
    if not table.length:
        raise ProcinvError(f"{reading.source} has no rows, only a heading. Check the export.")
    roles = _roles(table, reading)
    columns = table.columns
    guess_decimal_mark(columns.values(), reading)
    labels = table.joined(roles["label"])
    told = find(reading.chosen("channels"), columns)
    counters = candidates("step", [name for name in columns if name not in told])
    moments = _moments(roles["timestamp"] or counters[:1], table, reading)
    if moments is not None and not roles["timestamp"]:
        reading.note(f"'{counters[0]}' orders the readings (--timestamp).")
    used = {name for names in roles.values() for name in names} | set(counters)
    free = {name: cells for name, cells in columns.items() if name not in used}
    markers = [name for name, cells in free.items() if name not in told and _marks_runs(cells)]
    units = np.zeros(table.length, np.int64)
    for name in roles["subject"] + roles["recording"] + markers:
        units = pd.factorize(units * (columns[name].distinct + 1) + columns[name].codes)[0]
    order, begins = _stretches(units, labels, moments, reading)
    channels = _channels(free, order, begins, table, reading)
    starts = np.flatnonzero(begins)
    lengths = np.diff(starts, append=table.length)
    window, stride = _window_and_stride(lengths, bool(roles["recording"]), reading)
    groups = named_groups(columns, roles["subject"] + roles["recording"], reading)
    stretch, offsets = _window_starts(lengths, window, stride, reading)
    firsts, blocks = starts[stretch] + offsets, stretch
    if groups is None and reading.like is None:
        blocks, whole = in_blocks(stretch, offsets, window, reading)
        firsts, blocks = firsts[whole], blocks[whole]
    rows = order[firsts]
    numbers = (convert(name, columns[name], "number", reading) for name in channels)
    readings = np.column_stack([column.array(np.arange(table.length)) for column in numbers])
    if not told:
        _warn_of_clocks(channels, readings, order, begins, reading)
    dropped = used.union(channels).difference(roles["subject"], roles["recording"])
    others = {name: cells.take(rows) for name, cells in columns.items() if name not in dropped}
    return Windows(
        readings[order[firsts[:, None] + np.arange(window)]],
        labels.take(rows),
        Table(others, len(rows), lambda at: table.where(int(rows[at]))),
        blocks if groups is None else groups[rows],
        dated(None if moments is None else moments[rows]),
    )


def _roles(table: Table, reading: Reading) -> dict[str, list[str]]:
    names = ("label", "subject", "recording", "timestamp")
    roles = {role: named(role, table.columns, reading) for role in names}
    roles["recording"] = roles["recording"] or named("case", table.columns, reading)
    for role in names:
        taken = {name for found in roles.values() for name in found}
        taken.update(find(reading.chosen("channels"), table.columns), "yY")  # here, y is an axis
        free = {name: cells for name, cells in table.columns.items() if name not in taken}
        roles[role] = roles[role] or guessed(role, free, reading)
        settled = reading.like and not reading.given(role)
        if role == "timestamp" and len(roles[role]) == 1 and not settled:
            every = {name: Column(name, cells, reading) for name, cells in table.columns.items()}
            pairs = ([day, time] for time, day in days_of_times(every).items())
            roles[role] = next((pair for pair in pairs if roles[role][0] in pair), roles[role])
        record(role, roles[role], reading)
    if not roles["label"] and reading.like is None:
        raise not_found(["label"], table.columns, reading)
    return roles


def _moments(names: list[str], table: Table, reading: Reading) -> Times | Floats | None:
    """What orders the readings: times, seconds since a start, or the numbers of the steps."""
    if not (cells := time_cells(names, table, reading)).distinct:
        return None
    if (blank := ~cells.filled).any() or matching(cells.texts[:1], CLOCK).all():
        lack = f"blanks, the first in {table.first(blank)}" if blank.any() else "no dates"
        reading.warn(
            f"{quoted(names)} has {lack}, so the readings stay in the file's order, and a window "
            "may cross a pause."
        )
        return None
    # Plain numbers are as good as times here, and merit no warning.
    return parse_times(names, table, replace(reading, warnings=[]))


def _marks_runs(cells: Cells) -> bool:
    """Whether each value fills one long run of rows, as a recording's id does under any heading."""
    runs = np.count_nonzero(np.diff(cells.codes)) + 1
    return bool(runs == cells.distinct <= len(cells) / _SHORTEST_RUN)


def _stretches(
    units: Ints, labels: Cells, moments: Times | Floats | None, reading: Reading
) -> tuple[Ints, Flags]:
    """The rows in order, and those that begin a stretch of one recording and label, unbroken."""
    filed = np.argsort(units, kind="stable")
    if moments is None:
        return filed, _begins(filed, units, labels, None)
    waits = np.diff(moments[filed]).astype(np.float64)[np.diff(units[filed]) == 0]
    if (waits < 0).any() and not (waits > 0).any():  # the newest first
        filed = np.lexsort([-np.arange(len(units)), units])
    # Times repeat under a coarse clock or one that starts again, and then the file knows better.
    repeated = pd.MultiIndex.from_arrays([units, moments]).has_duplicates
    timed = np.lexsort([moments, units])
    order, other = (filed, timed) if repeated else (timed, filed)
    begins, instead = (_begins(rows, units, labels, moments) for rows in (order, other))
    if begins.mean() <= 1 / _SHORTEST_RUN or instead.sum() > begins.sum() / 2:
        return order, begins
    if repeated:
        reading.warn(
            "The readings were put in time order, though some share a time. If those are of "
            "different recordings, name the column that tells them apart with --recording."
        )
    return other, instead


def _begins(order: Ints, units: Ints, labels: Cells, moments: Times | Floats | None) -> Flags:
    begins = (np.diff(units[order]) != 0) | (np.diff(labels.codes[order]) != 0)
    if moments is not None:
        waits = np.diff(moments[order]).astype(np.float64)
        begins |= waits < 0
        if (usual := waits[~begins & (waits > 0)]).size:
            begins |= waits > _PAUSE * np.median(usual)
    return np.append(True, begins)


def _channels(
    free: dict[str, Cells], order: Ints, begins: Flags, table: Table, reading: Reading
) -> list[str]:
    """As named, else the columns of numbers that change within stretches."""
    channels = named("channels", table.columns, reading)
    if not channels and (before := reading.remembered("channels")):
        raise ProcinvError(
            f"{reading.source} lacks some of the run's channels ({before}). It has "
            f"{quoted(table.columns, 30)}; name those that stand for them with --channels A,B,C."
        )
    for name, cells in {} if channels else free.items():
        cells = cells.without(NO_VALUE)
        changes = (np.diff(cells.codes[order]) != 0) & ~begins[1:]
        numeric = ~parse_numbers(cells.texts[:1000]).unfit
        if changes.sum() > begins.sum() / 2 and numeric.size and numeric.mean() > 0.5:
            channels.append(name)
    if not channels:
        raise ProcinvError(
            f"No column of {reading.source} has numbers that change from reading to reading. Name "
            f"the channels with --channels A,B,C, choosing from: {quoted(table.columns, 30)}."
        )
    record("channels", channels, reading)
    return channels


def _warn_of_clocks(
    channels: list[str], readings: Floats, order: Ints, begins: Flags, reading: Reading
) -> None:
    """From a clock among its channels, a model learns when each label was recorded."""
    for name, values in zip(channels, readings.T, strict=True):
        rises = np.diff(values[order])[~begins[1:]]
        if len(rises) >= _SHORTEST_RUN and (rises > 0).all():
            reading.warn(
                f"'{name}' is read as a channel, but rises with every reading as a clock does. "
                "If it is one, name it with --timestamp, or the others with --channels."
            )


def _window_and_stride(lengths: Ints, recorded: bool, reading: Reading) -> tuple[int, int]:
    whole = recorded and np.ptp(lengths) == 0 and lengths[0] <= _LONGEST_WHOLE
    usual = lengths[0] if whole else min(_USUAL_WINDOW, np.median(np.repeat(lengths, lengths)))
    window = int(reading.chosen("window") or usual)
    stride = int(reading.chosen("stride") or max(window // 2, 1))
    if window < 1 or stride < 1:
        raise ProcinvError("--window and --stride count readings, so they must be 1 or more.")
    if window > lengths.max():
        raise ProcinvError(
            f"A window of {window} readings does not fit {reading.source}, whose longest stretch "
            f"of one recording and label has {lengths.max()}. Give a shorter --window."
        )
    reading.guess(window=window, stride=stride)
    reading.note(
        f"A window of {counted(window, 'reading')} (--window) starts every {stride} (--stride), "
        "and never crosses a pause or a change of label or recording."
    )
    return window, stride


def _window_starts(lengths: Ints, window: int, stride: int, reading: Reading) -> tuple[Ints, Ints]:
    """Each window's stretch, and the reading of that stretch at which it starts."""
    stride = min(stride, int(lengths.max()))
    counts = np.maximum((lengths - window) // stride + 1, 0)
    if short := int((counts == 0).sum()):
        reading.warn(
            f"Left out {counted(lengths[counts == 0].sum(), 'reading')} in {short:,} of "
            f"{len(counts):,} stretches, which are shorter than a window (--window)."
        )
    return np.repeat(np.arange(len(counts)), counts), spans(np.zeros_like(counts), counts) * stride
