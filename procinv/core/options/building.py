"""Options from loose values, checked."""

from collections.abc import Mapping
from dataclasses import fields
from os import PathLike
from typing import Any, TypeVar

import msgspec

from procinv.core.errors import ProcinvError, unknown_name

Options = TypeVar("Options")


def build_options(shape: type[Options], given: Mapping[str, Any], what: str = "option") -> Options:
    """The dataclass `shape` from loose values, such as keywords or `KEY=VALUE` texts, checked."""
    declared = {item.name: item for item in fields(shape)}  # type: ignore[arg-type]
    values = {}
    for name, value in given.items():
        if name not in declared:
            raise unknown_name(what, name, declared)
        convert = declared[name].metadata.get("convert", lambda given: given)
        values[name] = _converted(name, convert(value), declared[name].type, what)
    return shape(**values)


def _converted(name: str, value: Any, declared: Any, what: str) -> Any:
    if hasattr(value, "columns"):
        raise ProcinvError(
            f"The {what} '{name}' cannot be a DataFrame, since a run has to remember it. Give the "
            "path of a file, or merge a table of cases into the events."
        )
    expected = msgspec.inspect.type_info(declared)
    if isinstance(expected, msgspec.inspect.LiteralType) and value not in expected.values:
        raise unknown_name(name.replace("_", " "), str(value), map(str, expected.values))
    if isinstance(expected, msgspec.inspect.VarTupleType) and isinstance(value, str | PathLike):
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
    """Paths, times and NumPy values as the built-in values that they stand for."""
    if hasattr(value, "__fspath__"):
        return value.__fspath__()
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"A {type(value).__name__} does not fit here")
