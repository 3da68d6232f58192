"""A verdict's reason, in plain rates that can be passed on."""

from collections.abc import Mapping
from dataclasses import dataclass

from procinv.auditing import thresholds
from procinv.auditing.drift.changes import Change
from procinv.auditing.evidence import furthest_apart, largest_step, seen_effects, shows_change
from procinv.auditing.explanations import Explanation
from procinv.auditing.rules import Ruling
from procinv.core.verdicts import Evidence
from procinv.core.wording import quoted
from procinv.learning.targets.questions import Answer


@dataclass(frozen=True)
class Circumstances:
    """What a reason may mention besides the evidence."""

    span: str
    answers: tuple[Answer, ...]
    activity_names: Mapping[str, str]
    """What people call the activities that are codes."""
    parent: str | None = None
    """The attribute, such as an order, whose cases were counted as one."""
    new_share: float = 0.0
    """The largest share of a period that had values which no earlier period had."""
    change: Change | None = None
    """The change in the process that the attribute's change goes with."""


def reason_for(ruling: Ruling, evidence: Evidence, circumstances: Circumstances) -> str:
    """A sentence or two."""
    cases, span = f"{evidence.cases:,} cases", circumstances.span
    if circumstances.parent is not None:
        cases += f" (those that share a '{circumstances.parent}' counted as one)"
    if ruling.ground == "no help":
        return f"In {cases} it added nothing measurable to what the sequence already says."
    if ruling.verdict == "spurious":
        return _why_spurious(ruling, evidence, circumstances)
    effect = "It helps to predict."
    if evidence.rate is not None and evidence.other_rate is not None:
        rates = f"{evidence.rate:.0%} of the time; otherwise {evidence.other_rate:.0%}"
        effect = f"{_decision(evidence, circumstances)} {rates}."
    if ruling.ground == "steady":
        return f"{effect} No change that matters was seen {span}."
    if ruling.ground == "no times":
        return f"{effect} Without times or --environment there is no telling if that holds."
    return f"{effect} {cases} neither show nor rule out a change {span}."


def reason_given(explanation: Explanation) -> str:
    """For an attribute whose change vanishes given others."""
    others = quoted(explanation.names)
    opening = f"Taken alone its effect seems to change, but the change vanishes given {others}"
    if explanation.stands_in:
        return f"{opening}: it only stands in for that, now more closely and now less."
    return f"{opening}: the values moved, and their joint effect did not."


def _why_spurious(ruling: Ruling, evidence: Evidence, circumstances: Circumstances) -> str:
    environments, seen = ruling.partition.environments, seen_effects(evidence)
    if ruling.failed is not None:
        little = "little" if ruling.failed.kept >= thresholds.KEPT_NOTHING else "no"
        fails = f"what earlier cases teach about it can be of {little} help on later ones"
        if circumstances.new_share >= thresholds.NEW_VALUES_WORTH_NAMING:
            new = f"in one period {circumstances.new_share:.0%} of them had never been seen before"
            return f"Its values move on: {new}, so {fails}."
        if not shows_change(evidence):
            return f"Its meaning shifts with time: {fails}."
    if len(seen) < 2:
        where = environments[seen[0].index].phrase if seen else "in some cases"
        return f"It helps {where}, but its values and their effect are not the same elsewhere."
    first, second = sorted(furthest_apart(seen), key=lambda item: item.index)
    return (
        f"{_decision(evidence, circumstances)} {first.rate:.0%} of the time "
        f"{environments[first.index].phrase} and {second.rate:.0%} "
        f"{environments[second.index].phrase}; otherwise {first.other_rate:.0%} and "
        f"{second.other_rate:.0%}."
        f"{_when(ruling, evidence, circumstances)}"
    )


def _when(ruling: Ruling, evidence: Evidence, circumstances: Circumstances) -> str:
    if (change := circumstances.change) is not None:
        main = change.differences[0]
        steps = " straight before ".join(
            f"'{circumstances.activity_names.get(name, name)}'" for name in main.activities
        )
        return (
            f" It goes with a change in the process on {change.when}, when {steps} went from "
            f"{main.before:.0%} of the cases to {main.after:.0%}."
        )
    if (step := largest_step(evidence, ruling.partition)) is None:
        return ""
    return f" Ask what changed around {ruling.partition.environments[step[1]].begins}."


def _decision(evidence: Evidence, circumstances: Circumstances) -> str:
    clause = next(item.clause for item in circumstances.answers if item.label == evidence.outcome)
    if evidence.after is None:
        return f"With {evidence.condition}, {clause}"
    after = circumstances.activity_names.get(evidence.after, evidence.after)
    return f"After '{after}', with {evidence.condition}, {clause}"
