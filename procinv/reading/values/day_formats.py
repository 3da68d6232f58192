"""Calendar days in one format for a whole column: which of day, month and year comes first."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress
from typing import Literal, cast, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from procinv.core.log import Flags, Times
from procinv.reading.values.zones import Zones

Order = Literal["day first", "month first", "year first"]
NO_TIME = np.datetime64("NaT", "us")

_FORMATS: dict[Order | None, tuple[str, ...]] = {
    None: ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y"),
    "day first": ("%d %m %Y", "%d %m %y"),
    "month first": ("%m %d %Y", "%m %d %y"),
    "year first": ("%y %m %d",),
}
_GAP = re.compile(
    r"(?<=\d)(?:st|nd|rd|th|er)\b\W*|(?:[-/.,\s年月日년월일]|\b(?:del?|of|г)\b)+"
    r"|(?<=\d)(?=[a-z])|(?<=[a-z])(?=\d)"
)
_WORD = re.compile(r"(?!del\b)[^\W\d_]{3,}")
# How the months begin in the larger European languages, with English first.
_MONTHS = {
    start: starts[:3]
    for starts in (
        "jan jän ene gen sty янв oca",
        "feb fév fev lut фев şub",
        "mar mär mrz mrt maa мар",
        "apr avr abr kwi апр nis",
        "may mai mei mag maj май мая",
        "jun juin giu cze июн haz",
        "jul juil lug lip июл tem",
        "aug aoû aou ago sie авг ağu",
        "sep set wrz сен eyl",
        "oct okt ott out paź окт eki",
        "nov lis ноя kas",
        "dec dez déc dic gru дек ara",
    )
    for start in starts.split()
}
MONTH = rf"(?:{'|'.join(_MONTHS)})[^\d\s.,/-]{{0,9}}"
COMPACT_YEAR_LAST = r"([0-2]\d|3[01])([0-2]\d|3[01])((?:19|20)\d\d)"
"""`14032024`. With the year first, its month would be 19 or 20."""
_COMPACT = re.compile(rf"{COMPACT_YEAR_LAST}|(\d{{4}})(\d\d)(\d\d)")
_YEAR_FIRST_SPAN = 10
"""`24/03/04` is read year first only where the days then lie this many times as close."""


@dataclass(frozen=True, eq=False)
class Dates:
    values: Times
    """NaT where a text is no date, or does not fit the order that fits most."""
    order: Order | None = None
    """Where the format leaves a choice and these days settle it."""
    in_doubt: bool = False
    by_dots: bool = False
    """Whether nothing but their dots says that the day comes first."""
    unit: str | None = None
    """Where the texts are counts of seconds or days."""
    zones: Zones = field(default_factory=Zones)

    @property
    def unfit(self) -> Flags:
        return np.isnat(self.values) | self.in_doubt


def order_of(date_format: str) -> Order | None:
    """The order in a format such as `%d/%m/%Y` or `dd/MM/yyyy`."""
    letters = re.findall("%-?([dmyY])" if "%" in date_format else "[dDmMyY]", date_format)
    orders: dict[str, Order] = {"d": "day first", "m": "month first", "y": "year first"}
    return orders[letters[0].lower()] if letters else None


def parse_days(texts: Sequence[str], preferred: str | None, binding: bool) -> Dates:
    """`preferred` is the order that settles a doubt; if `binding`, no other is tried."""
    spaced = np.array([_spaced(text) for text in texts], object).reshape(-1, 2)
    # Two systems may have written into one column: each text takes the first format that fits it.
    plain = _parsed(spaced, None, np.full(len(texts), NO_TIME))
    readings: dict[Order | None, Times] = {None: plain}
    if np.isnat(plain).any():
        orders = [order for order in get_args(Order) if not binding or order == preferred]
        readings |= {order: _parsed(spaced, order, plain) for order in orders}
    fewest = min(np.isnat(values).sum() for values in readings.values())
    best = {order: days for order, days in readings.items() if np.isnat(days).sum() == fewest}
    dotted = np.array(["." in text for text in texts])
    if fewest and not binding and (apart := _by_separator(texts, dotted)):
        return apart
    for order in (None, cast(Order | None, preferred), *(best if len(best) == 1 or fewest else ())):
        if order in best:
            return Dates(best[order], order)
    return _settled(best, dotted=bool(dotted[np.isnat(plain)].all()))


def _parsed(spaced: NDArray[np.object_], order: Order | None, known: Times) -> Times:
    """`known`, with its gaps filled by the formats of this order."""
    values = known.copy()
    for date_format in _FORMATS[order]:
        layout = re.sub("[dmy]", "n", date_format.replace("%", ""))
        if (gaps := np.isnat(values) & (spaced[:, 1] == layout)).any():
            parsed = pd.to_datetime(spaced[gaps, 0], format=date_format, errors="coerce")
            values[gaps] = parsed.to_numpy("datetime64[us]")
    return values


def _by_separator(texts: Sequence[str], dotted: Flags) -> Dates | None:
    """`14.10.2024` beside `10/15/2024`, where each kind settles its own order."""
    if dotted.all() or not dotted.any():
        return None
    values = np.empty(len(texts), "datetime64[us]")
    for kind in (dotted, ~dotted):
        days = parse_days(list(compress(texts, kind)), None, False)
        if days.in_doubt or days.by_dots or np.isnat(days.values).any():
            return None
        values[kind] = days.values
    return Dates(values)


@lru_cache(maxsize=8192)
def _spaced(text: str) -> tuple[str, str]:
    """Such as `14 mar 2024`, and its layout `n b Y`, which spares pandas the formats that fail."""

    def month(word: re.Match[str]) -> str:
        return _MONTHS.get(word[0][:4]) or _MONTHS.get(word[0][:3], word[0][:3])

    if digits := _COMPACT.fullmatch(text):
        parts = list(filter(None, digits.groups()))
    else:
        parts = _GAP.sub(" ", _WORD.sub(month, text.lower())).split()
    layout = ("b" if part.isalpha() else "Y" if len(part) == 4 else "n" for part in parts)
    return " ".join(parts), " ".join(layout)


def _settled(readings: dict[Order | None, Times], dotted: bool) -> Dates:
    if (year_first := readings.pop("year first", None)) is not None:
        span = np.ptp(year_first.astype(np.int64)) * _YEAR_FIRST_SPAN
        if all(span < np.ptp(values.astype(np.int64)) for values in readings.values()):
            return Dates(year_first, "year first")
    if len(readings) == 1:
        order, values = readings.popitem()
        return Dates(values, order)
    differ = bool((readings["day first"] != readings["month first"]).any())
    if dotted:  # month.day.year is no country's standard, though some people write it
        return Dates(readings["day first"], "day first", by_dots=differ)
    return Dates(readings["day first"], None, in_doubt=differ)
