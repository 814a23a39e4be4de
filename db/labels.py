"""Pairs as material for training."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, Select, func, select

from db.database import Record
from db.pairs import BY_A_PERSON, CURRENT, IS_PAIR
from db.schema import CURATED, clips, pairs, versions, videos

_ON_USABLE_CLIPS = (
    CURRENT.join(clips, clips.c.id == pairs.c.clip_id)
    .join(videos, videos.c.id == clips.c.video_id)
    .where(clips.c.error.is_(None), clips.c.flag.is_(None))
)
_USABLE = _ON_USABLE_CLIPS.where(IS_PAIR)


def reviewed(connection: Connection) -> Iterable[Record]:
    query = _USABLE.add_columns(BY_A_PERSON.label("by_a_person"))
    query = query.where(pairs.c.status.in_((*CURATED, "rejected")))
    return connection.execute(query.order_by(pairs.c.id)).yield_per(2000)


def confident(
    connection: Connection, backbone: str, threshold: float, limit: int | None
) -> Iterable[Record]:
    """Return a backbone's best unreviewed pairs outside the held-out videos."""
    query = _confident(backbone, threshold).order_by(pairs.c.agreement.desc(), pairs.c.id)
    return connection.execute(query.limit(limit))


def count_confident(connection: Connection, backbone: str, threshold: float) -> int:
    query = _confident(backbone, threshold).with_only_columns(func.count())
    return connection.execute(query).scalar_one()


def _confident(backbone: str, threshold: float) -> Select[*tuple[Any, ...]]:
    return _USABLE.where(
        pairs.c.version_id.in_(select(versions.c.id).where(versions.c.backbone == backbone)),
        pairs.c.status == "pending",
        pairs.c.votes == 0,
        pairs.c.agreement >= threshold,
        ~videos.c.held_out,
    )


def counts(connection: Connection, in_dialogs: bool = False) -> Record:
    """Count the `confirmed` pairs to train on, and the `gate_videos` to judge by."""
    usable = _ON_USABLE_CLIPS.where(pairs.c.dialog_id.is_not(None)) if in_dialogs else _USABLE
    return connection.execute(
        usable.with_only_columns(
            func.count().filter(pairs.c.status.in_(CURATED), ~videos.c.held_out).label("confirmed"),
            func.count(videos.c.id.distinct())
            .filter(BY_A_PERSON, videos.c.held_out)
            .label("gate_videos"),
        )
    ).one()
