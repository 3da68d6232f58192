"""Windows as named arrays, from an `.npz` file."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.wording import quoted
from procinv.reading.eventlog.clock import times_in
from procinv.reading.files.opening import Opened
from procinv.reading.formats.frames import cells_of
from procinv.reading.headings import candidates, find
from procinv.reading.reading import Reading
from procinv.reading.sensor.windows import Windows, named_groups
from procinv.reading.table.parsed import Table
from procinv.reading.table.roles import named
from procinv.reading.values.cells import TEXT, Cells

Arrays = Mapping[str, NDArray[Any]]

_PARTS = "train|validation|valid|val|dev|test"
_IN_PART = re.compile(f"(?P<name>.+?)_?(?P<part>{_PARTS})|(?P<lead>{_PARTS})_?(?P<rest>.+)", re.I)
_READINGS = ("x", "windows", "data", "signals", "readings")
_LABELS = ("y", "labels", "label", "targets", "target", "activity", "activities")
_CLASSES = ("classes", "class_names", "label_names")
_CHANNELS = ("channels", "channel_names")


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
    classes, channels = (_among(names, arrays) for names in (_CLASSES, _CHANNELS))
    own = _merged({key: arrays[key] for key in arrays if key not in (classes, channels)}, reading)
    values = _readings(own, arrays[channels] if channels else None, reading)
    values = _in_channel_order(values, arrays[channels] if channels else None, reading)
    if reading.given("window") or reading.given("stride"):
        reading.warnings.append("These windows are cut already: --window and --stride do nothing.")
    label = next(iter(named("label", own, reading)), None) or _among(_LABELS, own)
    if label is None and reading.like is None:
        raise ProcinvError(
            f"{reading.source} has no labels: save them as y, or name their array with --label "
            f"({quoted(own, 30) or 'it has no other'})."
        )
    labels = Cells.blank(len(values))
    if label is not None:
        labels = _labels(own.pop(label), arrays[classes] if classes else None, len(values), reading)
    per_window = {
        key: own[key] for key in own if own[key].shape in ((len(values),), (len(values), 1))
    }
    if others := [name for name in own if name not in per_window]:
        reading.warnings.append(f"Left out, for lack of one value per window: {quoted(others)}.")
    columns = {name: _cells(array.ravel()) for name, array in per_window.items()}
    table = Table(columns, len(values), lambda row: f"window {row + 1}")
    units = [
        name
        for role in ("subject", "recording")
        for name in named(role, columns, reading) or candidates(role, columns)
    ]
    clock = (named("timestamp", columns, reading) or candidates("timestamp", columns))[:1]
    if (times := times_in(clock, table, reading)) is not None:
        del columns[clock[0]]
    return Windows(values, labels, table, named_groups(columns, units, reading), times)


def _among(names: tuple[str, ...], arrays: Arrays) -> str | None:
    return next((key for name in names for key in arrays if key.lower() == name), None)


def _merged(arrays: Arrays, reading: Reading) -> dict[str, NDArray[Any]]:
    """`x_train` and `x_test` as one `x`, and so on, with an array `split` that tells them apart."""
    keys = _keys_by_part(arrays)
    main = next((key for key in keys if key.lower() in _READINGS), None)
    if main is None:
        return dict(arrays)
    if main in arrays and "train" not in keys[main]:  # `x` beside `x_test`
        keys = {key: keys[key] | ({"train": key} if key in arrays else {}) for key in keys}
    pieces = {
        key: {part: np.atleast_1d(arrays[keys[key][part]]) for part in keys[key]} for key in keys
    }
    parts = sorted(pieces[main], key=_PARTS.split("|").index)
    lengths = [len(pieces[main][part]) for part in parts]
    used = {key for by_part in keys.values() for key in by_part.values()}
    merged = {key: array for key, array in arrays.items() if key not in used}
    for name, by_part in pieces.items():
        shapes = {part: array.shape for part, array in by_part.items()}
        counts = [len(by_part[part]) if part in by_part else 0 for part in parts]
        if counts != lengths or len({shape[1:] for shape in shapes.values()}) > 1:
            raise ProcinvError(
                f"The parts of '{name}' in {reading.source} do not fit: their shapes are {shapes}, "
                f"for {dict(zip(parts, lengths, strict=True))} windows. Each part needs a value "
                "per window, and all windows one shape."
            )
        merged[name] = np.concatenate([by_part[part] for part in parts if part in by_part])
    return merged | {"split": np.repeat(parts, lengths)}


def _keys_by_part(arrays: Arrays) -> dict[str, dict[str, str]]:
    """Such as `{"x": {"train": "x_train", "test": "x_test"}}`."""
    keys: dict[str, dict[str, str]] = {}
    for key, array in arrays.items():
        if (match := _IN_PART.fullmatch(key)) and array.ndim:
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


def _readings(
    arrays: dict[str, NDArray[Any]], channels: NDArray[Any] | None, reading: Reading
) -> NDArray[Any]:
    cubes = [name for name, array in arrays.items() if array.ndim == 3]
    name = _among(_READINGS, arrays) or (cubes[0] if len(cubes) == 1 else None)
    if name is None or arrays[name].ndim not in (2, 3) or arrays[name].dtype.kind not in "fiub":
        shapes = quoted([f"{key} {array.shape}" for key, array in arrays.items()], 30)
        raise ProcinvError(
            f"{reading.source} needs an array x of numbers, windows by steps by channels. "
            f"It has {shapes or 'none'}."
        )
    values = np.atleast_3d(arrays.pop(name))
    _, steps, width = values.shape
    if channels is not None and channels.size == steps != width:
        reading.notes.append("The windows are stored channels first, and were turned.")
        return values.transpose(0, 2, 1)
    if steps < width and channels is None:
        reading.warnings.append(
            f"Windows are read as {steps} steps by {width} channels. If they are stored channels "
            f"first, save {name}.transpose(0, 2, 1), or an array of the channels' names."
        )
    return values


def _in_channel_order(
    values: NDArray[Any], channels: NDArray[Any] | None, reading: Reading
) -> NDArray[Any]:
    """The channels that --channels names, else those of the run, in that order."""
    given = reading.given("channels")
    if channels is None or channels.size != values.shape[2]:
        if given:
            reading.warnings.append("--channels does nothing: the file has no name for each one.")
        return values
    cells = _cells(channels.ravel())
    names = [cells.text(at) for at in range(len(cells))]
    own = ",".join(names)
    wanted = given or reading.earlier.options.channels or own
    found = [] if wanted == own else find(wanted, names)
    reading.guess(channels=",".join(found) or own)
    if found:
        return values[:, :, [names.index(name) for name in found]]
    if wanted != own:
        if given:
            raise unknown_name("channel", given, names)
        reading.warnings.append(
            f"The channels ({own}) have other names than the run's ({wanted}), and are taken in "
            "the order stored. Name another with --channels A,B,C."
        )
    return values


def _labels(
    array: NDArray[Any], classes: NDArray[Any] | None, count: int, reading: Reading
) -> Cells:
    wide = array.ndim == 2 and array.shape[1] > 1 and array.dtype.kind in "fiub"
    if wide and np.isin(array, (0, 1)).all() and (array.sum(axis=1) == 1).all():
        array = array.argmax(axis=1)  # one-hot
    if array.shape not in ((count,), (count, 1)):
        raise ProcinvError(
            f"{reading.source} has {count:,} windows, but labels of the shape {array.shape}. "
            "Save one label for each window."
        )
    cells = _cells(array.ravel())
    if array.dtype.kind not in "fiu":
        return cells
    if classes is None or classes.dtype.kind in "fiu":
        known = [reading.earlier.class_names.get(text) or text for text in cells.texts.to_pylist()]
        return cells.reworded(pa.array(known, TEXT))
    names, numbers = _cells(classes.ravel()), cells.texts.cast(pa.float64()).to_numpy()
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


def _cells(array: NDArray[Any]) -> Cells:
    if array.dtype.kind == "M":
        return cells_of(pd.Series(array))
    return Cells.of_values(array.tolist())
