"""Clips, and which of them need the model's attention."""

import time
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Update,
    bindparam,
    exists,
    false,
    func,
    literal_column,
    or_,
    select,
    update,
)

from db import facts, queue_order
from db.database import Record
from db.schema import assignments, clips, pairs, videos

WITH_VIDEO = select(
    clips,
    *videos.c["name", "source", "size", "modified_ns", "fingerprint", "copied", "duration"],
    *videos.c["frame_seconds", "held_out", "partial"],
).join_from(clips, videos)
# The literal lets SQLite see that the partial index applies.
IS_OPEN = (clips.c.open_pairs > literal_column("0")) & clips.c.flag.is_(None)
IS_USABLE = clips.c.error.is_(None)
PROPOSED_BY = {"pairs": clips.c.version_id, "dialogs": clips.c.dialog_version_id}


def wanted_kinds(connection: Connection) -> list[str]:
    """Return what the app proposes in the background."""
    chosen = facts.get(connection, "proposes")
    return ["pairs"] if chosen is None else chosen


def want(connection: Connection, kinds: Sequence[str], *, unless_chosen: bool = False) -> None:
    if not unless_chosen or facts.get(connection, "proposes") is None:
        facts.put(connection, "proposes", list(kinds))


def needs_proposals(connection: Connection) -> ColumnElement[bool]:
    columns = (PROPOSED_BY[kind] for kind in wanted_kinds(connection) if kind in PROPOSED_BY)
    return or_(false(), *(column.is_(None) for column in columns)) & IS_USABLE


def free_queue() -> Select[*tuple[Any, ...]]:
    """Select the open clips that no screen holds, in the order that they will be given out."""
    leased = exists().where(
        assignments.c.clip_id == clips.c.id, assignments.c.expires_at > time.time()
    )
    return WITH_VIDEO.where(IS_OPEN, IS_USABLE, ~leased).order_by(clips.c.priority.desc())


def get(connection: Connection, clip_id: int) -> Record | None:
    return connection.execute(WITH_VIDEO.where(clips.c.id == clip_id)).first()


def of_video(connection: Connection, name: str) -> Sequence[Record]:
    return connection.execute(WITH_VIDEO.where(videos.c.name == name).order_by(clips.c.start)).all()


def usable(connection: Connection) -> Sequence[Record]:
    return connection.execute(WITH_VIDEO.where(IS_USABLE).order_by(clips.c.id)).all()


def next_in_queue(connection: Connection, limit: int) -> Sequence[Record]:
    return connection.execute(free_queue().limit(limit)).all()


def is_in_queue(connection: Connection, clip_id: int) -> bool:
    return connection.execute(free_queue().where(clips.c.id == clip_id)).first() is not None


def next_unproposed(connection: Connection, kind: str, limit: int) -> Sequence[Record]:
    query = WITH_VIDEO.where(PROPOSED_BY[kind].is_(None), IS_USABLE).order_by(clips.c.id)
    return connection.execute(query.limit(limit)).all()


def unproposed_ids(connection: Connection, kind: str) -> Sequence[int]:
    query = select(clips.c.id).where(PROPOSED_BY[kind].is_(None), IS_USABLE)
    return connection.scalars(query.order_by(clips.c.id)).all()


def count_unproposed(connection: Connection, kind: str) -> int:
    query = select(func.count()).where(PROPOSED_BY[kind].is_(None), IS_USABLE)
    return connection.execute(query).scalar_one()


def any_proposed(connection: Connection, kind: str) -> bool:
    return bool(connection.scalar(select(exists().where(PROPOSED_BY[kind].is_not(None)))))


def proposed_by_others(
    connection: Connection, kind: str, version_id: int, limit: int
) -> Sequence[Record]:
    query = free_queue().where(PROPOSED_BY[kind] != version_id)
    return connection.execute(query.limit(limit)).all()


def next_unscored(connection: Connection) -> Record | None:
    """Return a clip with imported pairs that await an agreement."""
    unscored = select(pairs.c.clip_id).where(
        pairs.c.version_id.is_(None), pairs.c.status == "pending"
    )
    query = WITH_VIDEO.where(clips.c.id.in_(unscored), IS_USABLE).limit(1)
    return connection.execute(query).first()


def counts(connection: Connection) -> dict[str, int]:
    conditions = {
        "total": IS_USABLE,
        "unproposed": needs_proposals(connection),
        "open": IS_OPEN & IS_USABLE,
        "flagged": clips.c.flag.is_not(None),
    }
    query = select(*(func.count().filter(value).label(name) for name, value in conditions.items()))
    return connection.execute(query.select_from(clips)).one()._asdict()


def change(connection: Connection, clip_id: int, **values: Any) -> None:
    connection.execute(update(clips).where(clips.c.id == clip_id).values(**values))


def set_error_of_video(connection: Connection, video_id: int, error: str | None) -> None:
    query = update(clips).where(clips.c.video_id == video_id, clips.c.error.is_distinct_from(error))
    connection.execute(query.values(error=error))


def clear_flags(connection: Connection) -> None:
    connection.execute(update(clips).where(clips.c.flag.is_not(None)).values(flag=None))


def recount(connection: Connection, clip_ids: Sequence[int]) -> None:
    """Bring the clips' places in the queue in line with their pending pairs."""
    if clip_ids:
        query = _recounting_one(queue_order.current_rule(connection))
        connection.execute(query, [{"clip": clip_id} for clip_id in clip_ids])


def recount_open(connection: Connection) -> None:
    query = _recounting(queue_order.current_rule(connection))
    connection.execute(query.where(clips.c.open_pairs > 0))


@lru_cache(maxsize=4)
def _recounting_one(rule: queue_order.Rule) -> Update:
    return _recounting(rule).where(clips.c.id == bindparam("clip"))


def _recounting(rule: queue_order.Rule) -> Update:
    pending = (pairs.c.clip_id == clips.c.id) & (pairs.c.status == "pending")
    mean_worth = select(func.coalesce(func.avg(rule.worth()), 0)).where(pending)
    return update(clips).values(
        open_pairs=select(func.count()).where(pending).scalar_subquery(),
        priority=mean_worth.scalar_subquery(),
    )
