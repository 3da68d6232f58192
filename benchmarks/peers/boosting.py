"""LightGBM on the last five activities, activity counts, times, the date and all attributes."""

import lightgbm
import numpy as np
import pandas as pd

from procinv.core.log import EventLog, Flags, Floats, Ints
from procinv.learning.features.columns import CALENDAR, attribute_column, sequence_columns
from procinv.preparation.prepared import Part, Prepared

# Nothing is sampled, so the result does not depend on a seed. The ridge keeps the leaves of rare
# classes from blowing up.
SETTINGS = {
    "objective": "multiclass",
    "learning_rate": 0.1,
    "lambda_l2": 1.0,
    "max_bin": 63,
    "force_col_wise": True,
    "num_threads": 1,
    "verbosity": -1,
}
MOST_ROUNDS = 300
PATIENCE = 10


def features(log: EventLog, dated: bool = True) -> pd.DataFrame:
    """A row per event. An event attribute keeps its last recorded value."""
    cases, codes = log.case_of_event, log.activities.codes
    sequence = sequence_columns(log, times=True)
    columns = [column.values for name, column in sequence.items() if dated or name != CALENDAR]
    for back in range(1, 5):
        earlier = np.where(log.positions >= back, np.roll(codes, back), -1)
        columns.append(pd.Categorical.from_codes(earlier, dtype=log.activities.dtype))
    counts = pd.get_dummies(log.activities, dtype=np.int16).groupby(cases).cumsum()
    columns += [log.positions, *(counts[name] for name in counts)]
    for attribute in log.attributes:
        column = attribute_column(log, attribute, relative_dates=True)
        values = pd.Series(column.values[cases] if column.per_case else column.values)
        columns.append(values.groupby(cases).ffill())
    return pd.DataFrame({f"f{index}": column for index, column in enumerate(columns)})


def probabilities(table: pd.DataFrame, labels: Ints, parts: Ints) -> Floats:
    size = labels.max() + 1
    objective = {"num_class": size} if size > 2 else {"objective": "binary"}
    return forecasts(table, labels, parts, objective)


def forecasts(table: pd.DataFrame, labels: Ints | Floats, parts: Ints, objective: dict) -> Floats:
    """For the held-out rows. It stops early on the validation rows, then fits that many rounds
    with them included."""
    settings = SETTINGS | objective

    def rows(*wanted: Part, reference: lightgbm.Dataset | None = None) -> lightgbm.Dataset:
        chosen = np.isin(parts, wanted)
        return lightgbm.Dataset(table[chosen], labels[chosen], reference=reference)

    training = rows(Part.TRAIN)
    rounds = lightgbm.train(
        settings,
        training,
        MOST_ROUNDS,
        valid_sets=[rows(Part.VALIDATION, reference=training)],
        callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False)],
    ).best_iteration
    model = lightgbm.train(settings, rows(Part.TRAIN, Part.VALIDATION), rounds)
    return model.predict(table[parts == Part.TEST], num_threads=1)


def held_out_hits(prepared: Prepared) -> Flags:
    log, labels = prepared.examples.log, prepared.examples.labels.codes
    parts = prepared.parts[log.case_of_event]
    return probabilities(features(log), labels, parts).argmax(axis=1) == labels[parts == Part.TEST]
