"""The cases that start after a date, and whether a model of those alone would be better."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.log import EventLog, Flags
from procinv.core.options.training import TrainOptions
from procinv.learning.evaluation.baselines import Ngram
from procinv.learning.evaluation.scoring import Scorer, clustered_margin, scorable
from procinv.learning.learners.predictor import Predictor
from procinv.preparation.prepared import Part, Prepared
from procinv.runs.record import RecentFit

_FEWEST_CASES = 150
_FEWEST_LEFT_OUT = 0.2
"""The share of the training cases that must lie before a change for it to be worth a trial."""
_PROMISING = 0.01
_WORTHWHILE = 0.005


def started_since(log: EventLog, since: str) -> Flags:
    """Per case: whether it starts at or after a time in ISO 8601; in the log's zone if that has no
    offset."""
    moment = pd.to_datetime(since, format="ISO8601", errors="coerce")
    if pd.isna(moment):
        raise ProcinvError(f"--since is '{since}'. Give a date such as 2024-03-01.")
    if log.start_times is None:
        raise ProcinvError(f"{log.source} has no times. Leave out --since.")
    if moment.tz is None:
        zone = log.schema.options.timezone or "UTC"
        moment = moment.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")
    recent = np.asarray(log.start_times >= moment.to_datetime64())
    if not recent.any():
        raise ProcinvError(f"No case starts on or after {since}. Give --since an earlier date.")
    return recent


def try_recent_cases(
    prepared: Prepared,
    options: TrainOptions,
    validated: Predictor,
    fit_since: Callable[[str], Predictor | None],
) -> RecentFit | None:
    """The latest change that leaves enough training cases, if a model of those beats `validated`
    on the validation cases. `fit_since` gives that model, before it has seen them."""
    from procinv.auditing.drift.changes import find_changes  # late: plain training needs no SciPy

    seen, training = prepared.select(Part.TRAIN, Part.VALIDATION), prepared.select(Part.TRAIN)
    if training.log.start_times is None:
        return None
    for change in reversed(find_changes(seen.log, seen.open_cases)):
        assert change.moment is not None
        day = change.moment.astype("datetime64[D]")
        later = training.log.start_times >= day
        if later.sum() >= _FEWEST_CASES and later.mean() <= 1 - _FEWEST_LEFT_OUT:
            break
    else:
        return None
    checked = prepared.select(Part.VALIDATION)
    wanted = scorable(checked, options)
    if not training.labelled[later[training.log.case_of_event]].any():
        return None
    # Training again is dear, and a model that reads the date gains less than an n-gram does.
    before, after = (
        _ngram_accuracy(each, checked, wanted)
        for each in (training, training.take(np.flatnonzero(later)))
    )
    if after - before < _PROMISING or (recent := fit_since(str(day))) is None:
        return None
    old, new = (Scorer(each, checked, options) for each in (validated, recent))
    gains = new.results().right.astype(float) - old.results().right
    margin = clustered_margin(gains, old.clusters)
    helps = gains.mean() > max(margin, _WORTHWHILE)
    return RecentFit(str(day), change.summary, float(gains.mean())) if helps else None


def _ngram_accuracy(training: Examples, checked: Examples, wanted: Flags) -> float:
    ngram = Ngram.fit(training, tuple(checked.labels.categories), training.labelled)
    return float(np.mean((ngram.predict(checked.log) == checked.labels.codes)[wanted]))
