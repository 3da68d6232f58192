"""What every method learns from, whether it came from a log, texts or sensor windows."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from procinv.core.log import EventLog, Flags, Floats, Ints
from procinv.core.options.reading import DataKind
from procinv.core.options.training import Windows

END = "[end]"
"""The label after a case's last event."""
States = NDArray[np.int8]
_PER_CASE = ("texts", "windows", "environments", "groups", "held_out", "states")


class CaseState(IntEnum):
    """Whether a case is running, and on what grounds. A plain flag for "open" is a guess."""

    GUESSED_ENDED = 0
    GUESSED_OPEN = 1
    KNOWN_ENDED = 2
    """By the file, by the user's rule, or by a step after which hardly any case goes on."""
    KNOWN_OPEN = 3
    """By the file or by the user's rule."""
    STALLED = 4
    """Taken for ended after a long silence, but at a step where few cases end."""


def is_open(states: States) -> Flags:
    return np.asarray((states == CaseState.GUESSED_OPEN) | (states == CaseState.KNOWN_OPEN))


@dataclass(frozen=True, eq=False)
class WordVectors:
    words: tuple[str, ...]
    matrix: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Examples:
    """One example per event of `log`: the case so far, its attributes and a label.

    A text or a sensor window is a case of one event, whose activity is the empty string and
    whose sequence is in `texts` or `windows`.
    """

    log: EventLog
    labels: pd.Categorical
    """Per event. Missing where the answer is unknown, as after the last event of an open case."""
    texts: NDArray[np.object_] | None = None
    windows: Floats | None = None
    """Cases by steps by channels, float32."""
    environments: pd.Categorical | None = None
    """Per case, where the user named a grouping such as a department."""
    groups: Ints | None = None
    """Per case. Cases with one number are never split apart, and count as one in intervals."""
    held_out: Flags | None = None
    """Per case, where the source itself says which are test cases."""
    states: States | None = None
    """Per case of a log, its `CaseState`."""
    origin: "Origin | None" = None
    """What `as_read` is taken from, where rules have hidden something."""

    @classmethod
    def from_log(cls, log: EventLog, states: States | Flags | None = None) -> "Examples":
        """Label each event with the next activity, and the last of an ended case with `END`."""
        states = np.zeros(log.case_count, np.int8) if states is None else states.astype(np.int8)
        names = list(log.activities.categories)
        if END not in names:
            names.append(END)
        codes = np.roll(log.activities.codes.astype(np.int32), -1)
        last = log.offsets[1:] - 1
        codes[last] = names.index(END)
        codes[last[is_open(states)]] = -1
        labels = pd.Categorical.from_codes(codes, categories=pd.Index(names))
        return cls(log, labels, groups=log.groups, states=states)

    def __repr__(self) -> str:
        return f"Examples({self.kind}, {self.log.case_count:,} cases)"

    @property
    def kind(self) -> DataKind:
        if self.texts is not None:
            return "text"
        return "log" if self.windows is None else "sensor"

    @property
    def labelled(self) -> Flags:
        return np.asarray(self.labels.codes >= 0)

    @property
    def open_cases(self) -> Flags:
        """Per case: whether what follows its last event is unknown."""
        return ~self.labelled[self.log.offsets[1:] - 1]

    @property
    def known_open(self) -> Flags:
        return self.open_cases & self._in_state(CaseState.KNOWN_OPEN)

    @property
    def known_ended(self) -> Flags:
        return ~self.open_cases & self._in_state(CaseState.KNOWN_ENDED)

    @property
    def stalled(self) -> Flags:
        return ~self.open_cases & self._in_state(CaseState.STALLED)

    def _in_state(self, state: CaseState) -> Flags:
        unknown = np.zeros(self.log.case_count, dtype=bool)
        return unknown if self.states is None else np.asarray(self.states == state)

    @cached_property
    def as_read(self) -> "Examples":
        """The same cases with every stored column, and up to their true ends, past any `--until`.

        This is for labels and metadata, such as an outcome's column or a team. No model reads it.
        """
        if self.origin is None:
            return self
        whole, cases, lengths = self.origin.examples, self.origin.cases, self.origin.lengths
        return whole if cases is None else whole.take(cases, lengths)

    @property
    def clusters(self) -> Ints:
        """Per case, the number of its independent unit: its group, else the case itself."""
        return np.arange(self.log.case_count) if self.groups is None else self.groups

    def in_windows(self, prefix: int | None, windows: Windows) -> Flags:
        """Per event: whether the position after it is an example under `windows`."""
        if prefix is None or windows == "all":
            return np.ones(self.log.event_count, dtype=bool)
        seen = self.log.positions + 1
        return np.asarray(seen >= prefix if windows == "full" else seen == prefix)

    def take(self, cases: Ints, lengths: Ints | None = None) -> "Examples":
        """The examples of `cases`. One cut short by `lengths` is open: its last label is gone."""
        log = self.log.take(cases, lengths)
        labels = self.labels[self.log.events_of(cases, lengths)]
        cut = log.lengths < self.log.lengths[cases]
        labels[log.offsets[1:][cut] - 1] = np.nan
        per_case = {name: getattr(self, name) for name in _PER_CASE}
        taken = {name: values[cases] for name, values in per_case.items() if values is not None}
        if self.states is not None:  # not KNOWN_OPEN, since a cut case keeps its final values
            taken["states"][cut] = CaseState.GUESSED_OPEN
        origin = self.origin and self.origin.take(cases, cut, log.lengths)
        return replace(self, log=log, labels=labels, origin=origin, **taken)

    def in_states(self, states: States) -> "Examples":
        """The open cases lose their `END`. Any other label stays, since it may be the caller's."""
        last, labels = (self.log.offsets[1:] - 1)[is_open(states)], self.labels.copy()
        labels[last[np.asarray(labels[last] == END)]] = np.nan
        return replace(self, labels=labels, states=states)

    def with_log(self, log: EventLog, states: States | None = None) -> "Examples":
        """The same cases with other events or in other states, labelled anew."""
        anew = Examples.from_log(log, states)
        return replace(self, log=log, labels=anew.labels, states=anew.states)


@dataclass(frozen=True, eq=False)
class Origin:
    """Some `cases` of `examples`, cut to `lengths`, or all of them. Nothing is copied."""

    examples: Examples
    cases: Ints | None = None
    lengths: Ints | None = None

    def take(self, rows: Ints, cut: Flags, lengths: Ints) -> "Origin":
        before = self.examples.log.lengths if self.lengths is None else self.lengths
        cases = rows if self.cases is None else self.cases[rows]
        return Origin(self.examples, cases, np.where(cut, lengths, before[rows]))
