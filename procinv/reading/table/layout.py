"""From rows of cells to a table: find the heading, and drop what is layout and not data."""

import re
from collections.abc import Sequence

import numpy as np

from procinv.core.errors import ProcinvError
from procinv.core.names import simplified
from procinv.core.wording import counted
from procinv.reading.headings import ROLES, candidates, find
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import Table

SAMPLE_ROWS = 200
"""How far down a heading is looked for."""

_COLUMN_OPTIONS = ("case", "activity", "timestamp", "case_key", "text", "label")
_FOOTER = re.compile(
    r"\W*((grand |sub)?totals?|sum|summe|gesamt|count|(exported|generated|printed|source:).*)\W*",
    re.IGNORECASE,
)
_NUMERIC = re.compile(r"\s*[-+]?\d")
_DATE = re.compile(r"\d+[-/.]\w+[-/.]\d+")
_RULE = re.compile(r"[-=+:| ]{3,}")
_MOST_FOOTER_ROWS = 10


def recognised(row: Sequence[str], reading: Reading) -> int:
    """How many roles, or columns that the user named, the row would account for as a heading."""
    names = ",".join(map(reading.chosen, _COLUMN_OPTIONS)).split(",")
    texts = {simplified(text) for text in row if len(text) < 100}
    roles = sum(bool(candidates(role, texts)) for role in ROLES)
    return roles + len(texts.intersection(map(simplified, names)) - {""})


def heading_of(rows: Sequence[Sequence[str]], reading: Reading) -> tuple[list[str], int]:
    """The columns' names and the index of the first row of data, from a table's first rows."""
    filled = [sum(bool(text.strip()) for text in row) for row in rows]
    if not any(filled):
        raise ProcinvError(f"{reading.source} is empty: no events or rows. Check the export.")
    if names := _given_names(rows, reading):
        return names, 0
    best = _heading_index(rows, filled, reading)
    if above := sum(map(bool, filled[:best])):
        reading.note(f"Skipped {counted(above, 'title row')} above the heading.")
    below = rows[best + 1 : best + 4]
    ruled = bool(below and _RULE.fullmatch("".join(below[0])))
    if units := not ruled and _gives_units(below):
        reading.note("Skipped a row of units below the heading.")
    return list(rows[best]), best + 1 + (ruled or units)


def _heading_index(rows: Sequence[Sequence[str]], filled: list[int], reading: Reading) -> int:
    """Of the rows down to the first full one: the best recognised, else the fullest."""
    widest = max(filled)
    used = [index for index, count in enumerate(filled) if count]
    # A heading may leave one cell empty, above a column of row numbers.
    full = next(at for at in used if filled[at] + (not rows[at][0].strip()) >= widest)
    possible = [at for at in used if at == full or (at < full and filled[at] > 1)]
    scores = {at: recognised(rows[at], reading) for at in possible}
    # One known word in a short row, as in `Date:,1 May`, makes no heading.
    scores = {
        at: score if score > 1 or filled[at] > widest / 2 else 0 for at, score in scores.items()
    }
    best = max(scores, key=lambda at: (scores[at], filled[at]))
    if not scores[best] and filled[0] > widest / 2 and full > 1 and filled[1]:
        return 0  # the full row is a late one with a stray cell
    return best


def _gives_units(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row has words above numbers, and elsewhere only blanks and brackets."""
    above_numbers: list[str] = []
    elsewhere: list[str] = []
    for text, *below in zip(*rows, strict=False):
        numeric = below and all(_NUMERIC.match(cell) for cell in below)
        (above_numbers if numeric else elsewhere).append(text.strip())
    return (
        any(above_numbers)
        and not any(map(_NUMERIC.match, above_numbers))
        and all(not text or text[0] + text[-1] in ("[]", "()") for text in elsewhere)
    )


def _given_names(rows: Sequence[Sequence[str]], reading: Reading) -> list[str] | None:
    if not (columns := reading.chosen("columns")):
        return None
    names = [name.strip() for name in columns.split(",")]
    first = next(row for row in rows if any(row))
    if not reading.given("columns"):
        has_heading = set(map(simplified, first)) & set(map(simplified, names))
        return names if len(first) == len(names) and not has_heading else None
    if len(first) != len(names):
        raise ProcinvError(
            f"--columns gives {counted(len(names), 'name')}, but {reading.source} has "
            f"{counted(len(first), 'column')}. Give a name for each, with commas between them."
        )
    return names


def is_footer(row: Sequence[str]) -> bool:
    """Whether a row at a table's end is a remark or a total, not a record."""
    texts = [text for text in row if text.strip()]
    if len(texts) == 1:
        return len(row) > 2 and row[0] == texts[0]
    record = len(texts) == len(row) or (len(texts) > 2 and any(map(_DATE.match, texts)))
    return bool(texts and _FOOTER.fullmatch(texts[0])) and not record


def without_footer(table: Table, reading: Reading) -> Table:
    end = table.length
    while end > max(1, table.length - _MOST_FOOTER_ROWS):
        row = [cells.text(end - 1) for cells in table.columns.values()]
        if not is_footer(row) or _continues_the_log(table, end - 1, reading):
            break
        end -= 1
    footer = np.arange(table.length) >= end
    table.warn_left_out(footer, "row", "of totals or remarks at the end", reading)
    return table.filter(~footer)


def _continues_the_log(table: Table, row: int, reading: Reading) -> bool:
    """Whether the row has a case and an activity, and one of them occurs above it too."""
    found = [
        find(reading.chosen(role), table.columns) or candidates(role, table.columns)
        for role in ("case", "activity")
    ]
    codes = [table.columns[names[0]].codes for names in found if names]
    whole = all(found) and all(column[row] >= 0 for column in codes)
    return whole and any(column[row] in column[:row] for column in codes)
