"""From the standing verdicts on a pair to its status."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from more_itertools import sliced
from sqlalchemy import Connection, bindparam, exists, select, update

from db import clips as clip_queries
from db.database import Record
from db.schema import COUNTED, OWNER_ID, pairs, reviewers, verdicts, votes

_PAIRS_AT_ONCE = 5000
# An edit may be a repair or mere polish, so it says neither.
_TRUTH = {"accept": True, "write": True, "reject": False}
_JUDGED = {"accept": "accepted", "reject": "rejected", "edit": "edited", "write": "written"}

# The owner's word is final there: a clip that workers had as work could not test them.
_marked = pairs.alias()
_ON_A_MARKED_CLIP = exists().where(
    _marked.c.clip_id == pairs.c.clip_id, _marked.c.mark.is_not(None)
)
# Each pair, once for each of its standing verdicts, oldest first.
_STANDING = (
    select(
        *pairs.c["id", "clip_id", "source", "status", "author_id", "part"],
        pairs.c.verdict_id.label("decided_by"),
        *votes.c["reviewer_id", "verdict_id"],
        *verdicts.c["action", "question", "answer"],
        (verdicts.c.ruling | ((votes.c.reviewer_id == OWNER_ID) & _ON_A_MARKED_CLIP)).label(
            "ruling"
        ),
        (votes.c.kind.in_(COUNTED) & ~reviewers.c.excluded).label("counts"),
    )
    .outerjoin_from(pairs, votes)
    .outerjoin(verdicts, verdicts.c.id == votes.c.verdict_id)
    .outerjoin(reviewers, reviewers.c.id == votes.c.reviewer_id)
    .order_by(votes.c.verdict_id)
)
_OF_ONE = _STANDING.where(pairs.c.id == bindparam("pair_id"))
_SETTLE = update(pairs).where(pairs.c.id == bindparam("pair_id"))


def settle(connection: Connection, pair_id: int, k: int) -> None:
    _store(connection, connection.execute(_OF_ONE, {"pair_id": pair_id}).all(), k)


def settle_clip(connection: Connection, clip_id: int, k: int) -> None:
    _store(connection, connection.execute(_STANDING.where(pairs.c.clip_id == clip_id)).all(), k)


def settle_voted(connection: Connection, k: int, *, by: int | None = None) -> None:
    """Settle again every pair with a verdict, or with one `by` this reviewer."""
    voted = select(votes.c.pair_id).distinct()
    ids = connection.scalars(voted if by is None else voted.where(votes.c.reviewer_id == by)).all()
    for some in sliced(ids, _PAIRS_AT_ONCE):
        _store(connection, connection.execute(_STANDING.where(pairs.c.id.in_(some))).all(), k)


def _store(connection: Connection, rows: Sequence[Record], k: int) -> None:
    by_pair = defaultdict(list)
    for row in rows:
        # A late verdict is kept, but cannot put a replaced turn back among its successors.
        if row.source != "planted" and not (row.part and row.status == "superseded"):
            by_pair[row.id].append(row)
    if outcomes := [_outcome(own, k) for own in by_pair.values()]:
        connection.execute(_SETTLE, outcomes)
    if changed := [
        each["pair_id"] for each in outcomes if _changes(by_pair[each["pair_id"]][0], each)
    ]:
        stale = update(pairs).where(pairs.c.of_pair_id.in_(changed))
        connection.execute(stale.values(status="superseded"))
    moved = (own[0] for own in by_pair.values())
    clip_queries.recount(connection, list({pair.clip_id for pair in moved}))


def _changes(pair: Record, outcome: dict[str, Any]) -> bool:
    """Say whether a confirmed pair loses the text that its wrong options were made for."""
    if pair.status in ("accepted", "imported"):
        return outcome["status"] not in ("accepted", "imported")
    return pair.status in ("edited", "written") and outcome["verdict_id"] != pair.decided_by


def _outcome(rows: Sequence[Record], k: int) -> dict[str, Any]:
    pair, counted = rows[0], [row for row in rows if row.counts]
    rulings = [row for row in counted if row.ruling]
    trusted = rulings or [row for row in counted if row.reviewer_id == OWNER_ID]
    taken_back = pair.source == "written" and all(r.reviewer_id != pair.author_id for r in rows)

    deciding = rulings[-1] if rulings else _majority(counted) if len(counted) >= k else None
    if taken_back and not rulings:
        deciding, status = None, "rejected"
    elif deciding is not None:
        kept_as_written = pair.source == "written" and deciding.action != "reject"
        status = "written" if kept_as_written else _JUDGED[deciding.action]
    elif len(counted) >= k:
        status = "disputed"
    elif pair.source == "imported" or (pair.status == "superseded" and not counted):
        status = "imported" if pair.source == "imported" else "superseded"
    else:
        status = "pending"
    return {
        "pair_id": pair.id,
        "status": status,
        "verdict_id": deciding.verdict_id if deciding else None,
        "votes": len(counted),
        "truth": _TRUTH.get(trusted[-1].action) if trusted else None,
    }


def opinion(verdict: Record) -> tuple[str, ...]:
    """Edits agree if they differ only in case, spacing or the final stop or question mark."""
    if verdict.action != "edit":
        return ("reject",) if verdict.action == "reject" else ("accept",)
    texts = (verdict.question, verdict.answer)
    return "edit", *(re.sub(r"\s+", " ", text).casefold().strip(" ?.") for text in texts)


def _majority(counted: Sequence[Record]) -> Record | None:
    sides = defaultdict(list)
    for verdict in counted:
        sides[opinion(verdict)].append(verdict)
    return next((side[-1] for side in sides.values() if 2 * len(side) > len(counted)), None)
