"""Attributes by forecasts, with families and near-copies as one line and the costliest first."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from procinv.core.wording import counted, listed
from procinv.reporting.rows import AttributeRow, Standing

MEANINGS: dict[Standing, str] = {
    "leak": "The export holds a value that was not yet there while the case ran.",
    "spurious": "Its effect differs between periods or environments, so it can mislead a model.",
    "doubtful": "It may have been written after the fact. Someone who knows the system can tell.",
    "identifier": "Nearly every value is new, so nothing carries over.",
    "inconclusive": "It may help, but the data cannot tell whether that holds steady.",
    "stable": "It helps to predict, and no change in its effect was seen.",
    "uninformative": "It adds nothing that could be measured, or is constant.",
    "unaudited": "It was not audited.",
}
"""The gravest first. An attribute stands as it does for the forecast where it stands worst."""
WORDS = {standing: standing for standing in MEANINGS} | {
    "doubtful": "in doubt",
    "unaudited": "no verdict",
}
_GRAVITY = list(MEANINGS)
_FEW_NAMES = 3
_TOO_FEW_CASES = 100


@dataclass(frozen=True)
class Cell:
    """How some attributes stand for one forecast. The gravest row speaks for them all."""

    forecast: str
    rows: tuple[AttributeRow, ...]

    @property
    def lead(self) -> AttributeRow:
        return min(self.rows, key=_gravity)

    @property
    def verdict(self) -> str:
        row = self.lead
        borderline = row.borderline and row.standing in ("spurious", "leak", "stable")
        return WORDS[row.standing] + ", borderline" * borderline

    @property
    def reading(self) -> str:
        """What that forecast's model does with them. Nothing is said without a run."""
        read = [row for row in self.rows if row.used]
        if not read:
            return "" if self.lead.used is None else "not read"
        words = "read" if len(read) == len(self.rows) else f"{len(read)} of {len(self.rows)} read"
        if all(row.read_after for row in read):
            return f"{words} once known"
        return f"{words}, still helps" if self.lead.still_helps else words


@dataclass(frozen=True)
class Topic:
    """Attributes of one standing that say much the same, with a cell for each forecast."""

    rows: tuple[AttributeRow, ...]
    """Each attribute's gravest row, the costliest first."""
    cells: tuple[Cell, ...]

    @property
    def lead(self) -> AttributeRow:
        return self.rows[0]

    @property
    def name(self) -> str:
        return short_names(self.rows)[0]

    @property
    def others(self) -> str:
        """What follows the name, where it stands for several attributes."""
        if len(self.rows) == 1:
            return ""
        one_family = len(short_names(self.rows)) == 1
        return f"({len(self.rows)} columns)" if one_family else f"(+{len(self.rows) - 1} alike)"

    @property
    def label(self) -> str:
        return f"{self.name} {self.others}".rstrip()

    @property
    def stake(self) -> str:
        """In percentage points of accuracy, for a finding."""
        stake = self.lead.at_stake if self.lead.is_finding else None
        return "" if stake is None else f"{100 * stake:.1f}"

    @property
    def reasons(self) -> list[tuple[str, AttributeRow]]:
        """The rows that explain the standing, each under the forecasts that it speaks for.

        That is the empty text where it speaks for all.
        """
        found: dict[tuple[str, ...], tuple[list[str], AttributeRow]] = {}
        for cell in sorted(self.cells, key=lambda cell: _gravity(cell.lead)):
            row = cell.lead
            if row.standing == self.lead.standing or row.is_finding:
                said = row.doubts if row.standing == "doubtful" else (row.reason,)
                found.setdefault(said, ([], row))[0].append(cell.forecast)
        return [
            ("" if len(names) == len(self.cells) else listed(names), row)
            for names, row in found.values()
        ]


@dataclass(frozen=True)
class VerdictTable:
    rows: Mapping[str, Sequence[AttributeRow]]
    """By the forecast's heading."""

    def topics(self, *, gathered: bool = True) -> list[Topic]:
        """Findings that matter, then what is safe, then the rest. Ungathered, one an attribute."""
        by_name = {name: {row.name: row for row in rows} for name, rows in self.rows.items()}
        rows = sorted(self.gravest().values(), key=_place)
        topics = []
        for group in _gathered(rows) if gathered else ([row] for row in rows):
            cells = (Cell(key, tuple(own[r.name] for r in group)) for key, own in by_name.items())
            topics.append(Topic(tuple(group), tuple(cells)))
        return topics

    def gravest(self) -> dict[str, AttributeRow]:
        """By attribute, its row for the forecast where it stands worst."""
        rows = sorted((row for rows in self.rows.values() for row in rows), key=_gravity)
        return {row.name: row for row in reversed(rows)}

    @property
    def safe(self) -> list[AttributeRow]:
        """Stable for some forecast, and stable or uninformative for every other."""
        rows = self.gravest().values()
        return sorted((row for row in rows if row.standing == "stable"), key=_place)

    def headline(self, cases: int, unit: str) -> str:
        """It counts topics, and only the findings that matter."""
        topics = self.topics()
        standings = Counter(topic.lead.standing for topic in topics)
        if not topics:
            return "There are no attributes to judge."
        if standings["unaudited"] == len(topics):
            return "The attributes were not audited, so none has a verdict."
        clauses: list[str] = []
        for standing, one, many in (
            ("spurious", "is spurious", "are spurious"),
            ("leak", "is a leak", "are leaks"),
            ("doubtful", *["may have been written after the fact"] * 2),
        ):
            names = [t.name for t in topics if t.lead.standing == standing and t.lead.matters]
            if names:
                count = len(names) if clauses else counted(len(names), "attribute")
                few = f" ({listed(names)})" if len(names) <= _FEW_NAMES else ""
                clauses.append(f"{count} {one if len(names) == 1 else many}{few}")
        if clauses:
            return f"{listed(clauses)}."
        if any(topic.lead.is_finding for topic in topics):
            return "No attribute was shown to mislead by enough to matter."
        if unsure := standings["inconclusive"]:
            if cases < _TOO_FEW_CASES:
                return f"There are too few {unit}s ({cases}) to tell what is spurious."
            return f"No attribute was shown to be spurious, but for {unsure} the data cannot tell."
        return "No attribute was shown to be spurious."


def short_names(rows: Sequence[AttributeRow]) -> list[str]:
    """The rows' names, with the family's in place of several of its members."""
    sizes = Counter(row.family for row in rows)
    names = (row.family if row.family and sizes[row.family] > 1 else row.name for row in rows)
    return list(dict.fromkeys(names))


def _gravity(row: AttributeRow) -> tuple[bool, int, float]:
    return not row.matters, _GRAVITY.index(row.standing), -(row.at_stake or row.worth or 0)


def _place(row: AttributeRow) -> tuple[int, float, str]:
    stable, unsure = row.standing == "stable", row.standing == "inconclusive"
    part = [row.matters, row.still_helps, stable, row.is_finding, unsure, True].index(True)
    return part, -(row.at_stake or row.worth or 0), row.name


def _gathered(rows: Iterable[AttributeRow]) -> list[list[AttributeRow]]:
    """The rows under the first of their kind. Different standings never share a topic."""
    gathered: list[list[AttributeRow]] = []
    homes: dict[tuple[Standing, str], list[AttributeRow]] = {}
    for row in rows:
        standing, family = row.standing, [row.family] if row.family else []
        kin = (homes.get((standing, name)) for name in (*family, *row.near_copies))
        if (home := next(filter(None, kin), None)) is None:
            gathered.append(home := [])
        home.append(row)
        homes |= {(standing, name): home for name in (*family, row.name)}
    return gathered
