"""What a user names as a source: a file, or a database's URL, which may hold a password."""

import os
import re
from pathlib import Path

from procinv.core.wording import legible

_URL = re.compile(r"(?!sqlite:///)\w[\w+:]+://")
_LOGIN = re.compile(r"^((?:[\w+:]+/+)?+[^:/]*):(?!\\).*@")
_SETTING = re.compile(
    r"(?i)(?<!\w)\w*(pass(word|wd)?|pwd|secret|token|odbc_connect)=('[^']*'|[^&]*)&?"
)


def is_url(source: object) -> bool:
    return isinstance(source, str) and bool(_URL.match(source))


def file_of(source: object) -> Path | None:
    """The file or folder that a source names, if it names one."""
    if is_url(source) or not isinstance(source, str | os.PathLike):
        return None
    # Unlike Path's, this expanduser leaves the name of an unknown user as it is.
    return Path(os.path.expanduser(os.fspath(source).removeprefix("sqlite:///")))  # noqa: PTH111


def without_password(url: str) -> str:
    """The URL as it may be shown or stored. A mistyped one loses its password too.

    >>> without_password("postgresql://ana:p@ss@db/desk?password=x&sslmode=require")
    'postgresql://ana@db/desk?sslmode=require'
    """
    return _LOGIN.sub(r"\1@", _SETTING.sub("", url)).rstrip("?&; ")


def source_name(source: object) -> str:
    """What messages and stored documents call the source."""
    if (file := file_of(source)) is not None:
        return legible(file.name)
    return without_password(source) if isinstance(source, str) else type(source).__name__
