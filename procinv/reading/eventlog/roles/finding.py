"""Every role of a table: as the user named it, as it was in a run's file, or as guessed."""

from dataclasses import dataclass, field
from functools import cached_property

from procinv.reading.eventlog.case_ids import identified, ids_in, with_cases
from procinv.reading.eventlog.lifecycle import lifecycle_columns
from procinv.reading.eventlog.roles import milestones
from procinv.reading.eventlog.roles.activity import guess_activity, is_a_key
from procinv.reading.eventlog.roles.candidates import Guess, Profile, Profiles, headed_as, times_at
from procinv.reading.eventlog.roles.case import guess_case
from procinv.reading.eventlog.roles.clock import (
    ONLY_STARTS,
    guess_clock,
    guess_start,
    with_time_of_day,
)
from procinv.reading.eventlog.roles.clock_candidates import Clock, clocks_in
from procinv.reading.eventlog.roles.counter import SORTING, guess_counter, guess_sequence
from procinv.reading.eventlog.roles.doubts import (
    refuse_doubts,
    warn_of_rivals,
    warn_of_unused_times,
)
from procinv.reading.eventlog.roles.sample import Sample
from procinv.reading.reading import Reading
from procinv.reading.table.headings import candidates, find
from procinv.reading.table.parsed import RawLog
from procinv.reading.table.roles import named, no_attributes, not_found, record
from procinv.reading.values.cells import joined

_MAIN_ROLES = ("case", "activity", "timestamp")
_CLOCK_ROLES = ("timestamp", "start_timestamp")
_ROLES = (*_MAIN_ROLES, "start_timestamp", "order")


@dataclass(frozen=True)
class Roles:
    """Several columns in one role are joined, as a day and a time of day are."""

    case: list[str]
    activity: list[str]
    timestamp: list[str]
    start_timestamp: list[str] = field(default_factory=list)
    order: list[str] = field(default_factory=list)
    lifecycle: list[str] = field(default_factory=list)
    spent: set[str] = field(default_factory=set)
    """The columns that are no attributes. A start time stays one, as does a guessed counter."""


def find_roles(raw: RawLog, reading: Reading) -> tuple[RawLog, Roles]:
    """The roles, and the log with a row for each event of each case."""
    search = _Search(raw, reading)
    if (wide := search.as_milestones()) is not None:
        return wide
    search.find_case()
    search.find_clock()
    search.find_activity()
    refuse_doubts({it: search.guesses[it] for it in _MAIN_ROLES}, search.columns, reading)
    search.find_counter()
    return search.result()


class _Search:
    """The roles found so far. Each step narrows the columns that are free for the next."""

    def __init__(self, raw: RawLog, reading: Reading) -> None:
        self.raw, self.reading = raw, reading
        self.columns = raw.events.columns
        self.profiles = {name: Profile(cells, reading) for name, cells in self.columns.items()}
        self.guesses = {
            role: Guess(
                raw.roles[role] if role in raw.roles else named(role, self.columns, reading)
            )
            for role in _ROLES
        }
        self.own_ids = raw.case_ids is not None
        if self.own_ids:
            self.guesses["case"] = Guess()
        self.lifecycle: list[str] = []
        self.lifecycle = lifecycle_columns({it: self.columns[it] for it in self.free()}, reading)

    def has(self, role: str) -> list[str]:
        return self.guesses[role].columns

    def free(self, attributes: bool = False) -> Profiles:
        """The columns without a role; with those that a run knows as `attributes`, if asked."""
        taken = {*self.lifecycle, *(name for role in _ROLES for name in self.has(role))}
        names = self.columns if attributes else no_attributes(self.columns, self.reading)
        return {name: self.profiles[name] for name in names if name not in taken}

    def free_for(self, role: str) -> Profiles:
        """An attribute of a run is its last resort, and only by its heading."""
        free, everything = self.free(), self.free(attributes=True)
        if candidates(role, free):
            return free
        return free | {name: everything[name] for name in candidates(role, everything)}

    def as_milestones(self) -> tuple[RawLog, Roles] | None:
        reading, table = self.reading, self.raw.events
        if self.own_ids or self.has("activity") or headed_as("activity", self.free()):
            return None
        free = {it: own for it, own in self.profiles.items() if it not in self.has("case")}
        if not (steps := milestones.milestones_in(free, reading)):
            return None
        if not (case := self._case_of_rows(free, steps)).columns:
            return None
        record("case", case.columns, reading, case.reason)
        table = identified(case.columns, table, reading)
        both = [milestones.STEP], [milestones.TIME]
        roles = Roles(case.columns, *both, spent={milestones.STEP, milestones.TIME})
        return milestones.as_events(table, case.columns, steps, reading), roles

    def _case_of_rows(self, free: Profiles, steps: milestones.Steps) -> Guess:
        """The column of ids, if each row is a case of its own."""
        case = self.guesses["case"]
        if not case.columns and (headed := candidates("case", self.free())):
            case = Guess(headed[:1], "Its heading says so, and it has another value in every row.")
        if case.columns:
            ids = ids_in(case.columns, self.raw.events, self.reading)
            unique = len(ids.texts) == ids.filled.sum()
            return case if unique or self.reading.earlier.milestones else Guess()
        return milestones.guess_key(free, steps, self.reading)

    def find_case(self) -> None:
        if not self.own_ids and not self.has("case"):
            free = self.free_for("case")
            activity = self.has("activity") or [
                name for name in headed_as("activity", free)[:1] if not is_a_key(free[name])
            ]
            others = {name: it for name, it in free.items() if name not in activity}
            steps = joined([self.columns[name] for name in activity], "+") if activity else None
            found = guess_case(others, steps, self.reading)
            if not found.columns and activity and not self.has("activity"):
                anew = guess_case(others, None, self.reading)  # the heading may mislead
                found = anew if anew.columns and others[anew.columns[0]].sample.telling else found
            self.guesses["case"] = found
        if self.has("case"):
            self.raw = with_cases(self.raw, self.has("case"), self.reading)
            if self.raw.events.columns is not self.columns:
                self.columns = self.raw.events.columns
                self.profiles = {it: Profile(self.columns[it], self.reading) for it in self.columns}
        elif not self.own_ids and not self.guesses["case"].rivals:
            known = self.has("activity") or headed_as("activity", self.free())
            raise not_found(["case"] if known else ["case", "activity"], self.columns, self.reading)

    @cached_property
    def sample(self) -> Sample:
        """Where the case is in doubt, the likeliest still tells what to say of the other roles."""
        ids = self.raw.case_ids
        return Sample.of(self.columns[self.guesses["case"].rivals[0]] if ids is None else ids)

    def find_clock(self) -> None:
        reading, guesses = self.reading, self.guesses
        if "timestamp" in self.raw.roles or self._recall_clock():
            return
        clocks = self._clocks()
        for role in _CLOCK_ROLES:
            if len(self.has(role)) == 1:
                guesses[role] = Guess(with_time_of_day(self.has(role)[0], clocks, reading))
        start, warned = self.has("start_timestamp"), len(reading.warnings)
        if not self.has("timestamp"):
            found = guess_clock([it for it in clocks if it.columns != start], reading)
            if not found.columns and (reading.options.keep_order or not found.rivals):
                found = Guess(start, ONLY_STARTS)
            guesses["timestamp"] = found
        if self.has("timestamp") and not start:
            if reading.like:  # a start is one of the run's attributes
                clocks = [it for it in self._clocks(attributes=True) if it.says_start]
            guesses["start_timestamp"] = guess_start(clocks, self.has("timestamp"), reading)
        if len(reading.warnings) == warned and not guesses["timestamp"].rivals:
            clock = {name: self.profiles[name] for name in self.has("timestamp")}
            warn_of_unused_times(clock, self.free(), self.sample, reading)

    def _recall_clock(self) -> bool:
        """Whether the file has the columns of a run's clock, each day with its time of day."""
        earlier = self.reading.earlier
        if any(map(self.reading.given, _CLOCK_ROLES)):
            return False
        if earlier.first_rules and (self.free() or candidates("start", self.columns)):
            return False  # format 1 kept neither a start nor the partner of a named day
        found = [find(getattr(earlier.options, it) or "", self.columns) for it in _CLOCK_ROLES]
        if found[0]:
            self.guesses |= dict(zip(_CLOCK_ROLES, map(Guess, found), strict=True))
        return bool(found[0])

    def _clocks(self, attributes: bool = False) -> list[Clock]:
        free = {*self.free(attributes), *(name for it in _CLOCK_ROLES for name in self.has(it))}
        profiles = {name: it for name, it in self.profiles.items() if name in free}
        return clocks_in(profiles, self.sample, self.reading)

    def find_activity(self) -> None:
        if self.has("activity"):
            return
        free, classifier = self.free_for("activity"), list(self.raw.classifier)
        own = [free[name].distinct for name in candidates("activity", free) if "concept" in name]
        if classifier and max(own, default=0) <= 1 and set(classifier) <= set(self.columns):
            keys = [name for name in classifier if name not in self.lifecycle]
            if keys and joined([self.columns[it] for it in keys], "+").filled.all():
                self.guesses["activity"] = Guess(keys, "The log's classifier says so.")
                return
        sample, clock = self.sample, self.guesses["timestamp"]
        if names := clock.columns or find("".join(clock.rivals[:1]), self.columns):
            sample = sample.by(times_at(sample.rows, names, self.columns, self.reading))
        if not self.has("case"):
            free = {it: free[it] for it in free if it not in self.guesses["case"].rivals[:1]}
        self.guesses["activity"] = guess_activity(free, sample)

    def find_counter(self) -> None:
        reading, everything = self.reading, self.free(attributes=True)
        if self.has("order") or "order" in self.raw.roles:
            return
        if sorting := [name for name in everything if name.lower() in SORTING]:
            self.guesses["order"] = Guess(sorting[:1], "Its heading says so.")
        elif not (reading.like or self.own_ids or reading.options.keep_order):
            if clock := self.has("timestamp"):
                times = times_at(self.sample.rows, clock, self.columns, reading)
                self.guesses["order"] = guess_counter(self.free(), self.sample, times)
            else:
                self.guesses["order"] = guess_sequence(self.free(), self.sample)

    def result(self) -> tuple[RawLog, Roles]:
        reading = self.reading
        for role, guess in self.guesses.items():
            if role not in self.raw.roles:
                record(role, guess.columns, reading, guess.reason)
            warn_of_rivals(role, guess, reading)
        told = reading.given("order") or (reading.like and reading.like.options.order)
        order = [name for name in self.has("order") if told or name.lower() in SORTING]
        spent = {*order, *self.lifecycle, *(name for it in _MAIN_ROLES for name in self.has(it))}
        found = {role: self.has(role) for role in _ROLES}
        if found["start_timestamp"] == found["timestamp"]:
            found["start_timestamp"] = []
        return self.raw, Roles(**found, lifecycle=self.lifecycle, spent=spent)
