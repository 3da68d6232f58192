"""A long table, with a reading of every channel in each row, cut into windows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from procinv.errors import ProcinvError
from procinv.log import Flags, Floats, Ints, Times, spans
from procinv.read.cells import Cells, joined, matching
from procinv.read.dates import CLOCK
from procinv.read.event_times import dated, parse_times
from procinv.read.headings import candidates, find
from procinv.read.kinds import NO_VALUE, convert, guess_decimal_mark
from procinv.read.numbers import parse_numbers
from procinv.read.raw import Table
from procinv.read.reading import Reading
from procinv.read.roles import guessed, named, not_found, record
from procinv.read.sensor.windows import FEWEST_GROUPS, Windows, named_groups
from procinv.read.time_columns import time_cells, with_partner
from procinv.wording import counted, quoted

_USUAL_WINDOW = 128
_LONGEST_WHOLE = 512
"""Recordings that all have one length up to this are windows already."""
_PAUSE = 10
"""A wait of this many usual steps between two readings ends a stretch."""
_SHORTEST_RUN = 8
_BLOCKS = 20


def table_windows(table: Table, reading: Reading) -> Windows:
    if not table.length:
        raise ProcinvError(f"{reading.source} has no rows, only a heading. Check the export.")
    roles = _roles(table, reading)
    columns = table.columns
    guess_decimal_mark(columns.values(), reading)
    labels = joined([columns[name] for name in roles["label"]] or [Cells.blank(table.length)], "+")
    moments = _moments(roles["timestamp"], table, reading)
    used = {name for names in roles.values() for name in names} | set(candidates("step", columns))
    free = {name: cells for name, cells in columns.items() if name not in used}
    told = find(reading.chosen("channels") or "", columns)
    markers = [name for name, cells in free.items() if name not in told and _marks_runs(cells)]
    units = np.zeros(table.length, np.int64)
    for name in roles["subject"] + roles["recording"] + markers:
        units = pd.factorize(units * (len(columns[name].texts) + 1) + columns[name].codes)[0]
    order, begins = _stretches(units, labels, moments)
    channels = _channels(free, order, begins, table, reading)
    starts = np.flatnonzero(begins)
    lengths = np.diff(starts, append=table.length)
    window, stride = _window_and_stride(lengths, bool(roles["recording"]), reading)
    groups = named_groups(columns, roles["subject"] + roles["recording"], reading)
    if groups is None:
        starts, lengths = _blocks(starts, lengths, window, reading)
    firsts, stretch = _window_starts(starts, lengths, window, stride, reading)
    rows = order[firsts]
    readings = np.column_stack([_numbers(name, columns[name], reading) for name in channels])
    dropped = used.union(channels).difference(roles["subject"], roles["recording"])
    others = {name: cells.take(rows) for name, cells in columns.items() if name not in dropped}
    return Windows(
        readings[order[firsts[:, None] + np.arange(window)]],
        labels.take(rows),
        Table(others, len(rows), lambda at: table.where(int(rows[at]))),
        stretch if groups is None else groups[rows],
        dated(None if moments is None else moments[rows]),
    )


def _roles(table: Table, reading: Reading) -> dict[str, list[str]]:
    names = ("label", "subject", "recording", "timestamp")
    roles = {role: named(role, table.columns, reading) for role in names}
    roles["recording"] = roles["recording"] or named("case", table.columns, reading)
    for role in names:
        taken = {name for found in roles.values() for name in found}
        taken.update(find(reading.chosen("channels") or "", table.columns))
        free = {name: cells for name, cells in table.columns.items() if name not in taken}
        if role == "label":  # here, y is an axis
            free = {name: cells for name, cells in free.items() if name.lower() != "y"}
        roles[role] = roles[role] or guessed(role, free, reading)
        if role == "timestamp":
            roles[role] = with_partner(roles[role], table.columns, reading)
        record(role, roles[role], reading)
    if not roles["label"] and reading.like is None:
        raise not_found(["label"], table.columns, reading)
    return roles


def _moments(names: list[str], table: Table, reading: Reading) -> Times | Floats | None:
    """What orders the readings: times, seconds since a start, or the numbers of the steps."""
    names = names or candidates("step", table.columns)[:1]
    cells = time_cells(names, table.columns)
    if cells is None or not cells.filled.all() or matching(cells.texts[:1], CLOCK).all():
        return None
    # Plain numbers are as good as times here, and merit no warning.
    return parse_times(",".join(names), cells, table, replace(reading, warnings=[]))


def _marks_runs(cells: Cells) -> bool:
    """Whether each value fills one long run of rows, as a recording's id does under any heading."""
    runs = np.count_nonzero(np.diff(cells.codes)) + 1
    return bool(runs == len(cells.texts) <= len(cells) / _SHORTEST_RUN)


def _stretches(units: Ints, labels: Cells, moments: Times | Floats | None) -> tuple[Ints, Flags]:
    """The rows in order, and those that begin a stretch of one recording and label, unbroken."""
    order = np.argsort(units, kind="stable")
    if moments is not None and not pd.MultiIndex.from_arrays([units, moments]).has_duplicates:
        order = np.lexsort([moments, units])
    begins = (np.diff(units[order]) != 0) | (np.diff(labels.codes[order]) != 0)
    if moments is not None:
        waits = np.diff(moments[order]).astype(np.float64)
        if (usual := waits[~begins & (waits > 0)]).size:
            begins |= (waits < 0) | (waits > _PAUSE * np.median(usual))
    return order, np.append(True, begins)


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
        numeric = ~np.isnan(parse_numbers(cells.texts[:1000], ".").values)
        if changes.sum() > begins.sum() / 2 and numeric.size and numeric.mean() > 0.5:
            channels.append(name)
    if not channels:
        raise ProcinvError(
            f"No column of {reading.source} has numbers that change from reading to reading. Name "
            f"the channels with --channels A,B,C, choosing from: {quoted(table.columns, 30)}."
        )
    record("channels", channels, reading)
    return channels


def _numbers(name: str, cells: Cells, reading: Reading) -> Floats:
    return np.asarray(convert(name, cells, "number", reading).array(np.arange(len(cells))))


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
    reading.guessed |= {"window": str(window), "stride": str(stride)}
    reading.notes.append(
        f"A window of {counted(window, 'reading')} (--window) starts every {stride} (--stride), "
        "and never crosses a pause or a change of label or recording."
    )
    return window, stride


def _blocks(starts: Ints, lengths: Ints, window: int, reading: Reading) -> tuple[Ints, Ints]:
    """Stretches cut into blocks that share no reading, where there is no better unit to split."""
    if reading.like:
        return starts, lengths
    reading.notes.append(
        f"With fewer than {FEWEST_GROUPS} subjects or recordings, the readings are split in blocks "
        "that no window crosses; held-out accuracy then says little about a new subject."
    )
    size = max(int(lengths.sum()) // _BLOCKS // window, 2) * window
    counts = -(-lengths // size)
    offsets = spans(np.zeros_like(counts), counts) * size
    return np.repeat(starts, counts) + offsets, np.minimum(
        np.repeat(lengths, counts) - offsets, size
    )


def _window_starts(
    starts: Ints, lengths: Ints, window: int, stride: int, reading: Reading
) -> tuple[Ints, Ints]:
    """Where each window starts, and the number of its stretch."""
    stride = min(stride, int(lengths.max()))
    counts = np.maximum((lengths - window) // stride + 1, 0)
    if short := int((counts == 0).sum()):
        reading.warnings.append(
            f"Left out {counted(lengths[counts == 0].sum(), 'reading')} in {short:,} of "
            f"{len(counts):,} stretches, which are shorter than a window (--window)."
        )
    stretch = np.repeat(np.arange(len(counts)), counts)
    return starts[stretch] + spans(np.zeros_like(counts), counts) * stride, stretch
