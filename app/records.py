"""Records from a file, and where in a video they belong."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, StringConstraints, ValidationError

from app import formats
from app.errors import AppError
from app.formats.rows import rows_of
from app.pair_fields import MAX_TEXT_CHARACTERS, Name, PairFields, Text, first_problem
from db.database import Record
from gpn.question_types import infer_type
from gpn.records import Pair, Proposal, Span

Option = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_TEXT_CHARACTERS)]
Status = Literal[
    "pending", "accepted", "rejected", "edited", "written", "imported", "disputed", "superseded"
]
UNWANTED = ("rejected", "superseded")
Checked = TypeVar("Checked", bound=BaseModel)


class PairRecord(PairFields):
    video: Text
    id: Name | None = None
    origin: Name | None = None
    choices: Annotated[list[Option], Field(min_length=2, max_length=10)] | None = None
    extra: dict[str, Any] | None = None  # what only its own format has
    status: Status | None = None


def written_records(path: Path, file_format: str | None) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each native record, of a pair, a dialog or a caption, with its place in the file."""
    rows = rows_of(path)
    if (first := next(rows, None)) is None:
        return
    fitting = (name for name in formats.NAMES if formats.module(name).fits(first[1], path))
    yield from formats.module(file_format or next(fitting)).read(
        itertools.chain([first], rows), path
    )


def checked(kind: type[Checked], written: dict[str, Any], place: str) -> Checked:
    try:
        return kind.model_validate(written)
    except ValidationError as error:
        raise AppError(f"{place}: {first_problem(error)}.") from error


def pair_record(written: dict[str, Any], place: str) -> PairRecord:
    record = checked(PairRecord, written, place)
    if record.choices and record.answer not in record.choices:
        raise AppError(f"{place}: the answer is not among the choices.")
    record.type = record.type or infer_type(record.question)
    return record


def read_records(path: Path) -> Iterator[tuple[str, PairRecord, dict[str, Any]]]:
    """Yield each pair's place in the file, its checked fields, and the native record."""
    for place, written in written_records(path, None):
        yield place, pair_record(written, place), written


def span_of(fields: Record | PairFields) -> Span | None:
    return None if fields.start is None or fields.end is None else (fields.start, fields.end)


def pair_of(fields: Record | PairFields) -> Pair:
    return Pair(fields.question, fields.answer, fields.type or "other", span_of(fields))


def score_columns(proposal: Proposal, version: Record) -> dict[str, Any]:
    scores = {
        name: getattr(proposal, name) for name in ("pretester_answer", "signals", "agreement")
    }
    return scores | {"version_id": version.id}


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
