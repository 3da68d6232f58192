"""A run's findings in full, as values that can become a table, JSON or a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import MappingProxyType

from procinv.learning.targets.choosing import targets_of
from procinv.reporting import background, charts, forecast_quality, verdict_table
from procinv.reporting.advice import Advisor
from procinv.reporting.audit_report import AuditReport, Group
from procinv.reporting.documents import data_document
from procinv.reporting.pages import framed, render_page
from procinv.reporting.rows import AttributeRow, run_rows
from procinv.runs.record import RunRecord

_PER_FORECAST = ("verdict", "reason", "evidence", "at_stake", "used", "still_helps")


@dataclass(frozen=True, repr=False)
class Report(AuditReport):
    """What a run found. In a notebook it displays itself."""

    name: str
    record: RunRecord

    _columns = MappingProxyType(
        {
            **dict.fromkeys(("name", "level", "verdict"), "str"),
            **{"rank": "Int64", "mask": "float64", "gate": "float64", "suppressed": "boolean"},
            **{"used": "boolean", "worth": "float64", "worth_source": "str"},
            **dict.fromkeys(("training_verdict", "reason", "remarks"), "str"),
            **AuditReport._columns,
        }
    )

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

    def to_html(self) -> str:
        """One page that needs no other file, no network and no script."""
        return self._page(for_python=False)

    def _repr_html_(self) -> str:
        return framed(self._page(for_python=True), "procinv report")

    def _page(self, *, for_python: bool) -> str:
        return render_page(
            "report.html",
            report=self,
            topics=self.table.topics(),
            for_python=for_python,
            background=background,
            charts=charts,
            quality=forecast_quality,
            verdicts=verdict_table,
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
    return Report(
        name=name,
        record=record,
        table=verdict_table.VerdictTable(rows),
        data=record.data,
        advisor=advisor,
        notes=advisor.completed(audit.notes if audit else ()),
        warnings=advisor.completed(warnings),
        target=None,
        activity_names=audit.activity_names if audit else {},
    )


def _distrusted(rows: Sequence[AttributeRow]) -> dict[str, list[str]]:
    rows = sorted(rows, key=lambda row: -(row.at_stake or 0))
    keys = {"spurious": "spurious", "leaks": "leak", "doubtful": "doubtful"}
    return {key: [row.name for row in rows if row.standing == keys[key]] for key in keys}
