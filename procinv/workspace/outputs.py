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
    """By name, digests of the paths of each source that the workspace was ever prepared from."""


def sources_among(options: Mapping[str, object]) -> list[Path]:
    """The files and folders that these keywords name for reading."""
    return [file for name in _FILE_OPTIONS if (file := file_of(options.get(name)))]


def remember_sources(workspace: Path, sources: Iterable[Path]) -> None:
    """Keep later commands off these. If this cannot be stored, their names still protect them."""
    with suppress(ProcinvError, OSError), storage.locked(workspace / "data"):
        marks = _remembered(workspace)
        for source in sources:
            name = legible(source.name)
            marks[name] = sorted({*marks.get(name, ()), *_marks(source.resolve(), workspace)})
        storage.write_document(workspace / _SOURCES_FILE, _Sources(marks))


def check_outputs(
    outputs: Iterable[Path], workspace: Path, reads: Iterable[Path] = (), run: str | None = None
) -> None:
    """Refuse an output that is among `reads`, or a file or source of the workspace or the run."""
    homes = {workspace: list(workspace.glob("runs/*/"))}
    if run and (folder := Path(run).expanduser().resolve()).is_dir():
        homes.setdefault(folder.parent.parent, []).append(folder)
    for output in (Path(os.path.realpath(path)) for path in outputs):
        _check_unread(output, reads)
        for home, runs in homes.items() if output.is_file() else ():
            stored = [file for pattern in _STORED for file in home.glob(pattern)]
            stored += [file for folder in runs for file in _files(folder)]
            if any(output.samefile(file) for file in stored if file.suffix not in _FOR_PEOPLE):
                raise _refusal(output, f"a file that procinv keeps in {home}")
            _check_no_source(output, home, runs)


def check_replaceable(run: Path, workspace: Path, reads: Iterable[Path] = ()) -> None:
    """Refuse to replace a run's folder in which a source lies."""
    for file in (file.resolve() for file in _files(run) if not file.is_symlink()):
        _check_unread(file, reads)
        _check_no_source(file, workspace, [])


def _check_unread(output: Path, reads: Iterable[Path]) -> None:
    for source in reads:
        if source.resolve() in output.parents:
            raise _refusal(output, f"part of {source}, a folder that is read as one table")
        if output.is_file() and source.is_file() and output.samefile(source):
            raise _refusal(output, f"read by this command, as {source}")


def _check_no_source(output: Path, workspace: Path, runs: list[Path]) -> None:
    places, remembered = (output, *output.parents), _remembered(workspace)
    marks = {mark for place in places for mark in _marks(place, workspace)}
    found = {name for name, known in remembered.items() if not marks.isdisjoint(known)}
    # Of a source whose path was never remembered, as in a run that was moved, the name is left.
    names: set[str] = set()
    for document in (workspace / "data/procinv-data.json", *(run / "run.json" for run in runs)):
        with suppress(OSError, ValueError):  # loosely, so that a damaged one still protects
            json.loads(
                document.read_bytes(),
                object_hook=lambda keys: names.update(path.name for path in sources_among(keys)),
            )
    if found := found or names.difference(remembered).intersection(map(legible, output.parts)):
        raise _refusal(output, f"what {workspace} was prepared from, as {min(found)}")


def _marks(path: Path, workspace: Path) -> set[str]:
    """They outlast a move of the workspace, alone or with its sources. No path is stored."""
    signs = [os.path.normcase(path)]
    with suppress(ValueError):  # on another drive
        signs.append(os.path.relpath(path, workspace.resolve()))
    return {hashlib.sha256(os.fsencode(sign)).hexdigest()[:16] for sign in signs}


def _remembered(workspace: Path) -> dict[str, list[str]]:
    with suppress(ProcinvError):
        return storage.read_document(workspace / _SOURCES_FILE, _Sources).marks
    return {}


def _files(folder: Path) -> Iterator[Path]:
    return filter(os.path.isfile, folder.rglob("*"))


def _refusal(output: Path, what: str) -> ProcinvError:
    return ProcinvError(f"{output} is {what}, and will not be written over. Write somewhere else.")
