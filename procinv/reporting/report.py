"""A run's findings in full, as values that can become a table, JSON or a page."""

from dataclasses import dataclass
from typing import Any

import msgspec
import pandas as pd

from procinv.reporting import background, charts
from procinv.reporting.answer import Answer, answer_of
from procinv.reporting.pages import framed, render_page
from procinv.reporting.rows import AttributeRow, evidence_folds, run_rows
from procinv.reporting.spreadsheet import to_csv
from procinv.runs import summary
from procinv.runs.record import RunRecord
from procinv.verdicts import Audit

_COLUMNS = {
    "name": "str",
    "level": "str",
    "verdict": "str",
    "rank": "Int64",
    "mask": "float64",
    "gate": "float64",
    "suppressed": "boolean",
    "used": "boolean",
    "worth": "float64",
    "worth_source": "str",
    "training_verdict": "str",
    "reason": "str",
    "remarks": "str",
    "warnings": "str",
}


@dataclass(frozen=True, repr=False)
class Report:
    """What a run found. In a notebook it displays itself."""

    name: str
    record: RunRecord
    answer: Answer
    rows: tuple[AttributeRow, ...]
    notes: tuple[str, ...]
    """What the audit says of itself, such as how it cut the periods."""
    warnings: tuple[str, ...]

    def __repr__(self) -> str:
        return f"Report({self.name!r}: {self.answer.headline})"

    @property
    def spurious(self) -> list[str]:
        return [row.name for row in self.rows if row.verdict == "spurious"]

    @property
    def suppressed(self) -> list[str]:
        return [row.name for row in self.rows if row.suppressed]

    @property
    def attributes(self) -> pd.DataFrame:
        """A row for each attribute, lowest mask first."""
        cells = [[_cell(getattr(row, name)) for name in _COLUMNS] for row in self.rows]
        return pd.DataFrame(cells, columns=list(_COLUMNS)).astype(_COLUMNS)

    def to_dict(self) -> dict[str, Any]:
        """The document of `procinv report --json`: built-in values, with None for NaN."""
        record = self.record
        document = {
            "run": self.name,
            "spurious": self.spurious,
            "suppressed": self.suppressed,
            "answer": self.answer,
            "attributes": self.rows,
            "masks_learned": record.masks.learned if record.masks else None,
            "evaluation": record.evaluation,
            "options": record.options,
            "data": summary.data_document(record.data),
            "notes": self.notes,
            "warnings": self.warnings,
        }
        return msgspec.json.decode(msgspec.json.encode(document), type=dict[str, Any])

    def to_csv(self) -> str:
        return to_csv(self.attributes)

    def to_html(self) -> str:
        """One page that needs no other file, no network and no script."""
        return render_page(
            "report.html",
            report=self,
            background=background,
            charts=charts,
            summary=summary,
            evidence_folds=evidence_folds,
        )

    def _repr_html_(self) -> str:
        return framed(self.to_html(), "procinv report")


def build_report(name: str, record: RunRecord, audit: Audit | None) -> Report:
    """The report of the run `name`. Without the whole log's `audit` it says what is missing."""
    audit = audit or record.audit or record.training_audit
    rows = run_rows(record, audit)
    warnings = (background.scope_note(audit), *record.data.warnings)
    return Report(
        name,
        record,
        answer_of(rows, record.data, record),
        rows,
        notes=audit.notes if audit else (),
        warnings=tuple(dict.fromkeys(filter(None, warnings))),
    )


def _cell(value: object) -> object:
    return (" ".join(value) or None) if isinstance(value, tuple) else value
