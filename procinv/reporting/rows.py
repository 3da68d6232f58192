"""A row for each attribute: the audit's verdict beside what the model did with it."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

from procinv.core.log import Attribute, Level
from procinv.core.verdicts import Audit, Evidence, Finding, Verdict
from procinv.learning.learners.base import SUPPRESSED_BELOW
from procinv.runs.record import RunRecord
from procinv.runs.summary import was_refitted

VERDICTS: tuple[Verdict, ...] = (
    "spurious",
    "leak",
    "identifier",
    "stable",
    "inconclusive",
    "uninformative",
)
"""In the order in which a reader needs them."""
MISLEADING: tuple[Verdict, ...] = ("spurious", "leak", "identifier")
Standing = Verdict | Literal["doubtful", "unaudited"]
"""How an attribute is shown: by its verdict, unless a question about it is open."""


@dataclass(frozen=True)
class AttributeRow:
    """The fields from `rank` to `remarks` come from a run, and are empty without one."""

    name: str
    level: Level
    verdict: Verdict | None
    reason: str
    evidence: Evidence = field(default_factory=Evidence)
    warnings: tuple[str, ...] = ()
    near_copies: tuple[str, ...] = ()
    worth: float | None = None
    """What the attribute adds to accuracy on the scored cases."""
    worth_interval: tuple[float, float] | None = None
    worth_source: Literal["model", "audit"] | None = None
    """`model`: lost when it is hidden from the model. `audit`: added to the sequence alone."""
    rank: int | None = None
    mask: float | None = None
    gate: float | None = None
    suppressed: bool | None = None
    used: bool | None = None
    training_verdict: Verdict | None = None
    remarks: tuple[str, ...] = ()
    """Why the mask, or the training cases' verdict, disagrees with `verdict`."""
    read_after: tuple[str, ...] = ()
    """The model (without a run, the default one) reads it only after one of these activities."""
    known_after: str | None = None
    borderline: bool = False
    family: str | None = None
    question: str | None = None
    """What the user must be asked before the attribute is trusted."""
    at_stake: float | None = None
    """For a finding, the accuracy that hangs on it: by the model if measured, else by the audit."""
    explained_by: tuple[str, ...] = ()

    @property
    def standing(self) -> Standing:
        if self.verdict is None:
            return "unaudited"
        return "doubtful" if self.doubts and self.verdict not in MISLEADING else self.verdict

    @property
    def is_finding(self) -> bool:
        """Whether it calls for the reader's attention."""
        return self.standing in (*MISLEADING, "doubtful")

    @property
    def doubts(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (self.question, *self.warnings))))

    @property
    def treatment(self) -> str:
        """What the predicting model does with the attribute, in a word or two."""
        if self.suppressed:
            return "suppressed"
        if self.used and self.read_after:
            return "from its step on"
        return "used" if self.used else "left out"


def audit_rows(audit: Audit) -> tuple[AttributeRow, ...]:
    """The audit's findings, gravest first."""
    return tuple(sorted(map(_audited, audit.attributes), key=_gravity))


def run_rows(record: RunRecord, audit: Audit | None) -> tuple[AttributeRow, ...]:
    """The run's attributes, lowest mask first; gravest first where masks are equal or absent."""
    findings = {finding.name: finding for finding in audit.attributes} if audit else {}
    rows = [
        _with_run(_audited(findings[item.name]) if item.name in findings else _bare(item), record)
        for item in record.attributes
    ]
    rows.sort(key=lambda row: (math.inf if row.mask is None else row.mask, *_gravity(row)))
    return tuple(
        row if row.mask is None else replace(row, rank=rank) for rank, row in enumerate(rows, 1)
    )


def _gravity(row: AttributeRow) -> tuple[int, bool, float, str]:
    order = VERDICTS.index(row.verdict) if row.verdict else len(VERDICTS)
    return order, row.level != "case", -abs(row.worth or 0), row.name


def _audited(finding: Finding) -> AttributeRow:
    gain, hindsight = finding.evidence.held_out_gain, finding.hindsight
    return AttributeRow(
        finding.name,
        finding.level,
        finding.verdict,
        finding.reason,
        finding.evidence,
        finding.warnings,
        finding.near_copies,
        worth=gain,
        worth_source=None if gain is None else "audit",
        known_after=finding.known_after,
        borderline=finding.borderline,
        family=finding.family,
        question=hindsight.question if hindsight else None,
        read_after=hindsight.read_after if hindsight and finding.verdict == "leak" else (),
        at_stake=finding.evidence.cost,
        explained_by=finding.explained_by,
    )


def _bare(attribute: Attribute) -> AttributeRow:
    return AttributeRow(attribute.name, attribute.level, None, "It was not audited.")


def _with_run(row: AttributeRow, record: RunRecord) -> AttributeRow:
    row = replace(
        row, used=row.name in record.relies_on, read_after=record.known_after.get(row.name, ())
    )
    if record.running and row.name in record.running.at_stake:
        row = replace(row, at_stake=max(record.running.at_stake[row.name], 0))
    if record.masks and row.name in record.masks.attributes:
        mask = record.masks.attributes[row.name]
        gate = _sigmoid(mask)
        row = replace(row, mask=mask, gate=gate, suppressed=gate < SUPPRESSED_BELOW)
    # Hiding what a learned mask has already shut out changes nothing, whatever its worth.
    shut_out = row.suppressed and record.masks and record.masks.learned
    if not shut_out and (reliance := record.main.reliance.get(row.name)):
        row = replace(
            row, worth=reliance.worth, worth_interval=reliance.worth_interval, worth_source="model"
        )
    if record.training_audit:
        verdicts = {item.name: item.verdict for item in record.training_audit.attributes}
        row = replace(row, training_verdict=verdicts.get(row.name))
    remarks = (_scope_remark(row, record), _mask_remark(row, record))
    return replace(row, remarks=tuple(filter(None, remarks)))


def _sigmoid(value: float) -> float:
    return math.exp(min(value, 0)) / (1 + math.exp(-abs(value)))


def _scope_remark(row: AttributeRow, record: RunRecord) -> str | None:
    if row.training_verdict in (None, row.verdict):
        return None
    fit = "the first fit, which was scored," if was_refitted(record) else "training"
    return (
        f"On the training cases alone its verdict was “{row.training_verdict}”, and {fit} went by "
        f"that; the whole log makes it “{row.verdict}”."
    )


def _mask_remark(row: AttributeRow, record: RunRecord) -> str | None:
    if row.name in record.options.drop:
        return "It was hidden from the model by --drop."
    if row.name in record.options.keep:
        return "It was given to the model by --keep."
    if record.masks is None or row.mask is None or row.verdict is None:
        return None
    if record.masks.learned:
        return _learned_mask_remark(row, record)
    deciding = row.verdict if was_refitted(record) else row.training_verdict or row.verdict
    if not row.suppressed and deciding in ("spurious", "uninformative"):
        return "Its mask is open all the same: the model did better with it on validation cases."
    return None


def _learned_mask_remark(row: AttributeRow, record: RunRecord) -> str | None:
    if row.verdict in MISLEADING and row.level == "event" and record.settings.get("trust_events"):
        return "EASP takes an event attribute for part of the sequence, which it never suppresses."
    if not row.suppressed and row.verdict in MISLEADING:
        return (
            "The mask left it open because the network's weights on it moved little: a mask "
            "follows the weights, not the evidence."
        )
    if row.suppressed and row.verdict in ("stable", "inconclusive"):
        return "The mask suppressed it because the network leaned on it, not because it changed."
    if row.suppressed and row.verdict == "uninformative":
        return "The mask suppressed it because its weights kept moving, as they can on noise."
    return None
