"""What the audit says of itself, beside the findings."""

import re

import numpy as np

from procinv.auditing import thresholds
from procinv.auditing.environments import Design
from procinv.auditing.leakage.names import words_of
from procinv.core.examples import Examples
from procinv.core.notices import notice
from procinv.core.ties import tied

_ENVIRONMENT_WORDS = re.compile(
    r"\b(department|dept|region|country|site|plant|branch|company|division|office|location|"
    r"municipality|hospital|organization|organisation|organizational|business unit|environment)\b"
)


def notes_on(examples: Examples, design: Design, all_cases: int) -> tuple[str, ...]:
    """`examples` are those audited, of `all_cases`."""
    notes, log = [], examples.log
    if log.case_count < all_cases:
        sample = f"{log.case_count:,} of the {all_cases:,} cases"
        notes.append(f"The audit drew a random sample of {sample}.")
    if not design.can_show_change:
        lack = "no times" if log.times is None else "too few different start times"
        notes.append(
            f"These data have {lack} and no environments, so no attribute can be shown to "
            "hold steady or to change. Name a grouping with --environment."
        )
    unordered = np.mean(tied(log) & (log.activities.codes != np.roll(log.activities.codes, 1)))
    if unordered >= thresholds.TIES_WORTH_NAMING:
        notes.append(
            f"{unordered:.0%} of the events have the same time as another step of their case. The "
            "audit takes their order in the file for no evidence, so 'came next' can mean 'at the "
            "same time'. If the order is real, prepare with --order COL or --keep-order."
        )
    if examples.environments is None:
        notes += [
            notice("likely-environment", {"environment": name}, name=name)
            for name in _likely_environments(examples)
        ]
    return tuple(notes)


def _likely_environments(examples: Examples) -> list[str]:
    """Case attributes that are named like a part of an organisation and have a few large values."""
    log, found = examples.log, []
    for attribute in log.attributes:
        is_category = attribute.level == "case" and attribute.kind == "category"
        if is_category and _ENVIRONMENT_WORDS.search(words_of(attribute.name)):
            shares = log.values(attribute).value_counts() / log.case_count
            sizeable = (shares >= thresholds.SIZEABLE_ENVIRONMENT).sum()
            covered = shares.iloc[: thresholds.MOST_NAMED].sum()
            if sizeable > 1 and covered >= thresholds.ENVIRONMENTS_COVER:
                found.append(attribute.name)
    return found
