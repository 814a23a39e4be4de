"""Pair records from a file, and where in a video they belong."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from app.errors import AppError
from app.formats import native
from app.pair_fields import Name, PairFields, Text, first_problem
from db.database import Record
from gpn.question_types import infer_type
from gpn.records import Pair, Span


class PairRecord(PairFields):
    video: Text
    id: Name | None = None
    origin: Name | None = None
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


def read_records(path: Path) -> Iterator[tuple[str, PairRecord, dict[str, Any]]]:
    """Yield each record's place in the file, its checked fields, and the record as written."""
    for place, written in native.read(path):
        if not isinstance(written, dict):
            raise AppError(f"{place}: a record is an object with video, question and answer.")
        try:
            record = PairRecord.model_validate(written)
        except ValidationError as error:
            raise AppError(f"{place}: {first_problem(error)}.") from error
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
