"""The kinds of flag, as keywords for `click.option`."""

from collections.abc import Iterable
from typing import Any, get_args

import click


def value(metavar: str, help: str, **more: Any) -> dict[str, Any]:
    return {"metavar": metavar, "help": help, **more}


def repeated(metavar: str, help: str, **more: Any) -> dict[str, Any]:
    return value(metavar, f"{help} Repeatable.", multiple=True, **more)


def choice(literal: Any, help: str) -> dict[str, Any]:
    return {"type": click.Choice(get_args(literal)), "help": help}


def switch(help: str) -> dict[str, Any]:
    return {"is_flag": True, "help": help}


def pairs(ctx: click.Context, param: click.Parameter, given: Iterable[str]) -> dict[str, str]:
    found = {}
    for text in given:
        key, equals, given_value = text.partition("=")
        if not (key and equals):
            raise click.BadParameter(f"'{text}' does not have the form {param.metavar}.")
        found[key] = given_value
    return found


def definitions(ctx: click.Context, param: click.Parameter, given: Iterable[str]) -> dict[str, str]:
    """Pairs of which a later one must not replace an earlier one."""
    found = pairs(ctx, param, given)
    if len(found) < len(set(given)):
        raise click.BadParameter("a name is given twice. Give each its own.")
    return found


SEED = value("N", "The same seed gives the same result.  [default: 0]", type=click.IntRange(0))
