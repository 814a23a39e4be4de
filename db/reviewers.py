"""The people who review, and the links by which they come."""

import secrets
import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, delete, exists, func, insert, select, update

from db import campaign, consensus, leases
from db.database import Record
from db.schema import PREVIEW_ID, assignments, links, reviewers, votes

_BY_ID = select(reviewers).where(reviewers.c.id == bindparam("id"))
_BY_TOKEN = select(reviewers).where(reviewers.c.token_hash == bindparam("token_hash"))
_DONE = select(func.count()).where(
    votes.c.reviewer_id == bindparam("id"), votes.c.kind != "practice"
)
_JOINED = select(func.count()).where(reviewers.c.link_id == links.c.id).label("joined")


def get(connection: Connection, reviewer_id: int) -> Record:
    return connection.execute(_BY_ID, {"id": reviewer_id}).one()


def by_token(connection: Connection, token_hash: str) -> Record | None:
    return connection.execute(_BY_TOKEN, {"token_hash": token_hash}).first()


def by_name(connection: Connection, via: str, name: str) -> Record | None:
    query = select(reviewers).where(
        reviewers.c.via == via, func.lower(reviewers.c.name) == func.lower(name)
    )
    return connection.execute(query).first()


def everyone(connection: Connection) -> Sequence[Record]:
    query = select(reviewers).where(reviewers.c.id != PREVIEW_ID).order_by(reviewers.c.id)
    return connection.execute(query).all()


def add(connection: Connection, link: Record, name: str, token_hash: str) -> None:
    joined = {"via": link.via, "role": link.role, "link_id": link.id}
    connection.execute(insert(reviewers).values(name=name, token_hash=token_hash, **joined))


def change(connection: Connection, reviewer_id: int, **values: Any) -> None:
    connection.execute(update(reviewers).filter_by(id=reviewer_id).values(**values))


def set_excluded(connection: Connection, reviewer_id: int, excluded: bool) -> None:
    change(connection, reviewer_id, excluded=excluded)
    leases.release_all(connection, reviewer_id)
    consensus.settle_voted(connection, campaign.get(connection).verdicts_per_pair, by=reviewer_id)


def pairs_done(connection: Connection, reviewer_id: int) -> int:
    return connection.execute(_DONE, {"id": reviewer_id}).scalar_one()


def restart_preview(connection: Connection) -> None:
    for table in (votes, assignments):
        connection.execute(delete(table).filter_by(reviewer_id=PREVIEW_ID))
    change(connection, PREVIEW_ID, finished_at=None)


def add_link(
    connection: Connection, via: str, role: str, *, cap: int, days: float | None = None
) -> Record:
    campaign.change(connection)  # gives it a completion code
    values = {"via": via, "role": role, "cap": cap, "secret": secrets.token_urlsafe(18)}
    expires_at = time.time() + days * 86_400 if days else None
    return connection.execute(
        insert(links).values(**values, expires_at=expires_at).returning(links)
    ).one()


def change_link(connection: Connection, link_id: int, **values: Any) -> None:
    connection.execute(update(links).filter_by(id=link_id).values(**values))


def link_by_secret(connection: Connection, secret: str) -> Record | None:
    return connection.execute(select(links, _JOINED).where(links.c.secret == secret)).first()


def all_links(connection: Connection) -> Sequence[Record]:
    return connection.execute(select(links, _JOINED).order_by(links.c.id.desc())).all()


def any_link(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().select_from(links))))
