"""The owner's dataset browser, which searches pairs and rules on many at once."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Request
from fastapi.responses import Response
from sqlalchemy import Connection

from app.project import Project
from app.text_search import index_text
from app.web.plain_pages import After, go_to, render
from db import browsing, campaign, checks, verdicts
from db.database import Record
from db.pairs import content_of

_PAGE = 50
_BACKLOG_TAKEN_IN = 1000  # by a search itself; more is left to the worker
_STATUSES = ("curated", "pending", "accepted", "edited", "written", "imported", "rejected")


def dataset_routes(project: Project) -> APIRouter:
    router = APIRouter()

    @router.get("/dataset/")
    def browse(
        request: Request,
        text: Annotated[str, Query(max_length=200)] = "",
        status: str = "",
        type: str = "",
        after: After = 0,
    ) -> Response:
        filters = {"text": text.replace("\0", ""), "status": status, "type": type}
        if text:
            index_text(project, unless_over=_BACKLOG_TAKEN_IN)
        with project.db.read() as connection:
            rows = browsing.search(connection, **filters, after=after, limit=_PAGE + 1)
        return render(
            request,
            "dataset.html",
            rows=rows[:_PAGE],
            next_after=rows[_PAGE - 1].id if len(rows) > _PAGE else None,
            filters=filters,
            statuses=(*_STATUSES, "disputed", "marked"),
            types=[each.name for each in project.settings.question_types],
        )

    @router.post("/dataset/")
    def act_on_many(
        request: Request,
        action: Annotated[
            Literal["accept", "reject", "reopen", "gold", "practice", "unmark"], Form()
        ],
        keys: Annotated[list[str] | None, Form(max_length=_PAGE)] = None,
    ) -> Response:
        with project.db.write() as connection:
            k = campaign.get(connection).verdicts_per_pair
            for pair in browsing.by_keys(connection, keys or []):
                _act(connection, k, pair, request.state.reviewer.id, action)
        return go_to(request, f"/dataset/?{request.url.query}")

    return router


def _act(connection: Connection, k: int, pair: Record, owner_id: int, action: str) -> None:
    if action in ("gold", "practice", "unmark"):
        checks.mark(connection, k, pair.clip_id, pair.key, None if action == "unmark" else action)
        # Marking vouches for the pair as it is listed, if no one trusted has done so yet.
        if (
            action == "unmark"
            or pair.truth is not None
            or pair.status in ("pending", "disputed", "edited")
        ):
            return
        action = "reject" if pair.status == "rejected" else "accept"
    if pair.source == "planted":
        return
    proposed = content_of(pair, "proposed_")
    if (
        action == "accept" and content_of(pair) != proposed
    ):  # accept what is shown, not the original
        verdicts.rule(connection, k, pair, owner_id, "edit", content_of(pair))
    else:
        verdicts.rule(connection, k, pair, owner_id, action)
