"""The checks that every log in XML passes, whichever reader parses it."""

from collections.abc import Iterator
from xml.parsers import expat

from procinv.core.errors import ProcinvError
from procinv.reading.files import limits
from procinv.reading.files.encoding import as_utf8, detected
from procinv.reading.files.opening import Opened
from procinv.reading.reading import Reading

_ENDS_EARLY = ("no element found", "unclosed", "partial character")
"""How expat's messages begin."""
_OTHER_ROOTS = {
    "html": "an HTML page, as a failed download or a login leaves behind. Download the log again",
    "workflowlog": "MXML, ProM's older format. Open it in ProM or Disco, and export it as XES",
}
LONGEST_TAG = 8 * limits.FIELD_LENGTH  # escaping makes a value's bytes several times as many


def local_name(tag: str) -> str:
    return tag.rpartition(":")[2].rpartition("}")[2]


def checked_chunks(
    file: Opened, reading: Reading, most: int = limits.STREAMED_BYTES
) -> Iterator[bytes]:
    """The file from its root element on, as UTF-8, each piece once expat has passed it."""
    parser = expat.ParserCreate("utf-8")
    root: int | None = None

    def on_root(tag: str, attributes: dict[str, str]) -> None:
        nonlocal root
        _check_root(file.name, tag)
        root = parser.CurrentByteIndex
        parser.StartElementHandler = None

    def on_entity(*declaration: object) -> None:
        raise ProcinvError(
            f"{file.name} declares an XML entity on line {parser.CurrentLineNumber}, which no "
            "event log needs and procinv does not expand. Remove its <!DOCTYPE> block."
        )

    parser.StartElementHandler = on_root
    parser.StartDoctypeDeclHandler = lambda name, *ids: _check_root(file.name, name)
    parser.EntityDeclHandler = on_entity
    encoding = reading.given("encoding") or detected(file.head().lstrip())
    fed, prolog = 0, b""
    try:
        for chunk in as_utf8(file.chunks(most), encoding, file.name):
            chunk = chunk if fed else chunk.lstrip()
            started = root is not None
            parser.Parse(chunk, False)
            fed += len(chunk)
            prolog += b"" if started else chunk
            if max(fed - parser.CurrentByteIndex, len(prolog)) > LONGEST_TAG:
                raise limits.field_too_long(file.name)
            if root is not None:
                yield chunk if started else prolog[root:]
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise malformed(file.name, error) from None


def _check_root(source: str, name: str) -> None:
    if (tag := local_name(name)) not in ("log", "ocel"):
        other = f"XML that starts with <{tag[:40]}>, where XES has <log>. Export it as XES or CSV"
        what = _OTHER_ROOTS.get(tag.lower(), other)
        raise ProcinvError(f"{source} is not an event log that procinv reads, but {what}.")


def malformed(source: str, error: expat.ExpatError) -> ProcinvError:
    if str(error).startswith(_ENDS_EARLY):
        return ProcinvError(
            f"{source} is truncated: it ends at line {error.lineno}, before its closing </log>. "
            "Download or export it again."
        )
    return ProcinvError(
        f"{source} is not well-formed XML at line {error.lineno}, column {error.offset + 1} "
        f"({expat.ErrorString(error.code)}). Mend that line."
    )
