"""The templates that turn values into a page. Every value is escaped on its way in."""

import re
from collections.abc import Mapping
from functools import cache, partial
from html import escape, unescape
from pathlib import PurePosixPath
from posixpath import relpath
from typing import TYPE_CHECKING, Any, ClassVar
from urllib.parse import quote

from procinv.core import wording
from procinv.core.examples import END
from procinv.core.notices import Notice
from procinv.reporting import figures
from procinv.reporting.documents import as_document

if TYPE_CHECKING:
    from jinja2 import Environment

# Values are escaped, so on a rendered page only tags have angle brackets.
_VERBATIM_OR_TEXT = re.compile(
    r"<(title|style|script|svg|select|textarea|bdi)\b.*?</\1(?=>)|>(?P<text>[^<]+)", re.DOTALL
)
_LINKS = re.compile("(<nav>.*</nav>)?<main>")


class Page:
    """A result that is also a document and a page. In a notebook it displays itself."""

    _template: ClassVar[str]
    _keys: ClassVar[str]
    """The attributes that make its document."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}({getattr(self, 'headline', '')})"

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`: built-in values, with None for NaN."""
        return as_document({key: getattr(self, key) for key in self._keys.split()})

    def to_html(self) -> str:
        """One page that needs no other file and no network."""
        return self._page(in_notebook=False)

    def _page(self, *, in_notebook: bool) -> str:
        return render_page(self._template, found=self)

    def _repr_html_(self) -> str:
        """In a frame, which keeps its style from spilling out."""
        # Without a base of its own, a link within the page would load the notebook into the frame.
        page = self._page(in_notebook=True).replace("<head>", '<head><base href="about:srcdoc">', 1)
        return (
            f'<iframe title="procinv {type(self).__name__}" sandbox srcdoc="{escape(page)}" '
            'style="width:100%;height:44rem;border:1px solid #ddd"></iframe>'
        )


def render_page(template: str, **values: Any) -> str:
    """The page, with each right-to-left name in it isolated."""
    return _VERBATIM_OR_TEXT.sub(_isolated, _environment().get_template(template).render(values))


def _isolated(match: re.Match[str]) -> str:
    if not match["text"] or match["text"].isascii():
        return match[0]
    text = wording.printable(unescape(match["text"]))
    pieces = [escape(piece) for piece in wording.split_at_right_to_left(text)]
    pieces[1::2] = [f"<bdi>{name}</bdi>" for name in pieces[1::2]]
    return ">" + "".join(pieces)


def linked(pages: Mapping[str, str]) -> dict[str, str]:
    """The pages, by their paths within one folder, each with links to the others."""

    def link(path: str, here: str) -> str:
        name = escape(PurePosixPath(path).stem.capitalize())
        if path == here:
            return f'<b aria-current="page">{name}</b>'
        return f'<a href="{quote(relpath(f"/{path}", f"/{here}/.."))}">{name}</a>'

    return {
        here: _LINKS.sub(f"<nav>{''.join(link(to, here) for to in pages)}</nav><main>", page)
        for here, page in pages.items()
    }


def _display_name(activity: str, names: Mapping[str, str]) -> str:
    return "the end of the case" if activity == END else names.get(activity, activity)


def _with_command(value: object) -> object:
    """A page shows a notice's fix as a command, or as flags where the command is not known."""
    from markupsafe import Markup

    if isinstance(value, Notice) and value.fix:
        shown = "{} <code>{}</code>" if value.fix.command else "{} add <kbd>{}</kbd>"
        return Markup(shown).format(value.sentence, value.fix.shell())
    return value.sentence if isinstance(value, Notice) else value


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("procinv.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_with_command,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent=figures.percent,
        points=figures.points,
        days_beside=partial(figures.beside, shown=wording.duration),
        capitalised=figures.capitalised,
        holds_numbers=figures.holds_numbers,
        counted=wording.counted,
        quoted=wording.quoted,
        duration=wording.duration,
        count="{:,}".format,
        display_name=_display_name,
    )
    return environment
