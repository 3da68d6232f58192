"""Bytes to text: in the encoding that the user names, or else the one that chardet finds."""

from codecs import BOM_UTF8, iterdecode
from collections.abc import Iterable, Iterator

import chardet

from procinv.core.errors import ProcinvError
from procinv.reading.reading import Reading

_UNICODE = ["utf-8", "ascii", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# Mostly what Windows saves. Each further choice makes short Western files likelier to be mistaken.
_CODE_PAGES = ["cp932", "cp949", "gb18030", "koi8-r", *(f"cp125{digit}" for digit in range(7))]


def utf8_content(data: bytes, reading: Reading) -> bytes:
    if not (encoding := reading.given("encoding")):
        before = reading.remembered("encoding")
        code_pages = _CODE_PAGES if before in ("", *_UNICODE) else [before]
        encoding = detected(data, _UNICODE + code_pages)
        reading.guess(encoding=encoding)
        reading.note(f"Encoding: {encoding} (--encoding).")
        if encoding not in (*_UNICODE, "cp1252", before):
            reading.warn(f"Read as {encoding}. If letters look wrong, give --encoding.")
    return b"".join(as_utf8([data], encoding, reading.source))


def detected(data: bytes, among: list[str] | None = None) -> str:
    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=among, compat_names=False
    )["encoding"]
    return "utf-8" if found in (None, "ascii", "utf-8-sig") else str(found)


def as_utf8(chunks: Iterable[bytes], encoding: str, source: str) -> Iterator[bytes]:
    try:
        "".encode(encoding)  # refuses codecs such as zip
        for text in iterdecode((chunk.removeprefix(BOM_UTF8) for chunk in chunks), encoding):
            yield text.removeprefix("\ufeff").encode()
    except LookupError:
        raise ProcinvError(
            f"Unknown encoding '{encoding}'. Give --encoding a name such as utf-8 or cp1252."
        ) from None
    except UnicodeError:
        raise ProcinvError(
            f"{source} is not an event log or table that can be read: it is not text in "
            f"{encoding}. Name its encoding with --encoding, or export it as XES, CSV or xlsx."
        ) from None
