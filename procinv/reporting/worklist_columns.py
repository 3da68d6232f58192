"""The worklist's columns as people read them, in the terminal and on the page."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from procinv.core.wording import duration, printable
from procinv.operating.worklist.listing import Listing
from procinv.reading.values.cells import text_of
from procinv.reporting.figures import MISSING, capitalised

_ROUNDS_TO_CERTAIN = 0.005
_MOST_STEPS = 8


@dataclass(frozen=True)
class Column:
    title: str
    key: str
    """The column of `Worklist.cases` that it is sorted by."""
    kind: Literal["name", "filter", "chance", "date", "days", "sentences", "detail"]
    """A `detail` shows only when a case is opened."""
    texts: list[str]
    """For each case. A second line says more."""


def columns_of(listing: Listing, table: pd.DataFrame) -> Iterator[Column]:
    """For `table`, which has some or all of the listed cases."""

    def column(title: str, key: str, kind: Any, texts: Any) -> Column:
        return Column(title, key, kind, [printable(text) for text in texts])

    def dated(key: str, dates: Any, remarks: Any) -> Column:
        lines = zip(dates, remarks, strict=True)
        texts = (f"{date}\n{more}" if date else MISSING for date, more in lines)
        return column(key.capitalize(), key, "date", texts)

    zone = listing.level.zone
    yield column("Case", "case", "name", table["case"])
    for name, key in listing.by.items():
        yield column(name, key, "filter", map(label_of, table[key]))
    chances = {"late_probability": "Late"} | listing.outcomes
    chances["done_probability"] = f"Done in {duration(listing.within_days or 0)}"
    for key in filter(table.columns.__contains__, chances):
        yield column(chances[key], key, "chance", map(_chance, table[key]))
    if "due" in table:
        paused = table.get("paused", [False] * len(table))
        # Midnight is the end of the day that the case is due on.
        evenings = local_texts(table["due"] - pd.Timedelta(minutes=1), zone)
        dates = (
            evening.replace("23:59", "24:00") if evening.endswith("23:59") else date
            for date, evening in zip(local_texts(table["due"], zone), evenings, strict=True)
        )
        yield dated("due", dates, map(_due_in, table["due_days"], paused))
        yield column("Deadline", "deadline", "detail", table["deadline"].fillna("none fits"))
    if "remaining_days" in table:
        spans = (f"in {span}" for span in _spans(table, "remaining_days"))
        finishes = zip(local_texts(table["finish"], zone), table["remaining_days"], strict=True)
        # The hour is worth telling only within a day.
        dates = (date if days < 1 else date.rpartition(" ")[0] for date, days in finishes)
        yield dated("finish", dates, spans)
    for title, key in (("Age", "age_days"), ("Idle", "idle_days")):
        yield column(title, key, "days", map(_days, table[key]))
    yield column("Last activity", "last_activity", "filter", table["last_activity"])
    yield column("Reasons", "reasons", "sentences", map(" ".join, table["reasons"]))
    likely = map("{} ({})".format, table["prediction"], map(_chance, table["probability"]))
    yield column("Likely next", "prediction", "detail", likely)
    for key in filter(table.columns.__contains__, listing.details):
        texts = map(_detail, table[key])
        if f"{key}_low" in table:
            texts = map("{} ({})".format, map(_days, table[key]), _spans(table, key))
        yield column(capitalised(listing.details[key]), key, "detail", texts)


def label_of(value: object) -> str:
    return text_of(value) or "(none)"


def local_texts(times: "pd.Series[Any]", zone: str) -> list[str]:
    """As "4 Mar 2024 16:00"; empty where there is none."""
    local = times.dt.tz_convert(zone).dt.tz_localize(None)
    return list(local.dt.strftime("%d %b %Y %H:%M").str.lstrip("0").fillna(""))


def day_of(time: Any, zone: str | None) -> str:
    """As "4 Mar 2024"."""
    return f"{pd.Timestamp(time).tz_convert(zone):%d %b %Y}".lstrip("0")


def _chance(chance: float) -> str:
    if pd.isna(chance):
        return MISSING
    if 0 < min(chance, 1 - chance) < _ROUNDS_TO_CERTAIN:
        return ">99%" if round(chance) else "<1%"
    return f"{chance:.0%}"


def _days(days: float) -> str:
    return MISSING if pd.isna(days) else duration(days)


def _due_in(days: float, paused: bool) -> str:
    if days <= 0:
        return f"{_days(-days)} ago" if days else "just now"
    return f"in {_days(days)}, paused" if paused else f"in {_days(days)}"


def _spans(table: pd.DataFrame, key: str) -> Iterator[str]:
    lows, highs = (map(_days, table[f"{key}_{end}"]) for end in ("low", "high"))
    for low, high in zip(lows, highs, strict=True):
        yield f"{low.removesuffix(' ' + high.rpartition(' ')[2])} to {high}"


def _detail(value: object) -> str:
    """A list is of steps."""
    if not isinstance(value, list):
        return label_of(value)
    more = [f"{len(value) - _MOST_STEPS} more"] * (len(value) > _MOST_STEPS)
    return " → ".join(value[:_MOST_STEPS] + more) or MISSING
