"""From a request's bytes to its cases as plain records.

Decoding follows the types and stops at a case's first fault, so refusing costs less than reading.
"""

import json
import re
from datetime import datetime
from functools import cache
from typing import Any

import msgspec

from procinv.serving.messages import (
    MOST_CASES,
    MOST_EVENTS,
    MOST_PROBLEMS,
    BadRequestError,
    Case,
    Event,
    Question,
    Value,
    bad_field,
)

Record = dict[str, Any]

_FAULT = re.compile(r"(?P<what>.*?)(?: - at (?:`key` in )?`\$(?P<place>[^`]*)`)?", re.DOTALL)
_FIELD = re.compile(r"Object (?:contains|missing) (\w+) field `(.{0,100}).*`", re.DOTALL)
_TEXT_OR_WORD = re.compile(r'"(?:[^"\\]++|\\.)*+"?|NaN|Infinity')
_IN_JSON = {"NaN": "null", "Infinity": "1e999"}
"""JSON lacks these words, but Python writes them. NaN is how pandas says that a value is missing.
Infinity becomes a number out of range, so that it is refused by its field's name."""

# A list would hold millions of items before its length is checked. This skips the excess.
_FirstCases: Any = msgspec.defstruct(
    "_FirstCases", [(f"at{at}", msgspec.Raw, None) for at in range(MOST_CASES + 1)], array_like=True
)


class _Envelope(Question[Any]):
    cases: _FirstCases


def decode_question(body: bytes, shape: type[Case]) -> tuple[Question[Any], list[Record]]:
    """What is asked, and of which cases."""
    try:
        text = body.decode(json.detect_encoding(body))
    except UnicodeDecodeError as error:
        raise bad_field("body", f"It is not UTF-8, at byte {error.start}.") from None
    if any(word in text for word in _IN_JSON):
        text = _TEXT_OR_WORD.sub(lambda found: _IN_JSON.get(found[0], found[0]), text)
    question = _decoded(text, _Envelope, "")
    contents = list(filter(None, msgspec.structs.astuple(question.cases)))
    cases, problems, events = [], [], 0
    for at, content in enumerate(contents[:MOST_CASES]):
        try:
            case = _decoded(content, shape, f"cases[{at}]")
            if (events := events + len(getattr(case, "events", ()))) > MOST_EVENTS:
                break
            cases.append(_record(case, f"cases[{at}]"))
        except BadRequestError as fault:
            problems += fault.problems
            if len(problems) == MOST_PROBLEMS:
                break
    if problems:
        raise BadRequestError(*problems)
    if len(cases) < len(contents):
        problem = f"Send at most {MOST_CASES:,} cases and {MOST_EVENTS:,} events at a time."
        raise bad_field("cases", problem, status=413)
    return question, cases


def _record(message: Case | Event, place: str) -> Record:
    record = msgspec.structs.asdict(message)
    for name in record.keys() & {"id", "activity"}:
        record[name] = str(record[name]).strip()
        if not record[name]:
            raise bad_field(f"{place}.{name}", "It is blank. Give a name.")
    try:
        time = record.get("timestamp")
        record["timestamp"] = datetime.fromisoformat(time).isoformat() if time else None
    except ValueError:
        problem = "Give a time in ISO 8601, such as 2024-03-01T09:30:00Z."
        raise bad_field(f"{place}.timestamp", problem) from None
    record["attributes"] = {
        name: _decoded(value, Value, f"{place}.attributes.{name[:100]}", strict=True)
        for name, value in (message.attributes or {}).items()
    }
    if "events" in record:
        events = enumerate(record["events"])
        record["events"] = [_record(event, f"{place}.events[{at}]") for at, event in events]
    return record


def _decoded(content: msgspec.Raw | str, shape: Any, place: str, *, strict: bool = False) -> Any:
    try:
        return _decoder(shape, strict).decode(content)
    except msgspec.ValidationError as error:
        raise _fault(str(error), place) from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise bad_field(place or "body", f"It is not valid JSON: {error}.") from None


@cache
def _decoder(shape: Any, strict: bool) -> "msgspec.json.Decoder[Any]":
    return msgspec.json.Decoder(shape, strict=strict)


def _fault(complaint: str, place: str) -> BadRequestError:
    """msgspec's complaint, with the place at its end as the field."""
    parts = _FAULT.fullmatch(complaint)
    assert parts is not None
    field, message = place + (parts["place"] or ""), f"{parts['what']}."
    if named := _FIELD.fullmatch(parts["what"]):
        field, message = f"{field}.{named[2]}", f"This field is {named[1]}."
    elif message.startswith("Number out of range"):
        message = "Give a finite number, or null where a value is missing."
    return bad_field(field.removeprefix(".") or "body", message)
