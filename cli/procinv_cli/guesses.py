"""What the reader guessed: the columns of the main roles, and then the rest."""

from collections.abc import Sequence

from procinv.core.notices import Notice
from procinv.core.wording import quoted
from procinv_cli import terminal


def _roles(notes: Sequence[str]) -> list[Notice]:
    return [note for note in notes if isinstance(note, Notice) and note.kind == "role"]


def show_roles(notes: Sequence[str]) -> None:
    if roles := _roles(notes):
        terminal.say()
        rows = [
            (
                f"--{role.figures['title'].lower()}",
                quoted(role.figures["columns"]),
                ", ".join(role.figures["values"]),
                role.figures["reason"].strip(),
            )
            for role in roles
        ]
        terminal.table(["Role", "Column", "Such as", "Why"], rows)


def show_other_guesses(notes: Sequence[str], heading: str) -> None:
    if others := [note for note in notes if note not in _roles(notes)]:
        terminal.heading(heading)
        for note in others:
            terminal.item("•", note)
