"""The streaming XES reader: one pass of expat, with no tree and no object per event."""

from procinv.read import limits
from procinv.read.opening import Opened
from procinv.read.reading import Reading
from procinv.read.xes_columns import BOOLEAN_DIGITS, XesColumns
from procinv.read.xml_guard import checked_chunks, local_name, too_deep

_VALUE_TAGS = frozenset({"string", "date", "int", "float", "id"})
_IN_LOG, _IN_TRACE, _IN_EVENT = 1, 2, 3


def stream_xes(file: Opened, reading: Reading) -> XesColumns:
    columns = XesColumns(file.name)
    event_pairs, event_starts = columns.events.pairs, columns.events.starts
    open_tags: list[str] = []
    in_trace = in_event = False

    def on_start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal in_trace, in_event
        depth = len(open_tags)
        open_tags.append(tag)
        # The first two branches see nine elements in ten.
        if depth == _IN_EVENT and in_event and tag in _VALUE_TAGS:
            event_pairs.append(attributes)
        elif depth == _IN_TRACE and in_trace:
            in_event = tag == "event" or tag.endswith(":event")
            if in_event:
                event_starts.append(len(event_pairs))
            elif _holds_value(tag, attributes):
                columns.traces.pairs.append(attributes)
        elif depth == _IN_EVENT:
            if in_event and _holds_value(tag, attributes):
                event_pairs.append(attributes)
        elif depth == _IN_LOG:
            name = local_name(tag)
            in_trace, in_event = name == "trace", False
            if in_trace:
                columns.begin_trace()
            elif name == "event":
                columns.loose_events += 1
        elif depth >= limits.NESTING:
            raise too_deep(file.name)

    for _ in checked_chunks(file, reading, on_start, open_tags):
        columns.pack()
    return columns


def _holds_value(tag: str, attributes: dict[str, str]) -> bool:
    """Whether the element is an attribute with one value. Spells out a boolean's 0 or 1."""
    if tag in _VALUE_TAGS:
        return True
    name = local_name(tag) if ":" in tag else tag
    if name == "boolean" and attributes.get("value") in BOOLEAN_DIGITS:
        attributes["value"] = BOOLEAN_DIGITS[attributes["value"]]
    return name == "boolean" or name in _VALUE_TAGS
