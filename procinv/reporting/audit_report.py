"""The audit's findings on their own, with no model."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import pandas as pd

from procinv.core.verdicts import Audit, Verdict
from procinv.core.wording import counted, listed
from procinv.learning.targets.base import Target
from procinv.preparation.prepared import DataSummary
from procinv.reporting.advice import Advisor
from procinv.reporting.background import UNITS, heading_of
from procinv.reporting.documents import as_document
from procinv.reporting.rows import VERDICTS, AttributeRow, audit_rows
from procinv.reporting.spreadsheet import dated, to_csv
from procinv.reporting.verdict_table import MEANINGS, VerdictTable, short_names


@dataclass(frozen=True)
class Group:
    """The attributes that share their gravest verdict, or that a learned mask suppressed."""

    key: str
    title: str
    names: tuple[str, ...]
    meaning: str


@dataclass(frozen=True)
class Step:
    kind: str
    advice: str
    command: str | None = None
    python: str | None = None
    """The same as a call in Python."""


@dataclass(frozen=True)
class Answer:
    headline: str
    groups: tuple[Group, ...]
    steps: tuple[Step, ...]


@dataclass(frozen=True, repr=False)
class AuditReport:
    """A verdict for each attribute. In a notebook it displays itself."""

    table: VerdictTable
    data: DataSummary
    advisor: Advisor
    notes: tuple[str, ...]
    """What the audit says of itself, such as how it cut the periods."""
    warnings: tuple[str, ...]
    target: str | None
    """The forecast that the attributes were judged for. None for the next activity."""
    activity_names: Mapping[str, str]

    _columns: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(("name", "level", "verdict", "reason", "warnings", "known_after"), "str"),
        **{"borderline": "bool", "family": "str", "at_stake": "float64"},
    }

    def __repr__(self) -> str:
        return f"AuditReport({self.answer.headline})"

    @property
    def rows(self) -> tuple[AttributeRow, ...]:
        """Those of the first forecast."""
        return tuple(next(iter(self.table.rows.values())))

    @property
    def spurious(self) -> list[str]:
        return [row.name for row in self.rows if row.verdict == "spurious"]

    @property
    def safe(self) -> list[str]:
        """The attributes that help some forecast, and held steady for every one that they help."""
        return [row.name for row in self.table.safe]

    @cached_property
    def answer(self) -> Answer:
        steps = tuple(
            Step(step.kind, step.sentence, step.fix.shell(), step.fix.python())
            if step.fix
            else Step(step.kind, step.sentence)
            for step in self.advisor.steps(self.table)
        )
        headline = self.table.headline(self.data.cases, UNITS[self.data.kind])
        return Answer(headline, self._groups(), steps)

    @property
    def attributes(self) -> pd.DataFrame:
        """A row for each attribute."""
        cells = [[_cell(getattr(row, name)) for name in self._columns] for row in self.rows]
        table = pd.DataFrame(cells, columns=list(self._columns)).astype(self._columns)
        return table.assign(safe=table["name"].isin(self.safe))

    def safe_sentence(self, most: int) -> str:
        scope = " for every forecast" if len(self.table.rows) > 1 else ""
        text = f"No attribute was shown to help and to be safe{scope}."
        if names := short_names(self.table.safe):
            text = f"Safe{scope}, as far as these data show: {listed(names, most)}."
        slight = sum(t.lead.is_finding and not t.lead.matters for t in self.table.topics())
        more = f" Too slight to count: {counted(slight, 'further finding')}."
        return text + more if slight else text

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`: built-in values, with None for NaN."""
        return as_document(self._document())

    def to_frame(self) -> pd.DataFrame:
        """A flat table for a database, with a row for each attribute and forecast."""
        names = ["name", "level", "verdict", "standing", "at_stake", "used", "reason"]
        rows = [
            (forecast, *(getattr(row, name) for name in names))
            for forecast, rows in self.table.rows.items()
            for row in rows
        ]
        table = pd.DataFrame(rows, columns=["forecast", *names])
        table = table.astype({"at_stake": "float64", "used": "boolean"})
        return dated(table, self.data.last_time, run=self.advisor.run)

    def to_csv(self) -> str:
        return to_csv(self.attributes)

    def _document(self) -> dict[str, object]:
        names = ("target", "spurious", "safe", "answer", "notes", "warnings")
        return {name: getattr(self, name) for name in names} | {"attributes": self.rows}

    def _groups(self) -> tuple[Group, ...]:
        return tuple(group for group in map(self._group, VERDICTS) if group.names)

    def _group(self, verdict: Verdict) -> Group:
        gravest = self.table.gravest()
        names = tuple(row.name for row in self.rows if gravest[row.name].verdict == verdict)
        return Group(verdict, verdict.capitalize(), names, MEANINGS[verdict])

    def _repr_html_(self) -> str:
        return self.attributes.to_html(index=False, na_rep="")


def build_audit_report(
    audit: Audit, data: DataSummary, advisor: Advisor, target: Target, *, named: bool = False
) -> AuditReport:
    """`named`: the user asked for this target."""
    table = VerdictTable({heading_of(target, data.kind): advisor.asking(audit_rows(audit))})
    name = target.name if named else None
    notes, warnings = map(advisor.completed, (audit.notes, data.warnings))
    return AuditReport(table, data, advisor, notes, warnings, name, audit.activity_names)


def _cell(value: object) -> object:
    return (" ".join(value) or None) if isinstance(value, tuple) else value
