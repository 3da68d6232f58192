"""What column headings mean, whatever their case, spacing or underscores."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from unicodedata import combining, normalize

from procinv.core.names import simplified, unprefixed

TRACE_ID = "case:concept:name"

_ID = "(id|key|no|nr|num|number|nummer|identifier)"
_MOMENT = "(timestamp|datetime|time|date|ts|at|on)"
_DONE = "(complete|completed|completion|end|ended|finish|finished)"
_CASE_NOUNS = (
    "order|salesorder|purchaseorder|po|ticket|incident|claim|application|request|patient|invoice|"
    "session|issue|loan|journey|instance|process|workflow|encounter|admission|episode|"
    "auftrags?|vorgangs?"
)

# For each role, its patterns from the surest to the least sure.
ROLES: dict[str, tuple[str, ...]] = {
    "case": (
        "caseconceptname",
        f"(case|trace|processinstance|procinst|fall|zaak|caso){_ID}|id(de|du|del)?(case|caso?)",
        "case|trace|casename|caseref(erence)?|processinstance|fall|caso",
        f"({_CASE_NOUNS}){_ID}",
    ),
    "activity": (
        "(event)?conceptname",
        "(event)?activity(name|label|en)?|aktivita?e?t|activite|activiteit|actividad|atividade",
        "activity(de|text|description|type)|(event|task|step|action|act)(name|label)|"
        "event|task|step|action|processstep|operation|ereignis|tatigkeit",
        "eventtype|eventdescription|activity(id|code|key)",
    ),
    "timestamp": (
        "(event)?timetimestamp",
        f"(event|activity)?{_DONE}(timestamp|datetime|time|ts)|(timestamp|time){_DONE}",
        "(event|activity)?(timestamp|datetime)(utc|ms)?|eventtime|zeitstempel|horodatage",
        f"(event|activity)?{_DONE}{_MOMENT}?|ende|endzeit",
        "(event|activity)?date|datum|fecha",
        "(activity)?time(utc)?|zeit|uhrzeit|zeitpunkt",
    ),
    "start": (
        f"(event|activity)?(start|started|begin){_MOMENT}?|(timestamp|time)start|"
        "(start|beginn?|anfangs?)(zeit|datum|tijd)?|(fecha|hora|date|data)?(de)?(ini[cz]io|debut)",
    ),
    "lifecycle": ("(event)?lifecycle(transition|id)?", "(event)?lifecycle(state|status)"),
    "text": ("text|sentence|phrase|document|content|review|comment|message|tweet|body",),
    "label": ("label|class|target|y", "sentiment|category|topic|classindex|activity(id|label)?"),
    "recording": (
        f"(recording|series|sequence|window|segment|group){_ID}|recordings?|window|segment|groups",
        f"(session|series|sequence|trial|run|experiment|exp){_ID}?",
    ),
    "subject": (f"(subject|user|participant|person|volunteer|patient)s?{_ID}?",),
    "step": (
        f"t|timestep|times|timems|seconds|elapsed|index|idx|(step|sample|frame|row|measurement){_ID}?",
    ),
}

UNNAMED = 99
"""The rank of a heading that does not name a role."""

# Parts of headings that only break a tie between columns whose values fit equally well.
_HINTS = {
    "case": f"case|trace|{_CASE_NOUNS}|fall|akte|dossier|zaak|caso|pedido|commande|ordine|pratica|"
    "expediente|processo|proceso|sprawa|zgloszenie|arende|заявк|заказ|案件|订单|工单",
    "id": f"^id|{_ID}$|numer|nomer|kod|code|ref|номер|编号|番号",
    "activity": "activi|aktivi|attivit|atividad|event|evenem|ereignis|action|aktion|accion|acao|"
    "azione|actie|step|schritt|stap$|etap|paso|passo|task|tarea|tache|aufgabe|tatigkeit|"
    "opera[ctz]io|czynno|zdarzen|handelse|действ|событ|операц|этап|活动|活動|事件|操作|アクティ",
    "state": "stat[eou]|estado|etat|zustand|stage|phase|fase|descri|beschreib|bezeichn|статус|状态",
    "timestamp": "time|date|stamp|stempel|datum|zeit|fecha|^data|tijd|czas|epoch|unix|^ts$|"
    "created|erstellt|врем|дата|时间|日時",
    "time of day": "time|tim$|hour|zeit|zet$|uhr|hora|heure|^ora|tijd|tid$|uur|godzin|czas|saat|"
    "klo|врем|час|时间|時刻|時間",
    "hour": "hour$|stunde$|hora$|heure$|^ora$|uur$|godzina$",
    "duration": "dur[ae]|dauer|duur|elapsed|spent|taken|effort|aufwand|hours|minutes|stunden|длит|"
    "(lead|wait|waiting|cycle|processing|handling|service|bearbeitungs|warte)(time|zeit)|trwania",
    "order": "^seq|sequen|secuen|counter|^sort|^rank|^position$|^pos$|^ordinal|^ordre$|^lfd|"
    "^(step|event|activity)(no|nr|num|number|index|order)$|reihenfolge|laufende|zahler|volg",
    "earlier": "old|alt|anci|anter|antig|vecch|preced|oud|star[ay]|gam|eski|стар|было|旧|前|prev|"
    "prior|before|^(from|von|van)|from$|source|vorher",
    "validity": "valid|gue?ltig|geldig|vigen|effective|wazn|giltig|действ|有效",
    "plan": "(due|target|plan|frist)(date?|dt|time|at|on|by|start|end|resol|$)|deadline|planned|"
    "planif|planej|geplan|expected|promised|birth|^dob$|fallig|geburt|^soll|echeance|previs|prevu|"
    "naissance|nacimiento|vencim|scadenza|.termin$|^vade|erapaiva|forfall|vervald|срок|期限|截止",
    "overwritten": "^last(?!mile)|update|modifi|viewed|changed(at|on|date)?$|refresh|synced|"
    "exported|zuletzt|letzte|geandert|anderungs|aktualis|actualiz|atualiz|^ultim|derni|miseajour|"
    "aggiorn|gewijzigd|laatst|bijgewerkt|ostatni|senast|uppdater|обновл|последн|更新|"
    "guncelle|muokattu|paivitetty",
}
_TIME_WORDS = re.compile("timestamp|timeofday|date|time|datum|uhrzeit|zeit|day|hour|fecha|hora")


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
_DATE_WORDS = {"date", "datum", "timestamp", "deadline", "enddate", "startdate"}
_DATE_ENDINGS = {"due", "at"}
_DURATION_WORDS = {"processing", "wait", "waiting", "lead", "cycle", "throughput", "response"}
_DURATION_WORDS |= {"elapsed", "service", "handling", "idle", "spent", "taken", "since", "until"}
_WORD = re.compile(r"ID(?=of)|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


def candidates(role: str, headings: Iterable[str]) -> list[str]:
    """The headings that most surely name this role."""
    ranks = {heading: rank(role, heading) for heading in headings}
    # `case:id` or `(case) End date` is an attribute before it is anything else.
    marked = [name for name in ranks if name.startswith(("case:", "(case)")) and name != TRACE_ID]
    plain = [name for name in ranks if name not in marked]
    for group in (plain, sorted(marked)) if role == "case" else (plain,):
        if (best := min(map(ranks.__getitem__, group), default=UNNAMED)) < UNNAMED:
            return [name for name in group if ranks[name] == best]
    return []


@lru_cache(maxsize=4096)
def rank(role: str, heading: str) -> int:
    """How surely the heading names the role: 0 at best, `UNNAMED` if not at all."""
    simple = simplified(heading)
    return next((at for at, form in enumerate(ROLES[role]) if re.fullmatch(form, simple)), UNNAMED)


def hints_at(topic: str, heading: str) -> bool:
    return bool(_hint(topic).search(simplified(heading)))


@lru_cache
def _hint(topic: str) -> re.Pattern[str]:
    # Headings are compared without accents, and so without the marks of other scripts' letters.
    return re.compile(_unaccented(_HINTS[topic]))


def _unaccented(text: str) -> str:
    return "".join(char for char in normalize("NFKD", text) if not combining(char))


def last_part(heading: str) -> str:
    """`tostring` of `changelog.items.toString`."""
    return simplified(heading.rpartition(".")[2])


def stem(heading: str) -> str:
    """What a time's heading says besides that it is one."""
    return _TIME_WORDS.sub("", simplified(heading))


def may_end_a_case(heading: str) -> bool:
    """Whether it names an end without saying whose. `Complete Timestamp` is Disco's, of events."""
    simple = simplified(heading)
    pattern = f"{_DONE}{_MOMENT}?|(timestamp|time){_DONE}|ende|endzeit"
    return simple != "completetimestamp" and bool(re.fullmatch(pattern, simple))


def find(name: str, headings: Collection[str]) -> list[str]:
    """The column that a user means by `name`, or those of a list such as `Date,Time`; else []."""
    if name in headings or not name:
        return [name] if name else []
    for spelling in (simplified, lambda heading: simplified(unprefixed(heading)[1])):
        found = [heading for heading in headings if spelling(heading) == spelling(name)]
        if len(found) == 1 and simplified(name):
            return found
    parts = [find(part.strip(), headings) for part in name.split(",")] if "," in name else []
    return [part[0] for part in parts] if all(parts) else []


def numbered(name: str, taken: Collection[str]) -> str:
    """The name, or `name (2)` and so on where it is taken."""
    unique, count = name, 1
    while unique in taken:
        count += 1
        unique = f"{name} ({count})"
    return unique


def words_in(heading: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(_unaccented(heading))]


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
    person = _PERSON.fullmatch(" ".join(words)) or _PEOPLE.intersection(words[-1:])
    return bool(person) and _COUNTING_WORDS.isdisjoint(words)


def names_a_quantity(name: str) -> bool:
    return bool(_QUANTITY_WORDS.intersection(words_in(name)))


def names_a_date(name: str) -> bool:
    """Whether the name is one like `Due date` or `closed_at`."""
    words = words_in(name)
    dated = _DATE_WORDS.intersection(words) or _DATE_ENDINGS.intersection(words[-1:])
    return bool(dated) and not names_a_quantity(name)


def names_a_time(name: str) -> bool:
    """Whether it is one like `Pickup time`, which may be a date or a duration."""
    words = words_in(name)
    return "time" in words and (_DURATION_WORDS | _QUANTITY_WORDS).isdisjoint(words)
