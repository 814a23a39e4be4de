"""Pair records from a file, and where in a video they belong."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints, ValidationError

from app import formats
from app.errors import AppError
from app.formats.rows import rows_of
from app.pair_fields import MAX_TEXT_CHARACTERS, Name, PairFields, Text, first_problem
from db.database import Record
from gpn.question_types import infer_type
from gpn.records import Pair, Span

Option = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_TEXT_CHARACTERS)]


class PairRecord(PairFields):
    video: Text
    id: Name | None = None
    origin: Name | None = None
    choices: Annotated[list[Option], Field(min_length=2, max_length=10)] | None = None
    extra: dict[str, Any] | None = None  # what only its own format has
    status: (
        Literal[
            "pending",
            "accepted",
            "rejected",
            "edited",
            "written",
            "imported",
            "disputed",
            "superseded",
        ]
        | None
    ) = None


def read_records(
    path: Path, file_format: str | None = None
) -> Iterator[tuple[str, PairRecord, dict[str, Any]]]:
    """Yield each record's place in the file, its checked fields, and the native record."""
    rows = rows_of(path)
    if (first := next(rows, None)) is None:
        return
    fitting = (name for name in formats.NAMES if formats.module(name).fits(first[1], path))
    reader = formats.module(file_format or next(fitting))
    for place, written in reader.read(itertools.chain([first], rows), path):
        try:
            record = PairRecord.model_validate(written)
        except ValidationError as error:
            raise AppError(f"{place}: {first_problem(error)}.") from error
        if record.choices and record.answer not in record.choices:
            raise AppError(f"{place}: the answer is not among the choices.")
        record.type = record.type or infer_type(record.question)
        yield place, record, written


def span_of(fields: Record | PairFields) -> Span | None:
    return None if fields.start is None or fields.end is None else (fields.start, fields.end)


def pair_of(fields: Record | PairFields) -> Pair:
    return Pair(fields.question, fields.answer, fields.type or "other", span_of(fields))


def home_clip(clips: Sequence[Record], span: Span | None) -> Record:
    """Return the clip of a video that holds most of the span."""
    if span is None:
        return clips[0]
    return max(clips, key=lambda clip: min(clip.end, span[1]) - max(clip.start, span[0]))


def window(clip: Record, span: Span | None) -> Span:
    """Return what a model must watch for a pair: its clip, unless the pair reaches beyond it."""
    start, end = span or (0.0, clip.duration)
    if start >= clip.duration or (clip.start - 0.01 <= start and end <= clip.end + 0.01):
        return clip.start, clip.end
    return start, min(end, clip.duration)
