"""Small files written on the spot, and plain views of what was read from them."""

from xml.sax.saxutils import quoteattr

from procinv.core.options.reading import ReadOptions
from procinv.reading.overview import overview
from procinv.reading.source import read_event_log, read_examples


def written(folder, content, name="log.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def log_from(folder, content, name="log.csv", like=None, **options):
    options = ReadOptions(**{"reader": "stream"} | options)
    return read_event_log(written(folder, content, name), options, like=like)


def examples_from(source, kind, like=None, **options):
    return read_examples(source, ReadOptions(kind=kind, **options), like=like)


def traces(log, field="activities"):
    return {trace["id"]: trace[field] for trace in overview(log, cases=True)["traces"]}


def described(log):
    return {item.name: (item.level, item.kind) for item in log.attributes}


def content(log):
    """All that a log holds, in a form that `==` compares."""
    return {
        "traces": overview(log, cases=True)["traces"],
        "attributes": described(log),
        "visible": {it.name: list(map(str, log.visible(it))) for it in log.attributes},
    }


def element(key, value, tag="string"):
    return f"<{tag} key={quoteattr(key)} value={quoteattr(str(value))}/>"


def event(activity, *elements):
    return f"<event>{element('concept:name', activity)}{''.join(elements)}</event>"


def trace(name, *elements):
    return f"<trace>{element('concept:name', name)}{''.join(elements)}</trace>"


def xes(*elements):
    return "<log>" + "\n".join(elements) + "</log>"
