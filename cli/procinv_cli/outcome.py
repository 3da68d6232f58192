"""How `train`, `analyze` and `demo` end."""

from typing import TYPE_CHECKING, Any

from procinv.core.registry import METHODS
from procinv_cli import terminal
from procinv_cli.scores import show_scores

if TYPE_CHECKING:
    from procinv.run import Run
    from procinv.runs.record import RunRecord


def show_outcome(run: "Run", *, as_json: bool, with_report: bool = True) -> None:
    """The scores, the answer in short, where the run and its report are, and any warnings."""
    if as_json:
        terminal.print_json(outcome_document(run, with_report=with_report))
    else:
        _show_in_words(run, with_report)
    terminal.warn(*run.record.data.warnings)


def _show_model(record: "RunRecord") -> None:
    from procinv.runs import summary

    options = record.options
    method = f": {METHODS[options.method].summary}. {summary.learner_sentence(options)}"
    terminal.say("Trained ", terminal.styled(options.method, "bold"), method)
    terminal.say(summary.examples_sentence(options, record.data.kind))
    for note in record.notes:
        terminal.aside(note)
    show_scores(record, record.evaluation)


def _show_in_words(run: "Run", with_report: bool) -> None:
    from procinv.runs.folders import REPORT_FILE

    _show_model(run.record)
    if with_report:
        from procinv_cli.findings import show_in_short

        show_in_short(run.report(), terminal.height(lambda: _show_model(run.record)))
    terminal.say()
    terminal.say(terminal.styled("Run     ", "bold"), str(run.path), wrap=False)
    if with_report:
        terminal.say(terminal.styled("Report  ", "bold"), str(run.path / REPORT_FILE), wrap=False)


def outcome_document(run: "Run", *, with_report: bool = True) -> dict[str, Any]:
    from procinv.runs.folders import REPORT_FILE
    from procinv.runs.summary import data_document

    record = run.record
    document = {
        "run": run.name,
        "path": run.path,
        "report": run.path / REPORT_FILE if with_report else None,
        "evaluation": record.evaluation,
        "running": record.running,
        "options": record.options,
        "data": data_document(record.data),
        "warnings": record.data.warnings,
    }
    return document | run.report().to_dict() if with_report else document
