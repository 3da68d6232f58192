"""The kinds of flag, as keywords for `click.option`."""

from typing import Any, get_args

import click


def value(metavar: str | None, help: str, **more: Any) -> dict[str, Any]:
    return {"metavar": metavar, "help": help, **more}


def repeated(metavar: str, help: str, **more: Any) -> dict[str, Any]:
    return value(metavar, f"{help} Repeatable.", multiple=True, **more)


def choice(literal: Any, help: str) -> dict[str, Any]:
    return {"type": click.Choice(get_args(literal)), "help": help}


def switch(help: str) -> dict[str, Any]:
    return {"is_flag": True, "help": help}
