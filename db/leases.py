"""Who has which clip. A seat is one open review screen."""

import time
from collections.abc import Collection, Sequence

from sqlalchemy import Connection, delete, exists, func, insert, select

from db import clips as clip_queries
from db.database import Record
from db.schema import clips, leases, skips

LEASE_SECONDS = 120  # screens renew well within this, even from a background tab


def release(connection: Connection, seat: str) -> None:
    connection.execute(
        delete(leases).where((leases.c.seat == seat) | (leases.c.expires_at <= time.time()))
    )


def hold(connection: Connection, seat: str, clip_ids: Collection[int]) -> list[int]:
    """Make these the seat's only clips; return those that another seat has taken meanwhile."""
    release(connection, seat)
    taken = list(connection.scalars(select(leases.c.clip_id).where(leases.c.clip_id.in_(clip_ids))))
    free = select(clips.c.id).where(clips.c.id.in_(set(clip_ids) - set(taken)))
    _grant(connection, seat, connection.scalars(free).all())
    return taken


def claim(
    connection: Connection, seat: str, reviewer_id: int, count: int, *, prefer: int | None = None
) -> list[Record]:
    """Lease up to `count` more clips. Call after `hold`, in the same transaction."""
    skipped = exists().where(skips.c.clip_id == clips.c.id, skips.c.reviewer_id == reviewer_id)
    queue = clip_queries.free_queue().where(~skipped)
    claimed: list[Record] = []
    for query in [queue.where(clips.c.id == prefer), queue] if prefer else [queue]:
        rows = connection.execute(query.limit(count - len(claimed))).all()
        _grant(connection, seat, [row.id for row in rows])
        claimed += rows
    return claimed


def set_skipped(connection: Connection, clip_id: int, reviewer_id: int, skipped: bool) -> None:
    connection.execute(delete(skips).filter_by(clip_id=clip_id, reviewer_id=reviewer_id))
    if skipped:
        connection.execute(insert(skips).values(clip_id=clip_id, reviewer_id=reviewer_id))


def count_skipped(connection: Connection, reviewer_id: int) -> int:
    query = select(func.count()).select_from(skips.join(clips))
    return connection.execute(
        query.where(skips.c.reviewer_id == reviewer_id, clip_queries.IS_OPEN)
    ).scalar_one()


def clear_skips(connection: Connection, reviewer_id: int) -> None:
    connection.execute(delete(skips).filter_by(reviewer_id=reviewer_id))


def _grant(connection: Connection, seat: str, clip_ids: Sequence[int]) -> None:
    if clip_ids:
        lease = {"seat": seat, "expires_at": time.time() + LEASE_SECONDS}
        connection.execute(insert(leases), [{"clip_id": each, **lease} for each in clip_ids])
