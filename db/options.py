"""Wrong options for multiple choice. A pair's four are one row of `pairs`, judged as one."""

import uuid
from collections.abc import Sequence

from sqlalchemy import Connection, exists, func, select

from db import pairs as pair_queries
from db.database import Record
from db.errors import StorageError
from db.pairs import CURRENT, IS_PAIR
from db.schema import CURATED, clips, pairs

COUNT = 4
SEPARATOR = "|"

_sets = pairs.alias()
_LACKING = (
    CURRENT.join(clips, clips.c.id == pairs.c.clip_id)
    .where(IS_PAIR, pairs.c.status.in_(CURATED), pairs.c.choices.is_(None))
    .where(
        clips.c.error.is_(None),
        ~exists().where(_sets.c.of_pair_id == pairs.c.id, _sets.c.status != "superseded"),
    )
)


def split(text: str) -> list[str]:
    return [option.strip() for option in text.split(SEPARATOR)]


def check(text: str, right: str) -> None:
    different = {option.casefold() for option in split(text)} - {"", right.casefold()}
    if not len(different) == len(split(text)) == COUNT:
        raise StorageError(f"Give {COUNT} different wrong options, with {SEPARATOR} between them.")


def next_lacking(connection: Connection) -> Sequence[Record]:
    """Return the confirmed pairs of one clip that have no options yet."""
    first = connection.execute(_LACKING.limit(1)).first()
    return connection.execute(_LACKING.where(clips.c.id == first.clip_id)).all() if first else []


def count_clips_lacking(connection: Connection) -> int:
    return connection.execute(
        _LACKING.with_only_columns(func.count(clips.c.id.distinct()))
    ).scalar_one()


def add(connection: Connection, pair: Record, wrong: Sequence[str], version: Record) -> None:
    if not connection.scalar(
        select(
            _LACKING.where(
                pairs.c.id == pair.id, pairs.c.verdict_id.is_not_distinct_from(pair.verdict_id)
            ).exists()
        )
    ):
        return  # meanwhile it has changed, or got them from another process
    kept = ("video_name", "clip_id", "question", "type", "start", "end")
    row = {name: getattr(pair, name) for name in kept} | {
        "key": uuid.uuid4().hex,
        "part": "options",
        "of_pair_id": pair.id,
        "answer": f" {SEPARATOR} ".join(wrong),
        "extra": {"right": pair.answer},
        "origin": f"gpn:v{version.number}",
        "source": "model",
        "status": "pending",
        "version_id": version.id,
    }
    pair_queries.add(connection, [row])


def of_pair(connection: Connection, key: str) -> Record | None:
    query = CURRENT.join(_sets, _sets.c.id == pairs.c.of_pair_id)
    return connection.execute(
        query.where(_sets.c.key == key, pairs.c.status != "superseded")
    ).first()


def any_made(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().where(pairs.c.of_pair_id.is_not(None)))))


def answers_by_type(connection: Connection, limit: int) -> Sequence[Record]:
    """Return the type, answer and video of the latest confirmed pairs."""
    query = CURRENT.with_only_columns(*CURRENT.selected_columns["type", "answer", "video_name"])
    query = query.where(IS_PAIR, pairs.c.status.in_(CURATED))
    return connection.execute(query.order_by(pairs.c.id.desc()).limit(limit)).all()
