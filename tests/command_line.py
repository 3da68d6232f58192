"""Calls of the `procinv` program, within the test's process."""

import json

import click
import pytest
from click.testing import CliRunner

from procinv_cli.main import main


def call(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def document(*arguments, status=0):
    """All that `--json` prints on stdout, which must be one document without NaN."""
    return json.loads(call(*arguments, "--json", status=status).stdout, parse_constant=pytest.fail)


def leaf_commands(group=main):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield from leaf_commands(command) if isinstance(command, click.Group) else [command]
