"""What the zone after a time means, be it an offset, an abbreviation or a place."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from procinv.reading.reading import Reading

ABBREVIATION = "[A-Z]{1,4}T"

_OFFSETS = dict(
    re.findall(
        r"([A-Z]+)(\S+)",
        """HST-10 AKST-9 PST-8 AKDT-8 MST-7 PDT-7 MDT-6 EST-5 CDT-5 COT-5 PET-5 EDT-4 CLT-4
        NST-3:30 ADT-3 ART-3 BRT-3 CLST-3 NDT-2:30 BRST-2 Z+0 UT+0 UTC+0 GMT+0 WET+0 CET+1 MET+1
        MEZ+1 BST+1 WEST+1 WAT+1 CEST+2 MEST+2 MESZ+2 EET+2 SAST+2 CAT+2 EEST+3 MSK+3 IDT+3 TRT+3
        EAT+3 PKT+5 ICT+7 WIB+7 HKT+8 SGT+8 MYT+8 PHT+8 AWST+8 WITA+8 JST+9 KST+9 WIT+9 ACST+9:30
        AEST+10 ACDT+10:30 AEDT+11 NZST+12 NZDT+13""",
    )
)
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
_OFFSET = re.compile(r"([+-])([01]?\d)(?::?([0-5]\d))?$")


@dataclass
class Zones:
    """The zones of one column."""

    meanings: dict[str, str] = field(default_factory=dict)
    """An offset or a place; empty for UTC. What is no zone is not listed."""
    assumed: dict[str, str] = field(default_factory=dict)
    """The offset taken for each ambiguous name."""
    remarks: dict[str, bool] = field(default_factory=dict)
    """Each ends a sentence that names the column, with whether it is a warning."""


def read_zones(written: list[str], reading: Reading) -> Zones:
    zones, names, local = Zones(), {text.upper() for text in written}, reading.chosen("timezone")
    for text in written:
        name = text.upper()
        if not text:
            zones.meanings[text] = local
        elif name in _OFFSETS or _OFFSET.search(text):
            zones.meanings[text] = _offset(_OFFSETS.get(name, text))
        elif name in _AMBIGUOUS:
            zones.meanings[text] = zones.assumed[name] = _meaning(name, names, zones, reading)
        elif text in _PLACES or ("/" in text and is_place(text)):
            zones.meanings[text] = _PLACES.get(text, text)
        elif re.fullmatch(ABBREVIATION, text) and len(names) == 1:
            # One zone throughout changes neither order nor durations, whatever it means.
            zones.meanings[text] = local
            unknown = f"the zone name '{text}' is unknown, and is read as {local or 'UTC'}"
            zones.remarks[f"{unknown} (--timezone)."] = False
    return zones


def _meaning(name: str, names: set[str], zones: Zones, reading: Reading) -> str:
    """By the user's zone, else by the other season's name, else as before, else the likeliest."""
    meanings, local = _AMBIGUOUS[name], reading.chosen("timezone")
    if told := [offset for offset in meanings if local and offset in _offsets_called(name, local)]:
        return told[0]
    before = (reading.earlier.utc_offsets | reading.guesses.utc_offsets).get(name)
    offset = max(meanings, key=lambda offset: (meanings[offset] in names, offset == before))
    mixed = not names <= {name, meanings[offset]}
    sentence = (
        f"the zone name '{name}' has several meanings, and is read as UTC{offset}. For another, "
        f"give its place, as in `--timezone {_EXAMPLES[name]}`."
    )
    zones.remarks[sentence + mixed * " Beside other zones, it decides the order of events."] = mixed
    return offset


def _offsets_called(name: str, place: str) -> list[str]:
    """The zone database has only digits for the names of some places."""
    seasons = (datetime(2020, month, 1, tzinfo=ZoneInfo(place)) for month in (1, 7))
    return [_offset(f"{day:%z}") for day in seasons if re.match(f"{name}|[+-]", f"{day:%Z}")]


def _offset(text: str) -> str:
    """As pandas takes it: `+05:30` from `GMT+530`."""
    sign, hours, minutes = _OFFSET.findall(text)[0]
    return f"{sign}{hours:0>2}:{minutes:0>2}"


def is_place(name: str) -> bool:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return False
    return True
