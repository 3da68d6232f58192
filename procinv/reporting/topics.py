"""Attributes as a person takes them in: families and near-copies as one, the costliest first."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from procinv.core.wording import quoted
from procinv.reporting.rows import AttributeRow, Standing

_SLIGHT_BELOW = 0.002
"""Accuracy that two seeds of one model easily differ by."""
_ALWAYS_IN_VIEW = 3


@dataclass(frozen=True)
class Topic:
    """Attributes of one standing that say much the same. The first row speaks for them all."""

    rows: tuple[AttributeRow, ...]

    @property
    def lead(self) -> AttributeRow:
        return self.rows[0]

    @property
    def standing(self) -> Standing:
        return self.lead.standing

    @property
    def name(self) -> str:
        return short_names(self.rows)[0]

    @property
    def others(self) -> str:
        """What follows the name, where it stands for several attributes."""
        if len(self.rows) == 1:
            return ""
        if len(short_names(self.rows)) == 1:
            return f"({len(self.rows)} columns)"
        return f"(+{len(self.rows) - 1} alike)"

    @property
    def label(self) -> str:
        return f"{self.name} {self.others}".rstrip()

    @property
    def reason(self) -> str:
        """The reason of the first row that does not merely point to another of the rows."""
        if len(self.rows) == 1:
            return self.lead.reason
        names = [quoted([row.name]) for row in self.rows]
        own = (row for row in self.rows if not any(name in row.reason for name in names))
        row = next(own, self.lead)
        return f"{row.name}: {row.reason}"

    @property
    def treatment(self) -> str:
        used = sum(bool(row.used) for row in self.rows)
        return (
            f"{used} of {len(self.rows)} used" if 0 < used < len(self.rows) else self.lead.treatment
        )

    @property
    def is_slight(self) -> bool:
        """An open question never is, since its answer is wanted whatever it turns out to cost."""
        stake = None if self.standing == "doubtful" else self.lead.at_stake
        return self.standing == "identifier" or (stake is not None and stake < _SLIGHT_BELOW)


@dataclass(frozen=True)
class Digest:
    """Every topic in one of four lists, each with the weightiest first."""

    findings: tuple[Topic, ...]
    slight: tuple[Topic, ...]
    helpful: tuple[Topic, ...]
    quiet: tuple[Topic, ...]

    @property
    def topics(self) -> tuple[Topic, ...]:
        return (*self.findings, *self.slight, *self.helpful, *self.quiet)

    def of_standing(self, standing: Standing) -> list[Topic]:
        return [topic for topic in self.topics if topic.standing == standing]


def digest_of(rows: Sequence[AttributeRow]) -> Digest:
    topics = topics_of(by_weight(rows))
    concerning = [topic for topic in topics if topic.lead.is_finding]
    findings = [
        topic
        for place, topic in enumerate(concerning)
        if not topic.is_slight or (place < _ALWAYS_IN_VIEW and topic.standing != "identifier")
    ]
    return Digest(
        findings=tuple(findings),
        slight=tuple(topic for topic in concerning if topic not in findings),
        helpful=tuple(topic for topic in topics if topic.standing in ("stable", "inconclusive")),
        quiet=tuple(topic for topic in topics if topic.standing in ("uninformative", "unaudited")),
    )


def by_weight(rows: Iterable[AttributeRow]) -> list[AttributeRow]:
    """Findings by what they put at stake, and other attributes by what they are worth."""

    def weight(row: AttributeRow) -> tuple[bool, float]:
        worth = row.worth or 0
        stake = abs(worth) if row.at_stake is None else row.at_stake
        return row.standing != "identifier", stake if row.is_finding else worth

    return sorted(rows, key=weight, reverse=True)


def topics_of(rows: Iterable[AttributeRow]) -> list[Topic]:
    """The rows gathered under the first of their kind. Different standings never share a topic."""
    gathered: list[list[AttributeRow]] = []
    homes: dict[tuple[Standing, str], list[AttributeRow]] = {}
    for row in rows:
        standing, family = row.standing, [row.family] if row.family else []
        kin = (homes.get((standing, name)) for name in (*family, *row.near_copies))
        if (home := next(filter(None, kin), None)) is None:
            gathered.append(home := [])
        home.append(row)
        homes |= {(standing, name): home for name in (*family, row.name)}
    return [Topic(tuple(members)) for members in gathered]


def short_names(rows: Sequence[AttributeRow]) -> list[str]:
    """The rows' names, with the family's in place of several of its members."""
    sizes = Counter(row.family for row in rows)
    names = (row.family if row.family and sizes[row.family] > 1 else row.name for row in rows)
    return list(dict.fromkeys(names))
