"""What reviewers said, and the status that follows from it."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, func, insert, select, update

from db import clips as clip_queries
from db import pairs as pair_queries
from db.errors import StorageError
from db.schema import pairs, verdicts

OWNER_ID = 1  # made by the first migration

_UNJUDGED = {"model": "pending", "imported_pending": "pending", "imported": "imported"}
_JUDGED = {"accept": "accepted", "reject": "rejected", "edit": "edited", "write": "written"}
_SPAN_SLACK = 0.01  # browsers round


def record(
    connection: Connection,
    *,
    key: str,
    pair_key: str,
    clip_id: int,
    reviewer_id: int,
    action: str,
    content: Mapping[str, Any] | None = None,
    **details: Any,
) -> None:
    """Store a verdict, once however often it is sent. `content` is for `edit` and `write`."""
    if connection.scalar(select(verdicts.c.id).where(verdicts.c.key == key)):
        return
    clip = clip_queries.get(connection, clip_id)
    if clip is None:
        raise StorageError("This clip is not in the project.")
    find_pair = select(pairs).where(pairs.c.key == pair_key)
    pair = connection.execute(find_pair).first()
    if content and (content["end"] or 0) > clip.duration + _SPAN_SLACK:
        raise StorageError(f"The span ends after the video, which lasts {clip.duration} s.")
    if action == "write" and content and pair is None:
        written = {"origin": "human", "source": "written", "status": "written"}
        place = {"key": pair_key, "video_name": clip.name, "clip_id": clip_id}
        pair_queries.add(connection, [{**place, **written, **content}])
        pair = connection.execute(find_pair).one()
    elif action == "write" or pair is None or pair.clip_id != clip_id:
        raise StorageError("This pair does not belong to the clip.")
    if action == "edit" and content == {name: getattr(pair, name) for name in pair_queries.CONTENT}:
        action, content = "accept", None

    verdict = {"key": key, "pair_id": pair.id, "reviewer_id": reviewer_id, "action": action}
    connection.execute(insert(verdicts), {**verdict, **details, **(content or {})})
    _derive_status(connection, pair.id, pair.source)
    clip_queries.recount(connection, [clip_id])


def last_id(connection: Connection) -> int:
    return connection.scalar(select(func.max(verdicts.c.id))) or 0


def _derive_status(connection: Connection, pair_id: int, source: str) -> None:
    """The latest verdict that has not been undone decides."""
    query = select(verdicts).where(verdicts.c.pair_id == pair_id)
    history = connection.execute(query.order_by(verdicts.c.id.desc())).all()
    undone = {verdict.undoes for verdict in history}
    latest = next((v for v in history if v.action != "undo" and v.key not in undone), None)
    if latest is None:
        status = _UNJUDGED.get(source, "rejected")  # a written pair, taken back
    elif source == "written" and latest.action != "reject":
        status = "written"
    else:
        status = _JUDGED[latest.action]
    change = update(pairs).where(pairs.c.id == pair_id)
    connection.execute(change.values(status=status, verdict_id=latest.id if latest else None))
