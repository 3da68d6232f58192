"""The hindsight in prepared data: found once, on all cases, and shared by all their audits."""

from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import msgspec

from procinv.auditing.clusters import sample_cases
from procinv.auditing.leakage.search import Suspicion, find_hindsight
from procinv.auditing.row_order import case_order, in_own_order
from procinv.core.errors import ProcinvError
from procinv.core.log import EventLog
from procinv.core.progress import Progress
from procinv.preparation.prepared import Prepared
from procinv.workspace.storage import read_document, write_document

_METHOD = 6
"""Raise it when the same data would get other findings, so that stored ones are not reused."""


@dataclass(frozen=True)
class Suspects:
    """The attributes that were or may have been written after the fact."""

    fingerprint: str
    method: int
    by_name: dict[str, Suspicion]
    earlier: str | None = None
    """The name of the earlier export that the data were compared with."""
    notes: tuple[str, ...] = ()

    @property
    def digest(self) -> str:
        """An audit holds for as long as this stays the same."""
        return sha256(msgspec.json.encode(self)).hexdigest()


_UNSTORED: WeakKeyDictionary[Prepared, Suspects] = WeakKeyDictionary()
"""For data that have no workspace, or one that cannot be written."""


def known_suspects(prepared: Prepared) -> Suspects | None:
    """What was found before in exactly these data."""
    found = _UNSTORED.get(prepared) or _stored(prepared)
    is_current = found and (found.fingerprint, found.method) == (prepared.fingerprint, _METHOD)
    return found if is_current else None


def find_suspects(prepared: Prepared, earlier: Any, progress: Progress) -> Suspects:
    """Search the data, against the export `earlier` if there is one, and keep what is found."""
    older = None if earlier is None else _read_earlier(prepared, earlier, progress)
    progress("Looking for hindsight", 0, None)
    # Few cases may be in both exports, so none is left out of the comparison.
    cases = sample_cases(prepared.examples) if older is None else case_order(prepared.examples.log)
    examples = in_own_order(prepared.examples, cases)
    suspects = Suspects(prepared.fingerprint, _METHOD, find_hindsight(examples, older))
    if older is not None:
        name = older.source or "an earlier export"
        note = f"The values were compared with those in {name}; training obeys what that showed."
        suspects = replace(suspects, earlier=name, notes=(note,))
    elif (outdated := _stored(prepared)) and outdated.earlier:
        note = (
            f"Other data in this workspace were compared with {outdated.earlier}, and these were "
            "not. To compare them too, audit with --earlier again."
        )
        suspects = replace(suspects, notes=(note,))
    _UNSTORED[prepared] = suspects
    if prepared.workspace is not None:
        try:
            write_document(_path(prepared.workspace), suspects)
            del _UNSTORED[prepared]
        except ProcinvError:
            if older is not None:  # anything else can be found again, and only costs time
                raise
    return suspects


def _read_earlier(prepared: Prepared, source: Any, progress: Progress) -> EventLog:
    from procinv.reading.source import read_event_log  # late: few audits read a file

    if (kind := prepared.examples.kind) != "log":
        raise ProcinvError(f"--earlier compares event logs, and these are {kind} data.")
    return read_event_log(source, like=prepared.examples.log.schema, progress=progress)


def _stored(prepared: Prepared) -> Suspects | None:
    if prepared.workspace is not None:
        with suppress(ProcinvError):
            return read_document(_path(prepared.workspace), Suspects)
    return None


def _path(workspace: Path) -> Path:
    return workspace / "audit" / "hindsight.json"
