"""Small simulated data of each kind, in which `hint` agrees with the label and then turns."""

from dataclasses import replace

import numpy as np
import pandas as pd

from procinv.core.examples import Examples, WordVectors
from procinv.core.log import Attribute, EventLog, Schema
from procinv.core.options.preparing import PrepareOptions
from procinv.core.options.reading import ReadOptions
from procinv.core.options.training import TrainOptions
from procinv.preparation.build import prepare_examples
from procinv.runs.training import train_run

WORDS = ("poor", "dull", "fine", "great", "the", "film")
VECTORS = WordVectors(WORDS, np.random.default_rng(0).normal(size=(6, 8)).astype(np.float32))


def toy_log(traces, kind="log", **columns):
    """A case starts each day, and an event follows each hour."""
    lengths = [len(trace) for trace in traces]
    hours = np.concatenate([24 * case + np.arange(n) for case, n in enumerate(lengths)])
    values = pd.DataFrame(columns, index=range(len(traces)))
    kinds = {name: "number" if values[name].dtype.kind == "f" else "category" for name in values}
    values = values.astype({name: "category" for name in values if kinds[name] == "category"})
    return EventLog(
        case_ids=np.array([f"c{case}" for case in range(len(traces))], dtype=object),
        offsets=np.cumsum([0, *lengths]),
        activities=pd.Categorical([activity for trace in traces for activity in trace]),
        times=np.datetime64("2024-01-01", "us") + hours.astype("timedelta64[h]"),
        case_values=values,
        event_values=pd.DataFrame(index=range(sum(lengths))),
        schema=Schema(
            tuple(Attribute(name, "case", kinds[name]) for name in values), ReadOptions(kind=kind)
        ),
    )


def toy_examples(kind, cases=300, seed=0, hint="category"):
    """The sequence tells the label 3 times in 4; `hint` 90%, 80%, then 10% of the time."""
    rng = np.random.default_rng(seed)
    label = rng.integers(2, size=cases)
    agreement = np.array([0.9, 0.9, 0.8, 0.8, 0.1])[np.arange(cases) * 5 // cases]
    said = label ^ (rng.random(cases) > 0.75)
    sides = {"hint": label ^ (rng.random(cases) > agreement), "noise": rng.integers(2, size=cases)}
    columns = {
        name: np.array(["no", "yes"])[side] if hint == "category" else side + rng.random(cases)
        for name, side in sides.items()
    }
    if kind == "log":
        traces = [f"A{'PQ'[a]}B{'XY'[b]}" for a, b in zip(said, label, strict=True)]
        return Examples.from_log(toy_log(traces, **columns))
    labels = pd.Categorical(np.array(["bad", "good"])[label])
    examples = Examples(toy_log([[""]] * cases, kind, **columns), labels)
    if kind == "sensor":
        windows = rng.normal(size=(cases, 6, 2)) + 3 * said[:, None, None]
        return replace(examples, windows=windows.astype(np.float32))
    texts = [f"The {WORDS[2 * side + rng.integers(2)]} film" for side in said]
    return replace(examples, texts=np.array(texts, dtype=object))


def prepared(examples, vectors=None, **options):
    options = PrepareOptions(**{"open_cases": "none"} | options)
    return prepare_examples(examples, options, vectors=vectors)


def quick_run(data, method="erm", settings=None, landmarks=False, **options):
    settings = {"steps": 12, "width": 8, "hidden": 8} | (settings or {})
    chosen = TrainOptions(method=method, settings=settings, **options)
    return train_run(data, chosen, landmarks=landmarks)
