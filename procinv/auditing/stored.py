"""Audits of prepared data, kept in the workspace so that each is worked out once."""

from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import msgspec
import numpy as np

from procinv.auditing.label_leaks import label_leaks
from procinv.auditing.leakage.cases import CaseTable
from procinv.auditing.leakage.earlier import TwoExports, check_earlier
from procinv.auditing.leakage.evidence import LeakEvidence
from procinv.auditing.leakage.future import never_wrong
from procinv.auditing.leakage.search import leakage_in
from procinv.core.errors import ProcinvError
from procinv.core.hindsight import Hindsight
from procinv.core.log import EventLog
from procinv.core.notices import notice
from procinv.core.progress import Progress, silent
from procinv.core.verdicts import Audit, Scope
from procinv.learning.targets.base import Target
from procinv.learning.targets.next_activity import NextActivity
from procinv.preparation.prepared import Part, Prepared
from procinv.workspace.data import keep_earlier
from procinv.workspace.storage import read_document, write_document

_METHOD = 9
"""Raise it when the same data would get other findings, so that stored ones are not reused."""
_UNSTORED: WeakKeyDictionary[Prepared, dict[str, Any]] = WeakKeyDictionary()
"""By name, the documents of data that have no workspace, or one that cannot be written."""
_Document = TypeVar("_Document")


@dataclass(frozen=True)
class LeakageReport:
    """What was or may have been written after the fact: found once, and shared by all audits."""

    fingerprint: str
    method: int
    by_name: dict[str, LeakEvidence]
    earlier: str | None = None
    """The name of the earlier export that the data were compared with."""
    unchanged: tuple[str, ...] = ()
    """The attributes that it shows to be set in advance."""

    @property
    def digest(self) -> str:
        """An audit holds for as long as this stays the same."""
        return sha256(msgspec.json.encode(self)).hexdigest()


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
    target, leakage = target.audited_as, leakage_of(prepared, progress, earlier)
    # A target's name may hold any character, and says less than its attributes do.
    digest = sha256(repr((target.name, sorted(vars(target).items()))).encode()).hexdigest()
    stored = _kept(prepared, name := f"{scope}-{digest[:12]}", _Stored)
    if stored is None or stored.basis != leakage.digest:
        stored = _Stored(leakage.digest, _work_out(prepared, scope, target, leakage, progress))
        _keep(prepared, name, stored)
    return stored.audit


def leakage_of(prepared: Prepared, progress: Progress, earlier: Any = None) -> LeakageReport:
    """As found before in these data; else against `earlier`, or the export that they keep."""
    last = _kept(prepared, "leakage", LeakageReport)
    last = last if last and last.fingerprint == prepared.fingerprint else None
    older = prepared.earlier if earlier is None else _read_earlier(prepared, earlier, progress)
    if earlier is None and last and last.method == _METHOD and (last.earlier or older is None):
        return last
    progress("Looking for leakage", 0, None)
    found, name = leakage_in(prepared.examples, prepared.options, older), None
    unchanged: tuple[str, ...] = ()
    if older is not None:
        name = older.source or "an earlier export"
        unchanged = TwoExports(CaseTable(prepared.examples), older).unchanged()
    elif last and last.earlier:  # it is not at hand, so what it proved cannot be found again
        found |= {leak: seen for leak, seen in last.by_name.items() if seen.hindsight.certain}
        name, unchanged = last.earlier, last.unchanged
    report = LeakageReport(prepared.fingerprint, _METHOD, found, name, unchanged)
    _keep(prepared, "leakage", report)
    return report


def _kept(prepared: Prepared, name: str, kind: type[_Document]) -> _Document | None:
    found: _Document | None = _UNSTORED.get(prepared, {}).get(name)
    if found is None and prepared.workspace is not None:
        with suppress(ProcinvError):  # one that is missing or damaged is made again
            return read_document(prepared.workspace / "audit" / f"{name}.json", kind)
    return found


def _keep(prepared: Prepared, name: str, document: Any) -> None:
    _UNSTORED.setdefault(prepared, {})[name] = document
    if prepared.workspace is not None:
        with suppress(ProcinvError):  # a workspace that cannot be written only costs time
            write_document(prepared.workspace / "audit" / f"{name}.json", document)
            del _UNSTORED[prepared][name]


def _read_earlier(prepared: Prepared, source: Any, progress: Progress) -> EventLog:
    from procinv.reading.source import read_event_log  # late: few audits read a file

    if (kind := prepared.examples.kind) != "log":
        raise ProcinvError(f"--earlier compares event logs, and these are {kind} data.")
    log = prepared.examples.as_read.log
    earlier = read_event_log(source, like=log.schema, progress=progress)
    check_earlier(log, earlier)
    keep_earlier(prepared, earlier)
    return earlier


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
