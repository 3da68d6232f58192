"""`procinv audit`"""

import sys

import procinv
from procinv_cli import flags, terminal


@flags.command("audit")
@flags.fail_on("spurious", "leak", "identifier", "uninformative", "inconclusive")
@flags.workspace
@flags.as_json
def command(fail_on: set[str], workspace: str | None, as_json: bool) -> None:
    """Give each attribute a verdict, with its evidence.

    It works on the prepared data and needs no trained model. The result is kept and reused.
    """
    from procinv.preparation.stored import load_prepared
    from procinv.reporting.answer import answer_of
    from procinv.reporting.rows import audit_rows, notable_rows
    from procinv.storage import workspace_path
    from procinv_cli import findings

    with terminal.progress() as progress:
        prepared = load_prepared(workspace_path(workspace))
        audit = procinv.audit(prepared, progress=progress)
    rows = audit_rows(audit)
    answer = answer_of(rows, prepared.summary)
    if as_json:
        terminal.print_json(
            {
                "spurious": [row.name for row in rows if row.verdict == "spurious"],
                "answer": answer,
                "attributes": rows,
                "notes": audit.notes,
                "warnings": prepared.summary.warnings,
            }
        )
    else:
        for note in audit.notes:
            terminal.aside(note)
        findings.show_evidence(notable_rows(rows))
        findings.show_answer(answer)
        findings.show_steps(answer)
    terminal.warn(*prepared.summary.warnings)
    if failed := [f"{row.name} ({row.verdict})" for row in rows if row.verdict in fail_on]:
        terminal.note(f"Found what --fail-on names: {', '.join(failed)}.")
        sys.exit(flags.EXIT_FINDING)
