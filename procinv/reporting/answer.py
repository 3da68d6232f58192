"""What a report opens with: which attributes mislead, which held steady, and what to do."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from procinv.core.verdicts import Verdict
from procinv.core.wording import listed
from procinv.preparation.prepared import DataSummary
from procinv.reporting.advice import Step, steps_for
from procinv.reporting.rows import VERDICTS, AttributeRow, Standing
from procinv.reporting.topics import Digest, Topic, by_weight, short_names, topics_of
from procinv.runs.record import RunRecord
from procinv.runs.summary import UNITS


@dataclass(frozen=True)
class Group:
    """The attributes that share a verdict, or that a learned mask suppressed."""

    key: str
    title: str
    names: tuple[str, ...]
    meaning: str


@dataclass(frozen=True)
class Answer:
    headline: str
    groups: tuple[Group, ...]
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Heading:
    title: str
    meaning: str


@dataclass(frozen=True)
class ShownGroup:
    """A group as a person sees it: in topics, and with the attributes in doubt set apart."""

    key: str
    heading: Heading
    topics: Sequence[Topic]

    @property
    def size(self) -> int:
        return sum(len(topic.rows) for topic in self.topics)

    def leading(self, characters: int) -> tuple[Sequence[Topic], int]:
        """The first topics, as far as their labels fit, and how many attributes that leaves."""
        ends = list(accumulate(len(topic.label) + len(", ") for topic in self.topics))
        if ends and ends[-1] > characters:
            characters -= len("and 100 more")
        count = max(bisect_right(ends, characters), 1)
        return self.topics[:count], sum(len(topic.rows) for topic in self.topics[count:])


_GROUPS: dict[Standing, Heading] = {
    "spurious": Heading(
        "Spurious: shown to change",
        "The effect differs between periods or environments, so a model that trusts it is misled.",
    ),
    "leak": Heading(
        "Leaks: written after the fact",
        "The export holds a value that was not yet there while the case ran.",
    ),
    "doubtful": Heading(
        "In doubt: known in time?",
        "It may have been written after the fact. Someone who knows the system can tell.",
    ),
    "identifier": Heading("Identifiers", "Nearly every value is new, so nothing carries over."),
    "stable": Heading(
        "Stable: held steady", "It helps to predict, and no change in its effect was seen."
    ),
    "inconclusive": Heading(
        "Inconclusive", "It may help, but the data cannot tell whether that holds steady."
    ),
    "uninformative": Heading(
        "Uninformative", "It adds nothing that could be measured, or is constant."
    ),
}
_SUPPRESSED = Heading(
    "Suppressed by the mask",
    "The network leaned on it, so EASP shut it out. That alone does not make it spurious.",
)
_FEW_NAMES = 3
_TOO_FEW_CASES = 100


def answer_of(
    rows: Sequence[AttributeRow],
    data: DataSummary,
    record: RunRecord | None = None,
    target: str | None = None,
) -> Answer:
    """The answer that `rows` give. With the run's `record` it covers the model too."""
    headline = _headline(rows, data)
    if target is not None:
        headline = f"For {target}: {headline[0].lower()}{headline[1:]}"
    return Answer(headline, _groups(rows, record), steps_for(rows, record))


def overview(answer: Answer, digest: Digest) -> list[ShownGroup]:
    shown = [ShownGroup(key, heading, digest.of_standing(key)) for key, heading in _GROUPS.items()]
    keys = [group.key for group in answer.groups]
    if "suppressed" in keys:
        rows = [row for topic in digest.topics for row in topic.rows if row.suppressed]
        ranked = sorted(rows, key=lambda row: row.rank or 0)
        shown.insert(0, ShownGroup("suppressed", _SUPPRESSED, topics_of(ranked)))
    even_if_empty = {"suppressed", "spurious"}.intersection(keys)
    return [group for group in shown if group.topics or group.key in even_if_empty]


def _named(rows: Sequence[AttributeRow], *verdicts: Verdict) -> tuple[str, ...]:
    return tuple(row.name for row in rows if row.verdict in verdicts)


def _headline(rows: Sequence[AttributeRow], data: DataSummary) -> str:
    if not rows:
        return "There are no attributes to judge."
    if not _named(rows, *VERDICTS):
        return "The attributes were not audited, so none has a verdict."
    spurious, leaks, doubtful, unsure = (
        [row for row in by_weight(rows) if row.standing == standing]
        for standing in ("spurious", "leak", "doubtful", "inconclusive")
    )
    opening = "No attribute was shown to be spurious"
    if spurious:
        verb = "is" if len(spurious) == 1 else "are"
        share = (
            f"{len(spurious)} of {len(rows)} attributes" if len(rows) > 1 else "The one attribute"
        )
        opening = f"{share} {verb} spurious{_if_few(spurious)}"
    doubt = f"may have been written after the fact{_if_few(doubtful)}"
    joint = "and" if spurious else "but"
    if leaks:
        verb = "leaks" if len(leaks) == 1 else "leak"
        more = f" {len(doubtful)} more {doubt}." if doubtful else ""
        return f"{opening}, {joint} {len(leaks)} {verb} the outcome{_if_few(leaks)}.{more}"
    if doubtful:
        return f"{opening}, {joint} {len(doubtful)} {doubt}."
    if unsure and not spurious and data.cases < _TOO_FEW_CASES:
        return f"There are too few {UNITS[data.kind]}s ({data.cases}) to tell what is spurious."
    if unsure and not spurious:
        return f"{opening}, but for {len(unsure)} of the {len(rows)} the data cannot tell."
    return f"{opening}."


def _if_few(rows: Sequence[AttributeRow]) -> str:
    names = short_names(rows)
    return f" ({listed(names)})" if len(names) <= _FEW_NAMES else ""


def _groups(rows: Sequence[AttributeRow], record: RunRecord | None) -> tuple[Group, ...]:
    groups = [_group(verdict, _GROUPS[verdict], _named(rows, verdict)) for verdict in VERDICTS]
    if not (record and record.masks and record.masks.learned and rows):
        return tuple(group for group in groups if group.names)
    # These two lists are easily taken for one another, so both are given, even when empty.
    suppressed = _group("suppressed", _SUPPRESSED, tuple(r.name for r in rows if r.suppressed))
    changing = groups[:1] if _named(rows, *VERDICTS) else []
    return (suppressed, *changing, *(group for group in groups[1:] if group.names))


def _group(key: str, heading: Heading, names: tuple[str, ...]) -> Group:
    return Group(key, heading.title, names, heading.meaning)
