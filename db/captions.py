"""People's captions of videos, which need not be in the project yet."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, func, insert, select

from db.database import Record
from db.schema import captions


def add_new(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> int:
    """Return how many were not there before."""
    known = connection.execute(select(*captions.c["video_key", "video_name", "text"])).all()
    seen = set(map(tuple, known))
    by_content = {(row["video_key"], row["video_name"], row["text"]): row for row in rows}
    if new := [row for content, row in by_content.items() if content not in seen]:
        connection.execute(insert(captions), new)
    return len(new)


def alike(connection: Connection, video_key: str) -> Sequence[Record]:
    query = select(captions).where(captions.c.video_key == video_key).order_by(captions.c.id)
    return connection.execute(query).all()


def count(connection: Connection) -> int:
    return connection.execute(select(func.count()).select_from(captions)).scalar_one()
