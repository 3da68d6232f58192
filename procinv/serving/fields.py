"""The attributes in a request: their names as the run spells them, and a check of their values."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from types import NoneType
from typing import Any

from procinv.core.log import Attribute, Schema
from procinv.core.names import simplified, unprefixed
from procinv.core.wording import quoted
from procinv.reading.retyping import without_file
from procinv.reading.values.cells import Cells
from procinv.reading.values.kinds import misfits
from procinv.serving.decoding import Record
from procinv.serving.messages import bad_field

_SURELY_FIT = {"number": (NoneType, int, float), "boolean": (NoneType, bool), "date": (NoneType,)}


def keep_attributes(cases: list[Record], schema: Schema, wanted: Collection[str]) -> list[str]:
    """Leave only the `wanted` attributes in `cases`, and return the names that the run lacks.

    A value of the wrong kind is refused. In a file it would count as missing, but a program that
    sends it can be mended.
    """
    by_name = {simplified(item.name): item for item in schema.attributes}
    by_name |= {item.name: item for item in schema.attributes}
    given: dict[Attribute, dict[str, Any]] = defaultdict(dict)
    unknown = {}
    for field, record in _records(cases):
        values, record["attributes"] = record["attributes"], {}
        for name, value in values.items():
            # An event attribute that shares its name with a case attribute is called event:NAME.
            attribute = by_name.get(f"event:{name}") if "activity" in record else None
            attribute = (
                attribute or by_name.get(name) or by_name.get(simplified(unprefixed(name)[1]))
            )
            if attribute is None:
                unknown[name] = True
            elif attribute.kind != "category" and type(value) not in _SURELY_FIT[attribute.kind]:
                given[attribute][f"{field}.attributes.{name}"] = value
            if attribute and attribute.name in wanted and value is not None:
                record["attributes"][attribute.name] = value
    for attribute, doubtful in given.items():
        _check_kind(attribute, doubtful, schema)
    return list(unknown)


def _records(cases: list[Record]) -> Iterator[tuple[str, Record]]:
    for at, case in enumerate(cases):
        yield f"cases[{at}]", case
        for index, event in enumerate(case.get("events", ())):
            yield f"cases[{at}].events[{index}]", event


def _check_kind(attribute: Attribute, by_field: dict[str, Any], schema: Schema) -> None:
    cells = Cells.of_values(by_field.values())
    unfit = misfits(attribute.name, cells, attribute.kind, without_file("The request", schema))
    if unfit.any():
        field, value = list(by_field.items())[unfit.argmax()]
        raise bad_field(field, f"Give a {attribute.kind} or null, not {quoted([value])}.")
