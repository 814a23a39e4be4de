"""What reviewers said. Each one's latest verdict on a pair, unless undone, is their vote."""

import uuid
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, bindparam, delete, exists, func, insert, select, update

from db import consensus, options
from db import pairs as pair_queries
from db.database import Record
from db.errors import StorageError
from db.schema import COUNTED, assignments, clips, pairs, verdicts, videos, votes

_SPAN_SLACK = 0.01  # browsers round
_ENOUGH_WATCHED = 5.0  # seconds, or half of a shorter clip

# All that must be known to take a verdict, in one query, as twenty reviewers send them at once.
_CIRCUMSTANCES = (
    select(
        assignments.c.kind,
        (clips.c.end - clips.c.start).label("length"),
        *videos.c["name", "duration"],
        *pairs.c["id", "clip_id", "source", "author_id", "part", "extra", *pair_queries.CONTENT],
        select(verdicts.c.id).where(verdicts.c.key == bindparam("key")).label("stored"),
        votes.c.verdict_id.label("earlier"),
    )
    .join_from(assignments, clips)
    .join(videos)
    .outerjoin(pairs, pairs.c.key == bindparam("pair_key"))
    .outerjoin(
        votes, (votes.c.pair_id == pairs.c.id) & (votes.c.reviewer_id == assignments.c.reviewer_id)
    )
    .where(
        assignments.c.clip_id == bindparam("clip_id"),
        assignments.c.reviewer_id == bindparam("reviewer_id"),
    )
)
_ADD_VERDICT, _ADD_VOTE = insert(verdicts), insert(votes)


def record(
    connection: Connection,
    k: int,
    *,
    key: str,
    pair_key: str,
    clip_id: int,
    reviewer_id: int,
    action: str,
    content: Mapping[str, Any] | None = None,
    watched: float | None = None,
    **details: Any,
) -> None:
    """Store a verdict, once however often it is sent. `content` is for `edit` and `write`."""
    asked = {"key": key, "pair_key": pair_key, "clip_id": clip_id, "reviewer_id": reviewer_id}
    found = connection.execute(_CIRCUMSTANCES, asked).first()
    if found is None:
        raise StorageError("This clip was not given to you.")
    if found.stored:
        return
    if content and (content.get("end") or 0) > found.duration + _SPAN_SLACK:
        raise StorageError(f"The span ends after the video, which lasts {found.duration} s.")
    if action == "write" and content and found.id is None:
        written = {"origin": "human", "source": "written", "status": "pending"}
        if found.kind in ("preview", "practice"):
            written |= {"source": "planted", "status": "planted"}  # which nothing else reads
        place = {"key": pair_key, "video_name": found.name, "clip_id": clip_id}
        pair_queries.add(connection, [{**place, **written, **content, "author_id": reviewer_id}])
        found = connection.execute(_CIRCUMSTANCES, asked).one()
    elif action == "write" or found.clip_id != clip_id:
        raise StorageError("This pair does not belong to the clip.")
    if action == "edit" and content and found.part == "options":
        options.check(content["answer"], found.extra["right"])
    if action == "edit" and content == pair_queries.content_of(found):
        action, content = "accept", None
    # Until someone else has judged it, a writer's correction is the text that others are to see.
    own_draft = found.author_id == reviewer_id and not _judged_by_others(connection, found)
    if own_draft and action == "edit":
        action = "write"

    unwatched = watched is not None and watched < min(_ENOUGH_WATCHED, found.length / 2)
    verdict = {"key": key, "action": action, "unwatched": unwatched, **details, **(content or {})}
    # A pair written on a check clip is real work.
    kind = "work" if found.source == "written" and found.kind not in COUNTED else found.kind
    _append(connection, found.id, reviewer_id, verdict, kind, replaces=bool(found.earlier))
    if own_draft:
        _follow_draft(connection, found.id)
    if action != "blind":
        consensus.settle(connection, found.id, k)


def rule(
    connection: Connection,
    k: int,
    pair: Record,
    reviewer_id: int,
    action: str,
    content: Mapping[str, Any] | None = None,
) -> None:
    """Decide a pair whatever its other verdicts say. `reopen` takes back one's last ruling."""
    if content and pair.part == "options":
        options.check(content["answer"], pair.extra["right"])
    verdict = {"key": uuid.uuid4().hex, "action": action, "ruling": True, **(content or {})}
    if action == "reopen":
        standing = select(verdicts.c.key).join(votes, votes.c.verdict_id == verdicts.c.id)
        own = standing.where(votes.c.pair_id == pair.id, votes.c.reviewer_id == reviewer_id)
        verdict |= {"action": "undo", "undoes": connection.scalar(own.where(verdicts.c.ruling))}
    _append(connection, pair.id, reviewer_id, verdict, "work", replaces=True)
    consensus.settle(connection, pair.id, k)


def last_id(connection: Connection) -> int:
    return connection.scalar(select(func.max(verdicts.c.id))) or 0


def _judged_by_others(connection: Connection, pair: Record) -> bool:
    others = exists().where(votes.c.pair_id == pair.id, votes.c.reviewer_id != pair.author_id)
    return bool(connection.scalar(select(others)))


def _follow_draft(connection: Connection, pair_id: int) -> None:
    standing = select(*verdicts.c[pair_queries.CONTENT]).join(
        votes, votes.c.verdict_id == verdicts.c.id
    )
    written = standing.where(votes.c.pair_id == pair_id, verdicts.c.action == "write")
    if text := connection.execute(written).first():
        connection.execute(update(pairs).filter_by(id=pair_id).values(**text._asdict()))


def _append(
    connection: Connection,
    pair_id: int,
    reviewer_id: int,
    verdict: Mapping[str, Any],
    kind: str,
    *,
    replaces: bool,
) -> None:
    whose = {"pair_id": pair_id, "reviewer_id": reviewer_id}
    standing = connection.execute(_ADD_VERDICT, {**verdict, **whose}).inserted_primary_key
    if verdict["action"] == "blind":
        return
    if verdict["action"] == "undo":
        newest_first = select(verdicts).filter_by(**whose).order_by(verdicts.c.id.desc())
        history = connection.execute(newest_first).all()
        undone = {each.undoes for each in history}
        judged = (each for each in history if each.action not in ("undo", "blind"))
        standing = next((each for each in judged if each.key not in undone), None)
    if replaces:
        connection.execute(delete(votes).filter_by(**whose))
    if standing:
        connection.execute(_ADD_VOTE, {**whose, "verdict_id": standing.id, "kind": kind})
