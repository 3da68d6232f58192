"""Downloading a data set of the catalogue."""

import logging
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch

from procinv.core.errors import ProcinvError
from procinv.core.progress import Progress, silent
from procinv.workspace.storage import writing_folder
from procinv_datasets.catalogue import (
    DataFile,
    Dataset,
    LocalData,
    by_hand,
    dataset_named,
    download_folder,
    locate,
    require,
)

_CHUNK_BYTES = 1 << 16
_TIMEOUT_SECONDS = 30


def fetch(name: str, *, original: bool = False, progress: Progress = silent) -> LocalData:
    """The data set's files, downloaded unless they are on this machine.

    With `original`, a local sample or rebuilt copy does not count. The download appears whole,
    with its checksums met, or not at all.
    """
    dataset = dataset_named(name)
    found = locate(dataset)
    if found and (not original or found.origin == dataset.files[0].origin):
        return found
    pooch.get_logger().setLevel(logging.WARNING)
    target = download_folder(dataset)
    with writing_folder(target, replace=True) as folder, TemporaryDirectory(dir=folder) as scratch:
        for file in dataset.files:
            served = _download(dataset, file, Path(scratch), progress)
            destination = folder / file.name
            destination.parent.mkdir(exist_ok=True)
            unpacked = _unpacked(dataset, file, served) if file.member else served
            unpacked.replace(destination)
    return require(name)


def _download(dataset: Dataset, file: DataFile, folder: Path, progress: Progress) -> Path:
    bar = _Bar(f"downloading {file.name}", progress)
    downloader = pooch.HTTPDownloader(bar, _CHUNK_BYTES, timeout=_TIMEOUT_SECONDS)
    try:
        # Files from one archive share its download, which pooch names after the address.
        path = Path(pooch.retrieve(file.url, file.checksum, path=folder, downloader=downloader))
        if file.checksum or not _is_no_data(path):
            return path
        problem = "what came is empty or a web page, such as a proxy's, and was discarded"
    except ValueError:
        problem = "what came does not have the published checksum, and was discarded"
    except OSError as error:
        problem = _failure(error)
    raise ProcinvError(f"Cannot download {file.url}: {problem}. {by_hand(dataset)}")


def _is_no_data(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(_CHUNK_BYTES).lstrip().lower()
    return not head or head.startswith((b"<!doctype html", b"<html"))


def _failure(error: OSError) -> str:
    """In a few words. The errors of requests are OSErrors without a `strerror`."""
    response = getattr(error, "response", None)
    if response is not None:
        return f"the server answered {response.status_code} {response.reason}"
    return error.strerror or "the connection failed or broke off"


def _unpacked(dataset: Dataset, file: DataFile, archive: Path) -> Path:
    folder = archive.with_suffix(".unpacked")
    try:
        with zipfile.ZipFile(archive) as opened:
            wanted = [name for name in opened.namelist() if f"/{file.member}/" in f"/{name}/"]
            opened.extractall(folder, wanted)
        return min(folder.rglob(str(file.member)), key=lambda path: len(path.parts))
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError):
        raise ProcinvError(
            f"{file.url} is not a zip archive that holds '{file.member}'. {by_hand(dataset)}"
        ) from None


@dataclass
class _Bar:
    """A `Progress` in the shape of the tqdm bar that pooch expects."""

    stage: str
    progress: Progress
    total: int = 0
    done: int = 0

    def update(self, amount: int) -> None:
        self.done += amount
        self.progress(self.stage, min(self.done, self.total or self.done), self.total or None)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass
