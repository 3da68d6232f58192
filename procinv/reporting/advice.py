"""What to do about the findings, as notices whose fixes are whole commands."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from procinv.core.calls import Call, prepares
from procinv.core.notices import Notice, notice
from procinv.core.options.preparing import PrepareOptions
from procinv.core.options.training import TrainOptions
from procinv.reporting.rows import MISLEADING, AttributeRow
from procinv.reporting.verdict_table import Topic, VerdictTable, short_names
from procinv.runs.record import RunRecord

_WORTH_HAVING = 0.01


@dataclass(frozen=True)
class Advisor:
    """Its fixes keep the other options of the prepared data and of the run, if there is one."""

    preparation: PrepareOptions
    dir: str | None = None
    """The workspace, unless it is the default one."""
    run: str | None = None
    """As `--like` takes it."""
    record: RunRecord | None = None

    def steps(self, table: VerdictTable) -> Iterator[Notice]:
        """The most pressing first."""
        if self.record:
            yield from self._about_the_model(table, self.record)
        found = [topic for topic in table.topics() if topic.lead.matters]
        for standing in ("doubtful", "leak", "spurious"):
            topics = [topic for topic in found if topic.lead.standing == standing]
            names = [topic.name for topic in topics]
            if names and standing == "doubtful":
                lead = topics[0].lead
                kind = "ask-about-unread" if lead.at_stake and lead.used is False else "ask-about"
                figures = {"names": names, "name": lead.name, "points": 100 * (lead.at_stake or 0)}
                yield notice(kind, self._known_in_time(topics[0]), **figures)
            elif names:
                yield notice(f"about-{standing}", names=names)

    def overruling(self, topic: Topic) -> Iterator[Notice]:
        """For a leak or an open question, what the user may know beyond what that asks."""
        row = topic.lead
        if row.standing == "leak":
            yield notice("if-known-in-time", self._known_in_time(topic))
        elif row.hindsight and row.hindsight.steps:
            step = row.hindsight.steps[0]
            late = self.preparation.known_after | {member.name: step for member in topic.rows}
            yield notice("if-filled-in", self._call("prepare", known_after=late), step=step)
        if self.record:
            yield notice("then-train", self._training())

    def completed(self, texts: Iterable[str]) -> tuple[str, ...]:
        """Stored notices, with a fix of the preparing options as a call on this workspace."""
        return tuple(
            text.with_fix(self._call("prepare", **text.fix.options))
            if isinstance(text, Notice) and text.fix and prepares(text.fix)
            else text
            for text in dict.fromkeys(texts)
        )

    def asking(self, rows: Iterable[AttributeRow]) -> tuple[AttributeRow, ...]:
        """The rows with their open questions `completed`."""
        return tuple(
            replace(row, warnings=doubts, question=row.question and doubts[0])
            for row in rows
            for doubts in [self.completed(row.doubts)]
        )

    def _about_the_model(self, table: VerdictTable, record: RunRecord) -> Iterator[Notice]:
        options = record.options
        rows = [row for topic in table.topics() for cell in topic.cells for row in cell.rows]
        unsafe = (*MISLEADING, "doubtful")
        misleading = [row for row in rows if row.standing in unsafe and not row.still_helps]
        read = [r for r in misleading if r.used and not (r.verdict == "leak" and r.read_after)]
        # The refit goes by the whole log's verdicts, which these are.
        audited = {"method": TrainOptions.method, "refit": True}
        if trusted := [row for row in read if row.name not in options.keep]:
            yield notice("still-reads", self._training(**audited), names=_names(trusted))
        if change := record.since_change:
            figures = vars(change) | {"points": 100 * change.gain}
            yield notice("process-changed", self._training(since=change.since), **figures)
        if kept := [row for row in read if row.name in options.keep]:
            yield notice("kept-on-purpose", names=_names(kept))
        spurned = [row for row in misleading if row.verdict == "spurious" and not row.used]
        # A field in question may have helped only because it was written later.
        if missed := [r for r in spurned if (r.worth or 0) >= _WORTH_HAVING and not r.doubts]:
            keep = list(dict.fromkeys([*options.keep, *(row.name for row in missed)]))
            yield notice("would-have-helped", self._training(keep=keep), names=_names(missed))
        lost = [row for row in rows if row.suppressed and row.standing == "stable"]
        if lost and record.masks_learned:
            yield notice("suppressed-steady", self._training(**audited), names=_names(lost))

    def _known_in_time(self, topic: Topic) -> Call:
        names = [*self.preparation.known_in_time, *(row.name for row in topic.rows)]
        return self._call("prepare", known_in_time=names)

    def _training(self, **changes: Any) -> Call:
        assert self.record is not None
        options = vars(self.record.options)
        changes = {name: value for name, value in changes.items() if value != options[name]}
        return self._call("train", like=self.run, **changes)

    def _call(self, command: str, **options: Any) -> Call:
        return Call(command, options=options).changed({"dir": self.dir})


def _names(rows: Sequence[AttributeRow]) -> list[str]:
    return short_names(list({row.name: row for row in rows}.values()))
