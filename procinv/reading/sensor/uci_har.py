"""The folder layout of UCI's Human Activity Recognition data set."""

import warnings
from pathlib import Path

import numpy as np

from procinv.core.errors import ProcinvError
from procinv.core.wording import quoted
from procinv.reading.sensor.arrays import Array, Arrays

_SIGNALS = "Inertial Signals"


def folder_arrays(folder: Path) -> Arrays:
    """From the data set's folder, the one above it, or its `train` or `test` alone."""
    found = (sorted(folder.glob("*/" * depth + _SIGNALS)) for depth in range(3))
    parts = [signals.parent for signals in next(filter(None, found), [])]
    parts = [part for part in parts if part.resolve().name in ("train", "test")]
    if not parts or any(part.parent != parts[0].parent for part in parts):
        raise ProcinvError(
            f"{folder} is a folder, but not one laid out as UCI HAR is, with "
            f"train/{_SIGNALS}/*_train.txt and train/y_train.txt. Name such a folder, or a file."
        )
    arrays, channels = {}, list[list[str]]()
    for place in parts:
        part = place.resolve().name
        files = sorted((place / _SIGNALS).glob(f"[!.]*_{part}.txt"))
        channels.append([file.stem.rpartition("_")[0] for file in files])
        signals = [_numbers(file, np.float32) for file in files]
        if len({signal.shape for signal in signals}) != 1:
            shapes = {file.name: signal.shape for file, signal in zip(files, signals, strict=True)}
            raise ProcinvError(
                f"{place / _SIGNALS} needs a file *_{part}.txt for each channel, all with the same "
                f"windows and steps. It has {shapes or 'none'}. Unpack the data set again."
            )
        arrays[f"x_{part}"] = np.stack(signals, axis=2)
        for name in (f"y_{part}", f"subject_{part}"):
            if (file := place / f"{name}.txt").is_file():
                arrays[name] = _numbers(file, str).ravel()
    if odd := sorted(set(channels[0]) ^ set(channels[-1])):
        raise ProcinvError(
            f"The train and test folders of {folder} have different channels: only one has "
            f"{quoted(odd)}. Unpack the data set again."
        )
    if (key := parts[0].resolve().parent / "activity_labels.txt").is_file():
        lines = map(str.split, key.read_text("utf-8-sig", "replace").splitlines())
        names = {words[0]: " ".join(words[1:]) for words in lines if len(words) > 1}
        for name in arrays.keys() & {"y_train", "y_test"}:
            arrays[name] = np.array([names.get(code, code) for code in arrays[name].tolist()])
    return arrays | {"channels": np.array(channels[0])}


def _numbers(file: Path, dtype: type) -> Array:
    try:
        with warnings.catch_warnings(action="ignore"):  # of an empty file, which is refused later
            return np.loadtxt(file, dtype, ndmin=2, encoding="utf-8-sig")
    except ValueError as error:
        cause = str(error).partition(";")[0]
        raise ProcinvError(f"{file} has ragged or damaged rows ({cause}). Unpack again.") from None
