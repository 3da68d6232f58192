"""From measurements to a verdict."""

from dataclasses import dataclass
from typing import Literal

from scipy import special

from procinv.auditing.change import Comparison, Measurement
from procinv.auditing.environments import Division, Setting
from procinv.verdicts import Verdict

_REPORT_ALARM = 0.05
_ATTRIBUTE_ALARM = 0.01
_SPREAD_THAT_MATTERS = 0.12
_SPREAD_RULED_OUT = 0.2
_LOCAL_SHARE_THAT_MATTERS = 0.1
_KEPT_AHEAD = 0.5
_HINT = 0.005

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
    division: Division
    """The one to show the effect over."""
    p: float = 1.0
    """Of the strongest sign of a change that matters, corrected for the tests of this attribute."""

    @property
    def verdict(self) -> Verdict:
        return _VERDICTS[self.ground]


def alarm_level(helpful: int) -> float:
    """The level for each attribute that holds a whole report's false alarms to `_REPORT_ALARM`."""
    return min(_ATTRIBUTE_ALARM, _REPORT_ALARM / max(helpful, 1))


def rule(found: Measurement, setting: Setting, level: float) -> Ruling:
    shown = setting.divisions[0]
    if not found.helps:
        return Ruling("no help", shown)
    tests = 2 * len(found.comparisons) + 1
    signs = [(tests * _change_p(found, item), item.division) for item in found.comparisons]
    forward_p = tests * _forward_p(found)
    p = min([1.0, forward_p, *(p for p, _ in signs)])
    changed = [(p, division) for p, division in signs if p < level]
    if changed:
        _, shown = min(changed, key=lambda sign: (_is_auxiliary(sign[1]), sign[0]))
    if forward_p < level and setting.timeline is not None:
        return Ruling("moves on", shown, p)
    if changed:
        return Ruling("changes", shown, p)
    if not setting.can_show_change:
        return Ruling("no times", shown, p)
    main = [item for item in found.comparisons if not _is_auxiliary(item.division)]
    testable = [item.strength for item in main if item.strength.freedom]
    steady = testable and all(strength.rules_out(_SPREAD_RULED_OUT) for strength in testable)
    return Ruling("steady" if steady and p > tests * _HINT else "unsure", shown, p)


def _is_auxiliary(division: Division) -> bool:
    return division.basis in ("seasons", "short periods")


def _change_p(found: Measurement, comparison: Comparison) -> float:
    """The smaller p of the two tests across one division, of those whose change matters."""
    strength, local = comparison.strength, comparison.local
    p = strength.p if strength.spread >= _SPREAD_THAT_MATTERS else 1.0
    if found.is_real(local) and local.total >= _LOCAL_SHARE_THAT_MATTERS * found.pooled.total:
        p = min(p, float(special.ndtr(-local.z)))
    return p


def _forward_p(found: Measurement) -> float:
    forward = found.forward
    if forward is None or not found.is_real(forward.control):
        return 1.0
    if forward.ahead.total >= _KEPT_AHEAD * forward.control.total:
        return 1.0
    return float(special.ndtr(-forward.loss.z))
