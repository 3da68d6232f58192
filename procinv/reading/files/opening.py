"""Open a file, unpack it within the limits, and tell its format by its content."""

import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Literal

from xopen import xopen

from procinv.core.errors import ProcinvError
from procinv.core.progress import Progress
from procinv.core.sources import without_password
from procinv.core.wording import quoted
from procinv.reading.files import limits

Format = Literal["XML", "JSON", "SQLite", "PDF", "R data", "workbook", "Parquet", "arrays", "text"]

_STARTS: dict[Format, bytes] = {
    "Parquet": rb"PAR1",
    "workbook": rb"\xd0\xcf\x11\xe0",
    "SQLite": rb"SQLite format 3",
    "PDF": rb"%PDF",
    "R data": rb"(RDX\d\n)?X\n[\2\3]",
    "XML": rb"<",
    "JSON": rb'((//|```).*\n)?[\s\[]*\{\s*["}]|\[\s*(\[|\]\s*$)',
    "text": rb"",
}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_DATA_SUFFIXES = (
    {".xes"},
    {".csv", ".tsv", ".xlsx", ".xls", ".parquet"},
    {".ods", ".jsonl", ".ndjson", ".jsonocel", ".xmlocel", ".sqlite"},
    {".xml", ".vec", ".txt"},
    {".json"},
)
_BEFORE_TEXT = b"\xef\xbb\xbf\xfe\xff\0 \t\r\n"
_NO_DATA = re.compile(r"/$|(^|/)(\.|(readme|licen[cs]e)(\.\w+)?$)[^/]*$", re.IGNORECASE)
CHUNK = 4 * limits.MEGABYTE
_MOST_LAYERS = 3


@dataclass(eq=False)
class Opened:
    path: Path
    packed: IO[bytes]
    stream: IO[bytes]
    """The unpacked content."""
    size: int
    """Of the file on disk."""
    progress: Progress
    format: Format = "text"

    @property
    def name(self) -> str:
        return self.path.name

    def head(self, size: int = 65_536) -> bytes:
        self.stream.seek(0)
        start = self._read(size)
        self.stream.seek(0)
        return start

    def chunks(self, most: int = limits.STREAMED_BYTES) -> Iterator[bytes]:
        limits.check_unpacked_size(self.name, self.size, self.size, most)
        self.stream.seek(0)
        while chunk := self._read(CHUNK):
            limits.check_unpacked_size(self.name, self.stream.tell(), self.size, most)
            yield chunk
            self.progress("Reading", self.packed.tell(), self.size)
        self.progress("Reading", self.size, self.size)

    def whole(self, most: int = limits.LOADED_BYTES) -> bytes:
        return b"".join(self.chunks(most))

    def _read(self, size: int) -> bytes:
        try:
            return self.stream.read(size)
        except Exception as error:  # each library that xopen may choose has errors of its own
            raise OSError(error) from None


@contextmanager
def opened(path: Path, progress: Progress) -> Iterator[Opened]:
    with _file(path) as packed, ExitStack() as stack:
        file = Opened(path, packed, packed, path.stat().st_size, progress)
        try:
            file.format = _unpack(file, stack)
            yield file
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
            raise ProcinvError(
                f"{file.name} is truncated or damaged ({error}). Download or export it again."
            ) from None


def _file(path: Path) -> IO[bytes]:
    if not path.exists():
        shown = without_password(str(path))  # it may be a mistyped URL
        raise ProcinvError(f"No file '{shown}': it does not exist. Check the path.")
    if not path.is_file():
        raise ProcinvError(f"{path} is a {'folder' if path.is_dir() else 'pipe'}. Name a file.")
    try:
        # Given a name, xopen trusts its suffix, which browsers leave on what they have unpacked.
        return os.fdopen(os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb")
    except OSError as error:
        raise ProcinvError(f"Cannot open {path}: {error.strerror}. Check its access.") from None


def _unpack(file: Opened, stack: ExitStack) -> Format:
    """Take the layers of packing off the file's stream."""
    for _ in range(_MOST_LAYERS + 1):
        head = file.head().lstrip(_BEFORE_TEXT)
        if (unpacked := xopen(file.stream, "rb", threads=0)) is not file.stream:
            file.stream = stack.enter_context(unpacked)
            continue
        if not head.startswith(b"PK\x03\x04"):
            plain = head.replace(b"\0", b"")  # so that UTF-16 starts as other text does
            return next(kind for kind, start in _STARTS.items() if re.match(start, plain))
        try:
            archive = stack.enter_context(zipfile.ZipFile(file.stream))
            members = archive.namelist()
            is_workbook = _WORKBOOK_PARTS.intersection(members)
            if is_workbook or {PurePosixPath(name).suffix for name in members} == {".npy"}:
                total = sum(member.file_size for member in archive.infolist())
                limits.check_unpacked_size(file.name, total, file.size, limits.LOADED_BYTES)
                return "workbook" if is_workbook else "arrays"
            file.stream = stack.enter_context(archive.open(_data_member(members, file.name)))
            file.stream.name = ""  # type: ignore[misc]
        except (RuntimeError, ValueError) as error:  # a password, or an unusual packing
            raise ProcinvError(f"Cannot unpack {file.name} ({error}). Unpack it first.") from None
    raise ProcinvError(f"{file.name} is packed more than {_MOST_LAYERS} times. Unpack it first.")


def _data_member(members: list[str], source: str) -> str:
    own = {name: PurePosixPath(name.lower()) for name in members if not _NO_DATA.search(name)}
    by_suffix = ([name for name in own if kind & {*own[name].suffixes}] for kind in _DATA_SUFFIXES)
    if len(found := next(filter(None, by_suffix), list(own))) != 1:
        raise ProcinvError(
            f"{source} holds {len(found)} files that could be the data: {quoted(found)}. "
            "Unpack it and name the one to read."
        )
    return found[0]
