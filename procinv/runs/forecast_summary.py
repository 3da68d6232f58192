"""A run's further forecasts in words, each beside its baseline."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from procinv.core.registry import TARGETS
from procinv.core.verdicts import Audit
from procinv.core.wording import quoted
from procinv.learning.evaluation.scores import Evaluation
from procinv.learning.targets.base import TargetScore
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


def forecast_title(name: str) -> str:
    if name in TARGETS:
        return TARGETS[name].summary
    kind, _, outcome = name.partition(":")
    return f"the outcome '{outcome}'" if kind == "outcome" else name


def forecast_lines(record: RunRecord, evaluation: Evaluation) -> list[ForecastLine]:
    return [_line(name, score, record) for name, score in evaluation.targets.items()]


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


def _line(name: str, score: TargetScore, record: RunRecord) -> ForecastLine:
    measure, value, word = _measure(score)
    audit = record.target_audits.get(name)
    return ForecastLine(
        name,
        forecast_title(name),
        measure,
        _UNKNOWN if value is None else word(value),
        _UNKNOWN if score.baseline is None else word(score.baseline),
        _remark(score),
        _caution(distrusted_in(audit), _hindsight_for_all(record)) if audit else None,
    )


def _measure(score: TargetScore) -> tuple[str, float | None, Callable[[float], str]]:
    """The first measure that the target filled in, and how its values are written."""
    measures: list[tuple[str, float | None, Callable[[float], str]]] = [
        ("mean error", score.mae_days, _duration),
        ("similarity", score.similarity, "{:.2f}".format),
        ("AUC", score.auc, "{:.2f}".format),
        ("accuracy", score.accuracy, "{:.1%}".format),
    ]
    return next((m for m in measures if m[1] is not None), ("not scored", None, str))


def _remark(score: TargetScore) -> str:
    if not score.examples:
        return "no case shows the answer"
    if score.coverage is not None:
        return f"{score.coverage:.0%} fell within the 80% interval"
    if score.similarity is not None:
        return "1 is the very path that the case took"
    if score.rate is None or score.mean_probability is None:
        return ""
    return f"forecast {score.mean_probability:.0%} on average, and {score.rate:.0%} came true"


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
    each = [(*it.leaks, *it.doubtful) for it in map(distrusted_in, record.target_audits.values())]
    return [name for name in each[0] if all(name in names for names in each)] if each else []


def _duration(days: float) -> str:
    if days >= 1:
        return f"{days:,.1f} days"
    return f"{24 * days:.1f} hours" if days >= 1 / 24 else f"{24 * 60 * days:.1f} minutes"
