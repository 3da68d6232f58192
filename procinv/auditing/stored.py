"""Audits of prepared data, kept in the workspace so that each is worked out once."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from procinv.errors import ProcinvError
from procinv.preparation.prepared import Part, Prepared
from procinv.progress import Progress, silent
from procinv.storage import read_document, write_document
from procinv.verdicts import Audit, Scope

_METHOD = 4
"""Raise it when the same data would get other findings, so that stored ones are not reused."""


@dataclass(frozen=True)
class _Stored:
    fingerprint: str
    method: int
    audit: Audit


def audit_prepared(prepared: Prepared, scope: Scope = "all", progress: Progress = silent) -> Audit:
    """The findings from all cases, or from those that training may see."""
    audit = stored_audit(prepared, scope)
    if audit is None:
        audit = _work_out(prepared, scope, progress)
        if prepared.workspace is not None:
            with suppress(ProcinvError):  # a workspace that cannot be written only costs time
                stored = _Stored(prepared.fingerprint, _METHOD, audit)
                write_document(_path(prepared.workspace, scope), stored)
    return audit


def stored_audit(prepared: Prepared, scope: Scope) -> Audit | None:
    """The audit that the workspace holds for exactly these data, if it holds a readable one."""
    if prepared.workspace is None:
        return None
    try:
        stored = read_document(_path(prepared.workspace, scope), _Stored)
    except ProcinvError:
        return None
    return (
        stored.audit
        if (stored.fingerprint, stored.method) == (prepared.fingerprint, _METHOD)
        else None
    )


def _path(workspace: Path, scope: Scope) -> Path:
    return workspace / "audit" / f"{scope}.json"


def _work_out(prepared: Prepared, scope: Scope, progress: Progress) -> Audit:
    from procinv.auditing.findings import audit_examples  # late: a stored audit needs no scipy

    if scope == "training":
        examples = prepared.select(Part.TRAIN, Part.VALIDATION)
        held_out = np.zeros(examples.log.case_count, dtype=bool)
    else:
        examples = prepared.examples
        held_out = prepared.parts == (Part.TEST if Part.TEST in prepared.parts else Part.VALIDATION)
    given_apart = prepared.options.test_log is not None or examples.held_out is not None
    return audit_examples(
        examples,
        held_out,
        scope,
        given_apart=given_apart,
        vectors=prepared.vectors,
        progress=progress,
    )
