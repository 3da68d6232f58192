"""ERM without the attributes known to be spurious."""

from procinv.core.log import EventLog
from procinv.core.options.training import TrainOptions
from procinv.core.verdicts import Audit
from procinv.learning.methods.base import Method, Selection


class InvErm(Method):
    def select(self, log: EventLog, options: TrainOptions, audit: Audit | None) -> Selection:
        of_cases = {item.name for item in log.attributes if item.level == "case"}
        return Selection(left_out=set(options.drop) or of_cases)
