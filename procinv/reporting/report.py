"""A run's findings in full, as values that can become a table, JSON or a page."""

from dataclasses import dataclass

from procinv.reporting import background, captions, charts
from procinv.reporting.answer import answer_of, overview
from procinv.reporting.audit_report import FINDING_COLUMNS, AuditReport
from procinv.reporting.pages import framed, render_page
from procinv.reporting.rows import run_rows
from procinv.reporting.topics import digest_of
from procinv.runs import forecast_summary, summary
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
    **FINDING_COLUMNS,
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
            "running": record.running,
            "distrusted": {
                target: forecast_summary.distrusted_in(audit)
                for target, audit in forecast_summary.further_audits(record).items()
            },
            "options": record.options,
            "data": summary.data_document(record.data),
        }

    def to_html(self) -> str:
        """One page that needs no other file, no network and no script."""
        digest = digest_of(self.rows)
        return render_page(
            "report.html",
            report=self,
            background=background,
            charts=charts,
            summary=summary,
            forecast_summary=forecast_summary,
            captions=captions,
            digest=digest,
            anchors={
                row.name: f"attribute-{place}"
                for place, topic in enumerate(digest.topics)
                for row in topic.rows
            },
            effect_scale=charts.effect_scale(e for row in self.rows for e in row.evidence.effects),
            overview=overview(self.answer, digest),
        )

    def _repr_html_(self) -> str:
        return framed(self.to_html(), "procinv report")


def build_report(name: str, record: RunRecord) -> Report:
    """The report of the run `name`. Without the whole log's audit it says what is missing."""
    audit = record.main.verdicts
    rows = run_rows(record, audit)
    warnings = (background.scope_note(audit), *record.data.warnings)
    return Report(
        name=name,
        record=record,
        answer=answer_of(rows, record.data, record),
        rows=rows,
        notes=audit.notes if audit else (),
        warnings=tuple(dict.fromkeys(filter(None, warnings))),
        target=None,
        activity_names=summary.activity_names(record),
    )
