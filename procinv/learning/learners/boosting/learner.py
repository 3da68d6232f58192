"""Train a booster for each question, only where the last activity leaves its answer in doubt.

After one activity few others can follow, so the cost follows the events, and not the events times
the activities as it would with a tree for each class.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from procinv.core.log import Floats, Ints
from procinv.core.progress import Progress
from procinv.learning.features.encoder import Features
from procinv.learning.features.flat import FlatLayout, Table
from procinv.learning.learners.base import Learner, Model, Task
from procinv.learning.learners.boosting.library import lightgbm
from procinv.learning.learners.boosting.model import BoostedModel
from procinv.learning.learners.rates import Rates

_SETTLED = 0.003
"""A rate this near to 0 or 1 is left as it is."""
_FEWEST_ANSWERS = 5
_MOST_BOOSTERS = 150
_MOST_COUNTED = 48
_MOST_EVENTS = 200_000
_MOST_ROWS = 40_000
"""For one booster. That of a target with a single question may have all the events."""
_FEWEST_ROUNDS = 25
_SHARED_PACE = 1.75
"""A shared booster is asked once for each bin, so it takes fewer and longer steps."""
_DATE_GAIN = 0.02
"""The share of the validation loss that the date must save a forecast of time."""
_PATIENCE = 10
_DROPOUT = 0.3
"""Of `attribute_dropout`: trees need few examples to learn what to do without an attribute."""
_RECENCY = 1 / 3
"""Of `recency`: the trees start afresh in the last fit, where the network only goes on."""
_PARAMETERS = {
    "objective": "binary",
    "lambda_l2": 1.0,
    "min_sum_hessian_in_leaf": 1.0,
    "feature_fraction": 0.6,
    "max_bin": 63,
    "force_col_wise": True,
    "num_threads": 1,
    "verbosity": -1,
}


class BoostingLearner(Learner):
    load = BoostedModel.load

    def __init__(self, task: Task, rng: np.random.Generator, progress: Progress) -> None:
        super().__init__(task, rng, progress)
        counts = np.bincount(task.features.activities[task.training] + 1)[1:]
        counted = np.argsort(-counts, kind="stable")[:_MOST_COUNTED]
        self._layout = FlatLayout(task.features.encoder, counted, task.options.prefix)
        self._rounds: dict[int, int] = {}
        self._dated = False

    def fit(self) -> Model:
        task = self.task
        data = task.features, task.training, task.checked, np.ones_like(task.recency)
        model = self._model(*data)
        if not (model.shared and len(task.checked)):
            return model
        # With the date, the last few weeks decide for all that come after. So it is on trial.
        undated_rounds, self._dated = dict(self._rounds), True
        dated = self._model(*data)
        if task.errors(dated).sum() < (1 - _DATE_GAIN) * task.errors(model).sum():
            return dated
        self._rounds, self._dated = undated_rounds, False
        return model

    def last_fit(self, features: Features) -> Model:
        events = np.union1d(self.task.training, self.task.validation)
        return self._model(features, events, events[:0], self.task.recency**_RECENCY)

    def _model(
        self, features: Features, events: Ints, checked: Ints, recency: Floats
    ) -> BoostedModel:
        """With `checked` events, each booster stops when they gain no more."""
        task, rates = self.task, Rates.of(self.task, events)
        if task.head.bin_ends is not None and features.encoder.times:
            return self._shared_model(features, rates, events, checked, recency)
        chances = rates.chances
        in_doubt = (np.minimum(chances, 1 - chances) > _SETTLED) & (rates.yes > 0)
        in_doubt &= rates.yes < rates.put
        model = BoostedModel(task.head, self._layout, np.log(chances / (1 - chances)), in_doubt, {})
        events = self._at_most(_MOST_EVENTS, events)
        dropout = self.settings.attribute_dropout * _DROPOUT
        table = self._layout.with_dropout(features, events, dropout, self.rng)
        weights = recency[features.log.case_of_event[events]]
        weights /= weights.mean()
        held_back = self._layout.table(features, checked)
        questions = self._worth_a_booster(rates, model)
        for done, question in enumerate(questions, start=1):
            training = self._rows(model, question, events, table, weights)
            validation = self._rows(model, question, checked, held_back, np.ones(len(checked)))
            if training is not None:
                model.boosters[question] = self._booster(question, training, validation)
            self.progress("Boosting", done, len(questions))
        self.steps = sum(self._rounds.values())
        return model

    def _shared_model(
        self, features: Features, rates: Rates, events: Ints, checked: Ints, recency: Floats
    ) -> BoostedModel:
        """What makes a case slow holds for all bins of time, so they learn it together."""
        head, date = self.task.head, features.encoder.calendar
        features = features if self._dated else features.without(date)
        overall = (rates.yes.sum(axis=0) + 0.5) / (rates.put.sum(axis=0) + 1)
        prior = np.broadcast_to(np.log(overall / (1 - overall)), rates.yes.shape)
        model = BoostedModel(head, self._layout, prior, np.ones(prior.shape, bool), {}, shared=True)

        def rows_of(events: Ints, most: int, dropout: float) -> lightgbm.Dataset | None:
            events = self._at_most(most, events)
            yes, put = head.answers(self.task.labels, events[:, None], np.arange(head.questions))
            rows, bins = np.divmod(self._at_most(most, np.flatnonzero(put)), head.questions)
            if not len(rows):
                return None
            used, row_of = np.unique(events[rows], return_inverse=True)
            table = self._layout.with_dropout(features, used, dropout, self.rng)
            weights = put[rows, bins] * recency[features.log.case_of_event[events[rows]]]
            return lightgbm.Dataset(
                model.asking(model.timed(table, features, used)[row_of], bins),
                yes[rows, bins],
                weight=weights / weights.mean(),
                init_score=prior[0, bins],
                categorical_feature=self._layout.categorical,
            )

        training = rows_of(events, _MOST_EVENTS, self.settings.attribute_dropout * _DROPOUT)
        if training is None:
            return replace(model, shared=False)
        booster = self._booster(0, training, rows_of(checked, _MOST_ROWS, 0), _SHARED_PACE)
        self.steps = sum(self._rounds.values())
        return replace(model, boosters=dict.fromkeys(range(head.questions), booster))

    def _at_most(self, usual: int, rows: Ints) -> Ints:
        most = round(usual * self.task.effort)
        return rows if len(rows) <= most else np.sort(self.rng.choice(rows, most, replace=False))

    def _worth_a_booster(self, rates: Rates, model: BoostedModel) -> list[int]:
        yes, put = ((each * model.in_doubt).sum(axis=0) for each in (rates.yes, rates.put))
        rarer = np.minimum(yes, put - yes)
        ranked = np.argsort(-rarer, kind="stable")
        ranked = ranked[rarer[ranked] >= _FEWEST_ANSWERS]
        if len(ranked) > _MOST_BOOSTERS:
            self.notes = (
                f"Of {self.task.head.size:,} labels, the {_MOST_BOOSTERS} most often in doubt have "
                "trees of their own. For the others, the booster gives how often they followed the "
                "last activity.",
            )
        return list(ranked[:_MOST_BOOSTERS].tolist())

    def _rows(
        self, model: BoostedModel, question: int, events: Ints, table: Table, weights: Floats
    ) -> lightgbm.Dataset | None:
        activities = self.task.features.activities[events]
        yes, put = self.task.head.answers(self.task.labels, events, question)
        rows = np.flatnonzero(model.in_doubt[activities, question] & (put > 0))
        rows = self._at_most(_MOST_ROWS if self.task.head.questions > 1 else _MOST_EVENTS, rows)
        if not len(rows):
            return None
        # Columns go by number: LightGBM refuses many names, such as org:resource.
        return lightgbm.Dataset(
            table[rows],
            yes[rows],
            weight=(put * weights)[rows],
            init_score=model.prior[activities[rows], question],
            categorical_feature=self._layout.categorical,
        )

    def _booster(
        self,
        question: int,
        training: lightgbm.Dataset,
        validation: lightgbm.Dataset | None,
        pace: float = 1.0,
    ) -> lightgbm.Booster:
        settings = self.settings
        parameters: dict[str, Any] = _PARAMETERS | {
            "learning_rate": min(settings.shrinkage * pace, 1),
            "extra_trees": not self._dated,  # random cuts seldom part the very latest dates
            "num_leaves": settings.leaves,
            "min_data_in_leaf": round(20 * self.task.repetition**0.5),
            "seed": int(self.rng.integers(2**31)),
        }
        if validation is None:
            rounds = max(self._rounds.get(question, 0), _FEWEST_ROUNDS)
            return lightgbm.train(parameters, training, min(rounds, settings.rounds))
        stopping = lightgbm.early_stopping(_PATIENCE, verbose=False)
        booster = lightgbm.train(
            parameters,
            training,
            math.ceil(settings.rounds / pace**2),
            valid_sets=[validation],
            callbacks=[stopping],
        )
        self._rounds[question] = booster.best_iteration
        return booster
