"""The public data sets that procinv knows, and where their files lie on this machine."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Literal, get_args

import msgspec
import platformdirs

from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.options.reading import DataKind

Origin = Literal["original", "sample", "rebuilt", "simulated"]
"""How a file stands to the published data, from the nearest to the farthest."""

_SUBFOLDERS = {"log": "logs", "text": "text", "sensor": "sensor"}


@dataclass(frozen=True)
class DataFile:
    name: str
    url: str
    checksum: str | None = None
    """Of what `url` serves, as `algorithm:digest`."""
    member: str | None = None
    """Where `url` serves a zip archive: the file or folder in it, by the end of its path."""
    origin: Origin = "original"
    copies: dict[str, Origin] = field(default_factory=dict)
    """Other names that stand in for it. Any name may gain or lose a `.gz`."""


@dataclass(frozen=True)
class Dataset:
    name: str
    kind: DataKind
    title: str
    source: str
    citation: str
    terms: str
    files: tuple[DataFile, ...]


@dataclass(frozen=True)
class LocalData:
    paths: tuple[Path, ...]
    """One for each of the data set's files, in their order."""
    origin: Origin


@cache
def catalogue() -> dict[str, Dataset]:
    text = files(__package__).joinpath("catalogue.toml").read_bytes()
    listed = msgspec.toml.decode(text, type=dict[str, list[Dataset]])["datasets"]
    return {dataset.name: dataset for dataset in listed}


def dataset_named(name: str) -> Dataset:
    if name not in catalogue():
        raise unknown_name("data set", name, catalogue())
    return catalogue()[name]


def download_folder(dataset: Dataset) -> Path:
    """Where its downloads go: under `PROCINV_CACHE`, else in the user's cache folder."""
    root = os.environ.get("PROCINV_CACHE") or platformdirs.user_cache_dir("procinv")
    return Path(root).expanduser() / dataset.name


def locate(dataset: Dataset) -> LocalData | None:
    """Its files in `PROCINV_DATA` or among the downloads. An original wins over a sample."""
    copies = [sorted(_copies(dataset, file), key=_distance) for file in dataset.files]
    if not all(copies):
        return None
    best = [found[0] for found in copies]
    return LocalData(tuple(path for path, _ in best), max(best, key=_distance)[1])


def require(name: str) -> LocalData:
    """The data set's files, or an error that says how to get them. Nothing is downloaded."""
    dataset = dataset_named(name)
    if (found := locate(dataset)) is None:
        raise ProcinvError(
            f"The data set '{name}' is not on this machine. "
            f"Run `procinv datasets fetch {name}`. {by_hand(dataset)}"
        )
    return found


def by_hand(dataset: Dataset) -> str:
    """Which file to put where, for a machine that cannot download."""
    local = os.environ.get("PROCINV_DATA")
    folder = f"{local} (PROCINV_DATA)" if local else "a folder, and set PROCINV_DATA to that folder"
    wanted = " and ".join(
        f"'{file.name}' (from {'the archive ' if file.member else ''}{file.url})"
        for file in dataset.files
    )
    return f"Without a network, put {wanted} in {folder}."


def _copies(dataset: Dataset, file: DataFile) -> Iterator[tuple[Path, Origin]]:
    folders = [download_folder(dataset)]
    if local := os.environ.get("PROCINV_DATA"):
        root = Path(local).expanduser()
        folders = [root, root / _SUBFOLDERS[dataset.kind], *folders]
    for folder in folders:
        for name, origin in {file.name: file.origin, **file.copies}.items():
            plain = name.removesuffix(".gz")
            paths = (folder / plain, folder / f"{plain}.gz")
            yield from ((path, origin) for path in paths if path.exists())


def _distance(copy: tuple[Path, Origin]) -> int:
    return get_args(Origin).index(copy[1])
