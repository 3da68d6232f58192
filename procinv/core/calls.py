"""A call of procinv as a value, which can be spelled for a shell or for Python."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from procinv.core.options.preparing import PrepareOptions


@dataclass(frozen=True)
class Call:
    """`options` are by keyword. Without a `command` they change the call that is being made.

    Examples
    --------
    >>> call = Call("train", options={"like": "first", "keep": ["due date"], "refit": True})
    >>> print(call.shell())
    procinv train --like first --keep 'due date' --refit
    >>> print(call.python())
    procinv.train(like='first', keep=['due date'], refit=True)
    """

    command: str | None = None
    arguments: tuple[str, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)

    def changed(self, options: Mapping[str, Any]) -> "Call":
        """With these options. None takes one away, and a repeatable one keeps its other values."""
        merged = dict(self.options)
        for name, value in options.items():
            if isinstance(merged.get(name), list):
                value = list(dict.fromkeys([*merged[name], *_texts(value)]))
            merged[name] = value
        kept = {name: merged[name] for name in merged if options.get(name, True) is not None}
        return Call(self.command, self.arguments, kept)

    def shell(self) -> str:
        files = [f"./{text}" if text.startswith("-") else text for text in self.arguments]
        words = ["procinv", self.command, *files] if self.command else []
        for name, value in self.options.items():
            flag = "--set" if name == "settings" else f"--{name.replace('_', '-')}"
            words += [flag] * (value is True)
            words += [word for text in _texts(value) for word in (flag, text)]
        return shlex.join(words)

    def python(self) -> str:
        """A command that takes a run is a method of that run."""
        options, owner = dict(self.options), "procinv"
        if "run" in options:
            where = f", dir={options.pop('dir')!r}" if "dir" in options else ""
            owner = f"procinv.load_run({options.pop('run')!r}{where})"
        given = [*map(repr, self.arguments), *(f"{key}={options[key]!r}" for key in options)]
        return f"{owner}.{self.command}({', '.join(given)})" if self.command else ", ".join(given)


def prepares(fix: Call) -> bool:
    """Whether `prepare` can apply the fix to the workspace's data, with no file to read."""
    return fix.command in (None, "prepare") and fix.options.keys() <= vars(PrepareOptions()).keys()


def _texts(value: Any) -> list[str]:
    """What follows an option's flag, once for each time that the flag is given."""
    if isinstance(value, Mapping):
        return [
            f"{key}={text}"
            for key, item in value.items()
            for text in ([str(item).lower()] if isinstance(item, bool) else _texts(item))
        ]
    if isinstance(value, list | tuple):
        return list(map(str, value))
    return [] if value is None or isinstance(value, bool) else [str(value)]
