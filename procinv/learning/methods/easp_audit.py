"""Masks set by the audit: each gate is shut, open, or open from a step on."""

from procinv.core.log import EventLog
from procinv.core.options.training import TrainOptions
from procinv.core.verdicts import Audit, Finding
from procinv.learning.methods.base import Method, Selection

_MANY_VALUES = 15
_KEPT_AHEAD = 0.7
"""The share of its help that is left when it is learned from the past alone."""


class EaspAudit(Method):
    needs_audit = True
    default_learner = "blend"

    def select(self, log: EventLog, options: TrainOptions, audit: Audit | None) -> Selection:
        assert audit is not None
        selection = Selection()
        for finding in audit.attributes:
            hindsight = finding.hindsight
            if finding.verdict == "leak" and hindsight and hindsight.read_after:
                selection.known_after[finding.name] = hindsight.read_after
            elif hindsight:  # an open question is not read as a yes
                selection.left_out.add(finding.name)
            elif _deserves_trial(finding, log):
                selection.on_trial.add(finding.name)
            elif finding.verdict not in ("stable", "inconclusive"):
                selection.left_out.add(finding.name)
        return selection


def _deserves_trial(finding: Finding, log: EventLog) -> bool:
    """One that is no use alone may help with others. Staff and products change but still tell
    much: their many effects come and go one by one, where a flag's can turn as a whole."""
    if finding.verdict == "uninformative":
        return not finding.explained_by
    if finding.verdict != "spurious" or finding.level == "event":
        return finding.verdict == "spurious"
    values = log.case_values[finding.name]
    has_many = values.dtype == "category" and values.nunique() >= _MANY_VALUES
    return has_many and finding.evidence.statistics.get("kept_ahead", 0.0) >= _KEPT_AHEAD
