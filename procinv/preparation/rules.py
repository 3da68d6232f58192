"""The rules of a user: what is visible when, which cases are open, which belong together."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.examples import CaseState, Examples, States
from procinv.core.log import Attribute, EventLog, Ints
from procinv.core.names import attribute_named, attributes_matching, performs
from procinv.core.options.preparing import PrepareOptions
from procinv.core.wording import quoted
from procinv.preparation.conditions import equals, present_values
from procinv.preparation.model_view import model_view
from procinv.preparation.open_cases import found_states, moments
from procinv.preparation.prepared import Endings
from procinv.preparation.statuses import changed_since
from procinv.reading.values.cells import text_of

NO_ENVIRONMENT = "(missing)"


def with_known_names(options: PrepareOptions, log: EventLog) -> PrepareOptions:
    """The options with attributes spelled as the log spells them. Unknown names are refused."""
    names = [item.name for item in log.attributes]
    for activity in (*options.known_after.values(), *options.end_activity, *options.until):
        if not performs(log, [activity]).any():
            raise unknown_name("activity", activity, log.activities.categories)
    if options.until and performs(log, options.until)[log.offsets[:-1]].all():
        raise ProcinvError(
            f"With --until {quoted(options.until)}, every case is done at its first event, so "
            "there is nothing to forecast. Name a later activity."
        )
    late = {given: attributes_matching([given], names) for given in options.known_after}
    return replace(
        options,
        environment=options.environment and attribute_named(options.environment, names),
        group=options.group and attribute_named(options.group, names),
        ignore=attributes_matching(options.ignore, names),
        known_in_time=attributes_matching(options.known_in_time, names),
        known_after={
            name: options.known_after[given]
            for given in sorted(late, key=lambda given: -len(late[given]))  # the narrowest wins
            for name in late[given]
        },
        open_when={
            attribute_named(name, log.field_names): options.open_values(name)
            for name in options.open_when
        },
    )


def keeping_wildcards(examples: Examples, given: PrepareOptions) -> Examples:
    """With the options' wildcards in the schema, for the columns that are yet to come."""
    log, names = examples.log, examples.log.field_names
    ignored = (*log.schema.ignored, *(each for each in given.ignore if each not in names))
    late = {each: step for each, step in given.known_after.items() if each not in names}
    schema = replace(log.schema, ignored=ignored, known_after=log.schema.known_after | late)
    return replace(examples, log=replace(log, schema=schema))


def apply_rules(examples: Examples, options: PrepareOptions) -> Examples:
    """Set environments and groups, and hide what is no input. A rule with no column is skipped."""
    log = examples.log
    attributes = {item.name: item for item in log.attributes}
    if options.environment in attributes:
        codes, distinct = _first_values(log, attributes[options.environment])
        names = np.array([*map(text_of, distinct), NO_ENVIRONMENT], dtype=object)
        examples = replace(examples, environments=pd.Categorical(names[codes]))
    if options.group in attributes:
        codes, distinct = _first_values(log, attributes[options.group])
        groups = np.where(codes < 0, len(distinct) + np.cumsum(codes < 0) - 1, codes)  # each alone
        groups = groups if examples.groups is None else _linked(groups, examples.groups)
        examples = replace(examples, groups=groups)
    return model_view(replace(examples, log=log.without(options.ignore)), options)


def case_states(log: EventLog, options: PrepareOptions, endings: Endings) -> States:
    """By the user's rules: open if any says so. Without one, by the file and `endings`."""
    by_rule = [
        equals(log.latest(name), value) | changed_since(log, name)
        for name, value in _open_values(log, options)
    ]
    if options.end_activity:
        moment = moments(log)
        ends = moment[performs(log, options.end_activity)]
        by_rule.append(~np.isin(moment[log.offsets[1:] - 1], ends))
    if not by_rule and options.open_cases != "none":
        return found_states(log, endings)
    running = np.any([np.zeros(log.case_count, dtype=bool), *by_rule], axis=0)
    return np.where(running, CaseState.KNOWN_OPEN, CaseState.KNOWN_ENDED).astype(np.int8)


def unmet_open_values(log: EventLog, options: PrepareOptions) -> Iterator[str]:
    """A warning for each value of `--open-when` that no case has. It may be mistyped."""
    for name, value in _open_values(log, options):
        if not equals(latest := log.latest(name), value).any():
            yield (
                f"No case has '{value}' as its latest '{name}', so --open-when finds none by it. "
                f"The values are {quoted(present_values(latest))}."
            )


def _open_values(log: EventLog, options: PrepareOptions) -> list[tuple[str, str]]:
    """For the attributes that the log has."""
    names = [name for name in log.field_names if name in options.open_when]
    return [(name, value) for name in names for value in options.open_values(name)]


def _first_values(log: EventLog, attribute: Attribute) -> tuple[Ints, Any]:
    """The first that each case records, as codes (-1 for none) and the distinct values."""
    values = log.values(attribute)
    return pd.factorize(
        values if log.per_case(attribute) else values.groupby(log.case_of_event).first()
    )


def _linked(first: Ints, second: Ints) -> Ints:
    """The finest grouping that keeps the groups of both whole."""
    from scipy.sparse import coo_array, csgraph  # slow to import, and seldom needed

    size = first.max() + second.max() + 2
    links = coo_array((np.ones(len(first)), (first, first.max() + 1 + second)), shape=(size, size))
    return np.asarray(csgraph.connected_components(links, directed=False)[1][first], np.int64)
