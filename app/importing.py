"""Loading pairs, dialogs and captions that were made elsewhere."""

import hashlib
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from app.dialog_records import CaptionRecord, DialogRecord
from app.errors import AppError
from app.project import Project
from app.records import PairRecord, checked, home_clip, pair_record, span_of, written_records
from app.video_names import VideoNames, means, video_key
from app.wording import count
from db import captions, clips, dialogs, pairs, text_index, videos
from db.database import Record
from gpn.records import Span

_UNWANTED = ("rejected", "superseded")


def import_files(
    project: Project, paths: Sequence[Path], *, pending: bool, file_format: str | None = None
) -> str:
    """Import every file or none; return what happened."""
    found: dict[str, list[Any]] = {"pair": [], "dialog": [], "caption": []}
    for path in paths:
        for kind, *entry in _keyed_records(path, file_format):
            found[kind].append(entry)
    with project.db.write() as connection:
        homes = _Homes(connection)
        notes: list[str] = []
        if found["pair"] or not any(found.values()):
            notes += _import_pairs(connection, found["pair"], homes, pending).notes("pair")
        if found["dialog"]:
            notes += _import_dialogs(connection, found["dialog"], homes, pending).notes("dialog")
        if rows := [_caption_row(record) for _, _, record in found["caption"]]:
            new = captions.add_new(connection, rows)
            notes += _Tally(new, known=len(rows) - new).notes("caption")
    return " ".join(notes)


@dataclass
class _Tally:
    new: int = 0
    known: int = 0
    unwanted: int = 0
    waiting: list[str] = field(default_factory=list)

    def add(self, video: str, clip_id: int | None) -> None:
        self.new += 1
        if clip_id is None:
            self.waiting.append(video)

    def notes(self, unit: str) -> Iterator[str]:
        yield f"Imported {count(self.new, unit)}."
        if self.known:
            yield f"{self.known:,} already in the project."
        if self.unwanted:
            yield f"Left out {self.unwanted:,} marked rejected or superseded."
        if self.waiting:
            yield f"{len(self.waiting):,} waiting for a video, such as {self.waiting[0]}."


class _Homes:
    def __init__(self, connection: Connection) -> None:
        self._clips_of = cache(partial(clips.of_video, connection))
        self._names = VideoNames(v.name for v in videos.ready(connection) if not v.partial)

    def find(self, video: str, span: Span | None, place: str) -> tuple[str, int | None]:
        """Return the video's name in the project, and the clip, if it is there."""
        if not (name := self._names.find(video, place)):
            return video, None
        own_clips = self._clips_of(name)
        if span and not _fits(own_clips, span):
            raise AppError(
                f"{place}: the span starts at {span[0]} s, but the video lasts "
                f"{own_clips[0].duration} s."
            )
        return name, home_clip(own_clips, span).id


def _import_pairs(
    connection: Connection,
    records: Sequence[tuple[str, str, PairRecord]],
    homes: _Homes,
    pending: bool,
) -> _Tally:
    rows, tally = [], _Tally()
    stored = pairs.wordings(connection, [key for _, key, _ in records])
    for place, key, record in records:
        wording = (record.question, record.answer)
        if key in stored:
            video, wordings = stored[key]
            if wording not in wordings or not (
                video == record.video or video_key(video) == video_key(record.video)
            ):
                raise AppError(f"{place}: the id {key} already belongs to a different pair.")
            tally.known += 1
        elif record.status in _UNWANTED:
            tally.unwanted += 1
        else:
            stored[key] = record.video, {wording}
            record.video, clip_id = homes.find(record.video, span_of(record), place)
            rows.append({"key": key, "clip_id": clip_id, **_row(record, pending)})
            tally.add(record.video, clip_id)
    pairs.add(connection, rows)
    return tally


def _import_dialogs(
    connection: Connection,
    records: Sequence[tuple[str, str, DialogRecord]],
    homes: _Homes,
    pending: bool,
) -> _Tally:
    new, tally, known = [], _Tally(), dialogs.keys(connection)
    new_wordings: dict[str, set[tuple[str, str]]] = {}
    for place, key, record in records:
        if key in known:
            said = {(turn.question, turn.answer) for _, turn in record.turns()}
            if record.id and not said <= (
                new_wordings.get(key) or dialogs.wordings(connection, key)
            ):
                raise AppError(f"{place}: the id {key} already belongs to a different dialog.")
            tally.known += 1
            continue
        known.add(key)
        if record.id:
            new_wordings[key] = {(turn.question, turn.answer) for _, turn in record.turns()}
        name, clip_id = homes.find(record.video, None, place)
        row = {"key": key, "video_name": name, "clip_id": clip_id, "caption": record.caption}
        new.append((row | {"extra": record.extra or None}, record))
        tally.add(name, clip_id)
    ids = dialogs.add(connection, [row for row, _ in new])
    turns = [
        _row(turn, pending)
        | {"key": uuid.uuid4().hex, "dialog_id": dialog_id, "part": part}
        | {name: row[name] for name in ("video_name", "clip_id")}
        for dialog_id, (row, record) in zip(ids, new, strict=True)
        for part, turn in record.turns()
        if turn.status not in _UNWANTED
    ]
    pairs.add(connection, turns)
    return tally


def _caption_row(record: CaptionRecord) -> dict[str, Any]:
    return {
        "video_name": record.video,
        "video_key": video_key(record.video),
        "text": record.caption,
    }


def link_waiting_pairs(connection: Connection, video_name: str) -> None:
    alike = pairs.waiting_for(connection, video_key(video_name))
    if waiting := [pair for pair in alike if means(pair.video_name, video_name)]:
        own_clips = clips.of_video(connection, video_name)
        # A span beyond the end belongs to another cut of the video, and goes on waiting.
        homes = {
            pair.id: {"clip_id": home_clip(own_clips, span_of(pair)).id, "video_name": video_name}
            for pair in waiting
            if _fits(own_clips, span_of(pair))
        }
        pairs.change(connection, homes)
        for dialog_id in {pair.dialog_id for pair in waiting} - {None}:
            dialogs.link(connection, dialog_id, own_clips[0].id, video_name)
        clips.recount(connection, clip_ids := [clip.id for clip in own_clips])
        text_index.renamed(connection, clip_ids)


def _fits(own_clips: Sequence[Record], span: Span | None) -> bool:
    return span is None or span[0] < own_clips[0].duration


def _keyed_records(path: Path, file_format: str | None) -> Iterator[tuple[str, str, str, Any]]:
    """A record with no id gets one from its content, so that importing it again adds nothing."""
    repeats: Counter[str] = Counter()
    record: PairRecord | DialogRecord
    for place, written in written_records(path, file_format):
        if "question" not in written and "rounds" in written:
            kind, record = "dialog", checked(DialogRecord, written, place)
            said = [(turn.question, turn.answer) for _, turn in record.turns()]
            content = repr((record.video, record.caption, said))
        elif "question" not in written and "caption" in written:
            yield "caption", place, "", checked(CaptionRecord, written, place)
            continue
        else:
            kind, record = "pair", pair_record(written, place)
            content = repr((record.video, record.question, record.answer, record.start, record.end))
        repeats[content] += 1
        key = record.id or hashlib.sha256(f"{content}{repeats[content]}".encode()).hexdigest()[:32]
        yield kind, place, key, record


def _row(record: PairRecord, pending: bool) -> dict[str, Any]:
    # A pair that its own file calls unconfirmed never becomes confirmed by being imported.
    pending = pending or record.status in ("pending", "disputed")
    return {
        **{name: getattr(record, name) for name in pairs.CONTENT},
        "video_name": record.video,
        "video_key": video_key(record.video),
        "choices": record.choices,
        "extra": record.extra or None,
        "origin": record.origin or "import",
        "source": "imported_pending" if pending else "imported",
        "status": "pending" if pending else "imported",
    }
