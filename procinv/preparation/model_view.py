"""What models see of the stored cases: their features, when known, up to the milestone."""

from dataclasses import replace

import numpy as np

from procinv.core.examples import CaseState, Examples, Origin
from procinv.core.hindsight import Hindsight
from procinv.core.log import EventLog
from procinv.core.names import activities_matching, performs
from procinv.core.options.preparing import PrepareOptions
from procinv.core.point_in_time import case_starts, log_as_of
from procinv.core.times import time_of


def model_view(stored: Examples, options: PrepareOptions) -> Examples:
    """The columns of `--environment` and `--open-when` are metadata, left to `as_read`."""
    log = stored.log.without({*options.open_when, options.environment or ""})
    written = {
        name: Hindsight(certain=True, steps=activities_matching([activity], log))
        for name, activity in options.known_after.items()
    }
    log = _from_first_change(log_as_of(replace(log, changes=None), written=written))
    log = _where_complete(log)
    examples = replace(stored, log=log, origin=Origin(stored))
    if not options.until or stored.states is None:
        return examples
    milestone = log.first_positions(performs(log, options.until))
    log = log.take(np.arange(log.case_count), np.minimum(milestone + 1, log.lengths))
    log = replace(log, activities=log.activities.remove_unused_categories())
    done = milestone < stored.log.lengths
    return examples.with_log(log, np.where(done, np.int8(CaseState.KNOWN_ENDED), stored.states))


def _from_first_change(log: EventLog) -> EventLog:
    """Where only a later change reveals a field's first value, having one would foretell it."""
    for name in log.event_values.columns.intersection(log.schema.guesses.known_if_changed):
        codes = log.event_values[name].factorize()[0]
        changed = log.first_positions(codes != codes[log.offsets[log.case_of_event]])
        shown = log.event_values[name].where(log.positions >= changed[log.case_of_event])
        log = log.with_columns("event", {name: shown})
    return log


def _where_complete(log: EventLog) -> EventLog:
    """Of the older cases, only those that lasted have a column that came with a partial export."""
    for item in log.attributes:
        if item.complete_after and log.times is not None:
            older = case_starts(log) <= time_of(item.complete_after)
            values = log.values(item).mask(
                older if log.per_case(item) else older[log.case_of_event]
            )
            log = log.with_columns(item.level, {item.name: values})
    return log
