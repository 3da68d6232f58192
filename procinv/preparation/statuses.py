"""A column that says which cases are open: a status, a flag, or a closing date that is blank."""

import re

import numpy as np
import pandas as pd

from procinv.core.examples import CaseState, States, is_open
from procinv.core.log import Attribute, EventLog, Flags
from procinv.core.names import simplified
from procinv.preparation.prepared import Status

# Headings and values are compared in lower case, without accents, spaces or punctuation.
_STATUS = re.compile(".*(status|statut|state|estado|stato|etat|zustand|toestand|situacao)(name)?")
_CLOSED_FLAG = re.compile("(is)?(closed|resolved|completed?|done|finished|geschlossen|erledigt)")
_FLAG = re.compile(f"(is)?(open|active|offen|aktiv)|{_CLOSED_FLAG.pattern}")
_ENDED = re.compile(
    "(clos|resolv|solved|complete|finish|cancel|reject|declin|withdrawn|abort|archiv|erledigt"
    "|(ab)?geschlossen|storn|abgelehnt|gelost|ferme|clot|termin[aeo]|annul|resolu|cerrad|resuelt"
    "|finaliz|fechad|conclu|encerrad|chius|risolt|gesloten|afge|opgelost|geannul).*|done|won|lost"
)
_OPEN = re.compile(
    "(re)?open.*|(new|todo|backlog|active|running|assigned|onhold|inprogress|inreview|unresolved"
    "|(pending|a?waiting).*|offen|neu|inbearbeitung|inarbeit|ouverte?|nouveau|encours|enattente"
    "|abiert[oa]|nuev[oa]|encurso|pendiente|abert[oa]|emandamento|apert[oa]|incorso|nieuw"
    "|inbehandeling)"
)
_CLOSING_DATE = re.compile(
    "(case|ticket|date(de)?|fechade?|data)?(clos(ed?|ing|ure)|resolved|resolution|complet(ed|ion)"
    "|finished|end(ed)?|(ab)?geschlossen|abschluss|erledigt|cloture|cierre|chiusura|gesloten)"
    "(at|on|am|op|date|datum|time|datetime|timestamp)?"
)
_BLANK, _FILLED = "", "closed"
_SELDOM, _SOME = 0.02, 0.25
"""Of the cases that seem to have ended, a status seldom calls one open, or it is kept badly. One
that knows nearly all of the running and stalled cases may know better of some."""
_CLEAR, _BESIDE_ENDED, _FEWEST_CASES = 0.9, 1 / 3, 5
"""A value in other words means "open" if this share of its cases seem to go on. Fewer do where
the column has a known word for ended cases."""


def learn_status(log: EventLog, guessed: States) -> Status | None:
    """The column that reads as a status and agrees best with what the events show, if any."""
    found = [_status_of(log, attribute, guessed) for attribute in log.attributes]
    return max(filter(None, found), key=lambda pair: pair[0], default=(0, None))[1]


def stated_by(status: Status, log: EventLog) -> tuple[Flags, Flags]:
    """Per case: whether the status says that it is open, and whether that it has ended."""
    values = _texts(log, status.attribute)
    ended, changed = _reading_as(_ENDED, values), changed_since(log, status.attribute)
    running = _reading_as(_OPEN, values) | values.isin(status.open).to_numpy()
    return (running & ~ended) | changed, ended & ~changed


def changed_since(log: EventLog, status: str) -> Flags:
    """Per case: whether the file goes on past `--as-of`, and gives only the status of today.

    On that day the case was still open, whatever its status says now.
    """
    if log.cut_short is None or status not in log.case_values or status in log.known_from:
        return np.zeros(log.case_count, dtype=bool)
    return log.cut_short


def reads_as_reopening(activity: str) -> bool:
    return simplified(activity).startswith(("reopen", "wiederer", "rouv", "reab", "heropen"))


def _status_of(log: EventLog, attribute: Attribute, guessed: States) -> tuple[float, Status] | None:
    heading = {"date": _CLOSING_DATE, "category": _STATUS, "boolean": _FLAG}.get(attribute.kind)
    if heading is None or not heading.fullmatch(simplified(attribute.name)):
        return None
    current = ~changed_since(log, attribute.name)
    values, guessed = _texts(log, attribute.name)[current], guessed[current]
    running = is_open(guessed)
    going_on = pd.Series(running | (guessed == CaseState.STALLED), values.index)
    # Only known words end a case.
    unread = values[~_reading_as(_OPEN, values) & ~_reading_as(_ENDED, values)]
    groups = going_on.groupby(unread)
    enough = _BESIDE_ENDED if _reading_as(_ENDED, values).any() else _CLEAR
    learned = groups.mean()[groups.size() >= _FEWEST_CASES].loc[lambda shares: shares >= enough]
    status = Status(attribute.name, (_BLANK,) if attribute.kind == "date" else tuple(learned.index))
    said_open, said_ended = (said[current] for said in stated_by(status, log))
    # Without a closing step, the cases that seem to have ended are the clearest that there are.
    ended = guessed == CaseState.KNOWN_ENDED
    ended = ended if ended.any() else guessed == CaseState.GUESSED_ENDED
    if not (said_open.any() and ended.any()):
        return None
    knows_better = going_on.sum() >= _FEWEST_CASES and said_open[going_on].mean() >= _CLEAR
    if said_open[ended].mean() > (_SOME if knows_better else _SELDOM):
        return None
    # A cancelled case may look as if it went on. If half do, the column is about something else.
    if running.any() and said_open[running].mean() <= 0.5:
        return None
    return float((said_open | said_ended).mean() - said_open[ended].mean()), status


def _texts(log: EventLog, name: str) -> "pd.Series[str]":
    values = log.latest(name)
    if isinstance(values.dtype, pd.DatetimeTZDtype):
        return pd.Series(np.where(values.isna(), _BLANK, _FILLED), dtype=str)
    if values.dtype == "boolean":
        closed = bool(_CLOSED_FLAG.fullmatch(simplified(name)))
        values = values.map({closed: _FILLED, not closed: "open"})
    codes, distinct = pd.factorize(values)
    return pd.Series(np.array([*(simplified(str(value)) for value in distinct), _BLANK])[codes])


def _reading_as(words: re.Pattern[str], values: "pd.Series[str]") -> Flags:
    return values.isin([text for text in values.unique() if words.fullmatch(text)]).to_numpy()
