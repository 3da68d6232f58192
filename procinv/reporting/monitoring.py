"""What `monitor` found, as values, as JSON and as a page."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from procinv.core.wording import counted, listed, quoted
from procinv.learning.targets.choosing import backtested_targets, targets_of
from procinv.reporting.background import UNITS, title_of
from procinv.reporting.documents import as_document
from procinv.reporting.pages import Page, render_page
from procinv.reporting.spreadsheet import dated
from procinv.runs.record import RunRecord

if TYPE_CHECKING:
    from procinv.operating.monitoring.checks import Checks

_COLUMNS = ["name", "level", "status", "multiplier", "expected_multiplier", "new_value_share"]
STATUS_WORDS = {"inconclusive": "too few to tell"}


@dataclass(frozen=True, repr=False)
class Monitoring(Page):
    """A run held against newer cases. In a notebook it displays itself."""

    name: str
    record: RunRecord
    checks: "Checks"

    def __repr__(self) -> str:
        return f"Monitoring({self.name!r}: {self.headline})"

    @property
    def accuracy(self) -> float:
        return self.checks.evaluation.accuracy

    @property
    def expected_accuracy(self) -> float:
        return self.record.evaluation.accuracy

    @property
    def changed(self) -> list[str]:
        """The attributes that have broken, or whose effect on some forecast has changed."""
        return [check.name for check in self.checks.attributes if check.status == "changed"]

    @property
    def worse(self) -> list[str]:
        """The forecasts that are worse than when the run was scored."""
        return [check.name for check in self.checks.forecasts if check.status == "worse"]

    @property
    def new_activities(self) -> list[str]:
        return list(self.checks.new_activities)

    @property
    def alarms(self) -> list[str]:
        """What was found, by the names that `--fail-on` takes."""
        found = {
            "changed": self.changed,
            "accuracy": self.worse,
            "new-activities": self.new_activities,
        }
        return [name for name in found if found[name]]

    @property
    def attributes(self) -> pd.DataFrame:
        """A row for each attribute that a forecast relies on, the changed ones first."""
        columns = [*_COLUMNS, "reason", "forecast"]
        return pd.DataFrame(map(vars, self.checks.attributes), columns=columns)

    @property
    def titles(self) -> dict[str, str]:
        kind, options = self.record.data.kind, self.record.options
        targets = *targets_of(options), *backtested_targets(options)
        return {target.name: title_of(target, kind) for target in targets}

    @property
    def headline(self) -> str:
        def titles(status: str) -> str:
            found = [check.name for check in self.checks.forecasts if check.status == status]
            return listed([self.titles[name] for name in found])

        verb = "has" if len(self.changed) == 1 else "have"
        alarms = [f"Forecasts of {titles('worse')} have become worse."] * bool(self.worse)
        alarms += [f"{quoted(self.changed)} {verb} changed."] * bool(self.changed)
        if alarms:
            return " ".join(alarms)
        if not titles("holds"):
            return f"There are too few {UNITS[self.record.data.kind]}s to tell."
        if self.checks.mostly_seen:
            return "No change was seen, but most of these data are from the period of training."
        if unsure := titles("inconclusive"):
            return f"No change was seen in {titles('holds')}. For {unsure}, too few to tell."
        return "No change was seen."

    @property
    def scope(self) -> str:
        """How many cases were checked, and of which period."""
        checks, kind = self.checks, self.record.data.kind
        text = counted(checks.cases, UNITS[kind])
        if checks.first_time and checks.last_time:
            text += f" from {checks.first_time[:10]} to {checks.last_time[:10]}"
        still_open = f", of which {checks.open_cases:,} still open"
        return text + still_open if checks.open_cases and kind == "log" else text

    @property
    def advice(self) -> list[str]:
        what = "activities" if self.record.data.kind == "log" else "labels"
        said = {
            f"New {what}, which the run cannot predict: {quoted(self.new_activities)}.": bool(
                self.new_activities
            ),
            "Ask what changed in the process or in the export. If the export is at fault, mend "
            "it.": bool(self.changed),
            "To follow the process as it is now, train again with these cases.": bool(self.alarms),
        }
        return [text for text, applies in said.items() if applies]

    def to_dict(self) -> dict[str, Any]:
        """The document of `procinv monitor --json`."""
        names = ("accuracy", "expected_accuracy", "changed", "worse", "headline")
        return as_document(
            {"run": self.name}
            | {name: getattr(self, name) for name in names}
            | {"accuracy_fell": bool(self.worse), "expected_on": self.record.evaluation.scored_on}
            | vars(self.checks)
        )

    def to_frame(self) -> pd.DataFrame:
        """A flat table for a database, with a row for each forecast and then each attribute."""
        forecasts = pd.DataFrame(map(vars, self.checks.forecasts)).assign(kind="forecast")
        rows = pd.concat([forecasts, self.attributes.assign(kind="attribute")], ignore_index=True)
        return dated(
            rows.assign(reason=rows["reason"].map(str)), self.checks.last_time, run=self.name
        )

    def to_html(self) -> str:
        """One page that needs no other file, no network and no script."""
        return render_page("monitor.html", found=self, words=STATUS_WORDS)
