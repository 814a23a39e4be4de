"""Giving imported records their video and clip: at once, or when the video arrives."""

from collections.abc import Iterable, Sequence
from functools import cache, partial
from pathlib import Path

from sqlalchemy import Connection

from app.errors import AppError
from app.project import Project
from app.records import home_clip, span_of
from app.video_names import Known, VideoNames
from db import clips, dialogs, pairs, text_index, videos
from db.database import Record
from gpn.records import Span


class Homes:
    def __init__(self, connection: Connection, coming: Iterable[str] = ()) -> None:
        known = [Known(*row) for row in videos.spellings(connection)]
        sources = {video.source for video in known}
        self.names = VideoNames([*known, *(Known("", s, s) for s in coming if s not in sources)])
        self.clips_of = cache(partial(clips.of_video, connection))

    def clip(self, name: str, span: Span | None, place: str) -> Record:
        own_clips = self.clips_of(name)
        if span and not _fits(own_clips, span):
            raise AppError(
                f"{place}: the span starts at {span[0]} s, but the video lasts "
                f"{own_clips[0].duration} s."
            )
        return home_clip(own_clips, span)


def link_waiting_pairs(project: Project, coming: Sequence[Path] = ()) -> None:
    """A pair goes on waiting if it could mean two videos, be they there or still `coming`."""
    with project.db.read() as connection:
        if not (waiting := pairs.waiting(connection)):
            return
        homes = Homes(connection, map(project.stored_path, coming))
        fitting, found = cache(homes.names.fitting), {}
        for pair in waiting:
            names = fitting(pair.video_name, pair.video_key)
            own_clips = homes.clips_of(names[0]) if len(names) == 1 else ()
            # A span beyond the end belongs to another cut of the video.
            if own_clips and _fits(own_clips, span_of(pair)):
                found[pair] = home_clip(own_clips, span_of(pair))
    clip_ids = list({clip.id for clip in found.values()})
    with project.db.write() as connection:
        pairs.change(
            connection, {p.id: {"clip_id": c.id, "video_name": c.name} for p, c in found.items()}
        )
        for dialog_id, clip in {p.dialog_id: c for p, c in found.items() if p.dialog_id}.items():
            dialogs.link(connection, dialog_id, clip.id, clip.name)
        clips.recount(connection, clip_ids)
        text_index.renamed(connection, clip_ids)


def _fits(own_clips: Sequence[Record], span: Span | None) -> bool:
    return span is None or span[0] < own_clips[0].duration
