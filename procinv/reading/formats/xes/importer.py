"""XES through pm4py's `iterparse` importer, and pm4py's own log objects."""

import io
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, islice
from typing import Any

import numpy as np
import pyarrow as pa

from procinv.core.errors import ProcinvError
from procinv.reading.files import limits
from procinv.reading.files.opening import Opened
from procinv.reading.formats.xes.columns import BOOLEAN_DIGITS, PAIR, Rows, XesColumns
from procinv.reading.formats.xml_guard import checked_chunks, local_name
from procinv.reading.reading import Reading
from procinv.reading.values.cells import text_of

_TYPED_TAGS = frozenset({"date", "int", "float", "boolean"})
_TRACES_PER_STEP = 500


def import_xes(file: Opened, reading: Reading) -> XesColumns:
    document = io.BytesIO(b"".join(checked_chunks(file, reading)))
    # pm4py takes seconds to import, so a file is checked first and only this reader pays.
    from lxml import etree  # type: ignore[import-untyped]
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
    columns = XesColumns(file.name)
    try:
        written = _as_written(elements, document, columns, reading)
        log = import_from_context(written, 0, {"show_progress_bar": False})
    except SyntaxError as error:
        if "depth" in str(error):  # lxml reads ahead, and may reach its own limit first
            raise limits.too_deep(file.name) from None
        raise ProcinvError(
            f"pm4py cannot read {file.name}: {error}. Mend the file, or try `--reader stream`."
        ) from None
    return add_traces(log, columns)


def add_traces(log: Iterable[Any], columns: XesColumns) -> XesColumns:
    """The columns, with the traces of a pm4py `EventLog` added."""
    for name, keys in getattr(log, "classifiers", {}).items():
        columns.classifiers.append({"name": name, "keys": " ".join(keys)})
    traces = iter(log)
    while batch := list(islice(traces, _TRACES_PER_STEP)):
        before = accumulate(map(len, batch[:-1]), initial=columns.events.count)
        columns.first_events.extend(before)
        _add([trace.attributes for trace in batch], columns.traces)
        _add([event for trace in batch for event in trace], columns.events)
    return columns


def _add(records: list[Mapping[Any, Any]], rows: Rows) -> None:
    pairs = [
        # An attribute with others nested in it is a dictionary.
        (text_of(key), text_of(value.get("value") if isinstance(value, dict) else value))
        for record in records
        for key, value in record.items()
    ]
    owners = np.repeat(np.arange(len(records)), [len(record) for record in records])
    rows.add(rows.count + owners, np.arange(len(pairs)), pa.array(pairs, PAIR))
    rows.count += len(records)


def _as_written(
    elements: Iterable[tuple[str, Any]], document: io.BytesIO, columns: XesColumns, reading: Reading
) -> Iterator[tuple[str, Any]]:
    """The elements, with every value declared a string.

    Left to convert them, pm4py drops the zeros of `007`, takes a time without an offset for UTC
    whatever the user's zone, reads the boolean `1` as false, and omits what it cannot convert.
    """
    size, depth = len(document.getvalue()), 0
    for step, element in elements:
        depth += 1 if step == "start" else -1
        if depth > limits.NESTING:
            raise limits.too_deep(reading.source)
        if step == "start":
            name = local_name(element.tag)
            if name == "boolean" and element.get("value") in BOOLEAN_DIGITS:
                element.set("value", BOOLEAN_DIGITS[element.get("value")])
            if name in _TYPED_TAGS:
                element.tag = "string"
            elif name == "trace":
                reading.progress("Reading with pm4py", document.tell(), size)
            elif name == "classifier":
                columns.classifiers.append(dict(element.attrib))
                element.tag = "skipped"
            elif name == "event" and depth == 2:
                columns.loose_events += 1
                element.tag = "skipped"
        yield step, element
