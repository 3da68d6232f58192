"""Fields that hold the state in which the export found the case."""

import shlex
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.blanks import in_words
from procinv.auditing.leakage.histories import Field, Histories
from procinv.auditing.leakage.measures import cut_errors, mended
from procinv.auditing.leakage.suspicion import Suspicion, percent
from procinv.core.log import Flags, Floats, Ints
from procinv.core.wording import quoted


def judge_phase(histories: Histories, field: Field) -> Suspicion | None:
    """Each value stands for an activity, and the case holds that of the latest one.

    A category that picks a branch has cases with one such activity, and one that sets a level of
    approval has cases that all end alike. A phase has neither.
    """
    common = field.sizes.index[field.sizes >= thresholds.FEWEST_ON_A_SIDE]
    is_few = thresholds.FEWEST_STATES <= len(common) <= thresholds.FEW_VALUES
    if not is_few or field.attribute.kind == "date" or not histories.activities:
        return None
    codes = pd.Index(np.asarray(common)).get_indexer(pd.Index(np.asarray(field.values)))
    cases = np.flatnonzero(codes >= 0)
    if field.is_recorded_late or 2 * len(cases) < (~field.empty).sum():
        return None
    codes, has = codes[cases], histories.has_activity[cases]
    events = histories.last_event[cases]
    moments = np.where(has, histories.moments[events], -1)
    markers = np.array([_marker(has, moments, codes == code) for code in range(len(common))])
    if len(set(markers) - {-1}) < thresholds.FEWEST_STATES:
        return None
    reached = np.where(markers >= 0, moments[:, markers], -1)
    own = reached[np.arange(len(cases)), codes]
    # Of values with the same activity or moment, the commonest is the guess.
    right = (reached.argmax(axis=1) == codes) & (own >= 0)
    commonest = np.bincount(codes).max()
    fit = (right.sum() - commonest) / max(len(cases) - commonest, 1)
    endings = histories.log.activities.codes[histories.log.offsets[1:] - 1][cases].astype(np.int64)
    by_ending = mended(endings, codes)
    is_told = max(fit, (fit + by_ending) / 2) >= thresholds.STATE_FIT
    if not is_told or by_ending < thresholds.STATE_BY_ENDING:
        return None
    is_open = histories.open[cases]
    if is_open.sum() >= thresholds.FEWEST_OPEN and (own[is_open] < 0).mean() > 0.5:
        return None  # open cases hold the value before its activity
    if (own[right] == 0).mean() > thresholds.OPENS_CASE:
        return None
    passed = ((reached >= 0) & (reached < own[:, None])).any(axis=1).mean()
    seen = (
        f"has a value for each of {len(set(markers) - {-1})} activities, and names the latest of "
        f"them in {percent(right.mean())} of the cases"
    )
    return Suspicion.of(seen, certain=bool(passed >= thresholds.PASSED_THROUGH))


def judge_status(histories: Histories, field: Field, phases: list[Field]) -> Suspicion | None:
    """A status such as "open" gives way to another some time after the case's last event.

    A value that came into fashion goes with the case's start, and one that makes cases slow goes
    with the time between start and end. A status goes with the end alone. Where cases are too
    short to tell the two apart, it also goes with one of the `phases` in cases of the same age.
    """
    starts, ends = histories.log.start_times, histories.log.end_times
    if starts is None or ends is None or field.attribute.kind == "date":
        return None
    timed = ~np.isnat(starts) & ~field.empty
    common = field.sizes.index[field.sizes >= thresholds.FEWEST_ON_A_SIDE]
    if timed.sum() < 10 * thresholds.FEWEST_MATCHES or field.is_recorded_late:
        return None
    if not 1 < len(common) <= thresholds.TRIED_VALUES or len(field.sizes) > thresholds.FEW_VALUES:
        return None
    begun, ended = (rankdata(times[timed].astype(np.int64)) for times in (starts, ends))
    for value in common:
        held = field.holds(value)[timed]
        oldest, latest = (held[part].mean() for part in np.array_split(ended.argsort(), 10)[::9])
        if latest - oldest < thresholds.STATUS_RISE:
            continue
        seen = (
            f"is {in_words(value)} in {percent(latest)} of the cases that were active last, and in "
            f"{percent(oldest)} of those that have lain still longest"
        )
        wrong_by_start, wrong_by_end = (cut_errors(held, it)[0] for it in (begun, ended))
        if wrong_by_end <= thresholds.STATUS_BY_END * wrong_by_start - thresholds.FEWEST_CHANGES:
            return Suspicion.of(f"{seen}, whenever they started", certain=True)
        by_start, by_end = _z_scores(held.astype(float), begun, ended)
        if by_end <= 0 or abs(by_start) >= thresholds.STATUS_Z:
            continue
        running = held[histories.open[timed]]
        if len(running) >= thresholds.FEWEST_OPEN and running.mean() <= 0.5:
            continue
        for phase in phases:
            if phase is not field and _goes_with(held, phase.values[timed], ended):
                seen += f", and at any age it goes with {quoted([phase.name])}, the case's phase"
                return Suspicion.of(seen, certain=True)
        rule = shlex.quote(f"{field.name}={in_words(value, quotes=False)}")
        return Suspicion.of(seen, certain=False).asking(
            "Is it the case's status on the day of export?",
            f"If so, prepare with --open-when {rule}.",
        )
    return None


def _goes_with(held: Flags, values: "pd.Series[Any]", ended: Floats) -> bool:
    """Whether the values explain a fair share of what the tenth in which a case ended leaves."""
    rest = pd.Series(held, dtype=float)
    rest -= rest.groupby(10 * (ended - 1) // len(ended)).transform("mean")
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    explained = rest.groupby(codes).transform("mean").var() / max(rest.var(), 1e-12)
    return bool(explained - len(distinct) / len(held) >= thresholds.STATUS_BY_PHASE)


def _marker(has: Flags, moments: Ints, held: Flags) -> int:
    """The rarest activity that nearly all these cases have, the latest of equals; -1 if none."""
    if not held.any():
        return -1
    usual = np.flatnonzero(has[held].mean(axis=0) >= thresholds.STATE_HAS_STEP)
    if not len(usual):
        return -1
    elsewhere = has[~held][:, usual].sum(axis=0)
    alike = usual[elsewhere <= elsewhere.min() + thresholds.SAME_STEP_SHARE * len(held)]
    return int(alike[moments[held][:, alike].mean(axis=0).argmax()])


def _z_scores(outcome: Floats, *columns: Floats) -> Floats:
    """Of each column's slope, in a least-squares fit on all of them."""
    table = np.column_stack([np.ones(len(outcome)), *columns]) / len(outcome)
    inverse = np.linalg.pinv(table.T @ table, hermitian=True)
    slopes = inverse @ table.T @ outcome
    errors = np.sqrt(np.abs(np.diag(inverse)) * np.var(outcome - table @ slopes))
    return np.asarray(slopes / np.maximum(errors, 1e-12))[1:]
