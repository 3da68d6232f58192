"""Bytes to text: in the encoding that the user names, or else the one that chardet finds."""

import re
from codecs import BOM_UTF8, getincrementaldecoder, lookup
from collections.abc import Iterable, Iterator
from itertools import chain

import chardet

from procinv.core.errors import ProcinvError
from procinv.reading.files.opening import CHUNK, Opened
from procinv.reading.reading import Reading

_UNICODE = ["utf-8", "ascii", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# What Windows saves. Each further choice makes short Western files likelier to be mistaken.
# KOI8-R does not, and without it such files would pass for cp1252 with no warning.
_CODE_PAGES = [
    "cp932",
    "cp949",
    "gb18030",
    "koi8-r",
    *(f"cp{number}" for number in range(1250, 1257)),
]
_CONTROL_CODE = re.compile(rb"[^\n]{0,200}[\x00\x02-\x08]")
_FOREIGN_WORD = re.compile(rb"\w{0,12}[\x80-\xff][\w\x80-\xff]{0,20}")


def utf8_content(file: Opened, reading: Reading, most: int) -> bytes:
    data = file.whole(most)
    encoding = reading.given("encoding") or _guessed(data, reading)
    pieces = (data[at : at + CHUNK] for at in range(0, len(data), CHUNK))
    utf8 = b"".join(as_utf8(pieces, encoding, file.name))
    if _CONTROL_CODE.match(utf8):
        raise _not_text(file.name, encoding)
    return utf8


def _guessed(data: bytes, reading: Reading) -> str:
    # A later file is often too short to tell code pages apart, so it can only have the run's.
    before = reading.remembered("encoding") or ("cp1252" if reading.earlier.first_rules else None)
    known = lookup(before or "utf-8").name
    choices = _UNICODE + _CODE_PAGES if known in _UNICODE else _UNICODE
    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=choices,
        no_match_encoding=None,
        compat_names=False,
    )
    encoding = found["encoding"] or known
    reading.guess(encoding=encoding)
    if encoding not in (*_UNICODE, "cp1252", known) and (word := _FOREIGN_WORD.search(data)):
        example = word[0].decode(encoding, "ignore")
        reading.warnings.append(
            f"The encoding seems to be {encoding}, which gives '{example}'. If those are the "
            "wrong letters, name another with --encoding, such as cp1252."
        )
    shown = "utf-8" if encoding in ("ascii", "utf-8-sig") else encoding
    reading.notes.append(f"Encoding: {shown} (--encoding).")
    return encoding


def as_utf8(chunks: Iterable[bytes], encoding: str, source: str) -> Iterator[bytes]:
    try:
        "".encode(encoding)  # refuses codecs such as zip
        decoder = getincrementaldecoder(encoding)()
        for index, chunk in enumerate(chain(chunks, [b""])):
            mark = b"" if index else BOM_UTF8
            yield decoder.decode(chunk.removeprefix(mark), not chunk).encode().removeprefix(mark)
    except LookupError:
        raise ProcinvError(
            f"Unknown encoding '{encoding}'. Give --encoding a name such as utf-8 or cp1252."
        ) from None
    except UnicodeError:
        raise _not_text(source, encoding) from None


def _not_text(source: str, encoding: str) -> ProcinvError:
    return ProcinvError(
        f"{source} is not an event log or table that can be read: it is not text in {encoding}. "
        "Name its encoding with --encoding, or export it as XES, CSV, xlsx or Parquet."
    )
