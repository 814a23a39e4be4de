"""Looking through the pairs: by search, and the disputed ones in turn."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, literal_column, or_, select

from db import text_index
from db.database import Record
from db.pairs import CURRENT
from db.schema import COUNTED, CURATED, clips, pairs, reviewers, verdicts, videos, votes

_DISPUTED = pairs.c.status == literal_column("'disputed'")  # so that its partial index applies
_WITH_CLIP = (
    CURRENT.add_columns(
        clips.c.start.label("clip_start"),
        clips.c.end.label("clip_end"),
        videos.c.fingerprint,
        pairs.c.extra,
    )
    .join(clips, clips.c.id == pairs.c.clip_id)
    .join(videos)
)


def search(
    connection: Connection, *, text: str, status: str, type: str, after: int, limit: int
) -> Sequence[Record]:
    """Every word of `text` must be in the question, the answer or the video's name."""
    now = CURRENT.selected_columns
    query, order = text_index.narrowed(connection, _WITH_CLIP, text.split())
    query = query.where(order > after)
    for word in text.split():
        places = (now.question, now.answer, pairs.c.video_name)
        query = query.where(or_(*(place.icontains(word, autoescape=True) for place in places)))
    if status == "marked":
        query = query.where(pairs.c.mark.is_not(None))
    elif status == "disputed":
        query = query.where(_DISPUTED)
    elif status:
        query = query.where(pairs.c.status.in_(CURATED if status == "curated" else [status]))
    else:
        query = query.where(pairs.c.status.not_in(("superseded", "planted")))
    if status != "disputed":
        query = query.where(pairs.c.part.is_distinct_from("options"))
    if type:
        query = query.where(now.type == type)
    return connection.execute(query.order_by(order).limit(limit)).all()


def by_keys(connection: Connection, keys: Sequence[str]) -> Sequence[Record]:
    return connection.execute(_WITH_CLIP.where(pairs.c.key.in_(keys))).all()


def count_disputed(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(_DISPUTED)).scalar_one()


def has_dispute(connection: Connection, clip_id: int) -> bool:
    query = select(pairs.c.id).where(pairs.c.clip_id == clip_id, pairs.c.status == "disputed")
    return connection.scalar(query.limit(1)) is not None


def standing_verdicts(connection: Connection, pair_id: int) -> Sequence[Record]:
    query = (
        select(verdicts)
        .join(votes, votes.c.verdict_id == verdicts.c.id)
        .join(reviewers, reviewers.c.id == votes.c.reviewer_id)
        .where(votes.c.pair_id == pair_id, votes.c.kind.in_(COUNTED), ~reviewers.c.excluded)
    )
    return connection.execute(query.order_by(verdicts.c.id)).all()
