"""A notice keeps its values wherever it goes, and its fix is a whole command."""

import copy
import shlex
from dataclasses import dataclass

import click
import pytest
from click.testing import CliRunner

from procinv.core.calls import Call
from procinv.core.notices import notice
from procinv.workspace.storage import read_document, write_document
from procinv_cli import flags, terminal
from procinv_cli.frame import command

ODD = "it's $(odd); really"


@dataclass(frozen=True)
class Noted:
    notes: tuple[str, ...]


def test_a_notice_is_stored_and_copied_with_its_values(tmp_path):
    found = notice("likely-environment", {"environment": ODD}, name=ODD)
    write_document(tmp_path / "notes.json", Noted(("plain", found)))

    plain, stored = read_document(tmp_path / "notes.json", Noted).notes

    assert (plain, stored) == ("plain", found)
    assert vars(stored) == vars(copy.deepcopy(found)) == vars(found)
    assert found.endswith(f"environment={ODD!r}")


@pytest.mark.parametrize(
    ("typed", "fix", "expected"),
    [
        (
            "a.csv --activity old --ignore x --columns a,b --keep-order --dir=w",
            {"activity": ODD, "ignore": ["y"], "known_after": {"paid": "Pay"}, "keep_order": None},
            f"probe a.csv --activity {shlex.quote(ODD)} --columns a,b --ignore x --ignore y "
            "--dir w --known-after paid=Pay",
        ),
        ("a.csv --dir w", Call("update", ("b.csv",)), "update b.csv --dir w"),
        (
            "postgresql://me:p@ss@host/db?password=secret",
            {"case": "id"},
            "probe postgresql://me@host/db --case id",
        ),
    ],
)
def test_a_fix_changes_the_call_that_was_typed(typed, fix, expected):
    @command
    @click.argument("log")
    @flags.reading()
    @flags.preparing()
    def probe(**options):
        terminal.warn(notice("likely-environment", fix, name="site"))

    shown = CliRunner().invoke(probe, shlex.split(typed), catch_exceptions=False).stderr
    assert shlex.split(shown.splitlines()[-1]) == ["procinv", *shlex.split(expected)]
