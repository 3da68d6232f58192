"""One log, made ready for its attributes to be measured against it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from procinv.auditing import thresholds
from procinv.auditing.bins import Bins, bins_of
from procinv.auditing.clusters import Clusters, parent_columns
from procinv.auditing.decisions import Decisions
from procinv.auditing.drift.changes import Change
from procinv.auditing.effects import Crosstab, without_drift
from procinv.auditing.environments import Design
from procinv.auditing.sequence import in_doubt, stages, thinned
from procinv.core.examples import Examples, WordVectors
from procinv.core.log import Attribute, Ints
from procinv.learning.targets.questions import Questions


@dataclass(frozen=True, eq=False)
class Auditor:
    """What all attributes of one log are measured against, each part worked out when needed."""

    examples: Examples
    questions: Questions
    design: Design
    vectors: WordVectors | None
    activity_names: Mapping[str, str]
    """What people call the activities that are codes."""
    changes: Callable[[], tuple[Change, ...]]
    """In the process. They take a while to find, and few findings need them."""
    _bins: dict[Attribute, Bins] = field(default_factory=dict)
    _clusters: dict[Attribute, Clusters] = field(default_factory=dict)

    @cached_property
    def clusters(self) -> Clusters:
        return Clusters.in_blocks(self.examples.clusters)

    @cached_property
    def parents(self) -> dict[str, Ints]:
        return parent_columns(self.examples.log)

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
    def decisions(self) -> Decisions:
        """With the chances that the sequence and the environment give together."""
        decisions = thinned(self.in_doubt, thresholds.MOST_OPTIONS)
        chances = decisions.chances
        for partition in self.design.partitions if len(decisions) else ():
            chances = without_drift(decisions, chances, partition)
        return decisions.with_chances(chances)

    @cached_property
    def stage(self) -> Ints:
        return stages(self.examples.log)[self.decisions.events]

    def bins(self, attribute: Attribute) -> Bins:
        if attribute not in self._bins:
            cells = thresholds.FORECAST_CELLS if self.questions.per_case else thresholds.MOST_CELLS
            affordable = cells // max(self.decisions.branch_count, 1)
            most = int(np.clip(affordable, *thresholds.CATEGORY_BINS))
            self._bins[attribute] = bins_of(self.examples.log, attribute, most)
        return self._bins[attribute]

    def crosstab(self, attribute: Attribute) -> Crosstab:
        bins = self.bins(attribute)
        binned = bins.at_events(self.examples.log, attribute)[self.decisions.events]
        return Crosstab(self.decisions, self.clusters_for(attribute), bins, binned)

    def clusters_for(self, attribute: Attribute) -> Clusters:
        """Where the user named no groups, the attribute's own values may show that there are."""
        if attribute.level == "event" or self.examples.groups is not None:
            return self.clusters
        if attribute not in self._clusters:
            self._clusters[attribute] = Clusters.shown_by(
                self.examples.log, attribute, self.parents
            )
        return self._clusters[attribute]

    def new_share(self, attribute: Attribute) -> float:
        """The largest share of a period that had values which no earlier period had."""
        log, timeline = self.examples.log, self.design.timeline
        if timeline is None or attribute.kind != "category":
            return 0.0
        cases = slice(None) if attribute.level == "case" else log.case_of_event
        periods = pd.Series(timeline.of_case[cases])[log.values(attribute).notna()]
        is_new = periods == periods.groupby(log.values(attribute)).transform("min")
        return float(is_new[periods > 0].groupby(periods).mean().max())
