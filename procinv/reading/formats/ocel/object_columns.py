"""Object-centric logs as tables, with a column for each type that lists an event's objects."""

from dataclasses import replace

from procinv.core.wording import counted
from procinv.reading.formats.ocel.flattening import chosen_type, flattened, refuse_object_type
from procinv.reading.formats.ocel.importers import COMPACT_HEADINGS, from_compact_table
from procinv.reading.reading import Reading
from procinv.reading.table.headings import TRACE_ID, find
from procinv.reading.table.parsed import RawLog, Table
from procinv.reading.values.cells import Cells
from procinv.reading.values.lists import items_of

_TYPE_PREFIX = "ocel:type:"
_EVENT_ID = "ocel:eid"
_ROLES = {"ocel:activity": "activity", "ocel:timestamp": "timestamp"}


def table_log(table: Table, reading: Reading) -> RawLog:
    """The table as it is, unless it is object-centric: then one type's column is the case."""
    columns = table.columns
    case = find(reading.chosen("case") or "", columns)
    lower = {heading.lower() for heading in columns}
    if not case and lower >= COMPACT_HEADINGS and any(name.startswith("ot:") for name in lower):
        return flattened(from_compact_table(table, reading.source), reading)
    types = {
        column[len(_TYPE_PREFIX) :]: column
        for column in columns
        if column.lower().startswith(_TYPE_PREFIX)
    }
    has_case = case or reading.given("case") or TRACE_ID in columns
    if types and (reading.given("object_type") or not has_case):
        counts = {name: _object_count(columns[heading]) for name, heading in types.items()}
        case = [types[chosen_type({name: n for name, n in counts.items() if n}, reading)]]
    elif len(listing := find(reading.given("object_type") or "", columns)) == 1:
        case = listing
    elif len(case) != 1 or case[0] not in types.values():
        refuse_object_type(reading)
        return RawLog(table)
    others = {*types.values(), *(column for column in columns if column.lower() == _EVENT_ID)}
    return RawLog(_of_one_type(table, case[0], others, reading))


def _object_count(cells: Cells) -> int:
    return len({item for text in cells.texts.to_pylist() for item in items_of(text)})


def _of_one_type(table: Table, case: str, others: set[str], reading: Reading) -> Table:
    roles = {
        role: reading.given(role) or heading
        for heading in table.columns
        if (role := _ROLES.get(heading.lower()))
    }
    reading.options = replace(reading.options, case=case, **roles)  # type: ignore[arg-type]
    columns = {
        name: cells for name, cells in table.columns.items() if name == case or name not in others
    }
    related = columns[case].without({"[]", "{}"}).filled
    reading.notes.append(
        f"Each object in '{case}' is a case (--object-type). Left out, as they refer to none: "
        f"{counted(int((~related).sum()), 'event')} of {table.length:,}."
    )
    return replace(table, columns=columns).filter(related)
