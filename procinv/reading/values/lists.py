"""Cells that list several values, as `['o1','o2']` does."""

import re

_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^,'"\s][^,]*)""")
LIST = r"\[.*\]|\{.*\}"


def items_of(text: str) -> list[str]:
    """The distinct values of a list in Python's, JSON's or PostgreSQL's form; else the text."""
    if not re.fullmatch(LIST, text):
        return [text]
    items = ("".join(groups).strip() for groups in _ITEM.findall(text[1:-1]))
    return list(dict.fromkeys(filter(None, items)))
