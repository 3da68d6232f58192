"""The tests of whether an attribute helps, and of whether its help changes."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from procinv.auditing import thresholds
from procinv.auditing.decisions import Decisions, totals
from procinv.auditing.effects import TINY, Crosstab, Gain, without_drift
from procinv.auditing.environments import Design, Partition
from procinv.auditing.thresholds import FOLDS
from procinv.core.log import Floats, Ints


@dataclass(frozen=True)
class Strength:
    """How the strength of the common effect varies between environments, relative to its mean."""

    chi2: float = 0.0
    squares: float = 0.0
    """The variance of the environments' strengths, as estimated."""
    noise: float = np.inf
    """What chance adds to `squares` for each degree of freedom."""
    freedom: int = 0
    tries: int = 1
    """How many such tests this one is the best of."""

    @property
    def p(self) -> float:
        if not self.freedom:
            return 1.0
        return min(1.0, self.tries * float(special.chdtrc(self.freedom, max(self.chi2, 0))))

    def scaled(self, data: float) -> "Strength":
        """What `data` times as many cases would be expected to show."""
        if not self.freedom:
            return self
        squares = max(self.squares - self.freedom * self.noise * (1 - 1 / data), 0)
        chi2 = self.freedom + (self.chi2 - self.freedom) * data
        return replace(self, chi2=chi2, squares=squares, noise=self.noise / data)

    @property
    def spread(self) -> float:
        """The standard deviation of the strengths, beyond chance."""
        if not self.freedom:
            return 0.0
        return float(np.sqrt(max(self.squares - self.freedom * self.noise, 0)))

    def rules_out(self, spread: float) -> bool:
        """The equivalence test: would so large a spread hardly ever give strengths this close?"""
        if not self.freedom:
            return False
        ratios = self.squares / self.noise, self.freedom, spread**2 / self.noise
        return bool(special.chndtr(*ratios) < thresholds.EQUIVALENCE_SIGNIFICANCE)


@dataclass(frozen=True)
class Comparison:
    partition: Partition
    local: Gain
    """Won by an effect for each environment, over the common one."""
    strength: Strength = Strength()
    turn: Strength = Strength()
    """For short periods: before against after the likeliest date of a change."""

    def scaled(self, data: float) -> "Comparison":
        parts = self.local.scaled(data), self.strength.scaled(data), self.turn.scaled(data)
        return Comparison(self.partition, *parts)


@dataclass(frozen=True)
class Forward:
    """An effect learned on earlier periods, against one learned on as many cases of all periods."""

    control: Gain
    loss: Gain
    """What learning from the past alone takes off the control's gain."""

    @property
    def kept(self) -> float:
        """The share of its help that is left when it is learned from the past alone."""
        return 1 - self.loss.total / self.control.total


@dataclass(frozen=True)
class Measurement:
    cases: int
    pooled: Gain
    comparisons: tuple[Comparison, ...]
    forward: tuple[Forward, ...] = ()
    """Over all periods, and then for each in which the control shows help. Empty without times."""

    @property
    def best_gain(self) -> float:
        """The most that it won in any fit, if that is beyond chance and not negligible; else 0."""
        gains = [self.pooled, *(item.local for item in self.comparisons)]
        return max((gain.total for gain in gains if gain.is_real(self.cases)), default=0.0)


def measure(table: Crosstab, design: Design, stage: Ints) -> Measurement:
    """`stage`: for each decision, how far its case has come."""
    decisions, cases = table.decisions, len(design.held_out)
    ratios = table.pooled_effect()
    pooled = table.gain(decisions.gains(decisions.chances, ratios))
    partitions = [partition for partition in design.partitions if len(partition) > 1]
    if not pooled.is_real(cases):
        local = (
            Comparison(partition, table.local_gain(decisions.chances, partition))
            for partition in partitions
        )
        return Measurement(cases, pooled, tuple(local))
    logs = np.log(ratios, dtype=np.float64)
    logs *= _multipliers(decisions, logs, stage)[decisions.owner]
    with_effect = decisions.tilt(decisions.chances, np.exp(logs))
    comparisons = []
    for partition in partitions:
        chances = without_drift(decisions, with_effect, partition)
        slopes, information = multiplier_scores(table, chances, logs, partition)
        turn = _turn(slopes, information) if partition.basis == "short periods" else Strength()
        gain = table.local_gain(chances, partition)
        comparisons.append(Comparison(partition, gain, _strength(slopes, information), turn))
    checks = [] if design.timeline is None else _forward(table, design.timeline)
    real = [check for check in checks if check.control.is_real(cases)]
    return Measurement(cases, pooled, (*comparisons,), (*real,) if real[:1] == checks[:1] else ())


def _scores(decisions: Decisions, chances: Floats, logs: Floats) -> tuple[Floats, Floats]:
    """Per decision, the slope and curvature of the log-likelihood along a multiplier of `logs`."""
    weighted = chances * logs
    mean = decisions.sums(weighted)
    return logs[decisions.chosen] - mean, decisions.sums(weighted * logs) - mean**2


def _multipliers(decisions: Decisions, logs: Floats, stage: Ints) -> Floats:
    """Per decision, the best multiplier of the effect at its stage, by a few Newton steps.

    An attribute that foretells an activity says nothing once that has happened. With one
    multiplier for all stages, a period whose cases are cut short would seem to differ.
    """
    count = int(stage.max()) + 1
    common, own = 1.0, np.zeros(count)
    for _ in range(3):
        tilts = np.exp((common + own)[stage][decisions.owner] * logs)
        scores = _scores(decisions, decisions.tilt(decisions.chances, tilts), logs)
        slope, curvature = (totals(stage, values, count) for values in scores)
        step = float(np.clip(slope.sum() / (curvature.sum() + TINY), -0.4, 0.5))
        pull = slope - step * curvature - thresholds.STAGE_PRIOR * own
        common += step
        own += np.clip(pull / (curvature + thresholds.STAGE_PRIOR), -0.5, 0.5)
        own = np.maximum(own, -common)
    return np.asarray(common + own)[stage]


def multiplier_scores(
    table: Crosstab, chances: Floats, logs: Floats, partition: Partition
) -> tuple[Floats, Floats]:
    """For a multiplier in each environment: its score in each cluster, and its information."""
    decisions, count = table.decisions, len(partition)
    environment = partition.of_case[decisions.cases]
    slots = decisions.branch * count + environment[decisions.owner]
    weights = chances * (1 - chances)
    means = np.bincount(slots, weights * logs) / (np.bincount(slots, weights) + TINY)
    slope, curvature = _scores(decisions, chances, logs - means[slots])
    slopes = totals(table.cluster * count + environment, slope, table.clusters.count * count)
    return slopes.reshape(-1, count), totals(environment, curvature, count)


def _turn(slopes: Floats, information: Floats) -> Strength:
    """Two sides of one date need less data than many periods, even when several dates are tried."""
    periods = np.arange(len(information))
    splits = [np.column_stack([periods < cut, periods >= cut]) for cut in periods[2::2]]
    tried = [_strength(slopes @ sides, information @ sides) for sides in splits]
    best = min(tried, key=lambda strength: strength.p, default=Strength())
    return replace(best, tries=max(len(tried), 1))


def _strength(slopes: Floats, information: Floats) -> Strength:
    """A score test of one multiplier for all environments, with errors clustered by cluster."""
    telling = information > max(1.0, thresholds.LEAST_INFORMATION * information.sum())
    freedom = int(telling.sum()) - 1
    if freedom < 1:
        return Strength()
    slopes, information = slopes[:, telling], information[telling]
    total = information.sum()
    contrasts = slopes - np.outer(slopes.sum(axis=1), information / total)
    sums, covariance = contrasts.sum(axis=0), contrasts.T @ contrasts
    chi2 = sums[1:] @ np.linalg.pinv(covariance[1:, 1:], hermitian=True) @ sums[1:]
    return Strength(
        chi2=float(chi2),
        squares=float(np.sum(sums**2 / information) / total),
        noise=float(np.sum(np.diag(covariance) / information) / total / freedom) + TINY,
        freedom=freedom,
    )


def _forward(table: Crosstab, timeline: Partition) -> list[Forward]:
    """The check over all periods, and then for each."""
    if len(timeline) != FOLDS:  # tied times have merged periods, so the sizes would not match
        return []
    decisions = table.decisions
    period = timeline.of_case[decisions.cases]
    by_period = table.slots(period)
    counts = table.counts(decisions.chances, by_period, FOLDS)
    observed, expected = (np.maximum(np.cumsum(table, axis=0) - table, 0) for table in counts)
    ahead = decisions.gains(decisions.chances, table.ratios(observed, expected).ravel()[by_period])
    # Where the process itself is new there was nothing to learn from, whatever the attribute.
    fair_share = np.arange(FOLDS)[:, None] / FOLDS * counts[0].sum(axis=(0, 2))
    is_new = (observed.sum(axis=2) < fair_share / 2)[period[decisions.owner], decisions.branch]
    familiar = decisions.sums(decisions.chances * is_new) < thresholds.NEW_CHANCE
    # A decision in period t is also scored by a fit on the t folds that follow its own.
    steps = np.arange(FOLDS)
    gaps = (steps - steps[:, None] - 1) % FOLDS
    uses = (gaps < steps[:, None, None]).astype(np.float32)
    counts = table.counts(decisions.chances, table.slots(table.fold), FOLDS)
    ratios = table.ratios(*(np.tensordot(uses, table, 1) for table in counts))
    control = decisions.gains(
        decisions.chances, ratios.ravel()[table.slots(period * FOLDS + table.fold)]
    )
    return [
        Forward(*(table.gain(gains * scored) for gains in (control, control - ahead)))
        for scored in (familiar, *(familiar & (period == later) for later in steps[1:]))
    ]
