"""The project's own question types, as `[[types]]` tables in its settings."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from app.errors import AppError
from app.pair_fields import first_problem
from gpn.question_types import DEFAULT_TYPES, QuestionType, with_defaults

TYPES_TEMPLATE = """\
# Your own question types come last, one table each. The built-in types share what is left.
# To change a built-in type's share, or turn it off with 0, give just its name and share.
#
#   [[types]]
#   name = "ingredient"
#   description = "which food is being cut, added or cooked"
#   examples = ["What ingredient is being added?", "What food is in the pan?"]
#   share = 0.25
"""
_BUILT_IN = {each.name: each for each in DEFAULT_TYPES}
_Line = Annotated[str, Field(min_length=1, max_length=300)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    name: Annotated[str, Field(min_length=1, max_length=40)]
    description: Annotated[str, Field(max_length=300)] = ""
    examples: Annotated[tuple[_Line, ...], Field(max_length=8)] = ()
    share: Annotated[float, Field(ge=0, le=1)]


def read_types(
    tables: Any, path: Path, *, other_settings: Collection[str]
) -> tuple[QuestionType, ...]:
    if not isinstance(tables, list) or not all(isinstance(each, dict) for each in tables):
        raise AppError(f"{path}: each question type is a table headed [[types]].")
    types: dict[str, QuestionType] = {}
    for number, values in enumerate(tables, 1):
        place = f"{path}, question type {number}"
        if strays := [name for name in values if name in other_settings]:
            raise AppError(f"{place}: move {strays[0]} above the first [[types]].")
        try:
            table = _Table.model_validate(values)
        except ValidationError as error:
            raise AppError(f"{place}: {first_problem(error)}.") from error
        built_in = _BUILT_IN.get(table.name)
        if not built_in and not table.examples:
            raise AppError(f"{place}: {table.name} needs at least one question in examples.")
        if table.name in types:
            raise AppError(f"{place}: {table.name} is listed twice.")
        description = table.description or (built_in.description if built_in else "")
        types[table.name] = QuestionType(table.name, description, table.share, table.examples)

    if (total := sum(each.share for each in types.values())) > 1.001:
        raise AppError(f"{path}: the shares of the question types add up to {total:g}, above 1.")
    if not any(each.share for each in with_defaults(list(types.values()))):
        raise AppError(f"{path}: every question type is turned off.")
    return tuple(types.values())
