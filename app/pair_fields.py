"""The rules for a pair's fields, the same for a reviewer's edit and an imported record."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError
from pydantic import model_validator as validator

MAX_TEXT_CHARACTERS = 10_000

_NO_NUL = r"^[^\x00]*$"  # which PostgreSQL cannot store
Text = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=MAX_TEXT_CHARACTERS, pattern=_NO_NUL
    ),
]
Name = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=_NO_NUL)]
Seconds = Annotated[float, Field(ge=0, le=1e7)]


class PairFields(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    question: Text
    answer: Text
    type: Name | None = None
    start: Seconds | None = None
    end: Seconds | None = None

    @validator(mode="after")
    def _check_span(self) -> Self:
        if (self.start is None) != (self.end is None):
            raise ValueError("a span needs both start and end")
        if self.start is not None and self.end is not None and self.start >= self.end:
            raise ValueError(f"the span must end after it starts, not {self.start} to {self.end}")
        return self


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "string_pattern_mismatch":
        message = "it holds a null character"
    return f"{problem['loc'][-1]}: {message.lower()}" if problem["loc"] else message
