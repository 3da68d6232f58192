"""The commands of the guide to exports print what it shows."""

import re
import shlex
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from procinv_cli.main import main

GUIDE = Path(__file__).parents[2] / "docs/guides/exports.md"
SESSIONS = re.findall(r"(?s)```console\n\$ procinv (.*?)```", GUIDE.read_text(encoding="utf-8"))


@pytest.mark.parametrize("session", SESSIONS, ids=lambda session: session.split()[1])
def test_a_command_prints_the_lines_below_it(session, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(GUIDE.with_suffix(""), tmp_path / "exports"))
    with closing(sqlite3.connect("desk.db")) as database:
        for table in ("history", "incidents"):
            pd.read_csv(f"{table}.csv").to_sql(table, database, index=False)
    command, *shown = session.replace("\\\n", "").splitlines()
    result = CliRunner().invoke(main, shlex.split(command))
    assert (result.exit_code, result.stderr) == (0, "")
    printed = " ".join(result.stdout.split())
    assert shown
    assert [line for line in shown if line not in printed] == []
