"""Writes docs/api.md from the docstrings of the public names: `python docs/make_api.py`."""

import inspect
import re
from pathlib import Path

import procinv

PAGE = Path(__file__).with_name("api.md")
_OPENING = """# API reference

Made from the docstrings by `python docs/make_api.py`. [The guide](guides/python.md) says how
flags become keywords, and [Conventions](commands.md#json) has the keys of the results.
"""
_SECTION = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
_ENTRY = re.compile(r"^(\S.*)\n?((?:^ +.*\n?|^\n)*)", re.MULTILINE)
_EXAMPLE = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)
_LISTS = ("Parameters", "Attributes", "Returns", "Yields", "Raises")


def public_objects():
    """By their dotted names: all of `procinv.__all__`, each class followed by its own methods."""
    found = {}
    for name in sorted(procinv.__all__, key=lambda name: (name[0].isupper(), name)):
        found[name] = item = getattr(procinv, name)
        if inspect.isclass(item):
            found |= {
                f"{name}.{member}": method
                for member, method in vars(item).items()
                if inspect.isfunction(method)
                and not member.startswith("_")
                and method.__module__.startswith("procinv")
            }
    return found


def parameters(item):
    if inspect.isclass(item) and issubclass(item, Exception):
        return []
    return [it for it in inspect.signature(item).parameters.values() if it.name != "self"]


def sections(item):
    """A numpydoc docstring by the titles of its parts. The opening has the title ''."""
    parts = ["", *_SECTION.split(inspect.getdoc(item) or "")]
    return dict(zip(parts[::2], map(str.strip, parts[1::2]), strict=True))


def _signature(item):
    plain = inspect.Signature([it.replace(annotation=it.empty) for it in parameters(item)])
    return re.sub(r"<function (\w+) at \w+>", r"\1", str(plain))


def _entry(match):
    name, _, kind = match[1].partition(" : ")
    meaning = " ".join(match[2].split())
    return f"- `{name}`" + f" ({kind})" * bool(kind) + f": {meaning}" * bool(meaning) + "\n"


def _described(name, item):
    yield f"{'###' if '.' in name else '##'} `{name}`"
    yield f"```python\n{name}{_signature(item)}\n```"
    for title, text in sections(item).items():
        if title:
            yield f"**{title}**"
        if title in _LISTS:
            yield _ENTRY.sub(_entry, text).strip()
        else:
            yield _EXAMPLE.sub(r"```pycon\n\g<0>\n```", text)


def page():
    blocks = (block for entry in public_objects().items() for block in _described(*entry))
    return "\n\n".join([_OPENING.strip(), *blocks]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
