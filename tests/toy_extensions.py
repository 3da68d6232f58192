"""A method, and two targets, written outside the package."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from procinv.learning.methods.base import Method, Selection
from procinv.learning.targets.base import Target, TargetScore
from procinv.learning.targets.heads.base import Head, Labels, Truth, weights_of
from procinv.learning.targets.heads.classes import ClassHead
from procinv.learning.targets.questions import Answer, which_label, yes_or_no
from small_logs import START, log_of


class NoNumbers(Method):
    def select(self, log, options, audit):
        return Selection(left_out={item.name for item in log.attributes if item.kind == "number"})


class LastActivity(Target):
    name = "last-activity"
    head_type = ClassHead

    def truth(self, examples):
        log = examples.log
        last = pd.Series(log.activities[log.offsets[1:] - 1]).mask(examples.open_cases)
        return Truth(log, last.array[log.case_of_event])

    def questions(self, examples, display_names):
        return which_label(examples.log, self.truth(examples).values, "it ended with '{}'".format)

    def columns(self, forecast):
        return {"ending": np.array(forecast.head.names)[forecast.probabilities.argmax(axis=1)]}

    def score(self, forecast, baseline, truth):
        actual = np.asarray(truth.values[forecast.events])
        ours, theirs = (
            float(np.mean(self.columns(each)["ending"] == actual)) for each in (forecast, baseline)
        )
        return TargetScore(len(actual), baseline=theirs, accuracy=ours)


@dataclass(frozen=True)
class CountHead(Head):
    """A kind of truth that the package does not have."""

    most: int

    @classmethod
    def fit(cls, truth):
        return cls(int(np.nanmax(truth.values)))

    @property
    def size(self):
        return self.most + 1

    def labels(self, truth):
        counts = np.nan_to_num(truth.values, nan=-1).clip(max=self.most)
        return Labels(counts.astype(np.int64), weights_of(truth))

    def errors(self, probabilities, labels, events):
        return np.square(probabilities - np.eye(self.size)[labels.classes[events]]).sum(axis=1)

    def calibrated(self, probabilities, labels, events):
        return self


class Reworks(Target):
    """How often R happens in the whole case."""

    name = "reworks"
    head_type = CountHead
    per_case = True

    def truth(self, examples):
        log = examples.log
        counts = np.bincount(log.case_of_event, log.activities == "R")
        return Truth(log, np.where(examples.open_cases, np.nan, counts)[log.case_of_event])

    def questions(self, examples, display_names):
        truth, answer = self.truth(examples), Answer("several reworks", "it was reworked again")
        return yes_or_no(examples.log, truth.known, truth.values > 1, answer)

    def columns(self, forecast):
        return {"reworks": forecast.probabilities.argmax(axis=1)}

    def score(self, forecast, baseline, truth):
        ours, theirs = (
            float(np.mean(self.columns(each)["reworks"] == truth.values[forecast.events]))
            for each in (forecast, baseline)
        )
        return TargetScore(len(forecast.events), baseline=theirs, accuracy=ours)


def reworked_log(cases, seed, start=0, agreement=0.95):
    """Large cases are mostly reworked twice, and small ones once."""
    random = np.random.default_rng(seed)
    twice = random.random(cases) < 0.5
    size = np.where(twice == (random.random(cases) < agreement), "large", "small")
    traces = ["ABCRRZ" if again else "ABCRZ" for again in twice]
    log = log_of(traces, starts=start + np.arange(cases) / 4, case_values={"size": size})
    return replace(log, times=START + 24 * (log.times - START))
