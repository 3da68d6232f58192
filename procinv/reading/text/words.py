"""The words of a text."""

import re

_WORD = re.compile(r"\w+")


def words_of(text: str) -> list[str]:
    """In lower case, split on everything that is not a letter, a digit or an underscore."""
    return _WORD.findall(text.lower())
