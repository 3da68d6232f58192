"""The last resort where the data can tell nothing: a question about a telling name."""

import re
from collections.abc import Iterator

import numpy as np

from procinv.auditing.leakage.cases import Field
from procinv.auditing.leakage.dependence import dependence, differs_by, neighbours
from procinv.auditing.leakage.evidence import Pattern
from procinv.auditing.leakage.facts import LAST, LENGTH, Facts
from procinv.auditing.leakage.thresholds import FEW_STATES, SETTLES
from procinv.core.wording import quoted

_LATER = re.compile(
    r"\b(end(ed|ing|date|time)?|final|last|latest|clos(e|ed|ing|ure)|finished|complet(ed|ion)|"
    r"resol(ved|ver|ution)|outcome|result|status|phase|duration|throughput|variant|actual|updated?|"
    r"modified|(re)?assign(ee|ed|ment)|reopen(ed)?|breach(ed)?|overdue)\b"
)
_HOLDER = re.compile(
    r"^(?!.*\b(first|opened|created|reported|submitted)\b).*"  # who began it stays the same
    r"\b(resource|performer|user|agent|handler|owner|responsible|team|queue|org (group|role)|"
    r"(work|support) ?group)\b"
)
# A number may stand for a holder, but `queue_length` and `team_size` are quantities.
_NUMBERED_HOLDER = re.compile(rf"{_HOLDER.pattern}( (id|no|nr|number|code|key))? *$")
_PLANNED = re.compile(
    r"\b(planned|expected|estimated|target|due|requested|desired|promised|scheduled|agreed|"
    r"initial|original|previous|prior)\b"
)
_NOT_OF_THE_CASE = re.compile(
    r"\b((end|final) (user|customer)|last name|(marital|employment|customer) status|"
    r"(loan|contract) (duration|end)|product variant|(account|budget|product) owner)\b"
)


def by_name(facts: Facts, field: Field) -> Pattern | None:
    """Systems give such names to what they write, or write over, as a case goes on."""
    varies = len(field.values) + field.empty.any() > 1
    if not (varies and _says(_LATER, field.name) and facts.table.log.per_case(field.attribute)):
        return None
    if len(field.values) <= FEW_STATES and facts.running.hold_as_usual(field.codes):
        return None
    return Pattern("has a name that suggests that it is written later", strong=False)


def holders(facts: Facts) -> Iterator[tuple[str, Pattern]]:
    """People and teams that tell how long a case's path is or how it ends, and their units.

    An export has the last holder of a case. Nothing in it tells that from the first, but a case
    that was handed on has more events.
    """
    rows, last = facts.rows, facts.labels[LAST]
    outcomes = facts.ranks[LENGTH][rows], 1.0 * (last == np.bincount(last).argmax())[rows]
    telling = [
        field
        for field in facts.table.undated
        if field.attribute.kind == "category" or _says(_NUMBERED_HOLDER, field.name)
        # A few teams are as a rule fixed units. But XES gives its `org:` names only to events.
        if len(field.values) > FEW_STATES or field.name.startswith("org:")
        if field.attribute.kind != "date" and facts.table.log.per_case(field.attribute)
        if any(differs_by(field.bins[rows], outcome) for outcome in outcomes)
    ]
    seen = "names who has the case, which a handover changes, and tells how the case goes on"
    named = [field for field in telling if _says(_HOLDER, field.name)]
    for holder in named:
        pairs = neighbours(rows, within=holder.codes), neighbours(rows)
        for unit in (field for field in telling if dependence(field.codes, *pairs) >= SETTLES[1]):
            yield unit.name, Pattern(f"follows from {quoted([holder.name])}, which {seen}", False)
    yield from ((holder.name, Pattern(seen, strong=False)) for holder in named)


def _says(words: re.Pattern[str], name: str) -> bool:
    """The model does without a field in question, so a plan or a fact about a customer raises none.

    >>> [_says(_LATER, name) for name in ("closeCode", "vendor", "planned_end", "End User")]
    [True, False, False, False]
    """
    name = _NOT_OF_THE_CASE.sub("", words_of(name))
    return bool(words.search(name)) and not _PLANNED.search(name)


def words_of(name: str) -> str:
    """`close code` for `closeCode` or `CLOSE_CODE`."""
    return re.sub(r"[\W_\d]+|(?<=[a-z])(?=[A-Z])", " ", name).lower()
