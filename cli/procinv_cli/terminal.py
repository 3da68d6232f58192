"""All that reaches the terminal. Results go to stdout; notes, warnings and progress to stderr.

Text is shown as it is: never read as markup, and with control codes spelled out.
"""

import errno
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click
import msgspec
from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from procinv.core.notices import Notice
from procinv.core.progress import Progress, silent
from procinv.core.wording import legible, printable, split_at_right_to_left
from procinv_cli.fixes import command_for

if TYPE_CHECKING:
    from procinv.reporting.pages import Page

Result = TypeVar("Result", bound="Page")
Cell = str | Text

_PIPED_WIDTH = 120


class _Console(Console):
    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str(printable(text), **options)

    def on_broken_pipe(self) -> None:
        raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE))


def console(*, stderr: bool = False) -> Console:
    """A rich console that takes every string literally."""
    piped = not (sys.stderr if stderr else sys.stdout).isatty() and "COLUMNS" not in os.environ
    width = _PIPED_WIDTH if piped else None
    return _Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def styled(text: str, style: str = "") -> Text:
    """`text` in a rich style, such as "bold red", for `say` or a table's cell."""
    return Text(printable(_for_shell(text)), style=style)


def _for_shell(text: str) -> str:
    """A notice's fix is a command here, on a line of its own."""
    if isinstance(text, Notice):
        return f"{text.sentence}\n   {command_for(text.fix)}" if text.fix else text.sentence
    return text


def say(*parts: Cell, stderr: bool = False, wrap: bool = True) -> None:
    """One paragraph, wrapped only on a terminal so that a script can search it."""
    target = console(stderr=stderr)
    # Commands, paths and the names in an error get copied, so they hold no invisible marks.
    paragraph = Text.assemble(*map(_isolated if wrap and not stderr else _text, parts))
    for place, line in enumerate(paragraph.split(allow_blank=True)):
        # A command under a notice must not be broken.
        target.print(line, soft_wrap=not (wrap and target.is_terminal and not place))


def _text(cell: Cell) -> Text:
    return styled(cell) if isinstance(cell, str) else cell


def _isolated(cell: Cell) -> Text:
    """On a screen, with each right-to-left name between Unicode's isolate marks."""
    text = _text(cell)
    if not sys.stdout.isatty() or len(pieces := split_at_right_to_left(text.plain)) == 1:
        return text
    pieces[1::2] = [f"\u2068{name}\u2069" for name in pieces[1::2]]
    return Text("".join(pieces), style=text.style)


def heading(text: str) -> None:
    say()
    say(styled(text, "bold"))


def aside(text: str) -> None:
    """A remark that belongs to the result above it."""
    say(styled(text, "dim"))


def item(marker: str, text: Cell) -> None:
    """A paragraph that hangs from `marker`, such as its number in a list."""
    if not console().is_terminal:
        say(f"{marker} ", text)
        return
    grid = Table.grid(padding=(0, 1))
    grid.add_column()
    grid.add_column(overflow="fold")
    grid.add_row(marker, _isolated(text))
    show(grid)


def command_line(text: str) -> None:
    """A command to copy, and so never broken across lines."""
    say(styled(f"   {text}", "cyan"), wrap=False)


def note(text: str) -> None:
    say(styled(text, "dim"), stderr=True)


def warn(*warnings: str) -> None:
    for warning in dict.fromkeys(warnings):
        say(styled("Warning: ", "bold yellow"), warning, stderr=True)


def error(text: str) -> None:
    say(styled("Error: ", "bold red"), text, stderr=True)


def show(renderable: RenderableType) -> None:
    console().print(renderable)


def table(
    columns: Sequence[str], rows: Iterable[Sequence[Cell]], *, right: Iterable[str] = ()
) -> None:
    """A table with a header. The columns named in `right` hold numbers."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    numeric = set(right)
    for name in columns:
        grid.add_column(name, justify="right" if name in numeric else "left", overflow="fold")
    for row in rows:
        grid.add_row(*map(_isolated, row))
    show(grid)


def tables(by_title: Mapping[str, Sequence[Sequence[str]]], most: int = 20) -> None:
    """Each has its headings in the first row, and numbers after the first column."""
    for title, (headings, *rows) in by_title.items():
        heading(title)
        table(headings, rows[:most], right=headings[1:])
        if rows[most:]:
            aside(f"--json has all {len(rows):,} rows.")


def deliver(
    found: Result, html: Path | None, as_json: bool, show: Callable[[Result], None]
) -> None:
    """Write the page if it is asked for, and print the document or `show` the result."""
    from procinv.workspace.storage import write_file

    if html:
        write_file(html, found.to_html())
        note(f"Wrote {html}")
    if as_json:
        print_json(found.to_dict())
    else:
        show(found)


def facts(rows: Iterable[tuple[Cell, Cell]]) -> None:
    """Labels and their values, in two columns."""
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", overflow="fold")
    grid.add_column(overflow="fold")
    for row in rows:
        grid.add_row(*map(_isolated, row))
    show(grid)


def print_json(document: Any) -> None:
    """One JSON document in UTF-8. Dataclasses, paths and NumPy values work; NaN becomes null."""
    print_data(msgspec.json.format(msgspec.json.encode(document, enc_hook=_plain)) + b"\n")


def print_data(data: bytes) -> None:
    """A document for a program to read, byte for byte unless stdout is a terminal."""
    if sys.stdout.isatty():
        click.echo(printable(data.decode().replace("\r\n", "\n")), nl=False)
        return
    rest = memoryview(data)
    while rest:  # an unbuffered stdout may take only a part
        rest = rest[sys.stdout.buffer.write(rest) :]


def _plain(value: Any) -> Any:
    if isinstance(value, Notice):
        return f"{value.sentence} {command_for(value.fix)}" if value.fix else value.sentence
    import numpy as np
    import pandas as pd

    from procinv.core.times import iso_times

    if isinstance(value, os.PathLike):
        return legible(os.fspath(value))
    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, pd.Timestamp):
        return iso_times(np.array([value.to_datetime64()]))[0]
    return value.tolist()


@contextmanager
def progress() -> Iterator[Progress]:
    """A `Progress` that draws one bar on stderr, and only if that is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress as bars

    display = bars.Progress(
        bars.SpinnerColumn(finished_text="…"),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        console=console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    )
    current = "Starting"
    task = display.add_task(current, total=None)

    def advance(stage: str, done: int, total: int | None) -> None:
        nonlocal current, task
        if stage != current:
            display.remove_task(task)
            current = stage
            task = display.add_task(printable(stage[:1].upper() + stage[1:]), total=total)
        display.update(task, completed=done, total=total)

    with display:
        yield advance
