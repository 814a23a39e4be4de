"""Pairs: as proposed, and as curated."""

import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from more_itertools import sliced
from sqlalchemy import Connection, Text, bindparam, case, cast, func, insert, select, update

from db import clips as clip_queries
from db.database import Record
from db.schema import COUNTED, CURATED, pairs, reviewers, verdicts, votes

CONTENT = ("question", "answer", "type", "start", "end")
STATUSES = ("pending", *CURATED, "rejected", "disputed", "superseded")

_REAL = pairs.c.source != "planted"
IS_PAIR = pairs.c.part.is_(None)
# Changing only a type or a span, or taking the pretester's answer, leaves the model's own words.
_REWORDED = (verdicts.c.question != pairs.c.question) | (
    (verdicts.c.answer != pairs.c.answer)
    & verdicts.c.answer.is_distinct_from(pairs.c.pretester_answer)
)
BY_A_PERSON = pairs.c.status.in_(CURATED) & (
    (pairs.c.source != "model") | ((pairs.c.status == "edited") & _REWORDED)
)
_EDITED = verdicts.c.action == "edit"
# Each pair as it now stands, with what was first proposed under `proposed_...`.
CURRENT = select(
    *(column for column in pairs.c if column.name not in (*CONTENT, "signals", "choices", "extra")),
    *(case((_EDITED, verdicts.c[name]), else_=pairs.c[name]).label(name) for name in CONTENT),
    *(pairs.c[name].label(f"proposed_{name}") for name in CONTENT),
    verdicts.c.reason,
).outerjoin_from(pairs, verdicts, verdicts.c.id == pairs.c.verdict_id)


def content_of(row: Any, prefix: str = "") -> dict[str, Any]:
    return {name: getattr(row, prefix + name) for name in CONTENT}


def add(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        connection.execute(insert(pairs), rows)
        clip_queries.recount(connection, list({row["clip_id"] for row in rows} - {None}))


def change(connection: Connection, values_by_id: Mapping[int, Mapping[str, Any]]) -> None:
    """Set scores, or the clip. A pair's text is never changed."""
    if values_by_id:
        rows = [{"pair_id": pair_id, **values} for pair_id, values in values_by_id.items()]
        connection.execute(update(pairs).where(pairs.c.id == bindparam("pair_id")), rows)


def replace_proposals(
    connection: Connection, clip: Record, version: Record, proposals: Sequence[Mapping[str, Any]]
) -> None:
    """Store a version's proposals for a clip, in place of an older version's unjudged ones."""
    unjudged = update(pairs).filter_by(
        clip_id=clip.id, source="model", status="pending", votes=0, mark=None, part=None
    )
    if proposals:  # a version with nothing to say must not take the clip out of the queue
        connection.execute(unjudged.values(status="superseded"))
    shared = {
        "video_name": clip.name,
        "clip_id": clip.id,
        "source": "model",
        "status": "pending",
    }
    add(connection, [{"key": uuid.uuid4().hex, **shared, **each} for each in proposals])
    clip_queries.change(
        connection, clip.id, version_id=version.id, ranked_through=version.fitted_through
    )


def of_clip(connection: Connection, clip_id: int) -> Sequence[Record]:
    """Return the clip's pairs, best agreement first."""
    query = CURRENT.add_columns(pairs.c.signals).where(pairs.c.clip_id == clip_id, _REAL)
    return connection.execute(
        query.order_by(pairs.c.agreement.desc().nulls_last(), pairs.c.id)
    ).all()


def wordings(
    connection: Connection, keys: Sequence[str]
) -> dict[str, tuple[str, set[tuple[str, str]]]]:
    """For those keys that exist: the video, and (question, answer) as first stored and as now."""
    query = CURRENT.with_only_columns(
        *CURRENT.selected_columns[
            "key", "video_name", "question", "answer", "proposed_question", "proposed_answer"
        ]
    )
    return {
        key: (video, {(question, answer), (first_question, first_answer)})
        for some in sliced(keys, 10_000)
        for key, video, question, answer, first_question, first_answer in connection.execute(
            query.where(pairs.c.key.in_(some))
        )
    }


def for_export(
    connection: Connection, statuses: Collection[str] | None, *, with_waiting: bool
) -> Iterable[Record]:
    query = CURRENT.with_only_columns(
        pairs.c.video_name.label("video"),
        *CURRENT.selected_columns[CONTENT],
        *pairs.c["agreement", "status", "origin"],
        pairs.c.key.label("id"),
        *pairs.c["choices", "extra"],
        pairs.c.answer.label("proposed_answer"),
        select(func.aggregate_strings(cast(votes.c.reviewer_id, Text), " "))
        .join_from(votes, reviewers)
        .where(votes.c.pair_id == pairs.c.id, votes.c.kind.in_(COUNTED), ~reviewers.c.excluded)
        .label("reviewers"),
    ).where(_REAL, IS_PAIR)
    if not with_waiting:
        query = query.where(pairs.c.clip_id.is_not(None))
    if statuses is not None:
        query = query.where(pairs.c.status.in_(statuses))
    return connection.execute(query.order_by(pairs.c.id)).yield_per(2000)


def exist(connection: Connection) -> bool:
    return connection.scalar(select(pairs.c.id).limit(1)) is not None


def waiting(connection: Connection) -> Sequence[Record]:
    query = select(*pairs.c["id", "video_name", "video_key", "start", "end", "dialog_id"])
    return connection.execute(query.where(pairs.c.clip_id.is_(None))).all()


def waiting_names(connection: Connection) -> Sequence[str]:
    query = select(pairs.c.video_name).where(pairs.c.clip_id.is_(None))
    return connection.scalars(query.distinct()).all()


def wait_again(connection: Connection, clip_ids: Sequence[int]) -> None:
    """Take the imported pairs that nobody has judged off these clips."""
    imported = pairs.c.clip_id.in_(clip_ids) & pairs.c.video_key.is_not(None) & IS_PAIR
    connection.execute(update(pairs).where(imported, pairs.c.votes == 0).values(clip_id=None))
    clip_queries.recount(connection, clip_ids)


def judged_signals(connection: Connection, version_id: int, limit: int) -> Sequence[Record]:
    """Return the signals and status of the latest judged pairs that this version scored."""
    query = select(pairs.c.signals, pairs.c.status).where(
        pairs.c.version_id == version_id,
        pairs.c.verdict_id.is_not(None),
        pairs.c.signals.is_not(None),
    )
    return connection.execute(query.order_by(pairs.c.verdict_id.desc()).limit(limit)).all()


def latest_judged(connection: Connection, limit: int) -> Sequence[Record]:
    """Return the agreement and status of the scored pairs that were judged last."""
    query = select(pairs.c.agreement, pairs.c.status).join_from(
        verdicts, pairs, (pairs.c.id == verdicts.c.pair_id) & (pairs.c.verdict_id == verdicts.c.id)
    )
    query = query.where(pairs.c.agreement.is_not(None)).order_by(verdicts.c.id.desc())
    return connection.execute(query.limit(limit)).all()


def latest_proposed(connection: Connection, limit: int) -> Sequence[Record]:
    query = select(*pairs.c[CONTENT]).where(
        pairs.c.source == "model", pairs.c.status != "superseded", IS_PAIR
    )
    return connection.execute(query.order_by(pairs.c.id.desc()).limit(limit)).all()


def curated_by_type(connection: Connection) -> dict[str, int]:
    kind = CURRENT.selected_columns["type"]
    query = CURRENT.with_only_columns(kind, func.count()).where(
        pairs.c.status.in_(CURATED), IS_PAIR
    )
    return dict(connection.execute(query.group_by(kind)).all())


def counts(connection: Connection, *, with_parts: bool = False) -> dict[str, int]:
    """Count by status. Pairs without their video count as `waiting` only."""
    has_video = pairs.c.clip_id.is_not(None)
    counted = [
        func.count().filter(pairs.c.status == name, has_video).label(name) for name in STATUSES
    ]
    query = select(*counted, func.count().filter(~has_video).label("waiting"))
    return connection.execute(query if with_parts else query.where(IS_PAIR)).one()._asdict()
