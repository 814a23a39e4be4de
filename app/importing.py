"""Loading pairs that were made elsewhere."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from app.errors import AppError
from app.project import Project
from app.records import PairRecord, home_clip, read_records, span_of
from app.video_names import VideoNames, means, video_key
from app.wording import count
from db import clips, pairs, videos
from db.database import Record
from gpn.records import Span


def import_pairs(
    project: Project, paths: Sequence[Path], *, pending: bool, file_format: str | None = None
) -> str:
    """Import every file or none; return what happened."""
    records = [each for path in paths for each in _keyed_records(path, file_format)]
    rows: dict[str, dict[str, Any]] = {}
    known = unwanted = 0
    with project.db.write() as connection:
        clips_of = cache(partial(clips.of_video, connection))
        names = VideoNames(video.name for video in videos.ready(connection))
        stored = pairs.wordings(connection, [key for _, key, _ in records])
        for place, key, record in records:
            wording = (record.question, record.answer)
            if key in stored:
                video, wordings = stored[key]
                if wording not in wordings or not (
                    video == record.video or video_key(video) == video_key(record.video)
                ):
                    raise AppError(f"{place}: the id {key} already belongs to a different pair.")
                known += 1
            elif record.status in ("rejected", "superseded"):
                unwanted += 1
            else:
                stored[key] = record.video, {wording}
                name = names.find(record.video, place)
                own_clips = clips_of(name) if name else []
                record.video = name or record.video
                if own_clips and not _fits(own_clips, span_of(record)):
                    raise AppError(
                        f"{place}: the span starts at {record.start} s, but the video lasts "
                        f"{own_clips[0].duration} s."
                    )
                clip_id = home_clip(own_clips, span_of(record)).id if own_clips else None
                rows[key] = {"key": key, "clip_id": clip_id, **_row(record, pending)}
        pairs.add(connection, list(rows.values()))

    waiting = [row["video_name"] for row in rows.values() if row["clip_id"] is None]
    notes = [f"Imported {count(len(rows), 'pair')}."]
    if known:
        notes.append(f"{known:,} already in the project.")
    if unwanted:
        notes.append(f"Left out {unwanted:,} marked rejected or superseded.")
    if waiting:
        notes.append(f"{len(waiting):,} waiting for a video, such as {waiting[0]}.")
    return " ".join(notes)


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
        clips.recount(connection, [clip.id for clip in own_clips])


def _fits(own_clips: Sequence[Record], span: Span | None) -> bool:
    return span is None or span[0] < own_clips[0].duration


def _keyed_records(path: Path, file_format: str | None) -> Iterator[tuple[str, str, PairRecord]]:
    """A record with no id gets one from its content, so that importing it again adds nothing."""
    repeats: Counter[str] = Counter()
    for place, record, _ in read_records(path, file_format):
        content = repr((record.video, record.question, record.answer, record.start, record.end))
        repeats[content] += 1
        if record.id:
            yield place, record.id, record
            continue
        digest = hashlib.sha256(f"{content}{repeats[content]}".encode()).hexdigest()[:32]
        yield place, digest, record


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
