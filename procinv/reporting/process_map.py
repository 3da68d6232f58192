"""The process map at each level of detail: what it shows, and where Graphviz puts that.

Graphviz is given only numbered boxes, so it needs no fonts and never sees a user's text.
"""

import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.log import EventLog, Flags
from procinv.exploring.steps import steps_of

_LEVELS = ((8, 10), (16, 24), (30, 55), (60, 100))
"""Activities and arrows. More arrows are drawn where an activity would lack a way in or out."""
_BOX_WIDTH, _LINE_HEIGHT, _LINE_LETTERS, _MOST_LINES = 200, 17, 23, 4
_LABEL = '<<table border="0" fixedsize="true" width="70" height="28"><tr><td></td></tr></table>>'
_COSTLY = 0.1
"""An arrow that holds this share of all time is marked."""
_TIME_WEIGHT = 4
"""An activity next to a quarter of all time matters as much as one that every case has."""
_POINTS_PER_INCH = 72


@dataclass(frozen=True)
class ProcessMap:
    width: float
    height: float
    boxes: list[dict[str, Any]]
    arrows: list[dict[str, Any]]


def process_maps(
    log: EventLog, open_cases: Flags, name: Callable[[str], str]
) -> Iterator[ProcessMap]:
    """From the plainest to the fullest. An arrow passes over the activities that are left out."""
    cases = pd.Series(log.case_of_event).groupby(np.asarray(log.activities)).nunique()
    waiting = pd.Series(log.activities[log.offsets[1:][open_cases] - 1]).value_counts()
    boxes = pd.DataFrame({"cases": cases, "open": waiting.reindex(cases.index)})
    steps = steps_of(log, open_cases).melt("total_days", ["from", "to"])
    time = steps.groupby("value")["total_days"].sum() * 2 / steps["total_days"].sum()
    importance = cases / log.case_count + _TIME_WEIGHT * time.reindex(cases.index).fillna(0)
    boxes = boxes.loc[importance.sort_values(ascending=False, kind="stable").index]
    drawn = (0, 0)
    for most_boxes, most_arrows in _LEVELS:
        shown = boxes[:most_boxes]
        if len(shown) > drawn[0]:
            kept = np.asarray(log.activities.isin(shown.index))
            remaining = log.in_any(kept)
            arrows = _arrows(log.only(kept), open_cases[remaining], shown.index)
        chosen = _chosen(arrows, len(shown), most_arrows)
        if drawn != (drawn := (len(shown), len(chosen))):
            yield _laid_out(shown.rename(name), chosen)


def _arrows(log: EventLog, open_cases: Flags, names: "pd.Index[str]") -> pd.DataFrame:
    """The commonest first. After the activities' numbers come those of the start and the end."""
    steps = steps_of(log, open_cases)
    steps = steps.assign(
        source=names.get_indexer(pd.Index(steps["from"])),
        target=names.get_indexer(pd.Index(steps["to"])),
        costly=steps["total_days"] > _COSTLY * steps["total_days"].sum(),
    )
    numbers = names.get_indexer(log.activities.categories)[log.activities.codes]
    firsts, lasts = numbers[log.offsets[:-1]], numbers[log.offsets[1:][~open_cases] - 1]
    outer = [
        pd.DataFrame(ends).value_counts().reset_index().assign(costly=False, median_days=np.nan)
        for ends in (
            {"source": len(names), "target": firsts},
            {"source": lasts, "target": len(names) + 1},
        )
    ]
    arrows = pd.concat([*outer, steps])
    return arrows.sort_values("count", ascending=False, kind="stable", ignore_index=True)


def _chosen(arrows: pd.DataFrame, start: int, most: int) -> pd.DataFrame:
    """The commonest and the costly ones, and the commonest ways from the start and to the end."""
    chosen = (np.arange(len(arrows)) < most) | arrows["costly"].to_numpy(bool)
    sources, targets = arrows["source"].to_numpy(int), arrows["target"].to_numpy(int)
    for root, near, far in ((start, sources, targets), (start + 1, targets, sources)):
        reached = np.arange(start + 2) == root
        while len(onward := np.flatnonzero(reached[near] & ~reached[far])):
            arrow = onward[chosen[onward].argmax()]
            chosen[arrow] = reached[far[arrow]] = True
    return arrows.iloc[np.flatnonzero(chosen)]


def _laid_out(shown: pd.DataFrame, chosen: pd.DataFrame) -> ProcessMap:
    from pygraphviz import AGraph

    graph = AGraph(directed=True, ranksep=0.22, nodesep=0.2)
    boxes = shown.reset_index(names="name").assign(width=_BOX_WIDTH).to_dict("records")
    for box in boxes:
        lines = np.clip(len(textwrap.wrap(box["name"], _LINE_LETTERS)), 1, _MOST_LINES)
        box["height"] = (lines + 1) * _LINE_HEIGHT + 10
    ends = ["Start", "End"][: 1 + (chosen["target"] > len(shown)).any()]
    boxes += [{"name": name, "cases": 0, "width": 64, "height": 26} for name in ends]
    for number, box in enumerate(boxes):
        size = {side: box[side] / _POINTS_PER_INCH for side in ("width", "height")}
        graph.add_node(number, label="", shape="box", fixedsize=True, **size)
    arrows, commonest = chosen.to_dict("records"), chosen["count"].max()
    for arrow in arrows:
        arrow["weight"] = np.sqrt(arrow["count"] / commonest)
        weight = 1 + round(20 * arrow["weight"] ** 2)
        graph.add_edge(arrow["source"], arrow["target"], label=_LABEL, weight=weight)
    graph.add_subgraph([len(shown)], rank="source")
    graph.add_subgraph(range(len(shown) + 1, len(boxes)), rank="sink")
    graph.layout("dot")
    _, _, width, height = map(float, graph.graph_attr["bb"].split(","))

    def point(text: str) -> tuple[float, float]:
        x, y = map(float, text.split(",")[-2:])
        return round(x, 1), round(height - y, 1)

    for number, box in enumerate(boxes):
        box["x"], box["y"] = point(graph.get_node(number).attr["pos"])
    for arrow in arrows:
        edge = graph.get_edge(arrow["source"], arrow["target"]).attr
        _tip, *arrow["curve"] = map(point, edge["pos"].split())
        arrow["x"], arrow["y"] = point(edge["lp"])
    return ProcessMap(width, height, boxes, arrows)  # type: ignore[arg-type]
