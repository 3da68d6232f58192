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
# Mostly what Windows saves. Each further choice makes short Western files likelier to be mistaken.
_CODE_PAGES = ["cp932", "cp949", "gb18030", "koi8-r", *(f"cp125{digit}" for digit in range(7))]
_CONTROL_CODE = re.compile(rb"([^\n]{0,200}|[^,;|\t]{0,200})[\x00\x02-\x08]")
"""In the first line or the first field, it marks a file that is no text."""


def utf8_content(file: Opened, reading: Reading, most: int) -> bytes:
    data = file.whole(most)
    encoding = reading.given("encoding") or _detected(data, reading)
    pieces = (data[at : at + CHUNK] for at in range(0, len(data), CHUNK))
    utf8 = b"".join(as_utf8(pieces, encoding, file.name))
    if _CONTROL_CODE.match(utf8):
        raise _not_text(file.name, encoding)
    return utf8


def _detected(data: bytes, reading: Reading) -> str:
    # A later file is often too short to tell code pages apart, so it can only have the run's.
    known = lookup(reading.remembered("encoding") or "utf-8").name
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
    shown = "utf-8" if encoding in ("ascii", "utf-8-sig") else encoding
    reading.notes.append(f"Encoding: {shown} (--encoding).")
    if encoding not in (*_UNICODE, "cp1252", known):
        reading.warnings.append(f"Read as {encoding}. If letters look wrong, give --encoding.")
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
