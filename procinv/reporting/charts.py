"""Where each mark of a chart goes, in percent of its box, so that it fits any screen.

The templates draw the marks as SVG.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from procinv.learning.evaluation.scores import Evaluation
from procinv.reporting.figures import signed
from procinv.reporting.rows import AttributeRow
from procinv.runs.record import Masks

_MOST_TICKS = 6
_MOST_POINTS = 60
_NAMED_MASKS = 5
_FEWEST_EXAMPLES = 20

Point = tuple[float, float]


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    def __call__(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 1)


@dataclass(frozen=True)
class Axis:
    label: Callable[[float], str]
    least_step: float
    includes: tuple[float, ...] = ()


COUNTS = Axis("{:,.0f}".format, 1, (0,))
SHARES = Axis("{:.0%}".format, 0.1)
_MASKS = Axis(lambda mask: signed(mask, 0), 1)


@dataclass(frozen=True)
class Line:
    label: str
    style: str
    points: Sequence[Point]
    dots: bool = False


@dataclass(frozen=True)
class LineChart:
    lines: tuple[Line, ...]
    x_ticks: dict[float, str]
    y_ticks: dict[float, str]


def prefix_chart(evaluation: Evaluation) -> LineChart | None:
    """Accuracy by the number of events seen, as far as enough cases reach."""
    most = max((score.examples for score in evaluation.by_prefix_length), default=0)
    needed = min(_FEWEST_EXAMPLES, most / 2)
    scores = [score for score in evaluation.by_prefix_length if score.examples >= needed]
    if len(scores) < 2:
        return None
    model = [(score.prefix_length, score.accuracy) for score in scores]
    ngram = [(score.prefix_length, score.ngram) for score in scores if score.ngram is not None]
    lines = [Line("Model", "model", model, dots=len(scores) <= 30)]
    return line_chart([*lines, Line("N-gram", "baseline", ngram)], COUNTS, SHARES)


def calibration_chart(evaluation: Evaluation) -> LineChart | None:
    """How often the model was right, against how sure it was."""
    needed = min(_FEWEST_EXAMPLES, evaluation.examples / 10)
    bins = [(b.confidence, b.accuracy) for b in evaluation.calibration if b.examples >= needed]
    if not bins:
        return None
    lines = [Line("Model", "model", bins, dots=True), Line("Ideal", "baseline", [(0, 0), (1, 1)])]
    return line_chart(lines, SHARES, SHARES)


def mask_chart(masks: Masks | None, rows: Sequence[AttributeRow]) -> LineChart | None:
    """The learned masks over training. Only the lowest few are named, to keep it readable."""
    if masks is None or not masks.learned or len(masks.steps) < 2:
        return None
    last = len(masks.steps) - 1
    shown = sorted({round(last * place / _MOST_POINTS) for place in range(_MOST_POINTS + 1)})

    def line(label: str, style: str, history: Sequence[float]) -> Line:
        return Line(label, style, [(masks.steps[index], history[index]) for index in shown])

    names = [row.name for row in rows if row.name in masks.history]
    lines = [
        line(name, f"series-{place}", masks.history[name])
        if place < _NAMED_MASKS
        else line("Other attributes", "other", masks.history[name])
        for place, name in enumerate(names)
    ]
    lines.insert(0, line("The sequence", "baseline", masks.sequence_history))
    return line_chart(lines, COUNTS, _MASKS)


def band(
    label: str, style: str, xs: Iterable[float], lows: Iterable[float], highs: Iterable[float]
) -> Line:
    """The shaded area of an interval."""
    rows = list(zip(xs, lows, highs, strict=True))
    outline = [(x, low) for x, low, _ in rows] + [(x, high) for x, _, high in reversed(rows)]
    return Line(label, f"{style} band", outline)


def line_chart(
    lines: Sequence[Line], x_axis: Axis | Mapping[float, str], y_axis: Axis
) -> LineChart:
    """`x_axis` may be the ticks themselves, such as dates. They must then enclose the lines."""
    if isinstance(x_axis, Axis):
        xs = _ticks((x for line in lines for x, _ in line.points), x_axis.least_step)
        x_axis = {x: x_axis.label(x) for x in xs}
    heights = [y for line in lines for _, y in line.points]
    ys = _ticks([*heights, *y_axis.includes], y_axis.least_step)
    across, down = Scale(min(x_axis), max(x_axis)), Scale(ys[-1], ys[0])
    placed = tuple(
        replace(line, points=[(across(x), down(y)) for x, y in line.points])
        for line in lines
        if line.points
    )
    x_ticks = {across(x): label for x, label in x_axis.items()}
    return LineChart(placed, x_ticks, {down(y): y_axis.label(y) for y in ys})


def _ticks(values: Iterable[float], least_step: float) -> list[float]:
    """Round values, evenly spaced, that enclose `values`."""
    ordered = sorted(values)
    wanted = max((ordered[-1] - ordered[0]) / _MOST_TICKS, least_step)
    power = 10 ** math.floor(math.log10(wanted))
    step = next(size * power for size in (1, 2, 5, 10) if size * power >= wanted)
    first, last = math.floor(ordered[0] / step), math.ceil(ordered[-1] / step)
    if first == last:
        first, last = (first - 1, last) if first else (0, 1)
    return [index * step for index in range(first, last + 1)]
