"""What a user chooses when labelling and splitting."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from numbers import Real
from typing import Any, Literal

Split = Literal["time", "strict", "random"]
OpenCases = Literal["auto", "none"]


def time_text(time: Any) -> Any:
    """In Python, a time may also be a number of days or a timedelta."""
    if isinstance(time, timedelta):
        return f"{time / timedelta(hours=1):.10g}h" if time.seconds else f"{time.days}d"
    return f"{float(time):.10g}d" if isinstance(time, Real) else time


def _deadline_rules(given: Any) -> list[Any]:
    """One rule, a list, or a dict of times by `ATTR=VALUE`, with None for the other cases."""
    if isinstance(given, Mapping):
        return [
            f"{cases}:{time_text(time)}" if cases else time_text(time)
            for cases, time in given.items()
        ]
    rules = given if isinstance(given, list | tuple) else [given]
    return [time_text(rule) for rule in rules if rule is not None]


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
    open_when: dict[str, str | bool | tuple[str, ...]] = field(default_factory=dict)
    """By attribute, the value or values that mark a case as open. The empty text means no value."""
    until: tuple[str, ...] = ()
    """A case is done at its first event of one of these activities."""
    known_in_time: tuple[str, ...] = ()
    deadline: tuple[str, ...] = field(default=(), metadata={"convert": _deadline_rules})
    """Each is `TIME`, `ATTR` or `ATTR=VALUE:TIME`."""
    working_hours: str | None = None
    holidays: tuple[str, ...] = ()
    """Regions and dates. A file of dates is read once, when it is given."""
    pause: tuple[str, ...] = ()
    by: tuple[str, ...] = ()

    def open_values(self, attribute: str) -> tuple[str, ...]:
        given = self.open_when[attribute]
        if isinstance(given, bool):
            return (str(given).lower(),)
        return (given,) if isinstance(given, str) else given
