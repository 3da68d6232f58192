"""The last resort where the data can tell nothing: a question about a telling name."""

import re

_LATER = re.compile(
    r"\b(end(ed|ing|date|time)?|final|last|latest|clos(e|ed|ing|ure)|finished|complet(ed|ion)|"
    r"resol(ved|ver|ution)|outcome|result|status|phase|duration|throughput|variant|actual|updated?|"
    r"modified|(re)?assign(ee|ed|ment)|reopen(ed)?|breach(ed)?|overdue)\b"
)
_HOLDER = re.compile(
    r"\b(resource|performer|user|agent|handler|owner|responsible|team|queue|org (group|role)|"
    r"(work|support) ?group)\b"
)
_PLANNED = re.compile(
    r"\b(planned|expected|estimated|target|due|requested|desired|promised|scheduled|agreed|"
    r"initial|original|previous|prior|first|opened|created|reported|submitted)\b"
)
_NOT_OF_THE_CASE = re.compile(
    r"\b((end|final) (user|customer)|last name|(marital|employment|customer) status|"
    r"(loan|contract) (duration|end)|product variant|(account|budget|product) owner)\b"
)


def sounds_later(name: str) -> bool:
    """Whether systems give such names to what they write, or write over, as a case goes on.

    The model does without a field in question, so a plan or a fact about a customer raises none.

    >>> [sounds_later(name) for name in ("closeCode", "vendor", "planned_end", "End User")]
    [True, False, False, False]
    """
    return _says(_LATER, name)


def names_holder(name: str) -> bool:
    """Whether it names the person or team that has a case, and so may change at each handover."""
    return _says(_HOLDER, name)


def _says(words: re.Pattern[str], name: str) -> bool:
    name = _NOT_OF_THE_CASE.sub("", words_of(name))
    return bool(words.search(name)) and not _PLANNED.search(name)


def words_of(name: str) -> str:
    """`close code` for `closeCode` or `CLOSE_CODE`."""
    return re.sub(r"[\W_\d]+|(?<=[a-z])(?=[A-Z])", " ", name).lower()
