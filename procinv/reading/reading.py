"""The state of one reading: what the caller said, what a run remembers, and what was found."""

from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from procinv.core.log import Schema
from procinv.core.options.guesses import Guesses
from procinv.core.options.reading import ReadOptions
from procinv.core.progress import Progress, silent


@dataclass
class Reading:
    source: str
    """What messages call the file."""
    options: ReadOptions
    like: Schema | None = None
    progress: Progress = silent
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    guesses: Guesses = field(default_factory=Guesses)
    database: str | Path | None = field(default=None, repr=False)
    """The one that the events came from, in which a case table may be too."""

    @property
    def earlier(self) -> Guesses:
        """Those for the file that `like` came from."""
        return self.like.guesses if self.like else Guesses()

    def quiet(self) -> "Reading":
        """A copy whose notes, warnings and guesses go nowhere."""
        return replace(self, notes=[], warnings=[], guesses=deepcopy(self.guesses))

    def guess(self, **options: Any) -> None:
        """Keep for later files how options that the caller left open were settled."""
        self.guesses.options = replace(self.guesses.options, **options)

    def given(self, option: str) -> str | None:
        """What the caller said. It must fit the file."""
        value = getattr(self.options, option)
        return None if value is None else str(value)

    def told(self, option: str) -> bool:
        """Whether the user set it, now or for the file that `like` came from."""
        return bool(
            getattr(self.options, option) or (self.like and getattr(self.like.options, option))
        )

    def remembered(self, option: str) -> str | None:
        """What was said or guessed for the file that `like` came from. It applies where it fits."""
        if self.like is None:
            return None
        value = getattr(self.like.options, option) or getattr(self.earlier.options, option)
        return None if value is None else str(value)

    def chosen(self, option: str) -> str | None:
        """An option that fits every file."""
        return self.given(option) or self.remembered(option)
