"""Held-out cases that come from a file of their own, or that the source marks."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.log import Flags, Floats
from procinv.core.notices import remark
from procinv.core.wording import counted
from procinv.preparation.joining import concatenated, joined_categories
from procinv.preparation.rules import NO_ENVIRONMENT
from procinv.reading.sensor.overlaps import chains
from procinv.reading.text.texts import MANY_REPEATS


def with_test_cases(training: Examples, test: Examples) -> Examples:
    """Both as one, with the cases of `test` marked as held out."""
    _check_alike(training, test)
    held_out = np.repeat([False, True], [training.log.case_count, test.log.case_count])
    doubts = [remark(warning).after("In the test file: ") for warning in test.log.warnings]
    warnings = (*training.log.warnings, *doubts)
    alike = test.log.without({*test.log.field_names} - {*training.log.field_names})
    joined = Examples(
        replace(concatenated(training.log, alike), warnings=warnings),
        joined_categories(training.labels, test.labels),
        texts=_joined_arrays(training.texts, test.texts),
        windows=_joined_arrays(training.windows, test.windows),
        held_out=held_out,
    )
    if training.environments is not None:
        unknown = pd.Categorical([NO_ENVIRONMENT] * test.log.case_count)
        theirs = unknown if test.environments is None else test.environments
        joined = replace(joined, environments=joined_categories(training.environments, theirs))
    if training.groups is not None or test.groups is not None:
        groups = [training.clusters, test.clusters + training.clusters.max() + 1]
        joined = replace(joined, groups=np.concatenate(groups))
    return joined


def about_test_file(test: Examples, training: Examples) -> Iterator[str]:
    present = {item.name for item in test.log.attributes}
    absent = [f"'{item.name}'" for item in training.log.attributes if item.name not in present]
    if test.log.times is None and training.log.times is not None:
        absent.append("times")
    if absent:
        yield f"The test file lacks {', '.join(absent)}: missing in its cases."
    if test.texts is not None and training.texts is not None:
        # Repeats stay in training, since short texts such as "thanks" do recur in real use.
        share = pd.Series(test.texts).isin(set(training.texts) - {""}).mean()
        if share > MANY_REPEATS:
            yield (
                f"The training file has {share:.0%} of the test file's texts, which flatters "
                "scores."
            )


def without_held_out_twins(examples: Examples) -> tuple[Examples, list[str]]:
    """Less the training cases that would give held-out ones away, with a warning of those."""
    held_out = examples.held_out
    if held_out is None or not (twins := _also_held_out(examples, held_out)).any():
        return examples, []
    if (~held_out & ~twins).sum() < 2:
        raise ProcinvError(
            "The training cases are among the held-out ones too, or share their groups or "
            "readings, so none is left to train on. Hold out other cases, or let procinv choose "
            "them: leave out --test-log, or the source's own division into train and test."
        )
    return examples.take(np.flatnonzero(~twins)), [
        f"Left out of training: {counted(int(twins.sum()), 'case')} also among the held-out cases, "
        "or sharing a group or readings with one."
    ]


def _also_held_out(examples: Examples, held_out: Flags) -> Flags:
    """The training cases that are among the held-out ones too, or share a group or readings.

    Two exports may both number their cases from 1, so an equal id alone proves nothing.
    """
    log = examples.log
    overlap = np.isin(examples.clusters, examples.clusters[held_out])
    if examples.kind == "log":
        if log.start_times is None:
            traces = np.split(log.activities.codes, log.offsets[1:-1])
            marks = np.array([trace.tobytes() for trace in traces], dtype=object)
        else:
            marks = log.start_times.view(np.int64)
        identities = pd.MultiIndex.from_arrays([log.case_ids, marks])
        overlap |= identities.isin(identities[held_out])
    elif examples.windows is not None:
        overlap |= _share_readings(examples.windows, held_out)
    return np.asarray(overlap & ~held_out)


def _share_readings(windows: Floats, held_out: Flags) -> Flags:
    """Per window: whether it overlaps a held-out one."""
    found, steps = chains(windows), windows.shape[1]
    if found is None:
        return np.zeros(len(windows), dtype=bool)
    chain, starts = found
    places = chain * (starts.max() + steps) + starts
    theirs = np.sort(places[held_out])
    return np.asarray(
        np.searchsorted(theirs, places + steps) > np.searchsorted(theirs, places - steps, "right")
    )


def _check_alike(training: Examples, test: Examples) -> None:
    if (found := _form(test)) != (wanted := _form(training)):
        raise ProcinvError(
            f"The test file is not like the training file: it holds {found}, not {wanted}. "
            "Give --test-log a file of the same form."
        )
    if not test.labelled.any():
        raise ProcinvError("The test file has no labels. Give --test-log a file with them.")


def _form(examples: Examples) -> str:
    if examples.windows is None:
        return f"{examples.kind} data"
    return "sensor data of {} steps and {} channels".format(*examples.windows.shape[1:])


def _joined_arrays(first: Any, second: Any) -> Any:
    return None if first is None else np.concatenate([first, second])
