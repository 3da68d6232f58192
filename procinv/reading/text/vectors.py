"""Word vectors in GloVe's text format: on each line a word, then its numbers."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from procinv.core.errors import ProcinvError
from procinv.core.examples import WordVectors
from procinv.core.progress import Progress, silent
from procinv.core.wording import counted, quoted
from procinv.reading.files import limits
from procinv.reading.files.opening import Opened, opened

_NUMBER = re.compile(rb"[-+]?\.?\d[\d.]*([eE][-+]?\d+)?")
_FORMAT = "Each line must hold a word and then its numbers, with spaces between, as in GloVe."


def read_vectors(path: str | os.PathLike[str], progress: Progress = silent) -> WordVectors:
    """Plain or packed. word2vec's line of counts is skipped; a repeated word keeps its first."""
    vectors: dict[str, NDArray[np.float32]] = {}
    width = 0
    with opened(Path(path).expanduser(), progress) as file:
        for number, line in enumerate(_lines(file), 1):
            fields = line.split()
            if not fields or (number == 1 and re.fullmatch(rb"\s*\d+ +\d+\s*", line)):
                continue
            width = width or len(fields) - 1
            word, vector = _entry(fields, width, f"{file.name}, line {number}")
            vectors.setdefault(word, vector)
        if not vectors:
            raise ProcinvError(f"{file.name} holds no word vectors. {_FORMAT}")
    return WordVectors(tuple(vectors), np.stack(list(vectors.values())))


def _lines(file: Opened) -> Iterator[bytes]:
    rest = b""
    for chunk in file.chunks():
        *lines, rest = (rest + chunk).split(b"\n")
        if len(rest) > limits.FIELD_LENGTH:
            raise limits.field_too_long(file.name)
        yield from lines
    yield rest


def _entry(fields: list[bytes], width: int, place: str) -> tuple[str, NDArray[np.float32]]:
    # A few of GloVe's words hold spaces, such as ". . .": all before the numbers is the word.
    head, numbers = fields[: len(fields) - width], fields[len(fields) - width :]
    word = b" ".join(head).decode("utf-8-sig", errors="replace")
    if not width or len(fields) <= width or (head[1:] and _NUMBER.fullmatch(head[-1])):
        expected = f", where the first vector has {width}" if width else ""
        found = counted(len(fields) - 1, "value")
        raise ProcinvError(f"{place}: a malformed vector of {found}{expected}. {_FORMAT}")
    with suppress(ValueError), np.errstate(over="ignore"):
        if np.isfinite(vector := np.array(numbers, np.float32)).all():
            return word, vector
    raise ProcinvError(f"{place}: {quoted([word])} has a value that is no finite number. {_FORMAT}")
