"""The state of one reading: what the caller said, what a run remembers, and what was found."""

from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from procinv.core.log import Attribute, Schema
from procinv.core.notices import remark
from procinv.core.options.guesses import Guesses
from procinv.core.options.reading import ReadOptions
from procinv.core.progress import Progress, silent


@dataclass
class Reading:
    """An option is given here as text, which is empty where it is not set."""

    source: str
    """What messages call the file."""
    options: ReadOptions
    like: Schema | None = None
    """A run's plan, for a later file."""
    progress: Progress = silent
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    guesses: Guesses = field(default_factory=Guesses)
    database: str | Path | None = field(default=None, repr=False)
    """The one that the events came from, in which a case table may be too."""

    @property
    def earlier(self) -> Guesses:
        """Those for the run's file."""
        return self.like.guesses if self.like else Guesses()

    @property
    def known(self) -> dict[str, Attribute]:
        """The run's attributes."""
        return {item.name: item for item in self.like.attributes} if self.like else {}

    def note(self, sentence: str) -> None:
        self.notes.append(remark(sentence))

    def warn(self, sentence: str) -> None:
        self.warnings.append(remark(sentence))

    def quiet(self) -> "Reading":
        """A copy whose notes, warnings and guesses go nowhere."""
        return replace(self, notes=[], warnings=[], guesses=deepcopy(self.guesses))

    def guess(self, **options: Any) -> None:
        """Keep for later files how options that the caller left open were settled."""
        self.guesses.options = replace(self.guesses.options, **options)

    def given(self, option: str) -> str:
        """What the caller said. It must fit the file."""
        value = getattr(self.options, option)
        return "" if value is None else str(value)

    def told(self, option: str) -> Any:
        """What the user set, now or for the run's file."""
        return getattr(self.options, option) or (self.like and getattr(self.like.options, option))

    def remembered(self, option: str) -> str:
        """What was said or guessed for the run's file. It applies where it fits."""
        if self.like is None:
            return ""
        said, guessed = getattr(self.like.options, option), getattr(self.earlier.options, option)
        return str(said or guessed or "")

    def chosen(self, option: str) -> str:
        """An option that fits every file."""
        return self.given(option) or self.remembered(option)
