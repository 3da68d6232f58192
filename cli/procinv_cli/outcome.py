"""How `train` and `analyze` end."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from procinv.core.registry import METHODS
from procinv_cli import terminal

if TYPE_CHECKING:
    from procinv.run import Run


def show_outcome(
    run: "Run", *, as_json: bool, with_report: bool = True, brief: Path | None = None
) -> None:
    """The scores, the verdicts, where the run and its report are, and any warnings."""
    if as_json:
        terminal.print_json(outcome_document(run, with_report=with_report) | {"page": brief})
    else:
        _show_in_words(run, with_report)
        if brief:
            terminal.say(terminal.styled("Brief   ", "bold"), str(brief), wrap=False)
    terminal.warn(*run.record.data.warnings)


def _show_in_words(run: "Run", with_report: bool) -> None:
    from procinv.reporting.background import examples_sentence
    from procinv.runs.folders import REPORT_FILE
    from procinv_cli.findings import show_findings, show_masks
    from procinv_cli.scores import show_scores

    record, options = run.record, run.record.options
    method = f" ({options.learner}): {METHODS[options.method].summary}."
    terminal.say("Trained ", terminal.styled(options.method, "bold"), method)
    if options.prefix is not None:
        terminal.say(examples_sentence(options, record.data.kind))
    for note in record.notes:
        terminal.aside(note)
    show_scores(record, record.evaluation)
    if with_report:
        show_findings(report := run.report())
        show_masks(report)
    terminal.say()
    terminal.say(terminal.styled("Run     ", "bold"), str(run.path), wrap=False)
    if with_report:
        terminal.say(terminal.styled("Report  ", "bold"), str(run.path / REPORT_FILE), wrap=False)


def outcome_document(run: "Run", *, with_report: bool = True) -> dict[str, Any]:
    from procinv.reporting.report import run_document
    from procinv.runs.folders import REPORT_FILE

    paths = {"path": run.path, "report": run.path / REPORT_FILE if with_report else None}
    return (run.report().to_dict() if with_report else run_document(run.name, run.record)) | paths
