"""What the zone after a time means, be it an offset, an abbreviation or a place."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from procinv.core.errors import ProcinvError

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

    meanings: dict[str, str | None] = field(default_factory=dict)
    """An offset, a place, or None for local time. What is no zone is not listed."""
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
        elif name in _OFFSETS or _OFFSET.search(text):
            zones.meanings[text] = _offset(_OFFSETS.get(name, text))
        elif name in _AMBIGUOUS:
            if name not in zones.assumed:
                _choose_meaning(name, names, local, before, zones)
            zones.meanings[text] = zones.assumed[name]
        elif text in _PLACES or ("/" in text and is_place(text)):
            zones.meanings[text] = _PLACES.get(text, text)
        elif re.fullmatch(ABBREVIATION, text) and len(names) == 1:
            # One zone throughout changes neither order nor durations, whatever it means.
            zones.meanings[text] = None
            zones.notes.append(
                f"the zone name '{text}' is unknown, and is read as {local or 'UTC'} (--timezone)."
            )
    return zones


def _choose_meaning(
    name: str, names: set[str], local: str | None, before: Mapping[str, str], zones: Zones
) -> None:
    """By the user's zone, else by the other season's name, else as before, else the likeliest."""
    meanings = _AMBIGUOUS[name]
    told = [offset for offset in meanings if local and offset in _offsets_called(name, local)]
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
