"""Windows as named arrays, from an `.npz` file or a folder laid out as UCI HAR is."""

import re
import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.wording import quoted
from procinv.reading.eventlog.clock import dated, parse_times
from procinv.reading.files.opening import Opened
from procinv.reading.formats.frames import cells_of
from procinv.reading.headings import candidates, find
from procinv.reading.reading import Reading
from procinv.reading.sensor.windows import Windows, named_groups
from procinv.reading.table.parsed import Table
from procinv.reading.table.roles import named
from procinv.reading.values.cells import Cells

Array = NDArray[Any]
Arrays = dict[str, Array]

_PARTS = ("train", "validation", "valid", "val", "dev", "test")
_IN_PART = "(?i)(?P<name>.+?)_?(?P<part>{0})|(?P<lead>{0})_?(?P<rest>.+)".format("|".join(_PARTS))
_READINGS = ("x", "windows", "data", "signals", "readings")
_LABELS = ("y", "labels", "label", "targets", "target", "activity", "activities")
_CLASSES = ("classes", "class_names", "label_names")
_CHANNELS = ("channels", "channel_names")

_SIGNALS = "Inertial Signals"


def load_arrays(file: Opened) -> Arrays:
    file.stream.seek(0)
    try:
        with np.load(file.stream, allow_pickle=False) as stored:
            return dict(stored)
    except (ValueError, MemoryError) as error:
        if "pickle" not in str(error):
            raise ProcinvError(f"{file.name} is damaged ({error}). Save it again.") from None
        raise ProcinvError(
            f"{file.name} holds Python objects, which procinv does not unpickle. Ragged windows "
            "are saved that way: cut or pad them to one length. Save texts with .astype(str)."
        ) from None


def array_windows(arrays: Arrays, reading: Reading) -> Windows:
    own = dict(arrays)
    classes, channels = (own.pop(_among(names, own), None) for names in (_CLASSES, _CHANNELS))
    own = _merged(own, reading)
    values = _in_channel_order(_readings(own, channels, reading), channels, reading)
    if reading.given("window") or reading.given("stride"):
        reading.warn("These windows are cut already: --window and --stride do nothing.")
    label = "".join(named("label", own, reading)[:1]) or _among(_LABELS, own)
    if not (label or reading.like):
        raise ProcinvError(
            f"{reading.source} has no labels: save them as y, or name their array with --label "
            f"({quoted(own, 30) or 'it has no other'})."
        )
    count = len(values)
    labels = _labels(own.pop(label), classes, count, reading) if label else Cells.blank(count)
    per_window = {key: own[key] for key in own if own[key].shape in ((count,), (count, 1))}
    if others := [name for name in own if name not in per_window]:
        reading.warn(f"Left out, for lack of one value per window: {quoted(others)}.")
    columns = {name: _cells(array) for name, array in per_window.items()}
    table = Table(columns, len(values), lambda row: f"window {row + 1}")
    units = [
        name
        for role in ("subject", "recording")
        for name in named(role, columns, reading) or candidates(role, columns)
    ]
    clock = (named("timestamp", columns, reading) or candidates("timestamp", columns))[:1]
    if (times := dated(parse_times(clock, table, reading))) is not None:
        del columns[clock[0]]
    return Windows(values, labels, table, named_groups(columns, units, reading), times)


def _among(names: tuple[str, ...], keys: Collection[str]) -> str:
    return next((key for name in names for key in keys if key.lower() == name), "")


def _merged(arrays: Arrays, reading: Reading) -> Arrays:
    """`x_train` and `x_test` as one `x`, and so on, with an array `split` that tells them apart."""
    keys = _keys_by_part(arrays)
    if not (main := _among(_READINGS, keys)):
        return arrays
    if main in arrays and "train" not in keys[main]:  # `x` beside `x_test`
        keys = {key: keys[key] | ({"train": key} if key in arrays else {}) for key in keys}
    lengths = {part: len(arrays[keys[main][part]]) for part in _PARTS if part in keys[main]}
    for name, by_part in keys.items():
        pieces = {part: np.atleast_1d(arrays.pop(key)) for part, key in by_part.items()}
        shapes = {part: piece.shape for part, piece in pieces.items()}
        counts = {part: shapes.get(part, [0])[0] for part in lengths}
        if counts != lengths or len({shape[1:] for shape in shapes.values()}) > 1:
            raise ProcinvError(
                f"The parts of '{name}' in {reading.source} do not fit: their shapes are {shapes}, "
                f"for {lengths} windows. Each part needs a value per window, and all one shape."
            )
        arrays[name] = np.concatenate([pieces[part] for part in lengths if part in pieces])
    return arrays | {"split": np.repeat(list(lengths), list(lengths.values()))}


def _keys_by_part(arrays: Arrays) -> dict[str, dict[str, str]]:
    """Such as `{"x": {"train": "x_train", "test": "x_test"}}`."""
    keys: dict[str, dict[str, str]] = {}
    for key, array in arrays.items():
        if (match := re.fullmatch(_IN_PART, key)) and array.ndim:
            part = (match["part"] or match["lead"]).lower()
            keys.setdefault(match["name"] or match["rest"], {})[part] = key
    # `device` and `interval` only look like parts.
    return {
        name: by_part
        for name, by_part in keys.items()
        if len(by_part) > 1
        or name.lower() in _READINGS + _LABELS
        or any(len(key) > len(name + part) for part, key in by_part.items())
    }


def _readings(arrays: Arrays, channels: Array | None, reading: Reading) -> Array:
    cubes = [name for name, array in arrays.items() if array.ndim == 3]
    name = _among(_READINGS, arrays) or (cubes[0] if len(cubes) == 1 else "")
    if not name or arrays[name].ndim not in (2, 3) or arrays[name].dtype.kind not in "fiub":
        shapes = quoted([f"{key} {array.shape}" for key, array in arrays.items()], 30)
        raise ProcinvError(
            f"{reading.source} needs an array x of numbers, windows by steps by channels. "
            f"It has {shapes or 'none'}."
        )
    values = np.atleast_3d(arrays.pop(name))
    _, steps, width = values.shape
    if channels is not None and channels.size == steps != width:
        reading.note("The windows are stored channels first, and were turned.")
        return values.transpose(0, 2, 1)
    if steps < width and channels is None:
        reading.warn(
            f"Windows are read as {steps} steps by {width} channels. If they are stored channels "
            f"first, save {name}.transpose(0, 2, 1), or an array of the channels' names."
        )
    return values


def _in_channel_order(values: Array, channels: Array | None, reading: Reading) -> Array:
    """The channels that --channels names, else those of the run, in that order."""
    given = reading.given("channels")
    if channels is None or channels.size != values.shape[2]:
        if given:
            reading.warn("--channels does nothing: the file has no name for each one.")
        return values
    cells = _cells(channels)
    names = [cells.text(at) for at in range(len(cells))]
    own = ",".join(names)
    wanted = given or reading.earlier.options.channels or own
    found = [] if wanted == own else find(wanted, names)
    reading.guess(channels=",".join(found) or own)
    if found:
        return values[:, :, [names.index(name) for name in found]]
    if given and given != own:
        raise unknown_name("channel", given, names)
    if wanted != own:
        reading.warn(
            f"The channels ({own}) have other names than the run's ({wanted}), and are taken in "
            "the order stored. Name another with --channels A,B,C."
        )
    return values


def _labels(array: Array, classes: Array | None, count: int, reading: Reading) -> Cells:
    wide = array.ndim == 2 and array.shape[1] > 1 and array.dtype.kind in "fiub"
    if wide and np.isin(array, (0, 1)).all() and (array.sum(axis=1) == 1).all():
        array = array.argmax(axis=1)  # one-hot
    if array.shape not in ((count,), (count, 1)):
        raise ProcinvError(
            f"{reading.source} has {count:,} windows, but labels of the shape {array.shape}. "
            "Save one label for each window."
        )
    cells = _cells(array)
    if array.dtype.kind not in "fiu":
        return cells
    if classes is None or classes.dtype.kind in "fiu":
        known = [reading.earlier.class_names.get(text) or text for text in cells.texts.to_pylist()]
        return cells.reworded(known)
    names, numbers = _cells(classes), cells.texts.cast(pa.float64()).to_numpy()
    first = 1 if len(numbers) and numbers.min() >= 1 and numbers.max() == len(names) else 0
    if len(names) and 0 not in numbers and reading.earlier.class_names.get("1") == names.text(0):
        first = 1  # as the run's were, though this file may lack the last class
    if not np.isin(numbers - first, np.arange(len(names))).all():
        raise ProcinvError(
            f"The labels in {reading.source} ({quoted(cells.texts, 10)}) do not all index its "
            f"{len(names)} classes. Number them from 0, and save a missing one as NaN."
        )
    reading.guesses.class_names = {str(at + first): names.text(at) for at in range(len(names))}
    return cells.reworded(names.rows().take((numbers - first).astype(int)))


def _cells(array: Array) -> Cells:
    flat = array.ravel()
    return cells_of(pd.Series(flat)) if flat.dtype.kind == "M" else Cells.of_values(flat.tolist())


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
