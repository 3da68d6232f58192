"""That an attribute was written after the fact, by which step, and how it stood before."""

from collections.abc import Collection
from dataclasses import dataclass

from procinv.core.log import EventLog, Ints

Blank = str | float | bool | None


@dataclass(frozen=True)
class Hindsight:
    """What the data show of when an attribute got the value that the export holds.

    Parameters
    ----------
    certain
        The evidence is strong, so the verdict is `leak`.
    steps
        Any of these activities fills it in, the main one first. Empty if none is known.
    blank
        What stands there before the step: a filler, zero, a flag's default or a date in ISO
        form. None is empty.
    question
        What to ask the user, where it is not certain.
    at_repeat
        A later repeat of the step writes it, as with a count or `Task_3`.
    last_step
        The last of the activities that always follow the step, where any of them may write it.

    Examples
    --------
    >>> Hindsight(certain=True, steps=("Pay",), blank=0.0).read_after
    ('Pay',)
    >>> Hindsight(certain=True, steps=("Reopen",), blank=0.0, at_repeat=True).read_after
    ()
    """

    certain: bool
    steps: tuple[str, ...] = ()
    blank: Blank = None
    question: str | None = None
    at_repeat: bool = False
    last_step: str | None = None

    @property
    def read_after(self) -> tuple[str, ...]:
        """The activities from which the value tells no more of the future. None may be safe."""
        if self.at_repeat:
            return ()
        return (self.last_step,) if self.last_step else self.steps


def first_known(log: EventLog, steps: Collection[str]) -> Ints:
    """Per case, the position of its first event that is one of `steps`; else its length."""
    happens = log.activities.categories.isin(list(steps))[log.activities.codes]
    return log.first_positions(happens)
