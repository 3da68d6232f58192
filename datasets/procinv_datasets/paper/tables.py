"""Results laid out as the paper's tables, as text for a terminal or a page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from procinv.comparison.grid import with_spread
from procinv.core.wording import counted
from procinv_datasets.paper.reproduction import Reproduction, Row, Size

METHOD_LABELS = {
    "erm": "ERM",
    "irm": "IRMv1",
    "irm5": "IRM5%",
    "easp": "EASP",
    "inv-erm": "Inv-ERM",
}
_BENCHMARKS = {
    "sst2": "SST-2",
    "agnews": "AG News",
    "har": "HAR",
    "bpic2018": "BPIC 2018",
    "bpic2019": "BPIC 2019",
}

Label = Callable[[Row], str]


@dataclass(frozen=True)
class Table:
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Layout:
    """Rows of results as lines and columns. With no `column`, each is a line of its own."""

    title: str
    heading: str
    line: Label
    column: Label | None = None


def _method_label(row: Row) -> str:
    return METHOD_LABELS[row.method]


def _benchmark_label(row: Row | Size) -> str:
    return _BENCHMARKS[row.benchmark] + ("" if row.data == "original" else f" ({row.data})")


def _by_method(title: str) -> Layout:
    return Layout(title, "Method", _method_label)


def _by_prefix(title: str) -> Layout:
    return Layout(title, "Prefix length", lambda row: str(row.prefix), _method_label)


def _by_variant(title: str) -> Layout:
    return Layout(title, "Benchmark", _benchmark_label, lambda row: str(row.variant).capitalize())


LAYOUTS = {
    "sst2": _by_method("Table 3: Punctuated {}"),
    "agnews": _by_method("Table 3: Punctuated {}"),
    "har": _by_method("Table 4: Colored {}"),
    "bpic2018": _by_prefix("Figure 2a: Augmented {}"),
    "bpic2019": _by_prefix("Figure 2b: Augmented {}"),
    "segmentation": Layout(
        "Figures 1 and 3: segmentation error on {}",
        "Segmentation error",
        lambda row: f"{row.segmentation_error:.0%}",
        _method_label,
    ),
    "ablation": _by_variant("Table 5: EASP less one of its parts"),
    "absolute": _by_variant("Table 6: the masks that get the absolute value"),
    "unpredictive": _by_method("Table 7: {} with labels that the text does not predict"),
    "weak": _by_method("Table 8: {} with a weaker spurious attribute"),
    "environments": Layout(
        "Table 9: {} with more environments",
        "Environments",
        lambda row: str(row.environments),
        _method_label,
    ),
}


def tables_of(reproduction: Reproduction) -> list[Table]:
    parts = (reproduction.only(name) for name in reproduction.experiments)
    return [sizes_table(reproduction.datasets), *(results_table(part.rows) for part in parts)]


def title_of(rows: Sequence[Row]) -> str:
    """Of one experiment's rows."""
    first = rows[0]
    title = LAYOUTS[first.experiment].title.format(_benchmark_label(first))
    return f"{title}, {counted(first.seeds, 'seed')}"


def sizes_table(sizes: Sequence[Size]) -> Table:
    return Table(
        "Table 1: the data sets (the paper's figure in brackets)",
        ("Benchmark", "Training sequences", "Test sequences", "Classes", "Spurious attributes"),
        tuple(
            (
                _benchmark_label(size),
                f"{size.train_sequences:,} ({size.paper_train_sequences:,})",
                f"{size.test_sequences:,} ({size.paper_test_sequences:,})",
                f"{size.classes} ({size.paper_classes})",
                str(size.spurious_attributes),
            )
            for size in sizes
        ),
    )


def results_table(rows: Sequence[Row]) -> Table:
    """Of one experiment's rows."""
    layout, title = LAYOUTS[rows[0].experiment], title_of(rows)
    if layout.column is None:
        columns = (layout.heading, "Train", "Test", "Paper's train", "Paper's test")
        return Table(title, columns, tuple((layout.line(row), *_in_full(row)) for row in rows))
    lines: dict[str, list[str]] = {}
    for row in rows:
        lines.setdefault(layout.line(row), []).append(_test_accuracy(row))
    printed = rows[0].paper_test_accuracy is not None
    return Table(
        f"{title}: test accuracy" + " (the paper's in brackets)" * printed,
        (layout.heading, *dict.fromkeys(map(layout.column, rows))),
        tuple((name, *cells) for name, cells in lines.items()),
    )


def _in_full(row: Row) -> tuple[str, ...]:
    return (
        with_spread(row.train_accuracy, row.train_std),
        with_spread(row.test_accuracy, row.test_std),
        with_spread(row.paper_train_accuracy, row.paper_train_std),
        with_spread(row.paper_test_accuracy, row.paper_test_std),
    )


def _test_accuracy(row: Row) -> str:
    ours, theirs = with_spread(row.test_accuracy, row.test_std), row.paper_test_accuracy
    return ours if theirs is None else f"{ours} ({with_spread(theirs, None)})"
