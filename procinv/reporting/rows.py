"""A row for each attribute and forecast: the audit's verdict beside what the model did with it."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from procinv.core.verdicts import Audit, Finding, Verdict
from procinv.learning.learners.base import SUPPRESSED_BELOW
from procinv.runs.record import RunRecord, TargetRecord

VERDICTS = ("spurious", "leak", "identifier", "stable", "inconclusive", "uninformative")
"""In the order in which a reader needs them."""
MISLEADING = VERDICTS[:3]
Standing = Verdict | Literal["doubtful", "unaudited"]
"""How an attribute is shown: by its verdict, unless a question about it is open."""
_SLIGHT_BELOW = 0.0025
"""Accuracy that two seeds of one model easily differ by."""


@dataclass(frozen=True)
class AttributeRow(Finding):
    """The fields from `rank` on come from a run, and are empty without one."""

    verdict: Verdict | None = None  # type: ignore[assignment]
    reason: str = "It was not audited."
    question: str | None = None
    """What the user must be asked before the attribute is trusted."""
    at_stake: float | None = None
    """For a finding, the accuracy that hangs on it: by the model if measured, else by the audit."""
    read_after: tuple[str, ...] = ()
    """The model (without a run, the default one) reads it only after one of these activities."""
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
    still_helps: bool = False
    """It is spurious, but the model was tried without it and did worse."""
    training_verdict: Verdict | None = None
    remarks: tuple[str, ...] = ()
    """Why the mask, or the training cases' verdict, disagrees with `verdict`."""

    @property
    def standing(self) -> Standing:
        if self.verdict is None:
            return "unaudited"
        return "doubtful" if self.doubts and self.verdict not in MISLEADING else self.verdict

    @property
    def doubts(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (self.question, *self.warnings))))

    @property
    def is_finding(self) -> bool:
        return self.standing in ("spurious", "leak", "doubtful")

    @property
    def matters(self) -> bool:
        """Whether it calls for the reader's attention. A leak does, for other models' sake."""
        slight = self.at_stake is not None and self.at_stake < _SLIGHT_BELOW
        return self.verdict == "leak" or (self.is_finding and not (slight or self.still_helps))


def audit_rows(audit: Audit) -> tuple[AttributeRow, ...]:
    """The audit's findings, gravest first."""
    return tuple(sorted(map(_audited, audit.attributes), key=_gravity))


def run_rows(record: RunRecord, target: TargetRecord) -> tuple[AttributeRow, ...]:
    """Lowest mask first; gravest first where masks are equal or absent."""
    audited, obeyed = (
        {finding.name: finding for finding in audit.attributes} if audit else {}
        for audit in (target.verdicts, target.training_audit)
    )
    rows = []
    for item in record.attributes:
        found = audited.get(item.name)
        row = _audited(found) if found else AttributeRow(item.name, item.level)
        row = _with_model(row, record, target, obeyed.get(item.name))
        row = _with_measurements(row, record) if target is record.main else row
        rows.append(replace(row, remarks=_remarks(row, record)))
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
        **vars(finding),
        worth=gain,
        worth_source=None if gain is None else "audit",
        question=hindsight.question if hindsight else None,
        read_after=hindsight.read_after if hindsight and finding.verdict == "leak" else (),
        at_stake=finding.evidence.cost,
    )


def _with_model(
    row: AttributeRow, record: RunRecord, target: TargetRecord, obeyed: Finding | None
) -> AttributeRow:
    used = row.name in target.relies_on
    knew = obeyed is not None and (record.refitted or obeyed.verdict == row.verdict)
    tried = knew and row.name not in record.options.keep
    return replace(
        row,
        used=used,
        still_helps=used and tried and row.verdict == "spurious",
        read_after=record.known_after.get(row.name, ()),
        training_verdict=obeyed.verdict if obeyed else None,
    )


def _with_measurements(row: AttributeRow, record: RunRecord) -> AttributeRow:
    """Masks and accuracies are those of the run's main forecast."""
    if record.running and row.name in record.running.at_stake:
        row = replace(row, at_stake=max(record.running.at_stake[row.name], 0))
    if record.masks and row.name in record.masks.attributes:
        mask = record.masks.attributes[row.name]
        gate = math.exp(min(mask, 0)) / (1 + math.exp(-abs(mask)))
        row = replace(row, mask=mask, gate=gate, suppressed=gate < SUPPRESSED_BELOW)
    reliance = record.main.reliance.get(row.name)
    # Hiding what a learned mask has already shut out changes nothing, whatever its worth.
    if reliance is None or (row.suppressed and record.masks_learned):
        return row
    return replace(
        row, worth=reliance.worth, worth_interval=reliance.worth_interval, worth_source="model"
    )


def _remarks(row: AttributeRow, record: RunRecord) -> tuple[str, ...]:
    remarks = []
    if row.training_verdict not in (None, row.verdict) and row.standing != "doubtful":
        fit = "the first fit, which was scored," if record.refitted else "training"
        remarks.append(
            f"On the training cases alone its verdict was “{row.training_verdict}”, and {fit} went "
            f"by that; the whole log makes it “{row.verdict}”."
        )
    deciding = row.verdict if record.refitted else row.training_verdict
    if row.name in record.options.drop:
        remarks.append("You chose to hide it from the model.")
    elif row.name in record.options.keep:
        remarks.append("You chose to give it to the model.")
    elif record.masks_learned and row.mask is not None and row.verdict:
        remarks.append(_mask_remark(row, bool(record.settings.get("trust_events"))))
    elif row.used and row.training_verdict and deciding in ("spurious", "uninformative"):
        remarks.append("The model reads it all the same, as it did worse without it in a trial.")
    return tuple(filter(None, remarks))


def _mask_remark(row: AttributeRow, trusts_events: bool) -> str:
    if row.verdict in MISLEADING and row.level == "event" and trusts_events:
        return "EASP takes an event attribute for part of the sequence, which it never suppresses."
    if row.suppressed == (row.verdict in MISLEADING):
        return ""
    if row.suppressed:
        return "The mask suppressed it because the network leaned on it, not because it changed."
    return "The mask left it open: a mask follows the network's weights, not the evidence."
