"""The findings of an audit, and a run's in full, as tables, as JSON and as a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import pandas as pd

from procinv.core.verdicts import Audit
from procinv.core.wording import counted, listed
from procinv.learning.targets.base import Target
from procinv.learning.targets.choosing import targets_of
from procinv.preparation.prepared import DataSummary
from procinv.reporting import background, charts
from procinv.reporting.advice import Advisor
from procinv.reporting.documents import as_document, data_document
from procinv.reporting.figures import MISSING, Label, Table, points, signed
from procinv.reporting.forecast_quality import ForecastQuality
from procinv.reporting.pages import Page, render_page
from procinv.reporting.rows import VERDICTS, AttributeRow, audit_rows, run_rows
from procinv.reporting.spreadsheet import dated, to_csv
from procinv.reporting.verdict_table import MEANINGS, WORDS, VerdictTable, short_names
from procinv.runs.record import RunRecord

_PER_FORECAST = ("verdict", "reason", "evidence", "at_stake", "used", "still_helps")
_TYPES = {"rank": "Int64", "borderline": "bool", "suppressed": "boolean", "used": "boolean"}
_TYPES |= dict.fromkeys(("mask", "gate", "worth", "at_stake"), "float64")
"""Of a table's columns. The others are text."""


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

    _columns: ClassVar[str] = (
        "name level verdict reason warnings known_after borderline family at_stake"
    )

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
        headline = self.table.headline(self.data.cases, background.UNITS[self.data.kind])
        return Answer(headline, self._groups(), steps)

    @property
    def attributes(self) -> pd.DataFrame:
        """A row for each attribute."""
        table = _frame(self.rows, self._columns)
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
        columns = "name level verdict standing at_stake used reason"
        tables = {name: _frame(rows, columns) for name, rows in self.table.rows.items()}
        table = pd.concat(tables, names=["forecast"]).reset_index(0).reset_index(drop=True)
        return dated(table, self.data.last_time, run=self.advisor.run)

    def to_csv(self) -> str:
        return to_csv(self.attributes)

    def _document(self) -> dict[str, object]:
        names = ("target", "spurious", "safe", "answer", "notes", "warnings")
        return {name: getattr(self, name) for name in names} | {"attributes": self.rows}

    def _groups(self) -> tuple[Group, ...]:
        return tuple(group for group in map(self._group, VERDICTS) if group.names)

    def _group(self, verdict: Any) -> Group:
        gravest = self.table.gravest()
        names = tuple(row.name for row in self.rows if gravest[row.name].verdict == verdict)
        return Group(verdict, verdict.capitalize(), names, MEANINGS[verdict])

    def _repr_html_(self) -> str:
        return self.attributes.to_html(index=False, na_rep="")


@dataclass(frozen=True, repr=False)
class Report(AuditReport, Page):
    """What a run found. In a notebook it displays itself."""

    name: str
    record: RunRecord

    _columns = (
        "name level verdict rank mask gate suppressed used worth worth_source training_verdict "
        "reason remarks warnings known_after borderline family at_stake"
    )
    _repr_html_ = Page._repr_html_

    def __repr__(self) -> str:
        return f"Report({self.name!r}: {self.answer.headline})"

    @property
    def suppressed(self) -> list[str]:
        return [row.name for row in self.rows if row.suppressed]

    def _groups(self) -> tuple[Group, ...]:
        groups = super()._groups()
        if not (self.record.masks_learned and self.rows):
            return groups
        # These two lists are easily taken for one another, so both are given, even when empty.
        meaning = background.SUPPRESSED
        suppressed = Group("suppressed", "Suppressed by the mask", tuple(self.suppressed), meaning)
        spurious = [self._group("spurious")] if groups else []
        return (suppressed, *spurious, *(group for group in groups if group.key != "spurious"))

    def _document(self) -> dict[str, object]:
        record = self.record
        by_target = dict(zip(record.targets, self.table.rows.values(), strict=True))
        forecasts: dict[str, dict[str, object]] = {row.name: {} for row in self.rows}
        for target, rows in by_target.items():
            for row in rows:
                forecasts[row.name][target] = {key: getattr(row, key) for key in _PER_FORECAST}
        further = [name for name in record.evaluation.targets if record.targets[name].verdicts]
        return {
            **run_document(self.name, record),
            **super()._document(),
            "attributes": [vars(row) | {"forecasts": forecasts[row.name]} for row in self.rows],
            "suppressed": self.suppressed,
            "masks_learned": record.masks.learned if record.masks else None,
            "distrusted": {name: _distrusted(by_target[name]) for name in further},
        }

    def masks_table(self) -> Table:
        """Empty unless the masks were learned."""
        rows = [
            (
                row.name,
                str(row.rank or MISSING),
                signed(row.mask),
                MISSING if row.gate is None else f"{row.gate:.2f}",
                "suppressed" if row.suppressed else "read" if row.used else "not read",
                Label(WORDS[row.standing], row.standing),
                points(row.worth),
            )
            for row in self.rows
        ]
        headings = ("Attribute", "Rank", "Mask", "Gate", "In the model", "Verdict", "Worth")
        return [headings, *rows] if rows and self.record.masks_learned else []

    def _page(self, *, in_notebook: bool) -> str:
        quality = ForecastQuality(self.record, self.record.evaluation)
        helpers = {"background": background, "charts": charts, "meanings": MEANINGS, "words": WORDS}
        return render_page(
            "report.html", report=self, quality=quality, for_python=in_notebook, **helpers
        )


def run_document(name: str, record: RunRecord) -> dict[str, object]:
    """What the JSON of a run holds even without a report."""
    return {
        "run": name,
        "in_use": record.evaluation.in_use,
        "evaluation": record.evaluation,
        "running": record.running,
        "options": record.options,
        "data": data_document(record.data),
        "warnings": record.data.warnings,
    }


def build_audit_report(
    audit: Audit, data: DataSummary, advisor: Advisor, target: Target, *, named: bool = False
) -> AuditReport:
    """`named`: the user asked for this target."""
    rows = {background.heading_of(target, data.kind): advisor.asking(audit_rows(audit))}
    name = target.name if named else None
    notes, warnings = map(advisor.completed, (audit.notes, data.warnings))
    return AuditReport(VerdictTable(rows), data, advisor, notes, warnings, name)


def build_report(
    name: str, record: RunRecord, dir: str | None = None, like: str | None = None
) -> Report:
    """`dir` and `like` are how a command names the workspace and the run, where it must."""
    audit, warnings = record.main.verdicts, record.data.warnings
    advisor = Advisor(record.preparation, dir, like or name, record)
    rows = {
        background.heading_of(target, record.data.kind): advisor.asking(run_rows(record, own))
        for target, own in zip(targets_of(record.options), record.targets.values(), strict=True)
    }
    if record.main.audit is None:
        warnings = (background.scope_note(audit), *warnings)
    notes, warnings = map(advisor.completed, (audit.notes if audit else (), warnings))
    return Report(VerdictTable(rows), record.data, advisor, notes, warnings, None, name, record)


def _distrusted(rows: Sequence[AttributeRow]) -> dict[str, list[str]]:
    rows = sorted(rows, key=lambda row: -(row.at_stake or 0))
    keys = {"spurious": "spurious", "leaks": "leak", "doubtful": "doubtful"}
    return {key: [row.name for row in rows if row.standing == keys[key]] for key in keys}


def _frame(rows: Sequence[AttributeRow], columns: str) -> pd.DataFrame:
    types = {name: _TYPES.get(name, "str") for name in columns.split()}
    cells = [[_cell(getattr(row, name)) for name in types] for row in rows]
    return pd.DataFrame(cells, columns=list(types)).astype(types)


def _cell(value: object) -> object:
    return (" ".join(value) or None) if isinstance(value, tuple) else value
