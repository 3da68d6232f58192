"""What `explore` found, as values, as JSON and as a page."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import pandas as pd

from procinv.auditing.copies import activity_copies, display_names
from procinv.auditing.label_leaks import at_first_event
from procinv.auditing.leakage.search import leakage_in
from procinv.core.examples import Examples
from procinv.core.log import EventLog, Flags
from procinv.core.notices import remark
from procinv.core.options.preparing import PrepareOptions
from procinv.core.times import iso_period
from procinv.core.wording import counted, duration, quoted
from procinv.exploring.drivers import Driver, drivers_of
from procinv.exploring.durations import case_days, masses, median
from procinv.exploring.steps import steps_of, variants_of, waiting_of
from procinv.preparation.build import labelled
from procinv.preparation.rules import unmet_open_values, with_known_names
from procinv.reporting.background import period_of
from procinv.reporting.figures import Table
from procinv.reporting.pages import Page, render_page
from procinv.reporting.process_map import process_maps


@dataclass(frozen=True, eq=False, repr=False)
class Exploration(Page):
    """Where the time goes in a process. In a notebook it displays itself.

    Attributes
    ----------
    steps : DataFrame
        A row for each pair of activities that directly follow each other, the costliest first.
    drivers : tuple of Driver
        The groups of slow cases, the most telling first.
    waiting : DataFrame
        The open cases by their last activity.
    variants : list of dict
        The commonest sequences of activities.
    median_days : float or None
        How long a case takes, allowing for those that are open.
    left_out : tuple of str
        The attributes that may have been written later, and so were not searched for drivers.
    """

    steps: pd.DataFrame
    drivers: tuple[Driver, ...]
    waiting: pd.DataFrame
    variants: list[dict[str, Any]]
    median_days: float | None
    left_out: tuple[str, ...]
    warnings: tuple[str, ...]
    source: str
    cases: int
    open: int
    _log: EventLog
    _open: Flags
    _names: dict[str, str]
    _keys = "source cases open steps waiting median_days drivers variants left_out warnings"

    @property
    def subject(self) -> str:
        return f"{counted(self.cases, 'case')}, {self.open:,} of them open"

    @property
    def headline(self) -> str:
        if self._log.times is None:
            return "The log has no times, so only the order of its steps can be shown."
        if self.median_days is None:
            return "Most cases are still open, so it is too early to say how long one takes."
        return f"Half of the cases take at most {duration(self.median_days)}."

    @property
    def notes(self) -> list[str]:
        """What the drivers mean, and then which attributes were left out of the search."""
        meaning = (
            "These are associations, not causes. Each group was found in one half of the cases and "
            "confirmed in the other."
            if self.drivers
            else "No attribute that is known at a case's start sets the slow cases apart."
        )
        left_out = remark(
            f"Not searched, since they may have been written later: {quoted(self.left_out, 30)}. "
            "Name one that is set at the start with --known-in-time."
        )
        return [meaning, left_out] if self.left_out else [meaning]

    def tables(self) -> dict[str, Table]:
        costly: Table = [["Step", "Times", "Median", "Of all time"]]
        for step in self.steps.query("total_days > 0").to_dict("records"):
            names = f"{self.name(step['from'])} → {self.name(step['to'])}"
            share = f"{step['total_days'] / self.steps['total_days'].sum():.0%}"
            costly.append([names, f"{step['count']:,}", duration(step["median_days"]), share])
        slow: Table = [["Cases that start with", "Cases", "Median", "All others"]]
        for group in self.drivers:
            days = "mostly open" if group.median_days is None else duration(group.median_days)
            others = duration(group.other_median_days)
            slow.append([group.condition, f"{group.cases:,}", days, others])
        return {"The steps that take the most time": costly, "The slow cases": slow}

    def name(self, activity: str) -> str:
        """The activity in words, where it is a code that the log spells out."""
        return self._names.get(activity, activity)

    def to_frame(self) -> pd.DataFrame:
        """The steps, each with the time of the export as `as_of`."""
        return self.steps.assign(as_of=pd.Timestamp(self._log.exported_at or "NaT", tz="UTC"))

    def _page(self, *, in_notebook: bool) -> str:
        return render_page(
            "explore.html",
            found=self,
            facts=self.to_dict(),
            period=period_of(*iso_period(self._log.times)),
            activities=self._log.activities.unique().size,
            maps=list(process_maps(self._log, self._open, self.name)),
        )


def explore_log(log: EventLog, options: PrepareOptions) -> Exploration:
    options = with_known_names(options, log)
    warnings = (*log.warnings, *unmet_open_values(log, options))
    examples = labelled(Examples.from_log(log), options)
    return explore_examples(examples, leakage_in(examples, options), warnings)


def explore_examples(
    examples: Examples, late: Collection[str], warnings: tuple[str, ...] = ()
) -> Exploration:
    """`late` names the attributes that may have been written after a case's start."""
    log, running = examples.log, examples.open_cases
    known = at_first_event(log.without(late)).dropna(axis=1, how="all")
    days = case_days(log, running)
    starts = pd.Series(log.start_times, range(log.case_count)).rank().to_numpy()
    names, aliases = [item.name for item in log.attributes], activity_copies(log)
    return Exploration(
        steps_of(log, running),
        drivers_of(known, days, running, starts, examples.clusters),
        waiting_of(log, running),
        variants_of(log, running),
        median(days, masses(days, running)),
        tuple(name for name in names if name not in known),
        warnings,
        log.source,
        log.case_count,
        int(running.sum()),
        log.without(names),
        running,
        display_names(log, aliases),
    )
