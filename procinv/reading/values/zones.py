"""What the zone after a time means, be it an offset, an abbreviation or a place."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from procinv.core.errors import ProcinvError

ABBREVIATION = "[A-Z]{1,4}T"

_NAMES_BY_OFFSET = {
    "-10:00": "HST",
    "-09:00": "AKST",
    "-08:00": "PST AKDT",
    "-07:00": "MST PDT",
    "-06:00": "MDT",
    "-05:00": "EST CDT COT PET",
    "-04:00": "EDT CLT",
    "-03:30": "NST",
    "-03:00": "ADT ART BRT CLST",
    "-02:30": "NDT",
    "-02:00": "BRST",
    "+00:00": "Z UT UTC GMT WET",
    "+01:00": "CET MET MEZ BST WEST WAT",
    "+02:00": "CEST MEST MESZ EET SAST CAT",
    "+03:00": "EEST MSK IDT TRT EAT",
    "+05:00": "PKT",
    "+07:00": "ICT WIB",
    "+08:00": "HKT SGT MYT PHT AWST WITA",
    "+09:00": "JST KST WIT",
    "+09:30": "ACST",
    "+10:00": "AEST",
    "+10:30": "ACDT",
    "+11:00": "AEDT",
    "+12:00": "NZST",
    "+13:00": "NZDT",
}
_OFFSETS = {name: offset for offset, names in _NAMES_BY_OFFSET.items() for name in names.split()}
_PLACES = {
    "ET": "America/New_York",
    "CT": "America/Chicago",
    "MT": "America/Denver",
    "PT": "America/Los_Angeles",
}
# Each meaning, the likeliest first, with the name that its clocks have in the other season.
_AMBIGUOUS = {
    "CST": {"-06:00": "CDT", "+08:00": None},
    "IST": {"+05:30": None, "+01:00": "GMT", "+02:00": "IDT"},
    "AST": {"-04:00": "ADT", "+03:00": None},
}
_EXAMPLES = {"CST": "Asia/Shanghai", "IST": "Europe/Dublin", "AST": "Asia/Riyadh"}
_SHIFT = re.compile(r"([+-])(\d\d?)(?::?(\d\d))?$")


@dataclass
class Zones:
    """The zones of one column."""

    meanings: dict[str, int | str | None] = field(default_factory=dict)
    """Minutes east of UTC, a place, or None for local time. What is no zone is not listed."""
    assumed: dict[str, str] = field(default_factory=dict)
    """The offset taken for each ambiguous name."""
    notes: list[str] = field(default_factory=list)
    """Like the warnings, each ends a sentence that names the column."""
    warnings: list[str] = field(default_factory=list)


def check_zone(name: str) -> None:
    if not is_place(name):
        raise ProcinvError(
            f"Unknown time zone '{name}'. Give --timezone a name such as Europe/Berlin or UTC."
        )


def read_zones(written: Collection[str], local: str | None, before: Mapping[str, str]) -> Zones:
    """`local` is the user's zone, and `before` what was assumed for earlier times."""
    zones, names = Zones(), {text.upper() for text in written}
    for text in written:
        name = text.upper()
        if not text:
            zones.meanings[text] = None
        elif shift := _SHIFT.search(text):
            if _is_name(text[: shift.start()]):
                zones.meanings[text] = _minutes(text)
        elif name in _OFFSETS:
            zones.meanings[text] = _minutes(_OFFSETS[name])
        elif name in _AMBIGUOUS:
            if name not in zones.assumed:
                _settle(name, names, local, before, zones)
            zones.meanings[text] = _minutes(zones.assumed[name])
        elif text in _PLACES or ("/" in text and is_place(text)):
            zones.meanings[text] = _PLACES.get(text, text)
        elif re.fullmatch(ABBREVIATION, text) and len(names) == 1:
            # One zone throughout changes neither order nor durations, whatever it means.
            zones.meanings[text] = None
            zones.notes.append(
                f"the zone name '{text}' is unknown, and is read as {local or 'UTC'} (--timezone)."
            )
    return zones


def _settle(
    name: str, names: set[str], local: str | None, before: Mapping[str, str], zones: Zones
) -> None:
    """By the user's zone, else by the other season's name, else as before, else the likeliest."""
    meanings = _AMBIGUOUS[name]
    told = [
        offset for offset in meanings if local and _minutes(offset) in _offsets_called(name, local)
    ]
    paired = [offset for offset, other in meanings.items() if other in names]
    earlier = [offset for offset in meanings if offset == before.get(name)]
    offset = zones.assumed[name] = [*told, *paired, *earlier, *meanings][0]
    if told:
        return
    sentence = (
        f"the zone name '{name}' has several meanings, and is read as UTC{offset}. For another, "
        f"give its place, as in --timezone {_EXAMPLES[name]}."
    )
    if names <= {name, meanings[offset]}:
        zones.notes.append(sentence)
    else:
        zones.warnings.append(f"{sentence} Beside other zones, it decides the order of events.")


def _offsets_called(name: str, place: str) -> list[float]:
    """In minutes. The zone database has only digits for the names of some places."""
    seasons = (datetime(2020, month, 1, tzinfo=ZoneInfo(place)) for month in (1, 7))
    return [
        _minutes(f"{day:%z}") for day in seasons if f"{day:%Z}" == name or f"{day:%Z}"[0] in "+-"
    ]


def _minutes(offset: str) -> int:
    sign, hours, minutes = _SHIFT.findall(offset)[0]
    return (int(hours) * 60 + int(minutes or 0)) * (-1 if sign == "-" else 1)


def _is_name(text: str) -> bool:
    return not text or text.upper() in _OFFSETS or bool(re.fullmatch(ABBREVIATION, text))


def is_place(name: str) -> bool:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return False
    return True
