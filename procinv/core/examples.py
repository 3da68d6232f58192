"""What every method learns from, whether it came from a log, texts or sensor windows."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from procinv.core.log import EventLog, Flags, Floats, Ints
from procinv.core.options.reading import DataKind
from procinv.core.options.training import Windows

END = "[end]"
"""The label after a case's last event."""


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

    @classmethod
    def from_log(cls, log: EventLog, open_cases: Flags | None = None) -> "Examples":
        """Label each event with the next activity, and a closed case's last with `END`."""
        names = list(log.activities.categories)
        if END not in names:
            names.append(END)
        codes = np.roll(log.activities.codes.astype(np.int32), -1)
        last = log.offsets[1:] - 1
        codes[last] = names.index(END)
        if open_cases is not None:
            codes[last[open_cases]] = -1
        labels = pd.Categorical.from_codes(codes, categories=pd.Index(names))
        return cls(log, labels, groups=log.groups)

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
        labels[log.offsets[1:][log.lengths < self.log.lengths[cases]] - 1] = np.nan
        return replace(
            self,
            log=log,
            labels=labels,
            texts=None if self.texts is None else self.texts[cases],
            windows=None if self.windows is None else self.windows[cases],
            environments=None if self.environments is None else self.environments[cases],
            groups=None if self.groups is None else self.groups[cases],
            held_out=None if self.held_out is None else self.held_out[cases],
        )
