"""The columns that may tell when events happened, and how their times relate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from procinv.core.log import Times
from procinv.core.names import unprefixed
from procinv.reading.eventlog.roles.candidates import Profiles, times_at
from procinv.reading.eventlog.roles.sample import Sample
from procinv.reading.reading import Reading
from procinv.reading.table.headings import UNNAMED, hints_at, may_end_a_case, rank
from procinv.reading.table.time_columns import Shape, days_of_times, some_texts
from procinv.reading.values.cells import matching
from procinv.reading.values.column_signs import names_a_quantity
from procinv.reading.values.numbers import parse_numbers

_DAY = np.timedelta64(1, "D")
_DECADE = 3_650
NEARLY_ALL = 0.98
_MOST = 0.8


@dataclass(frozen=True, eq=False)
class Clock:
    """A column that may tell when events happened, or a day with its time of day."""

    columns: list[str]
    free: Profiles
    sample: Sample
    reading: Reading
    inherited: tuple[int, ...] = (UNNAMED,)
    """The rank of a column that has only its days."""

    @cached_property
    def times(self) -> Times:
        cells = {name: self.free[name].cells for name in self.columns}
        return times_at(self.sample.rows, self.columns, cells, self.reading)

    @cached_property
    def varies(self) -> bool:
        return any(self.sample.varies(self.free[name].cells) for name in self.columns)

    @property
    def name(self) -> str:
        """As `--timestamp` takes it."""
        return ",".join(self.columns)

    @property
    def shape(self) -> Shape:
        return Shape.MOMENT if self.columns[1:] else self.free[self.columns[0]].shape

    @property
    def usual(self) -> bool:
        return bool(self.sample.cells(self.free[self.columns[0]].cells).filled.mean() > 0.5)

    @property
    def says_start(self) -> bool:
        return any(rank("start", name) < UNNAMED for name in self.columns)

    @property
    def says_end(self) -> bool:
        return any(map(may_end_a_case, self.columns))

    @property
    def rank(self) -> tuple[int, ...]:
        """How surely the headings name the time of an event; the lower, the surer."""
        own = (UNNAMED,) if self.says_start else [rank("timestamp", it) for it in self.columns]
        return min(tuple(sorted(own)), self.inherited)

    @property
    def headed(self) -> bool:
        return self.rank[0] < UNNAMED or self.says_start

    def refines(self, day: "Clock") -> bool:
        """Whether the other has only the days of these times."""
        if (
            day.shape is not Shape.DAY
            or self.shape is Shape.DAY
            or (day.says_end and self.says_start)
        ):
            return False
        later = (self.times - day.times)[~np.isnat(day.times)]
        return bool(len(later) and ((later >= 0 * _DAY) & (later < _DAY)).mean() >= _MOST)

    def starts(self, other: "Clock") -> bool:
        """Whether its steps end at the other's times, which is mostly before the next begins."""
        lasting = (other.times - self.times) / _DAY
        # Longer ones pass midnight, where one day serves both, or end in a placeholder.
        lasting = lasting[abs(lasting) < (0.5 if self.columns[0] == other.columns[0] else _DECADE)]
        if not (self.varies and (lasting > 0).any() and (lasting >= 0).mean() >= NEARLY_ALL):
            return False
        order = np.lexsort([self.times, self.sample.cases])
        overlap = (other.times[order][:-1] - self.times[order][1:])[self.sample.steps] / _DAY
        overlaps = (overlap > 0) & (overlap < _DECADE)
        return bool(overlaps.mean() <= 0.5)


def clocks_in(free: Profiles, sample: Sample, reading: Reading) -> list[Clock]:
    """Every column that parses as times, or whose heading says that it should."""
    free = {name: it for name, it in free.items() if unprefixed(name)[0] != "case"}
    shapes = {name: it.shape for name, it in free.items()}
    pairs = days_of_times({name: it.cells for name, it in free.items()}, shapes)
    found = [
        Clock([day, time], free, sample, reading)
        for time, day in pairs.items()
        if hints_at("time of day", time) or sample.varies(free[time].cells) or not sample.telling
    ]
    paired = {name for clock in found for name in clock.columns}
    for name, column in free.items():
        clock = Clock([name], free, sample, reading)
        if name not in paired and (column.shape in (Shape.MOMENT, Shape.DAY) or _may_be(clock)):
            found.append(clock)
    return sorted(found, key=lambda it: list(free).index(it.columns[-1]))


def _may_be(clock: Clock) -> bool:
    """Whether a column that is not plainly one of dates deserves a look."""
    name = clock.columns[0]
    texts = some_texts(clock.free[name].cells)
    if clock.headed:  # though a sign-off such as `Completed: yes` has a time's heading too
        return bool(len(texts) and ("time" in name.lower() or matching(texts, r".*\d.*").any()))
    if clock.shape is not Shape.COUNT or hints_at("duration", name) or names_a_quantity(name):
        return False
    if hints_at("timestamp", name):
        return True
    # Ids run on by ones, and amounts have neither ten digits nor many decimals.
    span = np.ptp(parse_numbers(texts, ".").values)
    if matching(texts, r"\d{9,}([.,]\d+)?").all():
        return clock.varies and bool(span > 4 * clock.free[name].distinct)
    return clock.varies and bool(matching(texts, r".*[.,]\d{4,}").any())
