"""The points at which a case can go several ways, with the chance of each way."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from procinv.auditing import thresholds
from procinv.core.examples import Examples
from procinv.core.log import Flags, Floats, Ints, spans
from procinv.learning.targets.questions import OTHER, Questions


def totals(slots: Ints, values: Floats | Flags, size: int) -> Floats:
    """The sum of the values in each of `size` slots."""
    return np.asarray(np.bincount(slots, values, size), dtype=np.float64)


@dataclass(frozen=True, eq=False)
class Decisions:
    """A decision is a question. It has an option for each branch: an answer on its topic.

    The options of all decisions lie end to end, so memory follows the branches that exist and
    not the square of the number of activities.
    """

    events: Ints
    cases: Ints
    widths: Ints
    """Per decision, its number of options."""
    branch: Ints
    """Per option."""
    taken: Flags
    chances: Floats
    branch_topic: Ints
    """Per branch, the topic of the questions that it answers."""
    branch_answer: Ints
    """Per branch, its answer, or `OTHER`."""

    @classmethod
    def of(cls, examples: Examples, questions: Questions) -> "Decisions":
        """The decisions, with each branch as likely as it is frequent."""
        events, topic, width = questions.events, questions.topic, len(questions.answers) + 1
        steps, step_of, counts = np.unique(
            topic * width + questions.answer - OTHER, return_inverse=True, return_counts=True
        )
        step_topic, step_answer = steps // width, steps % width + OTHER
        by_count = np.lexsort((-counts, step_topic))
        rank = np.argsort(by_count) - np.searchsorted(step_topic, step_topic)
        most = thresholds.MOST_OUTCOMES if examples.kind == "log" else thresholds.MOST_CLASSES
        step_answer[(rank >= most) | (counts < thresholds.FEWEST_OF_OUTCOME)] = OTHER
        keys, branch_of_step = np.unique(
            step_topic * width + step_answer - OTHER, return_inverse=True
        )
        branch_topic, branch_answer = np.divmod(keys, width)
        widths = np.bincount(branch_topic)[topic]
        visits = np.bincount(topic)
        branch = spans(np.searchsorted(branch_topic, topic), widths)
        shares = np.bincount(branch_of_step, counts) / visits[branch_topic]
        every = cls(
            events,
            examples.log.case_of_event[events],
            widths,
            branch,
            branch == np.repeat(branch_of_step[step_of], widths),
            shares[branch],
            branch_topic,
            branch_answer + OTHER,
        )
        return every.keep(visits[topic] >= thresholds.FEWEST_DECISIONS)

    def __len__(self) -> int:
        return len(self.events)

    @property
    def branch_count(self) -> int:
        return len(self.branch_topic)

    @cached_property
    def owner(self) -> Ints:
        """Per option, its decision."""
        return np.repeat(np.arange(len(self)), self.widths)

    @cached_property
    def firsts(self) -> Ints:
        """Per decision, its first option."""
        return np.cumsum(self.widths) - self.widths

    @cached_property
    def chosen(self) -> Ints:
        """Per decision, the option taken."""
        return np.flatnonzero(self.taken)

    @cached_property
    def topic(self) -> Ints:
        return self.branch_topic[self.branch[self.firsts]]

    def keep(self, wanted: Flags) -> "Decisions":
        """These decisions alone."""
        return self.among(wanted[self.owner])

    def among(self, options: Flags) -> "Decisions":
        """The choices among these options alone: decisions that took one of two or more of them.

        Odds between the options that remain are as they were, so effects are not biased.
        """
        widths = np.bincount(self.owner[options], minlength=len(self))
        wanted = options[self.chosen] & (widths > 1)
        options = options & wanted[self.owner]
        used = np.bincount(self.branch[options], minlength=self.branch_count) > 0
        return Decisions(
            self.events[wanted],
            self.cases[wanted],
            widths[wanted],
            (np.cumsum(used) - 1)[self.branch[options]],
            self.taken[options],
            self.chances[options] / self.sums(self.chances * options)[self.owner[options]],
            self.branch_topic[used],
            self.branch_answer[used],
        )

    def with_chances(self, chances: Floats) -> "Decisions":
        return replace(self, chances=chances)

    def sums(self, values: Floats) -> Floats:
        """Per decision, the sum over its options."""
        return totals(self.owner, values, len(self))

    def tilt(self, chances: Floats, ratios: Floats) -> Floats:
        """`chances` times `ratios`, scaled so that each decision's sum to one."""
        weights = chances * ratios
        return weights / self.sums(weights)[self.owner]

    def gains(self, chances: Floats, ratios: Floats) -> Floats:
        """Per decision, the log-likelihood that tilting by `ratios` adds."""
        return np.log(ratios[self.chosen] / self.sums(chances * ratios))

    def hits(self, chances: Floats) -> Flags:
        """Per decision, whether the likeliest option was taken."""
        return np.asarray(chances[self.chosen] >= np.maximum.reduceat(chances, self.firsts))
