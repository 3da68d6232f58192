"""Held-out cases that come from a file of their own."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.log import EventLog, Flags, Floats, Ints, Times
from procinv.preparation.rules import NO_ENVIRONMENT
from procinv.reading.sensor.overlaps import chains


def with_test_cases(training: Examples, test: Examples) -> Examples:
    """Both as one, with the cases of `test` marked as held out."""
    _check_alike(training, test)
    held_out = np.repeat([False, True], [training.log.case_count, test.log.case_count])
    joined = Examples(
        _joined_logs(training.log, test.log),
        _joined_categories(training.labels, test.labels),
        texts=_joined_arrays(training.texts, test.texts),
        windows=_joined_arrays(training.windows, test.windows),
        held_out=held_out,
    )
    if training.environments is not None:
        unknown = pd.Categorical([NO_ENVIRONMENT] * test.log.case_count)
        theirs = unknown if test.environments is None else test.environments
        joined = replace(joined, environments=_joined_categories(training.environments, theirs))
    if training.groups is not None or test.groups is not None:
        groups = [training.clusters, test.clusters + training.clusters.max() + 1]
        joined = replace(joined, groups=np.concatenate(groups))
    return joined


def also_held_out(examples: Examples, held_out: Flags) -> Flags:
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
    shapes = [None if part.windows is None else part.windows.shape[1:] for part in (training, test)]
    if training.kind != test.kind or shapes[0] != shapes[1]:
        raise ProcinvError(
            f"The test file is not like the training file: it holds {test.kind} data"
            f"{_shaped(shapes[1])}, not {training.kind} data{_shaped(shapes[0])}. "
            "Give --test-log a file of the same form."
        )
    if not test.labelled.any():
        raise ProcinvError("The test file has no labels. Give --test-log a file with them.")


def _shaped(shape: tuple[int, ...] | None) -> str:
    return "" if shape is None else f" of {shape[0]} steps and {shape[1]} channels"


def _joined_logs(first: EventLog, second: EventLog) -> EventLog:
    late = [name for name in first.case_values if name in first.known_from | second.known_from]
    return replace(
        first,
        case_ids=np.concatenate([first.case_ids, second.case_ids]),
        offsets=np.concatenate([first.offsets, second.offsets[1:] + first.event_count]),
        activities=_joined_categories(first.activities, second.activities),
        times=_joined_times(first.times, second.times, second.event_count),
        step_starts=_joined_times(first.step_starts, second.step_starts, second.event_count),
        groups=None,  # the examples hold them
        stated_open=_joined_flags(first.stated_open, second.stated_open, second.case_count),
        cut_short=_joined_flags(first.cut_short, second.cut_short, second.case_count),
        case_values=_joined_frames(first.case_values, second.case_values, second.case_count),
        event_values=_joined_frames(first.event_values, second.event_values, second.event_count),
        known_from={
            str(name): np.concatenate([_known_from(log, str(name)) for log in (first, second)])
            for name in late
        },
        warnings=(*first.warnings, *(f"In the test file: {text}" for text in second.warnings)),
    )


def _joined_times(first: Times | None, second: Times | None, added: int) -> Times | None:
    if first is None:
        return None
    return np.concatenate([first, np.full(added, "NaT", first.dtype) if second is None else second])


def _joined_flags(first: Flags | None, second: Flags | None, added: int) -> Flags | None:
    if first is None:
        return None
    return np.concatenate([first, np.zeros(added, dtype=bool) if second is None else second])


def _known_from(log: EventLog, name: str) -> Ints:
    return log.known_from.get(name, np.zeros(log.case_count, dtype=np.int64))


def _joined_frames(first: pd.DataFrame, second: pd.DataFrame, added_rows: int) -> pd.DataFrame:
    """The columns of `first`, with missing values for those that `second` lacks."""
    columns: dict[Any, Any] = {}
    for name, upper in first.items():
        lower = second[name] if name in second else upper[:0].reindex(range(added_rows))
        if isinstance(upper.dtype, pd.CategoricalDtype):
            columns[name] = _joined_categories(upper.array, pd.Categorical(lower))
        else:
            columns[name] = pd.concat([upper, lower], ignore_index=True)
    return pd.DataFrame(columns, index=pd.RangeIndex(len(first) + added_rows))


def _joined_categories(first: Any, second: Any) -> pd.Categorical:
    """Categories are made texts first: those of a column without values have no type."""
    parts = [part.rename_categories(part.categories.astype("str")) for part in (first, second)]
    return pd.api.types.union_categoricals(parts)


def _joined_arrays(first: Any, second: Any) -> Any:
    return None if first is None else np.concatenate([first, second])
