"""What to do about the findings."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace

from procinv.core.options.training import TrainOptions
from procinv.core.wording import quoted
from procinv.learning.methods.base import method_named
from procinv.reporting.rows import MISLEADING, AttributeRow
from procinv.reporting.topics import by_weight, short_names
from procinv.runs.record import RunRecord
from procinv.runs.summary import was_refitted

_AUDITED = "easp-audit"
_FEW_NAMES = 2
_WORTH_HAVING = 0.01


@dataclass(frozen=True)
class Step:
    advice: str
    command: str | None = None


def steps_for(rows: Sequence[AttributeRow], record: RunRecord | None) -> tuple[Step, ...]:
    """The most pressing first. With the run's `record` they cover the model too."""
    rows = by_weight(rows)
    return (*(_about_the_model(rows, record) if record else ()), *_about_the_data(rows))


def _about_the_data(rows: Sequence[AttributeRow]) -> Iterator[Step]:
    if doubted := [row for row in rows if row.standing == "doubtful"]:
        yield Step(
            f"Ask someone who knows the system about {_names(doubted)}. If a later step fills a "
            "field in, prepare with --known-after ATTR=ACTIVITY or --ignore ATTR, and train again."
        )
    if leaks := [row for row in rows if row.verdict == "leak"]:
        yield Step(
            f"Let no model or dashboard read {_names(leaks)} ahead of time. To overrule that, "
            "train with --keep ATTR, or name the step: prepare with --known-after ATTR=ACTIVITY."
        )
    if spurious := [row for row in rows if row.verdict == "spurious"]:
        yield Step(
            f"Ask what happened when the effect of {_names(spurious)} changed. A new rule, system "
            "or team is enough: it does not mean that anything is wrong with the process."
        )
    if any(row.used and row.verdict for row in rows):
        yield Step(
            "What held so far can still turn, so check the model on newer data from time to time.",
            "procinv monitor NEWER_FILE",
        )


def _about_the_model(rows: Sequence[AttributeRow], record: RunRecord) -> Iterator[Step]:
    misleading = [row for row in rows if row.verdict in MISLEADING]
    delayed = [row for row in misleading if row.used and row.verdict == "leak" and row.read_after]
    read = [row for row in misleading if row.used and row not in delayed]
    kept = [row for row in read if _kept_on_purpose(row, record)]
    unread = [row for row in misleading if not row.used]
    if trusted := [row for row in read if row not in kept]:
        advice = f"This model still reads {_names(trusted)}. Train again before relying on it."
        unwanted = [row.name for row in trusted if row.verdict == "spurious"]
        yield Step(advice, _retraining(record.options, unwanted))
    elif unread or delayed:
        deeds = [
            *([f"does without {_names(unread)}"] if unread else []),
            *([f"reads {_names(delayed)} only once filled in"] if delayed else []),
        ]
        unsettled = record.since_change or any(row.used and row.doubts for row in rows)
        opening = "This model" if unsettled else "No need to train again: this model"
        yield Step(f"{opening} already {', and '.join(deeds)}.")
    if change := record.since_change:
        yield Step(
            f"The process changed around {change.since}. {change.summary} Learning only from the "
            f"cases since then was {100 * change.gain:.1f} points better on validation cases.",
            _retraining(replace(record.options, since=change.since)),
        )
    if kept:
        yield Step(f"The model was given {_names(kept)} in spite of the verdict. Watch it closely.")
    if missed := [r for r in unread if r.verdict == "spurious" and (r.worth or 0) >= _WORTH_HAVING]:
        yield Step(
            f"In spite of the change, {_names(missed)} would still have raised "
            f"{record.evaluation.scored_on} accuracy. To take the risk, train with --keep ATTR "
            "and monitor the run."
        )
    lost = [row for row in rows if row.suppressed and row.standing == "stable"]
    if lost and record.masks and record.masks.learned:
        yield Step(
            f"The mask also suppressed {_names(lost)}, which held steady. Unless you distrust "
            "every attribute, let the audit set the masks.",
            _retraining(record.options),
        )


def _names(rows: Sequence[AttributeRow]) -> str:
    return quoted(short_names(rows), _FEW_NAMES)


def _kept_on_purpose(row: AttributeRow, record: RunRecord) -> bool:
    """By the user, or by an audited fit that knew the verdict and did better with it."""
    knew = record.training_audit and (was_refitted(record) or row.training_verdict == row.verdict)
    return bool(knew) or row.name in record.options.keep


def _retraining(given: TrainOptions, unwanted: Sequence[str] = ()) -> str:
    """The command that trains with these options, but audited, on all cases and less `unwanted`."""
    defaults = TrainOptions()
    known = {item.name for item in fields(method_named(_AUDITED).settings_type)}
    options = replace(
        given,
        drop=tuple(dict.fromkeys([*given.drop, *unwanted])),
        settings={key: value for key, value in given.settings.items() if key in known},
    )
    words = ["procinv", "train", "--method", _AUDITED, "--refit"]
    for name in (item.name for item in fields(options) if item.name not in ("method", "refit")):
        value = getattr(options, name)
        if value != getattr(defaults, name):
            flag = "--set" if name == "settings" else f"--{name.replace('_', '-')}"
            words += _flag_words(flag, value)
    return shlex.join(words)


def _flag_words(flag: str, value: object) -> list[str]:
    if isinstance(value, dict):
        value = tuple(f"{key}={item}" for key, item in value.items())
    values = value if isinstance(value, tuple) else (value,)
    return [word for item in values for word in (flag, str(item))]
