"""A method and a target written outside the package."""

import numpy as np
import pandas as pd

from procinv.learning.methods.base import Method, Selection
from procinv.learning.targets.base import Target, TargetScore
from procinv.learning.targets.heads.base import Truth
from procinv.learning.targets.heads.classes import ClassHead
from procinv.learning.targets.questions import which_label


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
