"""Accuracies with their spread over seeds, as lines or bars."""

import textwrap
from collections.abc import Mapping, Sequence
from contextlib import suppress
from io import BytesIO

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Series = Mapping[str, Sequence[tuple[float | None, float | None]]]
"""By name, a mean and a deviation for each place on the x axis."""

# Okabe and Ito's colours, with a marker each, stay apart for colour-blind readers and in print.
_COLOURS = ("#D55E00", "#56B4E9", "#0072B2", "#009E73", "#555555", "#CC79A7")
_MARKERS = "os^Dvx"
_CHARACTERS_AN_INCH = 12


def fonts_for(text: str) -> list[str] | None:
    """Installed font families that between them can draw `text`. None if there are no such."""
    usual = font_manager.FontProperties()
    installed = sorted((font.name, font.fname) for font in font_manager.fontManager.ttflist)
    families, missing = [], set(map(ord, text))
    for family, file in [(usual.get_name(), font_manager.findfont(usual)), *installed]:
        if family.replace(" ", "").lstrip(".").startswith("LastResort"):  # a box for everything
            continue
        with suppress(OSError, RuntimeError):  # the list is cached, and a font may have gone
            if drawn := missing & font_manager.get_font(file).get_charmap().keys():
                families.append(family)
                missing -= drawn
        if not missing:
            return families
    return None


def panels(title: str, count: int = 1, width: float = 5.2) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(width * count, 3.8), layout="constrained")
    # matplotlib's own wrapping reads dollar signs as mathematics, whatever parse_math says.
    lines = textwrap.fill(title, int(_CHARACTERS_AN_INCH * width * count))
    figure.suptitle(lines, parse_math=False, fontsize="medium", fontfamily=fonts_for(title))
    axes = list(figure.subplots(1, count, sharey=True, squeeze=False)[0])
    axes[0].set_ylabel("Accuracy, %")
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(axis="y", alpha=0.3)
        panel.set_axisbelow(True)
    return figure, axes


def draw_lines(
    panel: Axes, ticks: Sequence[str], series: Series, places: Sequence[float] = ()
) -> None:
    """`places` are about 1 apart, and by default exactly. An empty series only uses up a colour."""
    at = np.array(places or range(len(ticks)))
    for index, (name, points) in enumerate(series.items()):
        if not points:
            continue
        means, deviations = 100 * np.array(points, dtype=float).T
        nudge = 0.03 * (index - (len(series) - 1) / 2)  # so that equal means stay visible
        panel.errorbar(
            at + nudge,
            means,
            np.nan_to_num(deviations),
            label=name,
            color=_COLOURS[index % len(_COLOURS)],
            marker=_MARKERS[index % len(_MARKERS)],
            markersize=4,
            capsize=2,
        )
    panel.set_xticks(at, ticks)
    panel.set_xlim(at[0] - 0.5, at[-1] + 0.5)


def draw_bars(panel: Axes, ticks: Sequence[str], series: Series) -> None:
    width = 0.8 / len(series)
    for index, (name, points) in enumerate(series.items()):
        means, deviations = 100 * np.array(points, dtype=float).T
        places = np.arange(len(ticks)) + width * (index - (len(series) - 1) / 2)
        panel.bar(places, means, width, yerr=deviations, label=name, color=_COLOURS[index])
    panel.set_xticks(range(len(ticks)), ticks, fontsize="small")


def with_legend(figure: Figure) -> Figure:
    handles, names = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, names, loc="outside lower center", ncols=len(names), frameon=False)
    return figure


def to_png(figure: Figure) -> bytes:
    picture = BytesIO()
    figure.savefig(picture, format="png", dpi=110, bbox_inches="tight")
    return picture.getvalue()
