"""An event log as columns, the form that every reader produces."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from procinv.core.options.guesses import Guesses
from procinv.core.options.reading import ReadOptions

Level = Literal["case", "event"]
Kind = Literal["category", "number", "boolean", "date"]
Ints = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Times = NDArray[np.datetime64]
PER_EVENT = ("times", "step_starts", "rows")
PER_CASE = ("groups", "stated_open", "cut_short", "inferred_start")


@dataclass(frozen=True)
class Attribute:
    name: str
    level: Level
    kind: Kind
    dated: bool = False
    """Whether the file says when each value was set, as a change log does."""
    complete_after: str | None = None
    """For a column that came with a partial export: when the last case without it began."""


@dataclass(frozen=True)
class Schema:
    """How a file was read. A run keeps it, and reads later files alike."""

    attributes: tuple[Attribute, ...] = ()
    options: ReadOptions = field(default_factory=ReadOptions)
    lifecycle_joined: bool = False
    guesses: Guesses = field(default_factory=Guesses)
    cut: bool = False
    """Whether --as-of dropped events. What the cases' own attributes say may then be newer."""
    ignored: tuple[str, ...] = ()
    known_after: dict[str, str] = field(default_factory=dict)
    """The wildcards of --ignore and of --known-after, for the new columns of later exports."""


@dataclass(frozen=True, eq=False, repr=False)
class EventLog:
    """Cases and their events. Case `i` owns the events `offsets[i]:offsets[i + 1]`, in order.

    A column of values is a categorical of strings, a float64, a nullable boolean or a
    `datetime64[us, UTC]`, by its attribute's kind. Frames have a plain range index.
    """

    case_ids: NDArray[np.object_]
    offsets: Ints
    activities: pd.Categorical
    times: Times | None
    """`datetime64[us]` in UTC, NaT where an event has none; None for a log without times."""
    case_values: pd.DataFrame
    event_values: pd.DataFrame
    known_from: dict[str, Ints] = field(default_factory=dict)
    """For a case attribute that is recorded late: in each case, the index of the first event at
    which it is visible. Attributes not listed are visible from the first event."""
    schema: Schema = field(default_factory=Schema)
    source: str = ""
    """The file's name, without its folder."""
    notes: tuple[str, ...] = ()
    """A sentence for each guess made in reading."""
    warnings: tuple[str, ...] = ()
    exported_at: np.datetime64 | None = None
    """The moment at which the log stood like this, where the user named it."""
    step_starts: Times | None = None
    """Per event, when its step began: NaT where unknown; None for a log that does not say."""
    groups: Ints | None = None
    """Per case, a number that it has in common with the cases that share one of its events."""
    blanks: dict[str, Any] = field(default_factory=dict)
    """For some attributes of `known_from`: what stands there till then, in place of nothing."""
    rows: Ints | None = None
    """Per event, its index in the table that was read, if it was one. It is not stored."""
    stated_open: Flags | None = None
    """Per case, whether the file says that it had not ended, as by a step without an end."""
    cut_short: Flags | None = None
    """Per case, in a log as of an earlier moment: whether the file has more of it. This is the
    future, and serves only to tell that the case's undated values are newer than its events."""
    inferred_start: Flags | None = None
    """Per case of a change log: whether its first event is no change, only the state that it was
    or is assumed to have been in. It is not stored."""
    superseded: dict[Level, pd.DataFrame] = field(default_factory=dict)
    """The rows of each `frame` that later exports replaced, oldest first, by their `keys` and the
    date `until` which each held: that of the export that changed it."""
    changes: pd.DataFrame | None = None
    """A change log's rows, oldest first: `case` id, `time`, `field`, and its `value` as text.
    They give the value of a field that changed after its case's last event."""

    def __repr__(self) -> str:
        return f"EventLog({self.case_count:,} cases, {self.event_count:,} events)"

    @property
    def case_count(self) -> int:
        return len(self.case_ids)

    @property
    def event_count(self) -> int:
        return int(self.offsets[-1])

    @cached_property
    def attributes(self) -> tuple[Attribute, ...]:
        """Those of the schema that this log has a column for."""
        return tuple(item for item in self.schema.attributes if item.name in self.frame(item.level))

    @property
    def field_names(self) -> list[str]:
        """What `latest` knows: the attributes, and the activity's column, such as a status."""
        activity = self.schema.guesses.options.activity or self.schema.options.activity
        names = [item.name for item in self.attributes]
        return [*names, activity] if activity and activity not in names else names

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def case_of_event(self) -> Ints:
        return np.repeat(np.arange(self.case_count), self.lengths)

    @cached_property
    def positions(self) -> Ints:
        """Each event's index within its case, from 0."""
        return np.arange(self.event_count) - self.offsets[self.case_of_event]

    @cached_property
    def start_times(self) -> Times | None:
        return None if self.times is None else np.fmin.reduceat(self.times, self.offsets[:-1])

    @cached_property
    def end_times(self) -> Times | None:
        return None if self.times is None else np.fmax.reduceat(self.times, self.offsets[:-1])

    def frame(self, level: Level) -> pd.DataFrame:
        return self.case_values if level == "case" else self.event_values

    def with_columns(self, level: Level, columns: Mapping[str, Any]) -> "EventLog":
        frame = self.frame(level).copy(deep=False)
        for name, values in columns.items():  # `assign` cannot take a column called "self"
            frame[name] = values
        changed: dict[str, Any] = {f"{level}_values": frame}
        return replace(self, **changed)

    def keys(self, level: Level) -> "pd.Index[Any]":
        """What names each case or event in every export. A step's time changes when it ends."""
        if level == "case":
            return pd.Index(self.case_ids, name="case")
        keys = pd.DataFrame({"case": self.case_ids[self.case_of_event], "step": self.activities})
        repeats = keys.groupby([self.case_of_event, "step"]).cumcount()
        return pd.MultiIndex.from_frame(keys.assign(repeat=repeats))

    def values(self, attribute: Attribute) -> "pd.Series[Any]":
        """The attribute's column: a row per case or per event, by its level."""
        return (self.case_values if self.per_case(attribute) else self.event_values)[attribute.name]

    def per_case(self, attribute: Attribute) -> bool:
        """A run's case attribute is an event attribute in a later file in which it changes."""
        own = attribute.level == "event" and attribute.name in self.event_values
        return not own and attribute.name in self.case_values

    def visible(self, attribute: Attribute) -> "pd.Series[Any]":
        """The attribute as a prediction after each event may see it: missing until recorded."""
        if not self.per_case(attribute):
            return self.values(attribute)
        rows = self.case_of_event
        if attribute.name in self.known_from:
            rows = np.where(self.positions >= self.known_from[attribute.name][rows], rows, -1)
        blank = self.blanks.get(attribute.name)
        return pd.Series(self.values(attribute).array.take(rows, allow_fill=True, fill_value=blank))

    def latest(self, name: str) -> "pd.Series[Any]":
        """Per case, the last value recorded. All are missing if the log lacks the attribute."""
        if name in self.case_values:
            return self.case_values[name]
        if name not in self.event_values:
            if name in self.field_names:
                return pd.Series(self.activities[self.offsets[1:] - 1])
            return pd.Series(None, index=range(self.case_count), dtype=object)
        values = self.event_values[name]
        if any(item.dated for item in self.attributes if item.name == name):  # it may be cleared
            return self._as_changed(name, values.take(self.offsets[1:] - 1).reset_index(drop=True))
        return values.groupby(self.case_of_event).last()

    def _as_changed(self, name: str, values: "pd.Series[Any]") -> "pd.Series[Any]":
        if self.changes is None:
            return values
        last = self.changes[self.changes["field"] == name].drop_duplicates("case", keep="last")
        ids = pd.Series(self.case_ids)
        return with_texts(values, ids.isin(last["case"]), ids.map(last.set_index("case")["value"]))

    def in_any(self, happens: Flags) -> Flags:
        """Per case, whether `happens` holds for any of its events."""
        return np.asarray(np.logical_or.reduceat(happens, self.offsets[:-1]))

    def first_positions(self, happens: Flags) -> Ints:
        """Per case, the position of its first event for which `happens` holds; else its length."""
        positions = np.where(happens, self.positions, self.lengths[self.case_of_event])
        return np.minimum.reduceat(positions, self.offsets[:-1])

    def events_of(self, cases: Ints, lengths: Ints | None = None) -> Ints:
        """The indices of the events of `cases`; of only their first `lengths`, if given."""
        return spans(self.offsets[cases], self.lengths[cases] if lengths is None else lengths)

    def take(self, cases: Ints, lengths: Ints | None = None) -> "EventLog":
        """The log of `cases`, in that order, each cut to its `lengths` (1 or more) if given."""
        lengths = self.lengths[cases] if lengths is None else lengths
        events, changes = self.events_of(cases, lengths), self.changes
        if changes is not None and self.times is not None:
            cut = lengths < self.lengths[cases]
            ends = self.times[self.offsets[cases] + lengths - 1][cut]
            until = pd.Series(ends).groupby(self.case_ids[cases[cut]]).min()
            changes = changes[
                ~(changes["time"].to_numpy() > until.reindex(changes["case"]).to_numpy())
            ]
        known_from = {name: first[cases] for name, first in self.known_from.items()}
        case_values = self.case_values.take(cases).reset_index(drop=True)
        for name, first in known_from.items():
            case_values[name] = case_values[name].where(first < lengths)
        return replace(
            self,
            case_ids=self.case_ids[cases],
            offsets=np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64),
            activities=self.activities[events],
            case_values=case_values,
            event_values=self.event_values.take(events).reset_index(drop=True),
            known_from=known_from,
            changes=changes,
            **self.arrays_at(events, cases),
        )

    def arrays_at(self, events: Ints | Flags, cases: Ints | slice) -> dict[str, Any]:
        """These rows of the arrays that a log may lack, by the names of their fields."""
        rows = dict.fromkeys(PER_EVENT, events) | dict.fromkeys(PER_CASE, cases)
        arrays = {name: getattr(self, name) for name in rows}
        return {name: array[rows[name]] for name, array in arrays.items() if array is not None}

    def only(self, kept: Flags) -> "EventLog":
        """The log of these events. A case attribute recorded on another shows at the next."""
        before = np.concatenate([[0], np.cumsum(kept)])
        offsets = before[self.offsets]
        firsts = {name: before[self.offsets[:-1] + at] for name, at in self.known_from.items()}
        thinned = replace(
            self,
            offsets=offsets,
            activities=self.activities[kept].remove_unused_categories(),
            **self.arrays_at(kept, slice(None)),
            event_values=self.event_values[kept].reset_index(drop=True),
            known_from={name: first - offsets[:-1] for name, first in firsts.items()},
        )
        return thinned.take(np.flatnonzero(thinned.lengths))

    def without(self, names: Collection[str]) -> "EventLog":
        """The log less all values of these attributes. The schema still lists them."""
        changes, names = self.changes, list(names)
        if changes is not None and names:
            changes = changes[~changes["field"].isin(names)]
        return replace(
            self,
            changes=changes,
            superseded={
                level: rows.drop(columns=names, errors="ignore")
                for level, rows in self.superseded.items()
            },
            case_values=self.case_values.drop(columns=names, errors="ignore"),
            event_values=self.event_values.drop(columns=names, errors="ignore"),
            known_from={name: at for name, at in self.known_from.items() if name not in names},
        )


def with_rows(log: EventLog, level: Level, rows: pd.DataFrame) -> EventLog:
    """The log with the values of `rows` for the cases or events whose `keys` those have."""
    found, columns = rows.index.get_indexer(log.keys(level)), {}
    for name, values in log.frame(level).filter(rows.columns).items():
        given = rows[name].astype(values.dtype).array.take(found, allow_fill=True)
        columns[str(name)] = values.mask(found >= 0, given)
    return log.with_columns(level, columns)


def with_texts(values: "pd.Series[Any]", where: Any, texts: "pd.Series[Any]") -> "pd.Series[Any]":
    """The column with some values replaced by texts of `EventLog.changes`, read as its type."""
    texts = values.astype("str").mask(where, texts)
    if values.dtype == "boolean":
        return texts.map({"True": True, "False": False}).astype("boolean")
    return texts.astype("category" if values.dtype == "category" else values.dtype)


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges `start:start + length`, end to end."""
    shifts = starts - (np.cumsum(lengths) - lengths)
    return np.asarray(np.arange(lengths.sum()) + np.repeat(shifts, lengths))


def sample_of(sizes: Ints | Floats, enough: int, rng: np.random.Generator) -> Ints:
    """Indices in random order, until their `sizes` add up to `enough`."""
    order = rng.permutation(len(sizes))
    return order[np.cumsum(sizes[order]) - sizes[order] < enough]
