"""The last resort where the data can tell nothing: a question about a telling name."""

import re

_LATER = re.compile(
    r"\b(end(ed|ing|date|time)?|final|last|latest|clos(e|ed|ing|ure)|finished|complet(ed|ion)|"
    r"resol(ved|ver|ution)|outcome|result|status|phase|duration|throughput|variant|actual|updated?|"
    r"modified|mod count|(re)?assign(ee|ed|ment)|reopen(ed)?|breach(ed)?|overdue|made sla)\b"
)


def sounds_later(name: str) -> bool:
    """Whether systems give such names to what they write, or write over, as a case goes on.

    >>> sounds_later("closeCode"), sounds_later("vendor")
    (True, False)
    """
    return bool(_LATER.search(re.sub(r"[\W_\d]+|(?<=[a-z])(?=[A-Z])", " ", name).lower()))
