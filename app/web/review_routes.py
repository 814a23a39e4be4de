"""The routes behind the review screen: lease clips, save what was done to them, and finish."""

import time
from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse, Response
from pydantic import ValidationError
from sqlalchemy import Connection

from app.handing_out import Desk
from app.pair_fields import first_problem
from app.project import Project
from app.web.activity import background_activity
from app.web.clip_view import describe
from app.web.group_commit import GroupCommit
from app.web.review_messages import EVENT, ClipMark, Event, GoOn, LeaseRequest, Outbox, PairMark
from db import campaign, checks, clips, dialogs, leases, reviewers, verdicts
from db.database import Record
from db.errors import StorageError
from gpn.question_types import infer_type

Json = dict[str, Any]


def review_routes(project: Project) -> APIRouter:
    router, writes = APIRouter(prefix="/api"), GroupCommit(project.db)

    async def at_desk(request: Request, seat_name: str, work: Callable[[Desk], Json]) -> Json:
        def run(connection: Connection) -> Json:
            # Read again: they may have been excluded, or have finished, while this waited.
            reviewer = reviewers.get(connection, request.state.reviewer.id)
            setup = campaign.get(connection)
            seat = leases.Seat(reviewer.id, seat_name, setup.verdicts_per_pair)
            return work(Desk(connection, reviewer, setup, seat, project.owner_key))

        return await writes.run(run)

    @router.get("/me")
    def me(request: Request) -> Json:
        reviewer = request.state.reviewer
        with project.db.read() as connection:
            has_crowd = reviewers.any_link(connection)
        return {
            **{name: getattr(reviewer, name) for name in ("id", "via")},
            "role": request.state.role,
            "marksChecks": has_crowd and reviewer.role == "owner",
        }

    @router.post("/leases")
    async def lease(request: Request, asked: LeaseRequest) -> Response:
        reply = await at_desk(request, asked.seat, lambda desk: _lease(desk, asked))
        if "activity" in reply:
            reply["counts"] |= project.summaries.get(clips.counts)
        return JSONResponse(reply)

    @router.post("/events")
    async def save(request: Request, events: Outbox) -> Response:
        """Reply only once the events are on disk. Those not `refused` are saved."""
        reviewer, role = request.state.reviewer, request.state.role

        def store(connection: Connection) -> Json:
            refused, k = {}, campaign.get(connection).verdicts_per_pair
            for sent in events:
                try:
                    _apply(connection, k, reviewer, role, EVENT.validate_python(sent))
                except ValidationError as error:
                    refused[ascii(sent.get("id")).strip("'")] = first_problem(error)
                except StorageError as error:
                    refused[str(sent["id"])] = str(error)
            return {"refused": refused}

        return JSONResponse(await writes.run(store))

    @router.post("/finish")
    async def finish(request: Request) -> Json:
        return await at_desk(request, "", _finish)

    return router


def _lease(desk: Desk, asked: LeaseRequest) -> Json:
    connection, seat = desk.connection, desk.seat
    if asked.replaces:
        leases.release(connection, leases.Seat(seat.reviewer_id, asked.replaces, 0))
    if asked.with_skipped:
        leases.clear_skips(connection, seat.reviewer_id)
    lost = leases.hold(connection, seat, asked.holding) if desk.may_work else asked.holding
    handouts = list(desk.hand_out(asked.want, in_hand=asked.in_hand, prefer=asked.prefer))
    reply: Json = {"clips": [describe(desk, handout) for handout in handouts], "lost": lost}
    if asked.refresh and asked.refresh not in lost and (held := desk.held(asked.refresh)):
        reply["refreshed"] = describe(desk, held)
    idle = len(handouts) < asked.want or not desk.is_crowd
    reply["counts"] = {"skipped": leases.count_skipped(connection, seat) if idle else 0}
    if desk.reviewer.role == "owner":
        reply["activity"] = [vars(each) for each in background_activity(connection)]
    else:
        done = reviewers.pairs_done(connection, seat.reviewer_id)
        finished = bool(desk.reviewer.finished_at)
        reply["progress"] = {"done": done, "quota": desk.quota, "finished": finished}
    return reply


def _finish(desk: Desk) -> Json:
    if desk.quota is None:
        return {"notYet": "Only a study has a completion code."}
    if reason := desk.finish():
        return {"notYet": reason}
    finished_at = desk.reviewer.finished_at or time.time()
    reviewers.change(desk.connection, desk.reviewer.id, finished_at=finished_at)
    return {"code": desk.campaign.completion_code, "returnTo": desk.return_address()}


def _apply(connection: Connection, k: int, reviewer: Record, role: str, event: Event) -> None:
    if isinstance(event, ClipMark):
        return _mark_clip(connection, reviewer, role, event)
    if isinstance(event, GoOn):
        if (
            k > 1
            or leases.kind_of(connection, reviewer.id, event.clip) != "work"
            or reviewer.excluded
        ):
            raise StorageError("Others judge this dialog too, so it cannot be written again.")
        return dialogs.ask_to_go_on(
            connection, event.id, event.dialog, event.clip, reviewer.id, event.wanted
        )
    content = event.content.model_dump() if event.content else None
    if content:
        content["type"] = content["type"] or infer_type(content["question"])
    if isinstance(event, PairMark):
        if role != "owner":
            raise StorageError("Only the owner marks pairs.")
        if content:
            return checks.plant(connection, k, event.clip, event.pair, content)
        return checks.mark(connection, k, event.clip, event.pair, event.mark)
    return verdicts.record(
        connection,
        k,
        key=event.id,
        pair_key=event.pair,
        clip_id=event.clip,
        reviewer_id=reviewer.id,
        content=content or ({"answer": event.answer} if event.answer else None),
        **event.model_dump(include={"action", "reason", "undoes", "seconds", "watched"}),
    )


def _mark_clip(connection: Connection, reviewer: Record, role: str, event: ClipMark) -> None:
    if not leases.kind_of(connection, reviewer.id, event.clip):
        raise StorageError("This clip was not given to you.")
    note = event.note if event.action == "flag" else None
    if event.action in ("flag", "unflag") and role != "reviewer":
        clips.change(connection, event.clip, flag=note)
    else:  # a stranger's flag takes the clip from them alone, and goes to the dashboard
        leases.set_skipped(
            connection, event.clip, reviewer.id, event.action in ("skip", "flag"), note
        )
