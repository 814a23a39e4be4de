"""Source videos."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, case, delete, func, insert, select, update

from db import clips as clip_queries
from db import facts
from db.database import Record
from db.schema import CURATED, clips, copies, pairs, videos

HELD_OUT_EVERY = 4


def find(connection: Connection, **values: Any) -> Record | None:
    """Return the newest video with these column values."""
    query = select(videos).filter_by(**values).order_by(videos.c.id.desc()).limit(1)
    return connection.execute(query).first()


def create(connection: Connection, **values: Any) -> int:
    return connection.execute(insert(videos).values(**values).returning(videos.c.id)).scalar_one()


def change(connection: Connection, video_id: int, **values: Any) -> None:
    connection.execute(update(videos).where(videos.c.id == video_id).values(**values))


def forget(connection: Connection, video_id: int) -> None:
    """Remove a video that never became ready."""
    connection.execute(delete(videos).where(videos.c.id == video_id, videos.c.state != "ready"))


def note_copy(connection: Connection, video_id: int, name: str, source: str) -> None:
    connection.execute(delete(copies).filter_by(source=source))
    connection.execute(insert(copies).values(video_id=video_id, name=name, source=source))


def spellings(connection: Connection) -> Sequence[Record]:
    """Return each whole video's name, with the name and the path of each file that holds it."""
    whole = select(videos.c.name).where(videos.c.state == "ready", ~videos.c.partial)
    further = whole.add_columns(*copies.c["name", "source"]).join(copies)
    own = whole.add_columns(videos.c.name.label("listed_as"), videos.c.source)
    return [*connection.execute(further), *connection.execute(own)]


def make_ready(
    connection: Connection, video_id: int, spans: Sequence[tuple[float, float]], **values: Any
) -> None:
    """Store more clips, and settle the video's side of the split for good."""
    video = connection.execute(select(videos).where(videos.c.id == video_id)).one()
    if video.state == "ready" and not video.partial:  # another adder has finished it
        return
    if video.held_out is None:
        # Counting, unlike hashing, gives even a small project its share of held-out videos.
        earlier = facts.get(connection, "videos_split") or 0
        facts.put(connection, "videos_split", earlier + 1)
        values["held_out"] = earlier % HELD_OUT_EVERY == 1
    change(connection, video_id, state="ready", error=None, **values)
    if rows := [{"video_id": video_id, "start": start, "end": end} for start, end in spans]:
        connection.execute(insert(clips), rows)


def all_finished(connection: Connection, newest: int | None = None) -> Sequence[Record]:
    query = select(videos).where(videos.c.state != "adding").order_by(videos.c.id.desc())
    return connection.execute(query.limit(newest)).all()[::-1]


def troubled(connection: Connection) -> Sequence[Record]:
    query = select(videos).where(videos.c.error.is_not(None) | videos.c.damaged)
    return connection.execute(query.order_by(videos.c.id)).all()


def count_by_state(connection: Connection) -> dict[str, int]:
    query = select(videos.c.state, func.count()).where(videos.c.state != "adding")
    return dict(connection.execute(query.group_by(videos.c.state)).all())


def overview(connection: Connection, limit: int) -> Sequence[Record]:
    """Return videos with their counts: those that need attention first, then the newest."""
    own_clips = select(clips).where(clips.c.video_id == videos.c.id)
    troubled = select(clips.c.video_id).where(
        clips.c.flag.is_not(None) | clips.c.error.is_not(None)
    )
    first = case(((videos.c.state == "failed") | videos.c.id.in_(troubled), 0), else_=1)
    shown = select(videos.c.id).order_by(first, videos.c.id.desc()).limit(limit)
    summaries = {
        "clips": func.count(),
        "unproposed": func.count().filter(clip_queries.needs_proposals(connection)),
        "open_pairs": func.sum(clips.c.open_pairs),
        "flag": func.max(clips.c.flag),
        "clip_error": func.max(clips.c.error),
    }
    curated = own_clips.join(pairs).where(pairs.c.status.in_(CURATED), pairs.c.of_pair_id.is_(None))
    query = select(
        videos,
        *(own_clips.with_only_columns(value).label(name) for name, value in summaries.items()),
        curated.with_only_columns(func.count()).label("curated"),
    ).where(videos.c.id.in_(shown))
    return connection.execute(query.order_by(first, videos.c.id.desc())).all()


def ready(connection: Connection) -> Sequence[Record]:
    """Return each usable video, with the number of its `clips`."""
    count = select(func.count()).where(clips.c.video_id == videos.c.id).label("clips")
    return connection.execute(select(videos, count).where(videos.c.state == "ready")).all()
