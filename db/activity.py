"""The rows behind the dashboard."""

from collections.abc import Sequence

from sqlalchemy import Connection, case, func, select

from db.database import Record
from db.pairs import CURRENT
from db.schema import (
    CURATED,
    PREVIEW_ID,
    assignments,
    clips,
    pairs,
    reviewers,
    verdicts,
    videos,
    votes,
)

_LONGEST_PAUSE = 120  # seconds; any more before one action is a break, not work


def standing_votes(connection: Connection) -> Sequence[Record]:
    query = (
        select(
            *votes.c["pair_id", "reviewer_id", "kind"],
            *verdicts.c["action", "unwatched", "ruling", "created_at"],
            *pairs.c["type", "origin", "source", "agreement", "status", "mark", "truth"],
            pairs.c.answer.label("proposed_answer"),
            reviewers.c.excluded,
        )
        .join_from(votes, verdicts, verdicts.c.id == votes.c.verdict_id)
        .join(pairs, pairs.c.id == votes.c.pair_id)
        .join(reviewers, reviewers.c.id == votes.c.reviewer_id)
    )
    return connection.execute(query.where(votes.c.reviewer_id != PREVIEW_ID)).all()


def active_seconds(connection: Connection) -> Sequence[Record]:
    """Sum the time before each action, by reviewer and kind of clip."""
    capped = case((verdicts.c.seconds > _LONGEST_PAUSE, _LONGEST_PAUSE), else_=verdicts.c.seconds)
    own = (assignments.c.clip_id == pairs.c.clip_id) & (
        assignments.c.reviewer_id == verdicts.c.reviewer_id
    )
    query = (
        select(verdicts.c.reviewer_id, assignments.c.kind, func.sum(capped).label("seconds"))
        .join_from(verdicts, pairs, pairs.c.id == verdicts.c.pair_id)
        .join(assignments, own)
        .where(verdicts.c.reviewer_id != PREVIEW_ID)
    )
    return connection.execute(query.group_by(verdicts.c.reviewer_id, assignments.c.kind)).all()


def blind_answers(connection: Connection) -> Sequence[Record]:
    query = select(*verdicts.c["pair_id", "reviewer_id"], verdicts.c.answer.label("blind_answer"))
    return connection.execute(query.where(verdicts.c.action == "blind")).all()


def verdicts_wanted(connection: Connection, k: int) -> int:
    query = select(func.sum(k - pairs.c.votes)).join(clips)
    query = query.where(
        pairs.c.status == "pending", clips.c.flag.is_(None), clips.c.error.is_(None)
    )
    return connection.scalar(query) or 0


def commonest_answers(connection: Connection, limit: int) -> Sequence[Record]:
    answer = func.lower(CURRENT.selected_columns.answer)
    query = CURRENT.with_only_columns(answer.label("answer"), func.count().label("pairs"))
    query = query.where(pairs.c.status.in_(CURATED)).group_by(answer)
    return connection.execute(query.order_by(func.count().desc()).limit(limit)).all()


def reports(connection: Connection, limit: int) -> Sequence[Record]:
    """Return what reviewers said of the clips that they flagged."""
    query = select(videos.c.name, assignments.c.reviewer_id, assignments.c.report)
    query = query.join_from(assignments, clips).join(videos)
    return connection.execute(query.where(assignments.c.report.is_not(None)).limit(limit)).all()
