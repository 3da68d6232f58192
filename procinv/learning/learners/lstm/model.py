"""One trained network or several, whose logits are averaged."""

from dataclasses import dataclass

import numpy as np
import torch

from procinv.core.log import Floats, Ints
from procinv.learning.features.encoder import Features
from procinv.learning.learners.base import Arrays, Model
from procinv.learning.learners.lstm.batches import batches_in_order
from procinv.learning.learners.lstm.devices import one_thread
from procinv.learning.learners.lstm.network import Network
from procinv.learning.learners.lstm.segments import segments_for
from procinv.learning.targets.heads.base import Head

_TOKENS_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class LstmModel(Model):
    head: Head
    networks: tuple[Network, ...]
    prefix: int | None

    @property
    def masks(self) -> list[float]:
        """Of an ensemble, the highest."""
        return torch.stack([network.masks for network in self.networks]).amax(dim=0).tolist()

    def probabilities(self, features: Features, events: Ints) -> Floats:
        channels, segments = features.channels, segments_for(features.log, events, self.prefix)
        steps = channels.shape[1] if channels is not None and channels.ndim == 3 else 1
        logits = np.empty((len(events), self.head.questions), dtype=np.float32)
        with torch.no_grad(), one_thread():
            for batch in batches_in_order(segments, max(1, _TOKENS_AT_ONCE // steps)):
                mean = torch.stack([each(features, batch) for each in self.networks]).mean(dim=0)
                rows = np.searchsorted(events, batch.answered_events)
                asked = events[rows] == batch.answered_events
                logits[rows[asked]] = mean.cpu().numpy()[asked]
            if self.head.ordered:
                return self.head.combined(torch.sigmoid(torch.from_numpy(logits)).numpy())
            return torch.softmax(torch.from_numpy(logits), dim=1).numpy()

    def arrays(self) -> Arrays:
        return {
            f"{index}.{name}": tensor.cpu().numpy()
            for index, network in enumerate(self.networks)
            for name, tensor in network.state_dict().items()
        }
