"""Fit a landmark model, and the plain rules that it must beat, on the same landmarks."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from procinv.core.log import Flags, Floats, Ints
from procinv.learning.features.encoder import Features
from procinv.learning.features.flat import FlatLayout, Table
from procinv.learning.landmarking.hazards import (
    ACTIVITY,
    AGE,
    IDLE,
    BinRates,
    HazardModel,
    with_clock,
)
from procinv.learning.landmarking.sampling import LandmarkRows
from procinv.learning.learners.boosting.library import lightgbm, packed

_GROUPS = 10
_RECENT_DAYS = 28
_PRIOR_CASES = 3
"""A group's rate leans on that of all groups as on this many cases."""
_DROPOUT = 0.03
_ROUNDS, _TOTAL_RATE = 80, 9.0
"""With less effort there are fewer trees, whose learning rates add up to the same."""
_PATIENCE, _CHECKED_SHARE = 8, 0.25
_PARAMETERS = {
    "objective": "binary",
    "num_leaves": 16,
    "lambda_l2": 10.0,
    "cat_smooth": 100.0,
    "cat_l2": 100.0,
    "feature_fraction": 0.7,
    "extra_trees": True,
    "max_bin": 63,
    "force_col_wise": True,
    "num_threads": 1,
    "verbosity": -1,
}


def fit_hazards(
    rows: LandmarkRows,
    answers: Floats | None,
    features: Features,
    layout: FlatLayout,
    rng: np.random.Generator,
    effort: float,
) -> tuple[HazardModel, dict[str, HazardModel]]:
    """The trees, and the plain rules by name. `answers` are 1, 0 or NaN for each event."""
    log, (events, row_of) = features.log, np.unique(rows.events, return_inverse=True)
    flat = layout.with_dropout(features, events, _DROPOUT, rng)[row_of]
    span = rows.edges[rows.bins], rows.edges[rows.bins + 1]
    table = with_clock(flat, log, rows.events, rows.idle_days, *span)
    cases = log.case_of_event[rows.events]
    questions = [_Question(rows, cases, np.arange(len(cases)), rows.settled)]
    if answers is not None:
        told = np.flatnonzero(rows.settled & ~np.isnan(answers[rows.events]))
        questions.append(_Question(rows, cases[told], told, answers[rows.events[told]] > 0))

    def rule(column: int, cuts: Floats, since_days: float = np.inf) -> HazardModel:
        groups = np.searchsorted(cuts, table[:, column])
        tables = (each.logits(groups, len(cuts) + 1, since_days) for each in questions)
        return HazardModel(rows.edges, tuple(map(BinRates, tables)), column, cuts)

    def tenths(column: int) -> Floats:
        return np.unique(np.quantile(table[:, column], np.arange(1, _GROUPS) / _GROUPS))

    rules = {
        # An activity that is new, and so NaN, falls into the last group.
        "last activity": rule(ACTIVITY, np.arange(features.activities.max() + 1) + 0.5),
        "age": rule(AGE, tenths(AGE)),
        "idle time": rule(IDLE, tenths(IDLE)),
        "recent rate": rule(ACTIVITY, np.empty(0), _RECENT_DAYS),
    }
    # The trees correct one rule, and only as far as other cases bear them out.
    first, rounds, boosted = rules["last activity"], round(_ROUNDS * effort), []
    cells = np.searchsorted(first.cuts, table[:, ACTIVITY]), rows.bins
    for question, prior in zip(questions, first.rates, strict=True):
        trees = question.trees(table, prior.logits[cells], layout.categorical, rng, rounds)
        boosted.append(replace(prior, trees=trees))
    return replace(first, rates=tuple(boosted)), rules


@dataclass(frozen=True, eq=False)
class _Question:
    """A yes or no for the `asked` of all `rows`, which are of these `cases`."""

    rows: LandmarkRows
    cases: Ints
    asked: Ints
    yes: Flags

    def logits(self, groups: Ints, count: int, since_days: float = np.inf) -> Floats:
        """Of the rate in each of `count` groups, by bin."""
        bins, size, yes = self.rows.bins[self.asked], len(self.rows.edges) - 1, self.yes
        cells = groups[self.asked] * size + bins
        recent = self.rows.days_ago[self.asked] < since_days
        # Many rows tell of one case, and are not so many pieces of evidence.
        repeats = (len(bins) + 1) / (len(np.unique(self.cases * size + bins)) + 1)
        overall = (yes.sum() + 0.5) / (len(yes) + 1)
        by_bin = (np.bincount(bins, yes, size) + overall) / (np.bincount(bins, None, size) + 1)
        came, put = (
            np.bincount(cells, each, count * size).reshape(count, size) / repeats
            for each in (yes & recent, recent)
        )
        rates = (came + _PRIOR_CASES * by_bin) / (put + _PRIOR_CASES)
        return np.asarray(np.log(rates / (1 - rates)))

    def trees(
        self,
        table: Table,
        prior: Floats,
        categorical: list[int],
        rng: np.random.Generator,
        rounds: int,
    ) -> NDArray[np.uint8] | None:
        """A packed booster that adds to the `prior` logits, which are for all rows."""
        if self.yes.all() or not self.yes.any():
            return None
        per_case = len(self.cases) / len(np.unique(self.cases))
        parameters: dict[str, Any] = _PARAMETERS | {
            "learning_rate": _TOTAL_RATE / rounds,
            "min_data_in_leaf": round(max(20, 4 * per_case)),
            "min_data_per_group": round(max(50, 10 * per_case)),
            "seed": int(rng.integers(2**31)),
        }
        whole = lightgbm.Dataset(
            table[self.asked],
            self.yes,
            init_score=prior[self.asked],
            categorical_feature=categorical,
            params=parameters,
        )
        checked = (rng.random(self.cases.max() + 1) < _CHECKED_SHARE)[self.cases]
        if checked.any() and not checked.all():
            parts = [whole.subset(np.flatnonzero(part).tolist()) for part in (~checked, checked)]
            stopping = lightgbm.early_stopping(_PATIENCE, verbose=False)
            trial = lightgbm.train(parameters, parts[0], rounds, parts[1:], callbacks=[stopping])
            rounds = trial.best_iteration
        return packed(lightgbm.train(parameters, whole, rounds))
