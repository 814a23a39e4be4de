"""Who has which clip. An assignment is kept for good; its lease runs while a screen holds it.

A seat is one open review screen.
"""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    Connection,
    Double,
    Integer,
    bindparam,
    case,
    delete,
    exists,
    func,
    insert,
    literal_column,
    select,
    update,
)

from db import clips as clip_queries
from db.database import Record
from db.pairs import CONTENT
from db.schema import assignments, clips, pairs, verdicts, votes

LEASE_SECONDS = 120  # screens renew well within this, even from a background tab


@dataclass(frozen=True)
class Seat:
    reviewer_id: int
    name: str
    verdicts_per_pair: int

    def values(self, **more: Any) -> dict[str, Any]:
        own = {"me": self.reviewer_id, "my_seat": self.name, "k": self.verdicts_per_pair}
        return own | {"now": time.time()} | more


# The statements are built once: building one takes longer than running it.
_ME, _NOW = bindparam("me", type_=Integer), bindparam("now", type_=Double)
_MINE = assignments.c.reviewer_id == _ME
_others, _their_votes = assignments.alias(), votes.alias()
_PROMISED = select(func.count()).where(
    _others.c.clip_id == pairs.c.clip_id,
    _others.c.reviewer_id != _ME,
    _others.c.kind == "work",
    _others.c.expires_at > _NOW,
    ~_others.c.skipped,
    ~exists()
    .where(
        _their_votes.c.pair_id == pairs.c.id, _their_votes.c.reviewer_id == _others.c.reviewer_id
    )
    .correlate(pairs, _others),
)
_HAS_ROOM = (pairs.c.status == "pending") & (
    pairs.c.votes + _PROMISED.correlate(pairs).scalar_subquery() < bindparam("k")
)
_MY_VOTE = (votes.c.pair_id == pairs.c.id) & (votes.c.reviewer_id == _ME)
_UNVOTED = ~exists().where(_MY_VOTE).correlate(pairs)
_HAS_WORK = exists().where(pairs.c.clip_id == clips.c.id, _HAS_ROOM, _UNVOTED).correlate(clips)


def _spoken_for(kind: Any) -> Any:
    """A clip comes back to a reviewer only as the same kind of work, and unless they skipped it."""
    taken = (assignments.c.expires_at > _NOW) | assignments.c.skipped | (assignments.c.kind != kind)
    return exists().where(assignments.c.clip_id == clips.c.id, _MINE, taken).correlate(clips)


_USABLE = clip_queries.WITH_VIDEO.where(clip_queries.IS_USABLE, clips.c.flag.is_(None))
_NEXT = (
    _USABLE.where(clip_queries.IS_OPEN, ~_spoken_for(bindparam("as_kind")), _HAS_WORK)
    .order_by(clips.c.priority.desc())
    .limit(literal_column("1"))
)
_PREFERRED = _NEXT.where(clips.c.id == bindparam("clip"))
_MARKED = select(pairs.c.clip_id).where(pairs.c.mark == bindparam("mark"))
_NEXT_MARKED = (
    _USABLE.where(
        clips.c.id.in_(_MARKED.where(pairs.c.truth.is_not(None))),
        clips.c.id.not_in(_MARKED.where(~_UNVOTED)),
        ~_spoken_for(bindparam("as_kind")),
    )
    .order_by(func.random())
    .limit(1)
)
_OF_CLIP = _MINE & (assignments.c.clip_id == bindparam("clip"))
_KIND = select(assignments.c.kind).where(_OF_CLIP)
_FORGET, _GRANT = delete(assignments).where(_OF_CLIP), insert(assignments)
_RELEASE = (
    update(assignments)
    .where(_MINE, assignments.c.seat == bindparam("my_seat"))
    .values(expires_at=0, seat=None)
)
_RENEW = (
    update(assignments)
    .where(_OF_CLIP)
    .values(seat=bindparam("my_seat"), expires_at=_NOW + LEASE_SECONDS)
)
_HELD = (
    select(assignments, _HAS_WORK.label("has_work"))
    .join(clips)
    .where(_MINE, assignments.c.clip_id.in_(bindparam("clips", expanding=True)))
)
# A clip's dialogs in order, then its pairs, with this reviewer's own verdict and no one else's.
_PAIRS = (
    select(
        *pairs.c["key", "source", "mark", "truth", "agreement", "pretester_answer", "author_id"],
        *pairs.c[(*CONTENT, "status", "part", "dialog_id", "extra")],
        _HAS_ROOM.label("has_room"),
        *verdicts.c["action", "reason"],
        *(verdicts.c[name].label(f"my_{name}") for name in CONTENT),
    )
    .outerjoin_from(pairs, votes, _MY_VOTE)
    .outerjoin(verdicts, verdicts.c.id == votes.c.verdict_id)
    .where(pairs.c.clip_id == bindparam("clip"), pairs.c.status != "superseded")
    .order_by(
        pairs.c.dialog_id.nulls_last(),
        pairs.c.part == "description",
        case((pairs.c.part.is_(None), pairs.c.agreement)).desc().nulls_last(),
        pairs.c.id,
    )
)
_COUNTS = select(assignments.c.kind, func.count()).where(_MINE).group_by(assignments.c.kind)


def release(connection: Connection, seat: Seat) -> None:
    connection.execute(_RELEASE, {"me": seat.reviewer_id, "my_seat": seat.name})


def release_all(connection: Connection, reviewer_id: int) -> None:
    own = update(assignments).filter_by(reviewer_id=reviewer_id)
    connection.execute(own.values(expires_at=0, seat=None))


def hold(connection: Connection, seat: Seat, clip_ids: Collection[int]) -> list[int]:
    """Make these the seat's only clips; return those that it has lost meanwhile."""
    values = seat.values()
    rows = connection.execute(_HELD, values | {"clips": list(clip_ids)}).all() if clip_ids else []

    def still_held(row: Record) -> bool:
        if row.expires_at > values["now"]:
            return row.seat == seat.name
        return row.has_work or row.kind != "work"

    kept = [row.clip_id for row in rows if still_held(row)]
    release(connection, seat)
    if kept:
        del values["k"]
        connection.execute(_RENEW, [values | {"clip": clip_id} for clip_id in kept])
    return [clip_id for clip_id in clip_ids if clip_id not in kept]


def next_clip(
    connection: Connection, seat: Seat, kind: str, prefer: int | None = None
) -> Record | None:
    """Return the first clip with a pair that lacks a verdict which nobody else has promised."""
    values = seat.values(as_kind=kind, clip=prefer)
    preferred = connection.execute(_PREFERRED, values).first() if prefer else None
    return preferred or connection.execute(_NEXT, values).first()


def next_marked(connection: Connection, seat: Seat, kind: str, mark: str) -> Record | None:
    return connection.execute(_NEXT_MARKED, seat.values(as_kind=kind, mark=mark)).first()


def grant(connection: Connection, seat: Seat, clip_id: int, kind: str) -> None:
    """Call in the transaction that found the clip."""
    connection.execute(_FORGET, {"me": seat.reviewer_id, "clip": clip_id})
    lease = {"seat": seat.name, "expires_at": time.time() + LEASE_SECONDS}
    connection.execute(
        _GRANT, {"clip_id": clip_id, "reviewer_id": seat.reviewer_id, "kind": kind, **lease}
    )


def pairs_for(connection: Connection, seat: Seat, clip_id: int) -> Sequence[Record]:
    return connection.execute(_PAIRS, seat.values(clip=clip_id)).all()


def kind_of(connection: Connection, reviewer_id: int, clip_id: int) -> str | None:
    """Return as what the clip was given to the reviewer, if it ever was."""
    return connection.scalar(_KIND, {"me": reviewer_id, "clip": clip_id})


def is_untouched(connection: Connection, clip_id: int) -> bool:
    return not connection.scalar(select(exists().where(assignments.c.clip_id == clip_id)))


def count_by_kind(connection: Connection, reviewer_id: int) -> dict[str, int]:
    return dict(connection.execute(_COUNTS, {"me": reviewer_id}).all())


def set_skipped(
    connection: Connection, clip_id: int, reviewer_id: int, skipped: bool, report: str | None = None
) -> None:
    own = update(assignments).filter_by(clip_id=clip_id, reviewer_id=reviewer_id)
    connection.execute(own.values(skipped=skipped, report=report))


def count_skipped(connection: Connection, seat: Seat) -> int:
    """Count the skipped clips that still have work for this reviewer."""
    query = select(func.count()).select_from(assignments.join(clips))
    query = query.where(_MINE, assignments.c.skipped, assignments.c.report.is_(None))
    return connection.execute(
        query.where(clip_queries.IS_OPEN, _HAS_WORK), seat.values()
    ).scalar_one()


def clear_skips(connection: Connection, reviewer_id: int) -> None:
    own = update(assignments).filter_by(reviewer_id=reviewer_id, report=None)
    connection.execute(own.values(skipped=False))
