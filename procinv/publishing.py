"""The pages that a workspace holds: the brief, and those that it links to."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from procinv.auditing.leakage.report import known_leakage, report_leakage
from procinv.core.errors import ProcinvError
from procinv.core.progress import Progress, silent
from procinv.preparation.prepared import Prepared
from procinv.reporting.brief import brief_page
from procinv.reporting.changes import report_changes
from procinv.reporting.exploration import explore_examples
from procinv.reporting.pages import linked
from procinv.run import Run
from procinv.runs.folders import BRIEF_FILE, REPORT_FILE
from procinv.workspace.storage import write_file


def write_brief(
    run: Run,
    prepared: Prepared,
    warnings: Iterable[str] = (),
    *,
    also: Path | None = None,
    progress: Progress = silent,
) -> Path:
    """For the stored data `prepared`, which must be a log. `also` gets a copy without links."""
    assert prepared.workspace is not None
    progress("Writing the brief", 0, None)
    examples = prepared.examples
    leakage = known_leakage(prepared) or report_leakage(prepared, None, progress)
    found = explore_examples(examples, leakage.by_name)
    changes = report_changes(examples.log, examples.open_cases)
    worklist = backlog = None
    if examples.log.exported_at is not None:
        worklist = run.worklist(examples.as_read.log, within="7d", allow_missing=True)
        with suppress(ProcinvError):  # too few cases have ended, which the brief says
            backlog = run.backlog(examples.as_read.log, allow_missing=True)
    brief = brief_page(run.record, prepared, worklist, backlog, found, changes, warnings)
    others = {"worklist": worklist, "backlog": backlog, "explore": found, "changes": changes}
    pages = {BRIEF_FILE: brief}
    pages |= {f"pages/{name}.html": page.to_html() for name, page in others.items() if page}
    if (prepared.workspace / (report := f"runs/{run.name}/{REPORT_FILE}")).is_file():
        pages[report] = (prepared.workspace / report).read_text(encoding="utf-8")
    for path, page in reversed(linked(pages).items()):
        write_file(prepared.workspace / path, page)
    if also is not None:
        write_file(also, brief)
    return prepared.workspace / BRIEF_FILE
