"""Dates and times as people and programs write them, in UTC."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from procinv.core.log import Flags, Ints, Times
from procinv.core.notices import notice
from procinv.core.options.reading import ReadOptions
from procinv.core.times import DAY
from procinv.reading.reading import Reading
from procinv.reading.values.cells import Cells, Texts, flags, matching
from procinv.reading.values.day_formats import (
    COMPACT_YEAR_LAST,
    MONTH,
    NO_TIME,
    Dates,
    order_of,
    parse_days,
)
from procinv.reading.values.zones import ABBREVIATION, read_zones

_MORNING, _EVENING = "上午|午前|오전|π\\.?μ\\.?|vorm\\.|ÖÖ", "下午|午後|오후|μ\\.?μ\\.?|nachm\\.|ÖS"
_HOURS = r"\d{1,2}[:h]\d\d(?::\d\d(?:[.,]\d+)?)?"
_IN_UNITS = r"(\d\d?) ?[hHu時时点點시] ?(\d\d|\d[分분])[分분]?(?: ?(\d\d?)[秒초])?"
"""`14 h 30`, `14u30`, `14時30分`."""
CLOCK = (
    rf"(?:(?:{_MORNING}|{_EVENING}) ?)?(?:{_HOURS}|{_IN_UNITS})"
    rf"(?i:[^\d]?(?:[ap]\.?[^\d]?m\.?|uhr|h|{_MORNING}|{_EVENING}))?"
    rf"(?:Z|[+-]\d\d:?\d\d| UTC| {ABBREVIATION})?"
)
"""A time of day without a date."""
NUMBER = r"-?\d+(?:[.,]\d+)?(?:[eE][+-]?\d{1,2})?"

_SPACE = r"[\s\x{a0}\x{202f}]*"
_MOMENT = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>[^:]{6,26}?)"
    r"(?:(?:[T\s,_:-]+|,? (?:at|um|à|às|om|kl\.?|a las) )(?P<hour>\d{1,2})[:.h](?P<minute>\d\d)"
    r"(?:[:.](?P<second>\d\d)(?:[.,:](?P<fraction>\d+))?)?"
    rf"{_SPACE}(?:(?P<half>[ap])\.?{_SPACE}m\.?|uhr|h\b)?{_SPACE}"
    r"(?P<zone>(?-i:[A-Z])[a-z]+/[a-z_/-]+|[a-z]{0,5}(?:[+-]\d\d?(?::?\d\d)?)?)"
    rf"(?: UTC| (?-i:{ABBREVIATION})|\[.*\]| \(.*\))?)?$"
)
_COMPACT = (r"^(\d{8})[T _-]?(\d\d)(\d\d)(\d\d)?($|[.Z+-])", r"\1 \2:\3:\4\5")
_YEAR_LAST = (r"^[A-Za-z]{3} ([A-Za-z]{3} +\d+) (\d+:.*) (\d{4})$", r"\1 \3 \2")  # Java's and C's
_WEEKDAY = (rf"(?i)^\pL+(?:-feira)?\.?,? (\d\d?(?:\.? (?:de )?{MONTH}|[./]\d\d?[./]\d))", r"\1")
_UNITS = [
    (f" ?{_IN_UNITS}", r" \1:\2:\3"),
    ("[分분]", ""),
    (r":(\D)", r"\1"),
    (r":(\d)\b", r":0\1"),
]
_HALVES = [
    (rf"(?:{words}) ?({_HOURS})|({_HOURS}) ?(?:{words})", rf" \1\2 {half}")
    for words, half in ((_MORNING, "AM"), (_EVENING, "PM"))
]
_ODATA = r"/Date\((-?\d+)(?:[+-]\d{4})?\)/"
_DAY_LIKE = (
    r"(?i:(?:[^\d\s]+ )?(?:\d{1,4}[-/.年년] ?\d{1,2}[-/.月월] ?\d{1,4}|\d{8}[T _-]\d\d:?\d\d"
    rf"|\d{{1,4}}\w{{0,2}}[-/. ]*(?:de )?{MONTH}[-/., ]*(?:del? )?\d{{1,4}}"
    rf"|{MONTH}[-/. ]+\d\d?\w{{0,2}}[-/, ]+\d{{2,4}})).*|{_ODATA}"
)
COMPACT_DIGITS = (
    rf"0+|(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d([0-2]\d[0-5]\d([0-5]\d)?)?|{COMPACT_YEAR_LAST}"
)
_SPREADSHEET_DAYS = "spreadsheet day numbers"
_LAST_SPREADSHEET_DAY = 2_958_465  # 9999-12-31, which stands for "never"
_SPREADSHEET_ZERO = np.datetime64("1899-12-30", "us")
# Each counts the years from about 1973 to 2200: its least and greatest value, and its microseconds.
_COUNTS = {
    _SPREADSHEET_DAYS: (27e3, 11e4, 864e8),
    "Unix seconds": (1e8, 7e9, 1e6),
    "Unix milliseconds": (1e11, 7e12, 1e3),
    "Unix microseconds": (1e14, 7e15, 1.0),
    "Unix nanoseconds": (1e17, 7e18, 1e-3),
}
_SECOND = 1_000_000
OUR_TIME = np.array(["2000", "2035"], "datetime64[us]")
_NEAR = 5 * 365 * DAY
_NOTHING_KNOWN = Reading("", ReadOptions())
_CALENDAR = np.datetime64("0001-01-01", "us"), np.datetime64("9999-12-31T23:59:59", "us")
"""Systems write its ends for "always" and "never", and a zone must not push them off it."""


def resemble_dates(texts: Texts) -> bool:
    """A quick look at the first texts, which spares most columns the parsing."""
    return bool(matching(texts[:100], _DAY_LIKE).mean() > 0.5) if len(texts) else False


def share_near(texts: Texts, period: Times | None = None) -> float:
    """The share that are times within some years of the period, or else of our own time."""
    times, period = parse_dates(texts[:1000]).values, OUR_TIME if period is None else period
    near = (np.fmin.reduce(period) - _NEAR < times) & (times < np.fmax.reduce(period) + _NEAR)
    return float(near.mean())


def dates_of(name: str, cells: Cells, reading: Reading, binding: bool = False) -> Dates:
    """For each of the cells' texts. Typed times need only their zone."""
    if cells.times is None:
        return parse_dates(cells.texts, reading, name, binding)
    times = np.array(cells.times.to_numpy(zero_copy_only=False))
    return Dates(times if cells.times.type.tz else in_utc(times, reading.chosen("timezone")))


def parse_dates(
    texts: Texts, reading: Reading = _NOTHING_KNOWN, name: str = "", binding: bool = False
) -> Dates:
    """If `binding`, no order of day and month is tried but the expected one."""
    if not len(texts):
        return Dates(np.full(0, NO_TIME))
    date_format, zone = reading.chosen("date_format"), reading.chosen("timezone")
    if date_format and (dates := formatted(texts, date_format, zone)):
        return dates
    if matching(texts[:1], _ODATA).any():
        texts = pc.replace_substring_regex(texts, _ODATA, r"\1")
    if matching(texts, NUMBER).all() and not matching(texts, COMPACT_DIGITS).all():
        return _counted(texts, zone)
    dates = _iso(texts, zone) or _free_form(texts, expected_order(name, reading), binding, reading)
    left = np.flatnonzero(np.isnat(dates.values))
    if len(left := left[matching(texts.take(left), NUMBER)]):  # another system's counts
        dates.values[left] = _counted(texts.take(left), zone).values
    return dates


def expected_order(name: str, reading: Reading) -> str | None:
    """Of day and month in a column: as told, else as before, else as in the file's other dates."""
    return (
        order_of(reading.given("date_format"))
        or reading.earlier.date_orders.get(name)
        or reading.guesses.date_order
        or reading.earlier.date_order
        or order_of(reading.remembered("date_format"))
    )


def record_assumptions(name: str, cells: Cells, dates: Dates, reading: Reading) -> None:
    """Tell the user what the dates left open, and keep it for other columns and later files."""
    reading.guesses.utc_offsets |= dates.zones.assumed
    for sentence, is_warning in dates.zones.remarks.items():
        (reading.warn if is_warning else reading.note)(f"In '{name}', {sentence}")
    if dates.by_dots:
        reading.warn(notice("dotted-dates", {"date_format": "%m.%d.%Y"}, name=name))
    if dates.in_doubt:
        figures = {"name": name, "values": cells.texts[:2].to_pylist()}
        reading.warn(notice("ambiguous-dates", {"date_format": "%d/%m/%Y"}, **figures))


def in_utc(local: Times, zone: str) -> Times:
    """An hour that the clocks repeat counts as its first pass; one that they skip moves on."""
    if not zone:
        return local
    summer = np.ones(len(local), bool)
    inner = local.clip(_CALENDAR[0] + 2 * DAY, _CALENDAR[1] - 2 * DAY)
    index = pd.DatetimeIndex(inner).tz_localize(zone, summer, pd.Timedelta(hours=1))
    shifts = index.tz_convert(None).to_numpy("datetime64[us]") - inner
    return np.asarray((local + shifts).clip(*_CALENDAR))


def formatted(texts: Texts, date_format: str, zone: str = "") -> Dates | None:
    """None unless every text is in this format."""
    try:
        parsed = pd.to_datetime(texts.to_pylist(), format=date_format, utc=True)
    except (ValueError, re.error):
        return None
    values = parsed.tz_convert(None).to_numpy("datetime64[us]")
    has_offset = "%z" in date_format.lower()
    return Dates(values if has_offset else in_utc(values, zone), order_of(date_format))


def _counted(texts: Texts, zone: str) -> Dates:
    numbers = np.array(pc.replace_substring(texts, ",", ".").cast(pa.float64()).to_numpy())
    numbers[numbers == 0] = np.nan
    endless = numbers // 1 == _LAST_SPREADSHEET_DAY
    least, most = np.fmin.reduce(numbers), np.fmax.reduce(np.where(endless, np.nan, numbers))
    unit = next(
        (name for name, (low, high, _) in _COUNTS.items() if low <= least <= most < high), None
    )
    if unit is None:
        return Dates(np.full(len(texts), NO_TIME))
    microseconds = numbers * _COUNTS[unit][2]
    if unit != _SPREADSHEET_DAYS:
        return Dates(np.round(microseconds).astype("datetime64[us]"), unit=unit)
    # Day numbers are seldom written to better than a tenth of a second.
    since_zero = np.round(microseconds, -6).astype("timedelta64[us]")
    return Dates(in_utc(_SPREADSHEET_ZERO + since_zero, zone), unit=unit)


def _iso(texts: Texts, zone: str) -> Dates | None:
    """The fast way, for ISO 8601 with an offset on every text or on none."""
    for own_zone in ("UTC", None):
        try:
            texts[:1].cast(pa.timestamp("us", own_zone))
            values = np.array(texts.cast(pa.timestamp("us", own_zone)).to_numpy())
        except pa.ArrowInvalid:
            continue
        return Dates(values if own_zone else in_utc(values, zone))
    return None


def _free_form(texts: Texts, order: str | None, binding: bool, reading: Reading) -> Dates:
    worded = matching(texts[:100], r"\D.*|.*([^ -~]|m[.]).*").any()
    rewrites = [_COMPACT, _YEAR_LAST, *([_WEEKDAY, *_HALVES] if worded else [])]
    if matching(texts, f".*{_IN_UNITS}.*").any():
        rewrites = _UNITS + rewrites
    for pattern, replacement in rewrites:
        texts = pc.utf8_rtrim(pc.replace_substring_regex(texts, pattern, replacement), ":")
    matches = pc.extract_regex(texts, _MOMENT)
    found = flags(matches.is_valid())
    values = np.full(len(texts), NO_TIME)
    if not found.any():
        return Dates(values)
    parts = matches.filter(found)
    distinct = parts.field("day").dictionary_encode()
    days = parse_days(distinct.dictionary.to_pylist(), order, binding)
    clock, valid = _time_of_day(parts)
    local = days.values[distinct.indices.to_numpy()] + clock.astype("timedelta64[us]")
    written = parts.field("zone").dictionary_encode()
    names, name_of = written.dictionary.to_pylist(), written.indices.to_numpy()
    zones = read_zones(names, reading)
    moments = np.full(len(local), NO_TIME)
    for name, meaning in zones.meanings.items():
        rows = name_of == names.index(name)
        moments[rows] = in_utc(local[rows], meaning)
    values[found] = np.where(valid, moments, NO_TIME)
    return replace(days, values=values, zones=zones)


def _time_of_day(parts: Any) -> tuple[Ints, Flags]:
    """Microseconds since midnight, and whether a clock can show them."""
    hour, minute, second = (
        pc.utf8_lpad(parts.field(name), 1, "0").cast(pa.int64()).to_numpy()
        for name in ("hour", "minute", "second")
    )
    digits = pc.utf8_slice_codeunits(pc.utf8_rpad(parts.field("fraction"), 6, "0"), 0, 6)
    half = pc.utf8_lower(parts.field("half"))
    morning, evening = flags(pc.equal(half, "a")), flags(pc.equal(half, "p"))
    valid = (minute < 60) & (second <= 60) & ((hour < 24) | (hour + minute + second == 24))
    hour = np.where(morning | evening, hour % 12 + 12 * (evening | (hour > 12)), hour)
    seconds = (hour * 60 + minute) * 60 + second
    return seconds * _SECOND + digits.cast(pa.int64()).to_numpy(), valid
