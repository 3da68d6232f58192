"""A finding as a value: its kind, its figures, and a fix as a change of options."""

import re
from collections.abc import Mapping
from string import Formatter
from typing import Any, Self

import msgspec

from procinv.core.calls import Call
from procinv.core.messages import MESSAGES
from procinv.core.options.building import as_builtin
from procinv.core.wording import counted, duration, quoted, with_keywords


class Notice(str):
    """As text it is worded for Python, so it fits wherever a note or a warning is a string.

    The terminal and the pages show its `sentence`, and then its `fix` as a command.
    """

    kind: str
    figures: dict[str, Any]
    sentence: str
    fix: Call | None

    def __new__(cls, kind: str, figures: dict[str, Any], sentence: str, fix: Call | None) -> Self:
        self = super().__new__(cls, with_keywords(sentence) + (f" {fix.python()}" if fix else ""))
        self.kind, self.figures, self.sentence, self.fix = kind, figures, sentence, fix
        return self

    def with_fix(self, fix: Call) -> "Notice":
        return Notice(self.kind, self.figures, self.sentence, fix)

    def after(self, words: str) -> "Notice":
        return Notice(self.kind, self.figures, words + self.sentence, self.fix)

    def __reduce__(self) -> tuple[Any, ...]:
        return Notice, (self.kind, self.figures, self.sentence, self.fix)


def notice(kind: str, /, fix: Call | Mapping[str, Any] | None = None, **figures: Any) -> Notice:
    """The notice of this kind in `MESSAGES`. A mapping as `fix` changes the user's own call.

    Examples
    --------
    >>> found = notice("likely-environment", {"environment": "site"}, name="site")
    >>> found.figures, found.fix.shell()
    ({'name': 'site'}, '--environment site')
    """
    call = Call(options=dict(fix)) if isinstance(fix, Mapping) else fix
    sentence = _Wording().format(MESSAGES[kind], **figures)
    return Notice(kind, figures, sentence if call else re.sub(":$", ".", sentence), call)


def remark(sentence: str) -> Notice:
    """A notice in its own words. They name options as flags, which Python sees as keywords."""
    return sentence if isinstance(sentence, Notice) else Notice("remark", {}, sentence, None)


def to_stored(value: Any) -> Any:
    """For msgspec: a notice as an object that `restored` knows, else `as_builtin`."""
    if isinstance(value, Notice):
        return {"$notice": [value.kind, value.figures, value.sentence, value.fix]}
    return as_builtin(value)


def restored(document: Any) -> Any:
    """Decoded JSON, with its notices as they were before `to_stored`."""
    if isinstance(document, list):
        return [restored(item) for item in document]
    if not isinstance(document, dict):
        return document
    if isinstance(stored := document.get("$notice"), list):
        return Notice(*msgspec.convert(stored, tuple[str, dict[str, Any], str, Call | None]))
    return {key: restored(value) for key, value in document.items()}


class _Wording(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec.startswith("quoted"):
            most = int(format_spec.removeprefix("quoted") or 6)
            return quoted([value] if isinstance(value, str) else value, most)
        if format_spec.startswith("#"):
            return counted(value, format_spec[1:])
        return duration(value) if format_spec == "days" else format(value, format_spec)
