"""The adjudicator's screen."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request
from fastapi.responses import Response
from pydantic import ValidationError

from app.pair_fields import PairFields, first_problem
from app.project import Project
from app.web.plain_pages import After, go_to, notice, render
from app.wording import count
from db import browsing, campaign, consensus, dialogs, verdicts
from db.database import Record
from db.errors import StorageError
from db.pairs import content_of

_Field = Annotated[str, Form()]


def dispute_routes(project: Project) -> APIRouter:
    router = APIRouter()

    @router.get("/adjudicate/")
    def next_dispute(request: Request, after: After = 0) -> Response:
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
                chosen = content_of(edits.get(version, pair))
                try:
                    typed = {} if version else {"question": question, "answer": answer}
                    content = PairFields.model_validate(chosen | typed).model_dump()
                except ValidationError as error:
                    return notice(request, "Not saved", f"{first_problem(error)}.", 422)
                action, content = (
                    ("accept", None) if content == content_of(pair) else ("edit", content)
                )
            k = campaign.get(connection).verdicts_per_pair
            try:
                verdicts.rule(connection, k, pair, request.state.reviewer.id, action, content)
            except StorageError as error:
                return notice(request, "Not saved", str(error), 422)
        return go_to(request, f"/adjudicate/?after={pair.id}")

    return router


def _versions(pair: Record, said: Sequence[Record]) -> list[dict[str, Any]]:
    """Return the original and each different edit, with how many stand behind it."""
    backers = Counter(consensus.opinion(each) for each in said)
    edits = {consensus.opinion(each): each for each in said if each.action == "edit"}
    original = {"id": -1, "title": "As proposed", "backers": backers["accept",], **content_of(pair)}
    return [original] + [
        {"id": edit.id, "title": "Edited", "backers": backers[opinion], **content_of(edit)}
        for opinion, edit in edits.items()
    ]
