"""The answer and its evidence on the terminal, cut to what a person reads to the end."""

import shlex
import sys
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import partial

import click

from procinv.core.wording import counted, listed
from procinv.reporting import background, captions
from procinv.reporting.answer import ShownGroup, overview
from procinv.reporting.audit_report import AuditReport
from procinv.reporting.figures import MISSING, points, signed
from procinv.reporting.report import Report
from procinv.reporting.rows import AttributeRow
from procinv.reporting.topics import Digest, Topic, digest_of, topics_of
from procinv_cli import terminal
from procinv_cli.scores import show_scores

_MOST_LINES = 60
"""What the findings may take, warnings and closing lines included."""
_COLOURS = {
    "spurious": "red",
    "leak": "yellow",
    "doubtful": "yellow",
    "identifier": "magenta",
    "stable": "green",
    "inconclusive": "cyan",
}
_FEW_ATTRIBUTES = 12
_CLOSING_LINES = 5
_FEWEST_RANKS = 5
_MOST_NOTES = 3
_TITLES_WIDTH = 32


def show_report(report: Report, *, in_full: bool = False) -> None:
    in_full = in_full or len(report.rows) <= _FEW_ATTRIBUTES
    digest, masks = digest_of(report.rows), report.record.masks
    ranked = topics_of(report.rows) if masks and masks.learned else list(digest.topics)
    if in_full:
        ranked = [Topic((row,)) for row in report.rows]

    def show(reasons: int, ranks: int) -> None:
        terminal.say(f"Run {report.name}, trained on {report.record.data.source}.")
        _show_answer(report, digest)
        _show_findings(report, digest, reasons)
        _show_ranking(report, ranked[:ranks], explained=in_full)
        show_scores(report.record, report.record.evaluation)
        _show_steps(report)

    if in_full:
        show(len(digest.topics), len(ranked))
        return
    # The order of learned masks is what their method is run for.
    ranks = _FEWEST_RANKS if masks and masks.learned else 0
    room = _room(report)
    reasons = _most_that_fit(lambda count: show(count, ranks), len(digest.findings), room)
    show(reasons, max(ranks, _most_that_fit(partial(show, reasons), len(ranked), room, least=0)))
    terminal.aside("\n--all, --html and --json give every attribute.")


def show_audit(audit: AuditReport, *, in_full: bool = False) -> None:
    digest = digest_of(audit.rows)
    few = len(audit.rows) <= _FEW_ATTRIBUTES
    topics = (*digest.findings, *(digest.slight if few else ()), *digest.helpful)
    if in_full:
        topics = tuple(Topic((row,)) for topic in digest.topics for row in topic.rows)

    def show(reasons: int) -> None:
        for note in audit.notes if in_full or few else audit.notes[:_MOST_NOTES]:
            terminal.aside(note)
        _show_topics(audit, topics[:reasons])
        if sum(len(topic.rows) for topic in topics[:reasons]) < len(audit.rows):
            terminal.aside("\n--all and --json give the reason for every attribute.")
        _show_answer(audit, digest)
        _show_steps(audit)

    show(len(topics) if in_full or few else _most_that_fit(show, len(topics), _room(audit)))


def show_in_short(report: Report, lines_taken: int) -> None:
    """The answer, the reasons for the costliest findings, and what to do."""
    digest = digest_of(report.rows)

    def show(reasons: int) -> None:
        _show_answer(report, digest)
        _show_findings(report, digest, reasons)
        _show_steps(report)

    show(_most_that_fit(show, len(digest.findings), _room(report) - lines_taken))


def _room(report: AuditReport) -> int:
    warnings = terminal.height(lambda: terminal.say("\n".join(report.warnings)))
    return _MOST_LINES - _CLOSING_LINES - warnings


def _most_that_fit(show: Callable[[int], None], available: int, room: int, least: int = 1) -> int:
    counts = range(least + 1, available + 1)
    return least + bisect_right(counts, room, key=lambda n: terminal.height(partial(show, n)))


def _show_answer(report: AuditReport, digest: Digest) -> None:
    """The headline, and the attributes by their standing."""
    groups = overview(report.answer, digest)
    width = terminal.console().width - _TITLES_WIDTH
    if len(report.rows) <= _FEW_ATTRIBUTES:
        width = sys.maxsize
    terminal.heading(report.answer.headline)
    terminal.facts((_coloured(g.heading.title, g.key), _names(g, width)) for g in groups)
    if any(group.key == "suppressed" and group.topics for group in groups):
        terminal.aside("A mask suppresses what the network leans on, spurious or not.")


def _names(group: ShownGroup, width: int) -> str:
    topics, left = group.leading(width)
    names = ", ".join(topic.label for topic in topics) or "none"
    return f"{names} and {left:,} more" if left else names


def _show_steps(report: AuditReport) -> None:
    if report.answer.steps:
        terminal.heading("What to do")
    workspace = click.get_current_context().params.get("workspace")
    where = f" --dir {shlex.quote(workspace)}" if workspace else ""
    for number, step in enumerate(report.answer.steps, 1):
        terminal.item(f"{number}.", step.advice)
        if step.command:
            terminal.command_line(step.command + where)


def _show_findings(report: Report, digest: Digest, count: int) -> None:
    findings = (*digest.findings, *digest.slight)
    _show_topics(report, findings[:count])
    if left := sum(topic.standing != "identifier" for topic in findings[count:]):
        terminal.aside(f"\nThe page has {counted(left, 'smaller finding')} too.")


def _show_topics(report: AuditReport, topics: Sequence[Topic]) -> None:
    """Each topic with its reason."""
    for topic in topics:
        about = captions.about(topic, report.activity_names)
        terminal.say()
        terminal.say(
            terminal.styled(_label(topic), "bold"),
            ": ",
            _coloured(captions.standing(topic.lead), topic.standing),
            *(terminal.styled(f"; {text}", "dim") for text in about),
        )
        if topic.standing != "doubtful":
            terminal.item(" ", topic.reason)
        for doubt in topic.lead.doubts:
            terminal.item(" ", terminal.styled(doubt, "yellow"))
        if company := captions.company(topic):
            terminal.item(" ", terminal.styled(company, "dim"))


def _show_ranking(report: Report, topics: Sequence[Topic], *, explained: bool) -> None:
    """What the model does with each topic. `explained`: with what the columns mean."""
    if not topics:
        return
    masks = report.record.masks
    columns: dict[str, Callable[[Topic], terminal.Cell]] = {
        "Rank": lambda topic: str(topic.lead.rank or MISSING),
        "Attribute": _label,
        "Verdict": lambda topic: _coloured(captions.standing(topic.lead), topic.standing),
        "In the model": lambda topic: topic.treatment,
        "Mask": lambda topic: signed(topic.lead.mask),
        "Worth": lambda topic: f"{points(topic.lead.worth)} {topic.lead.worth_source or '':5}",
    }
    if not (masks and masks.learned):
        del columns["Rank"], columns["Mask"]
    terminal.say()
    cells = ([cell(topic) for cell in columns.values()] for topic in topics)
    terminal.table(list(columns), cells, right=["Rank", "Mask", "Worth"])
    if explained:
        if masks and masks.learned:
            terminal.aside(background.mask_note(report.record))
        if note := background.worth_note(report.rows, report.record):
            terminal.aside(note)
        _show_remarks(report.rows)


def _show_remarks(rows: Sequence[AttributeRow]) -> None:
    """Each remark once, with the attributes that it applies to."""
    concerned: dict[str, list[str]] = {}
    for row in rows:
        for remark in row.remarks:
            concerned.setdefault(remark, []).append(row.name)
    if concerned:
        terminal.heading("Where the model and the verdict part ways")
    for remark, names in concerned.items():
        terminal.item("-", f"{listed(names)}: {remark}")


def _label(topic: Topic) -> str:
    return f"{topic.label} (per event)" if topic.lead.level == "event" else topic.label


def _coloured(text: str, key: str) -> terminal.Cell:
    return terminal.styled(text, _COLOURS.get(key, ""))
