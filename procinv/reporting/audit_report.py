"""The audit's findings on their own, with no model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from procinv.core.verdicts import Audit
from procinv.learning.targets.base import Target
from procinv.preparation.prepared import DataSummary
from procinv.reporting.answer import Answer, answer_of
from procinv.reporting.documents import as_document
from procinv.reporting.rows import AttributeRow, audit_rows
from procinv.reporting.spreadsheet import to_csv

FINDING_COLUMNS = {
    "known_after": "str",
    "borderline": "bool",
    "family": "str",
    "at_stake": "float64",
}


@dataclass(frozen=True, repr=False)
class AuditReport:
    """A verdict for each attribute. In a notebook it displays itself."""

    answer: Answer
    rows: tuple[AttributeRow, ...]
    notes: tuple[str, ...]
    """What the audit says of itself, such as how it cut the periods."""
    warnings: tuple[str, ...]
    target: str | None
    """The forecast that the attributes were judged for. None for the next activity."""
    activity_names: Mapping[str, str]

    _columns: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(("name", "level", "verdict", "reason", "warnings"), "str"),
        **FINDING_COLUMNS,
    }

    def __repr__(self) -> str:
        return f"AuditReport({self.answer.headline})"

    @property
    def spurious(self) -> list[str]:
        return [row.name for row in self.rows if row.verdict == "spurious"]

    @property
    def attributes(self) -> pd.DataFrame:
        """A row for each attribute."""
        cells = [[_cell(getattr(row, name)) for name in self._columns] for row in self.rows]
        return pd.DataFrame(cells, columns=list(self._columns)).astype(self._columns)

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`: built-in values, with None for NaN."""
        return as_document(self._document())

    def to_csv(self) -> str:
        return to_csv(self.attributes)

    def _document(self) -> dict[str, object]:
        return {
            "target": self.target,
            "spurious": self.spurious,
            "answer": self.answer,
            "attributes": self.rows,
            "notes": self.notes,
            "warnings": self.warnings,
        }

    def _repr_html_(self) -> str:
        return self.attributes.to_html(index=False, na_rep="")


def build_audit_report(
    audit: Audit, data: DataSummary, target: Target | None = None
) -> AuditReport:
    rows = audit_rows(audit)
    answer = answer_of(rows, data, target=target.title if target else None)
    return AuditReport(
        answer,
        rows,
        audit.notes,
        data.warnings,
        target.name if target else None,
        audit.activity_names,
    )


def _cell(value: object) -> object:
    return (" ".join(value) or None) if isinstance(value, tuple) else value
