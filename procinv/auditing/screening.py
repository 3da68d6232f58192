"""Verdicts that an attribute's values settle with no test."""

from collections.abc import Collection

import pandas as pd

from procinv.auditing import thresholds
from procinv.auditing.auditor import Auditor
from procinv.auditing.leakage.dependence import one_to_one
from procinv.auditing.leakage.evidence import LeakEvidence
from procinv.auditing.thresholds import IDENTIFIER_SHARE
from procinv.core.examples import Examples
from procinv.core.log import Attribute
from procinv.core.verdicts import Evidence, Finding, Verdict


def screened(
    whole: Examples,
    auditor: Auditor,
    attribute: Attribute,
    aliases: Collection[str],
    leak: LeakEvidence | None,
) -> Finding | None:
    """None for an attribute that is worth measuring. `aliases` repeat the activity."""
    cases, groups = auditor.examples.log.case_count, auditor.clusters.count
    found = _by_values(whole, attribute)
    if attribute.name in aliases:
        found = "uninformative", "It is the activity under another name, and so adds nothing to it."
    # A leak is measured even if it is an identifier, for the accuracy that it seems to add.
    if found and not (leak and leak.hindsight.certain):
        return Finding(attribute.name, attribute.level, *found, Evidence(whole.log.case_count))
    if cases >= thresholds.FEWEST_CASES and groups >= thresholds.FEWEST_CLUSTERS:
        return None
    few = f"{cases} cases" if cases < thresholds.FEWEST_CASES else f"{groups} groups of cases"
    reason = f"With only {few} there is no telling whether it helps."
    return Finding(attribute.name, attribute.level, "inconclusive", reason, Evidence(cases))


def _by_values(examples: Examples, attribute: Attribute) -> tuple[Verdict, str] | None:
    """For a column that is empty, constant or an identifier."""
    column, groups, rows = examples.log.values(attribute), examples.groups, f"{attribute.level}s"
    filled, distinct = int(column.count()), column.nunique()
    if not filled:
        return "uninformative", f"It is empty in all {len(column):,} {rows}."
    if distinct == 1 and filled == len(column):
        return "uninformative", f"It has the same value in all {filled:,} {rows}."
    are_own = filled >= thresholds.IDENTIFIER_FEWEST and distinct >= IDENTIFIER_SHARE * filled
    if attribute.kind == "category" and are_own:
        seen = f"It has {distinct:,} different values in {filled:,} {rows}"
        return "identifier", f"{seen}, so a model could only learn them by heart."
    if groups is None or attribute.level != "case" or 2 * filled <= len(column):
        return None
    codes, are_shared = pd.factorize(column)[0], len(set(groups)) <= IDENTIFIER_SHARE * len(groups)
    if are_shared and one_to_one(codes[codes >= 0], groups[codes >= 0]):
        seen = f"It names the {distinct:,} groups of cases"
        return "identifier", f"{seen}, and a new group has a new value."
    return None
