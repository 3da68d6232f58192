"""Prepared data in a workspace's `data/` folder.

Each data file has its checksum in its name, and one small document lists them. New files are
written beside the old ones and the document is replaced last, so the switch is a single rename and
a file that procinv did not write is never touched.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import safetensors.numpy

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples, WordVectors
from procinv.core.log import EventLog, Schema
from procinv.core.options.preparing import PrepareOptions
from procinv.core.times import iso_time, time_of
from procinv.preparation.model_view import model_view
from procinv.preparation.prepared import DataSummary, Export, PastForecast, Prepared
from procinv.preparation.tables import array_of, from_tables, to_tables
from procinv.workspace import storage
from procinv.workspace.migrations import migrate_examples

_MANIFEST = "procinv-data.json"
_NEEDED, _ARRAYS = ("cases", "events"), "arrays.safetensors"
_DATA_FILE = re.compile(r"procinv-[0-9a-f]{16}-\w+\.(parquet|safetensors)")
_FIX = "Run `procinv prepare LOG` again; trained runs are not affected."


@dataclass(frozen=True)
class _Manifest:
    fingerprint: str
    checksums: dict[str, str]
    options: PrepareOptions
    summary: DataSummary
    schema: Schema
    exported_at: str | None = None
    exports: tuple[Export, ...] = ()
    track_record: tuple[PastForecast, ...] = ()
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    """Those of reading, which the summary repeats among its own."""
    earlier: tuple[Schema, str] | None = None
    """The schema and the name of the earlier export's tables."""

    def __post_init__(self) -> None:
        """A ValueError here marks the stored document as damaged."""
        if self.exported_at is not None:
            time_of(self.exported_at)


def data_folder(workspace: Path) -> Path:
    return workspace / "data"


def save_prepared(prepared: Prepared, workspace: Path) -> Prepared:
    """Store the data in place of any earlier ones, and return them with their workspace set."""
    folder = data_folder(workspace)
    log, earlier = prepared.examples.as_read.log, prepared.earlier
    storage.make_folder(folder)
    with storage.locked(folder):
        storage.intact_document(folder / _MANIFEST, _Manifest)  # refuses a newer format
        try:
            checksums = {}
            for name, content in _contents(prepared):
                checksums[name] = _checksum(content)
                storage.write_file(folder / _file_name(name, checksums[name]), content)
            manifest = _Manifest(
                prepared.fingerprint,
                checksums,
                prepared.options,
                prepared.summary,
                log.schema,
                None if log.exported_at is None else iso_time(log.exported_at),
                prepared.exports,
                prepared.track_record,
                log.notes,
                log.warnings,
                None if earlier is None else (earlier.schema, earlier.source),
            )
            storage.write_document(folder / _MANIFEST, manifest)
        finally:
            _remove_unlisted(folder)
    return replace(prepared, workspace=workspace)


def load_prepared(workspace: Path) -> Prepared:
    folder = data_folder(workspace)
    if not (folder / _MANIFEST).exists():
        raise ProcinvError(
            f"There are no prepared data in {workspace}. Run `procinv prepare LOG` first, "
            "or name the right workspace with --dir."
        )
    with storage.locked(folder):
        manifest = storage.read_document(folder / _MANIFEST, _Manifest, fix=_FIX)
        names = {*manifest.checksums, *(f"{name}.parquet" for name in _NEEDED)}
        files = {name: _read(folder, manifest, name) for name in names}
    arrays = safetensors.numpy.load(files.pop(_ARRAYS)) if _ARRAYS in files else {}
    tables = {name.removesuffix(".parquet"): _table(files.pop(name)) for name in list(files)}
    vectors = earlier = None
    if "words" in tables:
        vectors = WordVectors(tuple(tables["words"]["word"]), arrays["vectors"])
    if manifest.earlier and "earlier_cases" in tables:
        older = {name: tables[f"earlier_{name}"] for name in _NEEDED}
        earlier = from_tables(older, schema=manifest.earlier[0], source=manifest.earlier[1]).log
    examples = from_tables(
        tables,
        schema=manifest.schema,
        source=manifest.summary.source,
        exported_at=time_of(manifest.exported_at) if manifest.exported_at else None,
        notes=manifest.notes,
        warnings=manifest.warnings,
    )
    examples = migrate_examples(replace(examples, windows=arrays.get("windows")), manifest.options)
    return Prepared(
        model_view(examples, manifest.options),
        array_of(tables["cases"], "part"),
        manifest.options,
        manifest.summary,
        manifest.fingerprint,
        array_of(tables["cases"], "usable_length"),
        vectors,
        workspace,
        manifest.exports,
        manifest.track_record,
        earlier,
    )


def given_or_stored(data: object, dir: str | os.PathLike[str] | None) -> Prepared:
    """What a public function's `data` and `dir` name."""
    if data is None:
        return load_prepared(storage.workspace_path(dir))
    if not isinstance(data, Prepared):
        raise ProcinvError(
            f"Expected what `prepare` returns, not a {type(data).__name__}. Call procinv.prepare "
            "on a log first, or name a prepared workspace with dir=."
        )
    return data


def keep_earlier(prepared: Prepared, earlier: EventLog) -> None:
    """Store an earlier export beside the data, unless those have been replaced meanwhile."""
    if (workspace := prepared.workspace) is not None:
        with storage.locked(data_folder(workspace)):
            if stored_fingerprint(workspace) == prepared.fingerprint:
                earlier = earlier.without(prepared.options.ignore)
                save_prepared(replace(prepared, earlier=earlier), workspace)


def stored_fingerprint(workspace: Path) -> str | None:
    """The fingerprint of the workspace's data. None if it has none that can be read."""
    with suppress(ProcinvError):
        return storage.read_document(data_folder(workspace) / _MANIFEST, _Manifest).fingerprint
    return None


def _contents(prepared: Prepared) -> Iterator[tuple[str, bytes]]:
    examples, arrays = prepared.examples.as_read, {}
    tables = to_tables(examples, part=prepared.parts, usable_length=prepared.usable_lengths)
    if prepared.earlier is not None:
        earlier = to_tables(Examples.from_log(prepared.earlier))
        tables |= {f"earlier_{name}": earlier[name] for name in _NEEDED}
    if examples.windows is not None:
        arrays["windows"] = np.ascontiguousarray(examples.windows)
    if prepared.vectors is not None:
        arrays["vectors"] = np.ascontiguousarray(prepared.vectors.matrix)
        tables["words"] = pd.DataFrame({"word": prepared.vectors.words})
    for name, table in tables.items():
        # One row group with whole dictionaries brings categories back in the order that they had.
        content = table.to_parquet(
            index=False,
            compression="zstd",
            row_group_size=max(len(table), 1),
            use_dictionary=list(table.select_dtypes("category")),
            dictionary_pagesize_limit=2**30,
        )
        yield f"{name}.parquet", content
    if arrays:
        yield _ARRAYS, safetensors.numpy.save(arrays)


def _table(content: bytes) -> pd.DataFrame:
    # ParquetFile, unlike read_table, does not wait for pyarrow.dataset to be imported.
    file = pq.ParquetFile(pa.BufferReader(content))
    table: pd.DataFrame = file.read(use_threads=False).to_pandas(use_threads=False)
    return table


def _read(folder: Path, manifest: _Manifest, name: str) -> bytes:
    path = folder / _file_name(name, manifest.checksums.get(name, ""))
    content = storage.read_file(path, fix=_FIX)
    if _checksum(content) != manifest.checksums.get(name):
        raise storage.damaged(path, "its content has changed since it was written", _FIX)
    return content


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _file_name(name: str, checksum: str) -> str:
    return f"procinv-{checksum}-{name}"


def _remove_unlisted(folder: Path) -> None:
    """Delete procinv's own files that the stored document does not list."""
    manifest = storage.intact_document(folder / _MANIFEST, _Manifest)
    if manifest is None and (folder / _MANIFEST).exists():
        return  # it may only be unreadable for the moment
    listed = {_file_name(*item) for item in manifest.checksums.items()} if manifest else set()
    for path in folder.iterdir():
        own = _DATA_FILE.fullmatch(path.name) or path.name.endswith(storage.UNFINISHED)
        if own and path.name not in listed:
            with suppress(OSError):
                path.unlink()
