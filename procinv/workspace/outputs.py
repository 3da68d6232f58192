"""The one guard on outputs: nothing is written over what procinv reads, stores or learned from."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from procinv.core.errors import ProcinvError
from procinv.core.sources import file_of
from procinv.core.wording import legible
from procinv.workspace import storage

_FILE_OPTIONS = ("source", "case_table", "test_log", "vectors", "earlier")
_SOURCES_FILE = "data/procinv-sources.json"
_STORED = ("data/procinv-*", "audit/**/*.json", "*/finished/*.json")
_FOR_PEOPLE = (".html", ".csv")
"""The files in a run's folder that procinv never reads back."""


@dataclass(frozen=True)
class _Sources:
    marks: dict[str, list[str]] = field(default_factory=dict)
    """By name, for each source that the workspace was ever prepared from."""


def sources_among(options: Mapping[str, object]) -> list[Path]:
    """The files and folders that these keywords name for reading."""
    return [file for name in _FILE_OPTIONS if (file := file_of(options.get(name)))]


def remember_sources(workspace: Path, sources: Iterable[Path]) -> None:
    """Keep later commands off these. If this cannot be stored, their names still protect them."""
    with suppress(ProcinvError, OSError), storage.locked(workspace / "data"):
        marks = _remembered(workspace)
        for source in sources:
            name = legible(source.name)
            found = (mark for file in _files(source) for mark in _marks(file, workspace))
            marks[name] = sorted({*marks.get(name, ()), *found})
        storage.write_document(workspace / _SOURCES_FILE, _Sources(marks))


def check_outputs(
    outputs: Iterable[Path], workspace: Path, reads: Iterable[Path] = (), run: str | None = None
) -> None:
    """Refuse an output that is among `reads`, or a file or source of the workspace or the run."""
    homes = {workspace: list(workspace.glob("runs/*/"))}
    if run and (folder := Path(run).expanduser().resolve()).is_dir():
        homes.setdefault(folder.parent.parent, []).append(folder)
    reads = list(reads)
    outputs = [Path(os.path.realpath(path)) for path in outputs]
    for output in filter(os.path.isfile, outputs):
        _check_unread(output, reads)
        for home, runs in homes.items():
            stored = [file for pattern in _STORED for file in home.glob(pattern)]
            stored += [it for path in runs for it in _files(path) if it.suffix not in _FOR_PEOPLE]
            if _among(output, stored):
                raise _refusal(output, f"a file that procinv keeps in {home}")
            _check_no_source(output, home, runs)
    for folder in reads:
        if inside := [output for output in outputs if folder.resolve() in output.parents]:
            raise ProcinvError(
                f"{inside[0]} would lie in {folder}, a folder that is read as one table. Write "
                "somewhere else."
            )


def check_replaceable(run: Path, workspace: Path, reads: Iterable[Path] = ()) -> None:
    """Refuse to replace a run's folder in which a source lies."""
    for file in _files(run):
        if not file.is_symlink():
            _check_unread(file, reads)
            _check_no_source(file, workspace, [])


def _check_unread(output: Path, reads: Iterable[Path]) -> None:
    for source in reads:
        if _among(output, _files(source)):
            raise _refusal(output, f"read by this command, as {source}")


def _check_no_source(output: Path, workspace: Path, runs: list[Path]) -> None:
    remembered, marks = _remembered(workspace), _marks(output, workspace)
    for name, known in remembered.items():
        if not marks.isdisjoint(known):
            raise _refusal(output, f"what {workspace} was prepared from, as {name}")
    # Format 1, a log that was read beforehand, and a run that was moved give only a name.
    documents = [workspace / "data/procinv-data.json", *(run / "run.json" for run in runs)]
    for source in _named_sources(documents):
        if legible(source.name) in remembered:
            continue
        nearby = [place / source for place in (Path(), workspace, workspace / "..", output.parent)]
        if source.name in map(legible, output.parts) or _among(
            output, (file for path in nearby for file in _files(path))
        ):
            raise _refusal(output, f"by its name what {workspace} was prepared from, {source.name}")


def _marks(file: Path, workspace: Path) -> set[str]:
    """What knows a file again after an edit, a link or a move. Digests, so no path is stored."""
    status, path = file.stat(), file.resolve()
    signs = [os.path.normcase(path), f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"]
    with suppress(ValueError):  # on another drive
        signs.append(os.path.relpath(path, workspace.resolve()))
    return {hashlib.sha256(os.fsencode(sign)).hexdigest()[:16] for sign in signs}


def _remembered(workspace: Path) -> dict[str, list[str]]:
    with suppress(ProcinvError):
        return storage.read_document(workspace / _SOURCES_FILE, _Sources).marks
    return {}


def _named_sources(documents: Iterable[Path]) -> set[Path]:
    """Read loosely, so that a damaged or newer document still protects its sources."""
    found: set[Path] = set()
    for document in documents:
        with suppress(OSError, ValueError):
            json.loads(
                document.read_bytes(), object_hook=lambda it: found.update(sources_among(it))
            )
    return found


def _files(path: Path) -> Iterator[Path]:
    return filter(os.path.isfile, path.rglob("*") if path.is_dir() else [path])


def _among(output: Path, files: Iterable[Path]) -> bool:
    return any(file.exists() and output.samefile(file) for file in files)


def _refusal(output: Path, what: str) -> ProcinvError:
    return ProcinvError(f"{output} is {what}, and will not be written over. Write somewhere else.")
