"""Dialogs and captions: from a file, from the database, and as the agents take them."""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection

from app.formats.shared import UNDISCLOSED
from app.pair_fields import Name, Text
from app.records import PairRecord, Status
from app.video_names import Known, VideoNames, distinguishing_keys, video_key
from db import captions, dialogs, videos
from db.database import Record
from db.schema import CURATED
from gpn.question_types import infer_type
from gpn.records import DESCRIBE, Dialog, Source, Turn

MAX_ROUNDS = 1000
_TURN_FIELDS = ("question", "answer", "type", "status", "origin")


class _Written(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class CaptionRecord(_Written):
    video: Text
    caption: Text


class _Description(_Written):
    answer: Text
    status: Status | None = None
    origin: Name | None = None
    extra: dict[str, Any] | None = None


class _Round(_Description):
    question: Text


class DialogRecord(_Written):
    video: Text
    id: Name | None = None
    caption: Text | None = None
    rounds: Annotated[list[_Round], Field(max_length=MAX_ROUNDS)]
    description: _Description | None = None
    extra: dict[str, Any] | None = None

    def turns(self) -> Iterator[tuple[str, PairRecord]]:
        for turn in self.rounds:
            yield (
                "round",
                PairRecord(video=self.video, type=infer_type(turn.question), **vars(turn)),
            )
        if self.description:
            said = vars(self.description)
            yield (
                "description",
                PairRecord(video=self.video, question=DESCRIBE, type="other", **said),
            )


def captions_of(connection: Connection, video_name: str) -> list[str]:
    alike = captions.alike(connection, video_key(video_name))
    if not alike or not (video := videos.find(connection, name=video_name)):
        return []
    names = VideoNames([Known(video.name, video.name, video.source)])
    keys = distinguishing_keys(caption.video_name for caption in alike)
    return [each.text for each in alike if names.fitting(each.video_name, keys[each.video_name])]


def dialog_of(
    connection: Connection, row: Record, turns: Sequence[Record], confident_from: float = math.inf
) -> Dialog:
    def source(turn: Record) -> Source | None:
        if turn.status in CURATED:
            return "human" if turn.by_a_person else "accepted"
        return "pseudo" if not turn.votes and (turn.agreement or 0) >= confident_from else None

    kept = [turn for turn in turns if turn.status != "rejected" and turn.answer != UNDISCLOSED]
    described = [Turn(DESCRIBE, t.answer, source(t)) for t in kept if t.part == "description"]
    description = described[-1] if described else None
    # A caption that is the description itself would teach A-BOT to copy.
    others = (
        c for c in captions_of(connection, row.video_name) if c not in [t.answer for t in described]
    )
    return Dialog(
        rounds=tuple(Turn(t.question, t.answer, source(t)) for t in kept if t.part == "round"),
        description=description,
        caption=row.caption or next(others, ""),
        rejected=tuple(t.question for t in turns if t.status == "rejected" and t.part == "round"),
    )


def dialog_records(connection: Connection, selection: str) -> Iterator[dict[str, Any]]:
    """Yield native records. Only `all` keeps rejected turns."""
    for row, turns in dialogs.every(connection):
        if selection not in ("all", dialogs.status(row, turns)):
            continue
        parts: dict[str, list[dict[str, Any]]] = {"round": [], "description": []}
        for turn in turns:
            if selection == "all" or turn.status != "rejected":
                agreement = None if turn.agreement is None else round(turn.agreement, 4)
                fields = {name: getattr(turn, name) for name in _TURN_FIELDS}
                parts[turn.part].append(
                    fields | {"agreement": agreement, "extra": turn.extra or {}}
                )
        described = [each | {"question": DESCRIBE} for each in parts["description"]]
        yield {
            "id": row.key,
            "video": row.video_name,
            "start": turns[0].proposed_start if turns else None,
            "end": turns[0].proposed_end if turns else None,
            "caption": row.caption,
            "rounds": parts["round"],
            "description": described[-1] if described else None,
            "extra": row.extra or {},
        }
