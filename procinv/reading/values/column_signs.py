"""Signs, in a column's name and texts, of what it holds."""

import re
from collections import defaultdict
from unicodedata import combining, normalize

import numpy as np
import pandas as pd
import pyarrow as pa

from procinv.core.log import Floats
from procinv.core.wording import quoted
from procinv.reading.reading import Reading
from procinv.reading.values.cells import Cells, Texts, matching


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LABEL_WORDS = _words(
    "id key code no nr number zip postcode zipcode phone subject userid eventid docid sku type "
    "category group status department text document channel location region site branch country "
    "team queue reason"
)
_PEOPLE = _words(
    "resource user actor owner agent assignee clerk employee operator technician caller requester "
    "reporter approver author creator handler bearbeiter sachbearbeiter benutzer mitarbeiter "
    "medewerker usuario utilisateur utente responsable responsible username ernam aenam usnam uname"
)
_PERSON = re.compile(
    r"(?!(de|in)creased|multiplied|divided|delayed|late|reduced|due|gultig).+ "
    r"(by|von|durch|par|por|door|da|av|af|przez)"
    r"|(re)?(ass?i?gn|asign|assegn|zugewiesen|toegewezen|att?ribu|affect|escalated|routed)\w* "
    r"(to|an|a|aan)"
)
"""As in `opened_by` and `assigned_to`."""
_QUANTITY_WORDS = _words(
    "amount price cost value total sum count duration quantity qty weight distance revenue "
    "betrag preis kosten wert menge anzahl gewicht montant prix quantite poids importe precio "
    "cantidad peso valor preco quantidade importo prezzo quantita bedrag prijs aantal kwota cena"
)
_COUNTING_WORDS = _words("per of num n avg mean days hours")
_PREPOSITIONS = _words("to by at from")
_DATE_WORDS = {"date", "datum", "timestamp", "deadline", "time", "enddate", "startdate"}
_DATE_ENDINGS = {"due", "at"}
_DURATION_WORDS = {"processing", "wait", "waiting", "lead", "cycle", "throughput", "response"}
_DURATION_WORDS |= {"elapsed", "service", "handling", "idle", "spent", "taken", "since", "until"}
_FEWEST_NEIGHBOURS = 10
_MOST_COMPARED = 2_000
_WORD = re.compile(r"ID(?=of)|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


def words_in(heading: str) -> list[str]:
    unaccented = "".join(char for char in normalize("NFD", heading) if not combining(char))
    return [word.lower() for word in _WORD.findall(unaccented)]


def names_a_label(name: str) -> bool:
    """Whether the name is one like `vendor_id` or `Cost Type`, whose digits measure nothing."""
    words = words_in(re.sub(r" \(\d+\)$", "", name))  # as a repeated heading is numbered
    if words[:1] == ["id"] or (names_a_person(name) and not names_a_quantity(name)):
        return True
    # `Cost Type` is a type, but `Cost by type` is a cost.
    measures = _COUNTING_WORDS.intersection(words) or "in" in words[-2:-1]
    measures = measures or (names_a_quantity(name) and _PREPOSITIONS.intersection(words))
    return words not in ([], ["number"]) and words[-1] in _LABEL_WORDS and not measures


def names_a_person(name: str) -> bool:
    words = words_in(name)
    return bool(_PERSON.fullmatch(" ".join(words)) or _PEOPLE.intersection(words[-1:])) and not (
        _COUNTING_WORDS.intersection(words)
    )


def names_a_quantity(name: str) -> bool:
    return bool(_QUANTITY_WORDS.intersection(words_in(name)))


def names_a_date(name: str) -> bool:
    """Whether the name is one like `Due date` or `closed_at`, and not like `Lead time`."""
    words = words_in(name)
    dated = _DATE_WORDS.intersection(words) or _DATE_ENDINGS.intersection(words[-1:])
    lasting = "time" in words and _DURATION_WORDS.intersection(words)
    return bool(dated) and not (lasting or _QUANTITY_WORDS.intersection(words))


def are_codes(name: str, texts: Texts, cases: int) -> bool:
    """Whether digits label things: they have leading zeros or an id's name, or run on as ids do."""
    if matching(texts, r"0\d+|\+?\d{16,}").any():
        return True
    if names_a_label(name):
        return not matching(texts, r"[+-]?\d*[.,]\d*[1-9]\d*").any()
    if names_a_quantity(name):
        return False
    if len(texts) < 2 or not matching(texts, r"\d{6,}").all():
        return False
    # Long numbers are codes where they are seldom round, and recur or lie close for their size.
    numbers = np.sort(texts.cast(pa.int64()).to_numpy())
    close = np.median(np.diff(numbers)) <= max(10, numbers[0] * 1e-6)
    return bool((numbers % 10 == 0).mean() < 0.5 and (close or len(numbers) <= cases / 2))


def occur_unevenly(name: str, cells: Cells, numbers: Floats, ids: Cells) -> bool:
    """Whether whole numbers are codes: of a quantity, 37 and 41 are about equally common."""
    if names_a_quantity(name) or len(numbers) < _FEWEST_NEIGHBOURS or (numbers % 1 > 0).any():
        return False
    pairs = pd.unique(ids.codes[cells.filled] * np.int64(len(numbers)) + cells.codes[cells.filled])
    order = np.argsort(numbers)
    values, cases = numbers[order], np.bincount(pairs % len(numbers), minlength=len(numbers))[order]
    # Quantities come in pairs, dozens and fives, so only numbers that are none of those tell.
    unround = (values % 2 > 0) & (values % 3 > 0) & (values % 5 > 0)
    values, cases = values[unround], cases[unround]
    both = cases[1:] + cases[:-1]
    telling = (np.diff(values) <= 6) & (both >= 20)
    gaps = abs(np.diff(cases))[telling] / both[telling]  # by chance, the median is 0.15 at most
    return len(gaps) >= _FEWEST_NEIGHBOURS and bool(np.median(gaps) > 0.4)


def warn_of_lookalikes(what: str, texts: Texts, reading: Reading) -> None:
    """Values stay as written, but `North` beside `NORTH` is seldom meant."""
    if reading.like or len(texts) > _MOST_COMPARED:
        return
    spellings = defaultdict(list)
    for text in texts.to_pylist():
        spellings[" ".join(normalize("NFKC", text).casefold().rstrip(".").split())].append(text)
    if alike := [found for plain, found in spellings.items() if len(found) > 1 and len(plain) > 1]:
        reading.warnings.append(
            f"{what} has values that differ only in letter case, spacing or a final point, such as "
            f"{quoted(alike[0], 3)}. They count as different; unify them if they are not."
        )
