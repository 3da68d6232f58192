"""Verdicts that an attribute's values settle with no test."""

from typing import Any

import pandas as pd

from procinv.auditing import thresholds
from procinv.auditing.leakage.dependence import one_to_one
from procinv.core.examples import Examples
from procinv.core.log import Attribute, Ints
from procinv.core.verdicts import Evidence, Finding, Verdict


def activity_copy(examples: Examples, attribute: Attribute) -> Finding:
    reason = "It is the activity under another name, and so adds nothing to it."
    evidence = Evidence(examples.log.case_count)
    return Finding(attribute.name, attribute.level, "uninformative", reason, evidence)


def by_values_alone(examples: Examples, attribute: Attribute) -> Finding | None:
    """The finding for a column that is empty, constant or an identifier."""
    log = examples.log
    column = log.values(attribute)
    filled, distinct = int(column.count()), column.nunique()
    rows = f"{attribute.level}s"
    verdict: Verdict = "uninformative"
    if not filled:
        reason = f"It is empty in all {len(column):,} {rows}."
    elif distinct == 1 and filled == len(column):
        reason = f"It has the same value in all {filled:,} {rows}."
    elif (
        attribute.kind == "category"
        and filled >= thresholds.IDENTIFIER_FEWEST
        and distinct >= thresholds.IDENTIFIER_SHARE * filled
    ):
        verdict = "identifier"
        reason = (
            f"It has {distinct:,} different values in {filled:,} {rows}, "
            "so a model could only learn them by heart."
        )
    elif attribute.level == "case" and _names_groups(column, examples.groups):
        verdict = "identifier"
        reason = f"It names the {distinct:,} groups of cases, and a new group has a new value."
    else:
        return None
    return Finding(attribute.name, attribute.level, verdict, reason, Evidence(log.case_count))


def _names_groups(column: "pd.Series[Any]", groups: Ints | None) -> bool:
    if groups is None or len(pd.unique(groups)) > thresholds.IDENTIFIER_SHARE * len(groups):
        return False
    codes = pd.factorize(column)[0]
    return bool((codes >= 0).mean() > 0.5) and one_to_one(codes[codes >= 0], groups[codes >= 0])
