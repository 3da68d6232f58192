"""Results that are also pages, and the weekly update, on the terminal."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from procinv.core.wording import counted
from procinv_cli import terminal

if TYPE_CHECKING:
    import pandas as pd

    from procinv.reporting.pages import Page
    from procinv.reporting.worklist import Worklist
    from procinv.updating import Update

Result = TypeVar("Result", bound="Page")

_MOST_CASES, _MOST_OF_OTHERS, _MOST_TOTALS, _LATEST = 15, 5, 8, 8
_ROOMY = 120


def present(found: Result, html: Path | None) -> Result:
    """All but its words: its warnings, and its page and its document where those are asked for."""
    from procinv.workspace.storage import write_file

    terminal.warn(*getattr(found, "warnings", ()))
    if html:
        write_file(html, found.to_html())
        terminal.note(f"Wrote {html}")
    terminal.document(found)
    return found


def write(path: Path | None, table: "pd.DataFrame", what: str = "") -> None:
    from procinv.reporting.spreadsheet import write_table

    if path:
        write_table(path, table)
        terminal.note(f"Wrote {what}{path}")


def show_page(found: Any, most: int = 20) -> None:
    """For a result with a `subject`, a `headline`, `tables` and `notes`."""
    terminal.say(f"{found.subject}.")
    terminal.say(terminal.styled(found.headline, "bold"))
    terminal.tables(found.tables(), most)
    if found.notes:
        terminal.say()
        terminal.aside(*found.notes)


def show_worklist(found: "Worklist") -> None:
    terminal.say(f"{found.title}, by the run {found.run}.")
    terminal.say(terminal.styled(found.headline, "bold"))
    minor = ("finish", "age_days", "idle_days") if "due" in found.cases else ("finish",)
    left_out = minor if terminal.console().width < _ROOMY else ()
    for index, (title, cases) in enumerate(found.groups.items()):
        most = _MOST_OF_OTHERS if index else _MOST_CASES
        title += f" (the first {most} of {len(cases):,})" * (len(cases) > most)
        columns = [
            (column.title, *(text.partition("\n")[0] for text in column.texts))
            for column in found.columns(cases.head(most))
            if column.kind not in ("sentences", "detail") and column.key not in left_out
        ]
        terminal.tables({title: list(zip(*columns, strict=True))})
    terminal.tables(found.tables(), _MOST_TOTALS)
    if found.replay:
        terminal.heading("How this list would have done")
        terminal.say(" ".join(found.replay_sentences))
    terminal.say()
    terminal.aside(*found.notes, "--html, --out and --json give every case, with the reasons.")


def show_update(found: "Update") -> None:
    from procinv.core.times import local_day, time_of

    added, zone = found.added, found.run.record.schema.options.timezone
    news = f"{counted(added.cases, 'new case')} and {counted(added.events, 'new event')}"
    terminal.say("Read ", terminal.styled(added.source, "bold"), f": {news}.")
    rows = [["Made on", "Until", "Open", "Said done", "Were done", "Undecided"]]
    for past in found.track_record[-_LATEST:]:
        counts = (past.open, past.said_done, past.done, past.undecided)
        days = (local_day(time_of(time), zone) for time in (past.as_of, past.until))
        rows.append([*days, *(f"{count:,.0f}" for count in counts)])
    terminal.tables({"How the forecasts did": rows})
    terminal.say()
    monitor = found.monitoring.headline if found.monitoring else "No new case can be checked yet."
    kept = "is new" if found.retrained else "stays in use"
    terminal.facts([("Monitor", monitor), ("Run", f"{found.run.name} {kept}. {found.reason}")])
    terminal.say(f"\nThe brief: {found.page}", wrap=False)
