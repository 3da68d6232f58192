"""The streaming XES reader.

A log repeats the same few tags over and over, and a Python call for each is what makes XML slow.
So each piece is cut at `<`, only its distinct tags are parsed, and the tree is followed with
array arithmetic. That is safe because expat has by then found the piece well-formed.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any
from xml.parsers import expat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from procinv.core.log import Flags, Ints
from procinv.reading.files import limits
from procinv.reading.files.opening import Opened
from procinv.reading.formats.xes.columns import BOOLEAN_DIGITS, PAIR, XesColumns
from procinv.reading.formats.xml_guard import LONGEST_TAG, checked_chunks, local_name, malformed
from procinv.reading.reading import Reading
from procinv.reading.values.cells import TEXT, flags


class _Role(IntEnum):
    OTHER = 0
    TRACE = 1
    EVENT = 2
    VALUE = 3


_ROLES = {"trace": _Role.TRACE, "event": _Role.EVENT}
_ROLES |= dict.fromkeys(("string", "date", "int", "float", "boolean", "id"), _Role.VALUE)
_IN_LOG, _IN_TRACE, _IN_EVENT = 1, 2, 3
_SELF_CLOSING = """^(?:[^>"']|"[^"]*"|'[^']*')*/>"""
_NO_ELEMENT = re.compile(
    rb"<(?:!--.*?-->|!\[CDATA\[.*?\]\]>|\?.*?\?>|(?P<unfinished>[!?].*))", re.DOTALL
)


@dataclass
class _Place:
    """Where in the tree the pieces so far have ended."""

    depth: int = 0
    in_trace: bool = False
    in_event: bool = False


def stream_xes(file: Opened, reading: Reading) -> XesColumns:
    columns, place = XesColumns(file.name), _Place()
    for piece in _whole_tags(checked_chunks(file, reading), file.name):
        tags = pc.split_pattern(pa.array([piece], pa.binary()), "<").values[1:].dictionary_encode()
        codes, distinct = tags.indices.to_numpy(), tags.dictionary
        closing = flags(pc.starts_with(distinct, "/"))
        self_closing = flags(pc.match_substring_regex(distinct, _SELF_CLOSING))
        steps = np.where(closing, -1, ~self_closing)[codes]
        depths = place.depth + np.cumsum(steps) - steps
        place.depth += int(steps.sum())
        starting = steps >= 0
        if not starting.any():
            continue
        if depths[starting].max() >= limits.NESTING:
            raise limits.too_deep(file.name)
        roles, pairs = _parsed(distinct.filter(~closing), columns, file.name)
        starts = (np.cumsum(~closing) - 1)[codes[starting]]
        _collect(roles[starts], depths[starting], starts, pairs, place, columns)
    return columns


def _whole_tags(chunks: Iterable[bytes], source: str) -> Iterator[bytes]:
    """Pieces that end between tags, without comments, CDATA and processing instructions."""
    rest = b""
    for chunk in chunks:
        piece, rest = rest + chunk, b""
        if b"!" in piece or b"?" in piece:
            found = _NO_ELEMENT.finditer(piece)
            end = next((part.start() for part in found if part["unfinished"]), len(piece))
            piece, rest = _NO_ELEMENT.sub(b"", piece[:end]), piece[end:]
        if not rest and (end := piece.rfind(b"<")) >= 0:
            piece, rest = piece[:end], piece[end:]
        if len(rest) > LONGEST_TAG:
            raise limits.field_too_long(source)
        yield piece
    yield rest


def _parsed(tags: Any, columns: XesColumns, source: str) -> tuple[Ints, Any]:
    """The role, and the key and value, of each start tag."""
    names: list[str] = []
    pairs: list[dict[str, str]] = []

    def on_start(name: str, attributes: dict[str, str]) -> None:
        names.append(name)
        pairs.append(attributes)

    parser = expat.ParserCreate("utf-8")
    parser.Parse(b"<tags>", False)
    parser.StartElementHandler = on_start
    try:
        parser.Parse(b"<" + b"<".join(tags.to_pylist()), False)
    except expat.ExpatError as error:
        raise malformed(source, error) from None
    named = pa.array(names, TEXT).dictionary_encode()
    kinds = np.array([local_name(name) for name in named.dictionary.to_pylist()])
    codes = named.indices.to_numpy()
    for at in np.flatnonzero((kinds == "boolean")[codes]):
        value = pairs[at].get("value", "")
        pairs[at]["value"] = BOOLEAN_DIGITS.get(value, value)
    columns.classifiers.extend(pairs[at] for at in np.flatnonzero((kinds == "classifier")[codes]))
    roles = np.array([_ROLES.get(kind, _Role.OTHER) for kind in kinds])
    return roles[codes], pa.array(pairs, PAIR)


def _collect(
    roles: Ints, depths: Ints, tags: Ints, pairs: Any, place: _Place, columns: XesColumns
) -> None:
    """Add the elements of one piece; `tags` gives each one's index among `pairs`."""
    traces = (depths == _IN_LOG) & (roles == _Role.TRACE)
    in_trace = _latest(traces, depths == _IN_LOG, place.in_trace)
    events = (depths == _IN_TRACE) & (roles == _Role.EVENT) & in_trace
    in_event = _latest(events, depths <= _IN_TRACE, place.in_event)
    place.in_trace, place.in_event = bool(in_trace[-1]), bool(in_event[-1])
    columns.loose_events += int(((depths == _IN_LOG) & (roles == _Role.EVENT)).sum())
    columns.first_events.extend((columns.events.count + np.cumsum(events)[traces]).tolist())
    for rows, begun, inside in (
        (columns.traces, traces, in_trace & (depths == _IN_TRACE)),
        (columns.events, events, in_event & (depths == _IN_EVENT)),
    ):
        values = inside & (roles == _Role.VALUE)
        rows.add(rows.count - 1 + np.cumsum(begun)[values], tags[values], pairs)
        rows.count += int(begun.sum())


def _latest(values: Flags, marked: Flags, before: bool) -> Flags:
    """At each element, the value at the last marked one up to it."""
    return np.append(before, values[marked])[np.cumsum(marked)]
