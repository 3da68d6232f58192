"""The JSON that the server takes and gives, and its limits."""

from typing import Annotated, Generic, TypeVar

import msgspec
from msgspec import Meta, Struct

MOST_BYTES = 8 * 2**20
MOST_CASES = 10_000
MOST_EVENTS = 100_000
MOST_PROBLEMS = 20

Text = Annotated[str, Meta(max_length=100_000)]
Name = int | Text
"""Ids and activities may come as whole numbers."""
Value = bool | int | float | Text | None
Timestamp = Annotated[
    str | None,
    Meta(description="ISO 8601. Without an offset it is in the run's --timezone, else UTC."),
]
# Decoded one by one, so that a refusal can name the attribute.
_UndecodedValue = Annotated[msgspec.Raw, Meta(extra_json_schema=msgspec.json.schema(Value))]
Attributes = dict[Text, _UndecodedValue] | None
Shape = TypeVar("Shape")


# A misspelled field would otherwise count as absent, and quietly change the answer.
class _Message(Struct, forbid_unknown_fields=True, kw_only=True):
    pass


class Event(_Message):
    activity: Name
    timestamp: Timestamp = None
    lifecycle: Text | None = None
    attributes: Attributes = None


class Case(_Message, kw_only=True):
    id: Name
    attributes: Annotated[Attributes, Meta(description="Visible from the first event.")] = None


class LogCase(Case):
    events: Annotated[list[Event], Meta(min_length=1)]


class TextCase(Case):
    text: Text
    timestamp: Timestamp = None


class SensorCase(Case):
    window: Annotated[list[list[float]], Meta(min_length=1, description="Steps by channels.")]


SHAPES = {"log": LogCase, "text": TextCase, "sensor": SensorCase}


class Question(_Message, Generic[Shape]):
    cases: list[Shape]
    top: Annotated[int, Meta(ge=1, description="Adds prediction_2, probability_2 and so on.")] = 1
    explain: Annotated[bool, Meta(description="Adds the attributes that moved each one.")] = False
    suffix: Annotated[bool, Meta(description="False leaves out a run's slowest forecast.")] = True


class Prediction(Struct):
    """Further keys follow, as the columns of `procinv predict` do."""

    case: str
    position: Annotated[int, Meta(description="The number of events seen.")]
    prediction: str
    probability: float


class Answer(Struct, omit_defaults=True):
    predictions: list[Prediction]
    warnings: list[str] = []


class Health(Struct):
    status: str
    run: str


class Problem(Struct):
    field: Annotated[str, Meta(examples=["cases[0].events[2].timestamp"])]
    message: str


class Refusal(Struct):
    detail: list[Problem]


class BadRequestError(Exception):
    """A request that cannot be answered, with the fields at fault."""

    def __init__(self, *problems: Problem, status: int = 422) -> None:
        super().__init__(*problems)
        self.problems = list(problems)
        self.status = status


def bad_field(field: str, message: str, status: int = 422) -> BadRequestError:
    return BadRequestError(Problem(field, message), status=status)
