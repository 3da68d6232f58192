"""The settings of the learners, which every method shares."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

Count = Annotated[int, Meta(ge=0)]
Size = Annotated[int, Meta(ge=1)]
Width = Annotated[int, Meta(ge=1, le=4096)]
Weight = Annotated[float, Meta(ge=0, le=1e9)]
Rate = Annotated[float, Meta(gt=0, le=1)]
Share = Annotated[float, Meta(ge=0, lt=1)]


@dataclass(frozen=True)
class Settings:
    """The defaults are those for event logs; `KIND_DEFAULTS` has the others."""

    width: Width = 64
    """The size of the first layer, which sums what each input says."""
    hidden: Width = 64
    """The size of the LSTM, and of the hidden layer."""
    times: bool = True
    """Whether the sequence includes waiting times, date, hour and weekday."""
    steps: Count = 0
    """The most steps before the last fit; 0 works it out from the size of the data."""
    batch_size: Count = 0
    """Examples in a step; 0 works it out from the size of the data."""
    batch_by_length: bool = True
    """Batch cases of like length. A penalty needs each batch to be a fair sample."""
    learning_rate: Rate = 0.008
    """Adam's."""
    attribute_pace: Weight = 1.0
    """Multiplies the learning rate of the weights that read attributes. If it is high, the IRM
    penalty is met by letting go of an attribute, and not by overfitting the environments."""
    l1: Weight = 0.0
    """The weight in the loss of the sum of absolute weights."""
    l2: Weight = 0.0
    """That of the sum of squared weights."""
    weight_decay: Weight = 0.05
    """As in AdamW."""
    attribute_prior: Weight = 1.0
    """The precision of a normal prior that pulls attributes' weights to zero."""
    dropout: Share = 0.1
    """On the first and the hidden layer."""
    attribute_dropout: Share = 0.1
    """The chance that an attribute is hidden from a training case; less for the booster. It makes
    missing attributes, `--explain` and an attribute's worth meaningful."""
    averaging: Share = 0.995
    """How slowly the kept weights follow the trained ones; 0 keeps the latest."""
    early_stopping: bool = True
    """Off: train on the validation cases too, take every step, and do not calibrate."""
    last_fit: Weight = 0.4
    """Further steps with the validation cases included, as a share of those taken."""
    recency: Weight = 3.0
    """In the last fit of a split by time, the oldest case counts `exp(-recency)` of the newest.
    The booster, which starts afresh, takes a third of it."""
    ensemble: Size = 1
    """Networks whose logits are averaged. The report gives each attribute's highest mask."""
    rounds: Size = 300
    """The most trees in one booster."""
    leaves: Annotated[int, Meta(ge=2, le=4096)] = 16
    """The most in one tree."""
    shrinkage: Rate = 0.15
    """The booster's learning rate."""

    @property
    def settled_at(self) -> int:
        """No earlier state may be kept: validation cases share any spurious correlation, so they
        would prefer a state from before the method took hold."""
        return 0


KIND_DEFAULTS: dict[str, dict[str, float]] = {
    "log": {},
    "text": {"width": 50, "hidden": 50},
    "sensor": {"width": 32, "batch_size": 64},
}
