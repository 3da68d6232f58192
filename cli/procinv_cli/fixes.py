"""A notice's fix as a whole command, which keeps the options that the user gave."""

from dataclasses import fields

import click

from procinv.core.calls import Call
from procinv.core.options.preparing import PrepareOptions
from procinv.core.sources import is_url, without_password


def command_for(fix: Call) -> str:
    """The user's own call with the fix, where its command takes those options."""
    context = click.get_current_context(silent=True)
    if context is None or "arguments" not in context.meta:
        return fix.shell()
    call, taken = _call_of(context)
    where = {"dir": call.options["dir"]} if "dir" in call.options else {}
    if fix.command is not None:
        return Call(fix.command, fix.arguments, where | fix.options).shell()
    if taken.issuperset(fix.options):
        return call.changed(fix.options).shell()
    if {item.name for item in fields(PrepareOptions)}.issuperset(fix.options):
        return Call("prepare", options=fix.options | where).shell()
    return fix.shell()


def _call_of(context: click.Context) -> tuple[Call, set[str]]:
    """The call as it was typed, less any password, and the options that its command has."""
    typed = context.command.make_parser(context).parse_args(list(context.meta["arguments"]))[0]
    arguments, options, taken = [], {}, set()
    for param in context.command.params:
        value = typed.get(param.name or "")
        if isinstance(param, click.Argument):
            arguments += [value] if isinstance(value, str) else []
            continue
        taken.add(keyword := param.opts[0].removeprefix("--").replace("-", "_"))
        if value is not None:
            options[keyword] = value
    hidden = tuple(without_password(text) if is_url(text) else text for text in arguments)
    return Call(context.command.name, hidden, options), taken
