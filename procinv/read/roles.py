"""Which columns hold the case, the activity and the time: as told, as before, or by heading."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from procinv.errors import ProcinvError, unknown_name
from procinv.read.cells import Cells, matching, same_texts
from procinv.read.dates import CLOCK, DateHints, parse_dates, resemble_dates
from procinv.read.headings import candidates, find, simplified, unprefixed
from procinv.read.kinds import NO_VALUE
from procinv.read.reading import Reading, listed

Columns = Mapping[str, Cells]

_SORTING = ("_sorting", "sorting", ".order")
_LIFECYCLE_BY_CONTENT = {"eventtype", "type", "status", "transition", "registrationtype"}
_TRANSITIONS = {"schedule", "assign", "reassign", "start", "suspend", "resume", "complete"}
_TRANSITIONS |= {"withdraw", "ate_abort", "pi_abort", "autoskip", "manualskip", "unknown"}
_MOST_LISTED = 30


@dataclass(frozen=True)
class Roles:
    """Several columns in one role are joined, as a date and a time of day are."""

    case: list[str]
    activity: list[str]
    timestamp: list[str]
    start: list[str]
    lifecycle: list[str]
    sorting: list[str]

    @property
    def used(self) -> set[str]:
        """Those that are no attributes. A start time stays one."""
        return {*self.case, *self.activity, *self.timestamp, *self.lifecycle, *self.sorting}


def find_roles(columns: Columns, needs_case: bool, reading: Reading) -> Roles:
    chosen = {role: named(role, columns, reading) for role in ("case", "activity", "timestamp")}
    if not needs_case:
        chosen["case"] = []
    taken = {name for names in chosen.values() for name in names}
    if reading.like:
        attributes = {item.name for item in reading.like.attributes}
        starts = candidates("start", columns)
        taken |= {it for it in columns if unprefixed(it)[1] in attributes and it not in starts}
    free = {name: cells for name, cells in columns.items() if name not in taken}
    lifecycle = _lifecycle(free, reading)
    free = {name: cells for name, cells in free.items() if name not in lifecycle}
    needed = ("case", "activity") if needs_case else ("activity",)
    for role in needed:
        chosen[role] = chosen[role] or guessed(role, free, reading)
    if missing := [role for role in needed if not chosen[role]]:
        raise not_found(missing, columns, reading)
    free = {
        it: cells for it, cells in free.items() if it not in chosen["case"] + chosen["activity"]
    }
    timestamp = chosen["timestamp"] or _time_columns(free, reading)
    chosen["timestamp"] = _with_partner(timestamp, columns)
    for role, names in chosen.items():
        record(role, names, reading)
    return Roles(
        **chosen,
        start=[it for it in candidates("start", free)[:1] if it not in chosen["timestamp"]],
        lifecycle=lifecycle,
        sorting=[name for name in free if name.lower() in _SORTING][:1],
    )


def named(role: str, columns: Collection[str], reading: Reading) -> list[str]:
    """The columns that the caller named, or that had this role before and are here too."""
    if given := reading.given(role):
        if found := find(given, columns):
            return found
        raise unknown_name(f"--{role.replace('_', '-')} column", given, columns)
    return find(reading.remembered(role) or "", columns)


def guessed(role: str, columns: Columns, reading: Reading) -> list[str]:
    """The column whose heading names the role, if there is one and only one."""
    found = candidates(role, columns)
    found = [name for name in found if len(columns[name].texts)] or found
    if any(not same_texts(columns[found[0]], columns[name]) for name in found[1:]):
        raise _in_doubt(role, found, reading)
    return found[:1]


def record(role: str, names: list[str], reading: Reading) -> None:
    """Keep a guess for later files, and tell the user."""
    if names and not reading.given(role):
        reading.guessed[role] = ",".join(names)
        reading.notes.append(f"{role.capitalize()}: {listed(names, _MOST_LISTED)} (--{role}).")


def not_found(roles: list[str], columns: Collection[str], reading: Reading) -> ProcinvError:
    if len(columns) < 2 and reading.options.kind == "log":
        return ProcinvError(
            f"{reading.source} is not an event log: it has no columns for a case and an activity, "
            f"only {listed(columns) or 'none'}. If it is a table, name its --separator."
        )
    flags = " and ".join(f"--{role} COLUMN" for role in roles)
    return ProcinvError(
        f"No heading in {reading.source} says which column is the {' or the '.join(roles)}. "
        f"Give {flags}, choosing from: {listed(columns, _MOST_LISTED)}. If those are values and "
        "the file has no heading, name its columns in order with --columns A,B,C."
    )


def _in_doubt(role: str, found: list[str], reading: Reading) -> ProcinvError:
    return ProcinvError(
        f"Several columns of {reading.source} could be the {role}: {listed(found, _MOST_LISTED)}. "
        f"Say which column with --{role}."
    )


def _lifecycle(columns: Columns, reading: Reading) -> list[str]:
    found = candidates("lifecycle", columns) or find(
        reading.remembered("transition") or "", columns
    )
    for name, cells in columns.items():
        if not found and simplified(name) in _LIFECYCLE_BY_CONTENT and len(cells.texts) < 30:
            values = set(pc.utf8_lower(cells.texts).to_pylist())
            found = [name] if {"start", "complete"} <= values <= _TRANSITIONS else []
    if found:
        reading.guessed["transition"] = found[0]
    return found[:1]


def _time_columns(columns: Columns, reading: Reading) -> list[str]:
    texts = {name: cells.without(NO_VALUE).texts for name, cells in columns.items()}
    # A sign-off such as `Completed: yes` has a time's heading too.
    timely = {
        name: columns[name]
        for name, values in texts.items()
        if len(values) and ("time" in name.lower() or matching(values[:100], r".*\d.*").any())
    }
    if found := guessed("timestamp", timely, reading) or guessed("start", timely, reading):
        return found
    dates = [
        name
        for name in timely
        if unprefixed(name)[0] != "case"
        and resemble_dates(texts[name])
        and not np.isnat(parse_dates(texts[name][:100], DateHints()).values).any()
    ]
    if len(dates) > 1 and not reading.options.keep_order:
        raise _in_doubt("timestamp", dates, reading)
    return dates if len(dates) == 1 else []


def _with_partner(names: list[str], columns: Columns) -> list[str]:
    """A column of days with its column of clock times, where a table keeps them apart."""
    if len(names) != 1 or (own := _shape(columns[names[0]])) == "moment":
        return names
    others = [it for it, cells in columns.items() if _shape(cells) not in (own, "moment")]
    stem = _stem(names[0])
    partners = [it for it in others if _stem(it) == stem] or candidates("timestamp", others)
    if own == "day":
        partners = [it for it in partners if _stem(it) in (stem, "") or not stem]
        return names + partners[:1]
    return partners[:1] + names


def _shape(cells: Cells) -> str:
    texts = cells.texts[:100]
    if len(texts) and matching(texts, CLOCK).mean() > 0.5:
        return "clock"
    timeless = matching(texts, r"[^:]*|.*[ T]00:00(:00(\.0+)?)?").all()
    is_day = resemble_dates(texts) or (len(texts) and matching(texts, r"\d{8}").all())
    return "day" if timeless and is_day else "moment"


def _stem(heading: str) -> str:
    simple = simplified(heading)
    for word in ("timestamp", "timeofday", "date", "time", "datum", "uhrzeit", "zeit", "day"):
        simple = simple.replace(word, "")
    return simple
