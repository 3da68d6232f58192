"""The audit itself: every attribute screened, measured and given its finding."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from weakref import WeakKeyDictionary

from procinv.auditing import thresholds
from procinv.auditing.auditor import Auditor
from procinv.auditing.change import measure
from procinv.auditing.clusters import in_own_order, sample_cases
from procinv.auditing.copies import activity_copies, display_names, families, near_copies
from procinv.auditing.drift.changes import Change, find_changes
from procinv.auditing.environments import design_of
from procinv.auditing.evidence import evidence_for
from procinv.auditing.explanations import Column, Explanation, explain
from procinv.auditing.leakage.evidence import LeakEvidence
from procinv.auditing.notes import notes_on
from procinv.auditing.reasons import reason_for, reason_given
from procinv.auditing.rules import Ruling, rulings_on
from procinv.auditing.screening import screened
from procinv.core.calls import Call
from procinv.core.examples import Examples, WordVectors
from procinv.core.log import Attribute, Flags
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

    def changes() -> tuple[Change, ...]:
        if scope == "all" and examples.kind == "log" and whole not in _CHANGES:
            _CHANGES[whole] = find_changes(examples.log, examples.open_cases)
        return _CHANGES.get(whole, ())

    target, cases = target or NextActivity(), sample_cases(whole)
    examples, attributes = in_own_order(whole, cases), whole.log.attributes
    aliases = activity_copies(examples.log)
    names = display_names(examples.log, aliases)
    leakage = {name: item for name, item in leakage.items() if name not in aliases}
    design = design_of(examples, held_out[cases], given_apart=given_apart)
    auditor = Auditor(examples, target.questions(examples, names), design, vectors, names, changes)

    stage = f"Auditing {'attributes' if scope == 'all' else 'the training cases'} for {target.name}"
    findings, measured = {}, {}
    for done, item in enumerate(attributes):
        progress(stage, done, len(attributes))
        if finding := screened(whole, auditor, item, aliases, leakage.get(item.name)):
            findings[item.name] = finding
        else:
            table = auditor.crosstab(item)
            measured[item] = measure(table, design, auditor.stage) if len(table.binned) else None
    rulings = rulings_on(measured, design)
    explained = _explanations(auditor, {a: r for a, r in rulings.items() if a.name not in leakage})
    for item, ruling in rulings.items():
        findings[item.name] = _finding(auditor, item, ruling, explained.get(item.name), leakage)

    copies = {name: tuple(other for other in aliases if other != name) for name in aliases}
    for level in ("case", "event"):
        of_level = (item for item in measured if item.level == level)
        copies |= near_copies({item.name: auditor.bins(item) for item in of_level})
    for name in leakage.keys() & findings.keys():
        findings[name] = _with_leakage(findings[name], leakage[name], names, known_in_time)
    family_of = families(findings)
    complete = tuple(
        replace(findings[name], near_copies=copies.get(name, ()), family=family_of.get(name))
        for name in (item.name for item in attributes)
    )
    progress(stage, len(attributes), len(attributes))
    notes = notes_on(examples, design, whole.log.case_count) if measured else ()
    return Audit(scope, complete, notes, names)


def _finding(
    auditor: Auditor,
    attribute: Attribute,
    ruling: Ruling,
    given: Explanation | None,
    leakage: Mapping[str, LeakEvidence],
) -> Finding:
    evidence = evidence_for(auditor, attribute, ruling, is_suspect=attribute.name in leakage)
    verdict, reason = ruling.verdict, reason_for(auditor, attribute, ruling, evidence)
    if given:
        verdict = "uninformative" if given.stands_in else "inconclusive"
        reason, evidence = reason_given(given), replace(evidence, cost=None)
    finding = Finding(attribute.name, attribute.level, verdict, reason, evidence)
    return replace(finding, borderline=ruling.borderline, explained_by=given.names if given else ())


def _explanations(auditor: Auditor, trusted: Mapping[Attribute, Ruling]) -> dict[str, Explanation]:
    """For the spurious attributes whose change vanishes given other `trusted` ones."""
    spurious = {item: ruling for item, ruling in trusted.items() if ruling.verdict == "spurious"}
    if not spurious or len(trusted) < 2:
        return {}
    log, events, explained, adrift = auditor.examples.log, auditor.decisions.events, {}, []
    columns = {item: Column.at(events, log, item, auditor.bins(item)) for item in trusted}
    for item, ruling in spurious.items():
        if ruling.failed and auditor.new_share(item) >= thresholds.NEW_VALUES_WORTH_NAMING:
            continue  # nothing makes up for values that were never seen
        others = [column for other, column in columns.items() if other != item]
        given = explain(auditor.crosstab(item), ruling.partition, columns[item], others)
        if given and given.names:
            explained[item.name] = given
        elif given and ruling.failed and item.kind == "number":
            adrift.append(item.name)
    # A number that only drifts out of its known range is cleared with the rule that it is in.
    for name, (other, given) in product(adrift, list(explained.items())):
        if name in given.names and not given.stands_in:
            rest = (other, *(each for each in given.names if each != name))
            explained[name] = replace(given, names=rest)
    return explained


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
