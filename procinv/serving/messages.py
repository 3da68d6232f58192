"""The JSON that the server takes and gives, and its limits."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat, StringConstraints

MOST_BYTES = 8 * 2**20
MOST_CASES = 10_000
MOST_EVENTS = 100_000
_MOST_CHARACTERS = 100_000


def _as_text(value: Any) -> Any:
    """Ids and activities may come as whole numbers."""
    return str(value) if isinstance(value, int) and not isinstance(value, bool) else value


def _in_iso_8601(value: Any) -> str | None:
    if value is None or value == "":
        return None
    try:
        return datetime.fromisoformat(value).isoformat()
    except (TypeError, ValueError):
        raise ValueError("give a time in ISO 8601, such as 2024-03-01T09:30:00Z") from None


def _single(value: Any) -> Any:
    """One clear complaint, where the union below would make one for each of its members."""
    if isinstance(value, list | dict):
        raise ValueError("give a text, a number, true, false or null")
    return value


Text = Annotated[str, StringConstraints(max_length=_MOST_CHARACTERS)]
Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=_MOST_CHARACTERS),
    BeforeValidator(_as_text),
]
Timestamp = Annotated[
    str | None,
    BeforeValidator(_in_iso_8601),
    Field(description="ISO 8601. Without an offset it is in the run's --timezone, else UTC."),
]
Attributes = dict[Text, Annotated[bool | int | float | Text | None, BeforeValidator(_single)]]


class _Message(BaseModel):
    # A misspelled field would otherwise count as absent, and quietly change the answer.
    model_config = ConfigDict(extra="forbid")


class Event(_Message):
    activity: Name
    timestamp: Timestamp = None
    lifecycle: Text | None = None
    attributes: Attributes | None = None


class Case(_Message):
    id: Name
    attributes: Attributes | None = Field(None, description="Visible from the first event.")


class LogCase(Case):
    events: list[Event] = Field(min_length=1)


class TextCase(Case):
    text: Text
    timestamp: Timestamp = None


class SensorCase(Case):
    window: list[list[FiniteFloat]] = Field(min_length=1, description="Steps by channels.")


class Question(_Message):
    top: int = Field(1, ge=1, description="Adds prediction_2, probability_2 and so on.")
    explain: bool = Field(False, description="Adds the attributes that moved each prediction.")


class LogQuestion(Question):
    cases: list[LogCase]


class TextQuestion(Question):
    cases: list[TextCase]


class SensorQuestion(Question):
    cases: list[SensorCase]


class Prediction(BaseModel):
    model_config = ConfigDict(extra="allow")

    case: str
    position: int = Field(description="The number of events seen.")
    prediction: str
    probability: float


class Answer(BaseModel):
    predictions: list[Prediction]
    warnings: list[str] = []


class Health(BaseModel):
    status: str
    run: str


class Problem(BaseModel):
    field: str = Field(examples=["cases[0].events[2].timestamp"])
    message: str


class Refusal(BaseModel):
    detail: list[Problem]


class BadRequestError(Exception):
    """A request that cannot be answered, with the field at fault."""

    def __init__(self, field: str, message: str, status: int = 422) -> None:
        super().__init__(f"{field}: {message}")
        self.problem = Problem(field=field, message=message)
        self.status = status
