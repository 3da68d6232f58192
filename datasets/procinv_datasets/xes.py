"""Any event log written as XES, a few cases at a time."""

import gzip
import os
import re
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from procinv.core.log import EventLog, Kind
from procinv.workspace.storage import writing_file

_HEADER = """<?xml version="1.0" encoding="UTF-8"?>
<log xes.version="1849.2016" xmlns="http://www.xes-standard.org/">
<extension name="Concept" prefix="concept" uri="http://www.xes-standard.org/concept.xesext"/>
<extension name="Time" prefix="time" uri="http://www.xes-standard.org/time.xesext"/>
<extension name="Organizational" prefix="org" uri="http://www.xes-standard.org/org.xesext"/>
"""
_EVENTS_AT_ONCE = 20_000
_TAGS = {"category": "string", "number": "float", "boolean": "boolean", "date": "date"}
_ESCAPES = {'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_xes(log: EventLog, path: str | os.PathLike[str]) -> None:
    """Write `log` to `path`, gzipped if that ends in `.gz`. The file appears whole or not at all.

    A case attribute that is recorded late goes on the event that first shows it. Characters that
    XML cannot hold become U+FFFD.
    """
    zipped = Path(path).suffix.lower() == ".gz"
    with (
        writing_file(path) as file,
        gzip.GzipFile("", "wb", 3, file, mtime=0) if zipped else nullcontext(file) as stream,
    ):
        stream.writelines(xes_blocks(log))


def xes_blocks(log: EventLog) -> Iterator[bytes]:
    yield _HEADER.encode()
    block_starts = np.flatnonzero(np.diff(log.offsets[:-1] // _EVENTS_AT_ONCE)) + 1
    for cases in np.split(np.arange(log.case_count), block_starts):
        yield "".join(_traces(log.take(cases))).encode()
    yield b"</log>\n"


def _traces(log: EventLog) -> Iterator[str]:
    heads = _elements("concept:name", "category", log.case_ids)
    events = _elements("concept:name", "category", log.activities)
    if log.times is not None:
        events += _elements("time:timestamp", "date", pd.to_datetime(log.times, utc=True))
    for attribute in log.attributes:
        elements = _elements(attribute.name, attribute.kind, log.values(attribute))
        if attribute.level == "event":
            events += elements
        elif attribute.name in log.known_from:
            first = log.known_from[attribute.name]
            recorded = first < log.lengths
            events[(log.offsets[:-1] + first)[recorded]] += elements[recorded]
        else:
            heads += elements
    for head, start, stop in zip(heads, log.offsets[:-1], log.offsets[1:], strict=True):
        body = "</event>\n<event>".join(events[start:stop])
        yield f"<trace>{head}\n<event>{body}</event>\n</trace>\n"


def _elements(key: str, kind: Kind, column: Any) -> NDArray[np.object_]:
    """Each value's XML element, or nothing where it is missing."""
    codes, values = pd.factorize(column)
    start = f'<{_TAGS[kind]} key="{_escaped(key)}" value="'
    distinct = [f'{start}{text}"/>' for text in _texts(kind, values)]
    return np.asarray(np.array([*distinct, ""], dtype=object).take(codes))


def _texts(kind: Kind, values: Any) -> list[str]:
    if kind == "date":
        moments = pd.DatetimeIndex(values).tz_convert(None).as_unit("us")
        unit: Any = "us" if (moments.microsecond % 1000).any() else "ms"
        return [f"{text}+00:00" for text in np.datetime_as_string(moments.to_numpy(), unit)]
    if kind == "number":
        return [repr(float(value)).replace("inf", "INF") for value in values]
    if kind == "boolean":
        return ["true" if value else "false" for value in values]
    return [_escaped(value) for value in values.tolist()]


def _escaped(text: str) -> str:
    return escape(_NOT_IN_XML.sub("\ufffd", text), _ESCAPES)
