"""The worklist, as a table, as JSON and as a page."""

import base64
import hashlib
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, Literal

import pandas as pd

from procinv.auditing.drift.changes import day_of
from procinv.core.times import time_of
from procinv.core.wording import counted, printable
from procinv.learning.targets.outcome import OUTCOME
from procinv.operating.worklist.listing import Listing
from procinv.operating.worklist.reasons import duration
from procinv.operating.worklist.replay import FIRST, Hits
from procinv.reporting.documents import as_document
from procinv.reporting.figures import MISSING
from procinv.reporting.pages import framed, render_page
from procinv.reporting.spreadsheet import to_csv

_LIKELY, _ALL_BUT_SURE = 0.5, 0.995
_SUFFIX_STEPS = 6

Row = dict[Hashable, Any]


@dataclass(frozen=True)
class Column:
    """A column as people read it, in the terminal and on the page."""

    title: str
    key: str
    """The column of `Worklist.cases` that it is sorted by."""
    kind: Literal["name", "number", "chance", "sentences"]
    text: Callable[[Row], str]


class Worklist:
    """The open cases, the most urgent first. In a notebook it displays itself.

    Attributes
    ----------
    cases : DataFrame
        A row for each open case: `case`, `age_days`, `idle_days`, `last_activity`, the run's
        forecasts, with a deadline `due_days` and `late_probability`, and `reasons`.
    as_of : str
        The moment that ages count to and forecasts from, in ISO 8601.
    sort : str
        What comes first: "late", "age" or "outcome:NAME".
    replay : Replay or None
        For a past `as_of`, how the list would have done.
    warnings : tuple of str
        What to know before trusting the list.
    """

    def __init__(self, run_name: str, listing: Listing) -> None:
        self.run_name, self._listing = run_name, listing
        self.cases, self.as_of, self.sort = listing.cases, listing.as_of, listing.sort
        self.replay, self.warnings = listing.replay, listing.warnings

    def __repr__(self) -> str:
        return f"Worklist({self.headline})"

    @property
    def title(self) -> str:
        where = self._listing.source or "the log"
        return f"Open cases of {where} on {day_of(time_of(self.as_of))}"

    @property
    def headline(self) -> str:
        table, all_cases = self.cases, counted(self._listing.all_cases, "case")
        if table.empty:
            return f"None of {all_cases} is open."
        headline = f"{len(table):,} of {all_cases} {_are(len(table))} open."
        if "due_days" not in table:
            return headline
        overdue = int((table["due_days"] < 0).sum())
        headline += f" {overdue:,} {_are(overdue)} past the deadline"
        chances = table["late_probability"][table["due_days"] >= 0]
        if chances.isna().all():
            return f"{headline}."
        likely = int((chances >= _LIKELY).sum())
        return f"{headline}, and {likely:,} more {_are(likely)} likely to miss it."

    @property
    def notes(self) -> list[str]:
        """How the open cases were told and ordered."""
        orders = {"late": "The likeliest to be late", "age": "The oldest"}
        first = orders.get(
            self.sort, f"The likeliest to come to '{self.sort.removeprefix(OUTCOME)}'"
        )
        order = f"{first} stand first; --sort gives another order."
        return [self._listing.open_rule, order, *self._listing.notes]

    @property
    def replay_sentences(self) -> list[str]:
        if (replay := self.replay) is None:
            return []
        name = self.sort.removeprefix(OUTCOME)
        scored = [
            (replay.late, "", "were late"),
            (replay.late_if_not_yet, " that were not yet past the deadline", "missed it"),
            (replay.outcome, "", f"came to '{name}'"),
        ]
        return [
            *(self._scored(hits, *words) for hits, *words in scored if hits and hits.cases),
            f"{replay.went_on:,} of the {len(self.cases):,} listed had a later event; the list "
            f"missed {counted(replay.missed, 'case')} that had one.",
        ]

    def columns(self) -> list[Column]:
        return [column for column in _columns(self.cases) if column.key in self.cases]

    def to_dict(self) -> dict[str, Any]:
        """The document of `procinv worklist --json`."""
        document = {
            "as_of": self.as_of,
            "cases": self.cases.to_dict("records"),
            "run": self.run_name,
            "sort": self.sort,
            "replay": self.replay,
            "notes": self.notes,
            "warnings": self.warnings,
        }
        return as_document(document)

    def to_csv(self) -> str:
        """`cases` as CSV, with each list as a JSON array."""
        return to_csv(self.cases)

    def to_html(self) -> str:
        """One page that can be sorted and filtered. It needs no other file and no network."""
        script = (files("procinv.reporting") / "templates/worklist.js").read_text(encoding="utf-8")
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        return self._page(script, digest)

    def _repr_html_(self) -> str:
        return framed(self._page(), "procinv worklist")

    def _page(self, script: str = "", digest: str = "") -> str:
        columns, records = self.columns(), self.cases.to_dict("records")
        rows = [[printable(column.text(row)) for column in columns] for row in records]
        numbers = {
            place: [None if pd.isna(value) else value for value in self.cases[column.key].tolist()]
            for place, column in enumerate(columns)
            if column.kind in ("number", "chance")
        }
        return render_page(
            "worklist.html",
            found=self,
            columns=columns,
            rows=rows,
            numbers=numbers,
            script=script,
            digest=digest,
        )

    @staticmethod
    def _scored(hits: Hits, which: str, what: str) -> str:
        if hits.cases == hits.first_cases:
            return f"Of {counted(hits.cases, 'case')}{which}, {hits.hits} {what}."
        known = f" of the {hits.first_cases} whose end is known" * (hits.first_cases < FIRST)
        return (
            f"Of the first {FIRST}{which}, {hits.first_hits}{known} {what}, against "
            f"{hits.hits / hits.cases:.0%} of all {hits.cases:,}."
        )


def _columns(table: pd.DataFrame) -> Iterator[Column]:
    yield Column("Case", "case", "name", lambda row: row["case"])
    yield _chance("Late", "late_probability")
    for key in table.columns:
        if key.startswith(OUTCOME):
            yield _chance(key.removeprefix(OUTCOME), key)
    yield _days("Due in", "due_days")
    yield _days("Age", "age_days")
    yield _days("Idle", "idle_days")
    yield _days("Time to go", "remaining_days")
    yield Column("Last activity", "last_activity", "name", lambda row: row["last_activity"])
    yield Column("Likely next", "prediction", "name", _next_steps)
    yield _days("Next in", "next_days")
    yield Column("Reasons", "reasons", "sentences", lambda row: " ".join(row["reasons"]))


def _chance(title: str, key: str) -> Column:
    def text(row: Row) -> str:
        if pd.isna(chance := row[key]):
            return MISSING
        return ">99%" if _ALL_BUT_SURE < chance < 1 else f"{chance:.0%}"

    return Column(title, key, "chance", text)


def _days(title: str, key: str) -> Column:
    """With the interval on a second line, where there is one."""

    def text(row: Row) -> str:
        if pd.isna(days := row[key]):
            return MISSING
        shown = duration(days) if days >= 0 else f"−{duration(-days)}"
        if f"{key}_low" not in row:
            return shown
        low, high = duration(row[f"{key}_low"]), duration(row[f"{key}_high"])
        return f"{shown}\n{low.removesuffix(high[high.index(' ') :])} to {high}"

    return Column(title, key, "number", text)


def _next_steps(row: Row) -> str:
    shown = f"{row['prediction']} ({row['probability']:.0%})"
    if not (steps := row.get("suffix")):
        return shown
    more = [f"{len(steps) - _SUFFIX_STEPS} more"] * (len(steps) > _SUFFIX_STEPS)
    return f"{shown}\nTo come: {' → '.join([*steps[:_SUFFIX_STEPS], *more])}"


def _are(count: int) -> str:
    return "is" if count == 1 else "are"
