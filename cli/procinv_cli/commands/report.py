"""`procinv report`"""

from pathlib import Path

import click

import procinv
from procinv_cli import flags, terminal


@flags.command("report")
@flags.run
@flags.output("--html", "FILE", "Write the report as one self-contained page.")
@flags.output("--csv", "FILE", "Write the table of attributes; as Parquet if FILE ends so.")
@click.option("--all", "in_full", is_flag=True, help="Show every attribute, however many.")
@flags.workspace
@flags.as_json
def command(
    run_name: str | None,
    html: Path | None,
    csv: Path | None,
    in_full: bool,
    workspace: str | None,
    as_json: bool,
) -> None:
    """Show a run's findings, the costliest first, or write them to a file."""
    from procinv.reporting.spreadsheet import write_table
    from procinv.runs.folders import REPORT_FILE
    from procinv.workspace.storage import write_file
    from procinv_cli.findings import show_findings, show_masks
    from procinv_cli.scores import show_scores

    with terminal.progress() as progress:
        run = procinv.load_run(run_name, dir=workspace)
        report = run.report(progress=progress)
    if html:
        write_file(html, report.to_html())
    if csv:
        write_table(csv, report.attributes)
    if as_json:
        terminal.print_json(report.to_dict())
    else:
        terminal.say(f"Run {run.name}, trained on {report.data.source}.")
        show_scores(run.record, run.record.evaluation)
        show_findings(report, in_full=in_full)
        show_masks(report, in_full=in_full)
        if not html and (page := run.path / REPORT_FILE).exists():
            terminal.say("\nWith charts: ", str(page), wrap=False)
    terminal.warn(*report.warnings)
    for path in filter(None, (html, csv)):
        terminal.note(f"Wrote {path}")
