"""What a user chooses when labelling and splitting."""

from dataclasses import dataclass, field
from typing import Literal

Split = Literal["time", "strict", "random"]
OpenCases = Literal["auto", "none"]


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

    def open_values(self, attribute: str) -> tuple[str, ...]:
        given = self.open_when[attribute]
        if isinstance(given, bool):
            return (str(given).lower(),)
        return (given,) if isinstance(given, str) else given
