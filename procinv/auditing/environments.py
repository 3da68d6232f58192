"""The ways in which cases are divided into environments, between which effects are compared."""

import calendar
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from procinv.auditing import thresholds
from procinv.core.examples import Examples
from procinv.core.log import EventLog, Flags, Ints, Times

Basis = Literal["named", "periods", "held-out", "seasons", "short periods"]

_LABEL_FORMATS = ("%b %Y", "%d %b %Y", "%d %b %Y %H:%M", "%d %b %Y %H:%M:%S.%f")


@dataclass(frozen=True)
class Environment:
    label: str
    phrase: str
    """How a sentence refers to it: "in ..." or "for ..."."""
    held_out: bool = False
    begins: str | None = None


@dataclass(frozen=True, eq=False)
class Partition:
    basis: Basis
    environments: tuple[Environment, ...]
    of_case: Ints

    def __len__(self) -> int:
        return len(self.environments)


@dataclass(frozen=True, eq=False)
class Design:
    """All that the audit knows of where and when the cases happened."""

    partitions: tuple[Partition, ...]
    """The first is the one that evidence is shown for, unless another holds the change."""
    timeline: Partition | None
    """Equal periods over all cases, for the forward check. None without times."""
    held_out: Flags
    can_show_change: bool
    """False where the only partition is a random one, across which nothing can change."""
    span: str
    """What a steady effect held across, to end a sentence."""


def design_of(examples: Examples, held_out: Flags, *, given_apart: bool) -> Design:
    """`given_apart`: the held-out cases came from a source of their own, not from a draw."""
    starts = _starts(examples.log)
    partitions, spans = [], []
    timeline = None
    if examples.environments is not None:
        # Where periods set the held-out cases apart, they also count in their own environments.
        apart = held_out & (given_apart or starts is None)
        named = _named(examples.environments, apart)
        if sum(not item.held_out for item in named.environments) > 1:
            partitions.append(named)
            spans.append("across the environments")
    if starts is not None:
        timeline = _periods("periods", starts, thresholds.PERIODS)
        partitions.append(_periods_and_held_out(starts, held_out))
        if starts.max() - starts.min() >= np.timedelta64(thresholds.SEASONS_FROM_DAYS, "D"):
            partitions.append(_seasons(starts))
        partitions.append(_periods("short periods", starts, thresholds.SHORT_PERIODS))
        first, last = (f"{pd.Timestamp(time):%d %b %Y}" for time in (starts.min(), starts.max()))
        spans.append(f"between {first} and {last}" if first != last else f"during {first}")
    elif not partitions:
        rest = Environment("training cases", "in the training cases")
        whole = Partition("held-out", (rest,), np.zeros(len(held_out), dtype=np.int64))
        partitions.append(_with_held_out(whole, held_out))
        if given_apart and len(partitions[0]) > 1:
            spans.append("between the training and the held-out cases")
    return Design(tuple(partitions), timeline, held_out, bool(spans), " or ".join(spans))


def _starts(log: EventLog) -> Times | None:
    """Start times that put the cases in an order. A case without one follows its neighbour."""
    if log.start_times is None or np.isnat(log.start_times).mean() > 0.5:
        return None
    starts = pd.Series(log.start_times).ffill().bfill().to_numpy()
    return _without_strays(starts) if starts.min() < starts.max() else None


def _without_strays(starts: Times) -> Times:
    """A few dates far from all others count as the nearest usual one, and so name no period."""
    ordered, few = np.sort(starts), int(np.ceil(thresholds.STRAY_SHARE * len(starts)))
    first, last = ordered[few], ordered[-1 - few]
    if first >= last:
        return starts
    margin = (last - first) * thresholds.STRAY_DISTANCE
    usual = ordered[(ordered >= first - margin) & (ordered <= last + margin)]
    return np.clip(starts, usual[0], usual[-1])


def _periods(basis: Basis, starts: Times, count: int, among: Flags | None = None) -> Partition:
    """Periods that hold equally many of the cases `among`. Equal times stay together."""
    ordered = np.sort(starts if among is None else starts[among])
    firsts = np.unique(ordered[np.arange(count) * len(ordered) // count])
    lasts = np.append(ordered[np.searchsorted(ordered, firsts[1:]) - 1], ordered[-1])
    of_case = np.maximum(np.searchsorted(firsts, starts, side="right") - 1, 0)
    return Partition(basis, _dated(firsts, lasts), of_case)


def _periods_and_held_out(starts: Times, held_out: Flags) -> Partition:
    if held_out.all() or not held_out.any():
        return _periods("periods", starts, thresholds.PERIODS)
    periods = _periods("periods", starts, thresholds.PERIODS - 1, ~held_out)
    if np.quantile(starts[held_out], 0.05) < np.quantile(starts[~held_out], 0.9):
        return _with_held_out(periods, held_out)
    of_case = np.where(held_out, len(periods), periods.of_case)
    spans = pd.Series(starts).groupby(of_case)
    *earlier, latest = _dated(spans.min().to_numpy(), spans.max().to_numpy())
    # A split within a batch of equal starts marks no date at which anything could have changed.
    begins = None if latest.begins == earlier[-1].begins else latest.begins
    latest = Environment(latest.label, f"{latest.phrase} (held out)", True, begins)
    return Partition("periods", (*earlier, latest), of_case)


def _dated(firsts: Times, lasts: Times) -> tuple[Environment, ...]:
    """Periods named by their dates, as coarsely as tells them apart."""
    for pattern in _LABEL_FORMATS:
        begins, ends = (pd.DatetimeIndex(times).strftime(pattern) for times in (firsts, lasts))
        if (begins.nunique(), ends.nunique()) == (len(set(firsts)), len(set(lasts))):
            break
    return tuple(
        Environment(begin, f"in {begin}", begins=begin)
        if begin == end
        else Environment(f"{begin} – {end}", f"from {begin} to {end}", begins=begin)
        for begin, end in zip(begins, ends, strict=True)
    )


def _seasons(starts: Times) -> Partition:
    quarters, of_case = np.unique((pd.DatetimeIndex(starts).month - 1) // 3, return_inverse=True)
    months = [(calendar.month_abbr[3 * q + 1], calendar.month_abbr[3 * q + 3]) for q in quarters]
    environments = (Environment(f"{a} – {b}", f"from {a} to {b} of each year") for a, b in months)
    return Partition("seasons", tuple(environments), of_case)


def _named(values: pd.Categorical, held_out: Flags) -> Partition:
    sizes = pd.Series(values[~held_out]).value_counts()
    largest = sizes.index[sizes > 0][: thresholds.MOST_NAMED]
    names = [name for name in values.categories if name in largest]
    environments = [Environment(str(name), f"in '{name}'") for name in names]
    of_case = values.set_categories(names).codes.astype(np.int64)
    if (of_case[~held_out] < 0).any():
        of_case[of_case < 0] = len(environments)
        environments.append(Environment("all others", "in the other environments"))
    return _with_held_out(Partition("named", tuple(environments), of_case), held_out)


def _with_held_out(partition: Partition, held_out: Flags) -> Partition:
    if not held_out.any():
        return partition
    own = Environment("held-out cases", "in the held-out cases", held_out=True)
    of_case = np.where(held_out, len(partition), partition.of_case)
    return Partition(partition.basis, (*partition.environments, own), of_case)
