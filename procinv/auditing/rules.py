"""From measurements to a verdict."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from math import exp

from scipy import special

from procinv.auditing import thresholds
from procinv.auditing.change import Comparison, Forward, Measurement, Strength
from procinv.auditing.effects import Gain
from procinv.auditing.environments import Design, Partition
from procinv.core.log import Attribute
from procinv.core.verdicts import Statistics, Verdict


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    partition: Partition
    """The one to show the effect over."""
    p: float = 1.0
    """Of the strongest sign of a change that matters, corrected for the tests of this attribute."""
    failed: Forward | None = None
    """Set where what earlier cases teach fails on later ones."""
    borderline: bool = False
    statistics: Statistics = field(default_factory=Statistics)


def rulings_on(
    measured: Mapping[Attribute, Measurement | None], design: Design
) -> dict[Attribute, Ruling]:
    """A measurement is None where the sequence leaves nothing in doubt."""
    # The more attributes help, the more evidence each alarm takes.
    helpful = sum(bool(found and found.best_gain) for found in measured.values())
    significance = min(thresholds.ATTRIBUTE_ALARM, thresholds.REPORT_ALARM / max(helpful, 1))
    rulings = dict.fromkeys(measured, Ruling("uninformative", design.partitions[0]))
    for attribute, found in measured.items():
        if found:
            ruling = _rule(found, design, significance)
            verdicts = {_rule(other, design, significance).verdict for other in _nearby(found)}
            rulings[attribute] = replace(
                ruling,
                borderline=verdicts != {ruling.verdict},
                statistics=_statistics(found, ruling),
            )
    return rulings


def _rule(found: Measurement, design: Design, significance: float) -> Ruling:
    shown = design.partitions[0]
    if not found.best_gain:
        return Ruling("uninformative", shown)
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
        return Ruling("spurious", shown, p, failed)
    if changed:
        return Ruling("spurious", shown, p)
    if not design.can_show_change:
        return Ruling("inconclusive", shown, p)
    main = [item for item in found.comparisons if not _is_auxiliary(item.partition)]
    testable = [item.strength for item in main if item.strength.freedom]
    steady = testable and all(map(_is_even, testable))
    fades = found.forward and found.forward[0].kept < thresholds.KEPT_IF_STEADY
    is_stable = steady and p >= thresholds.HINT and not fades
    return Ruling("stable" if is_stable else "inconclusive", shown, p)


def _nearby(found: Measurement) -> Iterator[Measurement]:
    """With somewhat more or less evidence, of change or of help."""
    for data in (thresholds.BORDERLINE, 1 / thresholds.BORDERLINE):
        comparisons = tuple(item.scaled(data) for item in found.comparisons)
        forward = tuple(Forward(item.control, item.loss.scaled(data)) for item in found.forward)
        yield replace(found, comparisons=comparisons, forward=forward)
        yield replace(found, pooled=found.pooled.scaled(data))


def _statistics(found: Measurement, ruling: Ruling) -> Statistics:
    per_case = found.pooled.total / found.cases
    statistics = Statistics(gain_per_case=per_case, gain_z=found.pooled.z, change_p=ruling.p)
    for comparison in found.comparisons:
        if comparison.partition is ruling.partition and comparison.strength.freedom:
            statistics["spread"] = comparison.strength.spread
    if found.forward:
        statistics["kept_ahead"] = found.forward[0].kept
    return statistics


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
    if local.is_real(found.cases) and local.total >= least:
        signs.append(_gain_p(local))
    return min(signs, default=1.0)


def _failed_forward(found: Measurement) -> tuple[float, Forward | None]:
    """The clearest loss of help ahead: over all periods, or in one, as after a renumbering."""
    failed = [
        (_corrected(found, (len(found.forward) - 1 if place else 1) * _gain_p(check.loss)), check)
        for place, check in enumerate(found.forward)
        if check.kept < thresholds.KEPT_AHEAD
    ]
    return min(failed, key=lambda item: item[0], default=(1.0, None))


def _gain_p(gain: Gain) -> float:
    """A small gain can have a large z, since its error leaves out the noise of the fit itself."""
    return max(float(special.ndtr(-gain.z)), exp(-max(gain.total, 0)))
