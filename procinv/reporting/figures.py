"""Figures, and tables of them, as people read them on the terminal and on a page."""

import re
from collections.abc import Callable, Sequence
from typing import Self

MISSING = "–"
Table = list[Sequence[str]]
"""Rows of texts, of which the first has the headings."""
_NUMBER = re.compile(rf"{MISSING}|[<>+−]?\d[\d,.]*(?![\w-])")


class Label(str):
    """A text with a `tone`, which picks its colour, or with a `detail` for where there is room."""

    tone: str
    detail: str

    def __new__(cls, text: str, tone: str = "", detail: str = "") -> Self:
        self = super().__new__(cls, text)
        self.tone, self.detail = tone, detail
        return self


def holds_numbers(table: Table) -> list[bool]:
    """By column: whether most of its texts begin with a number. The first names the rows."""
    columns = [list(filter(None, texts[1:])) for texts in zip(*table, strict=True)][1:]
    return [False, *(2 * sum(map(bool, map(_NUMBER.match, each))) > len(each) for each in columns)]


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def percent(share: float | None, digits: int = 1) -> str:
    return MISSING if share is None else f"{share:.{digits}%}"


def beside(value: float, other: float, shown: Callable[[float], str]) -> str:
    """`value`, or how far it lies from `other` where rounding would hide that.

    >>> beside(1.17, 1.23, "{:.1f}".format), beside(1.14, 1.23, "{:.1f}".format)
    ('5% less', '1.1')
    """
    if shown(value) != shown(other) or abs(value - other) <= 0.01 * other:
        return shown(value)
    return f"{abs(value / other - 1):.0%} {'more' if value > other else 'less'}"


def signed(value: float | None, digits: int = 1) -> str:
    """With its sign, and a true minus; none on a value that rounds to zero."""
    if value is None:
        return MISSING
    if round(value, digits) == 0:
        return f"{0:.{digits}f}"
    return f"{value:+.{digits}f}".replace("-", "−")


def points(difference: float | None, digits: int = 1) -> str:
    """A difference of two shares in percentage points, without the unit."""
    return signed(None if difference is None else 100 * difference, digits)
