"""The last resort where the data can tell nothing: a question about a telling name."""

import re

from procinv.auditing.leakage.histories import Field
from procinv.auditing.leakage.suspicion import Suspicion

_TELLING = re.compile(
    r"\b(end|ended|ending|enddate|endtime|final|last|latest|close|closed|closing|closure|finished|"
    r"completed|completion|resolved|resolution|outcome|result|status|duration|throughput|variant|"
    r"actual)\b"
)


def judge_name(field: Field) -> Suspicion | None:
    words = re.sub(r"[\W_\d]+|(?<=[a-z])(?=[A-Z])", " ", field.name).lower()
    varies = len(field.sizes) + field.empty.any() > 1
    if not varies or field.attribute.level != "case" or not _TELLING.search(words):
        return None
    if field.is_recorded_late:
        return None
    return Suspicion.of("has a name that suggests hindsight", certain=False)
