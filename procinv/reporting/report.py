"""A run's findings in full, as values that can become a table, JSON or a page."""

from dataclasses import dataclass

from procinv.reporting import background, charts
from procinv.reporting.answer import answer_of
from procinv.reporting.audit_report import AuditReport
from procinv.reporting.pages import framed, render_page
from procinv.reporting.rows import evidence_folds, run_rows
from procinv.runs import summary
from procinv.runs.record import RunRecord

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
class Report(AuditReport):
    """What a run found. In a notebook it displays itself."""

    name: str
    record: RunRecord

    _columns = _COLUMNS

    def __repr__(self) -> str:
        return f"Report({self.name!r}: {self.answer.headline})"

    @property
    def suppressed(self) -> list[str]:
        return [row.name for row in self.rows if row.suppressed]

    def _document(self) -> dict[str, object]:
        record = self.record
        return {
            "run": self.name,
            **super()._document(),
            "suppressed": self.suppressed,
            "masks_learned": record.masks.learned if record.masks else None,
            "evaluation": record.evaluation,
            "options": record.options,
            "data": summary.data_document(record.data),
        }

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


def build_report(name: str, record: RunRecord) -> Report:
    """The report of the run `name`. Without the whole log's audit it says what is missing."""
    audit = record.audit or record.training_audit
    rows = run_rows(record, audit)
    warnings = (background.scope_note(audit), *record.data.warnings)
    return Report(
        name=name,
        record=record,
        answer=answer_of(rows, record.data, record),
        rows=rows,
        notes=audit.notes if audit else (),
        warnings=tuple(dict.fromkeys(filter(None, warnings))),
    )
