"""Dialogs. Each turn is a row of `pairs`, so it is leased, judged and settled as a pair is."""

import itertools
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, case, exists, func, insert, select, update

from db import clips as clip_queries
from db import pairs as pair_queries
from db.database import Record
from db.errors import StorageError
from db.schema import CURATED, assignments, clips, dialogs, pairs

OPEN = ("pending", "disputed")
_STANDING = pairs.c.dialog_id.is_not(None) & (pairs.c.status != "superseded")
_TURNS = (
    pair_queries.CURRENT.add_columns(pairs.c.extra, pair_queries.BY_A_PERSON.label("by_a_person"))
    .where(_STANDING)
    .order_by(pairs.c.dialog_id, pairs.c.part == "description", pairs.c.id)
)
_UNJUDGED = (pairs.c.status == "pending") & (pairs.c.votes == 0)
_UNFINISHED_OF = select(dialogs.c.id).where(
    dialogs.c.clip_id == bindparam("clip"), ~dialogs.c.finished
)


def add(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> Sequence[int]:
    query = insert(dialogs).returning(dialogs.c.id, sort_by_parameter_order=True)
    return connection.scalars(query, rows).all() if rows else []


def keys(connection: Connection) -> set[str]:
    return set(connection.scalars(select(dialogs.c.key)))


def get(connection: Connection, dialog_id: int) -> Record:
    return connection.execute(select(dialogs).where(dialogs.c.id == dialog_id)).one()


def turns(connection: Connection, dialog_id: int) -> Sequence[Record]:
    """Return the rounds in order as they now stand, then the description."""
    return connection.execute(_TURNS.where(pairs.c.dialog_id == dialog_id)).all()


def every(connection: Connection) -> Iterator[tuple[Record, list[Record]]]:
    groups = itertools.groupby(connection.execute(_TURNS).yield_per(2000), lambda t: t.dialog_id)
    dialog_id, own = next(groups, (None, iter(())))
    for dialog in connection.execute(select(dialogs).order_by(dialogs.c.id)).yield_per(2000):
        if dialog.id == dialog_id:
            yield dialog, list(own)
            dialog_id, own = next(groups, (None, iter(())))
        elif dialog.version_id is None:  # imported with no turns, rather than replaced
            yield dialog, []


def status(dialog: Record, own: Sequence[Record]) -> str:
    if dialog.clip_id is None:
        return "waiting"
    if not dialog.finished or any(turn.status in OPEN for turn in own):
        return "pending"
    return "curated" if any(turn.status in CURATED for turn in own) else "rejected"


def counts(connection: Connection) -> dict[str, int]:
    """Count by `status`."""
    own = exists().where(pairs.c.dialog_id == dialogs.c.id)
    kind = case(
        (dialogs.c.clip_id.is_(None), "waiting"),
        (~dialogs.c.finished | own.where(pairs.c.status.in_(OPEN)), "pending"),
        (own.where(pairs.c.status.in_(CURATED)), "curated"),
        (own.where(pairs.c.status == "rejected"), "rejected"),
    ).label("kind")
    kinds = select(kind).select_from(dialogs).subquery()
    found = dict(
        connection.execute(select(kinds.c.kind, func.count()).group_by(kinds.c.kind)).all()
    )
    return {name: found.get(name, 0) for name in ("pending", "curated", "rejected", "waiting")}


def link(connection: Connection, dialog_id: int, clip_id: int, video_name: str) -> None:
    _change(connection, dialog_id, clip_id=clip_id, video_name=video_name)


def replace_proposal(
    connection: Connection, clip: Record, version_id: int, rows: Sequence[Mapping[str, Any]]
) -> None:
    """Store a version's dialog in place of an older version's, unless anyone has begun on that."""
    older = select(dialogs.c.id).where(dialogs.c.clip_id == clip.id, dialogs.c.version_id > 0)
    theirs = pairs.c.dialog_id.in_(older) & (pairs.c.status != "superseded")
    if not connection.scalar(select(exists().where(theirs, ~_UNJUDGED))):
        connection.execute(update(pairs).where(theirs).values(status="superseded"))
        connection.execute(update(dialogs).where(dialogs.c.id.in_(older)).values(finished=True))
        place = {"video_name": clip.name, "clip_id": clip.id}
        (new,) = add(connection, [{"key": uuid.uuid4().hex, "version_id": version_id, **place}])
        extend(connection, get(connection, new), (), rows)
    clip_queries.change(connection, clip.id, dialog_version_id=version_id)


def ask_to_go_on(
    connection: Connection, request: str, dialog_id: int, clip_id: int, by: int, wanted: str
) -> None:
    """Drop the turns after the last judged one. `wanted` is the next `round`, or the `rest`."""
    dialog = connection.execute(select(dialogs).filter_by(id=dialog_id, clip_id=clip_id)).first()
    if dialog is None or dialog.version_id is None:
        raise StorageError("Only a dialog that the model proposed for this clip is written again.")
    if dialog.request == request:
        return
    others = (assignments.c.reviewer_id != by, assignments.c.kind == "work", ~assignments.c.skipped)
    if connection.scalar(select(_leased(clip_id).where(*others))):
        raise StorageError("Someone else has this clip now, so its dialog stays as it is.")
    own = turns(connection, dialog_id)
    judged = [t.id for t in own if t.part == "round" and (t.votes or t.status != "pending")]
    later = (pairs.c.id > max(judged, default=0)) | (pairs.c.part == "description")
    dropping = update(pairs).where(pairs.c.dialog_id == dialog_id, later, _UNJUDGED)
    connection.execute(dropping.values(status="superseded"))
    _change(connection, dialog_id, finished=False, wanted=wanted, request=request)
    clip_queries.recount(connection, [clip_id])


def unfinished_of(connection: Connection, clip_id: int) -> Sequence[int]:
    return connection.scalars(_UNFINISHED_OF, {"clip": clip_id}).all()


def was_left_off(connection: Connection, clip_id: int) -> bool:
    return bool(unfinished_of(connection, clip_id)) and not connection.scalar(
        select(_leased(clip_id))
    )


def next_unfinished(connection: Connection) -> Record | None:
    """Return a dialog that a reviewer waits for, or else one that was left half way."""
    query = select(dialogs).join(clips).where(~dialogs.c.finished, clip_queries.IS_USABLE)
    query = query.where(dialogs.c.wanted.is_not(None) | ~_leased(dialogs.c.clip_id))
    return connection.execute(query.order_by(dialogs.c.wanted.is_(None)).limit(1)).first()


def extend(
    connection: Connection,
    dialog: Record,
    after: Sequence[Record],
    rows: Sequence[Mapping[str, Any]],
) -> None:
    """Add a model's turns, unless the dialog has moved on since it was read with those `after`."""
    own = turns(connection, dialog.id)
    if get(connection, dialog.id) != dialog or [t.id for t in own] != [t.id for t in after]:
        return
    described = any(turn.part == "description" for turn in own)
    shared = {"dialog_id": dialog.id, "video_name": dialog.video_name, "clip_id": dialog.clip_id}
    shared |= {"source": "model", "status": "pending"}
    new = [row for row in rows if row["part"] == "round" or not described]
    pair_queries.add(connection, [{"key": uuid.uuid4().hex, **shared, **row} for row in new])
    finished = any(row["part"] == "description" for row in rows)
    goes_on = dialog.wanted == "rest" and not finished
    _change(connection, dialog.id, finished=finished, wanted="rest" if goes_on else None)


def give_up(connection: Connection, dialog_id: int) -> None:
    _change(connection, dialog_id, finished=True, wanted=None)


def wordings(connection: Connection, key: str) -> set[tuple[str, str]]:
    """Return each question and answer that the dialog has had."""
    rows = connection.execute(pair_queries.CURRENT.join(dialogs).where(dialogs.c.key == key)).all()
    return {(t.question, t.answer) for t in rows} | {
        (t.proposed_question, t.proposed_answer) for t in rows
    }


def _leased(clip_id: Any) -> Any:
    return exists().where(assignments.c.clip_id == clip_id, assignments.c.expires_at > time.time())


def _change(connection: Connection, dialog_id: int, **values: Any) -> None:
    connection.execute(update(dialogs).filter_by(id=dialog_id).values(**values))
