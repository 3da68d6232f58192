"""The folder layout of UCI's Human Activity Recognition data set."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from procinv.core.errors import ProcinvError
from procinv.core.wording import quoted
from procinv.reading.sensor.arrays import Arrays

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
    arrays: dict[str, NDArray[Any]] = {}
    for part in parts:
        arrays |= _part_arrays(part, part.resolve().name)
    channels = [_channels(part) for part in parts]
    if channels[0] != channels[-1]:
        raise ProcinvError(
            f"The train and test folders of {folder} have different channels: only one has "
            f"{quoted(sorted(set(channels[0]) ^ set(channels[-1])))}. Unpack the data set again."
        )
    arrays["channels"] = np.array(channels[0])
    if (key := parts[0].resolve().parent / "activity_labels.txt").is_file():
        lines = map(str.split, key.read_text("utf-8-sig", "replace").splitlines())
        names = {words[0]: " ".join(words[1:]) for words in lines if len(words) > 1}
        for name in [key for key in arrays if key.startswith("y_")]:
            arrays[name] = np.array(
                [names.get(code, code) for code in arrays[name].ravel().tolist()]
            )
    return arrays


def _signal_files(folder: Path) -> list[Path]:
    return sorted((folder / _SIGNALS).glob(f"[!.]*_{folder.resolve().name}.txt"))


def _channels(folder: Path) -> list[str]:
    return [file.stem.rpartition("_")[0] for file in _signal_files(folder)]


def _part_arrays(folder: Path, part: str) -> dict[str, NDArray[Any]]:
    files = _signal_files(folder)
    channels = [_numbers(file, np.float32) for file in files]
    if len({channel.shape for channel in channels}) != 1:
        shapes = {file.name: array.shape for file, array in zip(files, channels, strict=True)}
        raise ProcinvError(
            f"{folder / _SIGNALS} needs a file *_{part}.txt for each channel, all with the same "
            f"windows and steps. It has {shapes or 'none'}. Unpack the data set again."
        )
    arrays = {f"x_{part}": np.stack(channels, axis=2)}
    for name in (f"y_{part}", f"subject_{part}"):
        if (file := folder / f"{name}.txt").is_file():
            arrays[name] = _numbers(file, str).ravel()
    return arrays


def _numbers(file: Path, dtype: type) -> NDArray[Any]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of an empty file, which is refused later
            return np.loadtxt(file, dtype, ndmin=2, encoding="utf-8-sig")
    except ValueError as error:
        cause = str(error).partition(";")[0]
        raise ProcinvError(
            f"{file} has ragged or damaged rows ({cause}). Unpack the data set again."
        ) from None
