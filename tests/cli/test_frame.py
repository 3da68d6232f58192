import errno
import gc
import json
import os
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import procinv
from command_line import leaf_commands
from procinv.core.errors import ProcinvError
from procinv.core.options.preparing import PrepareOptions
from procinv.core.options.reading import ReadOptions
from procinv.core.options.training import TrainOptions
from procinv_cli import flags, terminal
from procinv_cli.frame import command
from procinv_cli.main import main

PROGRAM = [sys.executable, "-c", "from procinv_cli.main import main; main()"]
HOSTILE = "[red]a[/red] [/b] :smile: \x1b[2J\x07\x9b1m\u202e"


def test_help_lists_every_command_and_imports_nothing_heavy():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *PROGRAM[1:], "--help"], capture_output=True, text=True
    )
    assert all(f"\n  {name} " in result.stdout for name in main.commands)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "pandas", "torch", "jinja2", "pm4py", "scipy"}


def test_version():
    assert CliRunner().invoke(main, ["--version"]).stdout == f"procinv {procinv.__version__}\n"


def test_every_command_takes_a_workspace():
    for leaf in leaf_commands():
        assert "--dir" in [flag for param in leaf.params for flag in param.opts], leaf.name


def test_a_mistyped_command_gets_the_nearest():
    result = CliRunner().invoke(main, ["trian"])
    assert result.exit_code == 2
    assert "Did you mean 'train'?" in result.stderr


@pytest.mark.parametrize(
    ("decorator", "shape"),
    [
        (flags.reading, ReadOptions),
        (flags.preparing, PrepareOptions),
        (flags.training, TrainOptions),
    ],
)
def test_every_option_of_the_library_has_a_flag(decorator, shape):
    probe = click.command()(decorator()(lambda **options: None))
    assert {param.name for param in probe.params} == {item.name for item in fields(shape)}


def test_only_given_options_are_passed_on():
    received = {}
    probe = command(flags.reading()(flags.training()(lambda progress, **kw: received.update(kw))))
    CliRunner().invoke(probe, ["--lifecycle", "auto", "--set", "a=b=c", "--drop", "x"])
    assert received == {"lifecycle": "auto", "settings": {"a": "b=c"}, "drop": ("x",)}


@pytest.mark.parametrize(
    ("trouble", "status", "message"),
    [
        (ProcinvError("No [column]. Set --case."), 2, "Error: No [column]. Set --case.\n"),
        (PermissionError(errno.EACCES, "Denied", "a.csv"), 2, "Error: Denied: a.csv\n"),
        (KeyboardInterrupt(), 130, "Interrupted.\n"),
    ],
)
def test_trouble_ends_in_one_line_on_stderr(monkeypatch, trouble, status, message):
    def fail(*args, **options):
        raise trouble

    monkeypatch.setattr(procinv, "load_run", fail)
    result = CliRunner().invoke(main, ["evaluate", "--json"])
    assert (result.exit_code, result.stdout, result.stderr) == (status, "", message)


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*PROGRAM, "train", "--help"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.parametrize(
    "write",
    [
        terminal.say,
        terminal.heading,
        lambda text: terminal.item("1.", text),
        lambda text: terminal.table([text], [[text]]),
        lambda text: terminal.facts([("label", terminal.styled(text, "bold"))]),
    ],
)
def test_text_is_neither_markup_nor_control_codes(capsys, write):
    write(HOSTILE)
    shown = capsys.readouterr().out
    assert r"[red]a[/red] [/b] :smile: \x1b[2J\x07\x9b1m\u202e" in shown
    assert not set(shown) & set("\x1b\x07\x9b\u202e")


def printed_as_json(document):
    probe = command(lambda progress: (terminal.say("In words"), terminal.document(document)))
    return json.loads(CliRunner().invoke(probe, ["--json"]).stdout)


def test_json_has_null_for_what_is_missing_and_keeps_text_whole():
    values = [float("nan"), np.float32("inf"), pd.NA, pd.NaT, np.int64(3), HOSTILE]
    expected = [None, None, None, None, 3, HOSTILE, "2024-03-01T00:00:00Z"]
    assert printed_as_json([*values, pd.Timestamp("2024-03-01", tz="UTC")]) == expected


@pytest.mark.parametrize("on_terminal", [True, False])
def test_a_bar_is_drawn_only_on_a_terminal(capsys, monkeypatch, on_terminal):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: on_terminal)
    with terminal.progress() as progress:
        progress("reading [b]", 1, 2)
    shown = capsys.readouterr()
    assert shown.out == ""
    assert ("Reading [b]" in shown.err) if on_terminal else shown.err == ""


def test_a_path_in_another_encoding_is_printed_as_json():
    assert printed_as_json({"path": Path("Auftr\udce4ge")}) == {"path": "Auftr?ge"}


def test_a_pattern_is_not_turned_into_file_names_on_windows(monkeypatch):
    asked = {}
    monkeypatch.setattr(gc, "set_threshold", lambda *_: None)
    monkeypatch.setattr(click.Group, "main", lambda _, **options: asked.update(options))
    main()
    assert asked == {"windows_expand_args": False}
