"""The masks of the next activity's model, for a run's record."""

from collections.abc import Sequence

import numpy as np

from procinv.core.log import Attribute
from procinv.learning.learners.base import OPEN_MASK
from procinv.learning.learners.predictor import Predictor
from procinv.learning.methods.fitting import Fit
from procinv.learning.targets.next_activity import NEXT_ACTIVITY
from procinv.runs.record import Masks


def set_masks(predictor: Predictor, offered: Sequence[Attribute]) -> Masks:
    encoder, unread = predictor.encoder, predictor.targets[NEXT_ACTIVITY].unread
    read = {item.name for item in offered if encoder.inputs_of([item.name]).difference(unread)}
    masks = {item.name: OPEN_MASK if item.name in read else -OPEN_MASK for item in offered}
    return Masks(learned=False, sequence=OPEN_MASK, attributes=masks)


def learned_masks(fit: Fit) -> Masks | None:
    history, final = fit.learner.mask_history, fit.predictor.targets[NEXT_ACTIVITY].model.masks
    if history is None or final is None:
        return None
    names, steps = [item.name for item in fit.predictor.encoder.attributes], sorted(history)
    sequence_path, *paths = np.round([history[step] for step in steps], 3).T.tolist()
    return Masks(
        learned=True,
        sequence=final[0],
        attributes=dict(zip(names, final[1:], strict=True)),
        steps=tuple(steps),
        sequence_history=tuple(sequence_path),
        history={name: tuple(path) for name, path in zip(names, paths, strict=True)},
    )
