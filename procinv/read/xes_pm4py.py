"""XES through pm4py's `iterparse` importer, and pm4py's own log objects."""

import io
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from procinv.errors import ProcinvError
from procinv.read import limits
from procinv.read.cells import text_of
from procinv.read.opening import Opened
from procinv.read.reading import Reading
from procinv.read.xes_columns import BOOLEAN_DIGITS, XesColumns
from procinv.read.xml_guard import checked_chunks, local_name, too_deep

_TYPED_TAGS = frozenset({"date", "int", "float", "boolean"})
_TRACES_PER_STEP = 500


def import_xes(file: Opened, reading: Reading) -> XesColumns:
    document, loose_events = _checked_document(file, reading)
    # pm4py takes seconds to import, so a file is checked first and only this reader pays.
    from lxml import etree
    from pm4py.objects.log.importer.xes.variants.iterparse import import_from_context

    elements = etree.iterparse(
        document,
        events=("start", "end"),
        encoding="utf-8",
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        log = import_from_context(
            _as_written(elements, document, reading), 0, {"show_progress_bar": False}
        )
    except SyntaxError as error:
        raise ProcinvError(
            f"pm4py cannot read {file.name}: {error}. Mend the file, or try --reader stream."
        ) from None
    columns = columns_of(log, file.name)
    columns.loose_events = loose_events
    return columns


def columns_of(traces: Iterable[Any], source: str) -> XesColumns:
    """The columns of a pm4py `EventLog`."""
    columns = XesColumns(source)
    events = columns.events
    for number, trace in enumerate(traces, 1):
        columns.begin_trace()
        columns.traces.pairs.extend(_pairs(trace.attributes))
        for event in trace:
            events.starts.append(len(events.pairs))
            events.pairs.extend(_pairs(event))
        if number % _TRACES_PER_STEP == 0:
            columns.pack()
    return columns


def _pairs(attributes: Mapping[Any, Any]) -> Iterator[dict[str, str | None]]:
    for key, value in attributes.items():
        own_value = value.get("value") if isinstance(value, dict) else value
        yield {"key": text_of(key), "value": text_of(own_value)}


def _checked_document(file: Opened, reading: Reading) -> tuple[io.BytesIO, int]:
    """The file as UTF-8, and the number of its events outside every trace."""
    open_tags: list[str] = []
    loose_events = 0

    def on_start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal loose_events
        open_tags.append(tag)
        if len(open_tags) > limits.NESTING:
            raise too_deep(file.name)
        if len(open_tags) == 2 and local_name(tag) == "event":
            loose_events += 1

    document = io.BytesIO(b"".join(checked_chunks(file, reading, on_start, open_tags)))
    return document, loose_events


def _as_written(
    elements: Iterable[tuple[str, Any]], document: io.BytesIO, reading: Reading
) -> Iterator[tuple[str, Any]]:
    """The elements, with every value declared a string.

    Left to convert them, pm4py drops the zeros of `007`, takes a time without an offset for UTC
    whatever the user's zone, reads the boolean `1` as false, and omits what it cannot convert.
    """
    size = len(document.getvalue())
    for step, element in elements:
        if step == "start":
            name = local_name(element.tag)
            if name == "boolean" and element.get("value") in BOOLEAN_DIGITS:
                element.set("value", BOOLEAN_DIGITS[element.get("value")])
            if name in _TYPED_TAGS:
                element.tag = "string"
            elif name == "trace":
                reading.progress("Reading with pm4py", document.tell(), size)
        yield step, element
