"""The literature's LSTM: 2 layers of 100, a padded row per prefix, batches of 128, 10 epochs."""

import math
import time
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from procinv.core.examples import Examples
from procinv.core.log import Flags, Ints
from procinv.preparation.prepared import Part, Prepared

UNITS, LAYERS, BATCH, EPOCHS = 100, 2, 128, 10
_WARM_UP_BATCHES = 3


@dataclass(frozen=True)
class Result:
    seconds: float
    hits: Flags | None
    """None where only some batches were timed, and `seconds` is scaled up from them."""


class PrefixLstm(nn.Module):
    """Reads one-hot activities and four time features, padded on the left to the longest case."""

    def __init__(self, examples: Examples, training: Ints) -> None:
        super().__init__()
        log = self.log = examples.log
        now = (log.times - np.datetime64(0, "us")) / np.timedelta64(1, "s")
        since_last = np.where(log.positions > 0, now - np.roll(now, 1), 0)
        since_start = now - now[log.offsets[log.case_of_event]]
        clock = np.stack([since_last, since_start, now % 86400, now // 86400 % 7], axis=1)
        one_hot = np.eye(len(log.activities.categories))[log.activities.codes]
        events = np.hstack([one_hot, clock / clock[training].mean(axis=0).clip(min=1)])
        self.events = torch.tensor(np.vstack([events, 0 * events[:1]]), dtype=torch.float32)
        self.back = np.arange(log.lengths.max())[::-1]
        self.lstm = nn.LSTM(events.shape[1], UNITS, LAYERS, batch_first=True)
        self.output = nn.Linear(UNITS, len(examples.labels.categories))

    def forward(self, events: Ints) -> torch.Tensor:
        real = self.back <= self.log.positions[events, None]
        rows = self.events[np.where(real, events[:, None] - self.back, -1)]
        return self.output(self.lstm(rows)[0][:, -1])


def run(prepared: Prepared, seed: int, timed_batches: int | None = None) -> Result:
    """Train on the training and validation cases. `seconds` is that training alone."""
    examples = prepared.examples
    held_out = prepared.parts[examples.log.case_of_event] == Part.TEST
    training, test = (np.flatnonzero(side & examples.labelled) for side in (~held_out, held_out))
    labels = torch.tensor(examples.labels.codes, dtype=torch.int64)
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)  # gradients fade over the padding, which would slow the peer
    rng = np.random.default_rng(seed)
    model = PrefixLstm(examples, training)
    optimiser = torch.optim.NAdam(model.parameters(), lr=0.002)
    per_epoch = math.ceil(len(training) / BATCH)
    batches = [
        b for _ in range(EPOCHS) for b in np.array_split(rng.permutation(training), per_epoch)
    ]

    def seconds_for(chosen: list[Ints]) -> float:
        started = time.perf_counter()
        for events in chosen:
            optimiser.zero_grad()
            nn.functional.cross_entropy(model(events), labels[events]).backward()
            optimiser.step()
        return time.perf_counter() - started

    if timed_batches:
        seconds_for(batches[-_WARM_UP_BATCHES:])
        return Result(seconds_for(batches[:timed_batches]) * len(batches) / timed_batches, None)
    seconds = seconds_for(batches)
    with torch.no_grad():
        pieces = np.array_split(test, math.ceil(len(test) / BATCH))
        predicted = torch.cat([model(events).argmax(dim=1) for events in pieces])
    return Result(seconds, (predicted == labels[test]).numpy())
