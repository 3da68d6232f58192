"""Gather the attributes of XES traces and events into columns. Both readers end here."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace
from itertools import filterfalse
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from procinv.core.errors import ProcinvError
from procinv.core.log import Ints
from procinv.core.wording import counted, quoted
from procinv.reading.files import limits
from procinv.reading.headings import TRACE_ID, find
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import RawLog, Table
from procinv.reading.values.cells import TEXT, Cells, Texts

NAME = "concept:name"
BOOLEAN_DIGITS = {"1": "true", "0": "false"}

PAIR = pa.struct([("key", TEXT), ("value", TEXT)])
_PLACEHOLDERS = {"__INVALID__"}

_KEY = re.compile(r"'([^']+)'|(\S+)")
_NO_ACTIVITY = re.compile(r"(org|lifecycle|time):.*|concept:name|resource", re.IGNORECASE)
_ACTIVITY = re.compile(r"activit|event name|task", re.IGNORECASE)


class Rows:
    """The traces, or the events, of a log, a piece at a time."""

    def __init__(self, source: str) -> None:
        self.count = 0
        self._source = source
        self._pieces: dict[str, list[tuple[Any, Any]]] = defaultdict(list)

    def add(self, rows: Ints, chosen: Ints, pairs: Any) -> None:
        """Give each of `rows` the key and value that `chosen` picks from an array of `PAIR`."""
        keys, values = pairs.field("key").fill_null("").dictionary_encode(), pairs.field("value")
        limits.check_field_lengths(self._source, values)
        codes = keys.indices.to_numpy()[chosen]
        for code in pd.unique(codes):
            own = codes == code
            piece = rows[own].astype(np.int32), values.take(chosen[own]).dictionary_encode()
            self._pieces[keys.dictionary[code].as_py().strip()].append(piece)
            limits.check_size(self._source, len(self._pieces))

    def columns(self) -> dict[str, Cells]:
        columns = {}
        for key in list(self._pieces):
            rows, values = zip(*self._pieces.pop(key), strict=True)
            cells = Cells.of_texts(pa.chunked_array(values), typed=True).without(_PLACEHOLDERS)
            owners = np.concatenate(rows)
            last = np.diff(owners, append=-1) != 0  # of a key given twice, the last value stands
            cells = cells.take(last).placed(owners[last], self.count)
            if key and cells.distinct:
                columns[key] = cells
            pa.default_memory_pool().release_unused()
        return columns


class XesColumns:
    def __init__(self, source: str) -> None:
        self.traces = Rows(source)
        self.events = Rows(source)
        self.first_events: list[int] = []
        """For each trace, how many events came before it."""
        self.loose_events = 0
        """Those outside every trace."""
        self.classifiers: list[dict[str, str]] = []
        """The XML attributes of each."""

    def raw_log(self, reading: Reading) -> RawLog:
        lengths = np.diff([*self.first_events, self.events.count])
        if not self.events.count:
            raise ProcinvError(f"{reading.source} has no events in any <trace>. Check the export.")
        if self.loose_events:
            reading.warn(f"Skipped {counted(self.loose_events, 'event')} outside every trace.")
        kept = np.flatnonzero(lengths)
        if empty := len(lengths) - len(kept):
            reading.warn(f"Skipped {counted(empty, 'empty trace')}, with no events.")
        traces = {key: cells.take(kept) for key, cells in self.traces.columns().items()}
        ids = _trace_ids(traces.pop(NAME, Cells.blank(len(kept))), kept, reading)
        owners = np.repeat(np.arange(len(kept), dtype=np.int32), lengths[kept])
        columns = self.events.columns()
        events = Table(columns, len(owners), lambda row: f"trace '{ids[owners[row]]}'")
        raw = _with_cases(events, Cells(owners, ids), traces, reading)
        return replace(raw, classifier=_activity_keys(self.classifiers, columns))


def _trace_ids(names: Cells, positions: Ints, reading: Reading) -> Texts:
    if names.filled.all():
        return names.rows()
    unnamed = counted(int((~names.filled).sum()), "trace")
    reading.note(f"Its position in the file is the id of {unnamed} without one.")
    taken = set(names.texts.to_pylist())
    numbers = [f"{at} (unnamed)" if str(at) in taken else str(at) for at in positions + 1]
    return pc.coalesce(names.rows(), pa.array(numbers, TEXT))


def _with_cases(events: Table, ids: Cells, traces: dict[str, Cells], reading: Reading) -> RawLog:
    """`ids` has a text for each trace, and some may be the same."""

    def flat() -> Table:
        """With each trace's attributes on its events, so that no later trace's are known early."""
        copies = {f"case:{name}": cells.take(ids.codes) for name, cells in traces.items()}
        return replace(events, columns=copies | events.columns)

    case, headings = reading.told("case"), [*(f"case:{name}" for name in traces), *events.columns]
    if not case or case in (NAME, TRACE_ID):
        reading.options = replace(reading.options, case=None)
    elif reading.given("case") or find(case, headings):
        return RawLog(flat())
    names = ids.texts.to_pylist()
    if not (repeated := [name for name, count in Counter(names).items() if count > 1]):
        return RawLog(events, ids, traces)
    if not (rule := reading.chosen("repeated_ids")):
        raise ProcinvError(
            f"{reading.source} has duplicate trace ids: {quoted(repeated)}. If each trace is a "
            "case, give `--repeated-ids apart`; if those with one id are parts of one case, give "
            "`--repeated-ids join`. Or name the attribute that tells cases apart with --case."
        )
    shared = f"{counted(len(repeated), 'id')} on several traces"
    if rule == "apart":
        reading.note(f"Kept apart, as 'ID', 'ID (2)' and so on: {shared}.")
        return RawLog(events, replace(ids, texts=_numbered(names)), traces)
    reading.note(f"Joined into one case each: {shared}.")
    return RawLog(flat(), Cells.of_texts(ids.rows()))


def _numbered(ids: list[str]) -> Texts:
    taken, seen = set(ids), Counter[str]()
    for at, name in enumerate(ids):
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        ids[at] = f"{name} ({seen[name]})" if seen[name] > 1 else name
    return pa.array(ids, TEXT)


def _activity_keys(classifiers: list[dict[str, str]], keys: Collection[str]) -> tuple[str, ...]:
    """Those of the first classifier that says what was done; of one named so, if there is one."""
    for found in sorted(classifiers, key=lambda one: not _ACTIVITY.search(one.get("name", ""))):
        own = list(filterfalse(_NO_ACTIVITY.fullmatch, _split(found.get("keys", ""), keys)))
        if own and found.get("scope", "event") == "event" and all(key in keys for key in own):
            return tuple(own)
    return ()


def _split(listed: str, keys: Collection[str]) -> list[str]:
    """A key with a space belongs in single quotes, but older writers leave them out."""
    words, found = [quoted or plain for quoted, plain in _KEY.findall(listed)], []
    while words:
        size = next((n for n in range(len(words), 1, -1) if " ".join(words[:n]) in keys), 1)
        found.append(" ".join(words[:size]))
        del words[:size]
    return found
