"""A run's folder: `run.json` to read, `model.json` and `model.safetensors` to predict with."""

import hashlib
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy

from procinv.core.registry import LEARNERS, implementation
from procinv.learning.evaluation.baselines import Ngram
from procinv.learning.features.encoder import Encoder
from procinv.learning.landmarking.landmarks import Landmarks
from procinv.learning.learners.base import Arrays, prefixed, under
from procinv.learning.learners.predictor import FittedTarget, Predictor
from procinv.learning.learners.settings import Size
from procinv.learning.targets.choosing import targets_of
from procinv.reading.values.zones import is_place
from procinv.runs.attribute_coverage import AttributeCoverage
from procinv.runs.folders import RECORD_FILE, RETRAIN, read_record, workspace_of
from procinv.runs.record import RunRecord
from procinv.runs.trained import TrainedRun
from procinv.workspace.migrations import migrate_arrays
from procinv.workspace.storage import (
    damaged,
    locked,
    read_document,
    read_file,
    write_document,
    write_file,
)

_MODEL_FILE = "model.json"
_ARRAYS_FILE = "model.safetensors"
_UNSIGNED = "0" * 64


@dataclass(frozen=True)
class _StoredTarget:
    head: dict[str, Any]
    learner: str
    unread: tuple[int, ...] = ()


@dataclass(frozen=True)
class _StoredModel:
    prefix: Size | None
    arrays_sha256: str
    ngram_activities: tuple[str, ...]
    majority: int
    presence: AttributeCoverage
    encoder: Encoder
    targets: tuple[_StoredTarget, ...]
    """In the order of the run's targets."""
    sha256: str | None = None
    """Of this document's own bytes, with `_UNSIGNED` in this place."""


def write_run(run: TrainedRun, folder: Path) -> None:
    predictor, ngram = run.predictor, run.ngram
    arrays: Arrays = {"ngram.contexts": ngram.contexts, "ngram.answers": ngram.answers}
    if predictor.vectors is not None:
        arrays["vectors"] = predictor.vectors
    for index, fitted in enumerate(predictor.targets.values()):
        rates = {} if fitted.baseline_rates is None else {"usual": fitted.baseline_rates}
        arrays |= prefixed(f"target{index}", fitted.model.arrays() | rates)
    if run.landmarks is not None:
        arrays |= prefixed("landmarks", run.landmarks.arrays())
    content = safetensors.numpy.save({name: np.ascontiguousarray(arrays[name]) for name in arrays})
    stored = _StoredModel(
        prefix=predictor.prefix,
        arrays_sha256=hashlib.sha256(content).hexdigest(),
        ngram_activities=ngram.activities,
        majority=ngram.majority,
        presence=run.coverage,
        encoder=predictor.encoder,
        targets=tuple(
            _StoredTarget(msgspec.to_builtins(fitted.head), fitted.learner, fitted.unread)
            for fitted in predictor.targets.values()
        ),
    )
    write_file(folder / _ARRAYS_FILE, content)
    write_document(folder / _MODEL_FILE, replace(stored, sha256=_UNSIGNED))
    checksum = hashlib.sha256(read_file(folder / _MODEL_FILE, fix=RETRAIN)).hexdigest()
    write_document(folder / _MODEL_FILE, replace(stored, sha256=checksum))
    write_document(folder / RECORD_FILE, run.record)


def read_run(folder: Path) -> TrainedRun:
    """All three files as they are at one moment, even if another process replaces the run."""
    # A copy that lies in no workspace needs no lock.
    with locked(folder.resolve().parent) if workspace_of(folder) else nullcontext():
        record = read_record(folder)
        stored = read_document(folder / _MODEL_FILE, _StoredModel, fix=RETRAIN)
        content = read_file(folder / _ARRAYS_FILE, fix=RETRAIN)
        # Git on Windows may check the text out with other line ends.
        text = read_file(folder / _MODEL_FILE, fix=RETRAIN).replace(b"\r\n", b"\n")
    unsigned = text.replace((stored.sha256 or _UNSIGNED).encode(), _UNSIGNED.encode())
    signed = (_MODEL_FILE, unsigned, stored.sha256), (_ARRAYS_FILE, content, stored.arrays_sha256)
    for name, held, checksum in signed:
        if checksum not in (None, hashlib.sha256(held).hexdigest()):
            raise damaged(folder / name, "its checksum has changed", RETRAIN)
    _check_values(folder, record, stored.encoder)
    arrays = migrate_arrays(safetensors.numpy.load(content))
    targets: dict[str, FittedTarget] = {}
    try:
        for target, entry in zip(targets_of(record.options), stored.targets, strict=True):
            own = under(f"target{len(targets)}", arrays)
            fitted = msgspec.convert(entry.head, target.head_type)
            learner = implementation("learner", entry.learner, LEARNERS)
            model = learner.load(own, stored.encoder, fitted, stored.prefix)
            targets[target.name] = FittedTarget(
                target, fitted, entry.learner, model, entry.unread, own.get("usual")
            )
        landmarks = Landmarks.load(own) if (own := under("landmarks", arrays)) else None
    except msgspec.ValidationError as error:
        raise damaged(folder / _MODEL_FILE, str(error), RETRAIN) from None
    except (LookupError, ValueError):
        raise damaged(folder / _MODEL_FILE, "it does not fit the weights", RETRAIN) from None
    predictor = Predictor(stored.encoder, targets, stored.prefix, arrays.get("vectors"))
    contexts, answers = arrays["ngram.contexts"], arrays["ngram.answers"]
    ngram = Ngram(stored.ngram_activities, stored.majority, contexts, answers)
    return TrainedRun(record, predictor, ngram, stored.presence, landmarks)


def _check_values(folder: Path, record: RunRecord, encoder: Encoder) -> None:
    """Damage that the types of the documents let through."""
    if any(not 0 <= item.feature <= len(encoder.attributes) for item in encoder.inputs):
        raise damaged(folder / _MODEL_FILE, "an input belongs to no attribute", RETRAIN)
    names = {item.name for item in encoder.attributes}
    read = {name for target in record.targets.values() for name in target.relies_on}
    if set(encoder.attributes) - set(record.schema.attributes) or read - names:
        raise damaged(folder / RECORD_FILE, f"its attributes differ from {_MODEL_FILE}'s", RETRAIN)
    if (zone := record.schema.options.timezone) is not None and not is_place(zone):
        raise damaged(folder / RECORD_FILE, f"'{zone}' is no time zone", RETRAIN)
