"""A verdict's reason, in plain rates that can be passed on."""

from itertools import pairwise

import numpy as np

from procinv.auditing import thresholds
from procinv.auditing.auditor import Auditor
from procinv.auditing.drift.changes import Change
from procinv.auditing.environments import Partition
from procinv.auditing.evidence import effects_of, extremes, shows_change
from procinv.auditing.explanations import Explanation
from procinv.auditing.rules import Ruling
from procinv.core.log import Attribute
from procinv.core.verdicts import Evidence
from procinv.core.wording import quoted


def reason_for(auditor: Auditor, attribute: Attribute, ruling: Ruling, evidence: Evidence) -> str:
    """A sentence or two."""
    cases, span = f"{evidence.cases:,} cases", auditor.design.span
    if parent := auditor.clusters_for(attribute).parent:
        cases += f" (those that share a '{parent}' counted as one)"
    if ruling.verdict == "uninformative":
        return f"In {cases} it added nothing measurable to what the sequence already says."
    if ruling.failed:
        little = "little" if ruling.failed.kept >= thresholds.KEPT_NOTHING else "no"
        fails = f"what earlier cases teach about it can be of {little} help on later ones"
        if (share := auditor.new_share(attribute)) >= thresholds.NEW_VALUES_WORTH_NAMING:
            new = f"in one period {share:.0%} of them had never been seen before"
            return f"Its values move on: {new}, so {fails}."
        if not shows_change(evidence):
            return f"Its meaning shifts with time: {fails}."
    if ruling.verdict == "spurious":
        return _how_it_differs(auditor, ruling.partition, evidence)
    effect = "It helps to predict."
    if evidence.rate is not None:
        rates = f"{evidence.rate:.0%} of the time; otherwise {evidence.other_rate:.0%}"
        effect = f"{_decision(auditor, evidence)} {rates}."
    if ruling.verdict == "stable":
        return f"{effect} No change that matters was seen {span}."
    if not auditor.design.can_show_change:
        return f"{effect} Without times or --environment there is no telling if that holds."
    return f"{effect} {cases} neither show nor rule out a change {span}."


def reason_given(explanation: Explanation) -> str:
    """For an attribute whose change vanishes given others."""
    others = quoted(explanation.names)
    opening = f"Taken alone its effect seems to change, but the change vanishes given {others}"
    if explanation.stands_in:
        return f"{opening}: it only stands in for that, now more closely and now less."
    return f"{opening}: the values moved, and their joint effect did not."


def _how_it_differs(auditor: Auditor, partition: Partition, evidence: Evidence) -> str:
    environments, effects = partition.environments, effects_of(evidence)
    if len(effects) < 2:
        where = environments[min(effects)].phrase if effects else "in some cases"
        return f"It helps {where}, but its values and their effect are not the same elsewhere."
    first, last = sorted(extremes(effects))
    one, other = effects[first], effects[last]
    rates = (
        f"{_decision(auditor, evidence)} {one.rate:.0%} of the time {environments[first].phrase} "
        f"and {other.rate:.0%} {environments[last].phrase}; otherwise {one.other_rate:.0%} and "
        f"{other.other_rate:.0%}."
    )
    # The two periods between which the effect moved most, on its way between its extremes.
    steps = [
        (abs(effects[later].effect - effects[earlier].effect), earlier, later)
        for earlier, later in pairwise(effects)
        if first < later <= last and environments[later].begins
    ]
    if not steps:
        return rates
    _, earlier, later = max(steps)
    if (change := _change_between(auditor, partition, (earlier, later), evidence)) is None:
        return f"{rates} Ask what changed around {environments[later].begins}."
    main, names = change.differences[0], auditor.activity_names
    pattern = " straight before ".join(f"'{names.get(name, name)}'" for name in main.activities)
    return (
        f"{rates} It goes with a change in the process on {change.when}, when {pattern} went from "
        f"{main.before:.0%} of the cases to {main.after:.0%}."
    )


def _change_between(
    auditor: Auditor, partition: Partition, periods: tuple[int, int], evidence: Evidence
) -> Change | None:
    """It must lie between the periods' middles; one at the same decision may lie further out."""
    starts = auditor.examples.log.start_times
    assert starts is not None
    earlier, later = (starts[(partition.of_case == at) & ~np.isnat(starts)] for at in periods)

    def shared(change: Change) -> int:
        decision = {evidence.after, evidence.outcome}
        return max(len(decision.intersection(shift.activities)) for shift in change.differences)

    def fits(change: Change) -> bool:
        reach = thresholds.SAME_DECISION_REACH if shared(change) else 0.5
        first, last = earlier[int((1 - reach) * len(earlier))], later[int(reach * len(later))]
        return change.moment is not None and bool(first <= change.moment <= last)

    changes = auditor.changes() if len(earlier) and len(later) else ()
    return max(filter(fits, changes), key=shared, default=None)


def _decision(auditor: Auditor, evidence: Evidence) -> str:
    answers = auditor.questions.answers
    clause = next(answer.clause for answer in answers if answer.label == evidence.outcome)
    if evidence.after is None:
        return f"With {evidence.condition}, {clause}"
    after = auditor.activity_names.get(evidence.after, evidence.after)
    return f"After '{after}', with {evidence.condition}, {clause}"
