"""From measurements to a verdict."""

from dataclasses import dataclass, replace
from math import exp
from typing import Literal

from scipy import special

from procinv.auditing import thresholds
from procinv.auditing.change import Comparison, Forward, Measurement, Strength
from procinv.auditing.effects import Gain
from procinv.auditing.environments import Design, Partition
from procinv.core.verdicts import Verdict

Ground = Literal["changes", "moves on", "steady", "no help", "no times", "unsure"]
_VERDICTS: dict[Ground, Verdict] = {
    "changes": "spurious",
    "moves on": "spurious",
    "steady": "stable",
    "no help": "uninformative",
    "no times": "inconclusive",
    "unsure": "inconclusive",
}


@dataclass(frozen=True)
class Ruling:
    ground: Ground
    partition: Partition
    """The one to show the effect over."""
    p: float = 1.0
    """Of the strongest sign of a change that matters, corrected for the tests of this attribute."""
    failed: Forward | None = None

    @property
    def verdict(self) -> Verdict:
        return _VERDICTS[self.ground]


def significance_for(helpful: int) -> float:
    """For each attribute, so that a whole report seldom holds a false alarm."""
    return min(thresholds.ATTRIBUTE_ALARM, thresholds.REPORT_ALARM / max(helpful, 1))


def rule(found: Measurement | None, design: Design, significance: float) -> Ruling:
    """`found` is None where the sequence leaves nothing in doubt."""
    shown = design.partitions[0]
    if found is None or not found.helps:
        return Ruling("no help", shown)
    signs = [(_corrected(found, _change_p(found, item)), item) for item in found.comparisons]
    forward_p, failed = _failed_forward(found)
    p = min([forward_p, *(p for p, _ in signs)])
    changed = [(p, item) for p, item in signs if p < significance]
    if changed:
        _, clearest = min(changed, key=lambda sign: (_is_auxiliary(sign[1].partition), sign[0]))
        shown = clearest.partition
        if _matters(clearest.turn) and clearest.turn.p < clearest.strength.p:
            shown = next(item for item in design.partitions if item.basis == "periods")
    if forward_p < significance:
        return Ruling("moves on", shown, p, failed)
    if changed:
        return Ruling("changes", shown, p)
    if not design.can_show_change:
        return Ruling("no times", shown, p)
    main = [item for item in found.comparisons if not _is_auxiliary(item.partition)]
    testable = [item.strength for item in main if item.strength.freedom]
    steady = testable and all(map(_is_even, testable))
    fades = found.forward is not None and found.forward.kept < thresholds.KEPT_IF_STEADY
    return Ruling("steady" if steady and p >= thresholds.HINT and not fades else "unsure", shown, p)


def is_borderline(found: Measurement, design: Design, significance: float) -> bool:
    """Whether somewhat more or less evidence, of help or of change, would give another verdict."""
    nearby = [found]
    for data in (thresholds.BORDERLINE, 1 / thresholds.BORDERLINE):
        nearby += [found.with_change_scaled(data), replace(found, pooled=found.pooled.scaled(data))]
    return len({rule(item, design, significance).verdict for item in nearby}) > 1


def _is_auxiliary(partition: Partition) -> bool:
    return partition.basis in ("seasons", "short periods")


def _corrected(found: Measurement, p: float) -> float:
    """Allows for the several tests, and for the chance that the attribute only seemed to help."""
    return min(1.0, (len(found.comparisons) + 2) * max(p, exp(-found.best_gain)))


def _matters(strength: Strength, spread: float = thresholds.SPREAD_THAT_MATTERS) -> bool:
    return bool(strength.freedom) and not strength.rules_out(spread)


def _is_even(strength: Strength) -> bool:
    """Rough estimates that happen to lie close together do not count."""
    spread = thresholds.SPREAD_RULED_OUT
    return strength.noise < (spread / 2) ** 2 and strength.rules_out(spread)


def _change_p(found: Measurement, comparison: Comparison) -> float:
    """The smallest p of the tests across one partition, of those whose change may matter."""
    is_short = comparison.partition.basis == "short periods"
    signs = [comparison.turn.p] if _matters(comparison.turn) else []
    spread = thresholds.WOBBLE_THAT_MATTERS if is_short else thresholds.SPREAD_THAT_MATTERS
    if _matters(comparison.strength, spread):
        signs.append(comparison.strength.p)
    local, least = comparison.local, thresholds.LOCAL_SHARE_THAT_MATTERS * found.pooled.total
    if found.is_real(local) and local.total >= least:
        signs.append(_gain_p(local))
    return min(signs, default=1.0)


def _failed_forward(found: Measurement) -> tuple[float, Forward | None]:
    """The clearest loss of help ahead: over all periods, or in one, as after a renumbering."""
    if found.forward is None:
        return 1.0, None
    tries = len(found.forward_by_period)
    checks = [(1, found.forward), *((tries, check) for check in found.forward_by_period)]
    failed = [
        (_corrected(found, times * _gain_p(check.loss)), check)
        for times, check in checks
        if check.kept < thresholds.KEPT_AHEAD
    ]
    return min(failed, key=lambda item: item[0], default=(1.0, None))


def _gain_p(gain: Gain) -> float:
    """A small gain can have a large z, since its error leaves out the noise of the fit itself."""
    return max(float(special.ndtr(-gain.z)), exp(-max(gain.total, 0)))
