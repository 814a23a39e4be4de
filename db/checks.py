"""Pairs whose right verdict is known: gold, practice, and wrong ones that the owner planted."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, func, select, update

from db import clips as clip_queries
from db import consensus
from db import pairs as pair_queries
from db.errors import StorageError
from db.schema import pairs

_PAIRS_SEARCHED = 5000  # the newest
_MOST_RIVALS = 200


def mark(connection: Connection, k: int, clip_id: int, key: str, name: str | None) -> None:
    """A marked pair counts once the owner, or a ruling, has said whether it is right."""
    connection.execute(
        update(pairs).filter_by(clip_id=clip_id, key=key, part=None).values(mark=name)
    )
    consensus.settle_clip(connection, clip_id, k)


def plant(
    connection: Connection, k: int, clip_id: int, key: str, content: Mapping[str, Any]
) -> None:
    clip = clip_queries.get(connection, clip_id)
    if clip is None:
        raise StorageError("This clip is not in the project.")
    if not connection.scalar(select(pairs.c.id).where(pairs.c.key == key)):
        planted = dict.fromkeys(("origin", "source", "status"), "planted")
        place = {"key": key, "video_name": clip.name, "clip_id": clip_id}
        pair_queries.add(connection, [{**place, **planted, **content, "truth": False}])
    mark(connection, k, clip_id, key, "gold")


def answers_elsewhere(connection: Connection, clip_id: int, question_type: str) -> list[str]:
    """Return other clips' answers of a type, from which a wrong pair can be made."""
    newest = select(func.max(pairs.c.id)).correlate(None).scalar_subquery()
    query = (
        select(pairs.c.answer)
        .filter_by(type=question_type, part=None)
        .where(pairs.c.clip_id != clip_id, pairs.c.id > newest - _PAIRS_SEARCHED)
    )
    return list(connection.scalars(query.limit(_MOST_RIVALS)))


def counts(connection: Connection) -> Any:
    known = select(
        func.count().filter(pairs.c.mark == "gold", pairs.c.truth).label("right"),
        func.count().filter(pairs.c.mark == "gold", ~pairs.c.truth).label("wrong"),
        func.count(pairs.c.clip_id.distinct()).filter(pairs.c.mark == "gold").label("clips"),
        func.count().filter(pairs.c.mark == "practice").label("practice"),
    )
    return connection.execute(
        known.where(pairs.c.mark.is_not(None), pairs.c.truth.is_not(None))
    ).one()
