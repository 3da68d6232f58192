"""Writes docs/flags.md from the commands' own help: `python docs/make_flags.py`."""

import ast
import inspect
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path

import click

from procinv.learning.learners.settings import KIND_DEFAULTS, Settings
from procinv.learning.methods.easp import EaspSettings
from procinv.learning.methods.irm import IrmSettings
from procinv_cli.main import main

PAGE = Path(__file__).with_name("flags.md")
_OPENING = """# Commands and flags

Made from `procinv COMMAND --help` by `python docs/make_flags.py`. Every command takes `--dir` and
`--json`; [Conventions and results](commands.md) has those, the exit statuses and the JSON keys.
"""
_EVERYWHERE = ("--dir", "--json", "--help")
_OWN = "Options"


def commands(group=main, prefix="procinv"):
    """Each command, by the words that call it."""
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", command


def _sections(command):
    """By section and flag, the usage and the help."""
    context, sections = click.Context(command), {}
    for option in command.params:
        if isinstance(option, click.Option) and option.opts[0] not in _EVERYWHERE:
            flags = sections.setdefault(getattr(option, "section", _OWN), {})
            flags[option.opts[0]] = option.get_help_record(context)
    return sections


def _table(records, heading="Flag"):
    rows = [f"`{usage}`\t{' '.join(text.split())}".replace("|", r"\|") for usage, text in records]
    lines = [f"{heading}\tMeaning", "---\t---", *(row.replace("*", r"\*") for row in rows)]
    return "\n".join("| " + line.replace("\t", " | ") + " |" for line in lines)


def _described(name, command, shared):
    arguments = command.collect_usage_pieces(click.Context(command))[1:]
    yield f"### `{' '.join([name, *arguments])}`"
    for paragraph in inspect.cleandoc(command.help).split("\n\n"):
        verbatim = paragraph.startswith("\b")
        yield f"```text{paragraph[1:]}\n```" if verbatim else paragraph
    sections = _sections(command)
    if own := sections.pop(_OWN, None):
        yield _table(own.values())
    for title, flags in sections.items():
        link = f"[{title.lower()} flags](#{title.lower().replace(' ', '-')})"
        missing = [flag for flag in shared[title] if flag not in flags]
        named = ", ".join(f"`{flag}`" for flag in min(missing, flags, key=len))
        if len(flags) < len(missing):
            yield f"Of the {link} it takes {named}."
        else:
            yield f"It takes the {link}" + f", but for {named}" * bool(missing) + "."


def _meanings(settings_type):
    """The docstring below each field, its base classes' included."""
    return {
        field.target.id: " ".join(below.value.value.split())
        for owner in reversed(settings_type.__mro__[:-1])
        for field, below in pairwise(ast.parse(inspect.getsource(owner)).body[0].body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }


def _settings():
    def written(key, value):
        return f"{key}={str(value).lower()}"

    common = asdict(Settings())
    yield "## Settings"
    yield "For `--set KEY=VALUE`, or `settings={...}` in Python, with their defaults."
    for title, settings_type in (
        ("Every method", Settings),
        ("`easp`", EaspSettings),
        ("`irm`", IrmSettings),
    ):
        meanings, defaults = _meanings(settings_type), asdict(settings_type())
        own = [
            key for key in defaults if settings_type is Settings or defaults[key] != common.get(key)
        ]
        yield f"### {title}"
        yield _table([(written(key, defaults[key]), meanings[key]) for key in own], "Setting")
    for kind, defaults in KIND_DEFAULTS.items():
        if named := ", ".join(f"`{written(*setting)}`" for setting in defaults.items()):
            yield f"With `--kind {kind}`, the defaults are {named}."


def page():
    shared = {}
    for _, command in commands():
        for title, flags in _sections(command).items():
            shared[title] = shared.get(title, {}) | flags
    del shared[_OWN]
    blocks = [_OPENING.strip(), "## Commands"]
    blocks += [block for entry in commands() for block in _described(*entry, shared)]
    for title, flags in shared.items():
        blocks += [f"## {title}", _table(flags.values())]
    return "\n\n".join([*blocks, *_settings()]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
