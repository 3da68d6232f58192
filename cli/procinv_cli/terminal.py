"""All that reaches the terminal. Results go to stdout; notes, warnings and progress to stderr.

A command gives its result both in words and as a `document`, and `--json` chooses which is shown.
Text is shown as it is: never read as markup, and with control codes spelled out.
"""

import errno
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import click
import msgspec
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from procinv.core.notices import Notice
from procinv.core.progress import Progress, silent
from procinv.core.wording import printable, split_at_right_to_left
from procinv.reporting.figures import Label, capitalised, holds_numbers
from procinv_cli.fixes import command_for

Cell = str | Text

_PIPED_WIDTH = 120
_STYLES = {
    "good": "green",
    "caution": "bold yellow",
    "bad": "bold red",
    "spurious": "red",
    "leak": "yellow",
    "doubtful": "yellow",
    "identifier": "magenta",
    "stable": "green",
    "inconclusive": "cyan",
}
_bar = ExitStack()
"""Holds the progress bar, which the first output takes away."""


class _Console(Console):
    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str(printable(text), **options)

    def on_broken_pipe(self) -> None:
        raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE))


def console(*, stderr: bool = False) -> Console:
    """A rich console that takes every string literally."""
    _bar.close()
    piped = not (sys.stderr if stderr else sys.stdout).isatty() and "COLUMNS" not in os.environ
    width = _PIPED_WIDTH if piped else None
    return _Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def wants_json() -> bool:
    context = click.get_current_context(silent=True)
    return bool(context and context.meta.get("json"))


def styled(text: Cell, style: str = "") -> Text:
    """`text` in a rich style, such as "bold red". A notice's fix is a command on its own line."""
    if isinstance(text, Text):
        return text
    if isinstance(text, Notice):
        text = f"{text.sentence}\n   {command_for(text.fix)}" if text.fix else text.sentence
    return Text(printable(text), _STYLES.get(getattr(text, "tone", ""), style))


def say(*parts: Cell, stderr: bool = False, wrap: bool = True) -> None:
    """One paragraph, wrapped only on a terminal so that a script can search it."""
    if wants_json() and not stderr:
        return
    target = console(stderr=stderr)
    # Commands, paths and the names in an error get copied, so they hold no invisible marks.
    paragraph = Text.assemble(*map(_isolated if wrap and not stderr else styled, parts))
    for place, line in enumerate(paragraph.split(allow_blank=True)):
        # A command under a notice must not be broken.
        target.print(line, soft_wrap=not (wrap and target.is_terminal and not place))


def _isolated(cell: Cell) -> Text:
    """On a screen, with each right-to-left name between Unicode's isolate marks."""
    text = styled(cell)
    if not sys.stdout.isatty() or len(pieces := split_at_right_to_left(text.plain)) == 1:
        return text
    pieces[1::2] = [f"\u2068{name}\u2069" for name in pieces[1::2]]
    return Text("".join(pieces), style=text.style)


def heading(text: str) -> None:
    say()
    say(styled(text, "bold"))


def aside(*texts: str) -> None:
    """Remarks that belong to the result above them."""
    for text in filter(None, texts):
        say(styled(text, "dim"))


def item(marker: str, text: Cell) -> None:
    """A paragraph that hangs from `marker`, such as its number in a list."""
    if console().is_terminal:
        facts([(marker, text)], gap=1, style="")
    else:
        say(f"{marker} ", text)


def command_line(text: str) -> None:
    """A command to copy, and so never broken across lines."""
    say(styled(f"   {text}", "cyan"), wrap=False)


def note(text: str) -> None:
    say(styled(text, "dim"), stderr=True)


def warn(*warnings: str) -> None:
    for warning in dict.fromkeys(warnings):
        say(styled("Warning: ", "bold yellow"), warning, stderr=True)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    rows = list(rows)
    for name, numbers in zip(headings, holds_numbers([headings, *rows]), strict=True):
        grid.add_column(name, justify="right" if numbers else "left", overflow="fold")
    _show(grid, rows)


def tables(by_title: Mapping[str, Sequence[Sequence[str]]], most: int = 20) -> None:
    """Each has its headings in the first row, and is left out if it has no other."""
    for title, (headings, *rows) in by_title.items():
        if rows:
            heading(title)
            if isinstance(title, Label):
                say(title.detail)
            table(headings, rows[:most])
        if rows[most:]:
            aside(f"--json has all {len(rows):,} rows.")


def facts(rows: Iterable[tuple[Cell, Cell]], gap: int = 2, style: str = "bold") -> None:
    """Labels and their values, in two columns."""
    grid = Table.grid(padding=(0, gap))
    grid.add_column(style=style, overflow="fold")
    grid.add_column(overflow="fold")
    _show(grid, rows)


def _show(grid: Table, rows: Iterable[Iterable[Cell]]) -> None:
    if not wants_json():
        for row in rows:
            grid.add_row(*map(_isolated, row))
        console().print(grid)


def document(result: Any) -> None:
    """With `--json`, one document in UTF-8: the result's `to_dict()`, if it has that.

    Dataclasses, paths, DataFrames and NumPy values work, and NaN becomes null.
    """
    if wants_json():
        values = result.to_dict() if hasattr(result, "to_dict") else result
        print_data(msgspec.json.format(msgspec.json.encode(values, enc_hook=_plain)) + b"\n")


def print_data(data: bytes) -> None:
    """A document for a program to read, byte for byte unless stdout is a terminal."""
    _bar.close()
    if sys.stdout.isatty():
        click.echo(printable(data.decode().replace("\r\n", "\n")), nl=False)
        return
    rest = memoryview(data)
    while rest:  # an unbuffered stdout may take only a part
        rest = rest[sys.stdout.buffer.write(rest) :]


def _plain(value: Any) -> Any:
    if isinstance(value, Notice):
        return f"{value.sentence} {command_for(value.fix)}" if value.fix else value.sentence
    from procinv.reporting.documents import builtin

    return builtin(value)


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
            task = display.add_task(printable(capitalised(stage)), total=total)
        display.update(task, completed=done, total=total)

    with _bar:
        _bar.enter_context(display)
        yield advance
