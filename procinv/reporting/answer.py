"""What a report opens with: which attributes mislead, which held steady, and what to do."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from procinv.preparation.prepared import DataSummary
from procinv.reporting.rows import MISLEADING, VERDICTS, AttributeRow
from procinv.runs.record import RunRecord
from procinv.runs.summary import UNITS, was_refitted
from procinv.verdicts import Verdict
from procinv.wording import listed, quoted


@dataclass(frozen=True)
class Group:
    """The attributes that share a verdict, or that a learned mask suppressed."""

    key: str
    title: str
    names: tuple[str, ...]
    meaning: str


@dataclass(frozen=True)
class Step:
    advice: str
    command: str | None = None


@dataclass(frozen=True)
class Answer:
    headline: str
    groups: tuple[Group, ...]
    steps: tuple[Step, ...]


_GROUPS: dict[Verdict, tuple[str, str]] = {
    "spurious": (
        "Spurious: shown to change",
        "The effect differs between periods or environments, so a model that trusts it is misled.",
    ),
    "leak": (
        "Leaks: written after the fact",
        "The value tells how the case ended, and would not be known while it runs.",
    ),
    "identifier": (
        "Identifiers",
        "Nearly every {unit} has its own value, so nothing carries over.",
    ),
    "stable": ("Stable: held steady", "It helps to predict, and no change in its effect was seen."),
    "inconclusive": (
        "Inconclusive",
        "It may help, but the data cannot tell whether that holds steady.",
    ),
    "uninformative": ("Uninformative", "It adds nothing that could be measured, or is constant."),
}
_SUPPRESSED = (
    "Suppressed by the mask",
    "The network leaned on it, so EASP shut it out. That alone does not make it spurious.",
)
_FEW_NAMES = 3
_TOO_FEW_CASES = 100
_WORTH_HAVING = 0.01


def answer_of(
    rows: Sequence[AttributeRow], data: DataSummary, record: RunRecord | None = None
) -> Answer:
    """The answer that `rows` give. With the run's `record` it covers the model too."""
    return Answer(_headline(rows, data), _groups(rows, data, record), _steps(rows, data, record))


def _named(rows: Sequence[AttributeRow], *verdicts: Verdict) -> tuple[str, ...]:
    return tuple(row.name for row in rows if row.verdict in verdicts)


def _headline(rows: Sequence[AttributeRow], data: DataSummary) -> str:
    if not rows:
        return "There are no attributes to judge."
    if not _named(rows, *VERDICTS):
        return "The attributes were not audited, so none has a verdict."
    spurious, leaks = _named(rows, "spurious"), _named(rows, "leak")
    opening = "No attribute was shown to be spurious"
    if spurious:
        verb = "is" if len(spurious) == 1 else "are"
        share = (
            f"{len(spurious)} of {len(rows)} attributes" if len(rows) > 1 else "The one attribute"
        )
        opening = f"{share} {verb} spurious{_if_few(spurious)}"
    if leaks:
        joint, verb = "and" if spurious else "but", "leaks" if len(leaks) == 1 else "leak"
        return f"{opening}, {joint} {len(leaks)} {verb} the outcome{_if_few(leaks)}."
    unsure = _named(rows, "inconclusive")
    if unsure and not spurious and data.cases < _TOO_FEW_CASES:
        return f"There are too few {UNITS[data.kind]}s ({data.cases}) to tell what is spurious."
    if unsure and not spurious:
        return f"{opening}, but for {len(unsure)} of the {len(rows)} the data cannot tell."
    return f"{opening}."


def _if_few(names: Sequence[str]) -> str:
    return f" ({listed(names)})" if len(names) <= _FEW_NAMES else ""


def _groups(
    rows: Sequence[AttributeRow], data: DataSummary, record: RunRecord | None
) -> tuple[Group, ...]:
    groups = [
        Group(key, title, _named(rows, key), meaning.format(unit=UNITS[data.kind]))
        for key, (title, meaning) in _GROUPS.items()
    ]
    if not (record and record.masks and record.masks.learned and rows):
        return tuple(group for group in groups if group.names)
    # These two lists are easily taken for one another, so both are shown, even when empty.
    title, meaning = _SUPPRESSED
    suppressed = Group("suppressed", title, tuple(r.name for r in rows if r.suppressed), meaning)
    changing = groups[:1] if _named(rows, *VERDICTS) else []
    return (suppressed, *changing, *(group for group in groups[1:] if group.names))


def _steps(
    rows: Sequence[AttributeRow], data: DataSummary, record: RunRecord | None
) -> tuple[Step, ...]:
    steps = [] if record is None else _model_steps(rows, record)
    if spurious := _named(rows, "spurious"):
        steps.append(
            Step(
                f"Ask what happened when the effect of {quoted(spurious)} changed. A new rule, "
                "system or team is enough to cause it: the finding concerns prediction, and does "
                "not say that anything is wrong with the process."
            )
        )
    if leaks := _named(rows, "leak"):
        steps.append(
            Step(
                f"Keep {quoted(leaks)} out of any model or dashboard for running cases. If a value "
                "is in fact known from some activity on, prepare with --known-after ATTR=ACTIVITY."
            )
        )
    if doubted := [row.name for row in rows if row.warnings and row.verdict not in MISLEADING]:
        steps.append(
            Step(
                f"There are signs of hindsight in {quoted(doubted)}. Ask when the values are "
                "filled in; if late, prepare with --known-after ATTR=ACTIVITY or --ignore ATTR."
            )
        )
    if trusted := [r.name for r in rows if r.used and r.verdict not in (*MISLEADING, None)]:
        read = quoted(trusted) if len(trusted) <= _FEW_NAMES else f"{len(trusted)} attributes"
        steps.append(
            Step(
                f"The model reads {read}. What held so far can still turn, so check it "
                "against newer data from time to time.",
                "procinv monitor NEWER_FILE",
            )
        )
    return tuple(steps)


def _model_steps(rows: Sequence[AttributeRow], record: RunRecord) -> list[Step]:
    misleading = [row for row in rows if row.verdict in MISLEADING]
    steps = []
    kept = [row for row in misleading if row.used and _kept_on_purpose(row, record)]
    if trusted := [row.name for row in misleading if row.used and row not in kept]:
        advice = f"This model still reads {quoted(trusted)}. Train again before relying on it."
        steps.append(Step(advice, _retraining(record, trusted)))
    elif names := quoted([row.name for row in misleading if not row.used]):
        steps.append(Step(f"No need to train again: this model already does without {names}."))
    if kept:
        names = quoted([row.name for row in kept])
        steps.append(
            Step(f"The model was given {names} in spite of the verdict. Watch it closely.")
        )
    missed = [
        row.name
        for row in misleading
        if row.verdict == "spurious" and not row.used and (row.worth or 0) >= _WORTH_HAVING
    ]
    if missed:
        steps.append(
            Step(
                f"In spite of the change, {quoted(missed)} would still have raised "
                f"{record.evaluation.scored_on} accuracy. To take the risk, train with --keep ATTR "
                "and monitor the run."
            )
        )
    lost = [row.name for row in rows if row.suppressed and row.verdict == "stable"]
    if lost and record.masks and record.masks.learned:
        advice = (
            f"The mask also suppressed {quoted(lost)}, which held steady. Unless you distrust "
            "every attribute, let the audit set the masks."
        )
        steps.append(Step(advice, _retraining(record, [])))
    return steps


def _kept_on_purpose(row: AttributeRow, record: RunRecord) -> bool:
    """By the user, or by an audited fit that knew the verdict and did better with it."""
    knew = record.training_audit and (was_refitted(record) or row.training_verdict == row.verdict)
    return bool(knew) or row.name in record.options.keep


def _retraining(record: RunRecord, unwanted: Sequence[str]) -> str:
    """The command that trains as `record` did, on all cases and without the `unwanted`."""
    options = record.options
    words = ["procinv", "train", "--method", "easp-audit", "--refit"]
    if options.prefix is not None:
        words += ["--prefix", str(options.prefix)]
    if options.windows != "all":
        words += ["--windows", options.windows]
    for name in dict.fromkeys([*options.drop, *unwanted]):
        words += ["--drop", name]
    return shlex.join(words)
