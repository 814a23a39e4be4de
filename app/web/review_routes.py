"""The two routes behind the review screen: lease clips, and save what was done to them."""

from typing import Any

from fastapi import APIRouter
from pydantic import ValidationError
from sqlalchemy import Connection

from app.pair_fields import first_problem
from app.project import Project
from app.web.activity import background_activity
from app.web.review_messages import EVENT, ClipMark, LeaseRequest, Outbox, Verdict
from db import clips, leases, pairs, verdicts
from db.database import Record
from db.errors import StorageError
from db.verdicts import OWNER_ID
from gpn.question_types import infer_type
from gpn.text import same_answer


def review_routes(project: Project) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.post("/leases")
    def lease(request: LeaseRequest) -> dict[str, Any]:
        with project.db.write() as connection:
            if request.replaces:
                leases.release(connection, request.replaces)
            if request.with_skipped:
                leases.clear_skips(connection, OWNER_ID)
            lost = leases.hold(connection, request.seat, request.holding)
            claimed = leases.claim(
                connection, request.seat, OWNER_ID, request.want, prefer=request.prefer
            )
        with project.db.read() as connection:
            return {
                "clips": [_describe(connection, clip) for clip in claimed],
                "lost": lost,
                "counts": clips.counts(connection)
                | {"skipped": leases.count_skipped(connection, OWNER_ID)},
                "activity": [vars(each) for each in background_activity(connection)],
            }

    @router.post("/events")
    def save(events: Outbox) -> dict[str, Any]:
        """Reply only once the events are on disk. Those not `refused` are saved."""
        refused = {}
        with project.db.write() as connection:
            for sent in events:
                try:
                    _apply(connection, EVENT.validate_python(sent))
                except ValidationError as error:
                    refused[ascii(sent.get("id")).strip("'")] = first_problem(error)
                except StorageError as error:
                    refused[str(sent["id"])] = str(error)
        return {"refused": refused}

    return router


def _apply(connection: Connection, event: Verdict | ClipMark) -> None:
    if isinstance(event, Verdict):
        content = event.content.model_dump() if event.content else None
        if content:
            content["type"] = content["type"] or infer_type(content["question"])
        verdicts.record(
            connection,
            key=event.id,
            pair_key=event.pair,
            clip_id=event.clip,
            reviewer_id=OWNER_ID,
            content=content,
            **event.model_dump(include={"action", "reason", "undoes", "seconds"}),
        )
    elif clips.get(connection, event.clip) is None:
        raise StorageError("This clip is not in the project.")
    elif event.action in ("skip", "unskip"):
        leases.set_skipped(connection, event.clip, OWNER_ID, event.action == "skip")
    else:
        clips.change(connection, event.clip, flag=event.note if event.action == "flag" else None)


def _describe(connection: Connection, clip: Record) -> dict[str, Any]:
    shown = [
        pair
        for pair in pairs.of_clip(connection, clip.id)
        if pair.status == "pending" or pair.verdict_id
    ]
    return {
        **{name: getattr(clip, name) for name in ("id", "name", "start", "end", "duration")},
        "frameSeconds": clip.frame_seconds,
        "video": f"/clips/{clip.id}/video?of={clip.fingerprint[:16]}",
        "filmstrip": f"/clips/{clip.id}/filmstrip?of={clip.fingerprint[:16]}",
        "pairs": [
            {
                "id": pair.key,
                "content": {name: getattr(pair, name) for name in pairs.CONTENT},
                "proposed": {name: getattr(pair, f"proposed_{name}") for name in pairs.CONTENT},
                "status": pair.status,
                "reason": pair.reason,
                "written": pair.source == "written",
                "agreement": pair.agreement,
                "otherAnswer": _other_answer(pair),
            }
            for pair in shown
        ],
    }


def _other_answer(pair: Record) -> str | None:
    differs = pair.pretester_answer and not same_answer(pair.pretester_answer, pair.proposed_answer)
    return pair.pretester_answer if differs else None
