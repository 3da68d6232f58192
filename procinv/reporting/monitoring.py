"""What `monitor` found, as values, as JSON and as a page."""

from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any

import pandas as pd

from procinv.core.verdicts import Effect
from procinv.core.wording import quoted
from procinv.learning.evaluation.scores import Reliance
from procinv.reporting import charts
from procinv.reporting.documents import as_document
from procinv.reporting.pages import framed, render_page
from procinv.runs import forecast_summary, summary
from procinv.runs.record import RunRecord

if TYPE_CHECKING:
    from procinv.operating.monitoring.checks import AttributeCheck, Checks

_COLUMNS = (
    "name",
    "level",
    "status",
    "multiplier",
    "expected_multiplier",
    "new_value_share",
    "reason",
)


@dataclass(frozen=True, repr=False)
class Monitoring:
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
        """The attributes whose effect is no longer what the run learned."""
        return [check.name for check in self.checks.attributes if check.status == "changed"]

    @property
    def new_activities(self) -> list[str]:
        return list(self.checks.new_activities)

    @property
    def attributes(self) -> pd.DataFrame:
        """A row for each attribute that the run relies on, the changed ones first."""
        cells = [[getattr(check, name) for name in _COLUMNS] for check in self.checks.attributes]
        return pd.DataFrame(cells, columns=list(_COLUMNS))

    @property
    def headline(self) -> str:
        if self.changed:
            return f"The effect of {quoted(self.changed)} is no longer what the run learned."
        if self.checks.accuracy_fell:
            return "Accuracy has fallen, but no attribute's effect was seen to change."
        if not self.record.relies_on:
            return "No fall in accuracy was seen, and the run relies on no attribute."
        return "No change was seen in any effect that the run relies on."

    @property
    def accuracy_sentence(self) -> str:
        low, high = self.checks.evaluation.accuracy_interval
        fit = ", of the first fit" if summary.was_refitted(self.record) else ""
        return (
            f"Accuracy is now {self.accuracy:.1%} ({low:.1%} to {high:.1%}), against "
            f"{self.expected_accuracy:.1%} expected ({self.record.evaluation.scored_on} "
            f"accuracy{fit}).{' That is a real fall.' if self.checks.accuracy_fell else ''}"
        )

    @property
    def new_activities_sentence(self) -> str | None:
        if not self.new_activities:
            return None
        what = "activities" if self.record.data.kind == "log" else "labels"
        return f"New {what}, which the run cannot predict: {quoted(self.new_activities)}."

    @property
    def advice(self) -> str | None:
        if self.changed:
            return (
                "Ask what changed in the process or in the export. Then prepare a log that "
                "includes these cases and train again, dropping any attribute that misleads."
            )
        if self.checks.accuracy_fell or self.new_activities:
            return "To follow the process as it is now, train again on a log with these cases."
        return None

    def to_dict(self) -> dict[str, Any]:
        """The document of `procinv monitor --json`."""
        document = {
            "run": self.name,
            "accuracy": self.accuracy,
            "expected_accuracy": self.expected_accuracy,
            "expected_on": self.record.evaluation.scored_on,
            "changed": self.changed,
            **vars(self.checks),
        }
        return as_document(document)

    def to_html(self) -> str:
        """One page that needs no other file, no network and no script."""
        worths = {check.name: self._worths(check) for check in self.checks.attributes}
        scale = charts.effect_scale(chain.from_iterable(worths.values()))
        bars = {name: charts.effect_chart(effects, scale) for name, effects in worths.items()}
        return render_page(
            "monitor.html",
            found=self,
            summary=summary,
            forecast_summary=forecast_summary,
            worths=bars,
        )

    def _repr_html_(self) -> str:
        return framed(self.to_html(), "procinv monitor")

    def _worths(self, check: "AttributeCheck") -> list[Effect]:
        worths: list[tuple[str, int, Reliance | None]] = [
            ("Then", self.record.evaluation.cases, check.expected_worth),
            ("Now", self.checks.evaluation.cases, check.worth),
        ]
        return [Effect(when, n, it.worth, *it.worth_interval) for when, n, it in worths if it]
