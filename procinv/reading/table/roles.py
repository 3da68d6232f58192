"""Which column has a role, such as the case id or the label: as told, as before, or by heading."""

from collections.abc import Collection, Mapping

import numpy as np

from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.notices import notice, remark
from procinv.core.wording import quoted
from procinv.reading.headings import candidates, find
from procinv.reading.reading import Reading
from procinv.reading.values.cells import Cells, joined, same_texts

Columns = Mapping[str, Cells]


def named(role: str, columns: Collection[str], reading: Reading) -> list[str]:
    """The columns that the caller named, or that had this role before and are here too."""
    if given := reading.given(role):
        if found := find(given, columns):
            return found
        raise unknown_name(f"{flag_of(role)} column", given, columns)
    settled = find(getattr(reading.earlier.options, role) or "", columns)
    return settled or find(reading.remembered(role), columns)


def guessed(role: str, columns: Columns, reading: Reading) -> list[str]:
    """The column whose heading names the role, if there is one and only one."""
    found = candidates(role, columns)
    found = [name for name in found if columns[name].distinct] or found
    if any(not same_texts(columns[found[0]], columns[name]) for name in found[1:]):
        raise ProcinvError(
            f"Several columns of {reading.source} could be the {role}: "
            f"{quoted(found, 30)}. Say which column with --{role}."
        )
    return found[:1]


def record(
    role: str, names: list[str], reading: Reading, reason: str = "", columns: Columns | None = None
) -> None:
    """Keep the role for later files, and tell the user: first and with values, given `columns`."""
    if not names:
        return
    reading.guess(**{role: ",".join(names)})
    title, reason = role.replace("_", " ").capitalize(), reason and f" {reason}"
    if columns is not None and (reason or reading.like is None):
        rows = np.arange(min(len(columns[names[0]]), 200))
        values = joined([columns[name].take(rows) for name in names], " ").texts[:3].to_pylist()
        note = notice("role", title=title, columns=names, values=values, reason=reason)
        reading.notes.insert(sum(remark(other).kind == "role" for other in reading.notes), note)
    elif reason or len(find(reading.given(role), names)) < len(names):
        reading.note(f"{title}: {quoted(names, 30)} ({flag_of(role)}).{reason}")


def flag_of(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def not_found(roles: list[str], columns: Collection[str], reading: Reading) -> ProcinvError:
    if len(columns) < 2 and reading.options.kind == "log":
        return ProcinvError(
            f"{reading.source} is not an event log: it has no columns for a case and an activity, "
            f"only {quoted(columns) or 'none'}. If it is a table, name its --separator."
        )
    flags = " and ".join(f"--{role} COLUMN" for role in roles)
    return ProcinvError(
        f"Nothing in {reading.source} says which column is the {' or the '.join(roles)}. "
        f"Give {flags}, choosing from: {quoted(columns, 30)}. If those are values and "
        "the file has no heading, name its columns in order with --columns A,B,C."
    )
