"""Prepared data over time: a further export is added, or the stored ones are prepared again."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.log import EventLog, Schema
from procinv.core.names import attributes_fitting
from procinv.core.notices import notice
from procinv.core.options.building import build_options
from procinv.core.options.preparing import PrepareOptions
from procinv.core.point_in_time import case_starts
from procinv.core.times import DAY, iso_period, iso_time
from procinv.core.wording import counted, quoted
from procinv.preparation.build import prepare_examples
from procinv.preparation.joining import Overlay, concatenated, overlaid
from procinv.preparation.open_cases import end_of_export
from procinv.preparation.prepared import Export, Prepared
from procinv.preparation.rules import keeping_wildcards, with_known_names
from procinv.preparation.service_levels import with_service_level
from procinv.reading.retyping import retyped

_SAME_PROCESS = 0.5
"""Two exports are of one process if this share of their events, or of their cases, agree."""
_MOST_WITHDRAWN = 0.2
"""Corrections change a few of the events that two exports share; a filter or a zone, more."""
_FEWEST_WITHDRAWN, _MANY_MISSED, _MANY_CASES = 5, 10, 30
_ROLES = ("case", "activity", "timestamp")


def with_export(prepared: Prepared, later: EventLog) -> Prepared:
    """The data with a later export joined to them, whole or of only its recent events."""
    examples, options = prepared.examples.as_read, replace(prepared.options, test_log=None)
    stored, later = examples.log, replace(later, exported_at=end_of_export(later))
    _check_follows(stored, later)
    later = _with_columns_to_keep(later, stored, options)
    options = replace(options, known_after=_known_late(later, stored, options.known_after))
    status = prepared.summary.endings.status
    statuses = [*options.open_when, *([status.attribute] if status else [])]
    overlay = overlaid(stored, later, examples.open_cases, statuses)
    withdrawn, shared = overlay.withdrawn_events, overlay.repeated_events
    if withdrawn > max(_FEWEST_WITHDRAWN, _MOST_WITHDRAWN * (withdrawn + shared)):
        raise ProcinvError(
            f"{later.source} contradicts the workspace: for the cases and the period that they "
            f"share, it lacks {withdrawn:,} of {counted(withdrawn + shared, 'stored event')}. "
            "Check its filters and its time zone, or replace the data with `procinv prepare LOG`."
        )
    assert stored.exported_at is not None and later.exported_at is not None
    log = replace(overlay.log, exported_at=max(stored.exported_at, later.exported_at))
    joined = Examples.from_log(log)
    if later.groups is not None and examples.groups is not None:
        kept, added = np.resize(examples.groups, log.case_count), later.groups[overlay.exported]
        groups = np.where(overlay.exported < 0, kept, kept.max() + 1 + added)
        joined = replace(joined, groups=groups)
    updated = prepare_examples(joined, options, remembered=True)
    updated = _warned(updated, *_join_warnings(stored, later, overlay))
    in_export, running = overlay.exported >= 0, updated.examples.as_read.open_cases
    vanished = int((examples.open_cases & ~in_export[: stored.case_count]).sum())
    if vanished and later.case_count >= _MANY_CASES and running[in_export].all():
        updated = _warned(updated, notice("only-open-cases", source=later.source, count=vanished))
    added_cases = log.case_count - stored.case_count
    export = Export(later.source, iso_time(later.exported_at), added_cases, overlay.added_events)
    exports, earlier = (*prepared.exports, export), _first_seen(prepared.earlier, examples)
    return replace(updated, exports=exports, track_record=prepared.track_record, earlier=earlier)


def prepared_again(prepared: Prepared, given: Mapping[str, Any]) -> Prepared:
    """The stored exports under the remembered options, but for those given."""
    examples, remembered = prepared.examples.as_read, prepared.options
    if unusable := {"test_log", "vectors"} & given.keys():
        raise ProcinvError(f"{quoted(sorted(unusable))} can only be given together with the log.")
    chosen = build_options(PrepareOptions, given)
    examples, chosen = keeping_wildcards(examples, chosen), with_known_names(chosen, examples.log)
    options = replace(remembered, **{name: getattr(chosen, name) for name in given})
    options = with_service_level(replace(options, ignore=chosen.ignore), examples.log)
    options = replace(options, ignore=(*remembered.ignore, *chosen.ignore))
    if "group" in given and remembered.group:
        examples = replace(examples, groups=None)
    if examples.kind == "log":  # a case that was open may now have ended
        examples = examples.with_log(examples.log)
    again = prepare_examples(examples, options, vectors=prepared.vectors, remembered=True)
    return replace(continuing(again, prepared), exports=prepared.exports)


def continuing(prepared: Prepared, previous: Prepared) -> Prepared:
    """`prepared`, with what the workspace's `previous` data knew if they are of the same cases."""
    log, before = prepared.examples.as_read.log, previous.examples.as_read.log
    prepared = _warned(prepared, *_changed_roles(log, before.schema))
    is_older = log.exported_at and before.exported_at and log.exported_at < before.exported_at
    if is_older or _identities(before).isin(_identities(log)).mean() < _SAME_PROCESS:
        return prepared
    earlier = previous.earlier and retyped(previous.earlier, log.schema)
    earlier = earlier and earlier.without(prepared.options.ignore)
    return replace(prepared, earlier=earlier, track_record=previous.track_record)


def _warned(prepared: Prepared, *warnings: str) -> Prepared:
    summary = prepared.summary
    return replace(prepared, summary=replace(summary, warnings=(*warnings, *summary.warnings)))


def _identities(log: EventLog) -> pd.MultiIndex:
    """Two processes may both number their cases from 1."""
    starts = log.case_ids if log.start_times is None else log.start_times
    return pd.MultiIndex.from_arrays([log.case_ids, starts])


def _changed_roles(log: EventLog, before: Schema) -> Iterator[str]:
    """Where a guess has gone another way than for the last export, whose column is still there."""
    for role in _ROLES:
        was = getattr(before.options, role) or getattr(before.guesses.options, role)
        now = getattr(log.schema.guesses.options, role)
        is_guessed = now and not getattr(log.schema.options, role)
        if is_guessed and any(item.name == was for item in log.schema.attributes):
            yield notice("role-differs", {role: was}, role=role, now=now, was=was)


def _check_follows(stored: EventLog, later: EventLog) -> None:
    if stored.exported_at is None or later.exported_at is None or stored.times is None:
        raise ProcinvError(
            "Exports are joined by the times of their events, and these have none. Replace the "
            "data with `procinv prepare LOG`."
        )
    if pd.Index(stored.case_ids).has_duplicates or pd.Index(later.case_ids).has_duplicates:
        raise ProcinvError(
            "Exports are joined by their case ids, and here one id names several cases. Replace "
            "the data with `procinv prepare LOG`."
        )
    if later.activities.isin(stored.activities.categories).mean() < _SAME_PROCESS:
        new = later.activities.categories.difference(stored.activities.categories)
        raise ProcinvError(
            f"{later.source} seems to be of another process: most of its events have activities "
            f"that {stored.source} has not, such as {quoted(new, 3)}. Analyze it in a workspace "
            "of its own, with --dir."
        )
    reached = np.fmax.reduce(stored.times[~(stored.times > stored.exported_at)])
    if later.exported_at < reached:
        raise ProcinvError(
            f"{later.source} is an older export: it ends at {iso_time(later.exported_at)}, and "
            f"the workspace has events up to {iso_time(reached)}. Give a newer one, or compare "
            "with this one by `procinv audit --earlier FILE`."
        )
    missed = 0 if later.end_times is None else int(np.sum(later.end_times < reached))
    if missed >= _MANY_MISSED and not pd.Index(later.case_ids).isin(stored.case_ids).any():
        raise ProcinvError(
            f"{later.source} seems to be of another process or team: it has no case of "
            f"{stored.source}, but {missed:,} others from the same period. Analyze it in "
            "a workspace of its own, with --dir."
        )


def _with_columns_to_keep(later: EventLog, stored: EventLog, options: PrepareOptions) -> EventLog:
    """All but the ignored ones. The user's rules must hold for every case, so theirs must be there.

    In a partial export, which cases have a new column tells which were still active.
    """
    ruling = [name for name in (*options.open_when, options.group, options.environment) if name]
    # A closing date that no case in the export has yet is blank, and not lacking.
    blank = {name for name in options.open_when if "" in options.open_values(name)}
    if lacking := [name for name in ruling if name not in {*later.field_names, *blank}]:
        raise ProcinvError(
            f"{later.source} lacks {quoted(lacking)}, by which the workspace tells open cases or "
            "groups. Export it with that column."
        )
    new = [item.name for item in later.attributes if item.name not in stored.field_names]
    absent = case_starts(stored)[~pd.Index(stored.case_ids).isin(later.case_ids)]
    if len(absent) and (needed := [name for name in ruling if name in new]):
        raise ProcinvError(
            f"The workspace does not store {quoted(needed)}, which its rules need, so it can only "
            "be updated with an export of all its cases."
        )
    after = iso_period(absent)[1] if len(absent) else None
    attributes = tuple(
        replace(item, complete_after=after) if item.name in new else item
        for item in later.schema.attributes
    )
    for pattern in (*options.ignore, *stored.schema.ignored):
        later = later.without({*attributes_fitting(pattern, new)} - {*ruling})
    return replace(later, schema=replace(later.schema, attributes=attributes))


def _known_late(later: EventLog, stored: EventLog, ruled: dict[str, str]) -> dict[str, str]:
    """A wildcard reaches the new columns too, unless a stored one has been freed of its rule."""
    wildcards, found = stored.schema.known_after, dict[str, str]()
    had, has = ([item.name for item in log.attributes] for log in (stored, later))
    for pattern in sorted(wildcards, key=lambda each: -len(attributes_fitting(each, had))):
        if ruled.keys() >= {*attributes_fitting(pattern, had)}:  # the narrowest wins
            found |= dict.fromkeys(attributes_fitting(pattern, has), wildcards[pattern])
    return ruled | {name: step for name, step in found.items() if name not in had}


def _join_warnings(stored: EventLog, later: EventLog, overlay: Overlay) -> Iterator[str]:
    assert stored.times is not None and later.times is not None and stored.exported_at is not None
    source = later.source
    if overlay.withdrawn_events:
        yield notice("events-withdrawn", source=source, count=overlay.withdrawn_events)
    times = np.sort(stored.times[stored.times <= stored.exported_at])
    first = np.fmin.reduce(later.times)
    if first - stored.exported_at > max(DAY, np.diff(times[len(times) // 2 :]).max(initial=0)):
        days = float((first - stored.exported_at) / DAY)
        yield notice("gap-between-exports", source=source, days=days)
    had, has = ({item.name for item in log.attributes} for log in (stored, later))
    if new := has - {item.name for item in stored.schema.attributes}:
        yield notice("columns-added", source=source, names=sorted(new))
    if filled := {name for name in had - has if stored.latest(name).notna().all()}:
        yield notice("columns-lacking", source=source, names=sorted(filled))


def _first_seen(earlier: EventLog | None, examples: Examples) -> EventLog | None:
    """Each case as the first export to have it showed it. Those that had ended show little."""
    log = replace(examples.log, superseded={}, changes=None)
    if log.schema.cut:  # its undated values are newer than its events
        return earlier
    if earlier is None:
        return log
    new = examples.open_cases & ~pd.Index(log.case_ids).isin(earlier.case_ids)
    if not new.any():
        return earlier
    # A column that only one of them has would seem to have been blank in the other's cases.
    both = concatenated(log.take(np.flatnonzero(new)), earlier)
    both = both.without({*log.field_names} ^ {*earlier.field_names})
    return replace(both, source="earlier exports")
