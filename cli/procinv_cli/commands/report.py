"""`procinv report`"""

from pathlib import Path

import click

import procinv
from procinv_cli import flags, terminal
from procinv_cli.scores import show_accuracy


@click.command("report")
@flags.run
@flags.output("--html", "FILE", "Write the report as one self-contained page.")
@flags.output("--csv", "FILE", "Write the table of attributes.")
@flags.workspace
@flags.as_json
def command(
    run_name: str | None, html: Path | None, csv: Path | None, workspace: str | None, as_json: bool
) -> None:
    """Show a run's findings in full, or write them to a file."""
    from procinv.runs.folders import REPORT_FILE
    from procinv.storage import write_file
    from procinv_cli import findings

    with terminal.progress() as progress:
        run = procinv.load_run(run_name, dir=workspace)
        report = run.report(progress=progress)
    written = {html: report.to_html, csv: report.to_csv}
    for path, content in written.items():
        if path:
            write_file(path, content())
    terminal.warn(*report.warnings)
    if as_json:
        terminal.print_json(report.to_dict())
    else:
        terminal.say(f"Run {run.name}, trained on {run.record.data.source}.")
        findings.show_answer(report.answer)
        findings.show_steps(report.answer)
        if report.rows:
            findings.show_ranking(report)
            findings.show_evidence(report.rows)
        show_accuracy(run.record, run.record.evaluation)
        if not html and (page := run.path / REPORT_FILE).exists():
            terminal.say("\nWith charts: ", str(page), wrap=False)
    for path in filter(None, written):
        terminal.note(f"Wrote {path}")
