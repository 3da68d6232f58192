"""The worklist, as a table, as JSON and as a page."""

from typing import Any

import pandas as pd

from procinv.core.times import iso_time
from procinv.core.wording import counted, duration, listed, printable, quoted
from procinv.operating.worklist.listing import Listing
from procinv.operating.worklist.replay import FIRST, Hits
from procinv.preparation.service_levels import DeadlineRule
from procinv.preparation.summary import open_rule
from procinv.reporting.documents import as_document, records
from procinv.reporting.pages import Page, framed
from procinv.reporting.spreadsheet import flat, to_csv
from procinv.reporting.worklist_columns import Column, columns_of, label_of, local_texts, short_name
from procinv.reporting.worklist_page import worklist_page

_LIKELY = 0.5
_UNITS = {"m": "minute", "h": "hour", "d": "day", "w": "week"}
_COMPARISONS = {"!=": "not ", ">": "over ", ">=": "at least ", "<": "under ", "<=": "at most "}
_TOTAL_TITLES = {
    "open": "Open",
    "overdue": "Past the deadline",
    "likely_late": "Likely to miss it",
    "expected_late": "Expected late in all",
    "expected_done": "Expected done in {}",
}


class Worklist(Page):
    """The open cases, the most urgent first. In a notebook it displays itself.

    Attributes
    ----------
    cases : DataFrame
        A row for each open case: `case`, `age_days`, `idle_days`, `last_activity`, the run's
        forecasts, `finish`, with a deadline `due` and `late_probability`, and `reasons`.
    totals : dict of DataFrame
        For each attribute of `by`, the numbers of open and of late cases by its `value`.
    stalled : DataFrame
        The cases that are taken for ended, but stop where few cases do.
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
        self.cases, self.stalled, self.sort = listing.cases, listing.stalled, listing.sort
        self.as_of, self.replay = iso_time(listing.moment), listing.replay
        self.warnings = listing.warnings
        self.totals = {name: self._totals(key) for name, key in listing.by.items()}
        zone = listing.level.zone
        self.local_time = f"{local_texts(pd.Series([pd.Timestamp(self.as_of)]), zone)[0]} {zone}"

    @property
    def title(self) -> str:
        day = " ".join(self.local_time.split()[:3])
        return f"Open cases of {self._listing.log.source or 'the log'} on {day}"

    @property
    def groups(self) -> dict[str, pd.DataFrame]:
        """`cases` by title: those before their deadline, those past it, and those without one."""
        if "due" not in self.cases:
            return {"Open": self.cases}
        days_left = self.cases["due_days"]
        return {
            "Can still be saved": self.cases[days_left > 0],
            "Past the deadline": self.cases[days_left <= 0],
            "Without a deadline": self.cases[days_left.isna()],
        }

    @property
    def savable(self) -> pd.DataFrame:
        """The first of `groups`."""
        return next(iter(self.groups.values()))

    @property
    def headline(self) -> str:
        table, all_cases = self.cases, counted(self._listing.all_cases, "case")
        if table.empty:
            return f"None of {all_cases} is open."
        headline = f"{len(table):,} of {all_cases} {_are(len(table))} open."
        if "due" not in table:
            return headline
        overdue, chances = int((table["due_days"] <= 0).sum()), self.savable["late_probability"]
        headline += f" {overdue:,} {_are(overdue)} past the deadline"
        if chances.isna().all():
            return f"{headline}."
        likely = int((chances >= _LIKELY).sum())
        return f"{headline}, and {likely:,} more {_are(likely)} likely to miss it."

    @property
    def deadline_rule(self) -> str:
        """In words for whoever works the list; empty without a deadline."""
        level, rules = self._listing.level, self._listing.level.options
        if not level.rules:
            return ""
        working = rules.working_hours is not None
        text = "Due " + ", else ".join(_rule_in_words(rule, working) for rule in level.rules)
        if any(rule.time for rule in level.rules):
            if working:
                text += f", counting {rules.working_hours} {level.zone}"
            if rules.holidays:
                text += f", without holidays ({listed(rules.holidays, 2)})"
            if rules.pause:
                text += f". The clock stops during {quoted(rules.pause)}"
        if undated := int(self.cases["due"].isna().sum()):
            text += f". No rule fits {counted(undated, 'case')}"
        return f"{text}."

    @property
    def notes(self) -> list[str]:
        """How the list was made."""
        rule = open_rule(self._listing.level.options)
        notes = [
            *self._listing.doubts,
            f"Open are the cases {rule}."
            if rule
            else "Where the file does not say whether a case is open, that is guessed from its "
            "activities and its idle time.",
            f"Times count from {self.local_time}.",
            self.deadline_rule or "With a deadline, the list gives the chance of being late.",
        ]
        if stalled := list(self.stalled["case"]):
            notes += [
                f"{counted(len(stalled), 'more case')} may have stalled: {listed(stalled, 3)}."
            ]
        return notes

    @property
    def replay_sentences(self) -> list[str]:
        if (replay := self.replay) is None:
            return []
        scored = [
            (replay.late_if_not_yet, " that were not yet past the deadline", "missed it"),
            (replay.outcome, "", f"came to '{short_name(self.sort)}'"),
        ]
        sentences = [_scored(hits, *words) for hits, *words in scored if hits and hits.cases]
        if replay.undecided:
            sentences += [f"The log does not show how {counted(replay.undecided, 'case')} went."]
        return [
            *sentences,
            f"{replay.went_on:,} of the {len(self.cases):,} listed had a later event; the list "
            f"missed {counted(replay.missed, 'case')} that had one.",
        ]

    def columns(self, rows: pd.DataFrame | None = None) -> list[Column]:
        """As people read them, for all of `cases` or for these `rows` of it."""
        return list(columns_of(self._listing, self.cases if rows is None else rows))

    def total_texts(self) -> dict[str, list[list[str]]]:
        """`totals` as people read them. The first row has the headings."""
        within = duration(self._listing.within_days or 0)
        return {
            name: [
                [name, *(_TOTAL_TITLES[key].format(within) for key in totals.columns[1:])],
                *(
                    [printable(label_of(value)), *(f"{count:,.0f}" for count in counts)]
                    for value, *counts in totals.itertuples(index=False)
                ),
            ]
            for name, totals in self.totals.items()
        }

    def to_dict(self) -> dict[str, Any]:
        """The document of `procinv worklist --json`."""
        document = {
            "as_of": self.as_of,
            "cases": records(self.cases),
            "totals": {name: records(totals) for name, totals in self.totals.items()},
            "stalled": records(self.stalled),
            "run": self.run_name,
            "sort": self.sort,
            "replay": self.replay,
            "notes": self.notes,
            "warnings": self.warnings,
        }
        return as_document(document)

    def to_frame(self) -> pd.DataFrame:
        """`cases` for a database, with each list as a JSON array."""
        return flat(self.cases)

    def to_csv(self) -> str:
        """`to_frame()` as CSV."""
        return to_csv(self.cases)

    def to_html(self) -> str:
        """One page that can be sorted and filtered. It needs no other file and no network."""
        return worklist_page(self, self._listing, scripted=True)

    def _repr_html_(self) -> str:
        return framed(worklist_page(self, self._listing, scripted=False), "procinv worklist")

    def _totals(self, key: str) -> pd.DataFrame:
        table = self.cases
        counts = pd.DataFrame({"value": table[key], "open": 1})
        if "due" in table:
            counts["overdue"] = overdue = table["due_days"] <= 0
        if "due" in table and table["late_probability"].count() == table["due"].count():
            counts["likely_late"] = ~overdue & (table["late_probability"] >= _LIKELY)
            counts["expected_late"] = table["late_probability"]
        if "done_probability" in table and table["done_probability"].notna().all():
            counts["expected_done"] = table["done_probability"]
        totals = counts.groupby("value", dropna=False).sum().round(1)
        return totals.sort_values("open", ascending=False, kind="stable").reset_index()


def _rule_in_words(rule: DeadlineRule, working: bool) -> str:
    if rule.time is None:
        return f"on the date in '{rule.due_date}'"
    number, unit = rule.time[:-1].strip(), _UNITS[rule.time[-1].lower()]
    text = f"{number} {'working ' * working}{unit}{'s' * (number != '1')} after the start"
    if cases := rule.condition:
        comparison = _COMPARISONS.get(cases.comparison, "")
        text += f" if {cases.attribute} is {comparison}{cases.value or 'empty'}"
    return text


def _scored(hits: Hits, which: str, what: str) -> str:
    if hits.cases == hits.first_cases:
        return f"Of {counted(hits.cases, 'case')}{which}, {hits.hits} {what}."
    known = f" of the {hits.first_cases} whose end is known" if hits.first_cases < FIRST else ""
    return (
        f"Of the first {FIRST}{which}, {hits.first_hits}{known} {what}, against "
        f"{hits.hits / hits.cases:.0%} of all {hits.cases:,}."
    )


def _are(count: int) -> str:
    return "is" if count == 1 else "are"
