"""What a user chooses when reading, preparing and training. Light enough for `--help`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypeVar

import msgspec

from procinv.errors import ProcinvError, unknown_name

DataKind = Literal["log", "text", "sensor"]
Lifecycle = Literal["auto", "join", "complete", "ignore"]
Reader = Literal["auto", "pm4py", "stream"]
Split = Literal["time", "strict", "random"]
OpenCases = Literal["auto", "none"]
Windows = Literal["all", "full", "first"]
MethodName = Literal["erm", "inv-erm", "irm", "easp", "easp-audit"]
Device = Literal["auto", "cpu", "cuda", "mps"]
SettingValue = bool | int | float | str


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. None means: work it out, and say what was guessed."""

    kind: DataKind = "log"
    case: str | None = None
    activity: str | None = None
    timestamp: str | None = None
    date_format: str | None = None
    timezone: str | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    lifecycle: Lifecycle = "auto"
    keep_order: bool = False
    reader: Reader = "auto"
    case_table: str | None = None
    case_key: str | None = None
    text: str | None = None
    label: str | None = None
    columns: str | None = None
    """The names of the columns, with commas between them, for a table without a heading."""
    decimal: Literal[".", ","] | None = None
    recording: str | None = None
    subject: str | None = None
    channels: str | None = None
    window: int | None = None
    """How many readings of a long sensor table make a window."""
    stride: int | None = None


@dataclass(frozen=True)
class PrepareOptions:
    """How to label and split what was read."""

    split: Split = "time"
    test_share: float = 0.2
    test_log: str | None = None
    environment: str | None = None
    ignore: tuple[str, ...] = ()
    group: str | None = None
    known_after: dict[str, str] = field(default_factory=dict)
    open_cases: OpenCases = "auto"
    end_activity: tuple[str, ...] = ()
    vectors: str | None = None
    seed: int = 0


@dataclass(frozen=True)
class TrainOptions:
    """What to train. `settings` overrides the method's own defaults."""

    method: MethodName = "easp-audit"
    prefix: int | None = None
    windows: Windows = "all"
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    refit: bool = False
    seed: int = 0
    device: Device = "auto"
    settings: dict[str, SettingValue] = field(default_factory=dict)


Options = TypeVar("Options")


def build_options(shape: type[Options], given: Mapping[str, Any], what: str = "option") -> Options:
    """The dataclass `shape` from loose values, such as keywords or `KEY=VALUE` texts, checked."""
    declared = {item.name: item.type for item in fields(shape)}  # type: ignore[arg-type]
    values = {}
    for name, value in given.items():
        if name not in declared:
            raise unknown_name(what, name, declared)
        values[name] = _converted(name, value, declared[name], what)
    return shape(**values)


def _converted(name: str, value: Any, declared: Any, what: str) -> Any:
    expected = msgspec.inspect.type_info(declared)
    if isinstance(expected, msgspec.inspect.LiteralType) and value not in expected.values:
        raise unknown_name(name.replace("_", " "), str(value), map(str, expected.values))
    if isinstance(expected, msgspec.inspect.VarTupleType) and isinstance(value, str):
        value = [value]
    try:
        plain = msgspec.to_builtins(value, enc_hook=as_builtin)
        msgspec.json.encode(plain)  # a run will have to store it
        return msgspec.convert(plain, declared, strict=False)
    except UnicodeError:
        raise ProcinvError(f"The {what} '{name}' is not UTF-8: {value!a}. Rename it.") from None
    except (msgspec.ValidationError, TypeError) as error:
        raise ProcinvError(f"The {what} '{name}' cannot be {value!r}. {error}.") from None


def as_builtin(value: Any) -> Any:
    """Paths and NumPy values as the built-in values that they stand for."""
    if hasattr(value, "__fspath__"):
        return value.__fspath__()
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"A {type(value).__name__} does not fit here")
