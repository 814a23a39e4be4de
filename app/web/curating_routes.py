"""The adjudicator's screen, and the owner's dataset browser. Both end in rulings."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Query, Request
from fastapi.responses import Response
from pydantic import ValidationError

from app.pair_fields import PairFields, first_problem
from app.project import Project
from app.text_search import index_text
from app.web.plain_pages import go_to, notice, render
from app.wording import count
from db import browsing, campaign, checks, consensus, dialogs, pairs, verdicts
from db.database import Record
from db.errors import StorageError

_PAGE = 50
_BACKLOG_TAKEN_IN = 1000  # by a search itself; more is left to the worker
_STATUSES = ("curated", "pending", "accepted", "edited", "written", "imported", "rejected")
_After = Annotated[int, Query(ge=0, lt=2**63)]
_Field = Annotated[str, Form()]


def curating_routes(project: Project) -> APIRouter:
    router = APIRouter()

    @router.get("/adjudicate/")
    def next_dispute(request: Request, after: _After = 0) -> Response:
        with project.db.read() as connection:
            where: dict[str, Any] = {"text": "", "status": "disputed", "type": "", "limit": 1}
            found = browsing.search(connection, after=after, **where)
            found = found or browsing.search(connection, after=0, **where)
            if not found:
                text = "A pair comes here when its verdicts have no majority."
                return notice(request, "No pair is disputed", text, 200)
            said = browsing.standing_verdicts(connection, found[0].id)
            turns = dialogs.turns(connection, found[0].dialog_id) if found[0].dialog_id else []
            left = browsing.count_disputed(connection)
        return render(
            request,
            "adjudicate.html",
            pair=found[0],
            history=[
                t for t in takewhile(lambda t: t.id != found[0].id, turns) if t.status != "rejected"
            ],
            versions=_versions(found[0], said),
            rejections=Counter(
                (each.reason or "no reason") for each in said if each.action == "reject"
            ),
            left=count(left, "disputed pair"),
        )

    @router.post("/adjudicate/")
    def adjudicate(
        request: Request,
        key: _Field,
        question: _Field = "",
        answer: _Field = "",
        reject: _Field = "",
        version: Annotated[int, Form()] = 0,
    ) -> Response:
        with project.db.write() as connection:
            found = browsing.by_keys(connection, [key])
            if not found or found[0].status != "disputed":
                return notice(
                    request, "Already settled", "Someone has just decided this pair.", 409
                )
            pair, action, content = found[0], "reject", None
            if not reject:
                edits = {
                    each.id: each
                    for each in browsing.standing_verdicts(connection, pair.id)
                    if each.action == "edit"
                }
                chosen = _content(edits.get(version, pair))
                try:
                    typed = {} if version else {"question": question, "answer": answer}
                    content = PairFields.model_validate(chosen | typed).model_dump()
                except ValidationError as error:
                    return notice(request, "Not saved", f"{first_problem(error)}.", 422)
                action, content = (
                    ("accept", None) if content == _content(pair) else ("edit", content)
                )
            k = campaign.get(connection).verdicts_per_pair
            try:
                verdicts.rule(connection, k, pair, request.state.reviewer.id, action, content)
            except StorageError as error:
                return notice(request, "Not saved", str(error), 422)
        return go_to(request, f"/adjudicate/?after={pair.id}")

    @router.get("/dataset/")
    def browse(
        request: Request,
        text: Annotated[str, Query(max_length=200)] = "",
        status: str = "",
        type: str = "",
        after: _After = 0,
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


def _act(connection: Any, k: int, pair: Record, owner_id: int, action: str) -> None:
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
    proposed = {name: getattr(pair, f"proposed_{name}") for name in pairs.CONTENT}
    if action == "accept" and _content(pair) != proposed:  # accept what is shown, not the original
        verdicts.rule(connection, k, pair, owner_id, "edit", _content(pair))
    else:
        verdicts.rule(connection, k, pair, owner_id, action)


def _content(row: Record) -> dict[str, Any]:
    return {name: getattr(row, name) for name in pairs.CONTENT}


def _versions(pair: Record, said: Sequence[Record]) -> list[dict[str, Any]]:
    """Return the original and each different edit, with how many stand behind it."""
    backers = Counter(consensus.opinion(each) for each in said)
    edits = {consensus.opinion(each): each for each in said if each.action == "edit"}
    original = {"id": -1, "title": "As proposed", "backers": backers["accept",], **_content(pair)}
    return [original] + [
        {"id": edit.id, "title": "Edited", "backers": backers[opinion], **_content(edit)}
        for opinion, edit in edits.items()
    ]
