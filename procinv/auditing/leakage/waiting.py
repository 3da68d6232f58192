"""What open cases tell: a value set in advance is there while the case waits for its step."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy import special

from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.histories import DAY, NEVER, Histories
from procinv.core.log import Flags, Floats, Ints


@dataclass(frozen=True)
class Waiting:
    """The open cases that have not had a step yet."""

    cases: int
    filled: int
    expected: float
    """How many of them will come to the step, to judge by the closed cases."""
    verdict: Literal["by the step", "in advance"] | None


def waiting_for(histories: Histories, steps: list[int], filled: Flags) -> Waiting:
    """Weighs "the step sets it" against "it is set in advance" by the likelihood of each."""
    has = histories.has_any(steps)
    cases = np.flatnonzero(histories.open & ~has)
    if not len(cases) or not has.any():
        return Waiting(0, 0, 0.0, None)
    lacking = filled[~histories.open & ~has]
    noise = min((lacking.sum() + 1) / (len(lacking) + 1 / thresholds.USUAL_NOISE), 0.5)
    chances, seen = _chances(histories, steps, cases), filled[cases]
    in_advance = noise + thresholds.CHANCE_DISCOUNT * chances * max(filled[has].mean() - noise, 0)
    odds = np.log(np.where(seen, noise / in_advance, (1 - noise) / (1 - in_advance))).sum()
    slips, expected = noise * len(cases), chances.sum()
    by_slips = slips + thresholds.SLIPS_Z * np.sqrt(slips)
    verdict: Literal["by the step", "in advance"] | None = None
    if odds >= np.log(thresholds.ODDS):
        is_unset = seen.sum() <= max(by_slips, thresholds.SLIPS_SHARE * expected)
        verdict = "by the step" if is_unset else None
    if verdict is None and seen.sum() - slips >= thresholds.SEEN_IN_ADVANCE * expected:
        is_real = special.pdtrc(seen.sum() - 1, slips) <= 1 / thresholds.ODDS
        verdict = "in advance" if seen.any() and is_real else None
    return Waiting(len(cases), int(seen.sum()), float(expected), verdict)


def awaited_step(histories: Histories, step: int, filled: Flags) -> int:
    """This step, or a later one if the open cases that stand between the two are still blank."""
    has, noise = histories.has_step, thresholds.USUAL_NOISE
    waiting, closed = has[:, step] & histories.open, has[:, step] & ~histories.open
    if np.sum(waiting & ~filled) < thresholds.FEWEST_BETWEEN or not (closed & filled).any():
        return step
    moments = histories.moment_of_step[closed & filled]
    follows = (moments != NEVER) & (moments > moments[:, [step]])
    later = np.flatnonzero(follows.mean(axis=0) >= 1 - noise)
    between = ~has[waiting][:, later]
    rate = min(filled[closed].mean(), 1 - noise)
    odds = np.log(np.where(filled[waiting], noise / rate, (1 - noise) / (1 - rate))) @ between
    is_enough = between.sum(axis=0) >= thresholds.FEWEST_BETWEEN
    is_likely = is_enough & (odds >= np.log(thresholds.ODDS))
    if not is_likely.any():
        return step
    best = later[is_likely & np.isclose(odds, odds[is_likely].max())]
    return int(best[np.median(moments[:, best], axis=0).argmin()])


def _chances(histories: Histories, steps: list[int], cases: Ints) -> Floats:
    """That each open case will come to the step: the share of the closed cases that did, after
    the same activity and as long a silence. A quick step has few cases waiting for it."""
    log = histories.log
    moment = histories.moment_of_step[:, steps].min(axis=1)[log.case_of_event]
    # Only the last of tied events is a state in which an export can find a case.
    goes_on = np.append(np.diff(histories.moments) > 0, False)
    before = goes_on & (histories.moments < moment) & ~histories.open[log.case_of_event]
    last = log.offsets[1:][cases] - 1
    waits = np.zeros(log.event_count)
    if log.times is not None and histories.export is not None:
        waits[:-1] = np.diff(log.times) / DAY
        waits[last] = (histories.export - log.times[last]) / DAY
        waits = np.nan_to_num(waits)
    codes, chances = log.activities.codes, np.zeros(len(cases))
    for code in pd.unique(codes[last]):
        past, asked = np.flatnonzero(before & (codes == code)), codes[last] == code
        if len(past) < thresholds.FEWEST_OF_A_KIND:
            continue
        past = past[np.argsort(-waits[past], kind="stable")]
        as_long = np.searchsorted(-waits[past], -waits[last[asked]], side="right")
        shares = np.cumsum(moment[past] != NEVER) / np.arange(1, len(past) + 1)
        chances[asked] = shares[
            np.minimum(np.maximum(as_long, thresholds.LONGEST_WAITS), len(past)) - 1
        ]
    return chances * _still_in_use(histories, steps, cases)


def _still_in_use(histories: Histories, steps: list[int], cases: Ints) -> float:
    """1, or less if the step has become rarer among cases as recent as these."""
    has = histories.has_any(steps)
    place = histories.start_order.argsort()
    settled = np.flatnonzero(has | ~histories.open)
    nearest = settled[np.abs(place[settled] - np.median(place[cases])).argsort(kind="stable")]
    peers = nearest[: max(thresholds.FEWEST_CASES, len(settled) // 10)]
    return min(1.0, float(has[peers].mean() / has[settled].mean()))
