"""Every role of a table: as the user named it, as it was in a run's file, or as ranked."""

from dataclasses import dataclass, replace

import numpy as np

from procinv.core.errors import ProcinvError
from procinv.core.names import unprefixed
from procinv.core.notices import notice
from procinv.core.wording import quoted
from procinv.reading.eventlog.case_ids import with_cases
from procinv.reading.eventlog.lifecycle import lifecycle_columns
from procinv.reading.eventlog.roles import clocks, milestones, ranking
from procinv.reading.eventlog.roles.candidates import Candidates, Column, Sample
from procinv.reading.eventlog.roles.ranking import Guess, headed
from procinv.reading.headings import candidates, find
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import RawLog
from procinv.reading.table.roles import named, not_found, record
from procinv.reading.table.time_columns import Shape, shape_of, times_at
from procinv.reading.values.cells import Cells

_MAIN_ROLES = ("case", "activity", "timestamp")
_CLOCK_ROLES = ("timestamp", "start_timestamp")
_ROLES = (*_MAIN_ROLES, "start_timestamp", "order")
_SORTING = ("_sorting", "sorting", ".order")
"""Celonis and bupaR define their counters, and those need not rise with the clock."""


@dataclass(frozen=True)
class Roles:
    """Several columns in one role are joined, as a day and a time of day are."""

    case: list[str]
    activity: list[str]
    timestamp: list[str]
    start_timestamp: list[str]
    order: list[str]
    lifecycle: list[str]
    state_end: list[str]
    spent: set[str]
    """The columns that are no attributes. A start time stays one, as does a guessed counter."""


def find_roles(raw: RawLog, reading: Reading) -> tuple[RawLog, Roles]:
    """The roles, and the log with a row for each event of each case."""
    search = _Search(raw, reading)
    if raw.case_ids is None and not (search.has("activity") or headed("activity", search.free())):
        wide = milestones.unpivoted(raw.events, search.all, search.has("case"), reading)
        if wide is not None:
            return find_roles(wide, reading)
    sample = search.find_case()
    search.find_clock(sample)
    search.find_activity(sample)
    search.refuse_doubts(sample)
    search.find_counter(sample)
    return search.raw, search.result()


class _Search:
    """The roles found so far. Each step narrows the columns that are free for the next."""

    def __init__(self, raw: RawLog, reading: Reading) -> None:
        self.reading, self.own_ids = reading, raw.case_ids is not None
        self._take(raw)
        settled = {"case": [], **raw.roles} if self.own_ids else raw.roles
        known = {role: named(role, self.columns, reading) for role in _ROLES if role not in settled}
        known["state_end"] = find(reading.earlier.state_end or "", self.columns)
        self.guesses = {role: Guess(names) for role, names in (known | settled).items()}
        free = {name: self.columns[name] for name in self.free()}
        self.guesses["lifecycle"] = Guess(lifecycle_columns(free, reading))

    def _take(self, raw: RawLog) -> None:
        self.raw, self.columns = raw, raw.events.columns
        self.all = {name: Column(name, cells, self.reading) for name, cells in self.columns.items()}

    def has(self, *roles: str) -> list[str]:
        return [name for role in roles for name in self.guesses[role].columns]

    def free(self, role: str | None = None) -> Candidates:
        """The columns without a role; of a run's attributes, those headed as this `role`."""
        taken, known = set(self.has(*self.guesses)), self.reading.known
        left = [name for name in self.columns if name not in taken]
        names = [name for name in left if unprefixed(name)[1] not in known]
        if role and not candidates(role, names):
            names += candidates(role, left)
        return {name: self.all[name] for name in names}

    def find_case(self) -> Sample:
        """Where the case is in doubt, the likeliest still tells what to say of the other roles."""
        if not (self.own_ids or self.has("case")):
            free = self.free("case")
            activity = self.has("activity") or headed("activity", free)[:1]
            steps = self.raw.events.joined(activity) if activity else None
            others = {name: column for name, column in free.items() if name not in activity}
            self.guesses["case"] = found = ranking.guess_case(others, steps)
            if not (found.columns or found.rivals):
                lacking = ["case"] if activity else ["case", "activity"]
                raise not_found(lacking, self.columns, self.reading)
            if not found.columns:
                return free[found.rivals[0][0]].sample
        if not self.own_ids:
            self.raw = with_cases(self.raw, self.has("case"), self.reading)
            if self.raw.events.columns is not self.columns:
                self._take(self.raw)
        return Sample.of(self.raw.ids)

    def find_clock(self, sample: Sample) -> None:
        reading, guesses = self.reading, self.guesses
        # A later file keeps the run's clock, or its lack of one, whatever columns are new.
        timeless = reading.remembered("activity") and not reading.remembered("timestamp")
        recalled = (timeless or self.has("timestamp")) and not reading.given("timestamp")
        if recalled or "timestamp" in self.raw.roles:
            return
        own = {name: self.all[name] for name in self.has(*_CLOCK_ROLES)}
        timed = clocks.clocks_in(self.free() | own, sample)
        for role in filter(self.has, _CLOCK_ROLES):  # a named day gets its time of day
            pairs = [clock for clock in timed if set(self.has(role)) < set(clock.names)]
            pair = pairs[0].names if len(pairs) == 1 else clocks.guess_clock(pairs).columns
            guesses[role] = Guess(pair or self.has(role))
        start = self.has("start_timestamp")
        states = None if start or reading.like else clocks.states_among(timed, self.free(), sample)
        if states and self.has("timestamp") in ([], states[0]):
            reason = f"Each row is a state, entered then and left at {quoted(states[1])}."
            guesses["timestamp"] = Guess(states[0], reason)
            guesses["state_end"] = Guess(states[1])
            reading.guesses.state_end = ",".join(states[1])
            return
        if not self.has("timestamp"):
            found = clocks.guess_clock([clock for clock in timed if clock.names != start])
            if not found.columns and (reading.options.keep_order or not found.rivals):
                found = Guess(start, "Steps begin then, and no column says when they end.")
            guesses["timestamp"] = found
        if self.has("timestamp") and not start:
            if reading.like:  # the start is one of the run's attributes, and so is not free
                timed = [one for one in clocks.clocks_in(self.all, sample) if one.says_start]
            guesses["start_timestamp"] = clocks.guess_start(timed, self.has("timestamp"))
        if not guesses["timestamp"].rivals:
            self._warn_of_clock(sample)

    def _warn_of_clock(self, sample: Sample) -> None:
        """Where the log has no clock, one of days only, or one that stands still."""
        clock = [self.all[name] for name in self.has("timestamp")]
        steady = sample.ample and not any(sample.varies(column.cells) for column in clock)
        if clock and steady and self.guesses["timestamp"].reason:
            self.reading.note(
                f"'{clock[0].name}' never changes within a case. If it tells when the case ended, "
                f"head it 'case:{clock[0].name}', so that it is not taken for the events' time."
            )
        days = [column.shape is Shape.DAY or column.counts_days for column in clock] == [True]
        free = self.free() if days or not clock else {}
        if unused := [name for name in free if clocks.resembles_a_clock(free[name], sample, days)]:
            fix = {"timestamp": ",".join([*self.has("timestamp"), unused[0]])}
            lack = "days only" if days else "no times"
            changing = any(sample.varies(free[name].cells) for name in unused)
            kind = "unused-times" if changing else "dates-of-cases"
            self.reading.warn(notice(kind, fix, lack=lack, names=unused))

    def find_activity(self, sample: Sample) -> None:
        if self.has("activity"):
            return
        free, classifier = self.free("activity"), list(self.raw.classifier)
        own = [free[name].distinct for name in candidates("activity", free) if "concept" in name]
        if classifier and max(own, default=0) <= 1 and set(classifier) <= set(self.columns):
            keys = [name for name in classifier if name not in self.has("lifecycle")]
            if keys and self.raw.events.joined(keys).filled.all():
                self.guesses["activity"] = Guess(keys, "The log's classifier says so.")
                return
        case, clock = (self.guesses[role] for role in ("case", "timestamp"))
        if names := next(filter(None, [clock.columns, *map(list, clock.rivals)]), None):
            sample = sample.by(times_at(sample.rows, names, self.columns, self.reading))
        if case.rivals and not case.columns:
            free.pop(case.rivals[0][0], None)
        self.guesses["activity"] = found = ranking.guess_activity(free, sample)
        if case.columns and not any(free[name].is_numbered for name in found.columns):
            # An activity in words is no rival of the case.
            rivals = [names for names in case.rivals if list(names) != found.columns]
            self.guesses["case"] = replace(case, rivals=rivals)

    def refuse_doubts(self, sample: Sample) -> None:
        guesses = {role: self.guesses[role] for role in _MAIN_ROLES}
        of_case, of_activity = (set(guesses[role].rivals) for role in ("case", "activity"))
        if not sample.ample and of_case - of_activity and of_activity - of_case:
            # Each choice leans on the other, and so few rows bear out neither.
            for role in ("case", "activity"):
                winner = [tuple(self.has(role))] if self.has(role) else []
                guesses[role] = Guess(rivals=winner + guesses[role].rivals)
        guessed = {role: one.columns for role, one in guesses.items() if one.reason and one.columns}
        case, activity, clock = (guessed.get(role, []) for role in _MAIN_ROLES)
        # What was taken for the heading is an event if it has a time or an activity.
        shapes = {shape_of(Cells.of_values([name]), self.reading) for name in clock}
        is_event = shapes & {Shape.MOMENT, Shape.DAY, Shape.COUNT} or any(
            self.columns[name].texts.index(name).as_py() >= 0 for name in activity
        )
        if is_event and not (candidates("case", case) or candidates("activity", activity)):
            raise not_found(["case", "activity"], self.columns, self.reading)
        open_roles = [role for role, guess in guesses.items() if guess.rivals and not guess.columns]
        if not self.has("activity") and "activity" not in open_roles:
            raise not_found([*open_roles[:1], "activity"], self.columns, self.reading)
        if not open_roles:
            return
        choices = [
            f"For the {role}, choose from {quoted(guesses[role].rival_names, 12)} with --{role}."
            for role in open_roles
        ]
        choices += [f"--{role} seems to be {quoted(guessed[role])}." for role in guessed]
        doubt = f"The values of {self.reading.source} do not show which column is which."
        raise ProcinvError(" ".join([doubt, *choices]))

    def find_counter(self, sample: Sample) -> None:
        reading, clock = self.reading, self.has("timestamp")
        if self.has("order") or "order" in self.raw.roles:
            return
        if sorting := [name for name in self.columns if name.lower() in _SORTING]:
            self.guesses["order"] = Guess(sorting[:1], "Its heading says so.")
        elif not (reading.like or self.own_ids or reading.options.keep_order):
            times = times_at(sample.rows, clock, self.columns, reading).astype(np.int64)
            self.guesses["order"] = ranking.guess_counter(self.free(), sample, times)

    def result(self) -> Roles:
        reading = self.reading
        for role in (role for role in _ROLES if role not in self.raw.roles):
            guess, shown = self.guesses[role], self.columns if role in _MAIN_ROLES else None
            record(role, guess.columns, reading, guess.reason, shown)
            if rivals := guess.rival_names:
                figures = {"role": role, "columns": guess.columns, "rivals": rivals}
                reading.warn(notice("rival-column", {role: rivals[0]}, **figures))
        found = {role: self.has(role) for role in self.guesses}
        if found["start_timestamp"] == found["timestamp"]:
            found["start_timestamp"] = []
        told = reading.told("order")
        spent = {name for name in found["order"] if told or name.lower() in _SORTING}
        spent.update(self.has(*_MAIN_ROLES, "lifecycle", "state_end"))
        return Roles(**found, spent=spent & set(self.columns))
