"""The sums behind the dashboard."""

from collections.abc import Sequence

from sqlalchemy import Connection, Integer, case, cast, func, select

from db.database import Record
from db.pairs import CURRENT, IS_PAIR
from db.schema import (
    COUNTED,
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

# Each reviewer's own standing verdict on each pair.
_VOTES = (
    select(func.count().label("verdicts"))
    .join_from(votes, verdicts, verdicts.c.id == votes.c.verdict_id)
    .join(pairs, pairs.c.id == votes.c.pair_id)
    .join(reviewers, reviewers.c.id == votes.c.reviewer_id)
    .where(votes.c.reviewer_id != PREVIEW_ID, ~verdicts.c.ruling)
)
_NOT_OPTIONS = pairs.c.of_pair_id.is_(None)
_COUNTED = _VOTES.where(votes.c.kind.in_(COUNTED), ~reviewers.c.excluded)
_ON_PROPOSALS = _COUNTED.where(verdicts.c.action != "write", _NOT_OPTIONS)
_ACCEPTED = func.count().filter(verdicts.c.action == "accept").label("accepted")


def by_worker(connection: Connection) -> Sequence[Record]:
    """`truth` is given for gold pairs that were met as checks."""
    truth = case(((votes.c.kind == "check") & (pairs.c.mark == "gold"), pairs.c.truth))
    groups = (votes.c.reviewer_id, *verdicts.c["action", "unwatched"], truth.label("truth"))
    query = _VOTES.add_columns(*groups).where(votes.c.kind != "practice")
    return connection.execute(query.group_by(*groups)).all()


def acceptance(connection: Connection) -> Sequence[Record]:
    """By type, origin and fifth of agreement."""
    agreement = pairs.c.agreement
    fifth = case(*((agreement >= n / 5, n) for n in range(4, -1, -1))).label("fifth")
    groups = (*pairs.c["type", "origin"], fifth)
    return connection.execute(_ON_PROPOSALS.add_columns(_ACCEPTED, *groups).group_by(*groups)).all()


def confirmed(connection: Connection, step: float) -> Sequence[Record]:
    """Count confirmed pairs by the kind of work that decided them, and by `step` of time."""
    period = cast(verdicts.c.created_at / step, Integer).label("period")
    query = (
        select(votes.c.kind, period, func.count().label("pairs"))
        .join_from(pairs, verdicts, verdicts.c.id == pairs.c.verdict_id)
        .join(
            votes, (votes.c.pair_id == pairs.c.id) & (votes.c.reviewer_id == verdicts.c.reviewer_id)
        )
        .where(pairs.c.status.in_(CURATED), _NOT_OPTIONS, ~verdicts.c.ruling | (pairs.c.votes > 1))
    )
    return connection.execute(query.group_by(votes.c.kind, period)).all()


def seconds_since_first(connection: Connection, now: float) -> float:
    first = select(verdicts.c.created_at).order_by(verdicts.c.id).limit(1)
    return now - (connection.scalar(first) or now)


def latest_times(connection: Connection, limit: int) -> Sequence[float]:
    """Return when the latest verdicts were given."""
    query = select(verdicts.c.created_at).where(
        verdicts.c.action.not_in(("undo", "blind")), verdicts.c.reviewer_id != PREVIEW_ID
    )
    return connection.scalars(query.order_by(verdicts.c.id.desc()).limit(limit)).all()


def shared_votes(connection: Connection, limit: int) -> Sequence[Record]:
    """Return the votes on the newest pairs that more than one person has judged."""
    twice = select(votes.c.pair_id).where(votes.c.kind.in_(COUNTED)).group_by(votes.c.pair_id)
    twice = twice.having(func.count() > 1).order_by(votes.c.pair_id.desc()).limit(limit)
    query = _VOTES.with_only_columns(
        *votes.c["reviewer_id", "pair_id"], verdicts.c.action, reviewers.c.excluded
    ).where(votes.c.kind.in_(COUNTED), verdicts.c.action != "write", votes.c.pair_id.in_(twice))
    return connection.execute(query).all()


def blind_answers(connection: Connection) -> Sequence[Record]:
    """Return what was said blind, what was proposed, and the verdict that followed."""
    blind = verdicts.alias()
    same = (blind.c.pair_id == votes.c.pair_id) & (blind.c.reviewer_id == votes.c.reviewer_id)
    query = _ON_PROPOSALS.join(blind, same & (blind.c.action == "blind")).with_only_columns(
        func.min(blind.c.answer), func.min(pairs.c.answer), func.min(verdicts.c.action)
    )
    return connection.execute(query.group_by(*votes.c["pair_id", "reviewer_id"])).all()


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


def verdicts_wanted(connection: Connection, k: int) -> int:
    query = select(func.sum(k - pairs.c.votes)).join(clips)
    query = query.where(
        pairs.c.status == "pending", clips.c.flag.is_(None), clips.c.error.is_(None)
    )
    return connection.scalar(query) or 0


def commonest_answers(connection: Connection, limit: int) -> Sequence[Record]:
    answer = func.lower(CURRENT.selected_columns.answer)
    query = CURRENT.with_only_columns(answer.label("answer"), func.count().label("pairs"))
    query = query.where(pairs.c.status.in_(CURATED), IS_PAIR).group_by(answer)
    return connection.execute(query.order_by(func.count().desc()).limit(limit)).all()


def reports(connection: Connection, limit: int) -> Sequence[Record]:
    """Return what reviewers said of the clips that they flagged."""
    query = select(videos.c.name, assignments.c.reviewer_id, assignments.c.report)
    query = query.join_from(assignments, clips).join(videos)
    return connection.execute(query.where(assignments.c.report.is_not(None)).limit(limit)).all()
