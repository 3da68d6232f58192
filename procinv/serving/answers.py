"""From a request's cases to their predictions, through the code behind `predict`."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd

from procinv.errors import ProcinvError
from procinv.examples import Examples
from procinv.log import Floats, Schema
from procinv.preparation.rules import apply_rules
from procinv.read.cells import Cells
from procinv.read.headings import simplified, unprefixed
from procinv.read.kinds import NO_VALUE, convert
from procinv.read.reading import listed
from procinv.read.records import read_records
from procinv.read.retyping import already_read
from procinv.runs.prediction import predict_table
from procinv.runs.trained import TrainedRun
from procinv.serving.messages import (
    MOST_ATTRIBUTE_NAMES,
    MOST_EVENTS,
    Answer,
    BadRequestError,
    Prediction,
    Question,
)

Record = dict[str, Any]
Places = dict[str, list[tuple[str, Any]]]
"""For each attribute's name: the fields that give it, with their values."""

_MOST_CELLS = 10_000_000
_SURELY_FIT = {"number": (NoneType, int, float), "boolean": (NoneType, bool), "date": (NoneType,)}


def answer(run: TrainedRun, question: Question) -> Answer:
    cases = question.model_dump()["cases"]
    if not cases:
        return Answer(predictions=[])
    places = _attribute_places(cases)
    _check_size(cases, places)
    _check_kinds(places, run.record.schema)
    try:
        examples = _examples(run, _with_read_attributes(run, cases))
    except ProcinvError as error:
        raise BadRequestError("cases", str(error)) from None
    examples = apply_rules(examples, run.record.preparation)
    table = predict_table(run, examples, top=question.top, explain=question.explain)
    columns = {
        str(name): [None if pd.isna(value) else value for value in column.tolist()]
        for name, column in table.items()
        if name not in ("last_activity", "last_time")
    }
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return Answer(
        predictions=[Prediction(**row) for row in rows],
        warnings=[*examples.log.warnings, *_warnings(run, examples, places)],
    )


def _with_read_attributes(run: TrainedRun, cases: list[Record]) -> list[Record]:
    """The cases less the attributes that the model does not read: each column costs time."""
    read = {_plain(item.name) for item in run.model.encoder.varying}

    def trimmed(record: Record) -> Record:
        given = record["attributes"] or {}
        events = [trimmed(event) for event in record.get("events", ())]
        kept = {name: value for name, value in given.items() if _plain(name) in read}
        return record | {"attributes": kept, "events": events}

    return [trimmed(case) for case in cases]


def _examples(run: TrainedRun, cases: list[Record]) -> Examples:
    kind, schema = run.record.data.kind, run.record.schema
    if kind == "log":
        return Examples.from_log(read_records(cases, schema))
    one_event = [
        case | {"events": [{"activity": kind, "timestamp": case.get("timestamp")}]}
        for case in cases
    ]
    examples = Examples.from_log(read_records(one_event, schema))
    if kind == "text":
        return replace(examples, texts=np.array([case["text"] for case in cases], dtype=object))
    return replace(examples, windows=_windows(cases, run.model.encoder.content_rows))


def _windows(cases: list[Record], channels: int) -> Floats:
    steps = len(cases[0]["window"])
    for at, case in enumerate(cases):
        window = case["window"]
        if len(window) != steps or any(len(step) != channels for step in window):
            raise BadRequestError(
                f"cases[{at}].window",
                f"Give each step {channels} channels, and every window the same number of steps.",
            )
        if np.abs(window).max() > np.finfo(np.float32).max:
            raise BadRequestError(f"cases[{at}].window", "A reading is too large.")
    return np.array([case["window"] for case in cases], dtype=np.float32)


def _attribute_places(cases: list[Record]) -> Places:
    places = defaultdict(list)
    for at, case in enumerate(cases):
        events = enumerate(case.get("events", ()))
        owners = {f"cases[{at}]": case} | {f"cases[{at}].events[{i}]": it for i, it in events}
        for field, owner in owners.items():
            for name, value in (owner["attributes"] or {}).items():
                places[name].append((field, value))
    return places


def _check_size(cases: list[Record], places: Places) -> None:
    events = sum(len(case.get("events", [case])) for case in cases)
    if events > MOST_EVENTS:
        problem = f"has more than {MOST_EVENTS:,} events"
    elif len(places) > MOST_ATTRIBUTE_NAMES:
        problem = f"names more than {MOST_ATTRIBUTE_NAMES:,} attributes"
    elif events * len(places) > _MOST_CELLS:
        problem = f"has more than {_MOST_CELLS:,} events times attributes"
    else:
        return
    raise BadRequestError("cases", f"The request {problem}. Send fewer at a time.", status=413)


@lru_cache(MOST_ATTRIBUTE_NAMES)
def _plain(name: str) -> str:
    """What two spellings of one attribute's name have in common."""
    return simplified(unprefixed(name.removeprefix("event:"))[1])


def _check_kinds(places: Places, schema: Schema) -> None:
    """Refuse a value that a file would get away with as missing: a program should mend it."""
    kinds = {_plain(item.name): item.kind for item in schema.attributes}
    kinds |= {item.name: item.kind for item in schema.attributes}
    for name, given in places.items():
        kind = kinds.get(name) or kinds.get(_plain(name), "category")
        if kind == "category" or all(type(value) in _SURELY_FIT[kind] for _, value in given):
            continue
        cells = Cells.of_values(value for _, value in given)
        column = convert(name, cells, kind, already_read("The request", schema, keep_order=True))
        unfit = cells.without(NO_VALUE).filled & pd.isna(column.array(np.arange(len(given))))
        if unfit.any():
            field, value = given[unfit.argmax()]
            raise BadRequestError(
                f"{field}.attributes.{name}", f"Give a {kind} or null, not {listed([value])}."
            )


def _warnings(run: TrainedRun, examples: Examples, places: Places) -> Iterator[str]:
    """What the caller may not have meant, although it can be answered."""
    known = {_plain(item.name) for item in run.record.schema.attributes}
    if unknown := [name for name in places if _plain(name) not in known]:
        yield f"The run knows no attribute {listed(unknown)}."
    present = {item.name for item in examples.log.attributes}
    if absent := [name for name in run.record.relies_on if name not in present]:
        yield f"The run relies on {listed(absent)}, which no case gives."
    if run.record.data.kind == "log" and run.model.encoder.times and examples.log.times is None:
        yield "The run relies on timestamps, which no event gives."
