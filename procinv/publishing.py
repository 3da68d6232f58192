"""The pages that a workspace holds: the brief, and those that it links to."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from procinv.auditing.stored import leakage_of
from procinv.core.errors import ProcinvError
from procinv.core.progress import Progress, silent
from procinv.preparation.prepared import Prepared
from procinv.reporting.backlog import Backlog
from procinv.reporting.brief import Brief
from procinv.reporting.changes import report_changes
from procinv.reporting.exploration import explore_examples
from procinv.reporting.pages import linked
from procinv.reporting.worklist import Worklist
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
) -> Brief:
    """For the stored data `prepared`, which must be a log. `also` gets a copy without links."""
    assert prepared.workspace is not None
    progress("Writing the brief", 0, None)
    examples = prepared.examples
    leakage = leakage_of(prepared, progress)
    worklist = backlog = None
    if examples.log.exported_at is not None:
        now = run._open_now(examples.as_read.log, {}, True, silent)
        worklist = Worklist.of(now, within="7d")
        with suppress(ProcinvError):  # too few cases have ended, which the brief says
            backlog = Backlog.of(now)
    found = explore_examples(examples, leakage.by_name)
    brief = Brief(worklist, backlog, found, report_changes(examples.log, examples.open_cases))
    pages = {BRIEF_FILE: brief.page(run.record, prepared, list(warnings))}
    pages |= {f"pages/{name}.html": page.to_html() for name, page in vars(brief).items() if page}
    if (prepared.workspace / (report := f"runs/{run.name}/{REPORT_FILE}")).is_file():
        pages[report] = (prepared.workspace / report).read_text(encoding="utf-8")
    for path, page in reversed(linked(pages).items()):
        write_file(prepared.workspace / path, page)
    if also is not None:
        write_file(also, pages[BRIEF_FILE])
    return brief
