"""The worklist, as a table, as JSON and as a page."""

from dataclasses import dataclass

import pandas as pd

from procinv.core.wording import counted, duration, listed, printable, quoted
from procinv.operating.worklist.listing import LIKELY, Listing
from procinv.operating.worklist.replay import FIRST, Hits
from procinv.preparation.service_levels import DeadlineRule
from procinv.preparation.summary import open_rule
from procinv.reporting.figures import Table
from procinv.reporting.pages import Page, render_page
from procinv.reporting.spreadsheet import flat, to_csv
from procinv.reporting.worklist_columns import Column, columns_of, day_of, label_of, local_texts
from procinv.reporting.worklist_page import page_values

_UNITS = {"m": "minute", "h": "hour", "d": "day", "w": "week"}
_COMPARISONS = {"!=": "not ", ">": "over ", ">=": "at least ", "<": "under ", "<=": "at most "}
_TOTAL_TITLES = {
    "open": "Open",
    "overdue": "Past the deadline",
    "likely_late": "Likely to miss it",
    "expected_late": "Expected late in all",
    "expected_done": "Expected done in {}",
}


@dataclass(frozen=True, eq=False, repr=False)
class Worklist(Listing, Page):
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

    _keys = "as_of cases totals stalled run sort replay notes warnings"

    @property
    def title(self) -> str:
        day = day_of(self.as_of, self.level.zone)
        return f"Open cases of {self.log.source or 'the log'} on {day}"

    @property
    def local_time(self) -> str:
        zone = self.level.zone
        return f"{local_texts(pd.Series([pd.Timestamp(self.as_of)]), zone)[0]} {zone}"

    @property
    def headline(self) -> str:
        table, all_cases = self.cases, counted(self.all_cases, "case")
        if table.empty:
            return f"None of {all_cases} is open."
        headline = f"{len(table):,} of {all_cases} {_are(len(table))} open."
        if "due" not in table:
            return headline
        overdue, chances = int((table["due_days"] <= 0).sum()), self.savable["late_probability"]
        headline += f" {overdue:,} {_are(overdue)} past the deadline"
        if chances.isna().all():
            return f"{headline}."
        likely = int((chances >= LIKELY).sum())
        return f"{headline}, and {likely:,} more {_are(likely)} likely to miss it."

    @property
    def deadline_rule(self) -> str:
        """In words for whoever works the list; empty without a deadline."""
        level, rules = self.level, self.level.options
        if not level.rules:
            return ""
        working = rules.working_hours is not None
        text = "Due " + ", else ".join(_rule_in_words(rule, working) for rule in level.rules)
        if any(rule.time for rule in level.rules):
            if working:
                text += f", counting {rules.working_hours} {level.zone}"
            if rules.holidays:
                text += f", except on holidays ({listed(rules.holidays, 2)})"
            if rules.pause:
                text += f". The clock stops during {quoted(rules.pause)}"
        if undated := int(self.cases["due"].isna().sum()):
            text += f". No rule fits {counted(undated, 'case')}"
        return f"{text}."

    @property
    def notes(self) -> list[str]:
        """How the list was made."""
        rule = open_rule(self.level.options)
        notes = [
            *self.doubts,
            f"Open are the cases {rule}."
            if rule
            else "Where the file does not say whether a case is open, that is guessed from its "
            "activities and its idle time.",
            f"Times count from {self.local_time}.",
            self.deadline_rule or "With a deadline, the list gives the chance of being late.",
        ]
        if stalled := list(self.stalled["case"]):
            more = counted(len(stalled), "more case")
            notes.append(f"{more} may have stalled: {listed(stalled, 3)}.")
        return notes

    @property
    def replay_sentences(self) -> list[str]:
        if (replay := self.replay) is None:
            return []
        scored = [
            (replay.late_if_not_yet, " that were not yet past the deadline", "missed it"),
            (replay.outcome, "", f"came to '{self.outcomes.get(self.sort)}'"),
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
        return list(columns_of(self, self.cases if rows is None else rows))

    def tables(self) -> dict[str, Table]:
        """`totals`, as people read them."""
        within, tables = duration(self.within_days or 0), {}
        for name, totals in self.totals.items():
            keys = [key for key in _TOTAL_TITLES if key in totals]
            table: Table = [[name, *(_TOTAL_TITLES[key].format(within) for key in keys)]]
            for value, *counts in totals[["value", *keys]].itertuples(index=False):
                table.append([printable(label_of(value)), *(f"{count:,.0f}" for count in counts)])
            tables[f"Totals by {name}"] = table
        return tables

    def to_frame(self) -> pd.DataFrame:
        """`cases` for a database, with each list as a JSON array."""
        return flat(self.cases)

    def to_csv(self) -> str:
        """`to_frame()` as CSV."""
        return to_csv(self.cases)

    def _page(self, *, in_notebook: bool) -> str:
        values = page_values(self, self.columns(), scripted=not in_notebook)
        return render_page("worklist.html", found=self, **values)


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
