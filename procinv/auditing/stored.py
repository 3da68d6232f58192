"""Audits of prepared data, kept in the workspace so that each is worked out once."""

from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from procinv.auditing.label_leaks import label_leaks
from procinv.auditing.leakage.evidence import LeakEvidence
from procinv.auditing.leakage.future import never_wrong
from procinv.auditing.leakage.report import LeakageReport, known_leakage, report_leakage
from procinv.core.errors import ProcinvError
from procinv.core.hindsight import Hindsight
from procinv.core.notices import notice
from procinv.core.progress import Progress, silent
from procinv.core.verdicts import Audit, Scope
from procinv.learning.targets.base import Target
from procinv.learning.targets.next_activity import NextActivity
from procinv.preparation.prepared import Part, Prepared
from procinv.workspace.storage import read_document, write_document


@dataclass(frozen=True)
class _Stored:
    basis: str
    """Differs whenever the data, the method or the leakage found differ."""
    audit: Audit


def audit_prepared(
    prepared: Prepared,
    scope: Scope = "all",
    progress: Progress = silent,
    *,
    target: Target | None = None,
    earlier: Any = None,
) -> Audit:
    """The findings from all cases, or from those that training may see.

    They are for `target`, by default the next activity.
    What an `earlier` export shows is kept, and holds for every later audit of these data.
    """
    target = target or NextActivity()
    target.check(prepared.examples)
    target = target.audited_as
    leakage = known_leakage(prepared) if earlier is None else None
    leakage = leakage or report_leakage(prepared, earlier, progress)
    audit = stored_audit(prepared, scope, target)
    if audit is None:
        audit = _work_out(prepared, scope, target, leakage, progress)
        if prepared.workspace is not None:
            with suppress(ProcinvError):  # a workspace that cannot be written only costs time
                path = _path(prepared.workspace, scope, target)
                write_document(path, _Stored(leakage.digest, audit))
    return audit


def stored_audit(prepared: Prepared, scope: Scope, target: Target | None = None) -> Audit | None:
    """The audit that the workspace holds for exactly these data, if it holds a readable one."""
    if prepared.workspace is None or (leakage := known_leakage(prepared)) is None:
        return None
    with suppress(ProcinvError):
        stored = read_document(_path(prepared.workspace, scope, target), _Stored)
        return stored.audit if stored.basis == leakage.digest else None
    return None


def _path(workspace: Path, scope: Scope, target: Target | None) -> Path:
    """A target's name may hold any character, and says less than its attributes do."""
    target = target or NextActivity()
    digest = sha256(repr((target.name, sorted(vars(target).items()))).encode()).hexdigest()
    return workspace / "audit" / f"{scope}-{digest[:12]}.json"


def _work_out(
    prepared: Prepared, scope: Scope, target: Target, leakage: LeakageReport, progress: Progress
) -> Audit:
    from procinv.auditing.findings import audit_examples  # late: a stored audit needs none of it

    if scope == "training":
        examples = prepared.select(Part.TRAIN, Part.VALIDATION)
        held_out = np.zeros(examples.log.case_count, dtype=bool)
    else:
        examples = prepared.examples
        held_out = prepared.parts == (Part.TEST if Part.TEST in prepared.parts else Part.VALIDATION)
    questions, found = target.questions(prepared.examples, {}), leakage.by_name
    if len(questions.answers) == 1 and questions.per_case:
        settled = never_wrong(prepared.examples, questions)
        cleared = {*prepared.options.known_in_time, *leakage.unchanged}
        found = {name: settled[name] for name in settled if name not in cleared} | found
    of_label = {
        name: LeakEvidence(Hindsight(certain=True), reason)
        for name, reason in label_leaks(prepared, target).items()
    }
    given_apart = prepared.options.test_log is not None or examples.held_out is not None
    audit = audit_examples(
        examples,
        held_out,
        found | of_label,
        scope,
        target=target,
        known_in_time=prepared.options.known_in_time,
        given_apart=given_apart,
        vectors=prepared.vectors,
        progress=progress,
    )
    notes = [notice("compared-with-earlier", name=leakage.earlier)] if leakage.earlier else []
    return replace(audit, notes=(*notes, *audit.notes))
