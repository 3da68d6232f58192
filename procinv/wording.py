"""Counts and lists of names, as every message words them."""

from collections.abc import Callable, Collection
from itertools import islice

_LONGEST_QUOTE = 60


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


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


def _in_quotes(name: object) -> str:
    text = str(name)
    return f"'{text}'" if len(text) <= _LONGEST_QUOTE else f"'{text[: _LONGEST_QUOTE - 3]}...'"
