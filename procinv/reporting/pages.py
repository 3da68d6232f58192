"""The templates that turn values into a page. Every value is escaped on its way in."""

from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any

from procinv import wording
from procinv.reporting import figures

if TYPE_CHECKING:
    from jinja2 import Environment


def render_page(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def framed(page: str, title: str) -> str:
    """A page for a notebook, in a frame that keeps its style from spilling out."""
    # Without a base of its own, a link within the page would load the notebook into the frame.
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    return (
        f'<iframe title="{escape(title)}" sandbox srcdoc="{escape(page)}" '
        'style="width:100%;height:44rem;border:1px solid #ddd"></iframe>'
    )


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("procinv.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent=figures.percent,
        points=figures.points,
        signed=figures.signed,
        counted=wording.counted,
        quoted=wording.quoted,
        count="{:,}".format,
    )
    return environment
