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

Format = Literal["xml", "json", "sqlite", "PDF", "R data", "workbook", "parquet", "arrays", "text"]

_STARTS: dict[Format, bytes] = {
    "parquet": rb"PAR1",
    "workbook": rb"\xd0\xcf\x11\xe0",
    "sqlite": rb"SQLite format 3",
    "PDF": rb"%PDF",
    "R data": rb"(RDX\d\n)?X\n[\2\3]",
    "xml": rb"<",
    "json": rb'((//|```).*\n)?[\s\[]*\{\s*["}]|\[\s*(\[|\]\s*$)',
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


@dataclass(frozen=True, eq=False)
class Opened:
    path: Path
    format: Format
    stream: IO[bytes]
    """The unpacked content."""
    head: bytes
    packed: IO[bytes]
    size: int
    """Of the file on disk."""
    progress: Progress

    @property
    def name(self) -> str:
        return self.path.name

    def chunks(self, most: int = limits.STREAMED_BYTES) -> Iterator[bytes]:
        limits.check_unpacked_size(self.name, self.size, self.size, most)
        self.stream.seek(0)
        unpacked = 0
        while chunk := _read(self.name, self.stream, CHUNK):
            unpacked += len(chunk)
            limits.check_unpacked_size(self.name, unpacked, self.size, most)
            yield chunk
            self.progress("Reading", self.packed.tell(), self.size)
        self.progress("Reading", self.size, self.size)

    def whole(self, most: int = limits.LOADED_BYTES) -> bytes:
        return b"".join(self.chunks(most))

    def larger_than(self, size: int) -> bool:
        return len(_start(self.name, self.stream, size + 1)) > size


@contextmanager
def opened(path: Path, progress: Progress) -> Iterator[Opened]:
    with ExitStack() as stack:
        packed = stack.enter_context(_file(path))
        size = path.stat().st_size
        try:
            format_, stream = _unpacked(path.name, packed, size, stack)
            yield Opened(path, format_, stream, _start(path.name, stream), packed, size, progress)
        except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
            raise _damaged(path.name, error) from None


def _file(path: Path) -> IO[bytes]:
    if path.is_dir():
        raise ProcinvError(f"{path} is a folder. Name a file in it.")
    if not path.exists():
        shown = without_password(str(path))  # it may be a mistyped URL
        raise ProcinvError(f"No file '{shown}': it does not exist. Check the path.")
    if not path.is_file():
        raise ProcinvError(f"{path} is a pipe or a device. Save its content to a file first.")
    try:
        # Given a name, xopen trusts its suffix, which browsers leave on what they have unpacked.
        return os.fdopen(os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb")
    except OSError as error:
        raise ProcinvError(f"Cannot open {path}: {error.strerror}. Check its access.") from None


def _read(name: str, stream: IO[bytes], size: int) -> bytes:
    try:
        return stream.read(size)
    except Exception as error:  # each library that xopen may choose has errors of its own
        raise _damaged(name, error) from None


def _damaged(name: str, error: Exception) -> ProcinvError:
    return ProcinvError(f"{name} is truncated or damaged ({error}). Download or export it again.")


def _start(name: str, stream: IO[bytes], size: int = 65_536) -> bytes:
    stream.seek(0)
    start = _read(name, stream, size)
    stream.seek(0)
    return start


def _unpacked(
    name: str, stream: IO[bytes], size: int, stack: ExitStack
) -> tuple[Format, IO[bytes]]:
    for _ in range(_MOST_LAYERS + 1):
        head = _start(name, stream).lstrip(_BEFORE_TEXT)
        if (unpacked := xopen(stream, "rb", threads=0)) is not stream:
            stream = stack.enter_context(unpacked)
        elif head.startswith(b"PK\x03\x04"):
            try:
                archive = stack.enter_context(zipfile.ZipFile(stream))
                if format_ := _zipped_format(archive):
                    total = sum(member.file_size for member in archive.infolist())
                    limits.check_unpacked_size(name, total, size, limits.LOADED_BYTES)
                    return format_, stream
                stream = stack.enter_context(archive.open(_data_member(name, archive)))
                stream.name = ""  # type: ignore[misc]
            except (RuntimeError, ValueError) as error:  # a password, or an unusual packing
                raise ProcinvError(f"Cannot unpack {name} ({error}). Unpack it first.") from None
        else:
            plain = head.replace(b"\0", b"")  # so that UTF-16 starts as other text does
            return next(
                (kind for kind in _STARTS if re.match(_STARTS[kind], plain)), "text"
            ), stream
    raise ProcinvError(f"{name} is packed more than {_MOST_LAYERS} times over. Unpack it first.")


def _zipped_format(archive: zipfile.ZipFile) -> Format | None:
    """The format of a file that is a zip archive by design."""
    members = archive.namelist()
    if _WORKBOOK_PARTS.intersection(members):
        return "workbook"
    return "arrays" if members and all(name.endswith(".npy") for name in members) else None


def _data_member(name: str, archive: zipfile.ZipFile) -> str:
    members = [member for member in archive.namelist() if not _NO_DATA.search(member)]
    for suffixes in _DATA_SUFFIXES:
        found = [
            member for member in members if suffixes & set(PurePosixPath(member.lower()).suffixes)
        ]
        if found:
            members = found
            break
    if len(members) != 1:
        raise ProcinvError(
            f"{name} holds {len(members)} files that could be the data: {quoted(members)}. "
            "Unpack it and name the one to read."
        )
    return members[0]
