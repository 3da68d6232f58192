"""The clock: the finest column of times that changes within cases, and the steps' starts."""

from collections.abc import Callable
from dataclasses import replace

from procinv.core.wording import quoted
from procinv.reading.eventlog.roles.candidates import Guess
from procinv.reading.eventlog.roles.clock_candidates import NEARLY_ALL, Clock
from procinv.reading.eventlog.roles.sample import rises_and_falls
from procinv.reading.reading import Reading
from procinv.reading.table.headings import UNNAMED, hints_at
from procinv.reading.table.time_columns import Shape
from procinv.reading.values.numbers import numbers_of

_FINEST = "It is the finest time that changes within cases."
ONLY_STARTS = "Steps begin then, and no column says when they end."
_DATED = (Shape.MOMENT, Shape.DAY, Shape.COUNT)
_PLAIN = (Shape.TIME_OF_DAY, Shape.NUMBER, Shape.DIGITS)


def guess_clock(clocks: list[Clock], reading: Reading) -> Guess:
    """One of `clocks`; none if they all tell of whole cases."""
    pool = _changing(clocks)
    if not pool:
        return _of_steady(clocks, reading)
    pool = _only(pool, lambda it: it.headed or it.usual)
    pool = _without_copies(pool)
    if len(pool) == 1:
        why = "Its heading says so." if pool[0].headed else _FINEST
        return Guess(pool[0].columns, why, _passed_over(pool[0], clocks))
    ends = [it for it in pool if any(other.starts(it) for other in pool if other is not it)]
    if any(it.rank[0] < UNNAMED for it in pool):
        pool = _only([it for it in pool if it.rank[0] < UNNAMED], lambda it: it.usual)
        pool = _only(pool, lambda it: it.rank == min(other.rank for other in pool))
        pool = _only(pool, lambda it: it in ends)
        return _decided(pool, "Of the times that change within cases, its heading says so.")
    if len(ends) == 1:
        return Guess(ends[0].columns, "Steps end then, and begin at the time of another column.")
    if starts := [it for it in pool if it.says_start]:
        return _decided(starts, ONLY_STARTS)
    return _by_values(pool)


def _changing(clocks: list[Clock]) -> list[Clock]:
    """Those that change within cases. Numbers count only where no date is finer or surer."""
    pool = [it for it in clocks if it.varies]
    dates = [it for it in pool if it.shape in (Shape.MOMENT, Shape.DAY)]
    if dates:
        days = [it for it in dates if it.shape is Shape.DAY]
        pool = [it for it in pool if it in dates or _stands_beside_dates(it, days)]
    elif any(it.shape in _DATED and it.headed and not it.says_end for it in clocks):
        pool = [it for it in pool if it.shape not in _PLAIN or _rises(it)]
    else:
        pool = _only(pool, lambda it: it.shape not in _PLAIN or _rises(it))
    if pool and not any(it.headed or it.shape is not Shape.DAY or it.sample.telling for it in pool):
        # A few cases may each have taken under a day.
        days = [it for it in clocks if it.shape is Shape.DAY]
        return [it for it in days if it.headed and not it.says_end] or pool
    return pool


def _stands_beside_dates(clock: Clock, days: list[Clock]) -> bool:
    if clock.shape is Shape.COUNT:
        named = clock.headed or hints_at("timestamp", clock.columns[0])
        return named or any(clock.refines(day) for day in days)
    return clock.shape is Shape.OTHER or _rises(clock)


def _rises(clock: Clock) -> bool:
    """Whether plain numbers count time, and not how long steps took."""
    numbers = numbers_of(clock.sample.cells(clock.free[clock.columns[0]].cells))
    rises, falls = rises_and_falls(numbers, clock.sample.cases)
    return clock.sample.telling and rises > 0 and falls <= (1 - NEARLY_ALL) * rises


def _without_copies(pool: list[Clock]) -> list[Clock]:
    """Less those that repeat another's times, or only their days."""
    kept: list[Clock] = []
    for clock in sorted(pool, key=lambda it: it.rank):
        if any(other.refines(clock) for other in pool):
            continue
        if not any((clock.times == it.times).all() for it in kept):
            days = [it.rank for it in pool if clock.refines(it) and not clock.says_start]
            kept.append(replace(clock, inherited=min(days)) if days else clock)
    return kept


def _by_values(pool: list[Clock]) -> Guess:
    """The one in whose order the file is, or else the only one that has more than days."""
    moves = [rises_and_falls(it.times, it.sample.cases) for it in pool]
    ordered = [
        clock
        for clock, (rises, falls) in zip(pool, moves, strict=True)
        if clock.sample.telling and max(rises, falls) >= NEARLY_ALL * (rises + falls)
    ]
    best = [it for it in ordered or pool if it.shape is not Shape.DAY]
    if not any(it.shape is not Shape.DAY for it in pool):
        best = ordered
    if len(best) != 1:
        return Guess(rivals=[it.name for it in pool])
    why = "The rows of each case are in its order" if ordered else "It is the finest of the times"
    return Guess(best[0].columns, f"{why}.", [it.name for it in pool if it not in best])


def _passed_over(chosen: Clock, clocks: list[Clock]) -> list[str]:
    """Times with a heading that lost to one without, because they stand still within cases."""
    lost = [it for it in clocks if it.rank[0] < UNNAMED and not it.varies and not it.says_end]
    return [it.columns[0] for it in lost if not chosen.headed and not chosen.refines(it)]


def _of_steady(clocks: list[Clock], reading: Reading) -> Guess:
    """Such a time is usually right: cases take under a day, or it is their start."""
    if not clocks:
        return Guess()
    sample = clocks[0].sample
    pool = _only(clocks, lambda it: it.shape in _DATED)
    pool = _only(_only(pool, lambda it: it.headed), lambda it: it.rank[0] < UNNAMED)
    pool = _only(pool, lambda it: it.usual)
    pool = _without_copies(_only(pool, lambda it: it.rank == min(other.rank for other in pool)))
    if sample.steps.any() and all(it.says_end for it in pool):
        # Nor may a case's start be the clock: a model would read its end as its duration.
        reading.warnings.append(
            f"The time in {quoted([it.columns[0] for it in pool])} never changes within a case, so "
            "it is read as the case's end and not as the time of its events. Leave it out with "
            "--ignore if it is known only afterwards, or name it with --timestamp if the events "
            "did happen then."
        )
        return Guess()
    if sample.telling and not pool[0].headed:
        return Guess()  # a case's own date, such as its closing, must face the audit
    reason = "Its heading says so." if pool[0].headed else "It is the only column of times."
    if sample.telling and not pool[0].says_start:
        reason += (
            " It never changes within a case: if it tells when the case ended, head it "
            f"'case:{pool[0].columns[0]}', so that it is not taken for the time of the events."
        )
    return _decided(pool, reason)


def with_time_of_day(name: str, clocks: list[Clock], reading: Reading) -> list[str]:
    """A column that the user named, with its partner if days and times of day stand apart."""
    pairs = [it for it in clocks if name in it.columns and it.columns[1:]]
    if len(pairs) > 1:
        return guess_clock(pairs, reading).columns or [name]
    return pairs[0].columns if pairs else [name]


def guess_start(clocks: list[Clock], end: list[str], reading: Reading) -> Guess:
    """When each step began. A date that stands still within cases may be a contract's start."""
    others = [it for it in clocks if it.columns != end and it.shape in _DATED]
    for start in (it for it in others if it.says_start):
        if start.varies or not start.sample.telling or reading.earlier.first_rules:
            return Guess(start.columns, "Its heading says so.")
    for clock in clocks:
        if clock.columns == end and (clock.says_end or clock.columns[1:] or not clock.headed):
            starts = [it for it in others if not clock.refines(it) and it.starts(clock)]
            if len(starts) == 1:
                return Guess(starts[0].columns, "It lies between each event and the one before.")
    return Guess()


def _decided(pool: list[Clock], reason: str) -> Guess:
    if len(pool) == 1:
        return Guess(pool[0].columns, reason)
    return Guess(rivals=[it.name for it in pool])


def _only(pool: list[Clock], preferred: Callable[[Clock], bool]) -> list[Clock]:
    return list(filter(preferred, pool)) or pool
