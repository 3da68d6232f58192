"""What was found in the data and how they were split, in figures and plain sentences."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from procinv.core.examples import Examples, WordVectors
from procinv.core.log import EventLog
from procinv.core.notices import remark
from procinv.core.options.preparing import PrepareOptions
from procinv.core.times import iso_period, local_day
from procinv.core.wording import counted
from procinv.preparation.prepared import DataSummary, Endings, Part
from procinv.preparation.splitting import CaseSplit
from procinv.reading.text.words import words_of

_ENOUGH_CASES = 100
_SAMPLED_TEXTS = 2000
_ENOUGH_COVERAGE = 0.5


def summarise(
    examples: Examples,
    split: CaseSplit,
    options: PrepareOptions,
    endings: Endings,
    vectors: WordVectors | None,
    warnings: Iterable[str],
) -> DataSummary:
    log, is_log = examples.log, examples.kind == "log"
    sizes = np.bincount(split.parts, minlength=len(Part))
    first_time, last_time = iso_period(log.times)
    vector_notes, vector_warnings = _about_vectors(examples, vectors)
    of_split = map(remark, _split_warnings(examples, split, options))
    return DataSummary(
        source=log.source,
        kind=examples.kind,
        cases=log.case_count,
        events=log.event_count,
        labels=len((log.activities if is_log else examples.labels).dropna().unique()),
        train_cases=int(sizes[Part.TRAIN]),
        validation_cases=int(sizes[Part.VALIDATION]),
        test_cases=int(sizes[Part.TEST]),
        open_cases=int(examples.open_cases.sum()) if is_log else 0,
        first_time=first_time,
        last_time=last_time,
        split=_split_rule(examples, split, options),
        notes=(*log.notes, *map(remark, _notes(examples, options, endings)), *vector_notes),
        warnings=(*log.warnings, *warnings, *vector_warnings, *_size_warnings(log), *of_split),
        endings=endings,
    )


def _split_rule(examples: Examples, split: CaseSplit, options: PrepareOptions) -> str:
    share = np.mean(split.parts == Part.TEST)
    if share == 0:
        rule = "No case is held out"
    elif examples.held_out is not None:
        rule = f"The held-out cases are those of the test {'file' if options.test_log else 'set'}"
    elif split.held_out_from is not None:
        since = local_day(split.held_out_from, examples.log.schema.options.timezone)
        what = "cases" if examples.groups is None else "cases, by group,"
        rule = f"The latest-starting {share:.0%} of {what} are held out (from {since})"
    else:
        rule = f"A random {share:.0%} of cases are held out"
    rest = "others" if share else "cases"
    if split.by_time:
        rule += f"; the latest fifth of the {rest} validate."
    else:
        rule += f"; a random fifth of the {rest} validate (seed {options.seed})."
    if split.usable_lengths is not None:
        cut = int((split.usable_lengths < examples.log.lengths).sum())
        rule += f" Events from the held-out period are cut from {counted(cut, 'training case')}."
    if examples.groups is not None:
        rule += f" Each of {counted(len(np.unique(examples.groups)), 'group')} stays on one side."
    return rule


def _notes(examples: Examples, options: PrepareOptions, endings: Endings) -> Iterator[str]:
    if examples.kind == "log":
        yield _open_cases_note(examples, options, endings)
    if options.environment and examples.environments is not None:
        count = counted(len(examples.environments.categories), "environment")
        yield f"'{options.environment}' gives {count}, and is no input."
    if options.until:
        yield f"A case is done at its first {' or '.join(map(repr, options.until))} (--until)."
    if options.ignore:
        yield f"Ignored: {', '.join(options.ignore)}."
    for name, activity in options.known_after.items():
        yield f"'{name}' is hidden until '{activity}' has happened."


def open_rule(options: PrepareOptions) -> str:
    """The user's rules for open cases, worded to follow "cases". Empty if there are none."""

    def either(names: Iterable[str]) -> str:
        return " or ".join(f"'{name}'" if name else "empty" for name in names)

    values = {name: either(options.open_values(name)) for name in options.open_when}
    rules = [f"whose latest '{name}' is {values[name]}" for name in values]
    if options.end_activity:
        rules.append(f"not ending in {either(options.end_activity)}")
    return ", or ".join(rules)


def _open_cases_note(examples: Examples, options: PrepareOptions, endings: Endings) -> str:
    log = examples.log
    count, end = int(examples.open_cases.sum()), log.exported_at
    if rule := open_rule(options):
        return f"Open: {counted(count, 'case')} {rule}."
    if options.open_cases == "none" or (end is None and not count):
        why = "Without times" if end is None else "With `--open-cases none`"
        return f"{why}, every case counts as finished. --open-when gives your own rule."
    known, stalled = int(examples.known_open.sum()), int(examples.stalled.sum())
    stated = f"'{endings.status.attribute}'" if endings.status else "a missing end"
    note = "Open" if end is None else f"Open on {local_day(end, log.schema.options.timezone)}"
    note += f": {counted(count, 'case')}"
    if 0 < known < count:
        note += f" ({known:,} by {stated}, {count - known:,} by a guess)"
    elif count:
        note += f", by {stated if known else 'a guess'}"
    if stalled:
        note += f"; {stalled:,} more have stalled where few cases end"
    return f"{note}. --open-when, --end-activity or `--open-cases none` overrules this."


def _about_vectors(examples: Examples, vectors: WordVectors | None) -> tuple[list[str], list[str]]:
    """The notes and the warnings."""
    if examples.texts is None:
        return [], []
    if vectors is None:
        return ["Word vectors will be learned; --vectors gives ready-made ones."], []
    sample = examples.texts[:: max(1, len(examples.texts) // _SAMPLED_TEXTS)]
    known = set(vectors.words)
    coverage = np.mean([word in known for text in sample for word in words_of(text)] or [False])
    warning = (
        "The word vectors lack most of the words, which the model then cannot read. Give "
        "--vectors in the texts' language, or leave it out to have them learned."
    )
    notes = [f"The word vectors cover {coverage:.1%} of the words."]
    return notes, [warning] if coverage < _ENOUGH_COVERAGE else []


def _size_warnings(log: EventLog) -> Iterator[str]:
    lacks = []
    if log.case_count < _ENOUGH_CASES:
        lacks.append(f"are too few cases ({log.case_count}) for scores or verdicts to mean much")
    if not any(values.nunique(dropna=False) > 1 for _, values in log.case_values.items()):
        lacks.append("is no varying case attribute, so none can be found spurious")
    if lacks:
        yield f"There {', and there '.join(lacks)}. `procinv demo` shows a log that serves."


def _split_warnings(examples: Examples, split: CaseSplit, options: PrepareOptions) -> Iterator[str]:
    test = split.parts == Part.TEST
    if options.split != "random" and not split.by_time:
        if examples.kind == "log" or options.split == "strict":
            yield "The cases have no start times that order them, so the split is random."
    elif options.split == "strict" and split.usable_lengths is None:
        yield "No held-out period starts, so `--split strict` cuts nothing."
    if examples.held_out is None and options.test_share > 0:
        if not test.any():
            yield "Too few cases or groups to hold any out: scores are validation figures."
        elif examples.groups is not None and abs(test.mean() - options.test_share) > 0.1:
            yield f"The groups are so large that {test.mean():.0%} of the cases are held out."
    starts, moment = examples.log.start_times, split.held_out_from
    if examples.held_out is None and starts is not None and moment is not None:
        late = np.mean(starts[~test] > moment)
        if late > 0.2:
            yield (
                f"The groups last so long that {late:.0%} of the training cases start within the "
                "held-out period. The scores then tell of new groups more than of later cases."
            )
    if examples.environments is not None:
        sizes = pd.Series(examples.environments[~test]).value_counts()
        sizes = sizes[sizes > 0]
        if len(sizes) == 1:
            yield "The training cases all lie in one environment, so none can be compared."
        elif sizes.max() < 10:
            yield "No environment has 10 training cases. Give --environment a coarser grouping."
