"""The leakage in prepared data: found once, on all cases, and shared by all their audits."""

from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import msgspec

from procinv.auditing.clusters import case_order, in_own_order, sample_cases
from procinv.auditing.leakage.cases import CaseTable
from procinv.auditing.leakage.earlier import TwoExports, check_earlier
from procinv.auditing.leakage.evidence import LeakEvidence
from procinv.auditing.leakage.search import find_leakage
from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.log import EventLog
from procinv.core.options.preparing import PrepareOptions
from procinv.core.progress import Progress
from procinv.preparation.model_view import model_view
from procinv.preparation.prepared import Prepared
from procinv.workspace.data import keep_earlier
from procinv.workspace.storage import read_document, write_document

_METHOD = 9
"""Raise it when the same data would get other findings, so that stored ones are not reused."""


@dataclass(frozen=True)
class LeakageReport:
    """The attributes that were or may have been written after the fact."""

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


_UNSTORED: WeakKeyDictionary[Prepared, LeakageReport] = WeakKeyDictionary()
"""For data that have no workspace, or one that cannot be written."""


def known_leakage(prepared: Prepared) -> LeakageReport | None:
    """What was found before in exactly these data."""
    found = _last_report(prepared)
    is_current = found and found.method == _METHOD and (found.earlier or prepared.earlier is None)
    return found if is_current else None


def _last_report(prepared: Prepared) -> LeakageReport | None:
    found = _UNSTORED.get(prepared)
    if found is None and prepared.workspace is not None:
        with suppress(ProcinvError):
            found = read_document(_path(prepared.workspace), LeakageReport)
    return found if found and found.fingerprint == prepared.fingerprint else None


def leakage_in(
    examples: Examples, rules: PrepareOptions, older: EventLog | None = None
) -> dict[str, LeakEvidence]:
    # What follows a milestone shows which fields are written only then.
    options = replace(rules, until=())
    examples = model_view(examples.as_read, options) if rules.until else examples
    # Few cases may be in both exports, so none is left out of the comparison.
    cases = sample_cases(examples) if older is None else case_order(examples.log)
    then = None if older is None else model_view(Examples.from_log(older), options).log
    return find_leakage(in_own_order(examples, cases), then, options.known_in_time)


def report_leakage(prepared: Prepared, earlier: Any, progress: Progress) -> LeakageReport:
    """Search the data, against `earlier` or the export that the workspace keeps, and store it."""
    older = prepared.earlier if earlier is None else _read_earlier(prepared, earlier, progress)
    progress("Looking for leakage", 0, None)
    found = leakage_in(prepared.examples, prepared.options, older)
    name = None if older is None else older.source or "an earlier export"
    unchanged = () if older is None else TwoExports(CaseTable(prepared.examples), older).unchanged()
    if older is None and (last := _last_report(prepared)) and last.earlier:
        # That export is not at hand, so what it proved cannot be found again.
        found |= {leak: seen for leak, seen in last.by_name.items() if seen.hindsight.certain}
        name, unchanged = last.earlier, last.unchanged
    report = LeakageReport(prepared.fingerprint, _METHOD, found, name, unchanged)
    _UNSTORED[prepared] = report
    if prepared.workspace is not None:
        with suppress(ProcinvError):  # it can be found again, and only costs time
            write_document(_path(prepared.workspace), report)
            del _UNSTORED[prepared]
    return report


def _read_earlier(prepared: Prepared, source: Any, progress: Progress) -> EventLog:
    from procinv.reading.source import read_event_log  # late: few audits read a file

    if (kind := prepared.examples.kind) != "log":
        raise ProcinvError(f"--earlier compares event logs, and these are {kind} data.")
    log = prepared.examples.as_read.log
    earlier = read_event_log(source, like=log.schema, progress=progress)
    check_earlier(log, earlier)
    keep_earlier(prepared, earlier)
    return earlier


def _path(workspace: Path) -> Path:
    return workspace / "audit" / "leakage.json"
