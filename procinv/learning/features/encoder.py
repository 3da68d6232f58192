"""Examples as arrays for any learner, by codings fitted on training cases."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples, WordVectors
from procinv.core.hindsight import Hindsight
from procinv.core.log import Attribute, EventLog, Floats, Ints
from procinv.core.options.reading import DataKind
from procinv.core.point_in_time import log_as_of
from procinv.learning.features.coding import NO_ROW, RAMPS, CategoryCoding, NumberCoding, Scaling
from procinv.learning.features.columns import CALENDAR, Column, attribute_column, sequence_columns
from procinv.learning.features.words import Bags, common_words, vectors_to_keep

SEQUENCE = 0
"""The sequence is feature 0, however many columns tell it; attribute `i` is feature `i + 1`."""


@dataclass(frozen=True)
class Input:
    """One column, with the one coding that fits it."""

    name: str
    feature: int
    category: CategoryCoding | None = None
    number: NumberCoding | None = None

    @property
    def picked_rows(self) -> int:
        return sum(coding.size for coding in (self.category, self.number) if coding)

    @property
    def ramps(self) -> int:
        return RAMPS if self.number and self.number.knots else 0

    @property
    def rows(self) -> int:
        return self.picked_rows + self.ramps


@dataclass(frozen=True)
class Slots:
    """Encoded columns, with a line for each case or for each event."""

    rows: NDArray[np.int32]
    """The first layer's rows that each line picks; `NO_ROW` picks none."""
    row_inputs: Ints
    places: NDArray[np.float32]
    place_inputs: Ints

    def without(self, inputs: Collection[int]) -> "Slots":
        rows, places = (
            np.array([item not in inputs for item in held.tolist()], dtype=bool)
            for held in (self.row_inputs, self.place_inputs)
        )
        return Slots(
            self.rows if rows.all() else self.rows.compress(rows, axis=1),
            self.row_inputs[rows],
            self.places if places.all() else self.places.compress(places, axis=1),
            self.place_inputs[places],
        )


@dataclass(frozen=True)
class Features:
    """What may be known at each event of `log`."""

    encoder: "Encoder"
    log: EventLog
    cases: Slots
    events: Slots
    activities: Ints
    """Per event, the place of its activity among those of training; -1 for any other."""
    channels: NDArray[np.float32] | None = None
    """Per case: a mean word vector, or a window of readings."""
    bags: Bags | None = None

    def without(self, inputs: Collection[int]) -> "Features":
        """With these of the encoder's inputs hidden."""
        if not inputs:
            return self
        return replace(self, cases=self.cases.without(inputs), events=self.events.without(inputs))


@dataclass(frozen=True)
class Encoder:
    """The first layer's rows are laid out as: words or channels, then each input's in turn."""

    kind: DataKind
    attributes: tuple[Attribute, ...]
    inputs: tuple[Input, ...]
    times: bool
    words: tuple[str, ...] = ()
    scaling: Scaling | None = None
    known_after: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Attributes that are hidden until one of these activities has happened."""

    @cached_property
    def content_rows(self) -> int:
        return len(self.scaling.mean if self.scaling else self.words)

    @cached_property
    def feature_of_input(self) -> Ints:
        return np.array([item.feature for item in self.inputs], dtype=np.int64)

    @cached_property
    def first_rows(self) -> Ints:
        """Where each input's rows start, and where the last one's end."""
        return np.cumsum([self.content_rows, *(item.rows for item in self.inputs)])

    @cached_property
    def feature_of_row(self) -> Ints:
        features = np.append(SEQUENCE, self.feature_of_input)
        return np.repeat(features, np.diff(self.first_rows, prepend=0))

    @cached_property
    def calendar(self) -> set[int]:
        """The input that tells the event's date, if there is one."""
        named = enumerate((item.feature, item.name) for item in self.inputs)
        return {index for index, key in named if key == (SEQUENCE, CALENDAR)}

    @cached_property
    def varying(self) -> tuple[Attribute, ...]:
        """The attributes that have weights. The others never varied, or never repeated a value."""
        features = {item.feature for item in self.inputs if item.rows}
        return tuple(item for i, item in enumerate(self.attributes, start=1) if i in features)

    @cached_property
    def _unvarying(self) -> set[Attribute]:
        return set(self.attributes) - set(self.varying)

    @cached_property
    def _row_of_word(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def features(self, names: Collection[str]) -> list[int]:
        return [i for i, item in enumerate(self.attributes, start=1) if item.name in names]

    def inputs_of(self, names: Collection[str]) -> set[int]:
        """The inputs that tell these attributes."""
        features = set(self.features(names))
        return {index for index, item in enumerate(self.inputs) if item.feature in features}

    def encode(self, examples: Examples, vectors: Floats | None = None) -> Features:
        """An attribute that `examples` lack is read as having no value."""
        log = hidden_until_known(examples.log, self.known_after)
        columns = _columns(self.kind, log, self.attributes, self.times, skipped=self._unvarying)
        cases = self._slots(columns, True, log.case_count)
        events = self._slots(columns, False, log.event_count)
        coding = (self.inputs[0].category if self.kind == "log" else None) or CategoryCoding(())
        features = Features(self, log, cases, events, coding.rows(log.activities).astype(np.int64))
        channels = examples.windows
        if examples.texts is not None:
            bags = Bags.of(examples.texts, self._row_of_word)
            if vectors is None:
                return replace(features, bags=bags)
            channels = bags.means(vectors)
        if channels is None or self.scaling is None:
            return features
        if channels.shape[-1] != self.content_rows:
            raise ProcinvError(
                f"These windows have {channels.shape[-1]} channels, and the run was trained on "
                f"{self.content_rows}. Give the same channels, in the same order."
            )
        return replace(features, channels=self.scaling.apply(channels))

    def _slots(self, columns: dict[tuple[int, str], Column], per_case: bool, lines: int) -> Slots:
        rows, row_inputs, places, place_inputs = [], [], [], []
        for index, item in enumerate(self.inputs):
            column = columns.get((item.feature, item.name))
            if not item.rows or per_case != (column is None or column.per_case):
                continue
            column = column or _no_values(item, lines)
            if isinstance(column.values, pd.Categorical):
                assert item.category
                picked = item.category.rows(column.values)
            else:
                assert item.number
                picked = item.number.rows(column.values)
                places.append(item.number.place(column.values))
                place_inputs.append(index)
            if item.picked_rows:
                rows.append(
                    np.where(picked == NO_ROW, picked, picked + int(self.first_rows[index]))
                )
                row_inputs.append(index)
        return Slots(
            np.stack(rows, axis=1) if rows else np.empty((lines, 0), np.int32),
            np.array(row_inputs, dtype=np.int64),
            np.stack(places, axis=1) if places else np.empty((lines, 0), np.float32),
            np.array(place_inputs, dtype=np.int64),
        )


def fit_encoder(
    examples: Examples,
    attributes: Sequence[Attribute],
    times: bool,
    vectors: WordVectors | None = None,
    known_after: Mapping[str, tuple[str, ...]] = {},
) -> tuple[Encoder, Floats | None]:
    """The encoder for these training examples, and the word vectors that go with it."""
    log = hidden_until_known(examples.log, known_after)
    times = times and log.times is not None
    inputs = tuple(
        _fit_input(feature, name, column, log)
        for (feature, name), column in _columns(examples.kind, log, attributes, times).items()
    )
    encoder = Encoder(
        examples.kind, tuple(attributes), inputs, times, known_after=dict(known_after)
    )
    if examples.windows is not None:
        return replace(encoder, scaling=Scaling.fit(examples.windows)), None
    if examples.texts is None:
        return encoder, None
    texts = examples.texts.tolist()
    if vectors is None:
        return replace(encoder, words=common_words(texts)), None
    kept = vectors_to_keep(vectors, texts)
    encoder = replace(encoder, words=kept.words)
    means = Bags.of(texts, encoder._row_of_word).means(kept.matrix)
    return replace(encoder, scaling=Scaling.fit(means)), kept.matrix


def hidden_until_known(log: EventLog, known_after: Mapping[str, tuple[str, ...]]) -> EventLog:
    """The log as a model sees it: each of these attributes is blank until one of its steps."""
    found = {name: Hindsight(certain=True, steps=steps) for name, steps in known_after.items()}
    return log_as_of(log, written=found)


def _columns(
    kind: DataKind,
    log: EventLog,
    attributes: Sequence[Attribute],
    times: bool,
    skipped: Collection[Attribute] = (),
) -> dict[tuple[int, str], Column]:
    sequence = sequence_columns(log, times) if kind == "log" else {}
    columns = {(SEQUENCE, name): column for name, column in sequence.items()}
    present = {(item.name, item.kind) for item in log.attributes}  # at whichever level
    for feature, attribute in enumerate(attributes, start=1):
        if (attribute.name, attribute.kind) in present and attribute not in skipped:
            columns[feature, attribute.name] = attribute_column(log, attribute, times)
    return columns


def _fit_input(feature: int, name: str, column: Column, log: EventLog) -> Input:
    if not isinstance(column.values, pd.Categorical):
        return Input(name, feature, number=NumberCoding.fit(column.values))
    cases = np.arange(log.case_count) if column.per_case else log.case_of_event
    if feature == SEQUENCE:
        return Input(name, feature, CategoryCoding.fit(column.values, cases, fewest=1))
    return Input(name, feature, replace(CategoryCoding.fit(column.values, cases), respells=True))


def _no_values(item: Input, lines: int) -> Column:
    return Column(np.full(lines, np.nan) if item.number else pd.Categorical([None] * lines))
