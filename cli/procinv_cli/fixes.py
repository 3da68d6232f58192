"""A notice's fix as a whole command, which keeps the options that the user gave."""

import click

from procinv.core.calls import Call, prepares
from procinv.core.options.reading import ReadOptions
from procinv.core.sources import is_url, without_password


def command_for(fix: Call) -> str:
    """The user's own call with the fix, where its command takes those options."""
    context = click.get_current_context(silent=True)
    if context is None or "arguments" not in context.meta:
        return fix.shell()
    call, taken = _call_of(context)
    where = {"dir": call.options["dir"]} if "dir" in call.options else {}
    if fix.command is not None:
        return Call(fix.command, fix.arguments, fix.options | where).shell()
    reads = fix.options.keys() & vars(ReadOptions()).keys()
    if taken.issuperset(fix.options) and (call.arguments or not reads):
        # The run of this name exists by now, and is not to be replaced unasked.
        unnamed = {"name": None} if "overwrite" in taken - call.options.keys() else {}
        return call.changed(fix.options | unnamed).shell()
    if prepares(fix):
        return Call("prepare", options=fix.options | where).shell()
    return f"add {fix.shell()} where the log is read"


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
