"""The weighted mean of the network's and the booster's probabilities."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import Event

import numpy as np

from procinv.core.log import Floats, Ints
from procinv.core.progress import Progress
from procinv.learning.features.encoder import Encoder, Features
from procinv.learning.learners.base import Arrays, Learner, Model, Task, prefixed, under
from procinv.learning.learners.boosting.learner import BoostingLearner
from procinv.learning.learners.lstm.learner import LstmLearner
from procinv.learning.targets.heads.base import Head

_SHARES = np.linspace(0, 1, 21)
_PRIOR_CASES = 400
"""An even blend counts as much as this many validation cases: it is seldom far from the best."""


@dataclass(frozen=True, eq=False)
class BlendedModel(Model):
    network: Model
    booster: Model
    booster_share: float

    @property
    def masks(self) -> list[float] | None:
        return self.network.masks

    def probabilities(self, features: Features, events: Ints) -> Floats:
        first, second = (
            model.probabilities(features, events) for model in (self.network, self.booster)
        )
        return np.asarray(first + np.float32(self.booster_share) * (second - first))

    def arrays(self) -> Arrays:
        parts = prefixed("lstm", self.network.arrays()) | prefixed(
            "boosting", self.booster.arrays()
        )
        return parts | {"booster_share": np.array([self.booster_share])}


class BlendLearner(Learner):
    """Each of the two trains on one core, and they train side by side."""

    def __init__(self, task: Task, rng: np.random.Generator, progress: Progress) -> None:
        super().__init__(task, rng, progress)
        self._abandoned = Event()
        self._network = LstmLearner(task, rng, progress)
        self._booster = BoostingLearner(task, rng.spawn(1)[0], self._go_on)
        self.settings, self._share = self._network.settings, 0.5

    def fit(self) -> Model:
        task, models = self.task, self._side_by_side(lambda learner: learner.fit())
        if len(task.checked):
            first, second = (each.probabilities(task.features, task.checked) for each in models)
            errors = [
                task.head.errors(first + share * (second - first), task.labels, task.checked).sum()
                for share in _SHARES
            ]
            cases = len(np.unique(task.features.log.case_of_event[task.checked]))
            self._share += float(_SHARES[np.argmin(errors)] - 0.5) * cases / (cases + _PRIOR_CASES)
        return BlendedModel(*models, self._share)

    def last_fit(self, features: Features) -> Model:
        models = self._side_by_side(lambda learner: learner.last_fit(features))
        return BlendedModel(*models, self._share)

    @staticmethod
    def load(arrays: Arrays, encoder: Encoder, head: Head, prefix: int | None) -> Model:
        return BlendedModel(
            LstmLearner.load(under("lstm", arrays), encoder, head, prefix),
            BoostingLearner.load(under("boosting", arrays), encoder, head, prefix),
            float(arrays["booster_share"][0]),
        )

    def _side_by_side(self, work: Callable[[Learner], Model]) -> tuple[Model, Model]:
        """A thread will do, since LightGBM lets go of the interpreter while it grows a tree."""
        with ThreadPoolExecutor(1) as pool:
            boosted = pool.submit(work, self._booster)
            try:
                models = work(self._network), boosted.result()
            except BaseException:
                self._abandoned.set()
                raise
        self.steps, self.notes = self._network.steps, self._booster.notes
        return models

    def _go_on(self, stage: str, done: int, total: int | None) -> None:
        """Ctrl-C reaches only the main thread, which must not wait for all the trees."""
        if self._abandoned.is_set():
            raise InterruptedError
