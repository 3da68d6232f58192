"""Examples with their split by case: what `prepare` makes and every later step reads."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from procinv.core.examples import Examples, WordVectors
from procinv.core.log import EventLog, Ints
from procinv.core.options.preparing import PrepareOptions
from procinv.core.options.reading import DataKind
from procinv.core.times import iso_time, time_of


class Part(IntEnum):
    TRAIN = 0
    VALIDATION = 1
    TEST = 2


@dataclass(frozen=True)
class Ending:
    """A case that has had all of `seen` and none of `unseen` has ended after so long a silence."""

    seen: tuple[str, ...]
    unseen: tuple[str, ...]
    inactivity_timeout: float | None
    """In seconds. None if such a case goes on."""
    previous: str | None = None
    """If given, the activity before the last must be this."""
    share: float = 0.5
    """Of the cases that came to this point, how many ended there."""


@dataclass(frozen=True)
class UsualWait:
    """The wait for the next event, after some activity."""

    long_days: float
    """Nine in ten are no longer."""
    share: float
    """How much of a case's remaining time it is."""


@dataclass(frozen=True)
class Status:
    """A column that says which cases are open, with the values that were seen to mean so."""

    attribute: str
    open: tuple[str, ...]


@dataclass(frozen=True)
class Endings:
    """How many seconds without a further event show that a case has ended.

    Of the rules that fit a case, the last holds. Where none does, no such case was seen to end.
    """

    by_history: dict[str, tuple[Ending, ...]] = field(default_factory=dict)
    """By the last activity."""
    usual_order: tuple[str, ...] = ()
    """Among events of the same time, the last activity is the one that comes last here."""
    waits: dict[str, UsualWait] = field(default_factory=dict)
    """By activity, for the cases that go on."""
    closing: tuple[str, ...] = ()
    """The activities after which hardly any case goes on."""
    reopens: dict[str, bool] = field(default_factory=dict)
    """For activities seen after a closing step: whether such a case is closed again later."""
    status: Status | None = None
    first_activities: tuple[str, ...] = ()
    """Those with which cases begin."""


@dataclass(frozen=True)
class DataSummary:
    """How data were read and split. A run keeps a copy, so its report outlives the data."""

    source: str
    kind: DataKind
    cases: int
    events: int
    labels: int
    """Distinct activities of a log; classes of texts or windows."""
    train_cases: int
    validation_cases: int
    test_cases: int
    open_cases: int
    first_time: str | None
    last_time: str | None
    split: str
    """The rule of the split, in a sentence."""
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    endings: Endings = field(default_factory=Endings)
    """What tells a finished case from a running one, also in a later, small file."""

    def __post_init__(self) -> None:
        """A ValueError here marks the stored document as damaged."""
        for text in filter(None, (self.first_time, self.last_time)):
            time_of(text)


@dataclass(frozen=True)
class Export:
    """One file that went into the data, with the cases and events that it added."""

    source: str
    as_of: str | None
    cases: int
    events: int

    @classmethod
    def of(cls, log: EventLog) -> "Export":
        as_of = None if log.exported_at is None else iso_time(log.exported_at)
        return cls(log.source, as_of, log.case_count, log.event_count)


@dataclass(frozen=True)
class PastForecast:
    """Of the cases open at one export, how many were to be done by the next, and how many were."""

    as_of: str
    until: str
    run: str
    open: int
    said_done: float
    done: int
    undecided: int
    """The cases that may have ended, but of which the log does not show it."""


@dataclass(frozen=True, eq=False, repr=False)
class Prepared:
    examples: Examples
    """Every case as models see it. Its `as_read` is what a workspace stores."""
    parts: NDArray[np.int8]
    """Each case's `Part`."""
    options: PrepareOptions
    summary: DataSummary
    fingerprint: str
    """Differs whenever the data, the labels or the split differ."""
    usable_lengths: Ints | None = None
    """Under a strict split, how many events of each case training may see."""
    vectors: WordVectors | None = None
    workspace: Path | None = None
    """Where these data are stored, if they are."""
    exports: tuple[Export, ...] = ()
    track_record: tuple[PastForecast, ...] = ()
    earlier: EventLog | None = None
    """Cases as earlier exports showed them. A value that differs now was written afterwards."""

    def __repr__(self) -> str:
        return f"Prepared({self.summary.source!r}, {self.summary.cases:,} cases)"

    def cases(self, *parts: Part) -> Ints:
        return np.flatnonzero(np.isin(self.parts, parts))

    def select(self, *parts: Part) -> Examples:
        """The examples of these parts, with training cases cut where the split is strict."""
        cases = self.cases(*parts)
        if self.usable_lengths is None:
            return self.examples.take(cases)
        examples = self.examples.take(cases, self.usable_lengths[cases])
        starts = self.examples.log.start_times
        if Part.TEST in parts or starts is None:
            return examples
        # Nothing is known of these cases from the moment of the cut.
        cut_at = np.fmin.reduce(starts[self.cases(Part.TEST)])
        return replace(examples, log=replace(examples.log, exported_at=cut_at))
