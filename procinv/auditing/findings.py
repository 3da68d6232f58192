"""The audit itself: every attribute screened, measured and given its finding."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from procinv.auditing.cautions import Snapshot, ask_when_known, likely_environments
from procinv.auditing.change import Measurement, measure
from procinv.auditing.copies import near_copies
from procinv.auditing.decisions import Decisions
from procinv.auditing.effects import Trial, without_drift
from procinv.auditing.environments import Setting, setting_of
from procinv.auditing.evidence import clearest_decision, held_out_hits
from procinv.auditing.leaks import Hindsight
from procinv.auditing.levels import Levels, levels_of
from procinv.auditing.reasons import reason_for
from procinv.auditing.rules import Ruling, alarm_level, rule
from procinv.auditing.sequence import open_decisions, thinned
from procinv.auditing.units import Units, parent_columns, parent_of, sample_cases
from procinv.examples import Examples, WordVectors
from procinv.log import Attribute, EventLog, Flags, Ints
from procinv.progress import Progress, silent
from procinv.verdicts import Audit, Evidence, Finding, Scope, Verdict

_FEWEST_CASES = 50
_FEWEST_UNITS = 10
_FEWEST_FOR_IDENTIFIER = 10
_OWN_VALUE_SHARE = 0.9
_MOST_CELLS = 30_000
_LEVEL_BOUNDS = (30, 500)


def audit_examples(
    examples: Examples,
    held_out: Flags,
    scope: Scope = "all",
    *,
    given_apart: bool = False,
    vectors: WordVectors | None = None,
    progress: Progress = silent,
) -> Audit:
    """A finding for each attribute. `given_apart`: the held-out cases had their own source."""
    whole, cases = examples.log, sample_cases(examples)
    if len(cases) < whole.case_count:
        examples, held_out = examples.take(cases), held_out[cases]
    study = _Study(examples, setting_of(examples, held_out, given_apart=given_apart), vectors)
    attributes = whole.attributes
    stage = "Auditing attributes" if scope == "all" else "Auditing the training cases"
    plain, measured = {}, {}
    for done, attribute in enumerate(attributes):
        progress(stage, done, len(attributes))
        if finding := _by_values_alone(whole, attribute) or study.too_few(attribute):
            plain[attribute] = finding
        else:
            measured[attribute] = study.measure(attribute)
    level = alarm_level(sum(found is not None and found.helps for found in measured.values()))
    findings = plain | {item: study.finding(item, found, level) for item, found in measured.items()}
    for of_level in ("case", "event"):
        alike = [item for item in measured if item.level == of_level]
        copies = near_copies({item.name: study.levels(item) for item in alike})
        findings |= {item: replace(findings[item], near_copies=copies[item.name]) for item in alike}
    progress(stage, len(attributes), len(attributes))
    notes = study.notes(whole.case_count) if measured else ()
    return Audit(scope, tuple(findings[attribute] for attribute in attributes), notes)


def _by_values_alone(log: EventLog, attribute: Attribute) -> Finding | None:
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
        and filled >= _FEWEST_FOR_IDENTIFIER
        and distinct >= _OWN_VALUE_SHARE * filled
    ):
        verdict = "identifier"
        reason = (
            f"It has {distinct:,} different values in {filled:,} {rows}, "
            "so a model could only learn them by heart."
        )
    else:
        return None
    return Finding(attribute.name, attribute.level, verdict, reason, Evidence(log.case_count))


@dataclass(frozen=True, eq=False)
class _Study:
    """What all attributes of one log are measured against, each part worked out when needed."""

    examples: Examples
    setting: Setting
    vectors: WordVectors | None

    @cached_property
    def units(self) -> Units:
        return Units.blocks(self.examples.log, self.examples.clusters)

    @cached_property
    def parents(self) -> dict[str, Ints]:
        return parent_columns(self.examples.log) if self.examples.groups is None else {}

    @cached_property
    def hindsight(self) -> Hindsight:
        return Hindsight(self.examples, self.units)

    @cached_property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.examples)

    @cached_property
    def in_doubt(self) -> Decisions:
        return open_decisions(self.examples, self.units, self.vectors)

    @cached_property
    def by_sequence(self) -> Decisions:
        return thinned(self.in_doubt)

    @cached_property
    def decisions(self) -> Decisions:
        """With the chances that the sequence and the environment give together."""
        chances = self.by_sequence.chances
        for division in self.setting.divisions:
            chances = without_drift(self.by_sequence, chances, division)
        return self.by_sequence.with_chances(chances)

    def levels(self, attribute: Attribute) -> Levels:
        most = np.clip(_MOST_CELLS // max(self.by_sequence.branch_count, 1), *_LEVEL_BOUNDS)
        return levels_of(self.examples.log, attribute, int(most))

    def trial(self, attribute: Attribute, decisions: Decisions) -> Trial:
        log, levels = self.examples.log, self.levels(attribute)
        parent = parent_of(log, attribute, self.parents)
        units = self.units if parent is None else Units.blocks(log, self.parents[parent])
        return Trial(decisions, units, levels, levels.at_events(log, attribute)[decisions.events])

    def too_few(self, attribute: Attribute) -> Finding | None:
        cases = self.examples.log.case_count
        if cases >= _FEWEST_CASES and self.units.count >= _FEWEST_UNITS:
            return None
        few = f"{cases} cases" if cases < _FEWEST_CASES else f"{self.units.count} groups of cases"
        reason = f"With only {few} there is no telling whether it helps."
        return Finding(attribute.name, attribute.level, "inconclusive", reason, Evidence(cases))

    def measure(self, attribute: Attribute) -> Measurement | None:
        """None where the sequence leaves nothing in doubt."""
        if not len(self.by_sequence):
            return None
        return measure(self.trial(attribute, self.decisions), self.setting)

    def finding(self, attribute: Attribute, found: Measurement | None, level: float) -> Finding:
        ruling = Ruling("no help", self.setting.divisions[0])
        evidence = Evidence(self.examples.log.case_count)
        if found is not None:
            ruling = rule(found, self.setting, level)
            evidence = self._evidence(attribute, found, ruling)
        kept = None if found is None else found.kept_ahead
        new_share = self._new_share(attribute) if ruling.ground == "moves on" else 0.0
        reason = reason_for(ruling, evidence, self.setting, kept, new_share)
        finding = Finding(attribute.name, attribute.level, ruling.verdict, reason, evidence)
        return self._with_hindsight(attribute, finding) if self.examples.kind == "log" else finding

    def notes(self, all_cases: int) -> tuple[str, ...]:
        notes, cases = [], self.examples.log.case_count
        if cases < all_cases:
            notes.append(f"The audit drew a random sample of {cases:,} of the {all_cases:,} cases.")
        if not self.setting.can_show_change:
            notes.append(
                "These data have no times and no environments, so no attribute can be shown to "
                "hold steady or to change. Name a grouping with --environment."
            )
        if self.examples.environments is None:
            notes += [
                f"'{name}' looks like an environment. To compare effects between its values, "
                f"prepare with --environment '{name}'."
                for name in likely_environments(self.examples)
            ]
        return tuple(notes)

    def _evidence(self, attribute: Attribute, found: Measurement, ruling: Ruling) -> Evidence:
        trial = self.trial(attribute, self.decisions)
        changing = ruling.verdict == "spurious"
        evidence = clearest_decision(self.examples, trial, ruling.division, changing=changing)
        held_out, gain = self.setting.held_out, None
        if scored := np.sum(self.examples.labelled & held_out[self.examples.log.case_of_event]):
            every = self.trial(attribute, self.in_doubt)
            gain = float(held_out_hits(every, held_out) / scored)
        return replace(evidence, held_out_gain=gain, statistics=_statistics(found, ruling))

    def _new_share(self, attribute: Attribute) -> float:
        log, timeline = self.examples.log, self.setting.timeline
        if timeline is None or attribute.kind != "category":
            return 0.0
        latest = timeline.of_case == len(timeline) - 1
        latest = latest if attribute.level == "case" else latest[log.case_of_event]
        column = log.values(attribute)
        is_new = ~column[latest].dropna().isin(pd.unique(column[~latest]))
        return float(is_new.mean()) if len(is_new) else 0.0

    def _with_hindsight(self, attribute: Attribute, finding: Finding) -> Finding:
        tracking = self.hindsight.closest(attribute)
        if tracking is not None and tracking.is_leak:
            reason = f"It {tracking.clause}, so it was written after the fact."
            statistics = finding.evidence.statistics | {"leak_score": tracking.score}
            evidence = replace(finding.evidence, statistics=statistics)
            return replace(finding, verdict="leak", reason=reason, evidence=evidence)
        doubts = [] if tracking is None else [tracking.clause]
        doubts += self.snapshot.doubts(attribute, self.levels(attribute))
        if not doubts:
            return finding
        advice = f" {ask_when_known(attribute.name)}" if attribute.level == "case" else ""
        warning = f"Was it known in time? It {', and it '.join(doubts)}.{advice}"
        return replace(finding, warnings=(warning,))


def _statistics(found: Measurement, ruling: Ruling) -> dict[str, float]:
    statistics = {
        "gain_per_case": found.pooled.total / found.cases,
        "gain_z": found.pooled.z,
        "change_p": ruling.p,
    }
    for comparison in found.comparisons:
        if comparison.division is ruling.division and comparison.strength.freedom:
            statistics["spread"] = comparison.strength.spread
    if found.kept_ahead is not None:
        statistics["kept_ahead"] = found.kept_ahead
    return statistics
