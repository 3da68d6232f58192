"""The state of one reading: what the caller said, what a run remembers, and what was found."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from procinv.log import Schema
from procinv.options import ReadOptions
from procinv.progress import Progress, silent


@dataclass
class Reading:
    source: str
    """What messages call the file."""
    options: ReadOptions
    like: Schema | None = None
    progress: Progress = silent
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    guessed: dict[str, str] = field(default_factory=dict)

    def given(self, option: str) -> str | None:
        """What the caller said. It must fit the file."""
        value = getattr(self.options, option)
        return None if value is None else str(value)

    def remembered(self, key: str) -> str | None:
        """What was said or guessed for the file that `like` came from. It applies where it fits."""
        if self.like is None:
            return None
        value = getattr(self.like.options, key, None)
        return self.like.guessed.get(key) if value is None else str(value)

    def chosen(self, option: str) -> str | None:
        """An option that fits every file."""
        return self.given(option) or self.remembered(option)


def listed(names: Iterable[object], most: int = 5) -> str:
    """The first few names in quotes, for a message."""
    first = list(islice(names, most + 1))
    quoted = ", ".join(f"'{_shortened(str(name))}'" for name in first[:most])
    return quoted + (" and more" if len(first) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _shortened(text: str) -> str:
    return text if len(text) <= 60 else text[:57] + "..."
