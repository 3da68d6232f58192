"""A run's answers as a table, and the attributes that moved them."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.learning.features.encoder import Features
from procinv.learning.learners.predictor import Predictor
from procinv.learning.targets.base import DIGITS, Forecast, Target
from procinv.learning.targets.choosing import agreeing
from procinv.learning.targets.next_activity import NextActivity
from procinv.reading.values.cells import text_of
from procinv.runs.trained import TrainedRun

_EXPLAINED = 3
_LEAST_EFFECT = 0.001


def predict_table(
    run: TrainedRun,
    examples: Examples,
    *,
    every_prefix: bool = False,
    top: int = 1,
    open_only: bool = False,
    explain: bool = False,
    skip: Collection[str] = (),
) -> pd.DataFrame:
    """A row per case, or per event, that predicts what follows the events seen, less the
    targets in `skip`."""
    if top < 1:
        raise ProcinvError("--top counts predictions, so it must be 1 or more.")
    log, predictor = examples.log, run.predictor
    wanted = np.full(log.event_count, every_prefix)
    wanted[log.offsets[1:] - 1] = True
    if open_only:
        wanted &= examples.open_cases[log.case_of_event]
    features, tables = predictor.features(examples), []
    for events in predictor.pieces(np.flatnonzero(wanted)):
        forecast = predictor.forecast(features, events)
        columns = _next_activity_columns(forecast, top)
        if explain:
            columns |= _explanations(predictor, features, predictor.main.target, forecast)
        if every_prefix:
            columns["actual"] = np.asarray(examples.labels[events], dtype=object)
        for name in (name for name in predictor.further_targets if name not in skip):
            target = predictor.targets[name].target
            own = predictor.forecast(features, events, name, next_activity=forecast)
            columns |= target.columns(own)
            if explain and target.explained:
                reasons = _explanations(predictor, features, target, own)
                columns |= {f"{target.explained}_{key}": reasons[key] for key in reasons}
        if run.record.reconciled:
            columns = agreeing((fitted.target for fitted in predictor.targets.values()), columns)
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True) if len(tables) > 1 else tables[0]


def _next_activity_columns(forecast: Forecast, top: int) -> dict[str, Any]:
    log, events, ranked = forecast.log, forecast.events, NextActivity(top).columns(forecast)
    times = [None] * len(events) if log.times is None else log.times[events]
    return {
        "case": log.case_ids[log.case_of_event[events]],
        "position": log.positions[events] + 1,
        "prediction": ranked.pop("prediction"),
        "probability": ranked.pop("probability"),
        "last_activity": np.asarray(log.activities[events], dtype=object),
        "last_time": pd.DatetimeIndex(times, tz="UTC").as_unit("us"),
        **ranked,
    }


def _explanations(
    predictor: Predictor, features: Features, target: Target, forecast: Forecast
) -> dict[str, Any]:
    """An attribute's effect is the forecast, less the forecast with that attribute hidden."""
    log, events, name = features.log, forecast.events, target.name
    predicted = np.arange(len(events)), forecast.probabilities.argmax(axis=1)

    def number(of: Forecast) -> Any:
        if target.explained:
            return target.columns(of)[target.explained]
        return of.probabilities[predicted]

    read = [item for item in log.attributes if item.name in predictor.relies_on(name)]
    effects, shown = np.zeros((len(events), len(read) + _EXPLAINED)), number(forecast)
    for column, attribute in enumerate(read):
        hidden = predictor.forecast(
            features, events, name, [attribute.name], forecast.next_activity
        )
        effects[:, column] = shown - number(hidden)
    columns: dict[str, Any] = {}
    strongest = np.argsort(-np.abs(effects), axis=1, kind="stable")
    for place in range(_EXPLAINED):
        effect = effects[np.arange(len(effects)), strongest[:, place]]
        named = np.abs(effect) >= _LEAST_EFFECT
        names, values = np.full((2, len(effect)), None, dtype=object)
        for column in np.unique(strongest[named, place]):
            rows = np.flatnonzero(named & (strongest[:, place] == column))
            names[rows] = read[column].name
            latest = log.visible(read[column]).groupby(log.case_of_event).ffill()
            values[rows] = [text_of(value) for value in latest.iloc[events[rows]]]
        columns[f"attribute_{place + 1}"] = names
        columns[f"value_{place + 1}"] = values
        columns[f"effect_{place + 1}"] = np.where(named, effect.round(DIGITS), np.nan)
    return columns
