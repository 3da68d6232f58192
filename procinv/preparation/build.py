"""From a file or from examples to prepared data: the user's rules, open cases, then the split."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples, WordVectors
from procinv.core.options.preparing import PrepareOptions
from procinv.core.options.reading import DataKind, ReadOptions
from procinv.core.point_in_time import case_starts, log_as_of
from procinv.core.progress import Progress, silent
from procinv.preparation.held_out import about_test_file, with_test_cases, without_held_out_twins
from procinv.preparation.open_cases import end_of_export, export_warnings, learn_endings
from procinv.preparation.prepared import Endings, Export, Part, Prepared
from procinv.preparation.rules import (
    apply_rules,
    case_states,
    keeping_wildcards,
    unmet_open_values,
    with_known_names,
)
from procinv.preparation.service_levels import with_service_level
from procinv.preparation.splitting import CaseSplit, split_cases
from procinv.preparation.summary import summarise
from procinv.preparation.tables import fingerprint
from procinv.preparation.usual_waits import suggested_milestone, usual_waits
from procinv.reading.source import read_examples
from procinv.reading.text.vectors import read_vectors


def prepare_source(
    source: Any, read: ReadOptions, options: PrepareOptions, progress: Progress = silent
) -> Prepared:
    """Read a file, a DataFrame or a log, and prepare it in memory."""
    _check(options, read.kind)
    examples = read_examples(source, read, progress=progress)
    options = with_service_level(options, examples.log)
    test = None
    if options.test_log is not None:
        shared = ("kind", "case_table", "case_key", "as_of")
        alike = ReadOptions(**{name: getattr(read, name) for name in shared})
        test = read_examples(options.test_log, alike, like=examples.log.schema, progress=progress)
    vectors = None if options.vectors is None else read_vectors(Path(options.vectors))
    progress("Splitting", 0, None)
    prepared = prepare_examples(examples, options, test=test, vectors=vectors)
    progress("Splitting", 1, 1)
    return prepared


def prepare_examples(
    examples: Examples,
    options: PrepareOptions,
    *,
    test: Examples | None = None,
    vectors: WordVectors | None = None,
    remembered: bool = False,
) -> Prepared:
    """Label and split. The cases of `test`, else those that `examples` marks, are held out.

    `remembered` options have the log's own names already, though it may no longer show them all.
    """
    _check(options, examples.kind)
    if not remembered:
        examples = keeping_wildcards(examples, options)
        options = with_known_names(options, examples.log)
    examples = _with_end_of_export(examples)
    first, is_log, warnings = examples.log, examples.kind == "log", list[str]()
    endings = learn_endings(first) if is_log else Endings()
    if test is not None:
        warnings += about_test_file(test, examples)
        examples = with_test_cases(examples, test)
    elif options.test_share == 0:
        examples = replace(examples, held_out=None)
    if is_log:
        exports = [first] if test is None else [first, test.log]
        states = np.concatenate([case_states(log, options, endings) for log in exports])
        examples = examples.in_states(states)
        warnings += unmet_open_values(examples.log, options)
        warnings += export_warnings(first, Endings())  # nothing is known yet of beginnings
    examples = apply_rules(examples, options)
    if is_log:
        endings = replace(endings, waits=usual_waits(examples.log, examples.open_cases))
        warnings += () if options.until else suggested_milestone(examples)
    examples, left_out = without_held_out_twins(examples)
    split, stored = split_cases(examples, options), examples.as_read
    warnings += (*left_out, *_without_examples(examples, split))
    summary = summarise(examples, split, options, endings, vectors, warnings)
    parts, usable = split.parts, split.usable_lengths
    digest = fingerprint(stored, options, vectors, part=parts, usable_length=usable)
    exported = (Export.of(stored.log),)
    return Prepared(examples, parts, options, summary, digest, usable, vectors, exports=exported)


def labelled(
    examples: Examples, options: PrepareOptions, endings: Endings | None = None
) -> Examples:
    """With open cases told and the rules applied, but not split. `endings` are learned if None."""
    examples = _with_end_of_export(examples)
    if examples.kind == "log":
        log = examples.log
        examples = examples.in_states(case_states(log, options, endings or learn_endings(log)))
    return apply_rules(examples, options)


def examples_as_of(
    prepared: Prepared, moment: np.datetime64, endings: Endings | None = None
) -> Examples:
    """The cases as they stood then. How cases end is learned from those alone, unless given."""
    return labelled(*_as_of(prepared, moment), endings)


def prepared_as_of(prepared: Prepared, moment: np.datetime64) -> Prepared:
    """What `prepare` would have made of an export of that moment, with the same options."""
    return prepare_examples(*_as_of(prepared, moment), remembered=True)


def _as_of(prepared: Prepared, moment: np.datetime64) -> tuple[Examples, PrepareOptions]:
    """Even if every case has ended by now, some were running then."""
    stored = prepared.examples.as_read
    log = log_as_of(stored.log, moment)
    begun = stored.take(np.flatnonzero(case_starts(stored.log) <= moment))
    options = replace(prepared.options, test_log=None, open_cases="auto")
    return replace(begun.with_log(log), held_out=None), options


def _with_end_of_export(examples: Examples) -> Examples:
    """A subset of the cases can no longer tell when the export ended, so the log keeps it."""
    return replace(examples, log=replace(examples.log, exported_at=end_of_export(examples.log)))


def _check(options: PrepareOptions, kind: DataKind) -> None:
    if not 0 <= options.test_share < 1:
        raise ProcinvError(
            f"--test-share is {options.test_share:g}. Give a share from 0 to under 1, such as 0.2."
        )
    if options.seed < 0:
        raise ProcinvError(f"--seed is {options.seed}. Give a whole number from 0 up.")
    if options.vectors is not None and kind != "text":
        raise ProcinvError("--vectors is for texts. Add `--kind text`, or leave it out.")
    of_activities = options.known_after, options.end_activity, options.open_when, options.until
    if kind != "log" and any(of_activities):
        raise ProcinvError(
            "--known-after, --until, --end-activity and --open-when need activities, and "
            f"{kind} data have none. Leave them out."
        )


def _without_examples(examples: Examples, split: CaseSplit) -> list[str]:
    """A warning for each part that has cases but no known outcome. For training, an error."""
    log, usable = examples.log, examples.labelled
    if (kept := split.usable_lengths) is not None:
        usable = usable & (log.positions < (kept - (kept < log.lengths))[log.case_of_event])
    empty = np.setdiff1d(split.parts, split.parts[log.case_of_event[usable]])
    fix = "`--split random` or `--open-cases none`" if examples.kind == "log" else "another --label"
    if Part.TRAIN in empty:
        raise ProcinvError(f"No training case has a known outcome to learn. Try {fix}.")
    names = {Part.VALIDATION: "validation", Part.TEST: "held-out"}
    return [f"No {names[part]} case has a known outcome to score. Try {fix}." for part in empty]
