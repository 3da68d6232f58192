"""Counts, lists of names and users' own text, as every message words them."""

import re
from collections.abc import Callable, Collection
from itertools import islice, pairwise

_LONGEST_QUOTE = 60
_CONTROL_CODES = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LETTERS = "\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]")
_QUOTED_OR_RIGHT_TO_LEFT = re.compile(
    rf"""(?<!\w)'((?:[^'\n]|'(?=\w)){{1,200}})'(?!\w)"""
    rf"""|([{_LETTERS}](?:[\d _./'"\u200c\u200d-]{{0,8}}[{_LETTERS}])*[\d_]*)"""
)

_QUOTED_OR_FLAG = re.compile(
    r"(?<!\w)'[^']*'|`--(?P<set>[a-z-]+) (?P<to>[^`]+)`|`[^`]*`"
    r"|(?<![^\s(])--(?P<named>[a-z][a-z-]+)(?P<placeholder> [A-Z][A-Z,]*\b)?"
)


def with_keywords(sentence: str) -> str:
    """A sentence that names flags, as a Python caller needs it. What is in quotes stays.

    >>> with_keywords("'--x' is odd (--date-format). Give --case COL or `--kind text`.")
    "'--x' is odd (`date_format`). Give `case=COL` or `kind='text'`."
    """
    return _QUOTED_OR_FLAG.sub(lambda found: _keyword(found) or found[0], sentence)


def keywords_in(sentence: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(_keyword, _QUOTED_OR_FLAG.finditer(sentence)))))


def _keyword(found: re.Match[str]) -> str:
    flag = found["set"] or found["named"] or ""
    keyword = "settings" if flag == "set" else flag.replace("-", "_")
    value = repr(found["to"]) if found["to"] else (found["placeholder"] or "").strip()
    return flag and (f"`{keyword}={value}`" if value else f"`{keyword}`")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(days: float) -> str:
    """In the unit that suits it.

    >>> duration(120.4), duration(2.14), duration(1 / 24), duration(0.001)
    ('120 days', '2.1 days', '1 hour', '1.4 minutes')
    """
    units = (("days", days), ("hours", days * 24), ("minutes", days * 1440))
    unit, size = next((pair for pair in units if abs(pair[1]) >= 1), units[-1])
    number = f"{size:,.{0 if abs(size) >= 9.95 else 1}f}".removesuffix(".0")
    return f"{number} {unit.removesuffix('s') if number == '1' else unit}"


def listed(names: Collection[object], most: int = 6, word: Callable[[object], str] = str) -> str:
    """As "a, b and c", or "a, b and 7 more" well beyond `most` names."""
    shown = [word(name) for name in islice(names, most + 1)]
    if len(names) > len(shown):
        shown[-1] = f"{len(names) - most:,} more"
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(names: Collection[object], most: int = 6) -> str:
    """`listed`, in quotes, for names and values that stand inside a sentence."""
    return listed(names, most, _in_quotes)


def legible(text: str) -> str:
    """With `?` for what is no character, as in a file's name in another system's encoding."""
    return text.encode(errors="replace").decode()


def printable(text: str) -> str:
    """`text` with its control codes, other than the line feed, spelled out as escapes."""
    return _CONTROL_CODES.sub(lambda match: ascii(match[0])[1:-1], text)


def split_at_right_to_left(text: str) -> list[str]:
    """The text in pieces, of which every second is a name in a right-to-left script.

    Such a name must be isolated, or it draws the numbers and names beside it into its own order.

    >>> split_at_right_to_left("After 'שלב B', סכום ≥ 50 won.")
    ["After '", 'שלב B', "', ", 'סכום', ' ≥ 50 won.']
    """
    cuts = [0]
    for match in _QUOTED_OR_RIGHT_TO_LEFT.finditer(text):
        if RIGHT_TO_LEFT.search(match[0]):
            cuts += match.span(match.lastindex or 0)
    return [text[start:end] for start, end in pairwise([*cuts, len(text)])]


def _in_quotes(name: object) -> str:
    text = str(name)
    return f"'{text}'" if len(text) <= _LONGEST_QUOTE else f"'{text[: _LONGEST_QUOTE - 3]}...'"
