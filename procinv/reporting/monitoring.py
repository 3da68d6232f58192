"""What `monitor` found, as values, as JSON and as a page."""

from dataclasses import dataclass
from itertools import compress
from typing import Any

import pandas as pd

from procinv.core.wording import counted, listed, quoted
from procinv.learning.targets.choosing import backtested_targets, targets_of
from procinv.operating.monitoring.checks import Checks
from procinv.reporting.background import UNITS, period_of, title_of
from procinv.reporting.documents import as_document
from procinv.reporting.figures import Label, Table, capitalised
from procinv.reporting.pages import Page
from procinv.reporting.spreadsheet import dated
from procinv.runs.record import RunRecord

_COLUMNS = ["name", "level", "status", "multiplier", "expected_multiplier", "new_value_share"]
_TONES = {"worse": "bad", "changed": "bad", "holds": "good", "inconclusive": "inconclusive"}


@dataclass(frozen=True, repr=False)
class Monitoring(Page):
    """A run held against newer cases. In a notebook it displays itself."""

    name: str
    record: RunRecord
    checks: Checks
    _template = "monitor.html"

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
    def warnings(self) -> tuple[str, ...]:
        return self.checks.warnings

    @property
    def alarms(self) -> list[str]:
        """What was found, by the names that `--fail-on` takes."""
        names = ("changed", "accuracy", "new-activities")
        return list(compress(names, (self.changed, self.worse, self.new_activities)))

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
    def subject(self) -> str:
        return f"Run {self.name} against {self.checks.source}: {self.scope}"

    @property
    def scope(self) -> str:
        """How many cases were checked, and of which period."""
        checks, kind = self.checks, self.record.data.kind
        text = counted(checks.cases, UNITS[kind])
        if period := period_of(checks.first_time, checks.last_time):
            text += f" from {period}"
        still_open = f", of which {checks.open_cases:,} still open"
        return text + still_open if checks.open_cases and kind == "log" else text

    @property
    def notes(self) -> list[str]:
        """What to do."""
        what = "activities" if self.record.data.kind == "log" else "labels"
        new = self.new_activities
        said = {
            f"New {what}, which the run cannot predict: {quoted(new)}.": new,
            "Ask what changed in the process or in the export. If the export is at fault, mend "
            "it.": self.changed,
            "To follow the process as it is now, train again with these cases.": self.alarms,
        }
        return list(filter(said.get, said))

    def tables(self) -> dict[str, Table]:
        forecasts: Table = [("Forecast", "Status", "Reason")]
        for check in self.checks.forecasts:
            word = check.status.replace("inconclusive", "too few to tell")
            title = capitalised(self.titles[check.name])
            forecasts.append((title, Label(word, _TONES[check.status]), check.reason))
        attributes: Table = [("Attribute", "Status", "Reason")]
        for item in (each for each in self.checks.attributes if each.status != "slight"):
            new = f"{item.new_value_share:.1%} of its values were new or rare in training, such as "
            new = f"{new}{quoted(item.new_values[:5])}." if item.new_values else ""
            status = Label(item.status, _TONES[item.status])
            attributes.append((item.name, status, Label(item.reason, detail=new)))
        if slight := [item.name for item in self.checks.attributes if item.status == "slight"]:
            reason = f"Too slight an effect to matter: {quoted(slight, len(slight))}."
            attributes.append(("Others", Label("slight"), reason))
        return {"The forecasts": forecasts, "The attributes that they rely on": attributes}

    def to_dict(self) -> dict[str, Any]:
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
        rows["reason"] = rows["reason"].map(str)
        return dated(rows, self.checks.last_time, run=self.name)
