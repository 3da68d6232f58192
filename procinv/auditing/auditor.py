"""One log, made ready for its attributes to be measured against it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from procinv.auditing import thresholds
from procinv.auditing.bins import Bins, bins_of
from procinv.auditing.change import Measurement, measure
from procinv.auditing.clusters import Clusters, parent_columns, parent_of, runs_of
from procinv.auditing.decisions import Decisions
from procinv.auditing.effects import Crosstab, without_drift
from procinv.auditing.environments import Design
from procinv.auditing.sequence import in_doubt, stages, thinned
from procinv.core.examples import Examples, WordVectors
from procinv.core.log import Attribute, Ints
from procinv.core.verdicts import Evidence, Finding
from procinv.learning.targets.questions import Questions


@dataclass(frozen=True, eq=False)
class Auditor:
    """What all attributes of one log are measured against, each part worked out when needed."""

    examples: Examples
    questions: Questions
    design: Design
    vectors: WordVectors | None
    _bins: dict[Attribute, Bins] = field(default_factory=dict)
    _clusters: dict[Attribute, Clusters] = field(default_factory=dict)

    @cached_property
    def clusters(self) -> Clusters:
        return Clusters.in_blocks(self.examples.log, self.examples.clusters)

    @cached_property
    def parents(self) -> dict[str, Ints]:
        return parent_columns(self.examples.log) if self.examples.groups is None else {}

    @cached_property
    def _drawn(self) -> Decisions:
        decisions = Decisions.of(self.examples, self.questions)
        if (per_case := self.questions.per_case) is None:
            return decisions
        most = min(per_case * self.examples.log.case_count, thresholds.MOST_QUESTIONS)
        return thinned(decisions, 2 * most)  # each has two options

    @cached_property
    def asked(self) -> Ints:
        """The case of each question that an accuracy counts."""
        if self.questions.per_case is not None:
            return self._drawn.cases
        return self.examples.log.case_of_event[self.questions.events]

    @cached_property
    def in_doubt(self) -> Decisions:
        return in_doubt(self.examples, self._drawn, self.clusters, self.vectors)

    @cached_property
    def by_sequence(self) -> Decisions:
        return thinned(self.in_doubt, thresholds.MOST_OPTIONS)

    @cached_property
    def decisions(self) -> Decisions:
        """With the chances that the sequence and the environment give together."""
        chances = self.by_sequence.chances
        for partition in self.design.partitions:
            chances = without_drift(self.by_sequence, chances, partition)
        return self.by_sequence.with_chances(chances)

    @cached_property
    def stage(self) -> Ints:
        return stages(self.examples.log)[self.decisions.events]

    def bins(self, attribute: Attribute) -> Bins:
        if attribute not in self._bins:
            cells = thresholds.FORECAST_CELLS if self.questions.per_case else thresholds.MOST_CELLS
            affordable = cells // max(self.by_sequence.branch_count, 1)
            most = int(np.clip(affordable, *thresholds.CATEGORY_BINS))
            self._bins[attribute] = bins_of(self.examples.log, attribute, most)
        return self._bins[attribute]

    def crosstab(self, attribute: Attribute, decisions: Decisions) -> Crosstab:
        log, bins = self.examples.log, self.bins(attribute)
        binned = bins.at_events(log, attribute)[decisions.events]
        return Crosstab(decisions, self._clusters_for(attribute), bins, binned)

    def too_few(self, attribute: Attribute) -> Finding | None:
        cases = self.examples.log.case_count
        if cases >= thresholds.FEWEST_CASES and self.clusters.count >= thresholds.FEWEST_CLUSTERS:
            return None
        groups = self.clusters.count
        few = f"{cases} cases" if cases < thresholds.FEWEST_CASES else f"{groups} groups of cases"
        reason = f"With only {few} there is no telling whether it helps."
        return Finding(attribute.name, attribute.level, "inconclusive", reason, Evidence(cases))

    def measure(self, attribute: Attribute) -> Measurement | None:
        """None where the sequence leaves nothing in doubt."""
        if not len(self.by_sequence):
            return None
        return measure(self.crosstab(attribute, self.decisions), self.design, self.stage)

    def _clusters_for(self, attribute: Attribute) -> Clusters:
        """Where the user named no groups, the attribute's own values may show that there are."""
        log = self.examples.log
        if attribute.level == "event" or self.examples.groups is not None:
            return self.clusters
        if attribute not in self._clusters:
            parent = parent_of(log, attribute, self.parents)
            groups = runs_of(log, attribute) if parent is None else self.parents[parent]
            self._clusters[attribute] = Clusters.in_blocks(log, groups)
        return self._clusters[attribute]
