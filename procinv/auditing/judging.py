"""From the measurements of a log's attributes to their findings."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from procinv.auditing import thresholds
from procinv.auditing.auditor import Auditor
from procinv.auditing.change import Measurement
from procinv.auditing.clusters import parent_of
from procinv.auditing.drift.changes import Change
from procinv.auditing.evidence import Illustrator, largest_step
from procinv.auditing.explanations import Column, Explanation, explain
from procinv.auditing.process_changes import change_between
from procinv.auditing.reasons import Circumstances, reason_for, reason_given
from procinv.auditing.rules import Ruling, is_borderline, rule, significance_for
from procinv.auditing.worth import held_out_hits, hits_added, hits_lost
from procinv.core.log import Attribute
from procinv.core.verdicts import Evidence, Finding, Statistics


@dataclass(frozen=True, eq=False)
class Judge:
    """Rules on each measurement, and backs the ruling with evidence and a reason."""

    auditor: Auditor
    activity_names: Mapping[str, str]
    """What people call the activities that are codes."""
    trusted: tuple[Attribute, ...]
    """The measured attributes that show no sign of leakage."""
    changes: Callable[[], tuple[Change, ...]]
    """In the process. They take a while to find, and few findings need them."""

    def findings(self, measured: Mapping[Attribute, Measurement | None]) -> dict[str, Finding]:
        """The more attributes help, the more evidence each alarm takes."""
        significance = significance_for(
            sum(bool(found and found.helps) for found in measured.values())
        )
        findings, explained, adrift = {}, {}, []
        for item, found in measured.items():
            ruling = rule(found, self.auditor.design, significance)
            findings[item.name] = self._finding(item, found, ruling, significance)
            if (given := self._explanation(item, ruling)) and given.names:
                explained[item.name] = given
            elif given and ruling.ground == "moves on" and item.kind == "number":
                adrift.append(item.name)
        # A number that only drifts out of its known range is cleared with the rule that it is in.
        for name, (other, given) in product(adrift, list(explained.items())):
            if name in given.names and not given.stands_in:
                rest = (other, *(each for each in given.names if each != name))
                explained[name] = replace(given, names=rest)
        return findings | {name: _cleared(findings[name], why) for name, why in explained.items()}

    def _finding(
        self, attribute: Attribute, found: Measurement | None, ruling: Ruling, significance: float
    ) -> Finding:
        auditor = self.auditor
        evidence, borderline = Evidence(auditor.examples.log.case_count), False
        if found is not None:
            evidence = self._evidence(attribute, ruling)
            evidence = replace(evidence, statistics=_statistics(found, ruling))
            borderline = is_borderline(found, auditor.design, significance)
        circumstances = Circumstances(
            auditor.design.span,
            auditor.questions.answers,
            self.activity_names,
            parent_of(auditor.examples.log, attribute, auditor.parents),
            self._new_share(attribute, ruling),
            self._process_change(ruling, evidence),
        )
        reason = reason_for(ruling, evidence, circumstances)
        return Finding(
            attribute.name, attribute.level, ruling.verdict, reason, evidence, borderline=borderline
        )

    def _process_change(self, ruling: Ruling, evidence: Evidence) -> Change | None:
        step = largest_step(evidence, ruling.partition)
        starts = self.auditor.examples.log.start_times
        if ruling.verdict != "spurious" or step is None or starts is None:
            return None
        earlier, later = (starts[ruling.partition.of_case == period] for period in step)
        return change_between(self.changes(), (earlier, later), evidence)

    def _explanation(self, attribute: Attribute, ruling: Ruling) -> Explanation | None:
        """What a change vanishes given. Nothing makes up for values that were never seen."""
        if ruling.verdict != "spurious" or attribute not in self.trusted or len(self.trusted) < 2:
            return None
        if self._new_share(attribute, ruling) >= thresholds.NEW_VALUES_WORTH_NAMING:
            return None
        others = [column for item, column in self._columns.items() if item != attribute]
        table = self.auditor.crosstab(attribute, self.auditor.decisions)
        return explain(table, ruling.partition, self._columns[attribute], others)

    @cached_property
    def _columns(self) -> dict[Attribute, Column]:
        events, log = self.auditor.decisions.events, self.auditor.examples.log
        return {
            item: Column.at(events, log, item, self.auditor.bins(item)) for item in self.trusted
        }

    def _evidence(self, attribute: Attribute, ruling: Ruling) -> Evidence:
        auditor, changing = self.auditor, ruling.verdict == "spurious"
        examples, table = auditor.examples, auditor.crosstab(attribute, auditor.decisions)
        binned = table.bins.at_events(examples.log, attribute)
        every = replace(table, decisions=auditor.in_doubt, binned=binned[auditor.in_doubt.events])
        asked, held_out = auditor.asked, auditor.design.held_out
        gain = cost = None
        if scored := int(held_out[asked].sum()):
            gain = held_out_hits(every, held_out) / scored
        if attribute not in self.trusted:
            cost = max(hits_added(every), 0) / len(asked)
        if changing:
            sizes = np.bincount(ruling.partition.of_case[asked], minlength=len(ruling.partition))
            lost = hits_lost(every, ruling.partition) / np.maximum(sizes, thresholds.FEWEST_CASES)
            cost = max(float(lost.max()), cost or 0.0)
        illustrator = Illustrator(examples, auditor.questions, table, binned, ruling.partition)
        tries = 1 if ruling.ground == "no help" else thresholds.CANDIDATES
        evidence = illustrator.clearest(changing=changing, tries=tries)
        return replace(evidence, held_out_gain=gain, cost=cost)

    def _new_share(self, attribute: Attribute, ruling: Ruling) -> float:
        log, timeline = self.auditor.examples.log, self.auditor.design.timeline
        if ruling.ground != "moves on" or timeline is None or attribute.kind != "category":
            return 0.0
        cases = slice(None) if attribute.level == "case" else log.case_of_event
        periods = pd.Series(timeline.of_case[cases])[log.values(attribute).notna()]
        is_new = periods == periods.groupby(log.values(attribute)).transform("min")
        return float(is_new[periods > 0].groupby(periods).mean().max())


def _cleared(finding: Finding, given: Explanation) -> Finding:
    return replace(
        finding,
        verdict="uninformative" if given.stands_in else "inconclusive",
        reason=reason_given(given),
        evidence=replace(finding.evidence, cost=None),
        explained_by=given.names,
    )


def _statistics(found: Measurement, ruling: Ruling) -> Statistics:
    per_case = found.pooled.total / found.cases
    statistics = Statistics(gain_per_case=per_case, gain_z=found.pooled.z, change_p=ruling.p)
    for comparison in found.comparisons:
        if comparison.partition is ruling.partition and comparison.strength.freedom:
            statistics["spread"] = comparison.strength.spread
    if found.forward is not None:
        statistics["kept_ahead"] = found.forward.kept
    return statistics
