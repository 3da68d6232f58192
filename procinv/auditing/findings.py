"""The audit itself: every attribute screened, measured and given its finding."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

from procinv.auditing.auditor import Auditor
from procinv.auditing.clusters import sample_cases
from procinv.auditing.copies import activity_copies, display_names, near_copies
from procinv.auditing.drift.changes import Change, find_changes
from procinv.auditing.environments import design_of
from procinv.auditing.families import families
from procinv.auditing.judging import Judge
from procinv.auditing.leakage.evidence import LeakEvidence
from procinv.auditing.notes import notes_on
from procinv.auditing.row_order import in_own_order
from procinv.auditing.screening import activity_copy, by_values_alone
from procinv.core.calls import Call
from procinv.core.examples import Examples, WordVectors
from procinv.core.log import Flags
from procinv.core.notices import notice
from procinv.core.progress import Progress, silent
from procinv.core.verdicts import Audit, Finding, Scope
from procinv.core.wording import quoted
from procinv.learning.targets.base import Target
from procinv.learning.targets.next_activity import NextActivity

_CHANGES: WeakKeyDictionary[Examples, tuple[Change, ...]] = WeakKeyDictionary()
"""Shared by the audits for all forecasts. Training goes by verdicts alone, and needs none."""


def audit_examples(
    whole: Examples,
    held_out: Flags,
    leakage: Mapping[str, LeakEvidence],
    scope: Scope = "all",
    *,
    target: Target | None = None,
    known_in_time: Sequence[str] = (),
    given_apart: bool = False,
    vectors: WordVectors | None = None,
    progress: Progress = silent,
) -> Audit:
    """A finding for each attribute. `given_apart`: the held-out cases had their own source."""
    target, cases = target or NextActivity(), sample_cases(whole)
    examples, attributes = in_own_order(whole, cases), whole.log.attributes
    aliases = activity_copies(examples.log)
    activity_names = display_names(examples.log, aliases)
    leakage = {name: item for name, item in leakage.items() if name not in aliases}
    design = design_of(examples, held_out[cases], given_apart=given_apart)
    auditor = Auditor(examples, target.questions(examples, activity_names), design, vectors)

    stage = f"Auditing {'attributes' if scope == 'all' else 'the training cases'} for {target.name}"
    findings, measured = {}, {}
    for done, item in enumerate(attributes):
        progress(stage, done, len(attributes))
        finding = (
            activity_copy(whole, item) if item.name in aliases else by_values_alone(whole, item)
        )
        if item.name in leakage and leakage[item.name].hindsight.certain:
            finding = None  # even an identifier is measured, for the accuracy that it seems to add
        if finding := finding or auditor.too_few(item):
            findings[item.name] = finding
        else:
            measured[item] = auditor.measure(item)
    trusted = tuple(item for item in measured if item.name not in leakage)

    def changes() -> tuple[Change, ...]:
        if scope == "all" and examples.kind == "log" and whole not in _CHANGES:
            _CHANGES[whole] = find_changes(examples.log, examples.open_cases)
        return _CHANGES.get(whole, ())

    findings |= Judge(auditor, activity_names, trusted, changes).findings(measured)

    copies: dict[str, tuple[str, ...]] = {}
    for level in ("case", "event"):
        copies |= near_copies(
            {item.name: auditor.bins(item) for item in measured if item.level == level}
        )
    copies |= {name: tuple(other for other in aliases if other != name) for name in aliases}
    family_of = families(item.name for item in attributes)
    complete = tuple(
        replace(
            _with_leakage(
                findings[item.name], leakage.get(item.name), activity_names, known_in_time
            ),
            near_copies=copies.get(item.name, ()),
            family=family_of.get(item.name),
        )
        for item in attributes
    )
    progress(stage, len(attributes), len(attributes))
    notes = notes_on(examples, design, whole.log.case_count) if measured else ()
    return Audit(scope, complete, notes, activity_names)


def _with_leakage(
    finding: Finding,
    leak: LeakEvidence | None,
    activity_names: Mapping[str, str],
    vouched: Sequence[str],
) -> Finding:
    if leak is None:
        return finding
    hindsight, reason = leak.hindsight, leak.reason
    for code in set(hindsight.steps) & activity_names.keys():
        reason = reason.replace(quoted([code]), quoted([activity_names[code]]))
    evidence = replace(finding.evidence, statistics=finding.evidence.statistics | leak.statistics)
    finding = replace(finding, hindsight=hindsight, evidence=evidence)
    if hindsight.certain:
        step = next(iter(hindsight.steps), None)
        return replace(finding, verdict="leak", reason=reason, known_after=step, borderline=False)
    answer = Call("prepare", options={"known_in_time": [*vouched, finding.name]})
    question = notice("open-question", answer, name=finding.name, reason=reason)
    hindsight = replace(hindsight, question=question)
    finding = replace(finding, hindsight=hindsight, warnings=(question,), borderline=True)
    if finding.verdict != "stable":
        return finding
    reason = f"{finding.reason} But a value that is filled in later would look as steady."
    return replace(finding, verdict="inconclusive", reason=reason)
