"""A run's further forecasts in words, each beside its baseline."""

from collections.abc import Collection
from dataclasses import dataclass

from procinv.core.verdicts import Audit
from procinv.core.wording import quoted
from procinv.learning.evaluation.scores import Evaluation
from procinv.learning.targets.base import Target, TargetScore
from procinv.learning.targets.choosing import targets_of
from procinv.runs.record import RunRecord

_BLAMED = ("spurious", "leak")
_FEW_NAMES = 2
_MANY_UNSCORED = 0.05
_UNKNOWN = "–"


@dataclass(frozen=True)
class ForecastLine:
    name: str
    title: str
    measure: str
    score: str
    baseline: str
    remark: str
    caution: str | None
    """Which attributes this forecast should not trust, beyond those that none should."""


@dataclass(frozen=True)
class Distrusted:
    """The attributes that one forecast should not trust, the costliest first."""

    spurious: tuple[str, ...]
    leaks: tuple[str, ...]
    doubtful: tuple[str, ...]


def distrusted_in(audit: Audit) -> Distrusted:
    findings = sorted(audit.attributes, key=lambda finding: -(finding.evidence.cost or 0))
    return Distrusted(
        spurious=tuple(f.name for f in findings if f.verdict == "spurious"),
        leaks=tuple(f.name for f in findings if f.verdict == "leak"),
        doubtful=tuple(f.name for f in findings if f.hindsight and f.verdict not in _BLAMED),
    )


def further_audits(record: RunRecord) -> dict[str, Audit]:
    further = list(record.targets.items())[1:]
    return {name: target.verdicts for name, target in further if target.verdicts}


def forecast_lines(record: RunRecord, evaluation: Evaluation) -> list[ForecastLine]:
    scored = (target for target in targets_of(record.options) if target.name in evaluation.targets)
    return [_line(target, evaluation.targets[target.name], record) for target in scored]


def forecast_caveats(record: RunRecord, evaluation: Evaluation) -> list[str]:
    """What a reader must know so as not to take these scores for more than they are."""
    caveats = ["The baseline forecasts from the last activity alone."]
    if names := _hindsight_for_all(record):
        caveats.insert(0, f"No forecast should trust {quoted(names, _FEW_NAMES)} ahead of time.")
    scores = evaluation.targets.values()
    if any(score.unscored > _MANY_UNSCORED * score.examples for score in scores):
        caveats.append("Open cases do not show the answer yet, so the quicker cases are scored.")
    has_durations = any(score.mae_days is not None for score in scores)
    if has_durations and record.preparation.split == "time" and evaluation.scored_on == "held-out":
        caveats.append(
            "Long training cases reach into the held-out period; prepare with --split strict to "
            "cut them."
        )
    return caveats


def _line(target: Target, score: TargetScore, record: RunRecord) -> ForecastLine:
    measure, audit = target.measure, record.targets[target.name].verdicts
    value = getattr(score, measure.key)
    return ForecastLine(
        target.name,
        target.title,
        measure.label,
        _UNKNOWN if value is None else measure.shown(value),
        _UNKNOWN if score.baseline is None else measure.shown(score.baseline),
        (target.remark(score) or "") if score.examples else "no case shows the answer",
        _caution(distrusted_in(audit), _hindsight_for_all(record)) if audit else None,
    )


def _caution(distrusted: Distrusted, said_of_all: Collection[str]) -> str | None:
    kinds = {
        "effect changed": distrusted.spurious,
        "hindsight": [name for name in distrusted.leaks if name not in said_of_all],
        "in doubt": [name for name in distrusted.doubtful if name not in said_of_all],
    }
    found = [f"{quoted(names, _FEW_NAMES)} ({why})" for why, names in kinds.items() if names]
    return f"Do not trust {'; '.join(found)}." if found else None


def _hindsight_for_all(record: RunRecord) -> list[str]:
    """The leaks and attributes in doubt that every further forecast's audit names."""
    each = [(*it.leaks, *it.doubtful) for it in map(distrusted_in, further_audits(record).values())]
    return [name for name in each[0] if all(name in names for names in each)] if each else []
